"""Householder's reduction of symmetric matrices to three diagonals, one matrix in each lane.

A matrix is its lower triangle, row after row. Rows are reduced from the last, and each then holds
the vector v of its reflection I − vvᵀ, which acts on the places before that row.
"""

from math import copysign, sqrt
from typing import Any, NamedTuple

from overtone.arrays import Floats
from overtone.engines.lanes import LANES, broadcast, fetch, filled, inner, store


class Reduction(NamedTuple):
    """Every array ends in an axis of lanes."""

    triangle: Floats  # the matrix; afterwards the reflections, beside the new diagonal
    beside: Floats  # (rows + 1): entry i joins rows i − 1 and i
    target: Floats  # (rows): a vector that is turned with the matrix
    partner: Floats  # (rows): the w of the last reflection, which takes vwᵀ + wvᵀ off the matrix
    image: Floats  # (rows): the matrix times the next v


@inner
def row_start(row: int) -> int:
    return row * (row + 1) // 2


@inner
def reduce(work: Reduction) -> None:
    """Each pass over the matrix applies one reflection and prepares the next."""
    A, w, image, rows = work.triangle, work.partner, work.image, len(work.target)
    for j in range(rows):
        store(w, j, filled(0.0))
    last = row_start(rows - 1)  # any row will do while w is 0
    for row in range(rows - 1, -1, -1):
        own = row_start(row)
        v_row, w_row = fetch(A, last + row), fetch(w, row)
        for j in range(row + 1):
            store(A, own + j, fetch(A, own + j) - v_row * fetch(w, j) - w_row * fetch(A, last + j))
            store(image, j, filled(0.0))
        if not row:
            return
        _make_reflection(work, row)
        for pair in range(row % 2, row, 2):
            _update_pair(work, pair, last, own)
        if row % 2:
            _update_entry(work, 0, 0, last, own)
        half, along = filled(0.0), filled(0.0)
        for j in range(row):
            half += filled(0.5) * fetch(A, own + j) * fetch(image, j)
            along += fetch(A, own + j) * fetch(work.target, j)
        for j in range(row):
            store(w, j, fetch(image, j) - half * fetch(A, own + j))
            store(work.target, j, fetch(work.target, j) - along * fetch(A, own + j))
        last = own


@inner
def _make_reflection(work: Reduction, row: int) -> None:
    """The one that leaves of this row only the entry beside the diagonal."""
    A, own, squares = work.triangle, row_start(row), filled(0.0)
    for j in range(row):
        squares += fetch(A, own + j) * fetch(A, own + j)
    store(work.beside, row, squares)
    for lane in range(LANES):
        length, end = sqrt(work.beside[row, lane]), A[own + row - 1, lane]
        work.beside[row, lane] = -copysign(length, end)
        A[own + row - 1, lane] = end + copysign(length, end)
        work.image[row, lane] = 1 / sqrt(length * (length + abs(end))) if length else 0
    scale = fetch(work.image, row)
    for j in range(row):
        store(A, own + j, fetch(A, own + j) * scale)


@inner
def _update_pair(work: Reduction, row: int, last: int, own: int) -> None:
    """Two rows at a time, since one would wait for memory and for its own sum."""
    A, w, image = work.triangle, work.partner, work.image
    upper, lower = row_start(row), row_start(row + 1)
    v0, w0, next0 = fetch(A, last + row), fetch(w, row), fetch(A, own + row)
    v1, w1, next1 = fetch(A, last + row + 1), fetch(w, row + 1), fetch(A, own + row + 1)
    sum0 = sum1 = filled(0.0)
    for j in range(row):
        v_j, w_j, next_j = fetch(A, last + j), fetch(w, j), fetch(A, own + j)
        a0 = fetch(A, upper + j) - v0 * w_j - w0 * v_j
        a1 = fetch(A, lower + j) - v1 * w_j - w1 * v_j
        store(A, upper + j, a0)
        store(A, lower + j, a1)
        sum0 += a0 * next_j
        sum1 += a1 * next_j
        store(image, j, fetch(image, j) + a0 * next0 + a1 * next1)
    store(image, row, sum0)
    store(image, row + 1, sum1)
    for i, j in ((row, row), (row + 1, row), (row + 1, row + 1)):
        _update_entry(work, i, j, last, own)


@inner
def _update_entry(work: Reduction, i: int, j: int, last: int, own: int) -> None:
    A, w, image, at = work.triangle, work.partner, work.image, row_start(i) + j
    entry = fetch(A, at) - fetch(A, last + i) * fetch(w, j) - fetch(w, i) * fetch(A, last + j)
    store(A, at, entry)
    store(image, i, fetch(image, i) + entry * fetch(A, own + j))
    if i != j:
        store(image, j, fetch(image, j) + entry * fetch(A, own + i))


@inner
def turn(reflections: Floats, rows: int, vectors: Floats) -> None:
    """Takes a vector in each lane through one matrix's reflections, given as a plain triangle.

    Here too, each pass applies one reflection and prepares the next.
    """
    along, last = filled(0.0), row_start(rows - 1)
    for row in range(rows - 1, -1, -1):
        own = row_start(row)
        _reflected(reflections, last, along, vectors, row)
        s0 = s1 = s2 = s3 = filled(0.0)
        for j in range(row % 4):
            s0 += broadcast(reflections, own + j) * _reflected(reflections, last, along, vectors, j)
        for j in range(row % 4, row, 4):
            u0 = _reflected(reflections, last, along, vectors, j)
            u1 = _reflected(reflections, last, along, vectors, j + 1)
            u2 = _reflected(reflections, last, along, vectors, j + 2)
            u3 = _reflected(reflections, last, along, vectors, j + 3)
            s0 += broadcast(reflections, own + j) * u0
            s1 += broadcast(reflections, own + j + 1) * u1
            s2 += broadcast(reflections, own + j + 2) * u2
            s3 += broadcast(reflections, own + j + 3) * u3
        along, last = (s0 + s1) + (s2 + s3), own


@inner
def _reflected(reflections: Floats, start: int, along: Any, vectors: Floats, j: int) -> Any:
    entry = fetch(vectors, j) - along * broadcast(reflections, start + j)
    store(vectors, j, entry)
    return entry
