"""Linear algebra on vectors whose entries are lanes: the same sum for every fold at once."""

from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.lanes import LANES, broadcast, fetch, filled, inner, store

PANEL = 8  # matrix rows taken together: enough independent sums to fill the processor's pipeline


def whole_panels(count: int) -> int:
    """`count`, rounded up to a multiple of `PANEL`."""
    return count + -count % PANEL


def padded(rows: Indices, zero_row: int) -> Indices:
    """Row numbers filled up to whole panels with the number of a row of zeros."""
    return np.concatenate([rows, np.full(-len(rows) % PANEL, zero_row)]).astype(np.intp)


@inner
def _panel_offsets(matrix: Floats, rows: Indices, at: int) -> tuple[Any, ...]:
    n = matrix.shape[1]
    first = (rows[at] * n, rows[at + 1] * n, rows[at + 2] * n, rows[at + 3] * n)
    return first + (rows[at + 4] * n, rows[at + 5] * n, rows[at + 6] * n, rows[at + 7] * n)  # noqa: RUF005


@inner
def multiply(matrix: Floats, rows: Indices, vector: Floats, out: Floats) -> None:
    """out = matrix[rows] @ vector."""
    for at in range(0, len(rows), PANEL):
        r0, r1, r2, r3, r4, r5, r6, r7 = _panel_offsets(matrix, rows, at)
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = filled(0.0)
        for j in range(matrix.shape[1]):
            v = fetch(vector, j)
            s0 += broadcast(matrix, r0 + j) * v
            s1 += broadcast(matrix, r1 + j) * v
            s2 += broadcast(matrix, r2 + j) * v
            s3 += broadcast(matrix, r3 + j) * v
            s4 += broadcast(matrix, r4 + j) * v
            s5 += broadcast(matrix, r5 + j) * v
            s6 += broadcast(matrix, r6 + j) * v
            s7 += broadcast(matrix, r7 + j) * v
        for offset, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            store(out, at + offset, total)


@inner
def add_transposed(matrix: Floats, rows: Indices, vector: Floats, out: Floats) -> None:
    """out += matrix[rows].T @ vector, still reading the matrix along its rows."""
    for at in range(0, len(rows), PANEL):
        r0, r1, r2, r3, r4, r5, r6, r7 = _panel_offsets(matrix, rows, at)
        v0, v1, v2 = fetch(vector, at), fetch(vector, at + 1), fetch(vector, at + 2)
        v3, v4, v5 = fetch(vector, at + 3), fetch(vector, at + 4), fetch(vector, at + 5)
        v6, v7 = fetch(vector, at + 6), fetch(vector, at + 7)
        for j in range(matrix.shape[1]):
            total = fetch(out, j) + broadcast(matrix, r0 + j) * v0 + broadcast(matrix, r1 + j) * v1
            total = total + broadcast(matrix, r2 + j) * v2 + broadcast(matrix, r3 + j) * v3
            total = total + broadcast(matrix, r4 + j) * v4 + broadcast(matrix, r5 + j) * v5
            total = total + broadcast(matrix, r6 + j) * v6 + broadcast(matrix, r7 + j) * v7
            store(out, j, total)


@inner
def dot(left: Floats, right: Floats, length: int) -> Any:
    """The inner product, over a length that is a multiple of four."""
    s0 = s1 = s2 = s3 = filled(0.0)
    for i in range(0, length, 4):
        s0 += fetch(left, i) * fetch(right, i)
        s1 += fetch(left, i + 1) * fetch(right, i + 1)
        s2 += fetch(left, i + 2) * fetch(right, i + 2)
        s3 += fetch(left, i + 3) * fetch(right, i + 3)
    return (s0 + s1) + (s2 + s3)


@inner
def subtract_multiple(out: Floats, factor: Any, vector: Floats, length: int) -> None:
    """out -= factor * vector."""
    for i in range(length):
        store(out, i, fetch(out, i) - factor * fetch(vector, i))


@inner
def product(left: Floats, right: Floats, out: Floats, length: int) -> None:
    """out = left * right."""
    for i in range(length):
        store(out, i, fetch(left, i) * fetch(right, i))


@inner
def add(left: Floats, right: Floats, out: Floats) -> None:
    """out = left + right, for plain arrays that fill whole vectors."""
    for i in range(out.size // LANES):
        store(out, i, fetch(left, i) + fetch(right, i))


@inner
def leading_eigenvector(square: Floats, spare: Floats, out: Floats) -> None:
    """Of a small positive semidefinite matrix, by squaring it until one direction is left."""
    size = len(square)
    for _ in range(50):
        trace = filled(1e-300)
        for i in range(size):
            trace += fetch(square, i * size + i)
        scale = filled(1.0) / trace
        for i in range(size * size):
            store(spare, i, fetch(square, i) * scale)
        for i in range(size):
            for j in range(i + 1):
                total = filled(0.0)
                for k in range(size):
                    total += fetch(spare, i * size + k) * fetch(spare, j * size + k)
                store(square, i * size + j, total)
                store(square, j * size + i, total)
        # The square of a matrix of trace 1 has trace 1 only if its rank is 1.
        settled = True
        for lane in range(LANES):
            purity, largest = 0.0, 0
            for i in range(size):
                purity += square[i, i, lane]
                if square[i, i, lane] > square[largest, largest, lane]:
                    largest = i
            settled &= purity == 0 or purity > 1 - 1e-9
            for i in range(size):
                out[i, lane] = square[largest, i, lane]
        if settled:
            return
