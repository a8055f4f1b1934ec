import numpy as np
import pytest
from scipy import optimize, stats
from scipy.linalg import null_space

from overtone.engines import likelihood, process
from overtone.runtime.operations import Composition

EDGES = np.array([0, 4, 8, 12])


def learned(outputs=1, rows=40):
    random = np.random.default_rng(outputs)
    X = random.normal(size=(rows, 12))
    Y = X[:, :outputs] + np.sin(X[:, 1:2]) + random.normal(0, 0.2, (rows, outputs)) + 3
    return process.learn(X, Y, EDGES, tolerance=1e-7), X, Y


def covariance(fit, theta):
    X, weights = fit.problem.X, np.exp(theta)
    smooth = np.tensordot(weights[3:], fit.problem.smooth, 1)
    return X * weights[:3].repeat(4) @ X.T + smooth + np.diag(fit.problem.noise)


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_misfit_is_the_likelihood_of_contrasts_and_its_gradient_is_right(outputs):
    fit, contrasts = learned(outputs)[0].fit, null_space(np.ones((1, 40)))
    theta = fit.theta + np.linspace(-1, 1, 6)

    def at(theta):
        return likelihood.KernelFit(fit.problem, theta, fit.centre)

    def log_likelihood(theta):
        spread = at(theta).scale * contrasts.T @ covariance(fit, theta) @ contrasts
        return stats.multivariate_normal(cov=spread).logpdf(fit.problem.Y.T @ contrasts).sum()

    gain = log_likelihood(fit.theta) - log_likelihood(theta)
    assert at(theta).misfit - fit.misfit == pytest.approx(gain)
    numeric = optimize.approx_fprime(theta, lambda theta: at(theta).cost, 1e-6)
    np.testing.assert_allclose(at(theta).derivatives[0], numeric, atol=1e-4)
    assert fit.cost < optimize.minimize(lambda theta: at(theta).cost, fit.centre).fun + 1e-3


def test_predictions_and_held_out_residuals_are_those_of_kriging():
    fitted, X, Y = learned()
    K = covariance(fitted.fit, fitted.fit.theta)

    def kriged(known):
        ones = np.ones((known.sum(), 1))
        system = np.block([[K[known][:, known], ones], [ones.T, 0]])
        solution = np.linalg.solve(system, np.append(Y[known], 0))
        return (K - np.eye(40))[:, known] @ solution[:-1] + solution[-1]

    np.testing.assert_allclose(fitted.predictor()(X)[:, 0], kriged(np.ones(40, bool)))
    held_out = [Y[row, 0] - kriged(np.arange(40) != row)[row] for row in range(40)]
    np.testing.assert_allclose(fitted.fit.held_out[0][:, 0], held_out)


def test_the_form_for_many_rows_gives_the_same_model():
    fitted, X, Y = learned(2)
    on_all = fitted.predictor_on_all(Composition(), X, Y, robust=False)
    np.testing.assert_allclose(on_all(X + 0.3), fitted.predictor()(X + 0.3), atol=1e-5)


def test_leverage_is_ridges_predictive_variance():
    fitted, X, _ = learned()
    Z, leverage = fitted.fit.scaled, fitted.leverage()
    new = leverage.scale(3 * X[:5])
    expected = 1 + np.vecdot(new @ np.linalg.inv(Z.T @ Z + np.eye(12)), new)
    np.testing.assert_allclose(leverage(3 * X[:5])[:, 0] * leverage.typical, expected, rtol=0.02)
