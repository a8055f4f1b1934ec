"""What a released version saved must open, whole, in every later one.

Never save these files again. A newly released format gets a folder of its own.
"""

import html
import io
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from support import changed, drawn, edited, finished, watching_until

import overtone
from overtone.app.pages import local_app
from overtone.errors import OvertoneError
from overtone.web.guard import Access

HERE = Path(__file__).parent
MODELS = sorted(HERE.glob("model-file-*/*.overtone"))


def numbers(data, path=""):
    if isinstance(data, dict | list):
        members = data.items() if isinstance(data, dict) else enumerate(data)
        return {k: v for name, own in members for k, v in numbers(own, f"{path}.{name}").items()}
    return {path: data} if isinstance(data, int | float) and not isinstance(data, bool) else {}


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_gives_the_numbers_and_the_fingerprint_that_it_did(path, saved_again, command):
    expected, inspected = (
        json.loads(path.with_name(f"{name}.json").read_text()) for name in ("expected", "inspected")
    )
    saved, then = pd.DataFrame(expected["predictions"][path.stem]), inspected[path.stem]
    is_format_1 = path.parent.name == "model-file-1"
    if saved_again:
        overtone.load(path).save(path := Path("again.overtone"))
    found = overtone.load(path).predict(
        overtone.Spectra(expected["values"], expected["axis"]), force=True
    )
    pd.testing.assert_frame_equal(
        found[saved.columns].select_dtypes("number"),
        saved.select_dtypes("number"),
        check_dtype=False,
    )
    texts = found[saved.columns]
    if is_format_1:  # which did not flag these
        texts = texts.replace("^unusable: the calibration has too little skill$", "", regex=True)
    pd.testing.assert_frame_equal(texts, saved, check_dtype=False)
    now = json.loads(command("inspect", path, "--json").out)
    assert {key: numbers(now).get(key) for key in numbers(then)} == pytest.approx(numbers(then))
    assert now["fingerprint"] == then["fingerprint"]
    assert now["made"].items() >= then["made"].items()
    assert then["made"]["data_fingerprint"] in command("inspect", path).out


def test_a_model_of_traces_keeps_its_extraction():
    model = overtone.load(HERE / "model-file-2/terahertz/flour.overtone")
    assert (model.made.extraction.quantity, model.unit) == ("absorption", "THz")


def test_a_store_gives_the_tables_models_and_spectra_that_it_did(tmp_path):
    shutil.copy(HERE / "store-1/lab.sqlite", tmp_path)
    lab = overtone.lab.Lab(tmp_path)
    for name in ("results", "versions", "log"):
        then = pd.read_csv(HERE / f"store-1/{name}.csv")
        now = pd.read_csv(io.StringIO(getattr(lab, name)().to_csv()))
        pd.testing.assert_frame_equal(now[then.columns], then)
    results, spectra = lab.results().set_index("sample"), lab.spectra("Meat")
    again = lab.model(1).predict(spectra).set_index("sample")
    assert again["fat"].tolist() == pytest.approx(results["fat"][again.index].tolist())
    assert (len(spectra), spectra.table["fat"].count()) == (6, 4)
    with TestClient(local_app(tmp_path, Access()), "http://127.0.0.1:8350") as client:
        for page in ("/", "/products/1", "/versions/1", "/results/1"):
            assert "Meat" in client.get(page).raise_for_status().text


@pytest.mark.parametrize(
    ("field", "value"),
    [("base", "1e-9"), ("growth", '"x"'), ("typical_distance", "null"), ("rmse", "0.001")],
)
def test_an_edited_model_of_format_1_is_refused(tmp_path, field, value):
    path = shutil.copy(HERE / "work-folder-1/0002-calibrate/fat.overtone", tmp_path)
    edited(
        path,
        lambda name, content: re.sub(
            rf'(?<="{field}": )[\d.e-]+'.encode(), value.encode(), content
        ),
    )
    with pytest.raises(OvertoneError, match="damaged"):
        overtone.load(path)


def test_a_work_folder_shows_every_run_and_goes_on(tmp_path):
    work = shutil.copytree(HERE / "work-folder-1", tmp_path / "work")
    before = {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}
    with TestClient(local_app(work, Access()), "http://127.0.0.1:8350") as client:
        pages = [client.get(f"/runs/{number}").raise_for_status().text for number in range(1, 7)]
        assert pages[3].count('class="value"') == 8
        assert "Did you mean fat?" in pages[5]
        form = client.get("/runs/1?like=2").raise_for_status().text
        assert all(
            text in form for text in ('value="pls(3)"', "fat&gt;=3; fat&lt;=11", "Leave out 3")
        )
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', pages[1])
        fields = {name: [html.unescape(v) for n, v in hidden if n == name] for name, _ in hidden}
        assert finished(client, "calibrate", exclude="3", **fields)["state"] == "done"
        data = {"data": ("new.csv", (work / "0004-predict/data/new.csv").read_bytes())}
        for model in ("0005-validate/fat-corrected.overtone", "0007-calibrate/fat.overtone"):
            assert finished(client, "predict", data, model=model, force="on")["state"] == "done"
    then, now = (pd.read_csv(work / f"{run}-predict/predictions.csv") for run in ("0004", "0009"))
    pd.testing.assert_frame_equal(now[then.columns], then)
    assert {path: path.read_bytes() for path in before} == before


def test_a_watch_log_resumes_with_no_row_lost_or_repeated(tmp_path, monkeypatch):
    folder = shutil.copytree(HERE / "watch-log-1", tmp_path / "line")
    log, model = (
        folder / "log.csv",
        overtone.load(HERE / "work-folder-1/0002-calibrate/fat.overtone"),
    )
    whole = log.read_bytes()
    kept = b"".join(whole.splitlines(keepends=True)[:6])
    log.write_bytes(kept + b"F,11.4")  # it was killed in the middle of a file, and of a row
    overtone.write(changed(drawn(2, 5), sample=["Y", "Z"], lot="L7"), folder / "scans/next.csv")
    table = watching_until(10, model, folder / "scans", log, monkeypatch)
    then = pd.read_csv(io.BytesIO(whole))
    assert table["sample"].tolist() == list("ABCDEFGHYZ")
    assert log.read_bytes().startswith(kept)
    same = then.columns.drop("written")
    pd.testing.assert_frame_equal(table[same][:8], then[same], check_dtype=False)


def test_a_model_that_was_good_only_by_its_suffixed_scans_is_now_inconclusive():
    model = overtone.load(HERE / "suffixed-scans-1.overtone")  # of random numbers
    assert model.targets[0].grade.name == "INCONCLUSIVE"
