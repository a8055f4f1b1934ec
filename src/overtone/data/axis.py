"""The spectral axis: its units, their conversions, and its gaps."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from overtone.arrays import Floats, Mask
from overtone.errors import OvertoneError

UNITS = ("nm", "cm-1", "THz", "channels")
_SPELLINGS = {unit.casefold(): unit for unit in UNITS} | {
    "1/cm": "cm-1",
    "cm^-1": "cm-1",
    "cm⁻¹": "cm-1",
    "channel": "channels",
}
_WAVENUMBERS_PER_THZ = 1e12 / 299_792_458e2
# One missing point doubles a step; rounding the headers stays below this.
_GAP_IN_STEPS = 1.75


def unit_named(text: str) -> str:
    """The standard name of a unit, however it is spelled."""
    unit = _SPELLINGS.get(text.strip().casefold())
    if unit is None:
        raise OvertoneError(f'"{text}" is not an axis unit. Choose from: {", ".join(UNITS)}.')
    return unit


def in_unit(positions: ArrayLike, source: str, target: str) -> Floats:
    """Axis positions in another unit. Wavelength runs against the other two."""
    values = np.asarray(positions, dtype=float)
    if source == target:
        return values
    if "channels" in (source, target):
        raise OvertoneError(f"An axis in {source} cannot be converted to {target}.")
    with np.errstate(divide="ignore"):
        if source == "nm":
            values = 1e7 / values
        elif source == "THz":
            values = values * _WAVENUMBERS_PER_THZ
        if target == "nm":
            return 1e7 / values
        return values / _WAVENUMBERS_PER_THZ if target == "THz" else values


def ascending(values: Floats, axis: Floats) -> tuple[Floats, Floats]:
    """Spectra and their axis, from the lowest position to the highest."""
    if not np.isfinite(axis).all():
        raise OvertoneError("The axis holds a value that is not a finite number.")
    if (axis[1:] > axis[:-1]).all():
        return values, axis
    order = np.argsort(axis)
    repeated = axis[order][1:][np.diff(axis[order]) == 0]
    if repeated.size:
        raise OvertoneError(f"The axis holds {repeated[0]:g} twice. Remove one.")
    return values.take(order, axis=1), axis[order]


def gaps(axis: Floats) -> Mask:
    """For each step of an ascending axis, whether points are missing there.

    A gap is far wider than the usual step on both sides of it, so a change of step from one
    detector to the next is none.
    """
    steps = np.diff(axis)
    if len(steps) < 2:
        return np.zeros(len(steps), dtype=bool)
    reach = min(3, len(steps) - 1)
    # Where there is only one side, mirroring lets it stand for the other.
    usual = np.median(sliding_window_view(np.pad(steps, reach, mode="reflect"), reach), axis=1)
    return steps > _GAP_IN_STEPS * np.maximum(usual[: len(steps)], usual[reach + 1 :])


def runs(breaks: Mask) -> list[slice]:
    """The stretches of points between breaks, given for each step whether it is one."""
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def span_text(low: float, high: float, unit: str | None) -> str:
    """`850–1048 nm`."""
    span = f"{low:.6g}" if low == high else f"{low:.6g}–{high:.6g}"
    return f"{span} {unit}" if unit else span


def ranges(axis: Floats, chosen: Mask) -> list[tuple[float, float]]:
    """The first and last position of each unbroken stretch of chosen points."""
    stretches = runs((chosen[1:] != chosen[:-1]) | gaps(axis))
    return [(float(axis[s][0]), float(axis[s][-1])) for s in stretches if chosen[s.start]]
