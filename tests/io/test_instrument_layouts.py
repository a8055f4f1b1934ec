"""Each reader, on small files that are written here from the layout of the format."""

import random
import re
import struct
from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import overtone
from overtone import OvertoneError
from overtone.io.reading import read_chunks

# Multiples of 1/64, which every format stores exactly.
VALUES = np.array([8, 12, 20, 33, 47, 40, 40, 40, 26, 17, 11, 9]) / 64
POINTS = len(VALUES)
NM = 1100.0 + 2 * np.arange(POINTS)
WAVENUMBERS = 7000.0 - 8 * np.arange(POINTS)
PROCESSED = 0x40000000  # in OPUS, the bit in which a processed block differs
TIME = datetime(2024, 2, 13, 10, 30, tzinfo=UTC)


def floats(values, kind="<f4"):
    return np.asarray(values).astype(kind).tobytes()


def opus(blocks=None):
    """A directory of blocks. Each block of data has one of parameters, whose type is 16 more."""

    def parameters(**values):
        block = b""
        for name, value in values.items():
            if isinstance(value, str):
                kind, data = 2, value.encode().ljust(len(value) // 4 * 4 + 4, b"\0")
            else:
                kind = int(isinstance(value, float))
                data = struct.pack("<d" if kind else "<i", value)
            block += struct.pack("<4sHH", name.encode(), kind, len(data) // 2) + data
        return block + b"END".ljust(8, b"\0")

    contents = {0xA0: parameters(SNM="Wheat 7")}
    for kind, values in (blocks or {0x0407: 3 * VALUES, 0x100F: VALUES}).items():
        axis = {"NPT": POINTS, "FXV": WAVENUMBERS[0], "LXV": WAVENUMBERS[-1], "DXU": "WN"}
        scale = {"DPF": 1, "CSF": 1.0, "MXY": values.max(), "MNY": values.min()}
        contents[kind] = floats(values)
        contents[kind + 16] = parameters(
            **axis, **scale, DAT="13/02/2024", TIM="10:30:00.000 (GMT+0)"
        )
    directory, body = struct.pack("<III", 0x3400, 120, 24), b""
    for kind, block in contents.items():
        directory += struct.pack("<III", kind ^ PROCESSED, len(block) // 4, 504 + len(body))
        body += block
    start = b"\x0a\x0a\xfe\xfe" + struct.pack("<dIII", 920622.0, 24, 40, len(contents) + 1)
    return start + directory.ljust(480, b"\0") + body


def omnic(titles=("Wheat 7",)):
    """Keys from byte 304 point to each spectrum's header (2), values (3) and, in a group, title."""
    file = bytearray(b"Spectral Data File".ljust(560, b"\0"))
    seconds = int((TIME - datetime(1899, 12, 31, tzinfo=UTC)).total_seconds())
    struct.pack_into("<256s", file, 30, titles[0].encode())
    header = struct.pack("<4xIIIff", POINTS, 1, 17, *WAVENUMBERS[[0, -1]]).ljust(140, b"\0")
    keys = []
    for number, title in enumerate(titles):
        keys += [(2, header, number), (3, floats(VALUES + number), number)]
        if len(titles) > 1:
            keys.append((107, struct.pack("<256sI", title.encode(), seconds + number), number))
    struct.pack_into("<HI", file, 294, len(keys), seconds)
    for index, (kind, block, number) in enumerate(keys):
        struct.pack_into("<BxII4xH", file, 304 + 16 * index, kind, len(file), len(block), number)
        file += block
    return bytes(file)


def perkin_elmer():
    """One block of members, each with its number, its length and its type."""

    def text(value):
        return struct.pack("<HH", 0x7523, len(value)) + value.encode()

    members = {
        35698: struct.pack("<Hdd", 0x751D, *WAVENUMBERS[[0, -1]]),
        35699: struct.pack("<Hdd", 0x751D, VALUES.min(), VALUES.max()),
        35700: struct.pack("<Hd", 0x751B, -8),
        35701: struct.pack("<HI", 0x752B, POINTS),
        35703: text("cm-1"),
        35704: text("A"),
        35713: text("Wheat 7"),
        35708: struct.pack("<HI", 0x7516, 8 * POINTS) + floats(VALUES, "<f8"),
    }
    body = b"".join(struct.pack("<Hi", key, len(data)) + data for key, data in members.items())
    start = b"PEPE2D constant interval DataSet file".ljust(44, b"\0")
    return start + struct.pack("<Hi", 120, len(body)) + body


def spc(count=1, axis=None, as_integers=False, signal=2):
    """A header of 512 bytes, perhaps an axis, and a header of 32 before each spectrum."""
    flags = (0x04 if count > 1 else 0) | (0 if axis is None else 0x80)
    exponent = 2 if as_integers else -128  # which stands for floats
    date = 2024 << 20 | 2 << 16 | 13 << 11 | 10 << 6 | 30
    about = (flags, 0x4B, 0, exponent, POINTS, NM[0], NM[-1], count, 3, signal, 0, 0, date)
    file = struct.pack("<BBBbIddIBBBBI", *about).ljust(512, b"\0")
    file += b"" if axis is None else floats(axis)
    for number in range(count):
        file += struct.pack("<BbH", 0, exponent, number).ljust(32, b"\0")
        values = VALUES + number
        file += floats(values * 2**30, "<i4") if as_integers else floats(values)
    return file


def old_spc():
    """A header of 256 bytes, and integers with their halves swapped."""
    header = struct.pack(
        "<BBhfffBBHBBBB", 0, 0x4D, 2, POINTS, *NM[[0, -1]], 3, 2, 2024, 2, 13, 10, 30
    )
    halves = (VALUES * 2**30).astype("<i4").view("<u2").reshape(-1, 2)
    return header.ljust(256, b"\0") + halves[:, ::-1].tobytes()


def jcamp(table="1100 8 12 20 33 47 40\n1112 40 40 26 17 11 9", form="XYDATA=(X++(Y..Y))"):
    return (
        "##TITLE=Wheat 7\n##JCAMP-DX=4.24\n##DATA TYPE=INFRARED SPECTRUM\n##DATE=24/02/13\n"
        "##TIME=10:30:00\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##XFACTOR=1\n"
        "##YFACTOR=0.015625\n##FIRSTX=1100\n##LASTX=1122\n##NPOINTS=12\n##FIRSTY=0.125\n"
        f"##{form}\n{table}\n##END=\n"
    ).encode()


def asd(white=4000.0, kind=1, version=b"as7"):
    """A header of 484 bytes, the sample's counts, a short header, and the reference's counts."""
    header = bytearray(version.ljust(484, b"\0"))
    struct.pack_into("<6h", header, 160, 0, 30, 10, 13, 1, 124)
    struct.pack_into("<B4xffB4xH", header, 186, kind, NM[0], 2, 2, POINTS)
    struct.pack_into("<I", header, 390, 17)  # the integration time
    between = struct.pack("<hddh", -1, 45335.4, 45335.4, 0)
    return bytes(header) + floats(4000 * VALUES, "<f8") + between + floats([white] * POINTS, "<f8")


def foss(samples=(("W7", 12.5, 0.1),), deleted=(), spacing=1):
    """Two headers, then each sample's header, spectrum and lab values, and last an index."""
    date = (2024 - 1980) << 9 | 2 << 5 | 13
    counts = (2, len(samples) - len(deleted), len(deleted), POINTS, 2, date)
    file = struct.pack("<6H", *counts).ljust(128, b"\0")
    # Two segments: their starts, their steps and their ends, with room for seven of each.
    waves = np.zeros((3, 7))
    waves[:, :2] = [NM[[0, 8]], [2, 2], NM[[7, -1]]]
    file += (struct.pack("<32x3H36xH", 2, 8, 4, spacing) + floats(waves)).ljust(256, b"\0")
    file += struct.pack("16s496s", b"Protein", b"Ash")
    index = b""
    for number, (name, *lab) in enumerate(samples):
        entry = struct.pack("<13sH?", name.encode("cp1252"), number, name in deleted)
        file += (entry + struct.pack("<H", date)).ljust(256, b"\0")
        file += floats(VALUES + number).ljust(128, b"\0") + floats(lab).ljust(128, b"\0")
        index += entry
    return file + index


def read(folder, name, contents, **options):
    (folder / name).write_bytes(contents)
    return overtone.read(folder / name, **options)


def assert_holds(spectra, axis, *rows):
    order = np.argsort(axis)
    assert spectra.axis.tolist() == axis[order].tolist()
    assert spectra.values.tolist() == [row[order].tolist() for row in rows]


WHEN = "2024-02-13 10:30:00"
PAIRS = " ".join(f"{x:g},{y * 64:g}" for x, y in zip(NM, VALUES, strict=True))
# The contents, the unit, the signal and the facts.
FILES = {
    "opus.0": (opus(), "cm-1", "absorbance", {"title": "Wheat 7", "measured": WHEN}),
    "omnic.spa": (omnic(), "cm-1", "absorbance", {"title": "Wheat 7", "measured": WHEN}),
    "perkin.sp": (perkin_elmer(), "cm-1", "absorbance", {"title": "Wheat 7"}),
    "floats.spc": (spc(), "nm", "absorbance", {"measured": WHEN}),
    "integers.spc": (spc(as_integers=True), "nm", "absorbance", {}),
    "old.spc": (old_spc(), "nm", "absorbance", {}),
    "plain.jdx": (jcamp(), "nm", "absorbance", {"title": "Wheat 7", "measured": WHEN}),
    "squeezed.dx": (jcamp("1100HA2B0C3D7D0\n1112D0D0B6A7A1I"), "nm", "absorbance", {}),
    "differences.jcm": (jcamp("1100HMQJ3J4p%T\n1114D0j4rok\n1122I"), "nm", "absorbance", {}),
    "pairs.dx": (jcamp(PAIRS, "XYPOINTS=(XY..XY)"), "nm", "absorbance", {}),
    "white.asd": (asd(), "nm", "reflectance", {"measured": WHEN}),
    "absolute.asd": (asd(kind=8), "nm", "reflectance", {}),
    "log.0": (opus({0x3C0F: VALUES}), "cm-1", "absorbance", {}),
    "log.spc": (spc(signal=10), "nm", "absorbance", {}),
    "log.dx": (jcamp().replace(b"ABSORBANCE", b"LOG(1/REFLECTANCE)"), "nm", "absorbance", {}),
    "through.asd": (asd(kind=6), "nm", "transmittance", {}),
    "W7.cal": (foss(), "nm", None, {"measured": "2024-02-13", "Protein": 12.5, "Ash": 0.1}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_to_its_values(tmp_path, name):
    contents, unit, signal, facts = FILES[name]
    spectra = read(tmp_path, name, contents)
    assert_holds(spectra, NM if unit == "nm" else WAVENUMBERS, VALUES)
    assert (spectra.unit, spectra.signal) == (unit, signal)
    assert name.startswith(spectra.names[0])
    assert {header: spectra.table[header][0] for header in facts} == facts
    with pytest.raises(OvertoneError, match=f'{name} has no data set "nonsense"'):
        read(tmp_path, name, contents, dataset="nonsense")
    assert np.array_equal(read(tmp_path, name, contents, dataset="1").values, spectra.values)


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_short_is_refused(tmp_path, name):
    whole = FILES[name][0]
    for size in (0, 3, 100, len(whole) // 2, len(whole) - 20):
        with pytest.raises(OvertoneError, match=name) as refusal:
            read(tmp_path, name, whole[:size])
        assert not re.search(r"Error|hint|buffer|unpack", str(refusal.value))


@pytest.mark.parametrize("name", FILES)
def test_an_altered_file_is_read_or_refused_by_name(tmp_path, name):
    chance = random.Random(0)
    for _ in range(12):
        altered = bytearray(FILES[name][0])
        for _ in range(4):
            altered[chance.randrange(len(altered))] = chance.randrange(256)
        try:
            outcome = np.isfinite(read(tmp_path, name, altered).values).all()
        except OvertoneError as error:
            outcome = name in str(error)
        assert outcome


def test_opus_gives_another_block_by_name(tmp_path):
    both = opus({0x100F: VALUES, 0x140F: VALUES / 2})
    with pytest.raises(OvertoneError, match=r"several data sets.*`dataset`"):
        read(tmp_path, "a.0", both)
    spectra = read(tmp_path, "a.0", both, dataset="transmittance")
    assert_holds(spectra, WAVENUMBERS, VALUES / 2)
    assert spectra.signal == "transmittance"


def test_mixed_signals_are_refused_even_with_a_label(tmp_path):
    (tmp_path / "a.0").write_bytes(opus())
    (tmp_path / "b.0").write_bytes(opus({0x140F: VALUES}))
    with pytest.raises(OvertoneError, match="mix signals"):
        overtone.read(tmp_path, signal="absorbance")


def test_an_omnic_group_keeps_each_spectrums_title_and_time(tmp_path):
    spectra = read(tmp_path, "a.spg", omnic(["Lot0", "Lot1"]))
    assert_holds(spectra, WAVENUMBERS, VALUES, VALUES + 1)
    assert spectra.names.tolist() == ["Lot0", "Lot1"]
    assert spectra.table["measured"].tolist() == [WHEN, "2024-02-13 10:30:01"]


@pytest.mark.parametrize("axis", [None, NM + np.arange(POINTS) ** 2 / 4])
def test_an_spc_file_of_several_spectra(tmp_path, axis):
    spectra = read(tmp_path, "a.spc", spc(2, axis))
    assert_holds(spectra, NM if axis is None else axis, VALUES, VALUES + 1)
    assert (spectra.names.tolist(), spectra.unit, spectra.signal) == (
        ["a#1", "a#2"],
        "nm",
        "absorbance",
    )
    assert spectra.table["measured"].tolist() == [WHEN, WHEN]


def test_an_axis_with_a_gap_is_refused(tmp_path):
    with pytest.raises(OvertoneError, match=r"a\.spc: The axis holds a value that is not a finite"):
        read(tmp_path, "a.spc", spc(2, np.where(NM == 1104, np.nan, NM)))


def test_micrometres_become_nm(tmp_path):
    spectra = read(tmp_path, "a.dx", jcamp().replace(b"NANOMETERS", b"MICROMETERS"))
    assert (spectra.axis[0], spectra.unit) == (1_100_000, "nm")


def test_asd_without_a_white_reference_or_of_version_one(tmp_path):
    spectra = read(tmp_path, "a.asd", asd(white=0, kind=0))
    assert_holds(spectra, NM, 4000 * VALUES)
    assert spectra.signal == "counts"
    with pytest.raises(OvertoneError, match="oldest format"):
        read(tmp_path, "a.asd", asd(version=b"ASD"))


def test_foss_leaves_out_deleted_samples_and_refuses_filters(tmp_path):
    samples = [("A", 11.1, 1.5), ("B", 12.2, 1.6), ("C", 13.3, 1.7)]
    spectra = read(tmp_path, "a.cal", foss(samples, deleted=["B"]))
    assert_holds(spectra, NM, VALUES, VALUES + 2)
    assert spectra.table[["sample", "Protein"]].to_numpy().tolist() == [["A", 11.1], ["C", 13.3]]
    with pytest.raises(OvertoneError, match="filter instrument"):
        read(tmp_path, "a.nir", foss(spacing=0))


def test_foss_keeps_the_values_after_a_zero_and_the_letters_of_a_name(tmp_path):
    spectra = read(tmp_path, "a.cal", foss([("Ä-17", 0, 21.3), ("Ö-17", 12.1, 0)]))
    found = spectra.table[["sample", "Protein", "Ash"]].to_numpy().tolist()
    assert found == [["Ä-17", 0, 21.3], ["Ö-17", 12.1, 0]]


def test_opus_gives_the_processed_result_and_the_original_by_number(tmp_path):
    both = opus({0x100F: VALUES, 0x100F | PROCESSED: VALUES / 2})
    for dataset, values in [(None, VALUES / 2), ("absorbance", VALUES / 2), ("2", VALUES)]:
        assert_holds(read(tmp_path, "a.0", both, dataset=dataset), WAVENUMBERS, values)


def test_asd_gives_its_counts_if_asked(tmp_path):
    spectra = read(tmp_path, "a.asd", asd(kind=8), dataset="counts")
    assert_holds(spectra, NM, 4000 * VALUES)
    assert spectra.signal == "counts"


@pytest.mark.parametrize(
    ("name", "contents", "signal", "remedy"),
    [
        ("a.dx", FILES["log.dx"][0], "reflectance", {"signal": "reflectance"}),
        ("a.0", FILES["log.0"][0], "reflectance", {"signal": "reflectance"}),
        ("a.asd", asd(kind=8), "counts", {"dataset": "counts"}),
    ],
    ids=["JCAMP-DX", "OPUS", "ASD"],
)
def test_a_model_of_files_that_were_misread_says_how_to_read_them(
    tmp_path, name, contents, signal, remedy
):
    then = read(tmp_path, name, contents, **remedy)
    amounts = np.linspace(0.5, 1.5, 21)
    scans = overtone.Spectra(
        amounts[:, None] * then.values, then.axis, {"fat": amounts}, then.unit, signal
    )
    model = overtone.calibrate(scans, "fat", method="pls(1)", cv=2)
    ((option, value),) = remedy.items()
    with pytest.raises(OvertoneError, match=f'{option}="{value}"'):
        model.predict(read(tmp_path, name, contents))
    assert model.predict(then)["fat"][0] == pytest.approx(1)


def test_a_data_set_is_a_sheet_or_else_a_signal(tmp_path):
    columns = pd.DataFrame({"nm": NM, "Absorbance": VALUES})
    columns.to_excel(tmp_path / "a.xlsx", sheet_name="May", index=False)
    for dataset in ("may", "absorbance"):
        assert_holds(overtone.read(tmp_path / "a.xlsx", dataset=dataset), NM, VALUES)
    savemat(tmp_path / "a.mat", {"X": [VALUES, VALUES], "fz": NM})
    for name in ("a.xlsx", "a.mat"):
        with pytest.raises(OvertoneError, match='no data set "June"'):
            overtone.read(tmp_path / name, dataset="June")


@pytest.mark.parametrize(
    ("name", "start", "named"),
    [
        ("a.nir", b"NIRCAL Project File\n", "Büchi NIRCal project"),
        ("a.nir", b"\x07\x01", "Büchi NIRCal"),
        ("a.spc", b"\xd0\xcf\x11\xe0", "Shimadzu"),
        ("a.jws", b"\xd0\xcf\x11\xe0", "JASCO"),
        ("a.bin", b"\x11Varian UV-VIS Spectrophotometer", "Cary"),
        ("a.UNSB", b"PK\x03\x04", "Unscrambler"),
        ("a.eqa", b"\x03\x00", "WinISI equation"),
        ("a.da", b"\x01", "Vision"),
        ("a.db", b"SQLite format 3", "Perten"),
    ],
)
def test_a_format_that_cannot_be_read_is_named_with_its_export(tmp_path, name, start, named):
    with pytest.raises(OvertoneError, match=f"{name} .*{named}.* Export ") as refusal:
        read(tmp_path, name, start + bytes(1000))
    assert "damaged" not in str(refusal.value)


def test_such_a_format_is_named_in_a_folder_unless_it_has_been_exported(tmp_path):
    (tmp_path / "a.jws").write_bytes(bytes(100))
    with pytest.raises(OvertoneError, match="JASCO"):
        overtone.read(tmp_path)
    (tmp_path / "a.dx").write_bytes(jcamp())
    assert_holds(overtone.read(tmp_path), NM, VALUES)


def cells(*rows):
    """A MATLAB cell array."""
    array = np.empty((len(rows), len(rows[0])), dtype=object)
    for row, column in np.ndindex(array.shape):
        array[row, column] = rows[row][column]
    return array


def test_eigenvector_data_sets_bring_names_and_lab_values_less_what_is_excluded(tmp_path):
    def data_set(data, axis="", labels=""):
        return {
            "data": data,
            "axisscale": cells(["", ""], [axis, "Wavelength (nm)"]),
            "label": cells([np.array(["A", "B", "C"]), ""], [labels, ""]),
            "include": cells([np.array([1, 3])], [np.arange(2, data.shape[1] + 1)]),
        }

    X, Y = VALUES + np.arange(3)[:, None], np.array([[3.5, 9], [3.6, 8], [3.7, 7]])
    sets = {"m5": data_set(X, NM), "mp5": data_set(2 * X, NM)}
    savemat(tmp_path / "a.mat", sets | {"lab": data_set(Y, labels=np.array(["oil", "ash"]))})
    with pytest.raises(OvertoneError, match=r"m5, mp5.*`dataset`"):
        overtone.read(tmp_path / "a.mat")
    spectra = overtone.read(tmp_path / "a.mat", dataset="mp5")
    assert_holds(spectra, NM[1:], *2 * X[[0, 2], 1:])
    assert spectra.unit == "nm"
    assert spectra.table.to_dict("list") == {"sample": ["A", "C"], "oil": [3.5, 3.7], "ash": [9, 7]}
    with pytest.raises(OvertoneError, match="cut short"):
        read(tmp_path, "b.mat", (tmp_path / "a.mat").read_bytes()[:-20], dataset="mp5")


@pytest.mark.parametrize("turned", [False, True])
def test_plain_matlab_matrices(tmp_path, turned):
    X = VALUES + np.arange(3)[:, None]
    savemat(tmp_path / "a.mat", {"X": X.T if turned else X, "Y": [7.0, 9.0, 8.0], "fz": NM})
    spectra = overtone.read(tmp_path / "a.mat")
    assert_holds(spectra, NM, *X)
    assert spectra.column("Y").tolist() == [7, 9, 8]


def test_a_matlab_file_of_version_7_3(tmp_path):
    X = VALUES + np.arange(3)[:, None]
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, array in {"X": X.T, "wavelength": NM[:, None]}.items():  # stored by columns
            file.create_dataset(name, data=array).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_holds(overtone.read(tmp_path / "a.mat"), NM, *X)


@pytest.mark.parametrize(
    ("order", "axes"), [("bip", (0, 1, 2)), ("bil", (0, 2, 1)), ("bsq", (2, 0, 1))]
)
def test_a_cube_whole_in_pieces_and_cut_short(tmp_path, order, axes):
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


def test_a_cube_loses_its_bad_bands_and_empty_pixels(tmp_path):
    (tmp_path / "c.img").write_bytes(b"skip" + floats([[250, 1, 500], [9, 9, 9]], "<u2"))
    header = (
        b"ENVI\nlines = 1\nsamples = 2\nbands = 3\ndata type = 12\ninterleave = bip\n"
        b"header offset = 4\nwavelength units = Micrometers\nwavelength = {0.9,1.0,1.1}\n"
        b"bbl = {1,0,1}\ndata ignore value = 9\nreflectance scale factor = 1000\n"
    )
    spectra = read(tmp_path, "c.hdr", header)
    assert_holds(spectra, np.array([900, 1100]), np.array([0.25, 0.5]))
    assert (spectra.names.tolist(), spectra.signal) == (["c:0:0"], "reflectance")


def cube(folder, pixels, kind, more="", data="c.raw", encoding="utf-8"):
    """One line of pixels."""
    (folder / data).write_bytes(floats(pixels, kind))
    code = {"<i2": 2, "<f4": 4, "<u2": 12}[kind]
    header = (
        f"ENVI\r\ndescription = {{at 20 °C,\r\nbands = 7}}\r\nLines = 1\r\n"
        f"samples = {len(pixels)}\r\n"
        f"bands = 3\r\ndata type = {code}\r\ninterleave = BIP\r\n; lines = 9\r\n"
        f"wavelength units = µm\r\nwavelength = {{\r\n0.9, 1.0,\r\n1.1,}}\r\n{more}"
    )
    return read(folder, "c.hdr", header.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("data", ["c.hyspex", "c.unheard"])
def test_a_cube_under_other_makers_names_and_text(tmp_path, data, encoding):
    spectra = cube(tmp_path, [[1, 2, 3]], "<u2", data=data, encoding=encoding)
    assert_holds(spectra, np.array([900, 1000, 1100]), np.array([1, 2, 3]))
    assert np.array_equal(overtone.read(tmp_path).values, spectra.values)


@pytest.mark.parametrize(
    ("kind", "ignored", "pixels", "kept"),
    [
        ("<i2", -9999, [[1, -9999, 3], [4, 5, 6]], [[4, 5, 6]]),
        ("<i2", 0, [[0, 2, 3], [0, 5, 6], [0, 0, 7]], [[2, 3], [5, 6]]),
        ("<f4", -3.40282347e38, [[1, -3.40282347e38, 3], [np.nan, 1, 1], [4, 5, 6]], [[4, 5, 6]]),
        ("<u2", -9999, [[1, 55537, 3], [55537] * 3], [[1, 55537, 3]]),
    ],
)
def test_a_pixel_with_the_ignore_value_in_any_band_has_no_data(
    tmp_path, kind, ignored, pixels, kept
):
    assert cube(tmp_path, pixels, kind, f"data ignore value = {ignored}").values.tolist() == kept


def test_a_cubes_header_is_refused_by_the_field_at_fault(tmp_path):
    with pytest.raises(OvertoneError, match='no "data type"'):
        cube(tmp_path, [[1, 2, 3]], "<u2", "data type = 6")


def test_an_envi_library_names_its_spectra(tmp_path):
    (tmp_path / "a.sli").write_bytes(floats([VALUES, VALUES + 1]))
    header = (
        "ENVI\nfile type = ENVI Spectral Library\nlines = 2\nsamples = 12\nbands = 1\n"
        "data type = 4\ninterleave = bsq\nspectra names = {rye, oats}\n"
        f"wavelength = {{{','.join(map(str, NM))}}}\n"
    )
    spectra = read(tmp_path, "a.hdr", header.encode())
    assert_holds(spectra, NM, VALUES, VALUES + 1)
    assert spectra.names.tolist() == ["rye", "oats"]


def down(form):
    return "".join(form.format(x, y) for x, y in zip(NM, VALUES, strict=True))


def along(values, sign):
    return sign.join(map(str, values))


# The text, and the name, unit, signal and time that it gives.
EXPORTS = {
    "MicroNIR": (
        (
            f"\ufeff;{along(NM, ';')};Température;Notes;Horodatage\n"
            f"W7-1;{along(VALUES, ';')};33.5;;13/02/2024 10:30\n"
        ).replace(".", ","),
        ("W7-1", None, None, "13/02/2024 10:30"),
    ),
    "NIRscan": (
        "Method:,Column 1,,\nHost Date-Time:,13/02/24 @ 10:30:00,,\n"
        "Shift Vector Coefficients:,-3.9,0.04,-9.7e-05,,\nPGA Gain:,64,,\n"
        "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
        + down("{},{},91207.0,66025.0\n"),
        ("a", "nm", "absorbance", "13/02/24 @ 10:30:00"),
    ),
    "FOSS": (
        f"ID,Cereal,Protein,{along(NM, ',')}\n11329,wheat,10.1,{along(VALUES, ',')}\n",
        ("11329", None, None, None),
    ),
    "ViewSpec": (
        "\nText conversion of header file a.064\n ------\nSpectrum saved: 02/13/124 at 10:30:00\n"
        "xmin = 1100 xmax= 1122\nSpectrum file is raw data\nWavelength\ta.064\n"
        + down("{}\t {} \n"),
        ("a", None, "counts", "02/13/124 at 10:30:00"),
    ),
    "PerkinElmer": (
        "Created as new data set;Sample 020 By Analyst\nnm;A\n" + down("{};{}\n"),
        ("a", "nm", "absorbance", None),
    ),
    "Ocean Optics": (
        "Data from a.txt Node\n\nDate: Tue Feb 13 10:30:00 CET 2024\nXAxis mode: Wavelengths\n"
        ">>>>>Begin Spectral Data<<<<<\n" + down("{}\t{}\n"),
        ("a", None, None, "Tue Feb 13 10:30:00 CET 2024"),
    ),
    "two columns": (down("{:e},{:e}\r\n"), ("a", None, None, None)),
}


@pytest.mark.parametrize(("text", "expected"), EXPORTS.values(), ids=EXPORTS)
def test_a_text_export_reads_to_its_values(tmp_path, text, expected):
    spectra = read(tmp_path, "a.txt", text.encode())
    assert_holds(spectra, NM, VALUES)
    time = spectra.table.iloc[0].get("measured")
    assert (spectra.names[0], spectra.unit, spectra.signal, time) == expected
