"""The model of one quantity or set of classes, and what it says of new samples."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.samples import ranges_within
from overtone.data.spectra import sample_means
from overtone.errors import OvertoneError
from overtone.runtime.cases import by_cases
from overtone.runtime.changes import Correction
from overtone.runtime.domain import FOREIGN, Domain
from overtone.runtime.evidence import ClassEvidence, Evidence, QuantityEvidence
from overtone.runtime.expansions import softmax
from overtone.runtime.fitting import Account, Stage, are_unplaced, composed, decided, output_error
from overtone.runtime.flags import SCANS_DISAGREE, are_trusted, flags_of, with_reason
from overtone.runtime.grades import Grade, grade_of
from overtone.runtime.intervals import Interval
from overtone.runtime.limits import Specification
from overtone.runtime.operations import Composition
from overtone.runtime.record import Record
from overtone.runtime.unseen import ClassCheck

_AT_THE_EDGE = "the spectrum is at the edge of the calibration"
_BEYOND_THE_RANGE = "beyond the calibrated range"
_UNSEEN = "it may be of a class that the model never saw"
_LEAD_IF_UNSEEN = 0.1  # what is left of a probability's lead over even odds
_SURE = 0.95  # as an interval is
_NOT_TO_BE_USED = {
    Grade.UNUSABLE: "unusable: the calibration has too little skill",
    Grade.INCONCLUSIVE: "unusable: the calibration is inconclusive",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(Record, ABC):
    """What predicts one column of lab values, with the evidence for it."""

    name: str
    unit: str | None
    stages: tuple[Stage, ...]
    account: Account
    domain: Domain
    typical_distance: float  # of a calibration spectrum that is held out
    evidence: Evidence
    repeatability: float = 0.0  # the outputs' standard deviation among scans; 0 if none were seen
    specification: Specification = field(default_factory=Specification)

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a quantity."""
        return ()

    @cached_property
    def operation(self) -> Composition:
        """From spectra to one column of values, or to one column of scores for each class."""
        return composed(self.stages)

    @cached_property
    def error(self) -> float:
        """The cross-validated error of the outputs."""
        return output_error(self.evidence.reference, self.evidence.out_of_fold)

    @cached_property
    def grade(self) -> Grade:
        return grade_of(self.evidence)

    @property
    def allowed_difference(self) -> float:
        """What two scans of one sample exceed once in a thousand times."""
        # With no repeatability to go by, scans are taken to cause half the error's variance.
        spread = (
            max(self.repeatability, self.error / 10)
            if self.repeatability
            else self.error / math.sqrt(2)
        )
        return 3.29 * math.sqrt(2) * spread

    def measure(self, X: Floats, covered: Mask | None) -> Floats:
        """Each aligned scan's outputs, and then the strain that it puts on an interval."""
        return np.column_stack([self.operation(X), np.ones(len(X))])

    @np.errstate(all="ignore")  # a foreign spectrum may overflow
    def assess(
        self, measured: Floats, samples: Indices, force: bool, probabilities: bool = False
    ) -> Columns:
        """One entry a sample, from what was measured of its scans. The value's key is ""."""
        outputs, strains, distances = measured[:, :-2], measured[:, -2], measured[:, -1]
        used, scans = np.ones(len(samples), dtype=bool), np.ones(len(samples), dtype=int)
        disagree = np.zeros(len(samples), dtype=bool)
        if samples[-1] != len(samples) - 1:  # they are numbered as they appear, so some repeat
            used = scans_to_use(distances, samples)
            scans = np.bincount(samples[used])
            disagree = self._disagreeing(outputs[used], samples[used], scans)
            outputs = sample_means(outputs[used], samples[used])
            strains, distances = sample_means(measured[used, -2:], samples[used]).T
        foreign, columns = distances > FOREIGN, self._answers(outputs, strains, distances, scans)
        if probabilities:
            shares = self._probabilities(outputs, strains, distances)
            columns |= {f"probability_{label}": own for label, own in shares.items()}
        doubts = self._doubts(outputs, strains)
        reasons = {SCANS_DISAGREE: disagree, _AT_THE_EDGE: distances > 1, **doubts}
        flags = flags_of(list(reasons), foreign, *reasons.values())
        for sample, number in _numbers_within(samples, ~used):
            flags[sample] = with_reason(flags[sample], f"scan {number} is foreign and was left out")
        if not (force or self.answers_foreign):
            for column in columns.values():
                column[foreign] = None if column.dtype == object else np.nan
        if self.specification:
            is_trusted = are_trusted(flags) & self.grade.usable
            columns["specification"] = self._marks(columns, outputs, strains, distances, is_trusted)
        return columns | {"flag": flags, "distance": distances, "scans": scans}

    @by_cases
    def warned(self, flags: Values) -> Values:
        """The flags, each of which also says so if the calibration is not to be used."""
        if (warning := _NOT_TO_BE_USED.get(self.grade)) is None:
            return flags
        codes, texts = pd.factorize(flags)
        joined = []
        for text in texts:
            reasons = (
                [text, warning]
                if text.startswith("foreign")
                else [warning, text.removeprefix("unusual: ")]
            )
            joined.append("; ".join(filter(None, reasons)))
        return np.array(joined, dtype=object)[codes]

    answers_foreign: ClassVar[bool] = False

    @abstractmethod
    def _answers(
        self, outputs: Floats, strains: Floats, distances: Floats, scans: Indices
    ) -> Columns:
        """Each sample's value or label, and how sure that is."""

    @abstractmethod
    def _marks(
        self, answers: Columns, outputs: Floats, strains: Floats, distances: Floats, trusted: Mask
    ) -> Values:
        """How each sample stands to the specification."""

    def _probabilities(self, outputs: Floats, strains: Floats, distances: Floats) -> Columns:
        """Of each class, if it tells classes apart."""
        return {}

    def _disagreeing(self, outputs: Floats, samples: Indices, scans: Indices) -> Mask:
        # A range grows with the number of scans about as this does.
        return ranges_within(outputs, samples) > self.allowed_difference * (
            1 + 0.17 * np.log(scans / 2)
        )

    @abstractmethod
    def _doubts(self, outputs: Floats, strains: Floats) -> dict[str, Mask]:
        """The samples whose outputs are unusual, by the reason."""


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantityTarget(Target):
    evidence: QuantityEvidence
    interval: Interval

    @property
    def typical_interval(self) -> float:
        """Half the width of a typical sample's 95% interval."""
        last = self.evidence.changes[-1] if self.evidence.changes else None
        if isinstance(last, Correction) and last.half_width:
            return last.half_width
        return self.interval.base * math.sqrt(1 + self.interval.growth * self.typical_distance**2)

    def measure(self, X: Floats, covered: Mask | None) -> Floats:
        outputs, doubts = self.operation.doubted(X)
        strains = self.interval.strains(doubts[:, 0], self.domain.entry(X), covered)
        return np.column_stack([outputs, strains])

    def widening(self, values: Floats) -> Floats:
        """The factor on the intervals of values beyond the calibrated range."""
        return 1 + 2 * self._beyond(values)

    def _beyond(self, values: Floats) -> Floats:
        """How far outside the calibrated range, in widths of that range."""
        low, high = self.evidence.span
        return np.maximum(np.maximum(low - values, values - high), 0) / (high - low)

    def _answers(
        self, outputs: Floats, strains: Floats, distances: Floats, scans: Indices
    ) -> Columns:
        values = outputs[:, 0].copy()
        half = self.interval.half_widths(strains, distances, scans) * self.widening(values)
        return {"": values, "lower": values - half, "upper": values + half}

    def _marks(
        self, answers: Columns, outputs: Floats, strains: Floats, distances: Floats, trusted: Mask
    ) -> Values:
        return self.specification.marks(answers["lower"], answers["upper"], trusted)

    def _doubts(self, outputs: Floats, strains: Floats) -> dict[str, Mask]:
        return {_BEYOND_THE_RANGE: self._beyond(outputs[:, 0]) > 0}


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassTarget(Target):
    evidence: ClassEvidence
    sharpness: float  # class scores times this are log probabilities
    check: ClassCheck | None = None  # for a class never seen; format 1 has none

    def __post_init__(self) -> None:
        if self.specification and not (self.check or self.answers_foreign):
            raise OvertoneError(
                f"This model of {self.name} is too old to notice a class that it never saw, so "
                "it can pass none. Calibrate it again, with `--like MODEL` and the limit."
            )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.evidence.classes

    def measure(self, X: Floats, covered: Mask | None) -> Floats:
        """Its strain is the distance from its class, which is 1 at the limit."""
        if self.check is None:
            return super().measure(X, covered)
        scores = self.operation(X)
        strains = self.check.distances(self.domain.entered(X, covered), scores)
        return np.column_stack([scores, strains])

    def _shares(self, outputs: Floats, is_strange: Mask) -> Floats:
        """Each class's probability. Held-out members set them, so they say little of a stranger."""
        shares, even = softmax(self.sharpness * outputs), 1 / len(self.classes)
        if self.check:
            is_strange = is_strange | are_unplaced(outputs)
            shares[is_strange] = even + _LEAD_IF_UNSEEN * (shares[is_strange] - even)
        return shares

    def _probabilities(self, outputs: Floats, strains: Floats, distances: Floats) -> Columns:
        shares = self._shares(outputs, (strains > 1) | (distances > 1))
        return dict(zip(self.classes, shares.T, strict=True))

    def _answers(
        self, outputs: Floats, strains: Floats, distances: Floats, scans: Indices
    ) -> Columns:
        shares = list(self._probabilities(outputs, strains, distances).values())
        return {"": decided(outputs, self.classes), "probability": np.stack(shares).max(axis=0)}

    def _marks(
        self, answers: Columns, outputs: Floats, strains: Floats, distances: Floats, trusted: Mask
    ) -> Values:
        passes = np.isin(self.classes, self.specification.classes)
        is_sure = self._shares(outputs, strains > 1)[:, passes].sum(axis=1) >= _SURE
        is_member = (strains <= 1) & (distances <= 1)
        return self.specification.class_marks(answers[""], trusted & is_sure & is_member)

    def _doubts(self, outputs: Floats, strains: Floats) -> dict[str, Mask]:
        return {_UNSEEN: (strains > 1) | are_unplaced(outputs)}

    @property
    def allowed_difference(self) -> float:
        return min(super().allowed_difference, 0.5)  # half the way from one class to another

    def _disagreeing(self, outputs: Floats, samples: Indices, scans: Indices) -> Mask:
        differ_in_class = ranges_within(outputs.argmax(axis=1)[:, None] * 1.0, samples) > 0
        return differ_in_class & super()._disagreeing(outputs, samples, scans)


@dataclass(frozen=True, eq=False, kw_only=True)
class OneClassTarget(ClassTarget):
    answers_foreign: ClassVar[bool] = True  # it is plainly not authentic

    def _answers(
        self, outputs: Floats, strains: Floats, distances: Floats, scans: Indices
    ) -> Columns:
        labels, foreign = decided(outputs, self.classes), distances > FOREIGN
        labels[foreign] = self.classes[1]
        authentic = np.sort(self.evidence.out_of_fold[self.evidence.reference == 0, 0])
        as_far = np.searchsorted(authentic, np.where(foreign, -np.inf, outputs[:, 0]), "right")
        return {"": labels, "probability": (as_far + 1) / (len(authentic) + 1)}

    def _probabilities(self, outputs: Floats, strains: Floats, distances: Floats) -> Columns:
        return {}  # one class cannot tell how likely all else is

    def _marks(
        self, answers: Columns, outputs: Floats, strains: Floats, distances: Floats, trusted: Mask
    ) -> Values:
        return self.specification.class_marks(answers[""], trusted)


def scans_to_use(distances: Floats, samples: Indices) -> Mask:
    """All but the foreign scans of samples that also have good ones."""
    good = distances <= FOREIGN
    return good if good.all() else good | (np.bincount(samples, good) == 0)[samples]


def _numbers_within(samples: Indices, scans: Mask) -> list[tuple[int, int]]:
    """For each of these scans, its sample and its number among that sample's scans, from 1."""
    if not scans.any():
        return []
    numbers = pd.Series(samples).groupby(samples).cumcount().to_numpy() + 1
    return list(zip(samples[scans].tolist(), numbers[scans].tolist(), strict=True))
