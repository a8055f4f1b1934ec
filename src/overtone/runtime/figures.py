"""Figures of merit. One that its samples cannot define is not finite, and `None` by its key."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from overtone.arrays import Indices
from overtone.runtime.record import Keyed


@dataclass(frozen=True, eq=False)
class ErrorLevel(Keyed):
    """How far predictions lie from lab values, and on how many samples that was measured."""

    samples: int
    rmse: float
    sep: float  # the errors' standard deviation: SEC, SECV or SEP, by the samples


@dataclass(frozen=True, eq=False)
class QuantityFigures(ErrorLevel):
    """docs/validation.md defines each."""

    bias: float  # predicted minus reference
    slope: float  # of reference on predicted, which is 1 where no correction is needed
    intercept: float
    r2: float
    r: float
    rpd: float
    rer: float

    score_name: ClassVar[str] = "RMSE"

    @property
    def loss(self) -> float:
        return self.rmse

    @property
    def score(self) -> float:
        return self.rmse

    @property
    def score_text(self) -> str:
        return f"{self.rmse:.4g}"


@dataclass(frozen=True, eq=False)
class ClassFigures(Keyed):
    """All follow from the confusion table, which has reference classes down, predicted across."""

    classes: tuple[str, ...]
    confusion: Indices
    # For each reference class, how many more were called none of these. Empty if none was.
    unplaced: tuple[int, ...] = field(default=(), kw_only=True)

    derived: ClassVar[tuple[str, ...]] = ("samples", "accuracy", "sensitivity", "specificity")
    score_name: ClassVar[str] = "accuracy"

    @property
    def samples(self) -> int:
        return int(self.members.sum())

    @property
    def right(self) -> int:
        return int(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return self.right / self.samples

    @property
    def members(self) -> Indices:
        """How many samples each class has."""
        return self.confusion.sum(axis=1) + np.array(self.unplaced or 0)

    @cached_property
    def sensitivity(self) -> dict[str, float]:
        return self._shares(self.confusion.diagonal(), self.members)

    @cached_property
    def specificity(self) -> dict[str, float]:
        others = self.samples - self.members
        let_in = self.confusion.sum(axis=0) - self.confusion.diagonal()
        return self._shares(others - let_in, others)

    def _shares(self, counts: Indices, totals: Indices) -> dict[str, float]:
        with np.errstate(divide="ignore", invalid="ignore"):
            return dict(zip(self.classes, (counts / totals).tolist(), strict=True))

    def kappa(self) -> tuple[float, float]:
        """Cohen's kappa, and its z against independence. NaN if only one class is present."""
        down, across = self.members / self.samples, self.confusion.sum(axis=0) / self.samples
        if (down > 0).sum() == 1:
            return np.nan, np.nan
        chance = down @ across
        gain = self.accuracy - chance
        variance = (chance + chance**2 - (down * across) @ (down + across)) / self.samples
        return gain / (1 - chance), gain / np.sqrt(variance) if variance > 1e-15 else 0.0

    @property
    def loss(self) -> float:
        return 1 - self.accuracy

    @property
    def score(self) -> float:
        return self.accuracy

    @property
    def score_text(self) -> str:
        return f"{self.accuracy:.1%}"


Figures = QuantityFigures | ClassFigures
