"""What was measured of a target. Its expected error, range and grade follow, and are not stored."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Literal, Self, TypeVar

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.runtime.figures import ClassFigures, ErrorLevel, Figures, QuantityFigures
from overtone.runtime.record import Record

FiguresKind = TypeVar("FiguresKind", bound=Figures, covariant=True)
SampleSet = Literal["calibration", "cv", "periods", "test"]


@dataclass(frozen=True)
class Suspect(Record):
    """A sample that deserves a second look."""

    sample: str
    by: str  # its "lab value", or its "spectrum"
    reason: str


@dataclass(frozen=True, eq=False)
class AcrossPeriods(Record, Generic[FiguresKind]):
    """The figures with whole seasons, batches or days held out."""

    column: str
    count: int
    figures: FiguresKind


@dataclass(frozen=True, eq=False)
class Yardstick(Record):
    """How plain PLS does on the same folds and test set."""

    cv: Figures
    test: Figures | None
    test_without_copies: Figures | None


@dataclass(frozen=True, eq=False)
class Update(Record):
    """An old model and its successor, on samples that are new. Too few give no figures."""

    samples: int
    old: Figures | None = None
    new: Figures | None = None
    p_value: float | None = None


@dataclass(frozen=True, eq=False)
class Correction(Record):
    """A line through the predictions, fitted to new samples' lab values."""

    kind: str  # bias, or slope
    slope: float
    intercept: float
    cv: QuantityFigures  # with each sample left out of the line in turn
    rmse_before: float

    def after(self, error: ErrorLevel) -> ErrorLevel:
        return self.cv


@dataclass(frozen=True, eq=False)
class Relocation(Record):
    """A transfer to another instrument."""

    method: str
    pairs: int
    difference: float  # from the first instrument's outputs: root mean square, held out

    def after(self, error: ErrorLevel) -> ErrorLevel:
        sep = math.hypot(error.sep, self.difference)
        # Welch and Satterthwaite's count of samples for a sum of two variances.
        parts = error.sep**4 / error.samples + self.difference**4 / self.pairs
        return ErrorLevel(round(sep**4 / parts), math.hypot(error.rmse, self.difference), sep)


@dataclass(frozen=True, eq=False)
class Remeasurement(Record):
    """Corrections or transfers of which a file of format 1 kept only the error that remained."""

    error: ErrorLevel

    def after(self, error: ErrorLevel) -> ErrorLevel:
        return self.error


Change = Correction | Relocation | Remeasurement


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Record, Generic[FiguresKind]):
    """Figures of merit, the samples that they rest on, and each later change."""

    reference: Floats  # each calibration sample's lab value, or the number of its class
    out_of_fold: Floats  # (samples, outputs), from the validator
    spectrum_prints: Indices  # one for each calibration spectrum
    sample_prints: Indices  # of the calibration samples' names and lab values
    without_value: tuple[str, ...]  # the samples left out for lack of a lab value
    excluded: tuple[str, ...]
    folds: int
    group: str | None  # the column whose members shared a fold
    calibration: FiguresKind
    cv: FiguresKind
    test: FiguresKind | None = None
    test_without_copies: FiguresKind | None = None  # of calibration spectra, if it holds any
    periods: AcrossPeriods[FiguresKind] | None = None
    yardstick: Yardstick | None = None
    update: Update | None = None
    suspects: tuple[Suspect, ...] = ()
    lab_error: float | None = None
    changes: tuple[Change, ...] = ()

    @property
    def parts(self) -> dict[SampleSet, FiguresKind]:
        """Every set of figures that there is."""
        return {"calibration": self.calibration, **self.checks}

    @property
    def checks(self) -> dict[SampleSet, FiguresKind]:
        """The figures of samples that were held out."""
        checks: dict[SampleSet, FiguresKind] = {"cv": self.cv}
        if self.periods:
            checks["periods"] = self.periods.figures
        if self.test:
            checks["test"] = self.test
        return checks

    @property
    def worst_check(self) -> SampleSet:
        return max(self.checks, key=lambda part: self.checks[part].loss)

    @property
    def basis(self) -> FiguresKind:
        """The figures on which intervals and probabilities were first set."""
        if self.periods and self.periods.figures.loss > self.cv.loss:
            return self.periods.figures
        return self.cv

    @property
    def expected(self) -> FiguresKind | ErrorLevel:
        """What new samples should show."""
        return self.basis

    def after(self, change: Change) -> Self:
        return replace(self, changes=(*self.changes, change))


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantityEvidence(Evidence[QuantityFigures]):
    @cached_property
    def expected(self) -> ErrorLevel:
        return self._after_changes(self.basis)

    @cached_property
    def typical_error(self) -> float:
        """The RMSE of the worst check, after every change."""
        error = self._after_changes(self.checks[self.worst_check]).rmse
        if not self.changes:
            return error
        # A line removes no scatter, however well a few samples happen to fit it.
        return max(error, self.cv.sep * self.spread / float(self.reference.std(ddof=1)))

    def _after_changes(self, error: ErrorLevel) -> ErrorLevel:
        for change in self.changes:
            error = change.after(error)
        return error

    @cached_property
    def _values(self) -> Floats:
        """The calibration's lab values, on the scale that corrections have given the model."""
        values = self.reference
        for change in self.changes:
            if isinstance(change, Correction):
                values = change.slope * values + change.intercept
        return values

    @cached_property
    def span(self) -> tuple[float, float]:
        """The calibrated range."""
        return float(self._values.min()), float(self._values.max())

    @property
    def spread(self) -> float:
        """The error of always guessing the mean."""
        return float(self._values.std(ddof=1))

    @property
    def detection_limit(self) -> float:
        """3 × RMSEP over the slope of predicted on reference, if that is positive."""
        figures = self.test or self.cv
        slope = figures.r**2 / figures.slope if figures.slope else np.nan
        return 3 * figures.rmse / slope if slope > 0 else np.nan


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassEvidence(Evidence[ClassFigures]):
    @property
    def classes(self) -> tuple[str, ...]:
        return self.cv.classes


@dataclass(frozen=True, eq=False, kw_only=True)
class OneClassEvidence(ClassEvidence):
    @property
    def authentic(self) -> str:
        """The class that was learned. The second is all else."""
        return self.classes[0]
