"""What was done to a target after its calibration, and what that leaves of its error."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Mask, Values
from overtone.data.training import name_prints
from overtone.runtime.figures import ErrorLevel, QuantityFigures
from overtone.runtime.memory import Memory
from overtone.runtime.record import Record


@dataclass(frozen=True, eq=False)
class Correction(Record):
    """A line through the predictions, fitted to new samples' lab values."""

    kind: str  # bias, or slope
    slope: float
    intercept: float
    cv: QuantityFigures  # with each sample left out of the line in turn
    rmse_before: float
    memory: Memory
    moves_range: bool = True  # as when the lab has changed, and not the instrument
    half_width: float = 0.0  # of its samples' intervals, as a median; 0 if it was not kept

    @property
    def line_text(self) -> str:
        return (
            f"{self.slope:.6g} × prediction {'−' if self.intercept < 0 else '+'} "
            f"{abs(self.intercept):.6g}"
        )

    def after(self, error: ErrorLevel) -> ErrorLevel:
        return self.cv


@dataclass(frozen=True, eq=False)
class Relocation(Record):
    """A transfer to another instrument."""

    method: str
    pairs: int
    difference: float  # from the first instrument's outputs: root mean square, held out
    agreement: float  # the share of the pairs that keep their class; 1 for a quantity
    memory: Memory  # of its samples, which have no lab values
    values: Floats  # what the first instrument predicts for each of `memory.names`

    def knows(self, names: Values, predicted: Values, error: float) -> Mask:
        """Samples of the same name and the same prediction, if most of that name have both."""
        places = pd.Index(self.memory.names).get_indexer(name_prints(names))
        if predicted.dtype == object or not (places >= 0).any():
            return np.zeros(len(names), dtype=bool)
        is_near = abs(predicted - self.values[places]) <= 3 * max(self.difference, error / 3)
        again = (places >= 0) & is_near
        return again & (again.sum() >= max(0.8 * (places >= 0).sum(), 3))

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
