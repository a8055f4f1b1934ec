"""A Gaussian process on spectra: SiPLS made continuous, plus curvature.

Its kernel is a weighted sum of a linear kernel for each interval, a smooth kernel on the whole
spectrum, and an offset for each batch. The smooth one is taken through Nyström features.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from overtone import progress
from overtone.arrays import Floats, Indices
from overtone.engines import likelihood
from overtone.engines.kernels import typical_distance
from overtone.engines.pca import leading_axes
from overtone.runtime.expansions import Kernel, Sum, Variance
from overtone.runtime.operations import Affine, Composition, Operation, Scale

# Weights are learned from at most this many samples, and the model then solved on all.
MOST_LEARNING_ROWS = 1500
_PRIOR = (0.2, 0.04)
_ROUGH_LANDMARKS, _LANDMARKS, _LANDMARKS_ON_ALL = 32, 128, 1000
_SMOOTH_COMPONENTS = 32
_ROUGH_LENGTH, _LENGTHS = 2.0, (4.0, 1.25)  # of the smooth kernel, in median distances
_CHUNK = 2048


@dataclass(frozen=True)
class Observations:
    """Rows must be different samples: copies that share a lab value would drive the noise to 0."""

    X: Floats  # as many columns for each interval
    Y: Floats
    intervals: int
    probes: Floats  # a typical row, and then that row under each change that must not matter
    batches: tuple[Floats, ...] = ()  # for each kind of batch, each row's share in each one

    @cached_property
    def standardise(self) -> Scale:
        centre = self.X.mean(axis=0)
        size = np.sqrt(np.square(self.X - centre).sum() / len(self.X))
        return Scale(centre, np.full(1, 1 / size if size > 1e-12 * abs(centre).max() else 0))

    @cached_property
    def standard(self) -> Floats:
        """The rows, and then the probes."""
        return self.standardise(np.vstack([self.X, self.probes]))

    def drifts(self, probes: Floats) -> Floats:
        """From the probes' features. Each counts as if it had happened to every row."""
        return (probes[1:] - probes[:1]) * np.sqrt(len(self.X))

    def problem(self, linear: Floats, *others: Floats) -> likelihood.KernelProblem:
        """From each kernel's features of the rows and probes."""
        rows, features = len(self.X), np.hstack([linear, *others])
        sizes = [linear.shape[1] // self.intervals] * self.intervals
        sizes += [other.shape[1] for other in others]
        return likelihood.KernelProblem(
            features[:rows],
            self.Y,
            np.eye(len(sizes)).repeat(sizes, axis=1),
            self.intervals,
            np.ones(rows),
            _PRIOR,
            self.drifts(features[rows:]),
        )

    def curve(self, scores: Floats, landmarks: int, length: float) -> Kernel:
        """The smooth kernel's features, as a function of these scores of the rows and probes."""
        rows = len(self.X)
        distance = typical_distance(scores[learning_rows(rows, 100)])
        return nystrom(scores[learning_rows(rows, landmarks)], length * distance)


def nystrom(centres: Floats, length: float) -> Kernel:
    """Features whose products are the smooth kernel, exactly so among the centres."""
    kernel = Kernel(centres, (("matern", length, 1.0),), np.empty(0), np.zeros(1))
    factor = np.linalg.cholesky(kernel.matrix(centres) + 1e-10 * np.eye(len(centres)))
    return replace(kernel, weights=likelihood.inverse_of(factor).T)


@dataclass(frozen=True)
class Process:
    """A fit, with the maps from standardised rows to its smooth features."""

    seen: Observations
    fit: likelihood.KernelFit
    scores: Affine
    curve: Kernel
    length: float  # in median distances

    def robust(self, tolerance: float) -> "Process":
        return replace(self, fit=likelihood.made_robust(self.fit, tolerance))

    @property
    def _width(self) -> int:
        return self.seen.X.shape[1]

    @property
    def coefficients(self) -> Floats:
        """Of the linear part, on standardised rows."""
        return self.fit.coefficients[: self._width]

    def _operation(self, curve: Kernel, coefficients: Floats, offset: Floats) -> Operation:
        """Batches' offsets are left out, since a new batch's is unknown."""
        linear, smooth, _ = np.split(coefficients, [self._width, self._width + len(curve.centres)])
        bend = Composition((self.scores, replace(curve, weights=curve.weights @ smooth)))
        return Composition((self.seen.standardise, Sum((Affine(linear, offset), bend), (1.0, 1.0))))

    def predictor(self) -> Operation:
        """The posterior mean, given the rows that it learned from."""
        problem, coefficients = self.fit.problem, self.fit.coefficients
        left = problem.Y - problem.X @ coefficients
        return self._operation(self.curve, coefficients, np.average(left, 0, 1 / problem.noise))

    def doubt(self) -> Operation:
        """The linear part's predictive variance, against that for a held-out training row."""
        stretch, rows = self.fit.stretch[: self._width], len(self.seen.X)
        products = self.fit.problem.products[0][: self._width, : self._width]
        precision = products * stretch * stretch[:, None] + np.eye(self._width)
        root = (likelihood.inverse_of(np.linalg.cholesky(precision)) * stretch).T
        whitened = self.fit.problem.evened[0][:rows, : self._width] @ root
        hats = np.vecdot(whitened, whitened)
        typical = float(np.mean(1 / np.maximum(1 - 1 / rows - hats, 1e-3)))
        return Composition((self.seen.standardise, Variance(root.astype(np.float32), typical)))

    def predictor_on_all(self, view: Operation, X: Floats, Y: Floats, robust: bool) -> Operation:
        """The posterior mean given any number of rows, in time and memory that grow linearly."""
        seen, width = self.seen, self._width
        landmarks = seen.standardise(view(X[learning_rows(len(X), _LANDMARKS_ON_ALL)]))
        curve = nystrom(self.scores(landmarks), self.curve.terms[0][1])
        stretch = np.pad(self.fit.stretch[: width + 1], (0, len(landmarks) - 1), "edge")

        def features(viewed: Floats) -> Floats:
            progress.checkpoint()
            standard = seen.standardise(viewed)
            return np.hstack([standard, curve.matrix(self.scores(standard)) @ curve.weights])

        def moments(rows: Indices, weights: Floats) -> Floats:
            total = np.zeros(1)
            for at in range(0, len(rows), _CHUNK):
                some = rows[at : at + _CHUNK]
                own = features(view(X[some])) * stretch
                block = np.column_stack([own, np.ones(len(some)), Y[some]])
                block *= np.sqrt(weights[at : at + _CHUNK, None])
                total = total + block.T @ block
            return total

        drifts = seen.drifts(features(seen.probes)) * stretch * np.sqrt(len(X) / len(seen.X))
        prior = np.pad(np.eye(len(stretch)) + drifts.T @ drifts, (0, 1))

        def solved(sums: Floats) -> Operation:
            size = len(prior)
            factor = cho_factor(sums[:size, :size] + prior, check_finite=False)
            solution = cho_solve(factor, sums[:size, size:])
            return self._operation(curve, stretch[:, None] * solution[:-1], solution[-1])

        sums = moments(np.arange(len(X)), np.ones(len(X)))
        plain = solved(sums)
        if robust:
            chunks = [plain(view(X[at : at + _CHUNK])) for at in range(0, len(X), _CHUNK)]
            residuals = Y - np.vstack(chunks)
            usual = np.median(self.fit.held_out[1]) * np.ones(len(X))
            extra = likelihood.extra_noise(residuals, usual, self.fit.scale)
            if extra.any():
                outliers = np.flatnonzero(extra)
                return solved(sums - moments(outliers, (extra / (1 + extra))[outliers]))
        return plain


def sketch(seen: Observations, tolerance: float, components: int = 5) -> likelihood.KernelFit:
    """A fit on each interval's first `components`: enough to rank views, and to start from."""
    standard = seen.standard
    largest = standard.reshape(len(standard), seen.intervals, -1)[:, :, :components]
    linear = largest.reshape(len(standard), -1)
    problem = seen.problem(linear, seen.curve(linear, _ROUGH_LANDMARKS, _ROUGH_LENGTH)(linear))
    return likelihood.optimised(likelihood.best_ridge(problem), tolerance)


def learn(seen: Observations, rough: likelihood.KernelFit, tolerance: float) -> Process:
    """The full fit, from a sketch of it, with the likelier of a long and a short smooth kernel."""
    fits = [_learn(seen, rough, tolerance, length, rough.problem.noise) for length in _LENGTHS]
    return max(fits, key=lambda one: one.fit.log_marginal_likelihood)


def learn_like(
    leader: Process, seen: Observations, rough: likelihood.KernelFit, tolerance: float
) -> Process:
    """The same for another view of the samples, with the leader's length and rows' noise."""
    return _learn(seen, rough, tolerance, leader.length, leader.fit.problem.noise)


def _learn(
    seen: Observations, rough: likelihood.KernelFit, tolerance: float, length: float, noise: Floats
) -> Process:
    standard, (rows, width), intervals = seen.standard, seen.X.shape, seen.intervals
    # Distances lean towards the bands that matter. All the way, they would overfit.
    metric = np.exp((rough.theta[:intervals] - rough.theta[:intervals].max()) / 4)
    metric = metric.repeat(width // intervals)
    axes = leading_axes(standard[:rows] * metric, min(_SMOOTH_COMPONENTS, width, max(rows - 1, 1)))
    scores = Affine(metric[:, None] * axes, np.zeros(1))
    scored = scores(standard)
    curve = seen.curve(scored, _LANDMARKS, length)
    offsets = [np.pad(b - b.mean(axis=0), ((0, len(seen.probes)), (0, 0))) for b in seen.batches]
    problem = replace(seen.problem(standard, curve(scored), *offsets), noise=noise)
    theta, centre = (np.pad(A, (0, len(offsets))) for A in (rough.theta, rough.centre))
    start = problem.at(theta, centre)
    if np.isinf(start.cost):  # the added features took it beyond double precision
        start = likelihood.best_ridge(problem)
    return Process(seen, likelihood.optimised(start, tolerance), scores, curve, length)


def learning_rows(rows: int, most: int = MOST_LEARNING_ROWS) -> Indices:
    """All rows or, of many, a fixed random few: every k-th could follow a pattern in the file."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
