import numpy as np
import pytest
from scipy import stats
from support import refitted_rmsecv

import overtone
import overtone.models
from overtone.engines.pls import AllFolds
from overtone.engines.projections import successive_projections
from overtone.selection import ANOVA, CARS, SPA, UVE, VIP, Firefly

PLANTED = [5, 17, 30]


def planted(classes):
    random = np.random.default_rng(0)
    X, causes = random.normal(size=(150, 40)), random.normal(size=(150, 3))
    X[:, PLANTED] = 2 * causes
    y = causes.sum(axis=1) + random.normal(0, 0.2, 150)
    return X, np.where(y > 0, "high", "low") if classes else y


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("selector", [ANOVA(), CARS(), Firefly(), SPA(), UVE(), VIP()])
def test_planted_points_are_recovered(selector, classes):
    kept = set(selector.fit(*planted(classes)).get_support(indices=True))
    assert kept >= set(PLANTED)
    assert len(kept) <= (20 if isinstance(selector, Firefly) else 12)


def test_vip_and_anova_match_r(tecator):
    vip, anova = VIP(10).fit(tecator.X, tecator.y), ANOVA().fit(tecator.X, tecator.y)
    scores = [1.2282738, 1.2007566, 1.178825, 1.1634985, 1.1534864]
    assert vip.scores_[:5] == pytest.approx(scores, abs=1e-6)
    f = [23.960652, 23.8604044, 23.770206, 23.6921795, 23.6302376]  # fat above its median, or not
    assert anova.f_[:5] == pytest.approx(f, abs=1e-6)


def test_anova_tests_sample_means_and_keeps_the_highest():
    random, samples = np.random.default_rng(0), np.arange(90) // 3
    means, labels = random.normal(size=(30, 4000)), np.array(list("abc"))[np.arange(30) % 3]
    anova = ANOVA().fit(means[samples], labels[samples], samples=samples)
    expected = stats.f_oneway(*(means[labels == label] for label in "abc"))
    np.testing.assert_allclose(anova.p_values_, expected.pvalue)
    assert 0.04 < np.mean(anova.p_values_ < 0.05) < 0.06
    assert set(anova.get_support(indices=True)) == set(np.argsort(expected.pvalue)[:100])


def test_a_selector_that_finds_nothing_keeps_its_best_and_says_so(caplog):
    random = np.random.default_rng(0)
    spectra = overtone.Spectra(random.normal(size=(20, 8)), range(8), {"y": random.normal(size=20)})
    result = overtone.calibrate(spectra, "y", method="anova(p_value=1e-9)")
    assert result.to_dict()["steps"][0]["variables"] == 1
    assert "the best one was kept" in caplog.text


def test_spa_equals_projecting_and_refitting_from_every_start(tecator):
    X, y, folds = tecator.X[:50, ::7], tecator.y[:50], np.arange(50) % 10
    chains, errors = successive_projections(AllFolds(X, y, folds), 8)
    for start, (chain, by_size) in enumerate(zip(chains, errors, strict=True)):
        left, expected = X - X.mean(axis=0), [start]
        while len(expected) < 8:
            column = left[:, expected[-1]]
            left = left - np.outer(column, column @ left) / (column @ column)
            expected.append(np.linalg.norm(left, axis=0).argmax())
        assert chain.tolist() == expected
        # PLS at full rank is least squares.
        refitted = [refitted_rmsecv(X[:, chain[:size]], y, folds, size)[-1] for size in (1, 4, 8)]
        np.testing.assert_allclose(by_size[[0, 3, 7]], refitted, rtol=1e-6)


def test_a_generation_is_scored_as_its_members_would_be(tecator):
    X, y, folds = tecator.X[:60], tecator.y[:60], np.arange(60) % 10
    masks = np.random.default_rng(0).random((5, 100)) < 0.3
    expected = [refitted_rmsecv(X[:, mask], y, folds, 6).min() for mask in masks]
    np.testing.assert_allclose(AllFolds(X, y, folds).subset_errors(6, masks), expected)
    fitted = [overtone.models.PLS(6).fit(X[:, mask], y).predict(X[:, mask]) for mask in masks]
    np.testing.assert_allclose(AllFolds(X, y).subset_errors(6, masks), np.std(fitted - y, axis=1))


def test_fireflies_beat_as_many_random_draws():
    X, y = planted(classes=False)
    X[:, 20:] += np.random.default_rng(1).normal(0, 3, (150, 1)) * (np.arange(20) != 10)
    swarm = Firefly(20, 40, max_components=2).fit(X, y).history_
    drawn = Firefly(800, 1, max_components=2).fit(X, y).history_
    assert (np.diff(swarm) <= 0).all()
    assert swarm[-1] < 0.9 * drawn[-1]
