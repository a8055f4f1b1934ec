import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.cross_decomposition import PLSRegression
from support import mixtures, nipals, refitted_rmsecv

from overtone.engines.pls import AllFolds
from overtone.engines.single_pls import single_fit
from overtone.parallel import limited


@given(
    rows=st.integers(12, 45),
    columns=st.integers(1, 70),
    responses=st.integers(1, 4),
    fold_count=st.integers(2, 19),
    scans=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_all_folds_equal_one_fit_for_each(rows, columns, responses, fold_count, scans, seed):
    random = np.random.default_rng(seed)
    X, Y = random.normal(5, 1, (rows, columns)), random.normal(size=(rows, responses))
    samples = random.permutation(np.arange(rows) // scans)
    folds = samples % fold_count
    paths = AllFolds(X, Y, folds, samples, keep_rows=True).paths(4)
    ranks = len(paths.rmsecv)
    np.testing.assert_allclose(paths.rmsecv, refitted_rmsecv(X, Y, folds, ranks, samples), 1e-7)
    out = folds == 0
    expected = Y[out] - nipals(X[~out], Y[~out], X[out], ranks)
    np.testing.assert_allclose(paths.residuals[:, out], expected, atol=1e-6)
    fitted = (X - paths.fit.x_mean) @ paths.fit.coefficients(ranks) + paths.fit.y_mean
    np.testing.assert_allclose(fitted, nipals(X, Y, X, ranks)[-1], atol=1e-6)


@given(
    rows=st.integers(7, 45),
    columns=st.integers(1, 70),
    responses=st.integers(1, 4),
    most_repeats=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_a_single_fit_equals_nipals_on_repeated_rows(rows, columns, responses, most_repeats, seed):
    random = np.random.default_rng(seed)
    X, Y = random.normal(5, 1, (rows, columns)), random.normal(size=(rows, responses))
    counts = random.integers(1, most_repeats + 1, rows)
    fit, ranks = single_fit(X, Y, 4, counts), min(4, columns)
    expected = nipals(X.repeat(counts, 0), Y.repeat(counts, 0), X, ranks)[-1]
    fitted = (X - fit.x_mean) @ fit.coefficients(ranks) + fit.y_mean
    np.testing.assert_allclose(fitted, expected, atol=1e-6)


def test_a_single_fit_stays_precise_as_the_residual_vanishes():
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(size, 60)))[0] for size in (80, 200))
    X = left * np.logspace(0, -9, 60) @ right.T
    y = X @ random.normal(size=200)
    expected = AllFolds(X, y).paths(40).fit.coefficients(40)
    np.testing.assert_allclose(single_fit(X, y, 40).coefficients(40), expected, atol=1e-6)


def test_work_in_slabs_gives_the_same_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr("overtone.parallel._SLAB", 500)
    random = np.random.default_rng(0)
    X, y, folds = random.normal(5, 1, (51, 75)), random.normal(size=(51, 1)), np.arange(51) % 3
    found = []
    for jobs in (1, 3):
        with limited(jobs):
            paths = AllFolds(X, y, folds).paths(6)
            found.append(
                (paths.rmsecv, paths.fit.coefficients(6), single_fit(X, y, 6).coefficients(6))
            )
    np.testing.assert_equal(*found)
    errors, by_folds, alone = found[0]
    np.testing.assert_allclose(errors, refitted_rmsecv(X, y, folds, 6, np.arange(51)), 1e-9)
    np.testing.assert_allclose(alone, by_folds, atol=1e-12)


@pytest.mark.parametrize("fit", [single_fit, lambda X, y, rank: AllFolds(X, y).paths(rank).fit])
def test_components_match_scikit_learn(tecator, fit):
    ours = fit(tecator.X, tecator.y, 15)
    theirs = PLSRegression(15, scale=False).fit(tecator.X, tecator.y)
    np.testing.assert_allclose(ours.coefficients(15).T, theirs.coef_, rtol=1e-7, atol=1e-6)
    scores = theirs.x_scores_ / np.linalg.norm(theirs.x_scores_, axis=0)
    np.testing.assert_allclose(
        abs((tecator.X - ours.x_mean) @ ours.rotations.T), abs(scores), atol=1e-7
    )


def test_class_codes_stay_precise_on_ill_conditioned_spectra(tecator):
    Y, folds = np.eye(4)[np.digitize(tecator.y, [8, 15, 30])], np.arange(172) % 7
    ours = AllFolds(tecator.X, Y, folds).paths(25).rmsecv
    np.testing.assert_allclose(ours, refitted_rmsecv(tecator.X, Y, folds, 25), rtol=1e-7)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_ranks_beyond_that_of_x_change_nothing(scale):
    random = np.random.default_rng(0)
    X = scale * random.normal(size=(30, 3)) @ random.normal(size=(3, 20))
    paths = AllFolds(X, random.normal(size=30), np.arange(30) % 5).paths(10)
    assert paths.rmsecv[1] != paths.rmsecv[2]
    np.testing.assert_allclose(paths.rmsecv[3:], paths.rmsecv[2])
    np.testing.assert_allclose(paths.fit.coefficients(10), paths.fit.coefficients(3))


@pytest.mark.parametrize("responses", [1, 3])
def test_tall_data_give_the_same_through_their_covariances(tecator, responses):
    random = np.random.default_rng(0)
    mixes = random.dirichlet(np.full(172, 0.02), 3000)
    X = mixes @ tecator.X + random.normal(0, 1e-4, (3000, 100))
    X[:, 7] = 1
    Y, folds = mixes @ tecator.y[:, None] ** np.linspace(1, 0.5, responses), np.arange(3000) % 5
    tall, plain = (AllFolds(X, Y, folds, keep_rows=keep) for keep in (False, True))
    assert tall.rows < 600
    np.testing.assert_allclose(tall.paths(20).rmsecv, plain.paths(20).rmsecv, rtol=1e-7)
    alone = AllFolds(X, Y).paths(15).fit.coefficients(15)
    np.testing.assert_allclose(alone, plain.paths(15).fit.coefficients(15), rtol=1e-5, atol=1e-4)


def test_constant_spectra_predict_the_mean():
    fit = AllFolds(np.ones((9, 4)), np.arange(9.0)).paths(3).fit
    assert not fit.coefficients(3).any()


@pytest.mark.parametrize("repeated", [False, True])
def test_very_wide_data_give_what_textbook_pls_does(repeated):
    spectra = mixtures(24, 2100)
    X, y, folds = spectra.values.copy(), spectra.table["fat"].to_numpy(), np.arange(24) % 4
    if repeated:  # the rows are then dependent
        X[1] = X[0]
    for columns in (np.arange(2100), np.arange(50, 2100)):
        paths, own = AllFolds(X, y, folds).paths(6, columns), X[:, columns]
        np.testing.assert_allclose(paths.rmsecv, refitted_rmsecv(own, y, folds, 6), rtol=1e-7)
        fitted = (own - paths.fit.x_mean) @ paths.fit.coefficients(6) + paths.fit.y_mean
        np.testing.assert_allclose(fitted, nipals(own, y, own, 6)[-1], rtol=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_ranks_beyond_that_of_tall_data_change_nothing(seed):
    random = np.random.default_rng(seed)
    amounts = random.uniform(0.2, 1, (5000, 4))
    X, y = amounts @ random.normal(size=(4, 50)), amounts[:, 0] + random.normal(0, 0.01, 5000)
    expected = PLSRegression(4, scale=False).fit(X, y).coef_.T
    for fit in single_fit(X, y, 10), AllFolds(X, y, np.arange(5000) % 5).paths(10).fit:
        np.testing.assert_allclose(fit.coefficients(10), expected, atol=1e-9)


@pytest.mark.parametrize("wild", [-1e6, -1e7, -1e8])
def test_one_wild_row_does_not_drown_tall_data(wild):
    random = np.random.default_rng(0)
    amounts, folds = random.uniform(0.2, 1, (3000, 4)), np.arange(3000) % 3
    X = amounts @ random.uniform(size=(4, 30)) + random.normal(0, 0.002, (3000, 30))
    X[0], y = wild, amounts[:, 0]
    expected = PLSRegression(7, scale=False).fit(X, y).predict(X[1:])
    for fit in single_fit(X, y, 7), AllFolds(X, y, folds).paths(7).fit:
        found = (X[1:] - fit.x_mean) @ fit.coefficients(7) + fit.y_mean
        np.testing.assert_allclose(found[:, 0], expected, atol=1e-12 * abs(wild))
