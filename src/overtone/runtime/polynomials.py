"""Filters made of local polynomials: smoothing, derivatives and interpolation on any axis."""

from math import perm

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import gaps, runs
from overtone.runtime.operations import Filter


def local_polynomials(
    axis: Floats, positions: Floats, window: int, degree: int, deriv: int = 0
) -> Filter:
    """At each position, a derivative of the polynomial fitted to the `window` points around it.

    No window crosses a gap: at an end it slides inwards, and in a short stretch it shrinks.
    """
    width = min(window, len(axis))
    starts, weights = np.zeros(len(positions), dtype=np.intp), np.zeros((len(positions), width))
    stretches = runs(gaps(axis))
    borders = [(axis[stretch.start - 1] + axis[stretch.start]) / 2 for stretch in stretches[1:]]
    homes = np.searchsorted(borders, positions)
    for home, stretch in enumerate(stretches):
        outputs = np.flatnonzero(homes == home)
        size = min(window, stretch.stop - stretch.start)
        first = np.searchsorted(axis, positions[outputs]) - size // 2
        first = first.clip(stretch.start, stretch.stop - size)
        inputs = first[:, None] + np.arange(size)
        starts[outputs] = np.minimum(first, len(axis) - width)
        weights[outputs[:, None], inputs - starts[outputs, None]] = _weights(
            axis[inputs], positions[outputs], min(degree, size - 1), deriv
        )
    return Filter(starts, weights)


def interpolation(axis: Floats, positions: Floats) -> Filter:
    """Through six points. Straight lines would flatten peaks enough to shift a prediction."""
    return local_polynomials(axis, positions, window=6, degree=5)


def _weights(windows: Floats, positions: Floats, degree: int, deriv: int) -> Floats:
    centre = (windows[:, -1] + windows[:, 0]) / 2
    half = (windows[:, -1] - centre) if windows.shape[1] > 1 else np.ones(len(windows))
    # On [−1, 1] the normal equations are well conditioned.
    scaled = (windows - centre[:, None]) / half[:, None]
    design = np.vander(scaled.ravel(), degree + 1, increasing=True)
    design = design.reshape(*windows.shape, degree + 1)
    powers = np.arange(degree + 1)
    factors = np.array([perm(power, deriv) for power in range(degree + 1)])
    wanted = factors * ((positions - centre) / half)[:, None] ** np.maximum(powers - deriv, 0)
    solved = np.linalg.solve(design.mT @ design, wanted[:, :, None])
    return (design @ solved)[:, :, 0] / half[:, None] ** deriv
