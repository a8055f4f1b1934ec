import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import linear_model, svm
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from support import training

from overtone.assessment.folds import make_folds
from overtone.engines.ridge import nested_predictions
from overtone.methods import build
from overtone.models import GRNN, LSSVM, SVM, Ridge, SVMClassifier, ridge


def curved(rows=60, columns=6, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) * np.linspace(2, 1, columns)
    return X, np.sin(X[:, 0]) + X[:, 1] + random.normal(0, 0.1, rows) + 5


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(("rows", "columns"), [(30, 80), (200, 6)])
def test_ridge_matches_scikit_learn_in_its_fit_and_its_folds(rows, columns):
    X, y = curved(rows, columns)
    ours, folds = Ridge(alpha=[0.01, 30]).fit(X, y), PredefinedSplit(make_folds(training(X, y)))
    expected = [
        rmse(cross_val_predict(linear_model.Ridge(a), X, y, cv=folds) - y) for a in (0.01, 30)
    ]
    np.testing.assert_allclose(ours.results_["rmsecv"], expected, rtol=1e-7)
    theirs = linear_model.Ridge(**ours.best_params_).fit(X, y)
    np.testing.assert_allclose(ours.coef_[0], theirs.coef_, atol=1e-9)


def test_ls_svm_solves_suykenss_system_in_its_fit_and_its_folds():
    X, y = curved()
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / (2 * np.median(pdist(X) ** 2)))

    def predicted(known):
        ones = np.ones((known.sum(), 1))
        system = np.block([[0, ones.T], [ones, kernel[known][:, known] + 0.01 * np.eye(len(ones))]])
        solution = np.linalg.solve(system, np.append(0, y[known]))
        return solution[0] + kernel[:, known] @ solution[1:]

    ours = LSSVM(width=1, alpha=0.01, cv="loo").fit(X, y)
    np.testing.assert_allclose(ours.predict(X), predicted(np.ones(60, bool)))
    held_out = np.array([predicted(np.arange(60) != row)[row] for row in range(60)])
    assert ours.rmsecv_ == pytest.approx(rmse(held_out - y))


def test_ls_svm_on_landmarks_is_near_the_exact_one(monkeypatch):
    (X, y), (new, _) = curved(400, 3), curved(50, 3, seed=1)
    exact = LSSVM(width=1, alpha=0.01).fit(X, y).predict(new)
    monkeypatch.setattr(ridge, "MOST_EXACT_ROWS", 100)
    monkeypatch.setattr(ridge, "_LANDMARKS", 150)
    approximate = LSSVM(width=1, alpha=0.01).fit(X, y)
    assert len(approximate.operation_.operations[1].centres) == 150
    np.testing.assert_allclose(approximate.predict(new), exact, atol=0.02)


def test_svm_predicts_as_libsvm_does():
    (X, y), (new, _) = curved(), curved(40, seed=1)
    gamma = 0.5 / np.median(pdist(X) ** 2)
    theirs = svm.SVR(C=10, gamma=gamma, epsilon=0.05).fit(X, (y - y.mean()) / y.std())
    expected = theirs.predict(new) * y.std() + y.mean()
    np.testing.assert_allclose(SVM(width=1, cost=10).fit(X, y).predict(new), expected, atol=5e-3)


@pytest.mark.parametrize("cuts", [[5], [4, 5, 6]])
def test_svms_pairwise_decisions_are_those_of_libsvm(cuts):
    (X, y), (new, _) = curved(), curved(40, seed=1)
    labels, gamma = np.digitize(y, cuts), 0.5 / np.median(pdist(X) ** 2)
    theirs = svm.SVC(C=10, gamma=gamma, decision_function_shape="ovo").fit(X, labels)
    ours = SVMClassifier(width=1, cost=10).fit(X, labels)
    centre, machine, _ = ours.operation_.operations
    expected = theirs.decision_function(new).reshape(40, -1) * (-1 if len(cuts) == 1 else 1)
    np.testing.assert_allclose(machine(centre(new)), expected, atol=5e-3)
    assert np.mean(ours.predict(new) == theirs.predict(new)) >= 0.95


def test_grnn_is_a_weighted_mean_even_far_from_every_sample():
    X, y = curved()
    scores = PCA(3, whiten=True).fit_transform(X)
    weights = np.exp(-cdist(scores, scores, "sqeuclidean") / (2 * 0.4**2))
    ours = GRNN(n_components=3, sigma=0.4, cv="loo").fit(X, y)
    np.testing.assert_allclose(ours.predict(X), weights @ y / weights.sum(axis=1))
    np.fill_diagonal(weights, 0)
    assert ours.rmsecv_ == pytest.approx(rmse(weights @ y / weights.sum(axis=1) - y), rel=1e-5)
    assert np.isclose(ours.predict(1e4 * X[:1]), y).any()


def test_one_factor_gives_ridge_on_every_number_of_hidden_units():
    X, y = curved(40, 12)
    found = nested_predictions(
        X[:30], y[:30, None], X[30:], np.array([0.1, 5]), np.array([2, 7, 12])
    )
    for alpha, by_size in zip([0.1, 5], found, strict=True):
        for size, predicted in zip([2, 7, 12], by_size, strict=True):
            theirs = linear_model.Ridge(alpha).fit(X[:30, :size], y[:30])
            np.testing.assert_allclose(predicted[:, 0], theirs.predict(X[30:, :size]))


@pytest.mark.parametrize("method", ["auto", "gp"])
def test_many_rows_at_once_are_predicted_as_a_few_are(tecator, method):
    operation = build(method).fit(tecator.X[:60], tecator.y[:60]).operation_
    few, many = operation.doubted(tecator.X), operation.doubted(np.tile(tecator.X, (3, 1)))
    pickle.dumps(operation)  # with what it has cached
    for own, repeated in zip(few, many, strict=True):
        np.testing.assert_allclose(repeated, np.tile(own, (3, 1)), rtol=1e-8, atol=1e-8)
