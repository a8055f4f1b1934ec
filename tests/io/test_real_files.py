import json
import logging
import random
import shutil
import struct

import numpy as np
import pytest
from support import SHARED, shared

import overtone
from overtone import OvertoneError

LIST = SHARED / "formats/expected.json"
EXPECTED = json.loads(LIST.read_text()) if LIST.exists() else {}
SIGNALS = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "single beam")


def read(path):
    return overtone.read(path, dataset="m5spec" if path.suffix == ".mat" else None)


@pytest.mark.parametrize("name", EXPECTED)
def test_real_files_read_to_their_values(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handlers = list(logging.root.handlers)
    spectra, expected = read(shared("formats") / name), EXPECTED[name]
    assert spectra.values.shape == (expected["n_spectra"], expected["n_points"])
    way = 1 if expected["x_first"] < expected["x_last"] else -1
    axis, values = spectra.axis[::way], spectra.values[:, ::way]
    found = [axis[0], axis[-1], values[0, 0], values[0, -1], values.mean()]
    wanted = [expected[key] for key in ("x_first", "x_last", "y_first", "y_last", "y_mean")]
    np.testing.assert_allclose(found, wanted, rtol=1e-6)
    if expected["x_unit"] in ("nm", "cm-1") and "asd_text" not in name:
        assert spectra.unit == expected["x_unit"]
    signal = expected["signal_kind"].lower().replace("_", " ")
    if signal.startswith(SIGNALS) and "docs" not in signal:
        assert signal.startswith(spectra.signal)
    assert not list(tmp_path.iterdir())
    assert logging.root.handlers == handlers


BINARY = [
    "opus/issue81_A1.1.0",
    "omnic/7_CZ0-100_Pd_101.SPA",
    "perkinelmer/spectra.sp",
    "spc/nir.spc",
    "spc/Ft-ir.spc",
    "jcamp/BRUKER1.JCM",
    "jcamp/PE1800.DX",
    "asd/v6sample00000.asd",
    "excel/micronir_forensic_T_avg.xlsx",
]


@pytest.mark.parametrize("name", [*BINARY, "foss/VALK10.NIR", "matlab/eigenvector_corn.mat"])
def test_a_file_cut_short_is_refused(name, tmp_path):
    source = shared("formats") / name
    whole, copy = source.read_bytes(), tmp_path / source.name
    for size in (0, 3, 100, 700, len(whole) // 3, int(len(whole) * 0.8)):
        copy.write_bytes(whole[:size])
        with pytest.raises(OvertoneError, match=source.name):
            read(copy)


@pytest.mark.parametrize("name", BINARY)
def test_an_altered_file_never_ends_in_a_traceback(name, tmp_path):
    source, chance = shared("formats") / name, random.Random(0)
    for _ in range(12):
        altered = bytearray(source.read_bytes())
        for _ in range(8):
            altered[chance.randrange(chance.choice([600, len(altered)]))] = chance.randrange(256)
        (tmp_path / source.name).write_bytes(altered)
        try:
            outcome = np.isfinite(read(tmp_path / source.name).values).all()
        except OvertoneError as error:
            outcome = source.name in str(error)
        assert outcome


def test_corn_needs_a_data_set_and_brings_its_lab_values():
    path = shared("formats/matlab/eigenvector_corn.mat")
    with pytest.raises(OvertoneError, match=r"m5spec, mp5spec.*`dataset`"):
        overtone.read(path)
    assert read(path).column("oil")[0] == 3.687


def test_an_instruments_time_and_title_are_kept():
    table = read(shared("formats/opus/MMP_2107_Test1.001")).table
    assert table.iloc[0].tolist() == [
        "MMP_2107_Test1.001",
        "Sample_Milchpulver_MMP 2107.0",
        "2021-11-09 15:57:28",
    ]


def test_mixed_signals_are_refused_even_with_a_label(tmp_path):
    for name in ("opus/test_spectra.0", "opus/617262_1TP_C-1_A5.0"):
        shutil.copy(shared("formats") / name, tmp_path)
    with pytest.raises(OvertoneError, match="mix signals"):
        overtone.read(tmp_path, signal="absorbance")


JCAMP = (
    "##TITLE=oil\n##JCAMP-DX=4.24\n##DATA TYPE=INFRARED SPECTRUM\n##DATE=24/02/01\n"
    "##XUNITS=MICROMETERS\n##YUNITS=ABSORBANCE\n##XFACTOR=1\n##YFACTOR=1\n##FIRSTX=1\n##LASTX=4\n"
    "##NPOINTS=4\n##FIRSTY=0.5\n##XYDATA=(X++(Y..Y))\n1 0.5 0.25\n3 0.75 1.5\n##END=\n"
)


def test_jcamp_is_read_and_its_decimal_commas_refused(tmp_path):
    (tmp_path / "a.dx").write_text(JCAMP)
    spectra = read(tmp_path / "a.dx")
    assert spectra.values.tolist() == [[0.5, 0.25, 0.75, 1.5]]
    assert (spectra.axis[0], spectra.unit, spectra.signal) == (1000, "nm", "absorbance")
    assert spectra.table["measured"][0] == "2024-02-01 00:00:00"
    (tmp_path / "a.dx").write_text(JCAMP.replace(" 0.", " 0,"))
    with pytest.raises(OvertoneError, match="JCAMP"):
        read(tmp_path / "a.dx")


@pytest.mark.parametrize("turned", [False, True])
def test_plain_matlab_matrices(tmp_path, turned):
    from scipy.io import savemat

    X, fz = np.random.default_rng(0).random((12, 30)), np.linspace(0.2, 1.5, 30)
    savemat(tmp_path / "a.mat", {"X": X.T if turned else X, "Y": np.arange(12.0), "fz": fz})
    spectra = overtone.read(tmp_path / "a.mat")
    assert np.array_equal(spectra.values, X)
    assert np.array_equal(spectra.axis, fz)
    assert spectra.column("Y").tolist() == list(range(12))


@pytest.mark.parametrize(
    ("order", "axes"), [("bip", (0, 1, 2)), ("bil", (0, 2, 1)), ("bsq", (2, 0, 1))]
)
def test_a_cube_whole_in_pieces_and_cut_short(tmp_path, order, axes):
    from overtone.io.reading import read_chunks

    cube = np.arange(60).reshape(5, 4, 3).astype(">i2")
    (tmp_path / "c.raw").write_bytes(cube.transpose(axes).tobytes())
    (tmp_path / "c.hdr").write_text(
        f"ENVI\nlines = 5\nsamples = 4\nbands = 3\ndata type = 2\nbyte order = 1\n"
        f"interleave = {order}\nwavelength units = Nanometers\nwavelength = {{900,910,920}}\n"
    )
    whole, pieces = overtone.read(tmp_path), list(read_chunks(tmp_path / "c.raw", rows=8))
    assert [len(piece) for piece in pieces] == [8, 8, 4]
    assert str(tmp_path / "c.raw") in whole.sources
    for spectra in (whole, *pieces):
        line, column = spectra.table[["line", "column"]].to_numpy(int).T
        assert np.array_equal(spectra.values, cube[line, column])
    (tmp_path / "c.raw").write_bytes(cube.tobytes()[:-2])
    with pytest.raises(OvertoneError, match="cut short"):
        overtone.read(tmp_path)


def test_an_omnic_group_keeps_each_spectrums_title_and_time(tmp_path):
    file, values = bytearray(b"Spectral Data File".ljust(432, b"\0")), np.arange(8, dtype="<f4")
    header = struct.pack("<4xIIIff", 8, 1, 17, 4000, 3993).ljust(140, b"\0")
    struct.pack_into("<H", file, 294, 6)
    for lot in range(2):
        title = f"Lot{lot}".encode().ljust(256, b"\0") + struct.pack("<I", 3_700_000_000 + lot)
        blocks = {2: header, 3: (values + lot).tobytes(), 107: title}
        for index, (kind, block) in enumerate(blocks.items(), start=3 * lot):
            struct.pack_into("<BxII4xH", file, 304 + 16 * index, kind, len(file), len(block), lot)
            file += block
    (tmp_path / "a.spg").write_bytes(file)
    spectra = read(tmp_path / "a.spg")
    assert np.array_equal(spectra.values, [values[::-1], values[::-1] + 1])
    assert spectra.names.tolist() == ["Lot0", "Lot1"]
    assert [time[-2:] for time in spectra.table["measured"]] == ["40", "41"]
