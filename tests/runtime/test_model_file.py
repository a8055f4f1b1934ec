import io
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from support import edited, mixtures

import overtone
from overtone import OvertoneError
from overtone.present.views.model_json import calibration_json
from overtone.runtime.operations import Affine

NEW = mixtures(5, seed=3)


@pytest.fixture(scope="module")
def calibration():
    return overtone.calibrate(mixtures(), "fat", method="msc+savgol(deriv=1)+ipls(3)", seed=7)


@pytest.fixture
def path(calibration, tmp_path):
    calibration.save(tmp_path / "fat.overtone")
    return tmp_path / "fat.overtone"


def test_a_new_process_predicts_the_same_and_imports_no_fitting_library(calibration, path):
    overtone.write(NEW, path.with_name("new.csv"))
    script = (
        "import json, sys, overtone;"
        "values = overtone.load('fat.overtone').predict(overtone.read('new.csv'))['fat'];"
        "print(json.dumps([values.tolist(), list(sys.modules)]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=path.parent)
    values, modules = json.loads(output)
    np.testing.assert_allclose(values, calibration.estimator.predict(NEW.values), rtol=1e-12)
    assert not {"sklearn", "numba", "scipy.signal", "scipy.stats", "plotly"} & set(modules)


def test_the_file_is_data_and_records_its_making(calibration, path):
    with zipfile.ZipFile(path) as archive:
        assert all(name.endswith(".npy") for name in set(archive.namelist()) - {"manifest.json"})
    model = overtone.load(path)
    assert calibration_json(model) == calibration.to_dict()
    assert (model.recipe, model.fingerprint) == (
        calibration.model.recipe,
        calibration.model.fingerprint,
    )
    assert model.made["seed"] == 7
    assert model.made["versions"]["numpy"] == np.__version__
    same, other = (overtone.calibrate(mixtures(seed=s), "fat", method="pls") for s in (0, 1))
    assert model.made["data_fingerprint"] == same.model.made["data_fingerprint"]
    assert model.made["data_fingerprint"] != other.model.made["data_fingerprint"]


def test_damage_is_refused_or_harmless(calibration, path):
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for at in random.integers(len(whole), size=150):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                model = overtone.load(path)
            except OvertoneError:
                refused += 1
            else:
                assert model.predict(NEW).equals(calibration.predict(NEW))
    assert refused > 250


def test_changed_coefficients_are_exposed(calibration, path):
    matrix = calibration.model.targets[0].stages[-1].operation.matrix

    def change(name, content):
        if name.endswith(".npy") and np.array_equal(np.load(io.BytesIO(content)), matrix):
            return content[: -matrix.nbytes] + (matrix * 1.01).tobytes()
        return content

    edited(path, change)
    with pytest.raises(OvertoneError, match="changed after it was saved"):
        overtone.load(path)


def test_every_edit_of_a_number_in_the_manifest_is_exposed(path):
    whole = path.read_bytes()
    manifest = zipfile.Path(path, "manifest.json").read_bytes()
    digits = [found.start() for found in re.finditer(rb'(?<=": )\d', manifest)]
    assert len(digits) > 60
    for at in digits:
        path.write_bytes(whole)
        other = (
            manifest[:at] + (b"2" if manifest[at : at + 1] == b"1" else b"1") + manifest[at + 1 :]
        )
        edited(
            path, lambda name, content, other=other: other if name == "manifest.json" else content
        )
        with pytest.raises(OvertoneError, match="damaged"):
            overtone.load(path)


def test_code_that_predicts_otherwise_fails_the_probe(path, monkeypatch):
    monkeypatch.setattr(Affine, "__call__", lambda self, X: 1.01 * X @ self.matrix + self.offset)
    with pytest.raises(OvertoneError, match="probe"):
        overtone.load(path)


def test_pickles_and_unlisted_classes_are_not_loaded(calibration, path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    edited(path, lambda name, content: pickled.getvalue() if name.endswith("/0.npy") else content)
    with pytest.raises(OvertoneError, match="allow_pickle"):
        overtone.load(path)
    calibration.save(path, overwrite=True)
    edited(path, lambda name, content: content.replace(b'"Affine"', b'"os.system"'))
    with pytest.raises(OvertoneError, match="damaged"):
        overtone.load(path)


def test_a_later_format_asks_for_an_upgrade(path):
    edited(path, lambda name, content: content.replace(b'_format": ', b'_format": 9'))
    with pytest.raises(OvertoneError, match="Upgrade Overtone"):
        overtone.load(path)


def test_a_failed_save_leaves_the_earlier_file(calibration, path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    with pytest.raises(OvertoneError, match="`overwrite`"):
        calibration.save(path)
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OvertoneError, match="No space left"):
        calibration.save(path, overwrite=True)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
