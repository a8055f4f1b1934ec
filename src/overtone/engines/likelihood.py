"""Fitting the weights of a sum of kernels by restricted maximum likelihood.

The covariance is scale × (Σ linear interval kernels + Σ smooth kernels + noise), with a free
intercept: with a fixed one, the null direction of centred spectra would pass for a perfect fit.
The scale is solved for, and the log weights θ take Newton steps on the average information
matrix (Gilmour, Thompson and Cullis 1995), of which half a dozen are usually enough.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri

from overtone import progress
from overtone.arrays import Floats, Indices
from overtone.engines.ridge import RidgeSolver

_MOST_SIGNAL = 1e12  # over the noise, beyond which the Cholesky factor loses its precision
_LONGEST_STEP = 3.0
_SMOOTH_PRIOR = 0.02
_GROSS = 2  # outliers that raise the scale this many times
_OUTLYING = 4  # a squared held-out residual, in variances, beyond which noise is added


@dataclass(frozen=True)
class KernelProblem:
    """X is centred, with a mean squared length of 1."""

    X: Floats
    Y: Floats
    edges: Indices  # of the intervals
    smooth: Floats  # (kernels, rows, rows)
    noise: Floats  # each row's, at least 1
    prior: tuple[float, float]  # the pull of an interval's θ towards its neighbours', and the mean

    @cached_property
    def members(self) -> Floats:
        """Of shape (intervals, columns): 1 where the column is in the interval."""
        return np.eye(len(self.edges) - 1).repeat(np.diff(self.edges), axis=1)

    @cached_property
    def precision(self) -> Floats:
        """Of the prior on θ."""
        count = len(self.edges) - 1
        steps = np.diff(np.eye(count), axis=0)
        precision = _SMOOTH_PRIOR * np.eye(count + len(self.smooth))
        level = 1e-3 / count**2  # all but free
        precision[:count, :count] = (
            self.prior[0] * steps.T @ steps + self.prior[1] * (np.eye(count) - 1 / count) + level
        )
        return precision


class KernelFit:
    """The process at one θ. `centre` is the prior's mean."""

    def __init__(self, problem: KernelProblem, theta: Floats, centre: Floats) -> None:
        self.problem, self.theta, self.centre = problem, theta, centre
        (rows, outputs), count = problem.Y.shape, len(problem.edges) - 1
        sizes = np.exp(theta)
        self.weights, self.shares = sizes[:count] @ problem.members, sizes[count:]
        self.scaled = problem.X * np.sqrt(self.weights)
        kernel = self.scaled @ self.scaled.T
        kernel += (self.shares @ problem.smooth.reshape(len(self.shares), -1)).reshape(rows, rows)
        self.cost = np.inf
        if np.trace(kernel) > _MOST_SIGNAL:
            return
        kernel.flat[:: rows + 1] += problem.noise
        factor = np.linalg.cholesky(kernel)
        log_determinant = 2 * np.log(factor.diagonal()).sum()
        # rootᵀ root is P, the inverse covariance with the intercept projected out. Duals are Py.
        self.root = dtrtri(factor.T, overwrite_c=True)[0].T
        ones = self.root.sum(axis=1)
        mean_weights = ones @ self.root / (ones @ ones)
        self.root -= ones[:, None] * mean_weights
        self.intercept, self.whitened = mean_weights @ problem.Y, self.root @ problem.Y
        self.duals = self.root.T @ self.whitened
        self.scale = max(np.vdot(self.whitened, self.whitened), 1e-300) / (outputs * (rows - 1))
        deviance = (rows - 1) * np.log(self.scale) + log_determinant + np.log(ones @ ones / rows)
        self.misfit = outputs * deviance / 2  # minus the log likelihood, but for a constant
        self.cost = self.misfit + (theta - centre) @ problem.precision @ (theta - centre) / 2

    @cached_property
    def derivatives(self) -> tuple[Floats, Floats]:
        """The cost's gradient in θ, and the average information that stands for its Hessian.

        With Kᵢ the weighted kernel i, and the working variate qᵢ = KᵢPy, one output's misfit has
            gradient     (tr(PKᵢ) − yᵀPqᵢ / scale) / 2
            information  (qᵢᵀPqⱼ − yᵀPqᵢ yᵀPqⱼ / (scale × (rows − 1))) / (2 × scale)
        """
        problem, root, (rows, outputs) = self.problem, self.root, self.duals.shape
        whitened_X, coefficients = root @ self.scaled, self.duals.T @ self.scaled
        traces = np.append(
            problem.members @ np.einsum("ij,ij->j", whitened_X, whitened_X),
            self.shares * (problem.smooth.reshape(len(self.shares), -1) @ (root.T @ root).ravel()),
        )
        # The working variates, whitened so that a product through P is a plain inner product.
        linear = np.stack([(problem.members * one) @ whitened_X.T for one in coefficients], axis=2)
        smooth = root @ (problem.smooth @ self.duals * self.shares[:, None, None])
        variates = np.concatenate([linear, smooth]).reshape(len(self.theta), rows * outputs)
        yPq, qPq = variates @ self.whitened.ravel(), variates @ variates.T
        gradient = (outputs * traces - yPq / self.scale) / 2
        information = qPq - np.outer(yPq, yPq / self.scale) / (outputs * (rows - 1))
        prior = problem.precision
        return gradient + prior @ (self.theta - self.centre), information / (2 * self.scale) + prior

    @cached_property
    def held_out(self) -> tuple[Floats, Floats]:
        """Leave-one-out residuals, and their variances over `scale`, with θ held as it is."""
        variances = 1 / np.einsum("ij,ij->j", self.root, self.root)
        return self.duals * variances[:, None], variances

    @cached_property
    def log_marginal_likelihood(self) -> float:
        """The log likelihood with θ integrated out by Laplace's method, for each output."""
        posterior, prior = self.derivatives[1], self.problem.precision
        occam = np.linalg.slogdet(posterior).logabsdet - np.linalg.slogdet(prior).logabsdet
        return -(self.cost + occam / 2) / self.duals.shape[1]


def optimised(
    problem: KernelProblem, start: KernelFit | None = None, tolerance: float = 0.02
) -> KernelFit:
    """From an earlier fit's θ, or else from the best plain ridge."""
    centre = _ridge_start(problem) if start is None else start.centre
    fit, damping = KernelFit(problem, centre if start is None else start.theta, centre), 0.1
    for _ in range(40):
        progress.checkpoint()
        gradient, information = fit.derivatives
        for _ in range(8):
            step = np.linalg.solve(information + damping * np.eye(len(gradient)), -gradient)
            if -gradient @ step < tolerance:
                return fit
            step *= min(1, _LONGEST_STEP / abs(step).max())
            trial = KernelFit(problem, fit.theta + step, centre)
            if trial.cost < fit.cost:
                break
            damping = 5 * damping + 0.05
        else:
            break
        gain, fit, damping = fit.cost - trial.cost, trial, damping / 3
        if gain < tolerance:
            break
    return fit


def _ridge_start(problem: KernelProblem) -> Floats:
    weights = problem.noise**-0.5
    X = (problem.X - weights**2 @ problem.X / (weights @ weights)) * weights[:, None]
    Y = (problem.Y - weights**2 @ problem.Y / (weights @ weights)) * weights[:, None]
    ridge, logs = RidgeSolver.of_columns(X), np.arange(-4.0, 19)
    energies = np.square(ridge.vectors.T @ Y).sum(axis=1)
    unexplained = max(np.vdot(Y, Y) - energies.sum(), 1e-300)
    variances = 1 + np.exp(logs)[:, None] * ridge.values
    squares = unexplained + (1 / variances) @ energies
    costs = (len(X) - 1) * np.log(squares) + np.log(variances).sum(axis=1)
    linear = np.full(len(problem.edges) - 1, logs[costs.argmin()])
    return np.append(linear, np.zeros(len(problem.smooth)))


def extra_noise(residuals: Floats, variances: Floats, scale: float) -> Floats:
    """What each row's noise must gain for its residual to be no outlier."""
    return np.maximum(np.square(residuals).mean(axis=1) / (_OUTLYING * scale) - variances, 0)


def made_robust(fit: KernelFit) -> KernelFit:
    """Gives more noise to rows that the others predict badly, so a mistyped value weighs little."""
    for _ in range(8):
        residuals, variances = fit.held_out
        noise = 1 + extra_noise(residuals, variances - (fit.problem.noise - 1), fit.scale)
        problem = replace(fit.problem, noise=noise)
        if KernelFit(problem, fit.theta, fit.centre).scale > fit.scale / _GROSS:
            return optimised(problem, fit)
        # Errors so gross have spoiled θ too, and may hide smaller ones: start again.
        fit = optimised(problem)
    return fit
