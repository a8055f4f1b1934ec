"""A block of plain rows is parsed at once, which must give what reading each row gives."""

import numpy as np
import pytest

import overtone
from overtone import OvertoneError
from overtone.io import wide_rows
from overtone.io.reading import read_chunks
from overtone.notes import collected_notes

HEADER = "sample,fat," + ",".join(str(1100 + 2 * point) for point in range(80)) + ",lot\n"
VALUES = np.random.default_rng(0).random((60, 80)).round(6)
ROWS = [
    f"{row:03d},{row / 4}," + ",".join(map(str, values)) + f",L{row % 3}\n"
    for row, values in enumerate(VALUES)
]
ROW, POINT = ROWS[0], str(VALUES[0, 7])


@pytest.fixture(autouse=True)
def _blocks_of_twelve_rows(monkeypatch):
    monkeypatch.setattr(wide_rows, "_CELLS_IN_A_BLOCK", 1000)


def outcome(read):
    with collected_notes(quiet=True) as notes:
        try:
            pieces = list(read())
        except OvertoneError as error:
            return str(error)
    return notes, [
        (values.tolist(), piece.table.iloc[row].to_csv(header=False), piece.origins[row])
        for piece in pieces
        for row, values in enumerate(piece.values)
    ]


CASES = {
    "plain": ("", "", "", 60),
    "title": ("Meat, May\n\n", "", "", 60),
    "empty rows": ("", "\n", "\n", 60),
    "header again": ("", HEADER, "", 60),
    "summary": ("", "", ROW.replace("000", "Mean", 1), 60),
    "units": ("", ROW.replace("000", "Units", 1), "", 60),
    "footer": ("", "", "Exported by the lab\n", 60),
    "name on two lines": ("", ROW.replace("000", '"a,\nb"', 1), "", 61),
    "accent": ("", ROW.replace("000", "Café", 1), "", 61),
    "spaces": ("", ROW.replace("000", ' "7"', 1).replace(",", ", "), "", 61),
    "quoted lot": ("", ROW.replace("L0", '"L, 0"'), "", 61),
    "quoted point": ("", ROW.replace(POINT, f'"{POINT}"'), "", 61),
    "no lot": ("", ROW.replace(",L0", ""), "", 61),
    "other header": ("", HEADER.replace("1100", "1098"), "", "row 52 starts another table"),
    "long row": ("", ROW.replace("\n", ",0.5\n"), "", "row 52 has 84 cells"),
    "long and short": ("", ROW.replace(POINT, "0,5") + ROW[:300] + "\n", "", "row 52 has 84"),
    "cut": ("", "", ROW[:300], "row 62 has 35 cells"),
    "word": ("", ROW.replace(POINT, "True"), "", 'row 52: "True" at 1114'),
    "gap": ("", ROW.replace(POINT, ""), "", "row 52 (sample 000): the value at 1114 is missing"),
    "only NaN": ("", "", "A,1," + "NaN, " * 80 + "L0\n", "row 62 (sample A): the value at 1100"),
    "name alone": ("", "B7\n", "", "row 52: the spectrum is missing"),
}


@pytest.mark.parametrize(("before", "middle", "after", "expected"), CASES.values(), ids=CASES)
def test_whole_in_pieces_and_row_by_row_agree(
    tmp_path, monkeypatch, before, middle, after, expected
):
    path = tmp_path / "large.csv"
    path.write_text("".join([before, HEADER, *ROWS[:50], middle, *ROWS[50:], after]), "cp1252")
    whole = outcome(lambda: [overtone.read(path)])
    if isinstance(expected, str):
        assert expected in whole
    else:
        assert len(whole[1]) == expected
        assert [values for values, *_ in whole[1][:50]] == VALUES[:50].tolist()
    assert outcome(lambda: read_chunks(path, rows=17)) == whole
    monkeypatch.setattr(wide_rows.WideRows, "_at_once", lambda *_: None)
    assert outcome(lambda: [overtone.read(path)]) == whole


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda line: line.replace(",", ";").replace(".", ","),
        lambda line: line.replace("\n", ",,\n"),
        lambda line: '"' + line.strip().replace(",", '","') + '"\n',
        lambda line: line.rpartition(",")[0] + "\n",
        lambda line: line.split(",", 2)[2].rpartition(",")[0] + "\n",
    ],
    ids=["commas", "semicolons", "padded", "quoted", "facts first", "no facts"],
)
def test_an_ordinary_table_is_never_read_row_by_row(tmp_path, monkeypatch, change):
    (tmp_path / "a.csv").write_text("".join(map(change, [HEADER, *ROWS])))
    monkeypatch.delattr(wide_rows.WideRows, "_row_by_row")
    assert np.array_equal(overtone.read(tmp_path / "a.csv").values, VALUES)


def test_rows_that_are_left_out_do_not_shorten_a_piece(tmp_path):
    (tmp_path / "a.csv").write_text("".join([HEADER, *ROWS[:5], "# lamp changed\n", *ROWS[5:]]))
    assert [len(piece) for piece in read_chunks(tmp_path / "a.csv", rows=25)] == [25, 25, 10]


def test_a_long_row_and_a_short_one_do_not_cancel(tmp_path):
    lines = [line.rpartition(",")[0] + "\n" for line in (HEADER, *ROWS)]
    lines[3], lines[5] = lines[3].replace("\n", ",0.5\n"), lines[5].rpartition(",")[0] + "\n"
    (tmp_path / "a.csv").write_text("".join(lines))
    with pytest.raises(OvertoneError, match="row 4 has 83 cells"):
        overtone.read(tmp_path / "a.csv")


def test_a_missing_spectrum_at_the_end_of_a_block_is_no_footer(tmp_path):
    (tmp_path / "a.csv").write_text("".join([HEADER, *ROWS[:23], "B7\n", *ROWS[23:]]))
    with pytest.raises(OvertoneError, match="row 25: the spectrum is missing"):
        overtone.read(tmp_path / "a.csv")
