"""Many rows take other routes than one does, and must come to the same numbers."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import mixtures

import overtone
from overtone.runtime.expansions import Kernel
from overtone.runtime.intervals import Roughness
from overtone.runtime.operations import Affine, times
from overtone.runtime.polynomials import local_polynomials


@given(st.integers(1, 1500), st.integers(1, 130), st.integers(1, 130), st.sampled_from("CF"))
def test_a_product_in_stacks_is_the_product(rows, inner, columns, order):
    random = np.random.default_rng(rows)
    X = np.asarray(random.normal(size=(rows, inner + 3)), order=order)[:, :inner]
    matrix = random.normal(size=(inner, columns))
    assert np.allclose(times(X, matrix), np.einsum("ij,jk->ik", X, matrix), rtol=0, atol=1e-12)


@pytest.mark.parametrize("rows", [1, 700])
def test_kernels_of_several_scales_follow_their_formulas(rows):
    random = np.random.default_rng(0)
    X, centres = random.normal(size=(rows, 30)), random.normal(size=(90, 30))
    terms = (("matern", 3.0, 0.2), ("rbf", 5.0, 0.5), ("matern", 8.0, 0.3))
    apart = np.linalg.norm(X[:, None] - centres, axis=2)
    near, far = (np.sqrt(5) * apart / length for length in (3, 8))
    wanted = 0.2 * (1 + near + near**2 / 3) * np.exp(-near) + 0.5 * np.exp(-(apart**2) / 50)
    wanted += 0.3 * (1 + far + far**2 / 3) * np.exp(-far)
    assert Kernel(centres, terms, np.eye(90), np.zeros(1))(X) == pytest.approx(wanted, rel=1e-10)


@pytest.mark.parametrize("rows", [1, 50])
def test_roughness_weighs_fourth_differences(rows):
    random = np.random.default_rng(0)
    X, mean, weights = random.normal(size=(rows, 60)), random.normal(size=60), random.random(56)
    wanted = np.diff(X - mean, 4) ** 2 @ weights / 70
    assert Roughness(mean, weights).excess(X) == pytest.approx(wanted, rel=1e-12)


def test_a_filter_and_a_line_make_one_line():
    random = np.random.default_rng(0)
    axis, X = np.cumsum(random.uniform(1, 2, 40)), random.normal(size=(9, 40))
    slopes = local_polynomials(axis, axis, 7, 2, 1)
    line = Affine(random.normal(size=(40, 3)), random.normal(size=3))
    assert slopes.then(line, 40)(X) == pytest.approx(line(slopes(X)), abs=1e-12)


def test_auto_says_the_same_of_a_spectrum_alone_and_among_thousands():
    model = overtone.calibrate(mixtures(60, 100), "fat", cv=2).model
    new, numbers = mixtures(6000, 100, seed=1), ["fat", "lower", "upper", "distance"]
    together = model.predict(new)[numbers].to_numpy()
    for row in (0, 2620, 2621, 5999):
        alone = model.predict(new[row])[numbers].to_numpy()[0]
        assert alone == pytest.approx(together[row], rel=1e-8)
