"""The small changes to a spectrum that no instrument can rule out."""

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import in_unit
from overtone.runtime.polynomials import interpolation

SHIFT_NM = 0.2
GAIN = 0.01
# These two are shares of a spectrum's height, so that its units do not matter. On a spectrum that
# spans one absorbance unit, they are 0.001 and 0.0001.
OFFSET, NOISE = 1e-3, 1e-4
FEWEST_POINTS = 10  # fewer columns are filters or scores, and no spectrum


def height(spectrum: Floats) -> float:
    return float(np.ptp(spectrum) or abs(spectrum).max())


def has_wavelengths(axis: Floats, unit: str | None) -> bool:
    """An axis that only counts channels does not say how far a nanometre is."""
    counts = unit is None and axis[0] in (0, 1) and bool((np.diff(axis) == 1).all())
    return unit != "channels" and not counts


def shifted(X: Floats, axis: Floats, unit: str | None) -> Floats:
    """As if measured `SHIFT_NM` further on. An axis without a known unit is taken to be in nm."""
    if unit in ("cm-1", "THz"):
        positions = in_unit(in_unit(axis, unit, "nm") + SHIFT_NM, "nm", unit)
    elif unit == "nm":
        positions = axis + SHIFT_NM
    else:  # but it could be in µm
        positions = axis + min(SHIFT_NM, float(np.median(np.diff(axis))) / 2)
    return interpolation(axis, positions)(X)
