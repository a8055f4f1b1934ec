import numpy as np
import pytest
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.selection import IPLS, SiPLS


def test_ipls_matches_r(tecator):
    search = IPLS(n_intervals=10, max_components=8, cv="loo").fit(tecator.X, tecator.y)
    expected = [
        5.7966977, 4.9259081, 4.0722734, 3.4674591, 3.3203369, 5.3080884, 9.4314178, 4.5756132,
        4.7315421, 3.4538001,
    ]  # fmt: skip
    assert search.interval_rmsecv_ == pytest.approx(expected, abs=1e-6)
    assert search.intervals_ == (np.argmin(expected),)


def test_sipls_matches_r(tecator):
    search = SiPLS(n_intervals=10, combine=2, max_components=8, cv="loo").fit(tecator.X, tecator.y)
    (best,) = search.results_.itertuples()
    assert list(best.intervals) == [3, 4]
    assert best.n_components == 7
    assert best.rmsecv == pytest.approx(2.4340972, abs=1e-6)
    assert np.array_equal(search.transform(tecator.X), tecator.X[:, 30:50])


@pytest.mark.parametrize("classes", [False, True])
def test_planted_intervals_are_found(classes):
    X = np.random.default_rng(0).normal(size=(150, 60))
    y = X[:, 12:18].sum(axis=1) - X[:, 42:48].sum(axis=1)
    y = np.array(["low", "mid", "high"])[np.digitize(y, [-1.5, 1.5])] if classes else y
    assert SiPLS(n_intervals=10, combine=(1, 2)).fit(X, y).intervals_ == (2, 7)


def test_shuffled_lab_values_show_no_skill_through_the_whole_search():
    honest, flattering = [], []
    for seed in range(8):
        spectra = mixtures(40, 120, noise=0.05, seed=seed)
        fat = np.random.default_rng(seed).permutation(spectra.table["fat"])
        method = "sipls(n_intervals=10..14,max_components=6)"
        result = overtone.calibrate(changed(spectra, fat=fat), "fat", method=method, seed=seed)
        honest.append(result.cv["r2"])
        flattering.append(1 - result.estimator.steps_[0][1].rmsecv_ ** 2 / fat.var())
    assert np.mean(honest) <= 0.05
    assert np.mean(flattering) > 0.25


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_intervals": 101}, "needs 101 points"),
        ({"n_intervals": 3, "combine": 4}, "4 of 3 intervals"),
        ({"n_intervals": 100, "combine": 10}, "over 20,000,000 combinations"),
        ({"n_intervals": []}, "n_intervals must be"),
    ],
)
def test_impossible_searches_are_refused(tecator, settings, message):
    with pytest.raises(OvertoneError, match=message):
        SiPLS(**settings).fit(tecator.X, tecator.y)
