import numpy as np
import pytest
from support import shared

import overtone
from overtone import OvertoneError
from overtone.preprocess import Splice

AXIS = np.arange(350.0, 2501)


def stepped(count=14, noise=1e-4):
    """Smooth spectra, and the same with their first and last detectors shifted."""
    chance = np.random.default_rng(0)
    bands = np.exp(-(((AXIS - np.array([[900], [1450], [1930]])) / 150) ** 2))
    smooth = 0.6 - chance.uniform(0.1, 0.3, (count, 3)) @ bands
    smooth += chance.normal(0, noise, smooth.shape)
    return smooth, smooth + chance.normal(0, 0.015, (count, 2)) @ [AXIS <= 1000, AXIS > 1800]


@pytest.mark.parametrize("at", [None, [1800, 1000.5]])
def test_steps_are_removed_and_the_widest_detector_stays(at):
    smooth, X = stepped()
    splice = Splice(at=at).fit(X, axis=AXIS)
    assert splice.joins_.tolist() == [1000, 1800]
    np.testing.assert_allclose(splice.transform(X), smooth, atol=6e-4)
    middle = (AXIS > 1000) & (AXIS <= 1800)
    assert np.array_equal(splice.transform(X[:1])[:, middle], X[:1, middle])


def test_it_is_exact_on_a_parabola_with_several_steps_to_one_side():
    axis = np.arange(60.0)
    curve = 1 + 0.3 * axis - 0.01 * axis**2
    X = np.array([curve + 2 * (axis > 39) - 5 * (axis > 49)])
    np.testing.assert_allclose(Splice(at=[39, 49]).fit_transform(X)[0], curve, atol=1e-10)


def test_a_spike_a_gap_and_rounding_are_no_steps():
    smooth = stepped()[0]
    kept = (AXIS < 1300) | (AXIS > 1450)
    for X, axis in [
        (smooth + 0.05 * (AXIS == 1200), AXIS),
        (smooth[:, kept], AXIS[kept]),
        (stepped(1, noise=0)[0].round(2), AXIS),
    ]:
        splice = Splice().fit(X, axis=axis)
        assert np.array_equal(splice.transform(X), X)
        assert "No step" in splice.caveat_


def test_a_position_off_the_axis_is_refused():
    with pytest.raises(OvertoneError, match="3000 is not within 350–2500"):
        Splice(at=3000).fit(stepped()[1], axis=AXIS)


def test_explore_advises_a_method_that_a_saved_model_carries(tmp_path):
    smooth, X = stepped(30)
    spectra = overtone.Spectra(X, AXIS, {"water": 100 * smooth[:, 1580]}, "nm")
    assert "splice(at=[1000,1800])" in " ".join(str(overtone.explore(spectra)).split())
    result = overtone.calibrate(spectra, "water", method="splice(at=[1000,1800])+pls(3)", cv=2)
    result.save(tmp_path / "m.overtone")
    predicted = overtone.load(tmp_path / "m.overtone").predict(overtone.Spectra(smooth, AXIS))
    np.testing.assert_allclose(predicted["water"], spectra.column("water"), atol=0.1)


def test_real_steps_are_found_and_removed():
    spectra = overtone.read(shared("formats") / "asd")
    splice = Splice().fit(spectra.values, axis=spectra.axis)
    assert splice.joins_.tolist() == [1000, 1800]
    assert abs(np.diff(splice.transform(spectra.values))[:, [650, 1450]]).max() < 1e-3


def test_no_step_is_found_in_the_public_sets():
    for path in shared("data").glob("*.csv"):
        if "tasks" not in path.name:
            spectra = overtone.read(path)
            assert not len(Splice().fit(spectra.values, axis=spectra.axis).joins_), path.name
