import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.polynomial import Polynomial
from scipy.signal import savgol_filter

from overtone import OvertoneError
from overtone.preprocess import GapSegment, MovingAverage, Resample, SavitzkyGolay


def uneven_axis(seed, points=70):
    return 1000 + np.random.default_rng(seed).uniform(1.6, 2.4, points).cumsum()


def test_savgol_matches_r(tecator):
    result = SavitzkyGolay(11, 2, 1).fit_transform(tecator.X, axis=tecator.axis)[0, 5:10]
    expected = [0.00057168182, 0.00069672727, 0.00083809091, 0.00099577273, 0.0011690909]  # per nm
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize("rows", [1, 172])
@pytest.mark.parametrize(("window", "degree", "deriv"), [(5, 2, 0), (11, 2, 1), (41, 4, 2)])
def test_savgol_matches_scipy_with_its_edges(tecator, rows, window, degree, deriv):
    X = tecator.X[:rows]
    ours = SavitzkyGolay(window, degree, deriv).fit_transform(X, axis=tecator.axis)
    np.testing.assert_allclose(ours, savgol_filter(X, window, degree, deriv, 2.0), atol=1e-9)


@given(seed=st.integers(0, 999), degree=st.integers(2, 5), deriv=st.integers(0, 2))
def test_savgol_is_exact_on_a_polynomial_over_uneven_steps(seed, degree, deriv):
    axis = uneven_axis(seed)
    curve = Polynomial(np.random.default_rng(seed).normal(size=degree + 1), domain=axis[[0, -1]])
    result = SavitzkyGolay(9, degree, deriv).fit_transform([curve(axis)], axis=axis)
    np.testing.assert_allclose(result[0], curve.deriv(deriv)(axis), atol=1e-9)


@given(seed=st.integers(0, 999), gap=st.integers(0, 5), segment=st.integers(1, 4))
def test_gap_segment_gives_a_lines_slope_and_a_parabolas_curvature(seed, gap, segment):
    axis = uneven_axis(seed)
    np.testing.assert_allclose(GapSegment(gap, segment).fit_transform([3 * axis], axis=axis), 3)
    curvature = GapSegment(gap, 1, 2).fit_transform([(axis - 1050) ** 2], axis=axis)
    np.testing.assert_allclose(curvature, 2)


def test_gap_segment_by_hand():
    step = GapSegment(gap=1, segment=2).fit([[1, 3, 99, 7, 9, 0]])
    assert step.transform([[1, 3, 99, 7, 9, 0]])[0] == pytest.approx([(8 - 2) / 3, (4.5 - 51) / 3])
    assert step.axis_.tolist() == [2, 3]


def test_moving_average_is_a_convolution(tecator):
    expected = np.convolve(tecator.X[0], np.ones(7) / 7, mode="valid")
    np.testing.assert_allclose(MovingAverage(7).fit_transform(tecator.X)[0, 3:-3], expected)


@pytest.mark.parametrize(
    "step", [SavitzkyGolay(11, 2, 1), MovingAverage(9), GapSegment(), Resample(step=0.7)]
)
def test_no_filter_crosses_a_gap(step):
    axis = np.r_[0:20, 40:46, 70:90.0]
    X = np.random.default_rng(0).normal(size=(6, len(axis)))
    before = step.fit_transform(X, axis=axis)
    X[:, 20:26] *= 100
    outside = (step.axis_ < 30) | (step.axis_ > 60)
    np.testing.assert_allclose(step.transform(X)[:, outside], before[:, outside], atol=1e-12)
    assert not ((step.axis_ > 20) & (step.axis_ < 39)).any()


def test_resampling_follows_a_smooth_curve():
    axis = uneven_axis(0)
    step = Resample(points=200).fit([np.sin(axis / 9)], axis=axis)
    np.testing.assert_allclose(step.axis_, np.linspace(axis[0], axis[-1], 200))
    np.testing.assert_allclose(
        step.transform([np.sin(axis / 9)])[0], np.sin(step.axis_ / 9), atol=1e-5
    )


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (SavitzkyGolay(10), "odd"),
        (SavitzkyGolay(101), "needs 101 points"),
        (SavitzkyGolay(5, 1, 2), "at least deriv"),
        (GapSegment(200), "smaller gap"),
        (Resample(step=1e-9), "wider step"),
    ],
)
def test_impossible_settings_are_refused(tecator, step, message):
    with pytest.raises(OvertoneError, match=message):
        step.fit(tecator.X)
