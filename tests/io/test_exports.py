"""Instruments' text exports: which column is the spectrum, what it holds, and in what encoding."""

import numpy as np
import pandas as pd
import pytest
from support import shared

import overtone
from overtone import OvertoneError
from overtone.data.dates import parse_dates
from overtone.io import formats
from overtone.io.columns import read_columns
from overtone.io.reading import read_chunks

AXIS = 1100 + 2 * np.arange(30)
RESULT = (0.3 + 0.1 * np.sin(AXIS / 9)).round(4)
COUNTS = {"S": 9000 + AXIS, "D": AXIS // 7, "R": 30000 + AXIS, "P": RESULT}


def export(path, top, columns="P", separator=";", footer=""):
    rows = zip(AXIS, *(COUNTS[letter] for letter in columns), strict=True)
    body = "".join(separator.join(map(str, row)) + "\r\n" for row in rows)
    path.write_bytes((top + body + footer).encode())
    return path


def wide(path, header, *rows, encoding="utf-8"):
    path.write_text("\n".join(",".join(map(str, row)) for row in (header, *rows)), encoding)
    return path


@pytest.fixture(params=["plainly", "as a table"])
def _both_ways(request, monkeypatch):
    if request.param == "plainly":
        monkeypatch.delattr(formats, "read_table")
    else:
        monkeypatch.setattr(formats, "plain_export", lambda *_: None)


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize(
    ("top", "columns", "separator", "labels"),
    [
        (
            "Wave ;Sample ;Dark ;Reference;Reflectance\n[nm];[counts];[counts];[counts];[%]\n\n",
            *("SDRP", ";", ("nm", "reflectance", True)),
        ),
        (
            "Wave;Dark;Ref;Sample;Absorbance\n[nm];[counts];[counts];[counts];[A.U]\n",
            *("DRSP", ";", ("nm", "absorbance", False)),
        ),
        (">>>>>Begin Spectral Data<<<<<\nW\tD\tR\tS\tP\n", "DRSP", "\t", (None, None, False)),
        (
            "Data:\nWvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n",
            *("RSP", "\t", (None, "reflectance", True)),
        ),
        (
            "Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)\t-log Reflect.\n",
            *("RSP", "\t", (None, "absorbance", False)),
        ),
        ("/*** Spectra Vista SIG Data ***/\ndata=\n", "RSP", "  ", ("nm", "reflectance", True)),
        ("nm;Dark;Reference;Sample\n", "DRP", ";", ("nm", None, False)),
        (
            "Unit 7" + "\0" * 20 + "\r\nWave;Transmittance\r\n",
            "P",
            ";",
            (None, "transmittance", False),
        ),
        ("XUNITS,nm\nYUNITS,%T\nXYDATA\n", "P", ",", ("nm", "transmittance", True)),
        ("", "P", " ", (None, None, False)),
    ],
)
def test_one_spectrum_is_found_beside_the_counts(tmp_path, top, columns, separator, labels):
    spectra = overtone.read(export(tmp_path / "B7.txt", top, columns, separator, ">>End<<\n"))
    assert (spectra.names.tolist(), spectra.values.tolist()) == (["B7"], [RESULT.tolist()])
    assert (spectra.unit, spectra.signal, spectra.is_percent) == labels


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize("form", ["{}\t{}\n", " {:.3e} {:+.4f}\n", "{},{},\n", "{:.1f};{}\n"])
@pytest.mark.parametrize("commas", [False, True])
def test_numbers_in_two_columns_are_exact(tmp_path, form, commas):
    text = "".join(form.format(*point) for point in zip(AXIS[::-1], RESULT[::-1], strict=True))
    is_possible = "\t" in form or ";" in form
    (tmp_path / "a.csv").write_text(text.replace(".", ",") if commas and is_possible else text)
    spectra = overtone.read(tmp_path / "a.csv")
    assert (spectra.axis.tolist(), spectra.values[0].tolist()) == (AXIS.tolist(), RESULT.tolist())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1110;", "1110;;", "row 2: a value is missing"),
        ("1110;", "1110\r\n", "row 8"),
        ("1110;", "1110;1e999", "row 7"),
        ("1110;", "1110;" + "\0" * 600, "row 7 is damaged"),
        ("1100;", "1100;\0\0", "row 2 is damaged"),
        ("1110;", "\x02\0\x03", "neither a known instrument file nor text"),
    ],
)
def test_a_fault_in_plain_columns_is_placed(tmp_path, old, new, message):
    path = export(tmp_path / "a.txt", "nm;abs\n")
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(OvertoneError, match=message):
        overtone.read(path)


@pytest.mark.parametrize(
    "top",
    ["nm;%T\n", "nm;T (%)\n", "nm;% Reflectance\n", "nm;Transmission/%\n", "Wave;%R\nnm;%\n"],
)
def test_a_stated_percent_decides(tmp_path, top):
    spectra = overtone.read(export(tmp_path / "a.csv", top))
    assert np.array_equal(spectra.values[0], RESULT)
    np.testing.assert_allclose(spectra.as_signal("absorbance").values[0], 2 - np.log10(RESULT))


def test_tables_of_several_samples_state_percent_too(tmp_path):
    tables = [
        wide(tmp_path / "a.csv", ["id", *AXIS], ["", *["%T"] * 30], ["A", *RESULT]),
        wide(tmp_path / "b.csv", ["id", "signal", *AXIS], ["A", "transmittance (%)", *RESULT]),
        export(tmp_path / "c.csv", "Wave;A;B\n[nm];[%T];[%T]\n", "PP"),
    ]
    for path in tables:
        spectra = overtone.read(path)
        assert (spectra.signal, list(spectra.table)) == ("transmittance", ["sample"])
        np.testing.assert_allclose(spectra.as_signal("absorbance").values[0], 2 - np.log10(RESULT))


def test_a_dark_spectrum_in_percent_is_no_fraction(tmp_path):
    export(tmp_path / "dark.csv", "nm;%T\n")
    export(tmp_path / "light.csv", "nm;%T\n", "D")
    assert len(overtone.read(tmp_path)) == 2
    export(tmp_path / "light.csv", "nm;Transmittance\n")
    with pytest.raises(OvertoneError, match=r"dark\.csv seems to be in percent"):
        overtone.read(tmp_path)


@pytest.mark.parametrize(
    ("header", "signal"),
    [
        ("log(1/Reflectance)", "absorbance"),
        ("Log10 (1 / Transmittance)", "absorbance"),
        ("-log(R)", "absorbance"),
        ("Reflectance, as log 1/R", "absorbance"),
        ("ln(1/Reflectance)", None),
        ("log Reflectance", None),
        ("1/Reflectance", None),
    ],
)
def test_a_logarithm_of_reflectance_is_no_reflectance(tmp_path, header, signal):
    assert overtone.read(export(tmp_path / "a.csv", f"nm;{header}\n")).signal == signal


@pytest.mark.parametrize("form", ["{}_{}.0", "{}_{} nm", "{0}_{2} + 1100"])
def test_raw_blocks_beside_the_spectrum_are_neither_points_nor_lab_values(tmp_path, form):
    blocks = ("white_raw", "spectrum", "sample_raw")
    header = ["id", "fat", *(form.format(name, x, x - 1100) for name in blocks for x in AXIS)]
    rows = [[n, 20 + n, *COUNTS["R"], *RESULT, *COUNTS["S"]] for n in (1, 2, 3)]
    path = wide(tmp_path / "a.csv", header, ["int", *["float"] * 91], *rows)
    spectra = overtone.read(path)
    assert spectra.table.to_dict("list") == {"sample": ["1", "2", "3"], "fat": [21, 22, 23]}
    assert (spectra.axis.tolist(), spectra.values[2].tolist()) == (AXIS.tolist(), RESULT.tolist())
    assert spectra.notes == ()
    assert np.array_equal(overtone.read(path, dataset="white_raw").values[0], COUNTS["R"])


def test_any_prefix_may_head_an_even_axis(tmp_path):
    path = wide(tmp_path / "a.csv", ["id", *(f"feature_{x}" for x in AXIS)], ["A", *RESULT])
    assert np.array_equal(overtone.read(path).axis, AXIS)
    names = [f"wheat_{x}" for x in AXIS[:12]]
    path = export(tmp_path / "b.csv", ";".join(["nm", *names]) + "\n", "P" * 12)
    assert overtone.read(path).names.tolist() == names


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("shift", [0, 0.5])
def test_overlapping_detectors_are_joined_at_one_point(tmp_path, way, shift):
    axis = np.r_[AXIS, AXIS + 44 + shift][::way]
    values = np.repeat([1.0, 2.0], 30)[::way]
    wide(tmp_path / "rows.csv", ["id", *axis], ["A", *values])
    wide(tmp_path / "columns.csv", *zip(axis, values, strict=True))
    spectra = overtone.read(tmp_path)
    assert np.array_equal(spectra.values, [np.where(spectra.axis < 1151, 1, 2)] * 2)
    assert (spectra.axis[[0, -1]].tolist(), len(spectra.axis)) == ([1100, 1202 + shift], 52)
    assert "joined at 1151" in spectra.notes[0]


def test_a_second_sweep_is_refused_and_ranges_out_of_order_are_sorted(tmp_path):
    path = wide(tmp_path / "a.csv", ["id", *AXIS, *AXIS + 0.5], ["A", *RESULT, *RESULT])
    with pytest.raises(OvertoneError, match=r"goes back from 1158 to 1100\.5"):
        overtone.read(path)
    wide(path, ["id", *AXIS, *AXIS - 700], ["A", *RESULT, *RESULT])
    assert len(overtone.read(path).axis) == 60


@pytest.mark.parametrize(
    ("name", "encoding"), [("小麦", "gbk"), ("Рожь", "cp1251"), ("Żyto", "cp1250")]
)
def test_other_code_pages_are_named(tmp_path, name, encoding):
    path = wide(tmp_path / "a.csv", ["id", *AXIS], [name, *RESULT], encoding=encoding)
    sheet = wide(tmp_path / "lab.csv", ["id", "fat"], [name, 3.5], encoding="utf-8-sig")
    spectra = overtone.read(path, encoding=encoding, reference=sheet)
    assert spectra.table.to_dict("list") == {"sample": [name], "fat": [3.5]}
    assert "If that is garbled" in overtone.read(path).notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_unicode_and_western_text_need_no_option(tmp_path, monkeypatch, encoding):
    path = wide(tmp_path / "a.csv", ["id", 1100, 1102], ["Öl", 1, 2], encoding=encoding)
    assert overtone.read(path).names.tolist() == ["Öl"]
    wide(path, ["id", 1100, 1102], *[["Öl", 1, 2]] * 9, encoding=encoding)
    for size in range(60, 70):  # wherever the first look at a large file ends
        monkeypatch.setattr("overtone.io.grid._START_OF_A_STREAM", size)
        assert set(next(read_chunks(path)).names) == {"Öl"}


def test_a_wrong_encoding_is_refused(tmp_path):
    path = wide(tmp_path / "a.csv", ["id", 1100, 1102], ["Ťuk", 1, 2], encoding="cp1250")
    for encoding in (None, "utf-8"):
        with pytest.raises(OvertoneError, match="name its encoding"):
            overtone.read(path, encoding=encoding)
    for encoding in ("klingon", "base64", "1251"):
        with pytest.raises(OvertoneError, match="must be an encoding"):
            overtone.read(path, encoding=encoding)


def test_a_year_of_two_digits_may_come_first():
    column = pd.Series(["24-01-30", "24-02-01", "25-01-03"])
    with pytest.raises(OvertoneError, match='date_order="year-first"'):
        parse_dates(column)
    assert parse_dates(column, "year-first").dt.strftime("%Y%m%d").tolist() == [
        *("20240130", "20240201", "20250103")
    ]
    assert parse_dates(pd.Series(["98-01-30"]))[0] == pd.Timestamp("1998-01-30")
    assert parse_dates(pd.Series(["01.03.24", "28.03.24"]))[0] == pd.Timestamp("2024-03-01")
    assert parse_dates(pd.Series(["01/30/24"]))[0] == pd.Timestamp("2024-01-30")


def test_a_trace_with_units_and_remarks(tmp_path):
    path = wide(tmp_path / "a.csv", ["Time", "E", "Note"], ["fs", "V"], [0, 1, "ok"], [50, 2])
    headers, values = read_columns(path)
    assert (headers, values.tolist()) == (["Time [fs]", "E [V]"], [[0, 1], [50, 2]])
    with pytest.raises(OvertoneError, match="row 2"):
        read_columns(wide(path, ["Time (ps)", "E"], ["NaN", 3], [0.1, 1], [0.2, 2]))


def test_other_peoples_exports():
    folder = shared("faults")
    for name, signal in (("four_columns", "reflectance"), ("padded_header", "transmittance")):
        spectra = overtone.read(folder / f"{name}.txt")
        assert (list(spectra.names), spectra.signal, spectra.values[0, 0]) == (
            [name],
            signal,
            37.954,
        )
    dark = overtone.read(folder / "percent_t.csv").as_signal("absorbance")
    assert dark.values[0, 0] == pytest.approx(2.834, abs=5e-4)
    assert overtone.read(folder / "three_blocks.csv").values[:, 0].tolist() == [
        *(0.37954, 0.38954, 0.39954, 0.40954)
    ]
    assert np.diff(overtone.read(folder / "two_detectors.csv").axis).min() > 1
    book, text = (overtone.read(folder / f"formatted_cells.{end}") for end in ("xlsx", "csv"))
    pd.testing.assert_frame_equal(book.table, text.table)
