"""Fitting the weights of a sum of kernels by restricted maximum likelihood.

Each kernel is given by its features. The covariance is scale × (Σ weight × kernel + noise), with a
free intercept: with a fixed one, the null direction of centred spectra would pass for a perfect
fit. The scale is solved for, and the log weights θ take Newton steps on the average information
matrix (Gilmour, Thompson and Cullis 1995), of which half a dozen are usually enough.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from overtone import progress
from overtone.arrays import Floats

_MOST_SIGNAL = 1e12  # over the noise, beyond which the Cholesky factor loses its precision
_LONGEST_STEP = 3.0
_FAINT_PRIOR = 0.02
_GROSS = 2  # outliers that raise the scale this many times
_OUTLYING = 4  # a squared held-out residual, in variances, beyond which noise is added
_FIRST_LEVEL, _LEVEL_STEP, _LEVELS = 7.0, 3.0, (-5.0, 19.0)
_WORTH_A_LEVEL = 1.0  # in log likelihood; where it levels off, the noise would be lost for good
_SMALL_TRIANGLE = 64
_ROWS_A_FEATURE = 0.6  # with fewer, it is cheaper to work on the rows


@dataclass(frozen=True)
class KernelProblem:
    """The first kernels are the intervals', whose features have a mean squared length of 1."""

    X: Floats
    Y: Floats
    members: Floats  # (kernels, features): 1 where the feature is the kernel's
    intervals: int
    noise: Floats  # each row's, at least 1
    prior: tuple[float, float]  # the pull of an interval's θ towards its neighbours', and the mean
    drifts: Floats  # changes of X whose effect is held near 0, as firmly as a row is fitted

    @property
    def precision(self) -> Floats:
        """Of the prior on θ."""
        return _precision(len(self.members), self.intervals, self.prior)

    @cached_property
    def energies(self) -> Floats:
        return np.einsum("ij,ij->j", self.X, self.X) + np.square(self.drifts).sum(axis=0)

    @cached_property
    def evened(self) -> tuple[Floats, Floats]:
        """X and Y with equal noise in every row, and the intercept projected out; then drifts."""
        weights = 1 / self.noise
        roots, shares = np.sqrt(weights)[:, None], weights / weights.sum()
        X = np.vstack([self.X, self.drifts])
        Y = np.vstack([self.Y, np.zeros((len(self.drifts), self.Y.shape[1]))])
        for rows in (X[: len(roots)], Y[: len(roots)]):
            rows -= shares @ rows
            rows *= roots
        return X, Y

    @cached_property
    def products(self) -> tuple[Floats, Floats]:
        X, Y = self.evened
        return X.T @ X, X.T @ Y

    def at(self, theta: Floats, centre: Floats) -> "KernelFit":
        """The fit at θ, in the cheaper of its two forms."""
        rows, features = self.X.shape
        form = RowFit if rows < _ROWS_A_FEATURE * features else FeatureFit
        return form(self, theta, centre)


@cache
def _precision(kernels: int, intervals: int, prior: tuple[float, float]) -> Floats:
    steps, precision = np.diff(np.eye(intervals), axis=0), _FAINT_PRIOR * np.eye(kernels)
    level = 1e-3 / intervals**2  # all but free
    precision[:intervals, :intervals] = (
        prior[0] * steps.T @ steps + prior[1] * (np.eye(intervals) - 1 / intervals) + level
    )
    return precision


def _factor_of(square: Floats) -> Floats:
    """The lower Cholesky factor, in the square's place: copies take as long as the work."""
    upper, failed = dpotrf(square.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite")
    return upper.T


def inverse_of(lower: Floats) -> Floats:
    """Of a Cholesky factor, by halves: products outrun LAPACK here, and let other threads run."""
    if len(lower) <= _SMALL_TRIANGLE:
        return dtrtri(lower.T)[0].T
    half, inverse = len(lower) // 2, np.zeros(lower.shape)
    first = inverse[:half, :half] = inverse_of(lower[:half, :half])
    second = inverse[half:, half:] = inverse_of(lower[half:, half:])
    inverse[half:, :half] = -second @ (lower[half:, :half] @ first)
    return inverse


class KernelFit(ABC):
    """The process at one θ. `centre` is the prior's mean.

    With Z the evened features times their prior deviations, P is (I + ZZᵀ)⁻¹.
    """

    def __init__(self, problem: KernelProblem, theta: Floats, centre: Floats) -> None:
        self.problem, self.theta, self.centre, self.cost = problem, theta, centre, np.inf
        self.weights = np.exp(theta) @ problem.members
        self.stretch = np.sqrt(self.weights)
        if self.weights @ problem.energies > _MOST_SIGNAL:
            return
        square = self._square()
        square.flat[:: len(square) + 1] += 1
        self.factor = _factor_of(square)
        self.effects, self.residuals = self._solve()
        (rows, outputs), precisions = problem.Y.shape, 1 / problem.noise
        squares = np.vdot(self.effects, self.effects) + np.vdot(self.residuals, self.residuals)
        self.scale = max(squares, 1e-300) / (outputs * (rows - 1))
        log_determinant = 2 * np.log(self.factor.diagonal()).sum() - np.log(precisions).sum()
        # The drifts are part of the prior, so the likelihood is conditional on them.
        drifts = problem.drifts * self.stretch
        factor = np.linalg.cholesky(drifts @ drifts.T + np.eye(len(drifts)))
        self._drifts = factor, drifts
        log_determinant -= 2 * np.log(factor.diagonal()).sum()
        deviance = (rows - 1) * np.log(self.scale) + log_determinant + np.log(precisions.mean())
        self.misfit = outputs * deviance / 2  # minus the log likelihood, but for a constant
        self.cost = self.misfit + (theta - centre) @ problem.precision @ (theta - centre) / 2

    @abstractmethod
    def _square(self) -> Floats:
        """ZZᵀ or ZᵀZ."""

    @abstractmethod
    def _solve(self) -> tuple[Floats, Floats]:
        """ZᵀPY and PY."""

    @abstractmethod
    def _moments(self, members: Floats) -> tuple[Floats, Floats]:
        """The diagonal of ZᵀPZ, and qᵢᵀPqⱼ summed over the outputs."""

    @abstractmethod
    def _unexplained(self) -> Floats:
        """The diagonal of P."""

    @property
    def coefficients(self) -> Floats:
        return self.stretch[:, None] * self.effects

    @cached_property
    def derivatives(self) -> tuple[Floats, Floats]:
        """The cost's gradient in θ, and the average information that stands for its Hessian.

        With Kᵢ the weighted kernel i, and the working variate qᵢ = KᵢPy, one output's misfit has
            gradient     (tr(PKᵢ) − yᵀPqᵢ / scale) / 2
            information  (qᵢᵀPqⱼ − yᵀPqᵢ yᵀPqⱼ / (scale × (rows − 1))) / (2 × scale)
        """
        problem, (rows, outputs) = self.problem, self.problem.Y.shape
        members = problem.members
        known, qPq = self._moments(members)
        known -= np.square(np.linalg.solve(*self._drifts)).sum(axis=0)
        yPq = members @ np.vecdot(self.effects, self.effects)
        gradient = (outputs * members @ known - yPq / self.scale) / 2
        information = qPq - np.outer(yPq, yPq / self.scale) / (outputs * (rows - 1))
        prior = problem.precision
        return gradient + prior @ (self.theta - self.centre), information / (2 * self.scale) + prior

    @cached_property
    def held_out(self) -> tuple[Floats, Floats]:
        """Leave-one-out residuals, and their variances over `scale`, with θ held as it is."""
        noise, rows = self.problem.noise, len(self.problem.noise)
        left = self._unexplained()[:rows] - 1 / noise / (1 / noise).sum()
        left = np.maximum(left, 1 / _MOST_SIGNAL)
        return self.residuals[:rows] * (np.sqrt(noise) / left)[:, None], noise / left

    @cached_property
    def log_marginal_likelihood(self) -> float:
        """The log likelihood with θ integrated out by Laplace's method, for each output."""
        posterior, prior = self.derivatives[1], self.problem.precision
        occam = np.linalg.slogdet(posterior).logabsdet - np.linalg.slogdet(prior).logabsdet
        return -(self.cost + occam / 2) / self.residuals.shape[1]


class RowFit(KernelFit):
    """Through I + ZZᵀ, for few samples."""

    def _square(self) -> Floats:
        self._scaled = self.problem.evened[0] * self.stretch
        return self._scaled @ self._scaled.T

    def _solve(self) -> tuple[Floats, Floats]:
        residuals = dpotrs(self.factor.T, self.problem.evened[1])[0]
        return self._scaled.T @ residuals, residuals

    def _moments(self, members: Floats) -> tuple[Floats, Floats]:
        whitened = inverse_of(self.factor) @ self._scaled
        known = np.einsum("ij,ij->j", whitened, whitened)
        if self.effects.shape[1] > 2:
            return known, members @ (
                whitened.T @ whitened * (self.effects @ self.effects.T)
            ) @ members.T
        variates = np.hstack([members * one @ whitened.T for one in self.effects.T])
        return known, variates @ variates.T

    def _unexplained(self) -> Floats:
        return np.square(inverse_of(self.factor)).sum(axis=0)


class FeatureFit(KernelFit):
    """Through I + ZᵀZ, at a cost that hardly grows with the samples."""

    def _square(self) -> Floats:
        square = self.problem.products[0] * self.stretch
        square *= self.stretch[:, None]
        return square

    def _solve(self) -> tuple[Floats, Floats]:
        (X, Y), stretch = self.problem.evened, self.stretch[:, None]
        effects = dpotrs(self.factor.T, stretch * self.problem.products[1])[0]
        return effects, Y - X @ (stretch * effects)

    def _moments(self, members: Floats) -> tuple[Floats, Floats]:
        root = inverse_of(self.factor)  # ZᵀPZ is I − rootᵀ root
        known = 1 - np.einsum("ij,ij->j", root, root)
        if self.effects.shape[1] > 2:
            through = np.eye(len(root)) - root.T @ root
            return known, members @ (through * (self.effects @ self.effects.T)) @ members.T
        whole = np.hstack([members * one for one in self.effects.T])
        unknown = np.hstack([members * one @ root.T for one in self.effects.T])
        return known, whole @ whole.T - unknown @ unknown.T

    def _unexplained(self) -> Floats:
        whitened = self.problem.evened[0] @ (inverse_of(self.factor) * self.stretch).T
        return 1 - np.vecdot(whitened, whitened)


def optimised(fit: KernelFit, tolerance: float) -> KernelFit:
    """Until a step gains less than `tolerance` in log likelihood."""
    problem, damping = fit.problem, 0.1
    for _ in range(40):
        progress.checkpoint()
        gradient, information = fit.derivatives
        for _ in range(8):
            step = np.linalg.solve(information + damping * np.eye(len(gradient)), -gradient)
            if -gradient @ step < tolerance:
                return fit
            step *= min(1, _LONGEST_STEP / abs(step).max())
            trial = problem.at(fit.theta + step, fit.centre)
            if trial.cost < fit.cost:
                break
            damping = 5 * damping + 0.05
        else:
            break
        gain, fit, damping = fit.cost - trial.cost, trial, damping / 3
        if gain < tolerance:
            break
    return fit


def best_ridge(problem: KernelProblem) -> KernelFit:
    """Walks downhill, with one weight for all the intervals."""

    def at(level: float) -> KernelFit:
        theta = np.where(np.arange(len(problem.members)) < problem.intervals, level, 0)
        return problem.at(theta, theta)

    first = best = at(_FIRST_LEVEL)
    for step in (_LEVEL_STEP, -_LEVEL_STEP):
        while _LEVELS[0] <= best.theta[0] + step <= _LEVELS[1]:
            trial = at(best.theta[0] + step)
            if trial.cost > best.cost - _WORTH_A_LEVEL:
                break
            best = trial
        if best is not first:
            break
    return best


def extra_noise(residuals: Floats, variances: Floats, scale: float) -> Floats:
    """What each row's noise must gain for its residual to be no outlier."""
    return np.maximum(np.square(residuals).mean(axis=1) / (_OUTLYING * scale) - variances, 0)


def made_robust(fit: KernelFit, tolerance: float) -> KernelFit:
    """Gives more noise to rows that the others predict badly, so a mistyped value weighs little."""
    for _ in range(8):
        residuals, variances = fit.held_out
        noise = 1 + extra_noise(residuals, variances - (fit.problem.noise - 1), fit.scale)
        problem = replace(fit.problem, noise=noise)
        start = problem.at(fit.theta, fit.centre)
        if start.scale > fit.scale / _GROSS:
            return optimised(start, tolerance)
        # Errors so gross have spoiled θ too, and may hide smaller ones: start again.
        fit = optimised(best_ridge(problem), tolerance)
    return fit
