"""The inner loop of the interval search: score each set only as far as it could still win."""

from typing import NamedTuple

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.lane_algebra import PANEL, add
from overtone.engines.lanes import LANES, inner, kernel
from overtone.engines.pls_kernel import PLSProblem, Workspace, fit_block

# A Gram matrix squares the condition number. With negligible scores ruled out, its errors stay
# far below this margin, and whatever comes within it of the best is scored again from X.
MARGIN = 1 + 1e-3
_TINY = 1e-300


class Split(NamedTuple):
    """One division of the columns into intervals. Threads share it."""

    columns: Floats  # Xᵀ, above a row of zeros
    edges: Indices
    energies: Floats  # each interval's sum of squares
    grams: Floats  # each interval's XXᵀ; empty where X itself is the cheaper form
    best: Floats  # one number: the lowest PRESS so far


class Scratch(NamedTuple):
    """One thread's arrays."""

    hardness: Floats  # each fold's recent share of PRESS
    order: Indices  # the folds, hardest first
    chosen: Indices  # the set's columns
    gram_rows: Indices
    gram: Floats  # the set's XXᵀ
    stem: Floats  # the same without its last interval


@inner
def _sum_grams(split: Split, sets: Indices, at: int, scratch: Scratch) -> None:
    """Neighbours in the list mostly differ in their last interval alone, and share a stem."""
    last, stem = sets.shape[1] - 1, scratch.stem
    stale = at == 0
    for place in range(last):
        stale |= sets[at, place] != sets[at - 1, place]
    if stale:
        for i in range(len(stem)):
            for j in range(stem.shape[1]):
                stem[i, j] = 0
        for place in range(last):
            add(stem, split.grams[sets[at, place]], stem)
    add(stem, split.grams[sets[at, last]], scratch.gram)


@inner
def _list_columns(split: Split, intervals: Indices, chosen: Indices) -> int:
    count = 0
    for interval in intervals:
        for column in range(split.edges[interval], split.edges[interval + 1]):
            chosen[count] = column
            count += 1
    for spare in range(PANEL):
        chosen[count + spare] = len(split.columns) - 1
    return count


@inner
def sort_folds(scratch: Scratch) -> None:
    """By insertion, since the order hardly changes from one set to the next."""
    order, hardness = scratch.order, scratch.hardness
    for i in range(1, len(order)):
        while i and hardness[order[i]] > hardness[order[i - 1]]:
            order[i], order[i - 1] = order[i - 1], order[i]
            i -= 1


@inner
def tally(folds: Indices, ranks: int, work: Workspace, press: Floats, hardness: Floats) -> float:
    """Adds a block's errors to `press`, learns which folds are hard, and gives the lowest sum."""
    lowest = np.inf
    for rank in range(1, ranks + 1):
        for fold in folds:
            press[rank] += work.press[fold, rank]
        lowest = min(lowest, press[rank])
    weights, total = work.held_out[:, 0, 0], _TINY  # a search keeps no residuals
    for rank in range(1, ranks + 1):
        # The ranks with the lowest sums are the ones still to be beaten.
        weights[rank] = (lowest / (press[rank] + _TINY)) ** 2
        total += weights[rank]
    for fold in folds:
        share = 0.0
        for rank in range(1, ranks + 1):
            share += weights[rank] * work.press[fold, rank]
        hardness[fold] += 0.1 * (share / total - hardness[fold])
    return lowest


@inner
def ranks_left(press: Floats, ranks: int, split: Split) -> int:
    """The highest rank that could still win, or 0."""
    for rank in range(ranks, 0, -1):
        if not press[rank] > split.best[0] * MARGIN:
            return rank
    return 0


@kernel
def screen(
    problem: PLSProblem,
    split: Split,
    sets: Indices,
    most_ranks: int,
    work: Workspace,
    scratch: Scratch,
    found: Floats,
) -> None:
    """Puts in `found` each set's lowest PRESS of any rank, or infinity if it cannot win.

    PRESS only grows as folds are added, so a rank is dropped once its partial sum passes the
    best so far, and the set when no rank is left. Hard folds go first, to get there sooner.
    """
    press = work.press[-1]  # the row of the fit on all rows, which a search leaves free
    at, gram = 0, len(split.grams) > 0
    while at < len(sets):
        if gram:
            _sum_grams(split, sets, at, scratch)
            matrix, rows, ranks = scratch.gram, scratch.gram_rows, most_ranks
        else:
            count = _list_columns(split, sets[at], scratch.chosen)
            matrix, rows = split.columns, scratch.chosen[: count + -count % PANEL]
            ranks = min(most_ranks, count)
        energy, lowest, precise = 0.0, np.inf, True
        for interval in sets[at]:
            energy += split.energies[interval]
        for rank in range(ranks + 1):
            press[rank] = 0
        sort_folds(scratch)
        for first in range(0, len(scratch.order), LANES):
            folds = scratch.order[first : first + LANES]
            precise = fit_block(problem, matrix, rows, gram, energy, folds, ranks, work)
            if not precise:
                break
            lowest = tally(folds, ranks, work, press, scratch.hardness)
            ranks = ranks_left(press, ranks, split)
            if not ranks:
                break
        if not precise:
            # Sets like this one will follow, so the rest of the batch works from X too.
            gram = False
            continue
        found[at] = lowest if ranks else np.inf
        split.best[0] = min(split.best[0], found[at])  # a lost race only loosens the bound
        at += 1
