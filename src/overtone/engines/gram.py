"""Sums of products and their factors, by SciPy's BLAS and LAPACK.

SciPy's Python wrappers hold the interpreter lock, so threads would take turns. These do not.
"""

from ctypes import CFUNCTYPE, c_void_p
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (now, so that its BLAS is there to be held to one thread)
from numba.extending import get_cython_function_address

from overtone.arrays import Floats, Values

_LOWER_IN_C = b"U"  # Fortran sees each matrix transposed


def add_outer_products(rows: Floats, sums: Floats) -> None:
    """Adds rows.T @ rows to the lower triangle of `sums`."""
    count, width = rows.shape
    _call("blas", "dsyrk", _LOWER_IN_C, b"N", width, count, 1.0, rows, width, 1.0, sums, width)


def factor(sums: Floats) -> Floats:
    """F with as few columns as it takes, where F @ F.T is what `add_outer_products` summed.

    It overwrites `sums`, which must have zeros above the diagonal.
    """
    width, scales = len(sums), np.sqrt(np.where(sums.diagonal() > 0, sums.diagonal(), 1))
    sums /= scales
    sums /= scales[:, None]
    pivots, rank, work = np.empty(width, np.intc), np.empty(1, np.intc), np.empty(2 * width)
    _call("lapack", "dpstrf", _LOWER_IN_C, width, sums, width, pivots, rank, 1e-15, work, 0)
    result = sums[np.argsort(pivots), : rank[0]]
    result *= scales[:, None]
    return result


def _call(library: str, name: str, *given: bytes | float | Values) -> None:
    """Fortran takes everything by its address. Arrays must be contiguous."""
    arrays = [np.asarray(one, np.intc if isinstance(one, int) else None) for one in given]
    assert all(array.flags.c_contiguous for array in arrays)
    _routine(library, name, len(arrays))(*(array.ctypes.data for array in arrays))


@cache
def _routine(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return CFUNCTYPE(None, *[c_void_p] * arguments)(address)
