"""JCAMP-DX as many makers write it, and as Overtone does."""

from itertools import groupby, pairwise

import numpy as np
import openreadout
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import overtone
from overtone import OvertoneError

Y = [8, 12, 20, 33, 47, 40, 40, 40, 26, 17, 11, 9]
X = list(range(1100, 1124, 2))
PLAIN = "1100 8 12 20 33 47 40\n1112 40 40 26 17 11 9"


def block(table=PLAIN, form="XYDATA=(X++(Y..Y))", **records):
    """A record that is None is left out."""
    records = {
        "TITLE": "Wheat",
        "DATA TYPE": "INFRARED SPECTRUM",
        "XUNITS": "NANOMETERS",
        "YUNITS": "ABSORBANCE",
        "FIRSTX": 1100,
        "LASTX": 1122,
        "NPOINTS": 12,
    } | records
    header = "".join(f"##{key}={value}\n" for key, value in records.items() if value is not None)
    return f"{header}##{form}\n{table}\n##END=\n"


def linked(*blocks):
    return f"##TITLE=Set\n##DATA TYPE=LINK\n##BLOCKS={len(blocks)}\n{''.join(blocks)}##END=\n"


@pytest.fixture
def read(tmp_path):
    def reading(text, encoding="utf-8", **options):
        (tmp_path / "a.jdx").write_bytes(text.encode(encoding))
        return overtone.read(tmp_path / "a.jdx", **options)

    return reading


def pairs(form, joint):
    return joint.join(form.format(x, y) for x, y in zip(X, Y, strict=True))


XY = "XYPOINTS=(XY..XY)"
NTUPLES = (
    "##TITLE=Wheat\n##DATA TYPE=INFRARED SPECTRUM\n##NTUPLES=INFRARED SPECTRUM\n##SYMBOL=X, Y, N\n"
    "##VAR_DIM=12, 12, 1\n##UNITS=NANOMETERS, ABSORBANCE,\n##FIRST=1100, 8, 1\n"
    "##LAST=1122, 9, 1\n##FACTOR=1, 1, 1\n{}##END NTUPLES=INFRARED SPECTRUM\n##END=\n"
)
PAGE = f"##PAGE=N=1\n##DATA TABLE=(X++(Y..Y)), XYDATA\n{PLAIN}\n"
SOUND = {
    "packed": block(PLAIN.replace(" ", "+")),
    "commas between": block(PLAIN.replace(" ", ",")),
    "tabs": block(PLAIN.replace(" ", "\t")),
    "exponents": block(PLAIN.replace(" 20 33 47", " 2.0E+01 330e-1 4.7E1")),
    "decimal commas": block(PLAIN.replace(" ", ",0 "), FIRSTX="1100,0", YFACTOR="1,0"),
    "decimal commas in the table alone": block(PLAIN.replace(" ", ",0 ")),
    "a last check of 0": block("1100HMQJ3J4p%T\n1114D0j4rok\n1122@"),
    "a last check of 0 after values": block("1100HMQJ3J4p%T\n1114D0j4roI\n1122@"),
    "no last check": block("1100HMQJ3J4p%T\n1114D0j4rok"),
    "no checks": block("1100HMQJ3J4p%T\n1116B6rok"),
    "a repeated check": block("1100HMQJ3J4p\n1110D0Uj4rok\n1122I"),
    "a check on every line": block("1100HMQJ3J4D0\n1110D0Uj4rok\n1122I"),
    "exponents before squeezed values": block("1.1E+03HA2B0C3D7D0\n1.112E+03D0D0B6A7A1I"),
    "one step off": block(PLAIN.replace("1112", "1110")),
    "scaled abscissae": block(PLAIN.replace("1100", "550").replace("1112", "556"), XFACTOR=2),
    "unscaled abscissae": block(XFACTOR=2),
    "rounded FIRSTY": block(FIRSTY=10),
    "no title": block(TITLE=None),
    "no count": block(NPOINTS=None),
    "no ends": block(FIRSTX=None, LASTX=None, DELTAX=2),
    "no END": block().removesuffix("##END=\n"),
    "comments": "$$ made today\n"
    + block(PLAIN.replace("\n", " $$ 1 2\n$$ 3\n\n"), LASTX="1122 $$"),
    "carriage returns": block().replace("\n", "\r") + "\x1a",
    "mark and padding": "\ufeff" + block().replace("\n", " \r\n ") + "\0\0",
    "other spellings": block().replace("NPOINTS=", "n_points = ").replace("XUNITS", "X Units"),
    "no line after the form": block().replace("Y))\n", "Y)) "),
    "pairs": block(pairs("{}, {}", "; "), XY),
    "pairs in lines": block(pairs("{},{}", "\n"), "XYDATA=(XY..XY)", NPOINTS=None),
    "pairs in brackets": block(pairs("({},{})", "\n"), "XYPOINTS=(XY)"),
    "pairs with decimal commas": block(pairs("{},0;{},0", "\n"), XY),
    "a pair twice": block(pairs("{},{}", "\n") + "\n1122,9", XY, NPOINTS=13),
    "peaks in the block": block(f"{PLAIN}\n##NPOINTS=1\n##PEAK TABLE=(XY..XY)\n1108,47"),
    "ntuples": NTUPLES.format(PAGE),
    "beside peaks": linked(block(), block("1108,47", "PEAK TABLE=(XY..XY)", NPOINTS=1)),
}


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_a_sound_file_is_read(read, text):
    spectra = read(text)
    assert (spectra.axis.tolist(), spectra.values.tolist()) == (X, [Y])
    assert (spectra.names[0], spectra.unit, spectra.signal) == ("a", "nm", "absorbance")
    assert spectra.notes == ()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (block(NPOINTS=13), "announces 13 points, and holds 12"),
        (block("1100HMQJ3J4p%T\n1114D1j4rok\n1122A0"), "line 2 of its table fails"),
        (block("1100HMQJ3J4p%T\n1114D0j4rol\n1122I"), "line 3 of its table fails"),
        (block("1100HMQJ3J4p%T\n1114D0j4ro\n1122@"), "line 3 of its table fails"),
        (block("\n".join(PLAIN.split("\n")[::-1])), "do not run from"),
        (block(LASTX=1200), "do not run from"),
        (block("1100Hs99999999999"), "repeats a value"),
        (block(PLAIN.replace("33", "3#")), "more than numbers"),
        (block() + "##TITLE=B\n", "middle of a block"),
        (block(PLAIN + "1")[:-9], "middle of a block"),
        (linked(block(), block(), block()).replace(block(), "", 1)[:-7], "announces 3 blocks"),
    ],
)
def test_a_file_that_contradicts_itself_is_damaged(read, text, reason):
    with pytest.raises(OvertoneError, match=f"damaged: .*{reason}"):
        read(text)


def test_what_is_no_spectrum_is_named_and_not_damaged(read):
    with pytest.raises(OvertoneError, match="of the type NMR SPECTRUM"):
        read(block(**{"DATA TYPE": "NMR SPECTRUM"}))
    with pytest.raises(OvertoneError, match="of peaks"):
        read(block("1108,47", "PEAK TABLE=(XY..XY)"))
    with pytest.raises(OvertoneError, match="at 1106 is missing"):
        read(block(PLAIN.replace("33", "?")))


def test_a_first_value_of_another_scale_is_pointed_out(read):
    assert "first value of 8000" in read(block(FIRSTY=8000)).notes[0]


def test_one_point_to_a_line_may_be_uneven(read):
    spectra = read(block("1100 1\n1101.5 2\n1110 3\n1122 4", NPOINTS=4))
    assert spectra.axis.tolist() == [1100, 1101.5, 1110, 1122]


def test_steps_that_widen_follow_the_lines(read):
    axis = 1e7 / np.linspace(10000, 4000, 300)
    table = "\n".join(f"{x:.3f} 1 2 3" for x in axis[::3])
    spectra = read(block(table, FIRSTX=1000, LASTX=2500, NPOINTS=300))
    np.testing.assert_allclose(spectra.axis, axis, atol=0.7)


def letters(number, positive, negative=""):
    digits = str(abs(number))
    return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]


@given(
    st.lists(st.integers(-3, 3) | st.integers(-(10**9), 10**9), min_size=2, max_size=60),
    st.integers(2, 12),
    st.booleans(),
    st.booleans(),
)
def test_any_compression_gives_the_values(read, values, width, as_differences, with_repeats):
    lines = []
    for start in range(0, len(values), width - as_differences):
        own = values[start : start + width]
        tokens = [letters(value, "@ABCDEFGHI", " abcdefghi") for value in own]
        if as_differences:
            tokens[1:] = [letters(b - a, "%JKLMNOPQR", " jklmnopqr") for a, b in pairwise(own)]
        if with_repeats:
            runs = [(token, len(list(run))) for token, run in groupby(tokens)]
            tokens = [token + (letters(n, " STUVWXYZs") if n > 1 else "") for token, n in runs]
        lines.append(f"{start}{''.join(tokens)}")
    text = block("\n".join(lines), FIRSTX=0, LASTX=len(values) - 1, NPOINTS=len(values))
    assert read(text).values.tolist() == [values]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("joined", [linked, lambda *blocks: "".join(blocks)])
def test_a_set_brings_its_names_and_concentrations(read, joined, encoding):
    spectra = read(
        joined(
            block(TITLE="Öl", CONCENTRATIONS="(NCU)\n(Eiweiß, 11.2, %)\n(Fat (dry),0,)"),
            block(TITLE="Öl", CONCENTRATIONS="(NCU) (<Eiweiß>,11,2,%) (1,3-diol,2E-1,g/kg)"),
            block(TITLE="", CONCENTRATIONS="(NCU)\n(Eiweiß, ?, %)"),
        ),
        encoding,
    )
    assert spectra.names.tolist() == ["Öl", "Öl", "a#3"]
    found = spectra.table[["Eiweiß", "Fat (dry)", "1,3-diol"]].fillna(-1).to_numpy().tolist()
    assert found == [[11.2, 0, -1], [11.2, -1, 0.2], [-1, -1, -1]]
    assert spectra.column("Eiweiß unit").tolist() == ["%"] * 3


def test_one_title_throughout_names_no_sample(read):
    for text in (
        block() + block(),
        block(f"{PLAIN}\n##XYDATA=(X++(Y..Y))\n{PLAIN}"),
        NTUPLES.format(PAGE * 2),
    ):
        assert read(text).names.tolist() == ["a#1", "a#2"]


def test_blocks_that_make_no_set_are_data_sets(read):
    signals = block(TITLE="A") + block(TITLE="B", YUNITS="REFLECTANCE") + block(TITLE="C")
    with pytest.raises(OvertoneError, match="data sets: absorbance, reflectance"):
        read(signals)
    assert read(signals, dataset="Absorbance").names.tolist() == ["A", "C"]
    assert read(signals, dataset="B").signal == "reflectance"
    ranges = block(TITLE="A") + block(
        PLAIN.replace("\n11", "\n21").replace("1100", "2100"), TITLE="B", FIRSTX=2100, LASTX=2122
    )
    with pytest.raises(OvertoneError, match="data sets: A, B"):
        read(ranges)
    assert read(ranges, dataset="2").axis[0] == 2100


@pytest.mark.parametrize(
    ("label", "signal"),
    [
        ("Log(1/R)", "absorbance"),
        ("LOG 1/TRANSMITTANCE", "absorbance"),
        ("-log10(Reflectance)", "absorbance"),
        ("LOG(REFLECTANCE)", None),
        ("Logarithm epsilon", None),
        ("KUBELKA-MUNK", "kubelka-munk"),
    ],
)
def test_signals(read, label, signal):
    assert read(block(YUNITS=label)).signal == signal


NUMBERS = st.floats(-1e30, 1e30)
AWKWARD = ["007", "1", "Öl", "小麦", "a $$ b", "a\n##END=", "(a, b)", "<a>", "a  b", 'a"', "title"]
TEXTS = (st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=8).map(str.strip)).filter(
    lambda text: text and text not in ("sample", "NA", "Na", "na", "-", "–")
)


@st.composite
def sets(draw):
    rows, points = draw(st.integers(1, 5)), draw(st.integers(2, 14))

    def column(cells, count=rows):
        return draw(st.lists(cells, min_size=count, max_size=count))

    steps = [0.25] * points if draw(st.booleans()) else column(st.floats(0.01, 9), points)
    table = {"sample": column(st.sampled_from(draw(st.lists(TEXTS, min_size=1, max_size=3))))}
    for name in draw(st.lists(TEXTS | st.sampled_from(["fat", "fat unit", "lot"]), max_size=4)):
        table[name] = column(NUMBERS | st.just(np.nan)) if draw(st.booleans()) else column(TEXTS)
        if isinstance(table[name][0], str) and rows > 1 and draw(st.booleans()):
            table[name][0] = None
    return overtone.Spectra(
        np.reshape(column(NUMBERS, rows * points), (rows, points)),
        draw(st.integers(0, 12000)) + np.cumsum(steps),
        pd.DataFrame(table),
        draw(st.sampled_from([None, "nm", "cm-1", "THz", "channels"])),
        draw(st.sampled_from([None, "absorbance", "reflectance", "counts", "refractive index"])),
    )


def cells(table):
    return list(table), table.astype(object).where(table.notna(), None).to_numpy().tolist()


@given(sets())
def test_a_set_that_is_written_reads_back(tmp_path_factory, spectra):
    path = tmp_path_factory.mktemp("set") / "set.jdx"
    overtone.write(spectra, path)
    back = overtone.read(path)
    assert np.array_equal(back.values, spectra.values)
    np.testing.assert_allclose(back.axis, spectra.axis, rtol=1e-14)
    assert (back.unit, back.signal) == (spectra.unit, spectra.signal)
    assert cells(back.table) == cells(spectra.table)


def test_convert_writes_what_another_reader_takes(command, meat, tmp_path):
    overtone.write(meat[:3].with_facts(**{"fat unit": "%"}), tmp_path / "meat.csv")
    assert command("convert", "meat.csv", "-o", "set.jdx").status == 0
    lines = (tmp_path / "set.jdx").read_text().splitlines()
    assert f"(fat,{meat.column('fat')[0]},%)" in lines
    assert max(map(len, lines)) <= 80
    with openreadout.File(tmp_path / "set.jdx") as file:
        assert [f["code"] for f in file.check()["findings"] if f["severity"] != "info"] == []
        assert [trace["name"] for trace in file.traces] == meat.names[:3].tolist()
        assert np.array_equal(file.read_trace(2, 0)[-1], meat.values[2])
        assert np.array_equal(file.trace_axis(2), meat.axis)
