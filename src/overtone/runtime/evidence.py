"""What was measured of a target. Its expected error, range and grade follow, and are not stored."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, Literal, Self, TypeVar

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.training import spectrum_prints
from overtone.runtime.changes import Change, Correction, Relocation, Remeasurement
from overtone.runtime.figures import ClassFigures, ErrorLevel, Figures, QuantityFigures
from overtone.runtime.fitting import output_error
from overtone.runtime.memory import Memory
from overtone.runtime.record import Record

FiguresKind = TypeVar("FiguresKind", bound=Figures, covariant=True)
SampleSet = Literal["calibration", "cv", "periods", "recent", "instrument", "test"]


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


@dataclass(frozen=True)
class Robustness(Record):
    """How far predictions move under each of `disturbances`: the root mean square."""

    shift: float | None  # unless the axis only counts channels
    gain: float
    offset: float
    noise: float
    offset_size: float  # in the spectra's units
    noise_size: float  # its standard deviation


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
    absent: int = 0  # of the old model's samples, from the new one's data


@dataclass(frozen=True, eq=False)
class Recent(Record, Generic[FiguresKind]):
    """The new samples of an update, to which the model is levelled."""

    spectra: Indices  # their prints
    samples: int
    offset: float  # that was added to every prediction
    figures: FiguresKind | None  # held out, if they are enough to judge by


@dataclass(frozen=True, eq=False)
class ByInstrument(Record, Generic[FiguresKind]):
    """The cross-validated figures of each instrument that the data name."""

    column: str
    names: tuple[str, ...]
    figures: tuple[FiguresKind, ...]
    weakest: int | None  # if one is significantly worse than all together


@dataclass(frozen=True)
class LearningCurve(Record):
    """The held-out error by the number of samples learned from: RMSE, or the share wrong."""

    samples: tuple[int, ...]
    errors: tuple[float, ...]
    forecast: float  # with twice the calibration's samples


@dataclass(frozen=True)
class LoneBatch(Record):
    """A class that is all of one batch, season or day, in which there is no other class."""

    column: str
    label: str
    explains_it: bool  # nothing shows that the model tells classes, and not batches


@dataclass(frozen=True, eq=False)
class Swelling(Record):
    """A check's gross errors, and its figures without them."""

    part: SampleSet
    samples: tuple[str, ...]
    without: QuantityFigures


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Record, Generic[FiguresKind]):
    """Figures of merit, the samples that they rest on, and each later change."""

    reference: Floats  # each measurement's lab value, or the number of its class
    out_of_fold: Floats  # (measurements, outputs), from the validator
    memory: Memory
    samples: int  # by their names; one may have several measurements
    independent: int  # less those that are likely to be scans or copies of another
    without_value: tuple[str, ...]  # the samples left out for lack of a lab value
    excluded: tuple[str, ...]
    folds: int
    group: str | None  # the column whose members shared a fold
    calibration: FiguresKind
    cv: FiguresKind
    reasons: dict[str, str] = field(default_factory=dict)  # for those excluded, where given
    test: FiguresKind | None = None
    test_without_copies: FiguresKind | None = None  # of calibration spectra, if it holds any
    periods: AcrossPeriods[FiguresKind] | None = None
    yardstick: Yardstick | None = None
    update: Update | None = None
    recent: Recent[FiguresKind] | None = None
    instruments: ByInstrument[FiguresKind] | None = None
    learning: LearningCurve | None = None
    tested: Memory = field(default_factory=Memory)  # the test set's spectra
    suspects: tuple[Suspect, ...] = ()
    lab_error: float | None = None
    class_samples: tuple[int, ...] = ()  # each class's independent ones, where they were counted
    is_unsettled: bool = False  # there are repeat scans, and no telling which
    lone_batch: LoneBatch | None = None
    swellings: tuple[Swelling, ...] = ()
    robustness: Robustness | None = None  # of a quantity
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
        if self.recent and self.recent.figures:
            checks["recent"] = self.recent.figures
        if self.instruments and self.instruments.weakest is not None:
            checks["instrument"] = self.instruments.figures[self.instruments.weakest]
        if self.test:
            checks["test"] = self.test
        return checks

    @property
    def worst_check(self) -> SampleSet:
        return max(self.checks, key=lambda part: self.checks[part].loss)

    @property
    def basis(self) -> FiguresKind:
        """The figures on which intervals and probabilities were first set."""
        held_out = (figures for part, figures in self.checks.items() if part != "test")
        return max(held_out, key=lambda figures: figures.loss)

    @property
    def expected(self) -> FiguresKind | ErrorLevel:
        """What new samples should show."""
        return self.basis

    @property
    def agreement(self) -> float:
        """The share of samples that keep their class through every transfer."""
        return math.prod(one.agreement for one in self.changes if isinstance(one, Relocation))

    def knows(
        self, X: Floats, measurements: Indices, names: Values, values: Values, predicted: Values
    ) -> Mask:
        """For each measurement, whether its sample had a part in the model or in a later change."""
        prints = spectrum_prints(X)
        known = self.memory.knows(prints, measurements, names, values)
        for change in self.changes:
            if not isinstance(change, Remeasurement):
                known |= change.memory.knows(prints, measurements, names, values)
            if isinstance(change, Relocation):
                known |= change.knows(
                    names, predicted, output_error(self.reference, self.out_of_fold)
                )
        return known

    def after(self, change: Change) -> Self:
        return replace(self, changes=(*self.changes, change))


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantityEvidence(Evidence[QuantityFigures]):
    @cached_property
    def expected(self) -> ErrorLevel:
        # Measurements of one sample say less of the error than as many samples would.
        return self._after_changes(
            replace(self.basis, samples=min(self.basis.samples, self.independent))
        )

    @cached_property
    def typical_error(self) -> float:
        """The RMSE of the worst check, after every change."""
        error = self._after_changes(self.checks[self.worst_check]).rmse
        return max(error, self.least_error) if self.changes else error

    @property
    def least_error(self) -> float:
        """The SECV. A line removes no scatter, however well a few samples happen to fit it."""
        return self.cv.sep * self.spread / float(self.reference.std(ddof=1))

    def _after_changes(self, error: ErrorLevel) -> ErrorLevel:
        for change in self.changes:
            error = change.after(error)
        return error

    @cached_property
    def _values(self) -> Floats:
        """The calibration's lab values, on the scale that corrections have given the model."""
        values = self.reference
        for change in self.changes:
            if isinstance(change, Correction) and change.moves_range:
                values = change.slope * values + change.intercept
        return values

    @cached_property
    def span(self) -> tuple[float, float]:
        """The calibrated range."""
        return float(self._values.min()), float(self._values.max())

    @property
    def mean(self) -> float:
        return float(self._values.mean())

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

    @property
    def others_tried(self) -> int:
        # Repeated splits test a sample more than once.
        in_folds = min(self.cv.members[1:].sum(), (self.reference > 0).sum())
        return int(in_folds + (self.test.members[1:].sum() if self.test else 0))
