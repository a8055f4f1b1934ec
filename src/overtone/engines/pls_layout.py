"""How X is laid out for the PLS kernels, and shared among cores."""

from functools import partial
from operator import iadd

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.gram import factor, sums_of_products
from overtone.engines.lanes import kernel
from overtone.parallel import slabs, spread, summed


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


def stand_ins(X: Floats, mean: Floats, targets: Floats, folds: Indices) -> tuple[Floats, Indices]:
    """For each fold, a few rows of [X, 1, Y] with the same sums of products as all its rows.

    PLS and its squared errors depend on nothing else. They come transposed, with their folds.
    """
    others = np.column_stack([np.ones(len(X)), targets])
    # In halves, so that one fold alone also keeps two cores busy.
    halves = [
        half
        for fold in range(folds.max() + 1)
        for half in np.array_split(np.flatnonzero(folds == fold), 2)
    ]
    sums = spread(partial(sums_of_products, X, mean, others), halves)
    factors = spread(lambda at: factor(iadd(sums[at], sums[at + 1])), range(0, len(sums), 2))
    table = np.hstack(factors)[: len(mean) + others.shape[1]]
    return table, np.repeat(np.arange(len(factors)), [f.shape[1] for f in factors])
