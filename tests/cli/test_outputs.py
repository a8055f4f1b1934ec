"""No command replaces a user's own file unless it is told to."""

import json
import os
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from PIL import Image
from spectral.io import envi
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.terahertz.simulation import write_pellets

LOG = Path(__file__).parents[1] / "released/watch-log-1/log.csv"
SPECTRA = mixtures(24, 30)
PREDICT = ("predict", "fat.overtone", "data.csv", "-o")


@pytest.fixture(scope="module")
def calibration():
    return overtone.calibrate(SPECTRA, "fat", method="pls")


@pytest.fixture(autouse=True)
def _bench(command, calibration):
    calibration.save("fat.overtone")
    overtone.write(SPECTRA, "data.csv")
    axis = {"wavelength": SPECTRA.axis.tolist()}
    envi.save_image("cube.hdr", SPECTRA.values.reshape(4, 6, 30), metadata=axis)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, *arguments):
    before, result = contents(), command(*arguments)
    assert result.status == 2
    assert contents() == before
    return result.err


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("predict fat.overtone data.csv -o own.csv", "own.csv"),
        ("predict fat.overtone data.csv -o own.xlsx", "own.xlsx"),
        ("predict fat.overtone data.csv -o own.json", "own.json"),
        ("predict fat.overtone cube.hdr -o own.csv", "own.csv"),
        ("predict fat.overtone cube.hdr -o own.hdr", "own.hdr"),
        ("predict fat.overtone cube.hdr -o own.hdr", "own.img"),
        ("predict fat.overtone cube.hdr", "cube-fat.png"),
        ("convert data.csv -o own.csv", "own.csv"),
        ("inspect fat.overtone -o own.csv", "own.csv"),
        ("explore data.csv --pick 3 --report none -o own.csv", "own.csv"),
        ("thz set/traces --blank set/blank.csv --thickness 1 -o own.csv", "own.csv"),
    ],
)
def test_a_file_of_the_user_is_replaced_only_when_told(command, line, own):
    write_pellets("set", 2)
    Path(own).write_text("sample,fat\nA,1\n")
    assert "--overwrite" in refused(command, *line.split())
    assert command(*line.split(), "--overwrite").status == 0
    assert Path(own).read_bytes() != b"sample,fat\nA,1\n"
    is_lab_data = line.startswith(("convert", "explore"))
    assert command(*line.split()).status == (2 if is_lab_data else 0)


@pytest.mark.parametrize("own", ["fat.overtone", "tecator.csv", "tecator.NOTICE.txt"])
def test_the_demo_spares_what_is_not_its_own(command, own):
    if own != "fat.overtone":
        Path("fat.overtone").unlink()
        Path(own).write_text("mine")
    assert own in refused(command, "demo", "-o", ".")


@pytest.mark.parametrize("line", ["predict fat.overtone data.csv", "convert data.csv"])
def test_a_watch_log_is_never_replaced(command, line):
    for separator in (b",", b";"):
        Path("log.csv").write_bytes(LOG.read_bytes().replace(b",", separator))
        assert "log of a watch" in refused(command, *line.split(), "-o", "log.csv", "--overwrite")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_predictions_with_a_column_added_anywhere_are_kept(command, suffix):
    path = Path(f"results{suffix}")
    command(*PREDICT, "first.csv")
    table = pd.read_csv("first.csv")
    for place in range(len(table.columns) + 1):
        edited = table.copy()
        edited.insert(place, "checked", 1.5)
        if suffix == ".json":
            path.write_text(edited.to_json(orient="records"))
        else:
            (edited.to_csv if suffix == ".csv" else edited.to_excel)(path, index=False)
        refused(command, *PREDICT, path)


def test_a_second_sheet_or_a_remark_with_no_header_is_kept(command):
    for edit in (lambda book: book.create_sheet(), lambda book: book.active.cell(9, 20, "redo")):
        command(*PREDICT, "results.xlsx", "--overwrite")
        edit(book := openpyxl.load_workbook("results.xlsx"))
        book.save("results.xlsx")
        refused(command, *PREDICT, "results.xlsx")


def test_the_first_release_s_predictions_are_replaced(command):
    headers = "sample,ph,lower,upper,specification,flag,distance,scans"
    for text in (headers, headers.replace(",", ";")):
        Path("results.csv").write_text(f"{text}\n")
        assert command(*PREDICT, "results.csv").status == 0
    Path("results.csv").write_text(f"{headers},batch\n")
    assert "would be lost: batch" in refused(command, *PREDICT, "results.csv")


def test_predictions_of_other_spectra_or_by_another_model_are_replaced(command):
    overtone.calibrate(SPECTRA, ["fat", "kind"], method="pls").save("both.overtone")
    overtone.write(changed(SPECTRA, lot="L7"), "lots.csv")
    for _ in range(2):
        assert command("predict", "both.overtone", "lots.csv", "-o", "out.csv").status == 0
        assert command(*PREDICT, "out.csv").status == 0


def test_a_photograph_is_not_taken_for_a_map_s_picture(command):
    Image.new("RGB", (900, 600), (190, 190, 190)).save("map.png")
    assert "map.png" in refused(command, "predict", "fat.overtone", "cube.hdr", "-o", "map.hdr")


def test_targets_that_differ_only_in_case_or_signs_get_a_picture_each():
    both = changed(SPECTRA, **{"fat %": SPECTRA.table["fat"], "Fat (": SPECTRA.table["fat"]})
    model = overtone.calibrate(both, ["fat %", "Fat ("], method="pls")
    files = overtone.predict_cube(model, "cube.hdr").save("map.hdr")
    assert len({file.name.casefold() for file in files}) == 4


@pytest.mark.parametrize(("job", "name"), [("validate", "validation"), ("monitor", "monitoring")])
def test_a_second_report_of_upkeep_goes_beside_the_first(command, job, name):
    overtone.write(mixtures(24, 30, seed=1), "new.csv")
    call, first = (job, "fat.overtone", "new.csv", "--json"), Path(f"fat-{name}.html")
    command(*call)
    first.write_bytes(earlier := first.read_bytes() + b" ")
    assert f"fat-{name}-2.html" in command(*call, "--overwrite").err
    assert json.loads(command(*call, "--report", first).out)
    assert Path(f"fat-{name}-3.html").exists()
    assert first.read_bytes() == earlier
    command(*call, "--report", first, "--overwrite")
    assert first.read_bytes() != earlier


def test_in_python(calibration):
    overtone.write(SPECTRA, "data.csv")
    with pytest.raises(OvertoneError, match="exists"):
        overtone.write(SPECTRA, "data.csv", overwrite=False)
    with pytest.raises(OvertoneError, match="`overwrite`"):
        calibration.save_report("data.csv")
    calibration.save_report("data.csv", overwrite=True)
    calibration.save_report("data.csv")


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe gives another error there")
@pytest.mark.parametrize(
    ("words", "files"),
    [
        ("calibrate data.csv --target fat --method pls -o a.overtone", ["a.overtone", "a.html"]),
        ("compare data.csv --target fat --method pls --json", ["fat-comparison.html"]),
        ("explore data.csv --pick 3 -o send.csv", ["send.csv", "explore.html"]),
        ("validate fat.overtone data.csv", ["fat-validation.html"]),
        ("monitor fat.overtone data.csv", ["fat-monitoring.html"]),
        ("predict fat.overtone data.csv", []),
    ],
)
def test_files_are_saved_before_printing_to_a_reader_that_left(command, monkeypatch, words, files):
    reading, writing = os.pipe()
    os.close(reading)
    were_saved = []
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        write = pipe.write

        def watched(text):
            were_saved.append(all(Path(name).exists() for name in files))
            return write(text)

        pipe.write = watched
        patch.setattr(sys, "stdout", pipe)
        status = command(*words.split()).status
    assert (status, set(were_saved)) == (0, {True})
