"""Ridge regression on columns or on a kernel: every penalty and fold from one decomposition."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from overtone.arrays import Floats, Indices

# Eigenvalues below this share of the largest are rounding error.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class RidgeSolver:
    """The centred kernel as `vectors @ diag(values) @ vectors.T`. The intercept has no penalty."""

    vectors: Floats
    values: Floats
    constant: Floats  # the intercept's column, of unit length

    @classmethod
    def of_kernel(cls, kernel: Floats) -> "RidgeSolver":
        means = kernel.mean(axis=0)
        values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
        real = values > _ROUNDING * max(values[-1], len(kernel) * abs(means.mean()))
        return cls(vectors[:, real], values[real], np.full(len(kernel), len(kernel) ** -0.5))

    @classmethod
    def of_columns(cls, X: Floats, weights: Floats | None = None) -> "RidgeSolver":
        """With `weights`, every row of Y must be scaled by the root of its own."""
        X, roots = X - np.average(X, 0, weights), np.ones(len(X))
        if weights is not None:
            roots = np.sqrt(weights)
            X *= roots[:, None]
        elif len(X) <= X.shape[1]:
            return cls.of_kernel(X @ X.T)
        is_wide = len(X) <= X.shape[1]
        values, axes = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
        real = values > _ROUNDING * values[-1]
        vectors = axes[:, real] if is_wide else X @ (axes[:, real] / np.sqrt(values[real]))
        return cls(vectors, values[real], roots / np.linalg.norm(roots))

    def duals(self, Y: Floats, penalty: float) -> Floats:
        """Weights of the training rows, which sum to zero."""
        projected = self.vectors.T @ self._centred(Y)
        return self._centred(self.vectors @ (projected / (self.values + penalty)[:, None]))

    def _centred(self, Y: Floats) -> Floats:
        return Y - np.outer(self.constant, self.constant @ Y)

    def held_out_residuals(self, Y: Floats, penalties: Floats, folds: Indices) -> Floats:
        """Of shape (penalties, rows, responses), as if each fold had been left out of the fit.

        With the hat matrix H, they are (I − H)⁻¹ on the fold's block times its fitted residuals.
        """
        vectors = np.column_stack([self.constant, self.vectors])
        kept = self.values / (self.values + penalties[:, None])
        kept = np.column_stack([np.ones(len(penalties)), kept])
        residuals = Y - np.tensordot(kept[:, None] * (Y.T @ vectors), vectors, (2, 1)).mT
        if folds.max() + 1 == len(Y):
            return residuals / (1 - kept @ np.square(vectors).T)[:, :, None]
        for fold in range(folds.max() + 1):
            rows = np.flatnonzero(folds == fold)
            block = vectors[rows]
            if len(rows) <= block.shape[1]:
                free = np.eye(len(rows)) - np.tensordot(kept[:, None] * block, block, (2, 1))
                residuals[:, rows] = np.linalg.solve(free, residuals[:, rows])
                continue
            overlap = block.T @ block  # by Woodbury's identity, where the fold is the larger
            for shares, fitted in zip(kept, residuals, strict=True):
                inner = np.diag(1 / shares) - overlap
                fitted[rows] += block @ np.linalg.solve(inner, block.T @ fitted[rows])
        return residuals


def nested_predictions(
    features: Floats, Y: Floats, held_out: Floats, penalties: Floats, sizes: Indices
) -> Floats:
    """Ridge on the first `size` features, of shape (penalties, sizes, held-out rows, responses).

    The Cholesky factor of a leading block is the leading block of the factor, so one serves all.
    """
    mean = features.mean(axis=0)
    centred = features - mean
    products = centred.T @ centred
    sides = np.column_stack([centred.T @ Y, (held_out - mean).T])
    starts, responses, result = np.append(0, sizes[:-1]), Y.shape[1], []
    for penalty in penalties:
        factor = cholesky(
            products + penalty * np.eye(len(products)), lower=True, check_finite=False
        )
        solved = solve_triangular(factor, sides, lower=True, check_finite=False)
        terms = solved[:, responses:, None] * solved[:, None, :responses]
        result.append(np.add.reduceat(terms, starts).cumsum(axis=0))
    return np.array(result) + Y.mean(axis=0)
