"""Putting new spectra on a model's axis, by axis value and never by column position."""

from dataclasses import dataclass

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.data.axis import gaps, in_unit, ranges, runs, span_text
from overtone.errors import OvertoneError, listed
from overtone.notes import note
from overtone.runtime.operations import Composition, Operation, Pick
from overtone.runtime.polynomials import interpolation

# Rounded headers may stop just short of an end. This much of a step is extrapolated.
_SLACK = 0.25
_SAME_POINT = 1e-6


@dataclass(frozen=True)
class Match:
    """How to read one axis on another."""

    operation: Operation  # gives the covered points only
    covered: Mask
    positions: Floats  # the given axis, in the wanted one's unit
    interpolates: bool


def match(
    given: Floats, given_unit: str | None, wanted: Floats, unit: str | None, needed: Mask
) -> Match:
    """From the given axis to the wanted one, of which the `needed` points must be covered."""
    if given_unit and unit:
        readings = {given_unit: in_unit(given, given_unit, unit)}
    else:
        readings = {"": given} | _other_readings(given, given_unit, unit)
    matches = {name: _match(positions, wanted) for name, positions in readings.items()}
    enough = [name for name, found in matches.items() if found.covered[needed].all()]
    first = next(iter(readings))
    if first in enough:
        return matches[first]
    if len(enough) == 1:
        note(f"The axis was read as {enough[0]}: only then does it cover the model's range.")
        return matches[enough[0]]
    missing = ranges(wanted, needed & ~matches[first].covered)
    raise OvertoneError(
        f"The spectra run over {span_text(given[0], given[-1], given_unit)} and lack "
        f"{listed(span_text(*span, unit) for span in missing)}, which the model uses. "
        "Scan that range too, or calibrate again with a crop step that leaves it out."
        + ("" if given_unit else " If their axis is in another unit, give it with `--unit`.")
    )


def _other_readings(given: Floats, given_unit: str | None, unit: str | None) -> dict[str, Floats]:
    """What an unlabelled axis, the spectra's or the model's, might mean."""
    convertible = ("nm", "cm-1", "THz")
    if unit in convertible:
        return {other: in_unit(given, other, unit) for other in convertible if other != unit}
    if unit is None and given_unit in (None, "nm", "cm-1"):
        return {"wavenumbers for wavelengths, or the reverse": in_unit(given, "nm", "cm-1")}
    return {}


def _match(positions: Floats, wanted: Floats) -> Match:
    order = np.argsort(positions)
    order = order[np.isfinite(positions[order])]
    axis = positions[order]
    if len(axis) < 2:
        covered = np.isin(wanted, axis)
        return Match(Pick(order[: covered.sum()]), covered, positions, interpolates=False)
    nearest = np.interp(wanted, axis, np.arange(len(axis))).round().astype(np.intp)
    exact = abs(axis[nearest] - wanted) <= _SAME_POINT * np.diff(axis).min()
    covered = exact | covered_by(axis, wanted)
    if (exact == covered).all():
        return Match(Pick(order[nearest[covered]]), covered, positions, interpolates=False)
    operation = Composition((Pick(order), interpolation(axis, wanted[covered])))
    return Match(operation, covered, positions, interpolates=True)


def covered_by(axis: Floats, wanted: Floats) -> Mask:
    """Which wanted positions lie within an unbroken stretch of the axis."""
    covered = np.zeros(len(wanted), dtype=bool)
    for stretch in runs(gaps(axis)):
        points = axis[stretch]
        slack = _SLACK * np.diff(points)[[0, -1]] if len(points) > 1 else (0, 0)
        covered |= (points[0] - slack[0] <= wanted) & (wanted <= points[-1] + slack[1])
    return covered
