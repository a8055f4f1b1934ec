"""Other people's files, which show that the layouts in the other tests are those of real ones."""

import json
import random

import numpy as np
import pytest
from support import shared

import overtone
from overtone import OvertoneError

SIGNALS = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "single beam")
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


def read(path):
    return overtone.read(path, dataset="m5spec" if path.suffix == ".mat" else None)


def test_real_files_read_to_their_values():
    folder = shared("formats")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        spectra = read(folder / name)
        assert spectra.values.shape == (expected["n_spectra"], expected["n_points"]), name
        way = 1 if expected["x_first"] < expected["x_last"] else -1
        axis, values = spectra.axis[::way], spectra.values[:, ::way]
        found = [axis[0], axis[-1], values[0, 0], values[0, -1], values.mean()]
        wanted = [expected[key] for key in ("x_first", "x_last", "y_first", "y_last", "y_mean")]
        np.testing.assert_allclose(found, wanted, rtol=1e-6, err_msg=name)
        if expected["x_unit"] in ("nm", "cm-1") and "asd_text" not in name:
            assert spectra.unit == expected["x_unit"], name
        signal = expected["signal_kind"].lower().replace("_", " ")
        if signal.startswith(SIGNALS) and "docs" not in signal:
            assert signal.startswith(spectra.signal), name
    assert read(folder / "matlab/eigenvector_corn.mat").column("oil")[0] == 3.687
    facts = read(folder / "opus/MMP_2107_Test1.001").table.iloc[0].tolist()
    assert facts == ["MMP_2107_Test1.001", "Sample_Milchpulver_MMP 2107.0", "2021-11-09 15:57:28"]


def test_real_files_cut_short_are_refused(tmp_path):
    for name in [*BINARY, "foss/VALK10.NIR", "matlab/eigenvector_corn.mat"]:
        source = shared("formats") / name
        whole, copy = source.read_bytes(), tmp_path / source.name
        for size in (0, 3, 100, 700, len(whole) // 3, int(len(whole) * 0.8)):
            copy.write_bytes(whole[:size])
            with pytest.raises(OvertoneError, match=source.name):
                read(copy)


def test_altered_real_files_never_end_in_a_traceback(tmp_path):
    for name in BINARY:
        source, chance = shared("formats") / name, random.Random(0)
        for _ in range(12):
            altered = bytearray(source.read_bytes())
            for _ in range(8):
                place = chance.randrange(chance.choice([600, len(altered)]))
                altered[place] = chance.randrange(256)
            (tmp_path / source.name).write_bytes(altered)
            try:
                outcome = np.isfinite(read(tmp_path / source.name).values).all()
            except OvertoneError as error:
                outcome = source.name in str(error)
            assert outcome, name


def test_files_that_were_misread_or_refused():
    def fault(name):
        return overtone.read(shared("faults") / name)

    table = fault("zero.cal").table.set_index("sample")
    assert table.index.tolist() == ["A-15", "A-16", "Ä-17", "Ö-17"]
    assert table.loc["A-16", ["Moisture", "Protein", "Fat"]].tolist() == [0, 21, 31]
    assert fault("log_reflectance.jdx").signal == "absorbance"
    assert fault("ignored_band.hdr").values.shape == (3, 12)
    assert fault("library.jdx").column("Protein").tolist() == [11.2, 12.2, 13.2]
    # The shape, and the first value in the file.
    for name, (shape, place, value) in {
        "rounded_firsty.jdx": ((1, 20), 0, 0.411209343),
        "untitled.jdx": ((1, 20), 0, 0.411209343),
        "decimal_commas.jdx": ((1, 6), 0, 0.11),
        "blckpac1.jdx": ((5, 176), -1, -51473 / 2**23),
        "nist_chloroform.jdx": ((1, 14104), 0, -1644253 * 3.6379e-12),
        "two_results.0": ((1, 3578), -1, 0.21524049),
    }.items():
        values = fault(name).values
        assert (values.shape, values[0, place]) == (shape, pytest.approx(value)), name
