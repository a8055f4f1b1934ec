"""A Gaussian process on spectra: SiPLS made continuous, plus curvature.

Its kernel is a weighted sum of one linear kernel for each interval, and three smooth kernels on
the whole spectrum.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from overtone import progress
from overtone.arrays import Floats, Indices
from overtone.engines import likelihood
from overtone.engines.kernels import median_distance
from overtone.engines.pca import principal
from overtone.runtime.expansions import KERNELS, Kernel, Leverage, Sum, squared_distances
from overtone.runtime.operations import Affine, Composition, Operation, Scale

# Weights are learned from at most this many samples, and the model then solved on all.
MOST_LEARNING_ROWS = 500
SHARP_PRIOR, BROAD_PRIOR = (0.12, 0.05), (0.5, 0.01)
_SMOOTH = (("matern", 1), ("matern", 4), ("rbf", 2))  # lengths are in median distances
_SMOOTH_COMPONENTS = 40
_LEVERAGE_COMPONENTS = 60
_LANDMARKS = 1000
_MOST_LINEAR_FEATURES = 1500
_CHUNK = 2048


@dataclass(frozen=True)
class Process:
    """A fit, with the maps from spectra to its inputs."""

    fit: likelihood.KernelFit
    standardise: Scale
    scores: Affine  # of the standardised spectra, for the smooth kernels
    distance: float

    def refitted(self, prior: tuple[float, float]) -> "Process":
        problem = replace(self.fit.problem, prior=prior)
        return replace(self, fit=likelihood.optimised(problem, self.fit))

    def robust(self) -> "Process":
        return replace(self, fit=likelihood.made_robust(self.fit))

    def _terms(self) -> tuple[tuple[str, float, float], ...]:
        pairs = zip(_SMOOTH, self.fit.shares.tolist(), strict=True)
        return tuple((name, length * self.distance, share) for (name, length), share in pairs)

    def _operation(
        self, coefficients: Floats, centres: Floats, duals: Floats, offset: Floats
    ) -> Operation:
        curve = Composition(
            (self.scores, Kernel(centres, self._terms(), duals, np.zeros_like(offset)))
        )
        return Composition(
            (self.standardise, Sum((Affine(coefficients, offset), curve), (1.0, 1.0)))
        )

    @property
    def coefficients(self) -> Floats:
        """Of the linear part, on standardised spectra."""
        return self.fit.weights[:, None] * (self.fit.problem.X.T @ self.fit.duals)

    def predictor(self) -> Operation:
        """The posterior mean, given the rows that it learned from."""
        fit = self.fit
        return self._operation(
            self.coefficients, self.scores(fit.problem.X), fit.duals, fit.intercept
        )

    def leverage(self) -> Leverage:
        """How uncertain the linear part is for a spectrum, against a held-out training one."""
        scaled, stretch = self.fit.scaled, np.sqrt(self.fit.weights)
        pca = principal(scaled, _LEVERAGE_COMPONENTS, precise=False)
        energies = pca.variances * (len(scaled) - 1)
        axes, energies = pca.axes[energies > 0.05], energies[energies > 0.05]
        hats = 1 / len(scaled) + np.square(scaled @ axes.T) @ (1 / (energies + 1))
        directions = axes.T * np.sqrt(energies / (energies + 1))
        scale = Scale(self.standardise.centre, self.standardise.factor * stretch)
        return Leverage(scale, directions, float(np.mean(1 / np.maximum(1 - hats, 1e-12))))

    def predictor_on_all(self, view: Operation, X: Floats, Y: Floats, robust: bool) -> Operation:
        """The posterior mean given any number of rows, in time and memory that grow linearly.

        It is ridge regression on the scaled spectrum and on Nyström features of the smooth kernels.
        """
        stretch = np.sqrt(self.fit.weights)
        sample = self.standardise(view(X[learning_rows(len(X), _LANDMARKS)]))
        landmarks = self.scores(sample)
        axes = None
        if len(stretch) > _MOST_LINEAR_FEATURES:
            axes = principal(sample * stretch, _LANDMARKS).axes.T
        smooth = Kernel(landmarks, self._terms(), np.empty(0), np.empty(0))
        gram = smooth.matrix(landmarks)
        # Rounding grows with the kernel's weight, and the jitter with it.
        whiten = np.linalg.inv(np.linalg.cholesky(gram + 1e-10 * gram[0, 0] * np.eye(len(gram)))).T

        def features(rows: Indices) -> Floats:
            progress.checkpoint()
            standard = self.standardise(view(X[rows]))
            linear = standard * stretch if axes is None else standard * stretch @ axes
            return np.column_stack(
                [linear, smooth.matrix(self.scores(standard)) @ whiten, np.ones(len(rows))]
            )

        def moments(rows: Indices, weights: Floats) -> Floats:
            total = np.zeros(1)
            for at in range(0, len(rows), _CHUNK):
                chunk = slice(at, at + _CHUNK)
                block = np.hstack([features(rows[chunk]), Y[rows[chunk]]])
                block *= np.sqrt(weights[chunk, None])
                total = total + block.T @ block
            return total

        def solved(sums: Floats) -> Operation:
            size = len(sums) - Y.shape[1]
            penalised = sums[:size, :size] + np.diag(np.append(np.ones(size - 1), 0))
            solution = cho_solve(cho_factor(penalised, check_finite=False), sums[:size, size:])
            linear, curve, offset = np.split(solution, [size - 1 - len(gram), size - 1])
            coefficients = stretch[:, None] * (linear if axes is None else axes @ linear)
            return self._operation(coefficients, landmarks, whiten @ curve, offset[0])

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


def learn(X: Floats, Y: Floats, edges: Indices, tolerance: float = 0.02) -> Process:
    """Rows must be different samples: copies that share a lab value would drive the noise to 0."""
    centre = X.mean(axis=0)
    size = np.sqrt(np.square(X - centre).sum() / len(X))
    standardise = Scale(centre, np.full(1, 1 / size if size > 1e-12 * abs(centre).max() else 0))
    X = standardise(X)
    scores = principal(X, _SMOOTH_COMPONENTS, precise=False).scores()
    squares = squared_distances(scores(X), scores(X))
    distance = median_distance(squares)
    smooth = np.array(
        [KERNELS[name](squares / (length * distance) ** 2) for name, length in _SMOOTH]
    )
    problem = likelihood.KernelProblem(X, Y, edges, smooth, np.ones(len(X)), SHARP_PRIOR)
    return Process(
        likelihood.optimised(problem, tolerance=tolerance), standardise, scores, distance
    )


def learning_rows(rows: int, most: int = MOST_LEARNING_ROWS) -> Indices:
    """All rows or, of many, a fixed random few: every k-th could follow a pattern in the file."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
