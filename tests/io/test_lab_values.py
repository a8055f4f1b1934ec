"""Labels that look like blanks, mixed units, and classes that look like numbers."""

import numpy as np
import openpyxl
import pytest
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.data.lab_values import check_lab_sheet, lab_values
from overtone.io.table import read_sheet
from overtone.notes import collected_notes

AXIS, SPECTRUM = "1100,1102,1104", "0.1,0.2,0.3"


def saved(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def in_own_table(folder, header, rows, **options):
    lines = [f"{row},{SPECTRUM}" for row in rows]
    return overtone.read(saved(folder / "a.csv", f"{header},{AXIS}", *lines), **options)


def with_sheet(folder, rows, sheet, **options):
    names = dict.fromkeys(row.split(",")[0] for row in rows)
    return in_own_table(folder, "sample", names, reference=sheet, **options)


def in_sheet(folder, header, rows, **options):
    return with_sheet(folder, rows, saved(folder / "lab.csv", header, *rows), **options)


def in_long_sheet(folder, header, rows):
    analyses = [row.replace(",", f",{header.split(',')[1]},", 1) for row in rows]
    analyses += [f"{row.split(',')[0]},{other},1.5" for row in rows for other in ("ash", "Na")]
    return in_sheet(folder, "sample,analyte,result", analyses)


def in_workbook(folder, header, rows):
    """A sheet for each row, so that none shows what the column holds."""
    book = openpyxl.Workbook()
    for row in rows:
        sheet = book.create_sheet()
        sheet.append(header.split(","))
        sheet.append(row.split(","))
    book.save(folder / "lab.xlsx")
    return with_sheet(folder, rows, folder / "lab.xlsx")


def in_folder(folder, header, rows):
    for number, row in enumerate(rows):
        saved(folder / f"scans/{number}.csv", f"{header},{AXIS}", f"{row},{SPECTRUM}")
    return overtone.read(folder / "scans")


def converted(suffix):
    def read_back(folder, header, rows):
        overtone.write(in_sheet(folder, header, rows), folder / f"b.{suffix}")
        return overtone.read(folder / f"b.{suffix}")

    return read_back


SOURCES = {
    "own table": in_own_table,
    "sheet": in_sheet,
    "long sheet": in_long_sheet,
    "workbook": in_workbook,
    "folder": in_folder,
    "converted to CSV": converted("csv"),
    "converted to Excel": converted("xlsx"),
}
COFFEES = ["Arabica", "Robusta"] * 6


def numbered(cells):
    return [f"S{number},{cell}" for number, cell in enumerate(cells)]


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize(
    "cells",
    [["EU", "NA", "SA", "EU"], ["+", "-", "+", "+"], [*COFFEES, *["NA"] * 5]],
    ids=["codes", "signs", "common"],
)
def test_na_and_a_dash_are_labels_among_labels(tmp_path, source, cells):
    spectra = source(tmp_path, "sample,kind", numbered(cells))
    with collected_notes() as notes:
        assert lab_values(spectra, "kind").values.tolist() == cells
    (mark,) = {"NA", "-"} & set(cells)
    assert notes == [
        f'The classes of kind include "{mark}". If that means no value, empty those cells.'
    ]


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_they_are_missing_among_numbers(tmp_path, source):
    spectra = source(tmp_path, "sample,fat", numbered(["1.5", "NA", "-", "2"]))
    assert spectra.table["fat"].dtype == float
    np.testing.assert_array_equal(spectra.table["fat"], [1.5, np.nan, np.nan, 2])


@pytest.mark.parametrize("source", [in_own_table, in_long_sheet, in_folder])
@pytest.mark.parametrize(
    "cells",
    [
        [*COFFEES, "NA", "-"],
        ["yes", "no"] * 6 + ["NA"],
        ["2024-02-01", "2024-02-02", "NA", "-"] * 3,
        ["<0.5", "n.d.", "-"] * 3,
        ["1", "2", "NA"] * 3,
        ["cracked cup", "lamp changed", "-", "-", "-"],
        ["NA", "NA", "-"],
    ],
    ids=["stray", "words", "dates", "censored", "codes", "remarks", "alone"],
)
def test_where_they_mean_no_value(tmp_path, source, cells):
    column = source(tmp_path, "sample,kind", numbered(cells)).table["kind"]
    assert column.isna().tolist() == [cell in ("NA", "-") for cell in cells]


@pytest.mark.parametrize("source", [in_own_table, in_sheet])
def test_na_beside_a_samples_other_rows_is_no_class(tmp_path, source):
    rows = ["A,EU", "A,NA", "B,SA", "B,NA", "C,EU", "C,NA"]
    assert set(lab_values(source(tmp_path, "sample,kind", rows), "kind").values) == {"EU", "SA"}


def test_an_accent_typed_in_two_ways_does_not_hide_a_class(tmp_path):
    rows = numbered(["P\u00e9rou", "Pe\u0301rou", "NA", "NA"])
    assert in_own_table(tmp_path, "sample,kind", rows).table["kind"].tolist()[2:] == ["NA", "NA"]


def test_results_that_contradict_each_other_are_refused(tmp_path):
    with pytest.raises(OvertoneError, match=r"several values: \+, -"):
        lab_values(in_sheet(tmp_path, "sample,test", ["A,+", "A,-", "B,+"]), "test")


def test_na_is_no_unit_signal_or_thickness(tmp_path):
    spectra = in_own_table(tmp_path, "sample,unit,signal", ["A,nm,absorbance", "B,NA,-"])
    assert (spectra.unit, spectra.signal, list(spectra.table)) == ("nm", "absorbance", ["sample"])
    sheet = read_sheet(saved(tmp_path / "d.csv", "sample,thickness", "A,1.5", "B,NA"))
    np.testing.assert_array_equal(sheet["thickness"], [1.5, np.nan])


MIXED = ["A,1.5,%,7", "B,25,g/kg,8", "C,3.5,%,9"]


@pytest.mark.parametrize("source", [in_own_table, in_sheet])
@pytest.mark.parametrize("unit", ["unit", "Units", "fat unit", "Fat_Unit", "unit (fat)"])
def test_mixed_units_block_only_their_own_column(tmp_path, source, unit):
    spectra = source(tmp_path, f"sample,fat,{unit},ash", MIXED)
    assert lab_values(spectra, "ash").values.tolist() == [7, 8, 9]
    said = r"(?s)fat is in different units.*%: .*row 2 .*row 4 .*g/kg: .*row 3 .*Convert"
    with pytest.raises(OvertoneError, match=said):
        lab_values(spectra, "fat")


def test_mixed_units_in_a_sheet_of_analyses(tmp_path):
    rows = ["A,fat,1.5,%", "A,ash,7,g/kg", "B,fat,25,g/kg", "B,ash,8,G / kg"]
    spectra = in_sheet(tmp_path, "sample,analyte,result,unit", rows)
    assert lab_values(spectra, "ash").values.tolist() == [7, 8]
    for work in (check_lab_sheet, lambda spectra: lab_values(spectra, "fat", classes=False)):
        with pytest.raises(OvertoneError, match=r"(?s)%: .*lab\.csv, row 2 .*g/kg: .*row 4 "):
            work(spectra)


def test_mixed_units_in_a_folder_and_after_writing(tmp_path):
    spectra = in_folder(tmp_path, "sample,fat,unit,ash", MIXED)
    overtone.write(overtone.read(tmp_path / "scans", unit="nm"), tmp_path / "b.csv")
    for one in (spectra, overtone.read(tmp_path / "b.csv")):
        with pytest.raises(OvertoneError, match="different units"):
            lab_values(one, "fat")


@pytest.mark.parametrize("source", [in_own_table, in_sheet])
def test_repeats_in_two_units_are_not_averaged(tmp_path, source):
    spectra = source(tmp_path, "sample,fat,unit", ["A,1.5,%", "A,15,g/kg"], replicates="mean")
    with pytest.raises(OvertoneError, match="different units"):
        lab_values(spectra, "fat")


@pytest.mark.parametrize("source", [in_own_table, in_sheet])
@pytest.mark.parametrize(
    "rows",
    [
        ["A,1,,g/100 g", "B,2,,G/100g"],
        ["A,1,,%", "B,2,,", "C,,,g/kg", "D,NA,,-"],
        ["A,1,,%", "B,2,,%", "A,,70,g/kg"],
        ["A,1,,Line 1", "B,2,,Line 2"],
    ],
    ids=["spelling", "no value", "another analyte's", "a plant"],
)
def test_what_is_no_mixture_of_units(tmp_path, source, rows):
    spectra = source(tmp_path, "sample,fat,ash,unit", rows)
    assert lab_values(spectra, "fat").values[:2].tolist() == [1, 2]


def test_a_sheets_units_leave_the_spectras_own_columns_alone(tmp_path):
    sheet = saved(tmp_path / "lab.csv", "sample,fat,unit,ash", *MIXED)
    spectra = in_own_table(tmp_path, "sample,brix", ["A,11", "B,12", "C,13"], reference=sheet)
    assert lab_values(spectra, "brix").values.tolist() == [11, 12, 13]
    assert lab_values(spectra.where("unit=%"), "fat").values.tolist() == [1.5, 3.5]


def notes_on(values, scans=1, classes=None):
    spectra = changed(mixtures(len(values), scans=scans), grade=np.repeat(values, scans))
    with collected_notes() as notes:
        lab_values(spectra, "grade", classes)
    return notes


def test_a_few_whole_numbers_bring_a_hint_of_classes():
    assert notes_on([1.0, 2.0, 3.0] * 4) == [
        "grade holds only 1, 2, 3, which are taken as a quantity. If they are codes for classes, "
        "say so with `classes`."
    ]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([1.0, 2.0, 3.0] * 4, {"classes": False}),
        ([1.0, 2.0, 3.0] * 4, {"classes": True}),
        ([1.0, 2.5, 3.0] * 4, {}),
        ([1.0, 2.0, 3.0], {"scans": 4}),
        (list(np.arange(1.0, 21)) * 3, {}),
    ],
)
def test_other_numbers_bring_none(values, options):
    assert notes_on(values, **options) == []
