"""Which operations can be exported, and stand-ins for those whose own code cannot be traced."""

from dataclasses import fields, is_dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.portable.traced import looked_up
from overtone.runtime import curves, domain, expansions, local, operations
from overtone.runtime.operations import Operation


class UntraceableError(Exception):
    """It holds the reason."""


def _banded(X: Floats, inputs: Indices, weights: Floats) -> Floats:
    """Along the last axis, output i is `weights[i]` times `inputs[i]`. Conv has no doubles."""
    taps = zip(inputs.T, weights.T, strict=True)
    return reduce(np.add, (X.take(places, axis=-1) * weight for places, weight in taps))


def _times_sparse(X: Floats, matrix: Floats) -> Floats:
    inputs = np.argsort(matrix.T == 0, kind="stable")[:, : (matrix != 0).sum(axis=0).max()]
    return _banded(X, inputs, np.take_along_axis(matrix.T, inputs, axis=1))


class _Filter(operations.Filter):
    def __call__(self, X: Floats) -> Floats:
        return _banded(X, self._inputs, self.weights)


class _Kernel(expansions.Kernel):
    def __call__(self, X: Floats) -> Floats:
        return self.matrix(X) @ self.weights + self.offset


class _ShrinkWavelets(curves.ShrinkWavelets):
    """Each transform is a sparse matrix: what the library makes of the identity."""

    def _split(self, packets: Floats) -> Floats:
        halves = super()._split(np.eye(packets.shape[2])[None])
        return np.concatenate([_times_sparse(packets, half) for half in halves])

    def _merged(self, packets: Floats) -> Floats:
        count, unit = len(packets) // 2, np.eye(packets.shape[2])
        smooth, detail = super()._merged(np.stack([unit, 0 * unit, 0 * unit, unit]))
        return _times_sparse(packets[:count], smooth) + _times_sparse(packets[count:], detail)


class _LocalRegression(local.LocalRegression):
    """The same recurrence, on growing arrays."""

    def __call__(self, X: Floats) -> Floats:
        count, squares = (
            self.neighbours,
            expansions.squared_distances(X @ self.metric, self._places),
        )
        weights = self._weights(np.sort(squares, axis=1)[:, : count + 1], count)[:, None]
        nearest = np.argsort(squares, axis=1)[:, :count]
        rows, values = looked_up(self.rows, nearest), looked_up(self.values[:, None], nearest)
        centre, result = weights @ rows, weights @ values
        rows = rows - centre
        covariances = rows.mT * weights @ rows
        unexplained = (values - result).mT * weights @ rows
        floor = local.NEGLIGIBLE * (weights @ np.square(rows)).sum(axis=2, keepdims=True)
        rotations = loadings = np.zeros_like(centre)
        for _ in range(self.rank):
            rotation = unexplained - unexplained @ loadings.mT @ rotations
            rotation = rotation - rotation @ loadings.mT @ rotations
            loading = rotation @ covariances
            variance = rotation @ loading.mT
            is_real = variance > floor * (unexplained @ unexplained.mT)
            spread = np.sqrt(np.where(is_real, variance, np.inf))
            rotation, loading = rotation / spread, loading / spread
            rotations = np.concatenate([rotations, rotation], axis=1)
            loadings = np.concatenate([loadings, loading], axis=1)
            slope = rotation @ unexplained.mT
            unexplained = unexplained - slope * loading
            result = result + slope * (rotation @ (X[:, None] - centre).mT)
        return result[:, 0]


STAND_INS: dict[type, type] = {
    kind.__bases__[0]: kind for kind in (_Filter, _Kernel, _LocalRegression, _ShrinkWavelets)
}
AS_WRITTEN = {
    operations.Absorb,
    operations.Affine,
    operations.Composition,
    operations.Normalise,
    operations.Pick,
    operations.Scale,
    operations.Unmix,
    expansions.Activation,
    expansions.Committee,
    expansions.Leverage,
    expansions.Sum,
    expansions.Variance,
    expansions.WithDoubt,
    domain.Conformity,
}
REASONS: dict[type, str] = {
    curves.RemoveBaseline: "it fits each spectrum by iteration. Use detrend, emsc or a derivative",
}


def traceable(value: Any) -> Any:
    """A copy of a record, with stand-ins in place of the operations that need them."""
    kind = type(value)
    if isinstance(value, Operation) and kind not in AS_WRITTEN and kind not in STAND_INS:
        raise UntraceableError(REASONS.get(kind, "it runs other code. Use Overtone's own steps"))
    if kind is tuple:
        return tuple(map(traceable, value))
    if not is_dataclass(value) or isinstance(value, type):
        return value
    members = {one.name: traceable(getattr(value, one.name)) for one in fields(value)}
    return STAND_INS[kind](**members) if kind in STAND_INS else replace(value, **members)
