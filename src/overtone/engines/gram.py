"""The sums of products of a tall matrix's columns, and their factor."""

from ctypes import CFUNCTYPE, byref, c_double, c_int

import numpy as np
import scipy.linalg  # noqa: F401 (now, so that its BLAS is there to be held to one thread)
from numba.extending import get_cython_function_address

from overtone.arrays import Floats, Indices
from overtone.engines.lanes import (
    LANES,
    broadcast,
    fetch,
    filled,
    inner,
    kernel,
    plain_zeros,
    store,
)

_STRIP = 3 * LANES  # columns, whose sums with four others fill the processor's registers
_ROWS = 128  # at a time, so that a strip stays in the first cache
# SciPy's own wrapper holds the interpreter lock, so threads would take turns.
_pivoted_cholesky = CFUNCTYPE(None)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpstrf")
)


def sums_of_products(X: Floats, mean: Floats, others: Floats, rows: Indices) -> Floats:
    """The lower triangle of AᵀA, where A is these rows of [X − mean, others, a few zeros].

    Rows go straight into the layout that the sums need. BLAS would copy them once more.
    """
    strips = -(-(X.shape[1] + others.shape[1]) // _STRIP)
    sums, line = plain_zeros(strips * _STRIP, strips * _STRIP), plain_zeros(strips * _STRIP)
    _add_rows(X, mean, others, rows, line, plain_zeros(strips, _ROWS, _STRIP), sums)
    return sums


@kernel
def _add_rows(
    X: Floats,
    mean: Floats,
    others: Floats,
    rows: Indices,
    line: Floats,
    strips: Floats,
    sums: Floats,
) -> None:
    for first in range(0, len(rows), _ROWS):
        some = rows[first : first + _ROWS]
        for at, row in enumerate(some):
            given = X[row]
            for column in range(len(mean)):
                line[column] = given[column] - mean[column]
            for column in range(others.shape[1]):
                line[len(mean) + column] = others[row, column]
            for part in range(3 * len(strips)):
                store(strips[part // 3], 3 * at + part % 3, fetch(line, part))
        for strip in range(len(strips)):
            for column in range(strip * _STRIP, len(sums), 4):
                _add_tile(strips, len(some), column, strip, sums)
    for column in range(len(sums)):
        for above in range(column + 1, min(column + _STRIP, len(sums))):
            sums[column, above] = 0


@inner
def _add_tile(strips: Floats, rows: int, column: int, strip: int, sums: Floats) -> None:
    """The products of four columns, from `column` on, with a strip's."""
    left, right, offset = strips[column // _STRIP], strips[strip], column % _STRIP
    a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = d0 = d1 = d2 = filled(0.0)
    for row in range(rows):
        x, y, z = fetch(right, 3 * row), fetch(right, 3 * row + 1), fetch(right, 3 * row + 2)
        at = row * _STRIP + offset
        a, b = broadcast(left, at), broadcast(left, at + 1)
        a0, a1, a2 = a0 + a * x, a1 + a * y, a2 + a * z
        b0, b1, b2 = b0 + b * x, b1 + b * y, b2 + b * z
        c, d = broadcast(left, at + 2), broadcast(left, at + 3)
        c0, c1, c2 = c0 + c * x, c1 + c * y, c2 + c * z
        d0, d1, d2 = d0 + d * x, d1 + d * y, d2 + d * z
    for number, total in enumerate((a0, a1, a2, b0, b1, b2, c0, c1, c2, d0, d1, d2)):
        line, place = sums[column + number // 3], 3 * strip + number % 3
        store(line, place, fetch(line, place) + total)


def factor(sums: Floats) -> Floats:
    """F with as few columns as it takes, where F @ F.T has this lower triangle, which is lost."""
    scales = np.sqrt(np.where(sums.diagonal() > 0, sums.diagonal(), 1))
    sums /= scales
    sums /= scales[:, None]
    pivots, work = np.empty(len(sums), np.intc), np.empty(2 * len(sums))
    size, rank, tolerance, status = c_int(len(sums)), c_int(), c_double(1e-15), c_int()
    _pivoted_cholesky(
        b"U",  # Fortran sees the matrix transposed
        byref(size),
        sums.ctypes,
        byref(size),
        pivots.ctypes,
        byref(rank),
        byref(tolerance),
        work.ctypes,
        byref(status),
    )
    result = sums[np.argsort(pivots), : rank.value]
    result *= scales[:, None]
    return result
