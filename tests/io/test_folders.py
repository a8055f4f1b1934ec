import numpy as np
import openpyxl
import pytest
from support import mixtures

import overtone
from overtone import OvertoneError
from overtone.cli import main
from overtone.data.lab_values import lab_values

AXIS = np.arange(1100.0, 1200, 2)


def scans(folder, *names, axis=AXIS):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        np.savetxt(folder / name, np.c_[axis, np.sin(axis / 50)], delimiter=",")
    return folder


def joined(folder, sheet, **options):
    (folder / "lab.csv").write_text(sheet)
    return overtone.read(folder, reference=folder / "lab.csv", **options)


def test_the_sheet_tells_scan_numbers_from_sample_numbers(tmp_path, caplog):
    scans(tmp_path, "b12_1.csv", "B12_2.txt", "C.0", "C.1", "Silo_1.csv", "Silo_2.csv", "7.csv")
    (tmp_path / "Thumbs.db").write_bytes(b"\0\1")
    spectra = joined(tmp_path, "ID,fat\n B12 ,1\nc.spa,2\nSilo_1,3\nSilo,4\n007,5\n")
    fat = dict(zip(spectra.names, spectra.table["fat"].fillna(-1), strict=True))
    assert fat == {"B12": 1, "c.spa": 2, "Silo_1": 3, "Silo_2": -1, "7": -1}
    assert str(tmp_path / "lab.csv") in spectra.sources
    for said in ("Skipped 2 files", "5 spectra to 3 samples", "7, Silo_2", "Silo, 007", '"007"?'):
        assert said in caplog.text


def test_without_a_sheet_only_a_pattern_joins_scans(tmp_path):
    scans(tmp_path, "S_1.csv", "S_2.csv", "x/A.csv", "y/A.csv")
    assert overtone.read(tmp_path).names.tolist() == ["S_1", "S_2", "x / A", "y / A"]
    for pattern in (r"_\d+", r"_(\d+)$", r"(.+)_\d+"):
        assert overtone.read(tmp_path, scan_pattern=pattern).names.tolist()[:2] == ["S", "S"]


def test_near_axes_are_resampled_and_far_ones_refused(tmp_path, caplog):
    scans(scans(tmp_path, "a.csv", "b.csv"), "c.csv", axis=AXIS + 1.3)
    spectra = overtone.read(tmp_path)
    assert spectra.axis.tolist() == AXIS[1:].tolist()
    np.testing.assert_allclose(spectra.values[2], np.sin(AXIS[1:] / 50), atol=1e-5)
    assert "resampled" in caplog.text
    with pytest.raises(OvertoneError, match=r"d\.csv.*cut short"):
        overtone.read(scans(tmp_path, "d.csv", axis=AXIS[:25]))


WIDE = "sample,fat,salt,ash\nA,1.0,<0.5,7\nA,1.2,,7\nB,2.0,3,8\nB,2.4,,8\n"
LONG = (
    "Sample,Analyte,Result,Unit\nA,fat,1.0,%\nA,salt,<0.5,%\nA,Fat,1.2,%\nA,ash,7,%\n"
    "B,fat,2.0,%\nB,fat,2.4,%\nB,salt,3,%\nB,ash,8,%\n"
)


@pytest.mark.parametrize("sheet", [WIDE, LONG])
def test_a_fault_blocks_only_its_own_column(tmp_path, sheet):
    spectra = joined(scans(tmp_path, "A.csv", "B.csv"), sheet)
    assert lab_values(spectra, "ash").values.tolist() == [7, 8]
    with pytest.raises(OvertoneError, match=r"lab\.csv, row 2 and row \d.*replicates=.mean"):
        lab_values(spectra, "fat")
    with pytest.raises(OvertoneError, match=r"lab\.csv, row [23] .*<0\.5.*censored=.omit"):
        lab_values(spectra, "salt")
    spectra = joined(tmp_path, sheet, replicates="mean", censored="half")
    assert spectra.table[["fat", "salt"]].to_numpy().tolist() == [[1.1, 0.25], [2.2, 3]]
    # For duplicates, the root of the sum of squared differences over twice their number.
    assert spectra.lab_errors["fat"] == pytest.approx(np.sqrt((0.2**2 + 0.4**2) / 4))
    assert lab_values(joined(tmp_path, sheet, censored="omit"), "salt").known.tolist() == [0, 1]


def test_mixed_units_and_zeros_do_not_pass(tmp_path, caplog):
    scans(tmp_path, "A.csv", "B.csv")
    spectra = joined(tmp_path, LONG.replace("8,%", "80,g/kg"))
    with pytest.raises(OvertoneError, match="ash is in different units"):
        lab_values(spectra, "ash")
    lab_values(joined(tmp_path, "sample,fat\nA,0\nB,0\n"), "fat")
    assert "exactly 0 for 2 samples" in caplog.text


def test_a_workbooks_sheets_are_read_together(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for month, row in (("May", ["A", 1.5]), ("June", ["B", "?"])):
        sheet = book.create_sheet(month)
        for cells in ([], ["Sample", "fat"], row):
            sheet.append(cells)
    book.save(tmp_path / "lab.xlsx")
    spectra = overtone.read(scans(tmp_path, "A.csv", "B.csv"), reference=tmp_path / "lab.xlsx")
    with pytest.raises(OvertoneError, match=r'lab\.xlsx, sheet "June", row 3'):
        lab_values(spectra, "fat")


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_convert_changes_the_signal_on_request_and_no_input(tmp_path):
    spectra = mixtures(3)
    overtone.write(spectra.as_signal("reflectance"), tmp_path / "a.csv")
    assert run("convert", tmp_path, "-o", tmp_path / "a.csv") == 2
    assert run("convert", tmp_path, "--to", "absorbance", "-o", tmp_path / "b.xlsx") == 0
    np.testing.assert_allclose(overtone.read(tmp_path / "b.xlsx").values, spectra.values)
