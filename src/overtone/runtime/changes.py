"""What was done to a target after its calibration, and what that leaves of its error."""

import math
from dataclasses import dataclass

from overtone.runtime.figures import ErrorLevel, QuantityFigures
from overtone.runtime.record import Record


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
