"""PLS2 against the textbook's, in Python and through the folds of a calibration."""

import numpy as np
import pytest
from support import changed, mixtures, nipals

import overtone
from overtone.methods import build
from overtone.models import PLS2


@pytest.fixture(scope="module")
def spectra():
    plain = mixtures(36, 25, noise=0.01)
    water = 30 * plain.values[:, 19] + np.random.default_rng(1).normal(0, 0.3, 36)
    return changed(plain, water=water.round(3))


@pytest.mark.parametrize("scale_y", [False, True])
def test_equals_the_textbooks_pls2(spectra, scale_y):
    X, Y = spectra.values, spectra.table[["fat", "water"]].to_numpy()
    units = Y.std(axis=0) if scale_y else 1
    expected = nipals(X, Y / units, X[:5] + 0.01, 2)[-1] * units
    for model in (PLS2(2, scale_y=scale_y), build(f"pls2(2,scale_y={scale_y})")):
        np.testing.assert_allclose(model.fit(X, Y).predict(X[:5] + 0.01), expected, atol=1e-7)


def test_a_calibration_fits_pls2_to_each_folds_own_rows(spectra):
    X, Y = spectra.values, spectra.table[["fat", "water"]].to_numpy()
    result = overtone.calibrate(spectra, ["fat", "water", "kind"], method="pls2(2)", cv=3)
    for place, name in enumerate(["fat", "water"]):
        folds, expected = result.fits[place].study.folds, np.empty(len(X))
        for out in (folds == fold for fold in range(3)):
            expected[out] = nipals(X[~out], Y[~out], X[out], 2)[-1][:, place]
        found = result[name].predictions.query("set == 'cv'")["predicted"]
        np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_targets_share_one_rank_chosen_on_their_relative_errors(spectra):
    X, Y = spectra.values, spectra.table[["fat", "water"]].to_numpy()
    others = ~np.eye(len(X), dtype=bool)
    held_out = np.hstack([nipals(X[rows], Y[rows], X[~rows], 5) for rows in others])
    expected = np.sqrt((np.square(held_out - Y) / Y.var(axis=0)).mean(axis=(1, 2)))
    np.testing.assert_allclose(PLS2(None, 5, cv="loo").fit(X, Y).rmsecv_by_rank_, expected)
    result = overtone.calibrate(spectra, ["fat", "water"], method="pls2", cv=3)
    fat, water = (result[name].estimator[-1].coef_ for name in ("fat", "water"))
    np.testing.assert_allclose(fat, water[::-1], atol=1e-6)


def test_an_excluded_or_missing_value_of_another_target_has_no_say(spectra):
    def fat_with(first, **options):
        own = changed(spectra, water=np.r_[first, spectra.table["water"][1:]])
        result = overtone.calibrate(own, ["fat", "water"], method="pls2(2)", cv=3, **options)
        return result["fat"].predictions["predicted"]

    missing = fat_with(np.nan)
    assert len(missing) == 2 * len(spectra)
    np.testing.assert_allclose(fat_with(900, exclude="water:S000"), missing)
    assert not np.allclose(fat_with(900), missing)
