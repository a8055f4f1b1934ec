"""PLS for a block of folds at once.

The algorithm is NIPALS without deflating X: each score is X Xᵀ times the residual of Y, made
orthogonal to all the earlier scores. A fold is a mask on the inner products, and its centring
is a constant score 0. Held-out rows ride along unmasked, so that what is left of their Y is
their cross-validation residual.
"""

from typing import NamedTuple

from overtone.arrays import Floats, Indices
from overtone.engines.lane_algebra import (
    PANEL,
    add_transposed,
    dot,
    leading_eigenvector,
    multiply,
    product,
    subtract_multiple,
)
from overtone.engines.lanes import LANES, broadcast, fetch, filled, inner, kernel, store

# A score this small, relative to its rounding error's scale, is no direction of X.
NEGLIGIBLE = 1e-11


class PLSProblem(NamedTuple):
    """Rows are ordered by fold, then by sample."""

    targets: Floats  # (responses, rows)
    constant: Floats  # (rows): the intercept's column, ones unless rows are weighted or stand-ins
    fold_starts: Indices  # each fold's first sample, and one more entry to close the last
    sample_starts: Indices  # each sample's first row, likewise


class Workspace(NamedTuple):
    """One thread's arrays. Those from `mask` on end in an axis of lanes, one for each fold."""

    press: Floats  # (folds, ranks + 1): squared error of the samples' mean predictions
    held_out: Floats  # (ranks + 1, responses, rows): residuals
    mask: Floats  # (rows): 1 for a training row
    masked: Floats  # (responses + 1, rows)
    residual: Floats  # (responses, rows)
    images: Floats  # (responses + 1, rows or columns): XXᵀ or Xᵀ times each masked residual
    mixing: Floats  # (3, responses, responses)
    input_size: Floats  # (): the squared norm on which the score's rounding error depends
    scores: Floats  # (ranks + 1, rows): orthogonal over the training rows, not normalised
    inverse_norms: Floats  # (ranks + 1): of the scores, squared
    weights: Floats  # (ranks + 1, columns)
    overlaps: Floats  # (ranks + 1, ranks + 1): X weights[a] = scores[a] + overlaps[a] @ scores
    y_loadings: Floats  # (ranks + 1, responses)


@inner
def start(problem: PLSProblem, folds: Indices, work: Workspace) -> None:
    """Sets the masks and the constant score."""
    responses, rows = problem.targets.shape
    for i in range(rows):
        store(work.mask, i, filled(1.0))
        store(work.scores, i, broadcast(problem.constant, i))
    for response in range(responses):
        residual = work.residual[response]
        for i in range(rows):
            store(residual, i, broadcast(problem.targets, response * rows + i))
    for lane in range(LANES):
        fold = folds[min(lane, len(folds) - 1)]
        first = problem.sample_starts[problem.fold_starts[fold]]
        last = problem.sample_starts[problem.fold_starts[fold + 1]]
        for i in range(first, last):
            work.mask[i, lane] = 0
    product(work.mask, work.scores[0], work.masked[0], len(work.mask))
    store(work.inverse_norms, 0, filled(1.0) / dot(work.masked[0], work.scores[0], len(work.mask)))


@inner
def _mix_responses(
    matrix: Floats, rows: Indices, gram: bool, rank: int, work: Workspace, direction: Floats
) -> None:
    """With several responses, the matrix times the mix of residuals that covaries most with X."""
    responses, length, images = len(work.residual), len(rows), work.images
    # Every residual lost a multiple of the last score, so one product updates all their images.
    product(work.mask, work.scores[rank - 1], work.masked[responses], len(work.mask))
    outdated = range(responses) if rank == 1 else range(responses, responses + 1)
    for j in outdated:
        multiply(matrix, rows, work.masked[j], images[j])
    if rank > 1:
        for j in range(responses):
            loading = fetch(work.y_loadings[rank - 1], j)
            subtract_multiple(images[j], loading, images[responses], length)
    square, mix = work.mixing[0], work.mixing[2]
    others = work.masked if gram else images
    for j in range(responses):
        for k in range(j + 1):
            store(square[j], k, dot(images[j], others[k], length))
            store(square[k], j, fetch(square[j], k))
    leading_eigenvector(square, work.mixing[1], mix[0])
    for i in range(length):
        store(direction, i, filled(0.0))
    for j in range(responses):
        subtract_multiple(direction, filled(0.0) - fetch(mix, j), images[j], length)


@inner
def _project(
    matrix: Floats, rows: Indices, is_new: bool, masked: Floats, direction: Floats, score: Floats
) -> None:
    """X times the direction, which if new is Xᵀ `masked`. A cached panel serves both."""
    for i in range(matrix.shape[1]):
        store(score, i, filled(0.0))
    for at in range(0, len(rows), PANEL):
        if is_new:
            multiply(matrix, rows[at : at + PANEL], masked, direction[at:])
        add_transposed(matrix, rows[at : at + PANEL], direction[at:], score)


@inner
def _next_score(matrix: Floats, rows: Indices, gram: bool, rank: int, work: Workspace) -> None:
    """The raw score, from the masked residuals."""
    responses, length = len(work.residual), len(rows)
    direction = work.scores[rank] if gram else work.weights[rank]
    if responses > 1:
        _mix_responses(matrix, rows, gram, rank, work, direction)
    elif gram:
        multiply(matrix, rows, work.masked[0], direction)
    if not gram:
        _project(matrix, rows, responses == 1, work.masked[0], direction, work.scores[rank])
        store(work.input_size, 0, dot(direction, direction, length))
    elif responses == 1 or rank == 1:
        size = filled(0.0)
        for j in range(responses):
            size += dot(work.masked[j], work.masked[j], length)
        store(work.input_size, 0, size)


@inner
def orthogonalise(rank: int, work: Workspace) -> None:
    """Leaves the masked score in `masked[0]`, and its squared norm in `inverse_norms`."""
    length, score, masked = len(work.mask), work.scores[rank], work.masked[0]
    overlaps = work.overlaps[rank]
    # In exact arithmetic only the last score and the constant overlap. The last goes first,
    # as its large share would otherwise magnify the rounding left by all the others.
    product(work.mask, score, masked, length)
    large = dot(masked, work.scores[rank - 1], length) * fetch(work.inverse_norms, rank - 1)
    subtract_multiple(score, large, work.scores[rank - 1], length)
    product(work.mask, score, masked, length)
    for earlier in range(rank):
        overlap = dot(masked, work.scores[earlier], length) * fetch(work.inverse_norms, earlier)
        subtract_multiple(score, overlap, work.scores[earlier], length)
        store(overlaps, earlier, overlap)
    store(overlaps, rank - 1, fetch(overlaps, rank - 1) + large)
    product(work.mask, score, masked, length)
    store(work.inverse_norms, rank, dot(masked, score, length))


@inner
def _normalise(rank: int, floor: float, work: Workspace) -> bool:
    """Orthogonalises a score and inverts its norm. False if some fold's is only rounding error."""
    orthogonalise(rank, work)
    all_real = True
    for lane in range(LANES):
        norm = work.inverse_norms[rank, lane]
        is_real = norm > floor * work.input_size[lane]
        work.inverse_norms[rank, lane] = 1 / norm if is_real else 0
        all_real &= is_real
    return all_real


@inner
def deflate(problem: PLSProblem, folds: Indices, rank: int, work: Workspace) -> None:
    """Takes a score's share out of the residuals, and records those of the held-out rows."""
    length, responses = len(work.mask), len(work.residual)
    for j in range(responses):
        loading = dot(work.masked[0], work.residual[j], length) * fetch(work.inverse_norms, rank)
        store(work.y_loadings[rank], j, loading)
        subtract_multiple(work.residual[j], loading, work.scores[rank], length)
    for j in range(responses):
        product(work.mask, work.residual[j], work.masked[j], length)
    for lane, fold in enumerate(folds):
        press = 0.0
        for sample in range(problem.fold_starts[fold], problem.fold_starts[fold + 1]):
            first, last = problem.sample_starts[sample], problem.sample_starts[sample + 1]
            for j in range(responses):
                total = 0.0
                for i in range(first, last):
                    work.held_out[rank, j, i] = work.residual[j, i, lane]
                    total += work.residual[j, i, lane]
                press += (total / (last - first)) ** 2
        work.press[fold, rank] = press


@kernel
def fit_block(
    problem: PLSProblem,
    matrix: Floats,
    rows: Indices,
    gram: bool,
    energy: float,
    folds: Indices,
    ranks: int,
    work: Workspace,
) -> bool:
    """Fits ranks 0 to `ranks` for up to `LANES` folds. False if a Gram matrix was too coarse.

    `matrix[rows]` is Xᵀ, or XXᵀ if `gram`, and `energy` is the sum of the squares of X.
    """
    floor = NEGLIGIBLE**2 * (energy**2 if gram else energy)
    start(problem, folds, work)
    deflate(problem, folds, 0, work)
    for rank in range(1, ranks + 1):
        _next_score(matrix, rows, gram, rank, work)
        if not _normalise(rank, floor, work) and gram:
            return False
        deflate(problem, folds, rank, work)
    return True


@kernel
def part_of_score(
    matrix: Floats, rows: Indices, masked: Floats, direction: Floats, score: Floats
) -> None:
    """For one response, what some of X's columns give to the next weights and raw score."""
    _project(matrix, rows, True, masked, direction, score)


@kernel
def end_rank(
    problem: PLSProblem, energy: float, folds: Indices, rank: int, work: Workspace
) -> None:
    """What `fit_block` does with a raw score, once its parts have been added."""
    store(work.input_size, 0, dot(work.weights[rank], work.weights[rank], work.weights.shape[1]))
    _normalise(rank, NEGLIGIBLE**2 * energy, work)
    deflate(problem, folds, rank, work)
