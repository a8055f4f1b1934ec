"""What a flat slab does to a pulse, and the complex index that explains a measurement.

The complex index is n − iκ. `path` is ωd/c, the phase that the slab's thickness holds in air.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from overtone.arrays import Floats

Complexes = NDArray[np.complexfloating]

LIGHT = 0.299792458  # mm/ps
_MOST_STEPS = 40
# Newton's method squares the error, so the step after one this small would change nothing.
_SETTLED = 1e-3


def air_path(frequency: Floats, thickness: Floats | float) -> Floats:
    """ωd/c, from THz and mm."""
    return 2 * np.pi / LIGHT * frequency * thickness


def absorption(index: Complexes, frequency: Floats) -> Floats:
    """The power absorption coefficient in cm⁻¹: 2ωκ/c."""
    return -2 * index.imag * air_path(frequency, 10.0)


def round_trip(index: Complexes, path: Floats) -> Complexes:
    """Each echo over the one before it: two reflections and two more crossings."""
    return ((index - 1) / (index + 1)) ** 2 * exponential(-2j * index * path)


def log_first_pass(index: Complexes, path: Floats) -> Complexes:
    """The logarithm of the pulse that crosses once, over the pulse through air."""
    return logarithm(4 * index / (index + 1) ** 2) - 1j * (index - 1) * path


def solve(log_ratio: Complexes, path: Floats, echoes: bool) -> Complexes:
    """The index at each point, from the logarithm of sample over blank, with its phase unwrapped.

    The textbook formulas, which take the faces' loss as real and know no echoes, give the start.
    Newton's method does the rest (Duvillaret, Garet and Coutaz 1996).
    """
    n = np.maximum(1 - log_ratio.imag / path, 0.5)
    kappa = (np.log(4 * n / (n + 1) ** 2) - log_ratio.real) / path
    index = n - 1j * (np.maximum(kappa, 0) if echoes else kappa)
    unsettled = np.arange(len(index))
    for _ in range(_MOST_STEPS):
        now, crossing = index[unsettled], path[unsettled]
        above = 1 / (now + 1)
        reflection = (now - 1) * above
        faces = 4 * now * above**2
        slope = -reflection / now - 1j * crossing
        if echoes:
            twice = reflection * exponential(-2j * now * crossing)
            train = 1 / (1 - reflection * twice)
            faces *= train
            slope += twice * train * (4 * above**2 - 2j * crossing * reflection)
        step = (log_ratio[unsettled] - logarithm(faces) + 1j * (now - 1) * crossing) / slope
        # A long step could land on another fringe, or on a negative index.
        size = np.abs(step) * np.maximum(crossing, 1 / np.abs(now))
        index[unsettled] = now + step * (0.4 / np.maximum(size, 0.4))
        unsettled = unsettled[size > _SETTLED]
        if not len(unsettled):
            break
    return index


def logarithm(values: Complexes) -> Complexes:
    """As `np.log`, which is several times slower on complex numbers."""
    result = np.empty_like(values)
    result.real, result.imag = np.log(np.abs(values)), np.angle(values)
    return result


def exponential(values: Complexes) -> Complexes:
    """As `np.exp`, for the same reason."""
    size, angle, result = np.exp(values.real.copy()), values.imag.copy(), np.empty_like(values)
    result.real, result.imag = size * np.cos(angle), size * np.sin(angle)
    return result


def single(values: ArrayLike) -> Floats:
    """Single precision is twice as fast, and its rounding is far below any instrument's noise."""
    return np.asarray(values, dtype=np.float32)
