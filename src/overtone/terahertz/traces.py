"""Time traces, and a sample's trace with what is needed to interpret it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from overtone.arrays import Floats
from overtone.errors import OvertoneError

_FEWEST_POINTS = 32
LONGEST_RECORD = 5000.0  # ps; the longest delay lines reach about 1,600
STEP_RANGE = (0.001, 0.9)  # ps; under a factor of 1,000 apart, so that only one unit of time fits


@dataclass(frozen=True, eq=False)
class Trace:
    """The electric field against time.

    Parameters
    ----------
    time : array of shape (n_points,)
        In ps.
    field : array of shape (n_points,)
        In any unit.
    origin : str, optional
        Where it came from, for messages.
    """

    time: Floats
    field: Floats
    origin: str = "The trace"

    def __post_init__(self) -> None:
        time, field = np.asarray(self.time, dtype=float), np.asarray(self.field, dtype=float)
        if time.ndim != 1 or time.shape != field.shape or len(time) < _FEWEST_POINTS:
            raise OvertoneError(
                f"{self.origin}: a trace needs a time and a signal at each of "
                f"{_FEWEST_POINTS} points or more. This has {time.size} and {field.size}."
            )
        finite = np.isfinite(time) & np.isfinite(field)
        if not finite.all():
            raise OvertoneError(
                f"{self.origin}: point {finite.argmin() + 1} is missing or infinite. "
                "Enter its value, or remove its row."
            )
        direction = 1 if time[-1] > time[0] else -1
        onward = direction * np.diff(time) > 0
        if not onward.all():
            raise OvertoneError(
                f"{self.origin}: the time repeats or turns back at point {onward.argmin() + 2}. "
                "Give one scan to a file."
            )
        span = abs(time[-1] - time[0])
        step, (finest, coarsest) = span / (len(time) - 1), STEP_RANGE
        if span > LONGEST_RECORD or not finest <= step <= coarsest:
            raise OvertoneError(
                f"{self.origin}: the trace lasts {span:.4g} ps, in steps of {step:.3g}. Steps of "
                f"{finest} to {coarsest} ps are read, for up to {LONGEST_RECORD:,.0f} ps. "
                "Check the unit of time."
            )
        object.__setattr__(self, "time", time[::direction])
        object.__setattr__(self, "field", field[::direction])

    @cached_property
    def even(self) -> tuple[float, float, Floats]:
        """The start, the step and the field at even steps."""
        time, count = self.time, len(self.time)
        # A fitted line recovers the step from times that were rounded for printing.
        centred = np.arange(count) - (count - 1) / 2
        step = float(centred @ time / (centred @ centred))
        line = time.mean() + step * centred
        off = np.abs(time - line).max()
        rounded = (
            off < 0.6 * 10.0**-digits < step and np.allclose(time, time.round(digits), 0, 1e-9)
            for digits in (2, 3)
        )
        if off < 0.005 * step or any(rounded):
            return float(line[0]), step, self.field
        from scipy.interpolate import make_interp_spline

        line = np.linspace(time[0], time[-1], count)
        return (
            float(line[0]),
            float(line[1] - line[0]),
            make_interp_spline(time, self.field, 5)(line),
        )


@dataclass(frozen=True, eq=False)
class Measurement:
    """A sample's trace, with what is needed to interpret it.

    Parameters
    ----------
    name : str
        The sample's.
    trace : Trace
        Through the sample.
    blank : Trace, optional
        The empty beam or, if it has a thickness, a reference pellet.
    thickness, blank_thickness : float, optional
        In mm.
    blank_index : float, optional
        The reference pellet's refractive index.
    empty_beam : Trace, optional
        That index is measured against it, if it is not given.
    file : Path, optional
        Where the trace came from.
    """

    name: str
    trace: Trace
    blank: Trace | None = None
    thickness: float | None = None
    blank_thickness: float | None = None
    blank_index: float | None = None
    empty_beam: Trace | None = None
    file: Path | None = None
