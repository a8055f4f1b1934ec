import numpy as np
import pybaselines
import pytest
from sklearn.preprocessing import minmax_scale, normalize

from overtone import OvertoneError
from overtone.preprocess import (
    EMSC,
    MSC,
    SNV,
    Absorbance,
    Autoscale,
    Baseline,
    Crop,
    Detrend,
    Normalisation,
)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (SNV(), [-1.3015612, -1.3001632, -1.2985077, -1.2965578, -1.2940193]),
        (MSC(), [2.8380142, 2.8383994, 2.8388556, 2.8393928, 2.8400923]),
    ],
)
def test_matches_r(tecator, step, expected):
    assert step.fit_transform(tecator.X)[0, :5] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("step", "curvature"), [(MSC(), 0), (EMSC(), 1e-5)])
def test_scatter_correction_undoes_a_known_gain_and_offset(tecator, step, curvature):
    mean = tecator.X.mean(axis=0)
    distorted = 1.7 * mean - 0.4 + curvature * (tecator.axis - 900) ** 2
    corrected = step.fit(tecator.X, axis=tecator.axis).transform([distorted])
    np.testing.assert_allclose(corrected[0], mean)


def test_detrend_leaves_the_residual_of_a_polynomial_in_the_axis(tecator):
    axis, row = np.sort(1e7 / tecator.axis), tecator.X[0]
    expected = row - np.polynomial.Polynomial.fit(axis, row, 2)(axis)
    np.testing.assert_allclose(Detrend().fit_transform([row], axis=axis)[0], expected, atol=1e-12)


def test_normalisation_and_autoscaling(tecator):
    X = tecator.X - 3
    for ours, theirs in {"length": "l2", "area": "l1", "max": "max"}.items():
        np.testing.assert_allclose(Normalisation(ours).fit_transform(X), normalize(X, theirs))
    ranged = Normalisation("range").fit_transform(X)
    np.testing.assert_allclose(ranged, minmax_scale(X, axis=1), atol=1e-12)
    np.testing.assert_allclose(Autoscale().fit_transform(X), (X - X.mean(0)) / X.std(0, ddof=1))


def test_flat_input_stays_finite():
    for step in (SNV(), Autoscale(), Normalisation("range")):
        np.testing.assert_allclose(step.fit_transform(np.full((7, 8), 0.5)), 0)


def test_absorbance():
    np.testing.assert_allclose(Absorbance().fit_transform([[1, 0.1, 0]]), [[0, 1, 6]])
    np.testing.assert_allclose(Absorbance(white=100).fit_transform([[100, 1]]), [[0, 2]])
    with pytest.raises(OvertoneError, match="first at 1"):
        Absorbance().fit([[1, -0.1]])


@pytest.mark.parametrize("method", ["asls", "arpls", "airpls", "rubberband"])
def test_a_baseline_leaves_the_peak_on_uneven_steps(method):
    axis = np.geomspace(1000, 2500, 400)
    peak = np.exp(-(((axis - 1700) / 25) ** 2))
    noise = np.random.default_rng(0).normal(0, 1e-3, 400)
    result = Baseline(method).fit_transform([peak + noise + axis / 1000], axis=axis)
    np.testing.assert_allclose(result[0], peak, atol=0.04)


@pytest.mark.parametrize("lam", [1e4, 1e8])
def test_a_baseline_does_not_depend_on_the_other_rows(tecator, lam):
    X, step = np.vstack([tecator.X[:15], np.arange(100.0), -tecator.X[:5]]), Baseline(lam=lam)
    alone = np.vstack([step.fit_transform(row[None]) for row in X])
    np.testing.assert_array_equal(step.fit_transform(X), alone)


def test_a_baseline_on_even_steps_is_that_of_pybaselines(tecator):
    expected = tecator.X[0] - pybaselines.Baseline().asls(tecator.X[0], lam=1e4)[0]
    np.testing.assert_allclose(
        Baseline(lam=1e4).fit_transform(tecator.X[:1])[0], expected, atol=1e-9
    )


def test_crop_keeps_and_drops_ranges_in_any_unit(tecator):
    def kept(**settings):
        return Crop(**settings).fit(tecator.X, axis=tecator.axis, unit="nm").axis_.tolist()

    assert kept(keep=[(850, 854), (1000, 1002)], drop=(851, 853)) == [850, 854, 1000, 1002]
    assert kept(keep=(1e7 / 1000, 1e7 / 1004), unit="cm-1") == [1000, 1002, 1004]
    assert kept(keep=(299, 300), unit="THz") == [1000, 1002]
    with pytest.raises(OvertoneError, match="No point lies in 4000–5000 nm"):
        kept(keep=(4000, 5000))
    with pytest.raises(OvertoneError, match="unit is unknown"):
        Crop((900, 950), unit="nm").fit(tecator.X, axis=tecator.axis)
