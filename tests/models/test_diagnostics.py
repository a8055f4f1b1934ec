"""Scores, loadings and the measures of importance, against scikit-learn and their definitions."""

import pickle

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import NotFittedError
from support import mixtures

from overtone.errors import OvertoneError
from overtone.models import PCR, PLS, PLSDA
from overtone.preprocess import PCA

SHARED = ["x_scores_", "x_loadings_", "x_weights_", "x_rotations_", "y_loadings_"]
SHARED += ["y_scores_", "y_weights_"]


def problem(rows=40, columns=30):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns)) * np.linspace(1, 3, columns) + 5
    return X, X[:, :4].sum(axis=1) + random.normal(size=rows)


@pytest.mark.parametrize("shape", [(40, 30), (20, 2100), (2000, 12)])
@pytest.mark.parametrize("rank", [4, None])
def test_pls_matches_scikit_learn(shape, rank):
    X, y = problem(*shape)
    ours = PLS(rank, max_components=5).fit(X, y)
    theirs = PLSRegression(ours.n_components_, scale=False).fit(X, y)
    for name in [*SHARED, "coef_"]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)
    np.testing.assert_allclose(ours.transform(X[:5] + 1), theirs.transform(X[:5] + 1), atol=1e-8)


def test_pls_da_matches_scikit_learn_on_the_codes():
    X, y = problem()
    labels = np.digitize(y, np.quantile(y, [0.3, 0.6]))
    ours = PLSDA(4).fit(X, labels)
    theirs = PLSRegression(4, scale=False, tol=1e-24, max_iter=9999).fit(X, np.eye(3)[labels])
    for name in SHARED:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)
    assert ours.selectivity_ratio_.shape == ours.coef_.shape == (3, 30)


def test_importance_and_explained_variance_follow_their_definitions():
    X, y = problem()
    ours, theirs = PLS(4).fit(X, y), PLSRegression(4, scale=False).fit(X, y)
    T, P, W, centred = theirs.x_scores_, theirs.x_loadings_, theirs.x_weights_, X - X.mean(axis=0)
    explained = (T**2).sum(axis=0) * theirs.y_loadings_[0] ** 2
    np.testing.assert_allclose(ours.vip_, np.sqrt(30 * W**2 @ explained / explained.sum()))
    target = centred @ theirs.coef_[0]
    part = np.outer(target, centred.T @ target / (target @ target))
    np.testing.assert_allclose(
        ours.selectivity_ratio_[0], part.var(axis=0) / (centred - part).var(axis=0)
    )
    for rank in range(1, 5):
        left = np.square(centred - T[:, :rank] @ P[:, :rank].T).sum() / np.square(centred).sum()
        assert ours.explained_variance_ratio_[:rank].sum() == pytest.approx(1 - left)
        fit = PLSRegression(rank, scale=False).fit(X, y)
        assert ours.y_explained_variance_ratio_[:rank].sum() == pytest.approx(fit.score(X, y))
        assert ours.rmsec_by_rank_[rank - 1] == pytest.approx((fit.predict(X) - y).std())


@pytest.mark.parametrize("step", [PCA(4), PCR(4)], ids=str)
def test_principal_components_match_scikit_learn(step):
    X, y = problem()
    ours, theirs = step.fit(X, y), decomposition.PCA(4).fit(X)
    np.testing.assert_allclose(ours.x_loadings_, theirs.components_.T, atol=1e-9)
    np.testing.assert_allclose(ours.x_scores_, theirs.transform(X), atol=1e-9)
    np.testing.assert_allclose(ours.transform(X), ours.x_scores_, atol=1e-9)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


@pytest.mark.parametrize("kind", [PLS, PCR])
def test_both_errors_cover_every_rank_that_was_tried(kind):
    spectra = mixtures(40, 30, noise=0.01)
    model = kind(max_components=12).fit(spectra.values, spectra.table["fat"])
    assert model.x_scores_.shape[1] == model.n_components_ < 12
    assert len(model.rmsec_by_rank_) == len(model.rmsecv_by_rank_) == 12


def test_attributes_are_in_the_callers_order_of_columns():
    X, y = problem()
    plain, shuffled = PLS(3).fit(X, y), PLS(3).fit(X, y, axis=np.roll(np.arange(30), 7))
    for name in [*SHARED, "coef_", "vip_", "selectivity_ratio_"]:
        np.testing.assert_allclose(getattr(shuffled, name), getattr(plain, name), atol=1e-9)
    np.testing.assert_allclose(shuffled.transform(X), plain.x_scores_, atol=1e-9)


def test_components_beyond_the_rank_of_the_data_are_zero():
    X, y = problem()
    model = PLS(5).fit(X[:, :2] @ X[:2], y)
    assert model.explained_variance_ratio_[:2].sum() == pytest.approx(1)
    assert not model.x_scores_[:, 2:].any()
    assert np.mean(model.vip_**2) == pytest.approx(1)


def test_a_pickle_holds_the_scores_and_not_the_spectra():
    X, y = problem(300, 300)
    model = PLS(3).fit(X, y)
    saved = pickle.dumps(model)
    assert len(saved) < X.nbytes / 5
    np.testing.assert_allclose(pickle.loads(saved).x_scores_, model.transform(X), atol=1e-9)


def test_scores_are_never_those_of_other_spectra():
    X, y = problem()
    with pytest.raises(NotFittedError):
        _ = PLS().x_scores_
    model = PLS(3).fit(X, y)
    X[:] = X[::-1].copy()
    with pytest.raises(OvertoneError, match="changed in place"):
        _ = model.x_scores_
