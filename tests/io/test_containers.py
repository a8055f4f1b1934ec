"""The same table as a workbook, Parquet, JSON or the member of a zip."""

import csv
import json
import tempfile
import zipfile

import numpy as np
import openpyxl
import pytest
from arro3.core import Array, DataType, Table, fixed_size_list_array
from arro3.io import write_parquet
from hypothesis import Phase, given, settings, strategies as st
from support import mixtures

import overtone
from overtone import OvertoneError
from overtone.io.limits import LIMITS
from overtone.io.reading import read_chunks
from overtone.io.table import read_sheet

SEEDED = settings(max_examples=60, deadline=None, derandomize=True, phases=[Phase.generate])
ROWS = 3
WHOLE = st.integers(1, 9999)
# Each gives what is stored, its format, and what a spreadsheet exports for it.
NAME_CELLS = [
    WHOLE.map(lambda n: (n, "00000", f"{n:05}")),
    WHOLE.map(lambda n: (n, '"S-"000', f"S-{n:03}")),
    WHOLE.map(lambda n: (n, "00\\-000", f"{n // 1000:02}-{n % 1000:03}")),
    WHOLE.map(lambda n: (f"Öl, {n}", "@", f"Öl, {n}")),
]
PERCENT = WHOLE.map(lambda n: (n / 10_000, "0.00%", f"{n / 100:.2f}%"))
PLAIN = WHOLE.map(lambda n: (n / 64, "General", f"{n / 64:.15g}"))
ODD = st.sampled_from(["#DIV/0!", "#N/A", "#VALUE!", "<0.5", ""]).map(lambda t: (t, "General", t))
VALUE_CELLS = [
    PERCENT,
    PERCENT | ODD,
    PLAIN | ODD,
    WHOLE.map(lambda n: (n / 10, '0.0"%"', f"{n / 10}%")),
    st.booleans().map(lambda b: (b, "General", str(b).upper())),
]


def columns_of(kinds):
    return st.sampled_from(kinds).flatmap(lambda cell: st.lists(cell, min_size=ROWS, max_size=ROWS))


def assert_same(found, wanted):
    np.testing.assert_allclose(found.values, wanted.values, rtol=1e-13)
    assert np.array_equal(found.axis, wanted.axis)
    assert (found.unit, found.signal) == (wanted.unit, wanted.signal)
    assert found.table.to_csv() == wanted.table.to_csv()


@SEEDED
@given(*map(columns_of, [NAME_CELLS, VALUE_CELLS, VALUE_CELLS, [PLAIN, PERCENT]]))
def test_a_workbook_and_its_export_agree(tmp_path_factory, names, fat, ash, points):
    folder, book = tmp_path_factory.mktemp("t"), openpyxl.Workbook()
    header = [(h, "General", str(h)) for h in ("sample", "fat", "ash", 1100, 1102, 1104)]
    rows = [header, *zip(names, fat, ash, points, points, points, strict=True)]
    for row, cells in enumerate(rows, start=1):
        for column, (value, code, _) in enumerate(cells, start=1):
            book.active.cell(row, column, value).number_format = code
    book.save(folder / "a.xlsx")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([shown for *_, shown in cells] for cells in rows)
    spectra = overtone.read(folder / "a.xlsx")
    assert_same(spectra, overtone.read(folder / "a.csv"))
    assert spectra.names.tolist() == [shown for *_, shown in names]
    np.testing.assert_allclose(spectra.values[:, 0], [stored for stored, *_ in points])


TEXTS = st.from_regex(
    r"[=@'0É小B][-a-c0-9,;\"é ]{0,5}[x-z]|0[0-9]{2}|[1-9][0-9]{0,17}", fullmatch=True
)


@SEEDED
@given(
    st.lists(TEXTS, min_size=ROWS, max_size=ROWS),
    st.lists(st.just(np.nan) | WHOLE.map(lambda n: n / 8), min_size=ROWS, max_size=ROWS),
    st.sampled_from(
        [(1100, 2, None), (3999.64, 3.857, "cm-1"), (0.2, 0.01, "THz"), (1, 1, "channels")]
    ),
    st.sampled_from([None, "absorbance", "reflectance"]),
    st.sampled_from([1e-7, 1, -1, 6e4]),
    st.sampled_from([4, 40]),
)
def test_what_is_written_reads_back(tmp_path_factory, names, fat, axis, signal, scale, points):
    values = mixtures(ROWS, points).values * scale
    positions = axis[0] + axis[1] * np.arange(points)
    spectra = overtone.Spectra(values, positions, {"sample": names, "fat": fat}, axis[2], signal)
    folder = tmp_path_factory.mktemp("t")
    for name in ("a.csv", "a.xlsx", "a.json"):
        overtone.write(spectra, folder / name)
        back = overtone.read(folder / name)
        np.testing.assert_allclose(back.values, values, rtol=1e-11)
        assert_same(back, overtone.Spectra(back.values, positions, spectra.table, axis[2], signal))


def test_percentages_and_codes_in_an_open_document(tmp_path):
    def cell(shown, kind="string", value=""):
        stored = f'office:value-type="{kind}"' + (f' office:value="{value}"' if value else "")
        return f"<table:table-cell {stored}><text:p>{shown}</text:p></table:table-cell>"

    rows = [
        cell("sample") + cell("fat"),
        cell("007", "float", 7) + cell("13%", "percentage", 0.134),
    ]
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {names}><office:body><office:spreadsheet>"
        '<table:table table:name="May">'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}
    path = zipped(tmp_path / "a.ods", members | {"META-INF/manifest.xml": "<manifest/>"})
    assert read_sheet(path).to_dict("list") == {"sample": ["007"], "fat": [13.4]}


def test_a_workbook_whose_numbers_are_text_with_commas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["sample", "fat", 1100, 1102, 1104])
    book.active.append(["A", 3.125, "0,5", "1,234", "0,75"])
    book.save(tmp_path / "a.xlsx")
    spectra = overtone.read(tmp_path / "a.xlsx")
    assert (spectra.table["fat"][0], spectra.values.tolist()) == (3.125, [[0.5, 1.234, 0.75]])
    book.active["C1"], book.active["D1"], book.active["E1"] = "1.100", "1.102", "1.104"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(OvertoneError, match=r"may mean 1\.100 or 1100"):
        overtone.read(tmp_path / "a.xlsx")


def parquet(path, columns, metadata=None):
    arrays = {
        name: Array(cells, DataType.string()) if isinstance(cells, list) else Array(cells)
        for name, cells in columns.items()
    }
    write_parquet(Table.from_pydict(arrays, metadata=metadata), path)
    return path


def test_parquet_holds_spectra_and_lab_sheets(tmp_path):
    spectra = mixtures(30)
    points = {f"{x:g} nm": spectra.values[:, i].copy() for i, x in enumerate(spectra.axis)}
    names, fat = spectra.names.tolist(), spectra.table["fat"].to_numpy(np.float32)
    index = {"pandas": json.dumps({"index_columns": ["__index_level_0__"]})}
    path = parquet(tmp_path / "a.parquet", points | {"__index_level_0__": names}, index)
    sheet = parquet(tmp_path / "lab.parquet", {"sample": names, "fat": fat})
    wanted = overtone.Spectra(spectra.values, spectra.axis, spectra.table.iloc[:, :2], "nm")
    assert_same(overtone.read(tmp_path, reference=sheet), wanted)
    assert [len(piece) for piece in read_chunks(path, rows=20)] == [20, 10]


def test_parquet_with_its_axis_as_a_counted_index(tmp_path):
    index = {"kind": "range", "name": "nm", "start": 1100, "stop": 1106, "step": 2}
    columns = {"A": np.array([0.1, 0.2, 0.3]), "B": np.array([0.4, 0.5, 0.6])}
    path = parquet(
        tmp_path / "a.parquet", columns, {"pandas": json.dumps({"index_columns": [index]})}
    )
    spectra = overtone.read(path)
    assert (spectra.names.tolist(), spectra.axis.tolist()) == (["A", "B"], [1100, 1102, 1104])


def test_what_is_no_table_is_refused_in_plain_words(tmp_path):
    lists = fixed_size_list_array(Array(np.ones(4)), 2)
    path = parquet(tmp_path / "lists.parquet", {"sample": ["A", "B"], "x": lists})
    (tmp_path / "cut.parquet").write_bytes(path.read_bytes()[:-20])
    (tmp_path / "cut.json").write_text('[{"sample": ')
    (tmp_path / "other.json").write_text('{"lamp": 1}')
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04 and no more")
    zipped(tmp_path / "letter.docx", {"word/document.xml": ""})
    for name, message in {
        "lists.parquet": '"x" holds lists',
        "cut.parquet": "cannot be read as Parquet: it is cut short",
        "cut.json": "cannot be read as JSON",
        "other.json": "holds no table",
        "cut.zip": "cannot be read as a zip",
        "letter.docx": "is an archive, and no workbook",
    }.items():
        with pytest.raises(OvertoneError, match=message) as refusal:
            overtone.read(tmp_path / name)
        assert "damaged" not in str(refusal.value)
        assert "(" not in str(refusal.value)


SCAN = "nm,absorbance\n1100,0.1\n1102,0.2\n1104,0.3\n"


def zipped(path, members, packing=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", packing) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_read_as_its_folder_is(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    members = {"lot1/A.csv": SCAN, "lot2/A.csv": SCAN, "B10.csv": SCAN, "B2.csv": SCAN}
    members |= {"notes.pdf": "%PDF", "__MACOSX/._B2.csv": "\0\5"}
    members["C.csv"] = "id,1100,1102,1104,signal\nC,1,2,3,absorbance\nMean,1,2,3,\n"
    path = zipped(tmp_path / "scans.zip", members)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "scans")
    spectra, folder = overtone.read(path), overtone.read(tmp_path / "scans")
    assert_same(spectra, folder)
    assert spectra.files.tolist() == folder.files.tolist()
    assert [note.replace(".zip", "") for note in spectra.notes] == list(folder.notes)
    assert (spectra.sources, spectra.origins[0]) == ((str(path),), str(path / "B2.csv"))
    assert sum(map(len, read_chunks(path))) == 5
    assert not list(scratch.iterdir())


def test_a_zip_in_a_folder_counts_only_if_nothing_else_is_there(tmp_path):
    zipped(tmp_path / "scans.zip", {"A.csv": SCAN})
    assert overtone.read(tmp_path).files.tolist() == ["scans.zip/A.csv"]
    (tmp_path / "A.csv").write_text(SCAN)
    assert overtone.read(tmp_path).files.tolist() == ["A.csv"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"A.csv": SCAN.replace("0.2", "x")}, r'scans\.zip.A\.csv, row 3: "x"'),
        ({"../A.csv": SCAN}, "leads outside"),
        ({"a\\..\\..\\A.csv": SCAN}, "leads outside"),
        ({"/A.csv": SCAN}, "leads outside"),
        ({"C:A.csv": SCAN}, "leads outside"),
        ({"A.csv": SCAN, "a.csv": SCAN}, "twice"),
        ({"A.csv": SCAN * 3000}, "100,000 unpacked bytes"),
        ({"A.csv": " " * 90_000}, "200 times its packed size"),
        (dict.fromkeys("ABCD", ""), "3 files"),
        ({"A.pdf": ""}, r"no spectra in .*scans\.zip"),
    ],
)
def test_a_bad_zip_is_refused(tmp_path, monkeypatch, members, message):
    monkeypatch.setitem(LIMITS, "files", 3)
    monkeypatch.setitem(LIMITS, "unpacked bytes", 100_000)
    monkeypatch.setattr("overtone.io.zips._SMALL", 1000)
    with pytest.raises(OvertoneError, match=message):
        overtone.read(zipped(tmp_path / "scans.zip", members, zipfile.ZIP_DEFLATED))


def test_a_member_that_fails_its_checksum_is_damaged(tmp_path):
    path = zipped(tmp_path / "scans.zip", {"A.csv": SCAN})
    path.write_bytes(path.read_bytes().replace(b"0.2", b"0.7"))
    with pytest.raises(OvertoneError, match=r"A\.csv is damaged"):
        overtone.read(path)
