"""How X is laid out for the PLS kernels, and shared among cores."""

from operator import iadd

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.gram import add_outer_products, factor
from overtone.engines.lanes import kernel
from overtone.parallel import slabs, spread, summed

_GATHERED = 256  # rows at a time, which stay in the cache


def column_means(X: Floats, counts: Floats) -> Floats:
    """With each row taken `counts` times."""
    return summed(lambda own: counts[own] @ X[own], slabs(*X.shape)) / counts.sum()


def transposed(X: Floats, mean: Floats, order: Indices) -> Floats:
    """(X[order] − mean).T, above a row of zeros."""
    out, parts = np.empty((len(mean) + 1, len(X))), slabs(len(mean), len(X))
    out[-1] = 0
    spread(lambda own: _transpose(X, mean[own], order, own.start, out[own]), parts)
    return out


@kernel
def _transpose(X: Floats, mean: Floats, order: Indices, start: int, out: Floats) -> None:
    """The columns from `start` on, a few rows at a time to stay in the cache."""
    for first in range(0, len(order), 64):
        rows = order[first : first + 64]
        for column in range(len(mean)):
            line, centre = out[column, first:], mean[column]
            for at in range(len(rows)):
                line[at] = X[np.uintp(rows[at]), np.uintp(start + column)] - centre


@kernel
def _gather(X: Floats, mean: Floats, targets: Floats, rows: Indices, out: Floats) -> None:
    """[X − mean, 1, targets] of some rows."""
    for at, row in enumerate(rows):
        given, line = X[row], out[at]
        for column in range(len(mean)):
            line[column] = given[column] - mean[column]
        line[len(mean)] = 1
        for response in range(targets.shape[1]):
            line[len(mean) + 1 + response] = targets[row, response]


def stand_ins(X: Floats, mean: Floats, targets: Floats, folds: Indices) -> tuple[Floats, Indices]:
    """For each fold, a few rows of [X, 1, Y] with the same sums of products as all its rows.

    PLS and its squared errors depend on nothing else. They come transposed, with their folds.
    """
    width = X.shape[1] + 1 + targets.shape[1]

    def total(rows: Indices) -> Floats:
        sums, block = np.zeros((width, width)), np.empty((_GATHERED, width))
        for at in range(0, len(rows), _GATHERED):
            some = block[: len(rows) - at]
            _gather(X, mean, targets, rows[at : at + _GATHERED], some)
            add_outer_products(some, sums)
        return sums

    # In halves, so that one fold alone also keeps two cores busy.
    halves = [
        half
        for fold in range(folds.max() + 1)
        for half in np.array_split(np.flatnonzero(folds == fold), 2)
    ]
    sums = spread(total, halves)
    factors = spread(lambda at: factor(iadd(sums[at], sums[at + 1])), range(0, len(sums), 2))
    return np.hstack(factors), np.repeat(np.arange(len(factors)), [f.shape[1] for f in factors])
