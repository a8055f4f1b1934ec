from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.linalg import null_space

from overtone.engines import likelihood, process
from overtone.engines.bands import bands_of
from overtone.runtime.operations import Composition

FORMS = pytest.mark.parametrize("form", [likelihood.RowFit, likelihood.FeatureFit])


def learned(outputs=1, rows=40):
    random = np.random.default_rng(outputs)
    X = random.normal(size=(rows, 12))
    Y = X[:, :outputs] + np.sin(X[:, 1:2]) + random.normal(0, 0.2, (rows, outputs)) + 3
    seen = process.Observations(X, Y, 3, random.normal(0, 0.05, (3, 12)))
    return process.learn(seen, process.sketch(seen, 1e-7), 1e-7), X, Y


def uneven(fit):
    return replace(fit.problem, noise=np.linspace(1, 4, 40))


def covariance(problem, theta):
    """With the prior on the coefficients conditioned on the drifts."""
    precision = np.diag(1 / (np.exp(theta) @ problem.members)) + problem.drifts.T @ problem.drifts
    return problem.X @ np.linalg.solve(precision, problem.X.T) + np.diag(problem.noise)


def kriged(K, Y, known):
    """The best linear prediction of every row from those known, under a free intercept."""
    ones = np.ones((known.sum(), 1))
    system = np.block([[K[known][:, known], ones], [ones.T, 0]])
    solution = np.linalg.solve(system, np.append(Y[known], 0))
    return K[:, known] @ solution[:-1] + solution[-1], solution[:-1]


@FORMS
@pytest.mark.parametrize("outputs", [1, 3])
def test_the_misfit_is_the_likelihood_of_contrasts_and_its_gradient_is_right(form, outputs):
    fit, contrasts = learned(outputs)[0].fit, null_space(np.ones((1, 40)))
    problem, theta = uneven(fit), fit.theta + np.linspace(-1, 1, 4)

    def at(theta):
        return form(problem, theta, fit.centre)

    def log_likelihood(theta):
        spread = at(theta).scale * contrasts.T @ covariance(problem, theta) @ contrasts
        return stats.multivariate_normal(cov=spread).logpdf(problem.Y.T @ contrasts).sum()

    gain = log_likelihood(fit.theta) - log_likelihood(theta)
    assert at(theta).misfit - at(fit.theta).misfit == pytest.approx(gain)
    numeric = optimize.approx_fprime(theta, lambda theta: at(theta).cost, 1e-6)
    np.testing.assert_allclose(at(theta).derivatives[0], numeric, atol=1e-4)
    best = optimize.minimize(lambda theta: at(theta).cost, fit.centre).fun
    assert likelihood.optimised(at(theta), 1e-7).cost < best + 1e-3


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_both_forms_have_the_same_information(outputs):
    fit = learned(outputs)[0].fit
    by_rows, by_features = (
        form(fit.problem, fit.theta, fit.centre).derivatives[1]
        for form in (likelihood.RowFit, likelihood.FeatureFit)
    )
    np.testing.assert_allclose(by_rows, by_features, atol=1e-7)


@FORMS
def test_predictions_and_held_out_residuals_are_those_of_kriging(form):
    fitted, X, Y = learned()
    fit = form(uneven(fitted.fit), fitted.fit.theta, fitted.fit.centre)
    K = covariance(fit.problem, fit.theta)
    with_noise, duals = kriged(K, Y, np.ones(40, bool))
    expected = with_noise - fit.problem.noise * duals
    np.testing.assert_allclose(replace(fitted, fit=fit).predictor()(X)[:, 0], expected)
    held_out = [Y[row, 0] - kriged(K, Y, np.arange(40) != row)[0][row] for row in range(40)]
    np.testing.assert_allclose(fit.held_out[0][:, 0], held_out)


def test_the_form_for_many_rows_gives_the_same_model():
    fitted, X, Y = learned(2)
    on_all = fitted.predictor_on_all(Composition(), X, Y, robust=False)
    np.testing.assert_allclose(on_all(X + 0.3), fitted.predictor()(X + 0.3), atol=1e-5)


def test_doubt_is_ridges_predictive_variance():
    fitted, X, _ = learned()
    problem, doubt = fitted.fit.problem, fitted.doubt()
    rows, new = np.vstack([problem.X, problem.drifts])[:, :12], fitted.seen.standardise(3 * X[:5])
    precision = rows.T @ rows + np.diag(1 / fitted.fit.weights[:12])
    expected = 1 + np.vecdot(new @ np.linalg.inv(precision), new)
    found = doubt(3 * X[:5])[:, 0] * doubt.operations[-1].typical
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_band_scores_keep_what_each_intervals_first_components_do():
    X = np.random.default_rng(0).normal(size=(50, 61)).cumsum(axis=1)
    edges = np.array([0, 21, 41, 61])
    kept = bands_of(X, edges).scores(X - X.mean(axis=0)).reshape(50, 3, 8)
    for own, block in zip(kept.swapaxes(0, 1), np.split(X, edges[1:-1], axis=1), strict=True):
        energies = np.linalg.svdvals(block - block.mean(axis=0)) ** 2
        lost = energies.sum() - np.square(own).sum()
        assert energies[8:].sum() <= lost < 1.1 * energies[8:].sum()
