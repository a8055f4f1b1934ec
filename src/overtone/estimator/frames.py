"""The axis that a DataFrame's headers state."""

import numpy as np

from overtone.arrays import Floats
from overtone.data.cells import numbers
from overtone.errors import OvertoneError, listed
from overtone.io.headers import position, unit_in
from overtone.notes import note


def frame_axis(X: object) -> tuple[Floats, str | None] | None:
    """The positions and their unit, if every header is one, as in a wide table."""
    headers = [str(header).strip() for header in getattr(X, "columns", ())]
    points = [point for header in headers if (point := position(header))]
    if len(points) < len(headers) < 2 * len(points):
        others = listed(header for header in headers if not position(header))
        note(f"The columns {others} are no positions on an axis, so all count as 0, 1, 2, ...")
    if not points or len(points) < len(headers):
        return None
    axis, _ = numbers([point.number for point in points])
    units = {unit_in(point.unit or point.prefix) for point in points} - {None}
    if np.isnan(axis).any() or len(set(axis)) < len(axis) or len(units) > 1:
        return None
    unit = next(iter(units), None)
    return ((axis * 1000).round(9), "nm") if unit == "µm" else (axis, unit)


def check_same_axis(X: object, fitted: Floats) -> None:
    """scikit-learn compares headers only if they are text."""
    headed = frame_axis(X)
    if not headed or np.array_equal(headed[0], np.arange(len(fitted))):
        return
    if not np.array_equal(headed[0], fitted):
        raise OvertoneError(
            "The DataFrame's columns are not those that the step was fitted to. "
            "Give the same positions, in the same order."
        )
