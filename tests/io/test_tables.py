import csv
import io
import json
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import Phase, given, settings, strategies as st
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.data.cells import numbers
from overtone.data.dates import parse_dates
from overtone.data.samples import measurements
from overtone.io.columns import read_columns
from overtone.io.reading import read_chunks
from overtone.io.table import read_sheet
from overtone.io.writing import csv_text, write_table

CLEAN = "sample,fat,1100 nm,1102.5 nm,1105 nm\n007,1.5,0.1,0.2,0.3\nCafé,,0.4,0.5,0.6\n"


def saved(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


STYLES = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", ";", "\t", "|", "xlsx"]),
        "mark": st.sampled_from(".,"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "title": st.sampled_from([[], [["Meat, May 2024"], []], [["Operator:", "Zoë"], ["Run 3"]]]),
        "footer": st.sampled_from([[], [[], []], [["Exported on 2024-05-01 by the lab"]]]),
        "padded": st.booleans(),
        "margin": st.booleans(),
    }
)
NAMES = st.sampled_from(
    [
        ["007", "008", "010", "011"],
        ["1", "2", "3", "4"],
        ["101", "102", "103", "104"],
        ["Café 1", "Müller, B", 'B"12', "NA"],
        ["A1", "A2", "A3", "A4"],
    ]
)


def save(folder, rows, style):
    rows = [*style["title"], *([""] * style["margin"] + list(r) for r in rows), *style["footer"]]
    if style["separator"] == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"
    width, text = max(map(len, rows)) * style["padded"], io.StringIO()
    writer = csv.writer(
        text, delimiter=style["separator"], lineterminator=style["ending"], quoting=style["quoting"]
    )
    for row in rows:
        cells = [repr(c).replace(".", style["mark"]) if isinstance(c, float) else c for c in row]
        writer.writerow(cells + [""] * (width - len(cells)))
    (folder / "a.csv").write_bytes(text.getvalue().encode(style["encoding"]))
    return folder / "a.csv"


@settings(max_examples=300, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    STYLES,
    NAMES,
    st.sampled_from(["sample", "Sample ID", "NAME"]),
    st.sampled_from(["{}", "X{}", "{} nm"]),
    st.sampled_from([2.0, -2.0, 6.194]),
    st.sampled_from([6, 30]),
    st.booleans(),
    st.booleans(),
)
def test_any_layout_reads_back(
    tmp_path_factory, style, names, corner, form, step, points, fat, turn
):
    axis = (1100 + step * np.arange(points)).round(3)
    values = (np.sin(axis / 40) * 0.2 + np.array([[0.5], [1.1], [0.3], [0.8]])).round(5)
    rows = [
        [corner, *["fat"] * fat, *(p if form == "{}" else form.format(p) for p in axis.tolist())]
    ]
    for name, amount, spectrum in zip(
        names, [1.5, 2.25, 12.0, 3.125], values.tolist(), strict=True
    ):
        rows.append([name, *[amount] * fat, *spectrum])
    rows = list(zip(*rows, strict=True)) if turn else rows
    spectra = overtone.read(save(tmp_path_factory.mktemp("t"), rows, style))
    assert spectra.names.tolist() == names
    assert np.array_equal(spectra.axis, np.sort(axis))
    assert np.array_equal(spectra.values, values[:, np.argsort(axis)])
    assert spectra.table.iloc[:, 1:].to_dict("list") == (
        {"fat": [1.5, 2.25, 12, 3.125]} if fat else {}
    )


@settings(max_examples=150, deadline=None, derandomize=True, phases=[Phase.generate])
@given(STYLES, NAMES, st.sampled_from(["sample", "Sample ID", "lab_sample_no"]))
def test_any_sheet_reads_back(tmp_path_factory, style, names, corner):
    columns = {"fat": [1.5, 2.25, 12.0, 3.125], "kind": ["é", "b", "b; c", "a"]}
    rows = [[corner, *columns], *zip(names, *columns.values(), strict=True)]
    sheet = read_sheet(save(tmp_path_factory.mktemp("t"), rows, style))
    assert sheet.to_dict("list") == {"sample": names, **columns}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
def test_a_round_trip_keeps_everything(tmp_path, suffix):
    spectra = changed(mixtures(6), sample=["=1+1", "'=2", "007", "-3", "@é", "NA"])
    overtone.write(spectra, tmp_path / f"a.{suffix}")
    back = overtone.read(tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(back.values, spectra.values, rtol=1e-14)
    assert np.array_equal(back.axis, spectra.axis)
    assert (back.unit, back.signal) == ("nm", "absorbance")
    assert back.table.to_dict() == spectra.table.to_dict()


def test_text_that_starts_like_a_formula_stays_text(tmp_path):
    table = pd.DataFrame({"sample": ["=1+1", "-3"], "@x": [-1.5, np.nan]})
    assert csv_text(table) == "sample,'@x\n'=1+1,-1.5\n-3,\n"
    write_table(table, tmp_path / "a.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    write_table(table, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())[1] == {"sample": "-3", "@x": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", ""), r"row 3.*1102\.5.*missing"),
        (CLEAN.replace("0.5", "inf"), r"row 3.*1102\.5.*infinite"),
        (CLEAN.replace("0.5", "oops"), 'row 3.*"oops"'),
        (CLEAN.replace("1105 nm", "1105 THz"), "mixes"),
        (CLEAN.replace("1102.5", "11O2.5"), "11O2"),
        (CLEAN.replace("0.4,", "0,4,"), "row 3 has 6 cells"),
        (CLEAN.replace("0.1,0.2,0.3", ",,"), "row 2.*missing"),
        (CLEAN[:-5], "row 3.*cut short"),
        (CLEAN[:-14], "row 3.*cut short"),
        ("name,fat\na,1\n", "no spectra"),
        ("nm,abs\nNaN,0.1\n1102,0.2\n1104,0.3\n1106,0.3\n", "row 2"),
        ("nm,abs\n1100,0.1\n1102,0.2\n1104,0.3\n,0.3\n", "row 5"),
        ("absorbance,nm\n0.1,1100\n0.2,1102\n", "axis after"),
        (CLEAN.replace("1100 nm", "about 1100"), "about 1100"),
        (CLEAN + "sample,fat,900,902,904\nC,1,2,3,4\n", "row 4 starts another table"),
        ("name,fat,ash,salt\na,1,2,3\nb,7,8,9\n", "no spectra"),
        (CLEAN.replace("1100 nm", "#REF!"), "#REF!"),
        (CLEAN.replace("1100 nm", ""), "axis position"),
        ("sample,fat\n1,1.5\n2,2.5\n3,2.1\n", "no spectra"),
        ("0.51,0.52,0.53,0.54\n0.61,0.62,0.63,0.64\n0.41,0.42,0.43,0.44\n", "no spectra"),
        ("1100,0.1\n1102,0.2\n1104,0.3\n11O6,0.4\n1108,0.5\n", "row 4"),
        ("1100,0.1\n1102,0.2\n1104,0.3\n110", "row 4.*cut short"),
        ("nm,absorbance,reflectance\n1100,1,0.1\n1102,2,0.01\n1104,1,0.1\n", "`dataset`"),
        (",900,910,920\n1100,1,5,2\n1102,4,1,3\n1104,2,2,7\n", "two readings.*rows.*columns"),
    ],
)
def test_faults_are_placed(tmp_path, text, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.read(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('"1100","1102","1104"\n"B",0.1,0.2,0.3\n"C",0.4,0.5,0.6\n', ["B", "C"]),
        (",sample,1100,1102,1104\n0,B,0.1,0.2,0.3\n1,C,0.4,0.5,0.6\n", ["B", "C"]),
        ("sample  1100 1102 1104\nB   0.1 0.2 0.3\nC  0.4 0.5 0.6\n", ["B", "C"]),
        ("id,1104,1100,1102\n1,0.3,0.1,0.2\n2,0.6,0.4,0.5\nMean,1,1,1\n", ["1", "2"]),
        ("id,B,C\n1100,0.1,0.4\n1102,0.2,0.5\n1104,0.3,0.6\nTotal,0.6,1.5\n", ["B", "C"]),
        ("nm,B,C,note\n1100,0.1,0.4,ok\n1102,0.2,0.5\n1104,0.3,0.6,ok\n", ["B", "C"]),
        ("id,B,C,D\n1100,0.1,0.4,\n1102,0.2,0.5,\n1104,0.3,0.6,\n", ["B", "C"]),
        ("1100,1102,1104\n0.1,0.2,0.3\n0.4,0.5,0.6\n", ["a#1", "a#2"]),
        ("1100,0.1,0.4\n1102,0.2,0.5\n1104,0.3,0.6\n", ["a#1", "a#2"]),
        (",Wavelength,7,9\n0,1100,0.1,0.4\n1,1102,0.2,0.5\n2,1104,0.3,0.6\n", ["7", "9"]),
        ("nm,B,nm,C\n1100,0.1,1100,0.4\n1102,0.2,1102,0.5\n1104,0.3,1104,0.6\n", ["B", "C"]),
        ("nm,Wave 1,dark rye\n1100,0.1,0.4\n1102,0.2,0.5\n1104,0.3,0.6\n", ["Wave 1", "dark rye"]),
        ("B,C,Wavelength (nm)\n0.1,0.4,1100\n0.2,0.5,1102\n0.3,0.6,1104\n", ["B", "C"]),
        ("nm,x,Reference\n1100,0.1,0.4\n1102,0.2,0.5\n1104,0.3,0.6\n", ["x", "Reference"]),
    ],
)
def test_other_programs_layouts(tmp_path, text, names):
    spectra = overtone.read(saved(tmp_path, text))
    assert (spectra.names.tolist(), spectra.axis.tolist()) == (names, [1100, 1102, 1104])
    assert spectra.values.tolist() == [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]


def test_an_ocean_optics_export(tmp_path):
    text = (
        "Data from a.txt Node\n\nDate: Thu Feb 01 10:15:00 CET 2024\nBoxcar: 1,0\n"
        "Number of Pixels in Spectrum: 9\n>>>>>Begin Spectral Data<<<<<\n"
        "900,12\t10,5\n900,58\t11\n901,04\t-2,25\n>>>>>End Spectral Data<<<<<\n"
    )
    spectra = overtone.read(saved(tmp_path, text))
    assert (spectra.names[0], spectra.values.tolist()) == ("a", [[10.5, 11, -2.25]])
    assert parse_dates(spectra.table["measured"])[0] == pd.Timestamp("2024-02-01 10:15")


def test_columns_keep_the_files_order(tmp_path):
    headers, values = read_columns(saved(tmp_path, "# Menlo\n# t [ps] \t E\n2\t0.5\n1\t0.25\n"))
    assert (headers, values.tolist()) == (["t [ps]", "E"], [[2, 0.5], [1, 0.25]])


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (["1,234", "0,5"], "", [1.234, 0.5]),
        (["1,234", "1,234.5"], ".", [1234, 1234.5]),
        (["1.234", "1.234,5", "1 234,5"], ",", [1234, 1234.5, 1234.5]),
        (["1,234", "950"], ".", [np.nan, 950]),
        (["1.234", "3,5"], ",", [np.nan, 3.5]),
        (["1_0", "−2"], ".", [np.nan, -2]),
    ],
)
def test_a_number_with_two_readings_is_none(cells, mark, expected):
    np.testing.assert_array_equal(numbers(cells, mark)[0], expected)


def test_a_large_table_in_pieces_is_the_same_and_never_held_whole(tmp_path):
    spectra = mixtures(12_000, 40)
    overtone.write(spectra, tmp_path / "a.csv")
    tracemalloc.start()
    sums = [piece.values.sum() for piece in read_chunks(tmp_path / "a.csv", rows=600)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "a.csv").stat().st_size / 2
    np.testing.assert_allclose(sums, spectra.values.reshape(20, -1).sum(axis=1))
    (piece,) = read_chunks(tmp_path / "a.csv", rows=5000, where="sample=S7000")
    np.testing.assert_allclose(piece.values[0], spectra.values[7000])


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["01/02/2024", "13.02.24 10:30"], None),
        (["2/1/2024", "02/13/2024 10:30 AM"], None),
        (["1 Feb 2024", "2024-02-13T10:30:00+01:00"], "month-first"),
        (["45323", "2024/02/13 10:30"], "day-first"),
    ],
)
def test_dates_as_typed(cells, order):
    dates = parse_dates(pd.Series([*cells, None]), order)
    assert dates[:2].tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-13 10:30")]
    assert pd.isna(dates[2])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024"], 'date_order="day-first" or date_order="month-first"'),
        (["13/01/2024", "01/13/2024"], "mixes"),
        (["May"], "not a"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(OvertoneError, match=message):
        parse_dates(pd.Series(cells))


def test_times_part_a_sample_whatever_their_order(tmp_path):
    days = ["01/02/2024 09:00", "1/2/2024 4:30 PM", "02/02/2024 09:00"]
    path = saved(tmp_path, "id,Timestamp,1,2,3\n" + "".join(f"B,{day},5,6,9\n" for day in days))
    assert measurements(overtone.read(path).facts()).tolist() == [0, 1, 2]
    assert overtone.read(path, date_order="day-first").table["measured"][0] == "2024-02-01 09:00:00"


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_large_table_is_parsed_in_blocks_with_its_faults_placed(
    tmp_path, monkeypatch, separator, mark
):
    monkeypatch.setattr("overtone.io.wide_rows._CELLS_IN_A_BLOCK", 25_000)
    spectra = mixtures(700, 100)
    table = pd.concat([spectra.table, pd.DataFrame(spectra.values, columns=spectra.axis)], axis=1)
    table.to_csv(tmp_path / "a.csv", sep=separator, decimal=mark, index=False)
    back = overtone.read(tmp_path / "a.csv")
    np.testing.assert_allclose(back.values, spectra.values, rtol=1e-13)
    assert back.table.to_dict() == spectra.table.to_dict()
    table.iloc[400, 50] = np.nan
    table.to_csv(tmp_path / "a.csv", sep=separator, decimal=mark, index=False, na_rep="?")
    with pytest.raises(OvertoneError, match=r'row 402: "\?"'):
        overtone.read(tmp_path / "a.csv")


def test_input_past_a_limit_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(OvertoneError, match="100,000,000 cells"):
        overtone.read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), (",", ",")])
def test_csv_is_written_as_pandas_would(sep, decimal):
    random = np.random.default_rng(0)
    edges = [0.0, -0.0, 1e-4, 9.9e-5, 1e15, 1e16, 5e-324, 3.0, np.nan, np.inf, -np.inf]
    values = np.append(random.normal(size=489) * 10.0 ** random.integers(-20, 20, 489), edges)
    cells = ["é", "a,b;c", 'say "no"', "two\nlines", "", None, np.nan, 3, 2.5, True]
    table = pd.DataFrame({"a,b": values, 7: random.integers(-(2**62), 2**62, 500)})
    table = table.assign(mixed=pd.Series(cells * 50, dtype=object), sign=values > 0)
    for some in (table, table[["a,b"]], table[:0]):
        expected = some.to_csv(index=False, sep=sep, decimal=decimal, lineterminator="\n")
        assert csv_text(some, sep=sep, decimal=decimal) == expected
