"""A PLS model of its own for each new row, on the training rows that are nearest to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.runtime.expansions import squared_distances
from overtone.runtime.operations import Operation

_CELLS = 2**18  # of the local problems that are solved together, which then stay in the cache
# A score with less variance, relative to the scale of its rounding error, is no direction.
NEGLIGIBLE = 1e-15


@dataclass(frozen=True, eq=False)
class LocalRegression(Operation):
    """One column: the prediction of weighted PLS on each new row's nearest `rows`."""

    rows: Floats  # centred
    values: Floats
    metric: Floats  # distances are Euclidean after this matrix
    neighbours: int
    rank: int
    tapered: bool  # weights are (1 − (distance / that of the nearest row left out)³)³, or else 1

    @cached_property
    def _places(self) -> Floats:
        return self.rows @ self.metric

    def __call__(self, X: Floats) -> Floats:
        step = max(32, _CELLS // len(self.rows))
        parts = [
            self.by_rank(new, squared_distances(new @ self.metric, self._places), self.neighbours)
            for new in np.split(X, range(step, len(X), step))
        ]
        return np.vstack(parts)[:, -1:]

    def by_rank(self, X: Floats, squares: Floats, count: int) -> Floats:
        """Of shape (new rows, ranks), from the `count` rows with the least squared distances."""
        # The last is the nearest row that is left out or, if none is, the farthest.
        nearest = np.argpartition(squares, min(count, len(self.rows) - 1), axis=1)[:, : count + 1]
        weights = self._weights(np.take_along_axis(squares, nearest, axis=1), count)
        step = max(1, _CELLS // (X.shape[1] * max(count, X.shape[1])))
        chunks = [slice(at, at + step) for at in range(0, len(X), step)]
        return np.vstack([self._regress(X[c], nearest[c, :count], weights[c]) for c in chunks])

    def _weights(self, near: Floats, count: int) -> Floats:
        if not self.tapered:
            return np.zeros_like(near[:, :count]) + 1 / count
        shares = near[:, :count] / np.where(near[:, -1:] > 0, near[:, -1:], 1)
        weights = (1 - shares**1.5) ** 3 + 1e-12  # for neighbours that are all equally far
        return weights / weights.sum(axis=1, keepdims=True)

    def _regress(self, X: Floats, nearest: Indices, weights: Floats) -> Floats:
        """PLS on each neighbourhood's covariances (Dayal and MacGregor 1997), all at once."""
        local, values = self.rows[nearest], self.values[nearest]
        centre, mean = weights[:, None] @ local, np.vecdot(weights, values)[:, None]
        local -= centre
        local *= np.sqrt(weights)[..., None]
        covariances = local.mT @ local
        unexplained = (np.sqrt(weights) * (values - mean))[:, None] @ local  # Xᵀ times residuals
        floor = NEGLIGIBLE * np.trace(covariances, axis1=1, axis2=2)[:, None]
        # Each rotation is scaled to give a score of unit variance.
        rotations, loadings = np.zeros((2, len(X), self.rank, X.shape[1]))
        slopes = np.empty((len(X), self.rank))
        for rank in range(self.rank):
            rotation = unexplained
            for _ in range(2):  # the second pass takes out what rounding left in the first
                rotation = rotation - rotation @ loadings[:, :rank].mT @ rotations[:, :rank]
            loading = rotation @ covariances
            variance = np.vecdot(rotation, loading)
            is_real = variance > floor * np.vecdot(unexplained, unexplained)
            spread = np.sqrt(np.where(is_real, variance, np.inf))
            rotations[:, rank], loadings[:, rank] = rotation[:, 0] / spread, loading[:, 0] / spread
            slopes[:, rank] = np.vecdot(rotations[:, rank], unexplained[:, 0])
            unexplained = unexplained - slopes[:, rank, None, None] * loadings[:, None, rank]
        return mean + (slopes * np.vecdot(rotations, X[:, None] - centre)).cumsum(axis=1)
