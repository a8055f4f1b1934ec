"""Which of a lab sheet's rows belong to a scan."""

import numpy as np
import pytest

import overtone
from overtone import OvertoneError
from overtone.data.lab_values import lab_values
from overtone.terahertz.reading import read_thicknesses


def joined(folder, scans, sheet, **options):
    rows = [f"{scan},0.1,0.2,0.3" for scan in scans]
    (folder / "a.csv").write_text("\n".join(["sample,date,1100,1102,1104", *rows]), "utf-8")
    (folder / "lab.csv").write_text("\n".join(sheet), "utf-8")
    return overtone.read(folder / "a.csv", reference=folder / "lab.csv", **options)


@pytest.mark.parametrize(
    "sheet",
    [
        ["sample,Date,fat", "check,14.03.2024,10.2", "check,13.03.2024,10.1", "B,01.01.2024,5"],
        [
            "sample,analysis date,analyte,result",
            *("check,2024-03-13,fat,10.1", "check,2024-03-14,fat,10.2", "B,,fat,5"),
        ],
    ],
)
def test_a_check_sample_takes_the_value_of_its_day(tmp_path, sheet):
    days = ["2024-03-13 08:00", "2024-03-13 08:01", "2024-03-14 08:00", "2024-03-15 08:00"]
    spectra = joined(tmp_path, [*(f"CHECK,{day}" for day in days), "B,2024-03-13"], sheet)
    np.testing.assert_array_equal(spectra.column("fat"), [10.1, 10.1, 10.2, np.nan, 5])
    assert spectra.column("date").tolist()[:4] == days
    assert spectra.names.tolist() == ["check"] * 4 + ["B"]
    assert "no row for check on 2024-03-15" in spectra.notes[-1]


def test_days_that_are_written_alike_need_no_order(tmp_path):
    sheet = ["sample,date,fat", "C,01/03/2024,1", "C,02/03/2024,2"]
    spectra = joined(tmp_path, ["C,02/03/2024 9:00", "C,01/03/2024 9:00"], sheet)
    assert spectra.column("fat").tolist() == [2, 1]
    with pytest.raises(OvertoneError, match="date_order"):
        joined(tmp_path, ["C,2024-03-02"], sheet)
    assert joined(tmp_path, ["C,2024-03-02"], sheet, date_order="day-first").column("fat")[0] == 2


def test_repeat_analyses_on_other_days_are_still_repeats(tmp_path):
    sheet = ["sample,date,fat", "B,2024-03-13,1", "B,2024-03-14,2"]
    assert joined(tmp_path, ["B,2024-03-13"], sheet, replicates="mean").column("fat")[0] == 1.5
    with pytest.raises(OvertoneError, match="several values"):
        lab_values(joined(tmp_path, ["B,2024-03-01"], sheet), "fat")


def test_the_labs_error_comes_from_repeats_within_a_day(tmp_path):
    values = [(13, 1), (13, 3), (14, 11), (14, 13)]
    sheet = ["sample,date,fat", *(f"C,2024-03-{day},{fat}" for day, fat in values)]
    spectra = joined(tmp_path, ["C,2024-03-13", "C,2024-03-14"], sheet, replicates="mean")
    assert spectra.column("fat").tolist() == [2, 12]
    assert spectra.lab_errors == {"fat": pytest.approx(2**0.5)}


def test_names_that_look_alike_are_alike(tmp_path):
    sheet = ["sample,analyte,result", "Cafe\u0301\xa02,fat,1", "B,ｆａｔ.,2"]
    assert joined(tmp_path, ["Café 2,", "B,"], sheet).column("fat").tolist() == [1, 2]
    (tmp_path / "d.csv").write_text("sample,thickness\nCafe\u0301\xa02,1.5\n", "utf-8")
    assert read_thicknesses(tmp_path / "d.csv", ["Café 2"]) == [1.5]
