"""Steps in spectra where one detector hands over to the next."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from overtone.arrays import Floats, Indices
from overtone.data.axis import gaps

_NEAR, _FAR = 3, 12  # points on either side
_ABOVE_USUAL, _ABOVE_NEAREST, _ABOVE_SLOPE = 10, 4, 2
_SLIGHT = 1e-3  # of a spectrum's range
_MOST_VALUES = 500_000  # every spectrum has the steps, so some are enough


def detector_joins(X: Floats, axis: Floats) -> Indices:
    """The last column before each step.

    A step is one change from point to point that is far out of line with those around it. A sharp
    band or a spike has several such changes in a row, and noise has them throughout.
    """
    if len(axis) <= 2 * _FAR:
        return np.empty(0, dtype=np.intp)
    X, widths = X[:: -(-X.size // _MOST_VALUES)], np.diff(axis)
    slopes = np.diff(X) / widths
    usual_slopes = np.median(_beside(slopes, 2), axis=-1)
    sizes = abs(slopes - usual_slopes).mean(axis=0) * widths
    changes = _beside(abs(slopes).mean(axis=0), _NEAR)
    is_step = (
        (sizes > _ABOVE_USUAL * np.median(_beside(sizes, _FAR), axis=-1))
        & (sizes > _ABOVE_NEAREST * _beside(sizes, _NEAR).max(axis=-1))
        & (sizes > _ABOVE_SLOPE * changes.mean(axis=1) * widths)
        # A flat side is rounding or saturation.
        & (changes.reshape(-1, 2, _NEAR).max(axis=2).min(axis=1) > 0)
        & (sizes > _SLIGHT * np.ptp(X, axis=1).mean())
        & ~gaps(axis)
    )
    is_step[:_NEAR] = is_step[-_NEAR:] = False
    return np.flatnonzero(is_step)


def _beside(values: Floats, reach: int) -> Floats:
    """Each value's neighbours, along a new last axis."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "reflect")
    return np.delete(sliding_window_view(padded, 2 * reach + 1, axis=-1), reach, axis=-1)
