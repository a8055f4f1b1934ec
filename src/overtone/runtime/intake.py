"""Which spectra a model takes, and how they are put on its axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.data.spectra import Spectra, check_spectra
from overtone.errors import OvertoneError, listed
from overtone.runtime.extraction import Extraction, check_no_pulse
from overtone.runtime.matching import Match, match
from overtone.runtime.operations import Operation
from overtone.runtime.polynomials import interpolation

Aligned = tuple[Floats, Mask | None]  # values and, if unused points are absent, which are there

# By the spectra's signal and the model's, which may rest on an earlier reading of its files.
_ONCE_MISREAD = {
    ("absorbance", "reflectance"): (
        "If it was made from files of log(1/R), which were once taken for reflectance, give "
        "`--signal reflectance` or calibrate again. Otherwise export them as reflectance."
    ),
    ("reflectance", "counts"): (
        "Read ASD files with `--dataset counts`, export others as counts, or calibrate again."
    ),
}


class Predictor(NamedTuple):
    """As much of a target as bears on the spectra that it can take."""

    name: str
    operation: Operation
    error: float
    needs_all: bool = False


@dataclass(frozen=True, eq=False)
class Intake:
    axis: Floats
    unit: str | None
    signal: str | None
    probe: Floats
    predictors: tuple[Predictor, ...]
    extraction: Extraction | None = None

    @cached_property
    def needed(self) -> Mask:
        """The axis points on which a prediction depends."""
        needs, example = np.zeros(len(self.axis), dtype=bool), self.probe[None]
        for one in self.predictors:
            outputs = np.ones(one.operation(example).shape[1], dtype=bool)
            needs |= one.needs_all or one.operation.needs(outputs, example)
        return needs

    def aligned(self, spectra: Spectra, rows: Mask | slice = slice(None)) -> Aligned:
        check_spectra(spectra)
        values = spectra.values[rows]
        try:
            if self.extraction:
                self.extraction.check_same_blank(Extraction.of(spectra))
            return self.aligned_values(values, spectra.axis, spectra.unit, spectra.signal)
        except OvertoneError as error:
            raise OvertoneError(f"{listed(spectra.sources, 3) or 'New spectra'}: {error}") from None

    def aligned_values(
        self, values: Floats, axis: Floats, unit: str | None, signal: str | None
    ) -> Aligned:
        """From an ascending axis."""
        check_signal(signal, self.signal)
        same_unit = None in (unit, self.unit) or unit == self.unit
        if same_unit and np.array_equal(axis, self.axis):
            return values, None
        if self.unit == "THz" and unit is None and axis[-1] > 2 * self.axis[-1]:
            check_no_pulse(values)
        found = match(axis, unit, self.axis, self.unit, self.needed)
        if found.interpolates:
            self._check_resolution(found)
        return self._filled(found, values), None if found.covered.all() else found.covered

    def share_seen(self, spectra: Spectra) -> float:
        """Of the points of spectra that it takes, the share that lies within its own range."""
        if np.array_equal(spectra.axis, self.axis):
            return 1.0
        positions = match(spectra.axis, spectra.unit, self.axis, self.unit, self.needed).positions
        return float(np.mean((positions >= self.axis[0]) & (positions <= self.axis[-1])))

    def _filled(self, found: Match, values: Floats) -> Floats:
        if found.covered.all():
            return found.operation(values)
        X = np.tile(self.probe, (len(values), 1))
        X[:, found.covered] = found.operation(values)
        return X

    def _check_resolution(self, found: Match) -> None:
        """Takes the probe to the new grid and back, to see whether that grid can carry it."""
        inside = found.positions.clip(
            2 * self.axis[0] - self.axis[1], 2 * self.axis[-1] - self.axis[-2]
        )
        returned = self._filled(found, interpolation(self.axis, inside)(self.probe[None]))
        for name, operation, error, _ in self.predictors:
            shift = abs(operation(returned) - operation(self.probe[None])).max()
            if shift > error:
                raise OvertoneError(
                    f"The points are too far apart for this model: resampling alone would move "
                    f"{name} by {shift:.3g}, more than its error of {error:.3g}. "
                    "Scan at a finer step, or calibrate again with smoothing or at this step."
                )


def check_signal(given: str | None, wanted: str | None) -> None:
    """Refuses spectra that are known to measure something else."""
    if given and wanted and given != wanted:
        remedy = _ONCE_MISREAD.get((given, wanted)) or (
            f"Export them as {wanted}, or correct the label with `--signal`."
        )
        raise OvertoneError(
            f"The spectra hold {given}, and the calibration holds {wanted}. {remedy}"
        )
