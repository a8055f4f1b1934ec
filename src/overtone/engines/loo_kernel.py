"""The interval search by leave-one-out, with each set's XXᵀ turned to three diagonals first.

PLS is the same in any orthonormal basis of the rows, and in this one a product with XXᵀ costs next
to nothing. To leave out a row and centre the rest is to project out one direction, that of the row
less the mean. It serves as score 0, and how much of it each vector lost tells the held-out value.
"""

from typing import NamedTuple

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.lane_algebra import dot, subtract_multiple
from overtone.engines.lanes import LANES, broadcast, fetch, filled, inner, kernel, store
from overtone.engines.pls_kernel import NEGLIGIBLE, Workspace
from overtone.engines.search_kernel import Scratch, Split, ranks_left, sort_folds, tally
from overtone.engines.tridiagonal import Reduction, reduce, row_start, turn


class Turned(NamedTuple):
    """One set, out of its lane of a `Reduction`."""

    reflections: Floats
    diagonal: Floats
    beside: Floats
    target: Floats


@kernel
def screen_rows(
    y: Floats,
    split: Split,
    sets: Indices,
    most_ranks: int,
    work: Workspace,
    scratch: Scratch,
    reduction: Reduction,
    turned: Turned,
    found: Floats,
) -> None:
    """As `screen`, where each row is a fold. A set for which XXᵀ is too coarse gets NaN."""
    press, size = work.press[-1], 0.0
    for value in y:
        size += value**2
    for at in range(len(sets)):
        if at % LANES == 0:
            _fill(reduction, y, split.grams, sets[at : at + LANES], work.input_size)
            reduce(reduction)
        _take_lane(reduction, at % LANES, turned)
        energy, lowest, ranks = 0.0, np.inf, most_ranks
        for interval in sets[at]:
            energy += split.energies[interval]
        for rank in range(ranks + 1):
            press[rank] = 0
        sort_folds(scratch)
        for first in range(0, len(y), LANES):
            folds = scratch.order[first : first + LANES]
            if not _fit_rows(turned, (NEGLIGIBLE * energy) ** 2 * size, folds, ranks, work):
                lowest = np.nan
                break
            lowest = tally(folds, ranks, work, press, scratch.hardness)
            ranks = ranks_left(press, ranks, split)
            if not ranks:
                lowest = np.inf
                break
        found[at] = lowest
        if lowest < split.best[0]:
            split.best[0] = lowest


@inner
def _fill(reduction: Reduction, y: Floats, grams: Floats, sets: Indices, member: Floats) -> None:
    """Each set's XXᵀ in its lane. Neighbours in the list share most of their intervals."""
    A = reduction.triangle
    for at in range(len(A)):
        store(A, at, filled(0.0))
    for row in range(len(y)):
        store(reduction.target, row, broadcast(y, row))
    for interval, gram in enumerate(grams):
        store(member, 0, filled(0.0))
        is_used = False
        for lane, intervals in enumerate(sets):
            for own in intervals:
                if own == interval:
                    member[lane], is_used = 1, True
        share = fetch(member, 0)
        for row in range(len(y) if is_used else 0):
            start, numbers = row_start(row), gram[row]
            for j in range(row + 1):
                store(A, start + j, fetch(A, start + j) + share * broadcast(numbers, j))


@inner
def _take_lane(reduction: Reduction, lane: int, turned: Turned) -> None:
    for at in range(len(turned.reflections)):
        turned.reflections[at] = reduction.triangle[at, lane]
    for row in range(len(turned.target)):
        turned.diagonal[row] = reduction.triangle[row_start(row) + row, lane]
        turned.beside[row] = reduction.beside[row, lane]
        turned.target[row] = reduction.target[row, lane]


@inner
def _fit_rows(turned: Turned, floor: float, folds: Indices, ranks: int, work: Workspace) -> bool:
    """Puts each fold's squared errors in `work.press`. False if XXᵀ was too coarse."""
    rows = len(turned.target)
    length = rows + -rows % 4
    residual, scores, lost = work.residual[0], work.scores, work.overlaps[0]
    for i in range(rows):
        store(scores[0], i, filled(-1 / rows))
        store(residual, i, broadcast(turned.target, i))
    for lane in range(LANES):
        scores[0, folds[min(lane, len(folds) - 1)], lane] += 1
    turn(turned.reflections, rows, scores[0])
    store(lost, 0, filled(1.0))
    store(work.inverse_norms, 0, filled(rows / (rows - 1)))
    miss = filled(0.0)
    for rank in range(ranks + 1):
        score = scores[rank]
        if rank:
            _multiply(turned, residual, score)
            _orthogonalise(rank, length, work)
            store(work.inverse_norms, rank, dot(score, score, length))
            for lane in range(LANES):
                if not work.inverse_norms[rank, lane] > floor:
                    return False
            store(work.inverse_norms, rank, filled(1.0) / fetch(work.inverse_norms, rank))
        loading = dot(score, residual, length) * fetch(work.inverse_norms, rank)
        subtract_multiple(residual, loading, score, length)
        miss += loading * fetch(lost, rank)
        store(work.input_size, 0, miss * miss)
        for lane, fold in enumerate(folds):
            work.press[fold, rank] = work.input_size[lane]
    return True


@inner
def _multiply(turned: Turned, vector: Floats, out: Floats) -> None:
    before, own, rows = filled(0.0), fetch(vector, 0), len(turned.target)
    for i in range(rows):
        after = fetch(vector, min(i + 1, rows - 1))
        sides = broadcast(turned.beside, i) * before + broadcast(turned.beside, i + 1) * after
        store(out, i, broadcast(turned.diagonal, i) * own + sides)
        before, own = own, after


@inner
def _orthogonalise(rank: int, length: int, work: Workspace) -> None:
    """The two large overlaps go first, as in `pls_kernel`, and then what rounding has left."""
    score, lost = work.scores[rank], work.overlaps[0]
    store(lost, rank, filled(0.0))
    _project_out(score, 0, rank - 1, length, rank, work)
    for earlier in range(0, rank - 1, 2):
        _project_out(score, earlier, earlier + 1, length, rank, work)


@inner
def _project_out(
    score: Floats, first: int, second: int, length: int, rank: int, work: Workspace
) -> None:
    """Two earlier scores at a time, which halves the passes over memory. They may be the same."""
    one, other, lost = work.scores[first], work.scores[second], work.overlaps[0]
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = filled(0.0)
    for i in range(0, length, 4):
        s0, s1, s2, s3 = (
            fetch(score, i),
            fetch(score, i + 1),
            fetch(score, i + 2),
            fetch(score, i + 3),
        )
        a0, b0 = a0 + s0 * fetch(one, i), b0 + s0 * fetch(other, i)
        a1, b1 = a1 + s1 * fetch(one, i + 1), b1 + s1 * fetch(other, i + 1)
        a2, b2 = a2 + s2 * fetch(one, i + 2), b2 + s2 * fetch(other, i + 2)
        a3, b3 = a3 + s3 * fetch(one, i + 3), b3 + s3 * fetch(other, i + 3)
    a = ((a0 + a1) + (a2 + a3)) * fetch(work.inverse_norms, first)
    b = ((b0 + b1) + (b2 + b3)) * fetch(work.inverse_norms, second)
    if first == second:
        b = filled(0.0)
    for i in range(length):
        store(score, i, fetch(score, i) - a * fetch(one, i) - b * fetch(other, i))
    store(lost, rank, fetch(lost, rank) - a * fetch(lost, first) - b * fetch(lost, second))
