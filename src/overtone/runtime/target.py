"""The model of one quantity or set of classes, and what it says of new samples."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.spectra import sample_means
from overtone.runtime.domain import FOREIGN, Domain
from overtone.runtime.expansions import softmax
from overtone.runtime.operations import Composition, Operation
from overtone.runtime.record import Record

Z_95 = 1.959964
_EDGE, _BEYOND = "the spectrum is at the edge of the calibration", "beyond the calibrated range"
_FOREIGN = "foreign: the spectrum is unlike the calibration's"
_FLAGS = np.array(
    ["", f"unusual: {_EDGE}", f"unusual: {_BEYOND}", f"unusual: {_EDGE}; {_BEYOND}", _FOREIGN],
    dtype=object,
)


@dataclass(frozen=True, eq=False)
class Stage(Record):
    """One fitted step of a chain."""

    step: str  # as it is written in a chain
    operation: Operation
    axis: Floats  # of its output


@dataclass(frozen=True, eq=False)
class Interval(Record):
    """Half the width of a 95% interval."""

    base: float  # at distance 0, with as many scans as the calibration samples had
    growth: float  # the variance is 1 + growth × distance² times that
    scan_variance: float = 0.0  # among the predictions for one sample's scans
    inverse_scans: float = 1.0  # the mean of 1/scans in the calibration

    def half_widths(self, distances: Floats, scans: Indices) -> Floats:
        fewer_scans = self.scan_variance * np.maximum(1 / scans - self.inverse_scans, 0)
        harder = 1 + self.growth * np.minimum(distances, 1e100) ** 2
        return np.sqrt(self.base**2 * harder + Z_95**2 * fewer_scans)


@dataclass(frozen=True, eq=False)
class Target(Record):
    """What predicts one column of lab values, with the evidence for it."""

    name: str
    classes: tuple[str, ...]  # none for a quantity
    stages: tuple[Stage, ...]
    reference: Floats  # each calibration sample's lab value, or the number of its class
    out_of_fold: Floats  # (samples, outputs), from the validator
    fingerprints: Indices  # of the calibration spectra
    sample_prints: Indices  # of the calibration samples' names and lab values
    unit: str | None = None
    domain: Domain | None = None
    interval: Interval | None = None
    sharpness: float = 1.0  # class scores times this are log probabilities
    specification: tuple[float | None, float | None] = (None, None)  # the least and most allowed
    facts: dict[str, Any] = field(default_factory=dict)  # method, figures of merit and verdict

    @cached_property
    def operation(self) -> Composition:
        """From spectra to one column of values, or to one column of scores for each class."""
        return Composition(tuple(stage.operation for stage in self.stages))

    @cached_property
    def span(self) -> tuple[float, float]:
        """The calibrated range."""
        return float(self.reference.min()), float(self.reference.max())

    @cached_property
    def error(self) -> float:
        """The cross-validated error of the outputs."""
        truth = self.reference[:, None]
        if self.classes:
            truth = truth == np.arange(len(self.classes))
        return float(np.sqrt(np.mean((self.out_of_fold - truth) ** 2)))

    def decide(self, outputs: Floats) -> Values:
        """Values or labels, from the operation's outputs."""
        if self.classes:
            return np.array(self.classes, dtype=object)[outputs.argmax(axis=1)]
        return outputs[:, 0]

    def assess(
        self, outputs: Floats, distances: Floats, samples: Indices, force: bool
    ) -> dict[str, Values]:
        """One entry a sample, from its scans' outputs and distances. The value's key is ""."""
        used, scans = scans_to_use(distances, samples), np.ones(len(samples), dtype=int)
        if samples[-1] != len(samples) - 1:  # they are numbered as they appear, so some repeat
            scans = np.bincount(samples[used])
            outputs = sample_means(outputs[used], samples[used])
            distances = sample_means(distances[used], samples[used])
        foreign, values = distances > FOREIGN, self.decide(outputs).copy()
        reasons = [distances > 1]
        if self.facts.get("authentic"):
            # To a one-class model, a foreign spectrum is a plain answer.
            values[foreign], force = self.classes[1], True
            known = np.sort(self.out_of_fold[self.reference == 0, 0])
            as_far = np.searchsorted(known, np.where(foreign, -np.inf, outputs[:, 0]), "right")
            columns = {"": values, "probability": (as_far + 1) / (len(known) + 1)}
        elif self.classes:
            columns = {"": values, "probability": softmax(self.sharpness * outputs).max(axis=1)}
        else:
            assert self.interval is not None
            low, high = self.span
            beyond = np.maximum(np.maximum(low - values, values - high), 0)
            half = self.interval.half_widths(distances, scans) * (1 + 2 * beyond / (high - low))
            columns = {"": values, "lower": values - half, "upper": values + half}
            reasons.append(beyond > 0)
        if not force and foreign.any():
            for column in columns.values():
                column[foreign] = None if column.dtype == object else np.nan
        if self.specification != (None, None):
            columns["specification"] = self._against_limits(columns["lower"], columns["upper"])
        flags = _FLAGS[
            np.where(foreign, -1, sum(2**bit * rows for bit, rows in enumerate(reasons)))
        ]
        if not used.all():
            counts = np.bincount(samples)
            numbers = (
                np.argsort(np.argsort(samples, kind="stable")) - (counts.cumsum() - counts)[samples]
            )
            for sample, number in zip(samples[~used], numbers[~used] + 1, strict=True):
                start = f"{flags[sample]};" if flags[sample] else "unusual:"
                flags[sample] = f"{start} scan {number} is foreign and was left out"
        return columns | {"flag": flags, "distance": distances, "scans": scans}

    def _against_limits(self, lower: Floats, upper: Floats) -> Values:
        least, most = self.specification
        low, high = -np.inf if least is None else least, np.inf if most is None else most
        cases = [np.isnan(lower), (lower >= low) & (upper <= high), (upper < low) | (lower > high)]
        return np.select(cases, ["", "in", "out"], "borderline").astype(object)


def scans_to_use(distances: Floats, samples: Indices) -> Mask:
    """All but the foreign scans of samples that also have good ones."""
    good = distances <= FOREIGN
    return good if good.all() else good | (np.bincount(samples, good) == 0)[samples]
