"""The successive projections algorithm from every start, with each chain's held-out errors."""

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.lanes import LANES, broadcast, kernel, store
from overtone.engines.pls import AllFolds
from overtone.engines.pls_kernel import PLSProblem, Workspace, deflate, orthogonalise, start
from overtone.parallel import spread

# What is left of a column is rounding error below this share of its sum of squares.
_ROUNDING = 1e-13
_STARTS_AT_A_TIME = 64


def successive_projections(engine: AllFolds, most: int) -> tuple[Indices, Floats]:
    """For each starting column, its chain of columns, and the RMSECV of regression on each
    beginning of that chain. Both are (columns, length); where a chain ends, errors are infinite.
    """
    length, width = engine.ranks(most, engine.width), engine.width
    products = engine.columns[:-1] @ engine.columns[:-1].T
    chains, press = np.full((width, length), -1), np.full((width, length), np.inf)

    def follow(first: int) -> None:
        starts = slice(first, first + _STARTS_AT_A_TIME)
        _project(products, first, np.empty((length, width)), np.empty(width), chains[starts])
        work, folds = engine.workspace(length, 1), np.arange(engine.folds)
        _regress(
            engine.problem,
            engine.columns,
            engine.energies,
            chains[starts],
            folds,
            work,
            press[starts],
        )

    spread(follow, range(0, width, _STARTS_AT_A_TIME))
    return chains, np.sqrt(press / engine.samples)


@kernel
def _project(products: Floats, first: int, factor: Floats, left: Floats, chains: Indices) -> None:
    """Taking the column with most left after projection is a pivoted Cholesky of XᵀX."""
    width = len(products)
    for number, chain in enumerate(chains):
        for j in range(width):
            left[j] = products[j, j]
        pivot = first + number
        for step in range(len(chain)):
            if not left[pivot] > _ROUNDING * products[pivot, pivot]:
                break
            chain[step] = pivot
            row, source, scale = factor[step], products[pivot], 1 / np.sqrt(left[pivot])
            for j in range(width):
                row[j] = source[j]
            for earlier in factor[:step]:
                overlap = earlier[pivot]
                for j in range(width):
                    row[j] -= overlap * earlier[j]
            for j in range(width):
                row[j] *= scale
                left[j] -= row[j] ** 2
            left[pivot] = largest = 0.0
            for j in range(width):
                if left[j] > largest:
                    pivot, largest = j, left[j]


@kernel
def _regress(
    problem: PLSProblem,
    columns: Floats,
    energies: Floats,
    chains: Indices,
    folds: Indices,
    work: Workspace,
    press: Floats,
) -> None:
    """Least squares is the PLS engine with each column in turn as the next score."""
    rows = columns.shape[1]
    for number, chain in enumerate(chains):
        length = 0
        while length < len(chain) and chain[length] >= 0:
            press[number, length] = 0
            length += 1
        for first in range(0, len(folds), LANES):
            block = folds[first : first + LANES]
            start(problem, block, work)
            deflate(problem, block, 0, work)
            for rank in range(1, length + 1):
                column = chain[rank - 1]
                for i in range(rows):
                    store(work.scores[rank], i, broadcast(columns, column * rows + i))
                for _ in range(2):  # neighbouring wavelengths are too alike for once to do
                    orthogonalise(rank, work)
                for lane in range(LANES):
                    norm = work.inverse_norms[rank, lane]
                    real = norm > _ROUNDING * energies[column]
                    work.inverse_norms[rank, lane] = 1 / norm if real else 0
                deflate(problem, block, rank, work)
                for fold in block:
                    press[number, rank - 1] += work.press[fold, rank]
