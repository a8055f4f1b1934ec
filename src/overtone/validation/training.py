"""What a step is fitted to."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.spectra import first_rows, numbered, sample_means


@dataclass(frozen=True, eq=False)
class Training:
    """Spectra, their lab values, and which rows belong together."""

    X: Floats
    y: Values  # a quantity, or each row's position in `classes`
    axis: Floats
    samples: Indices  # numbered from 0; rows that share one are repeat scans
    groups: Indices  # numbered from 0; rows that share one must share a fold
    classes: Values = field(default_factory=lambda: np.empty(0))  # none for a quantity
    unit: str | None = None

    @property
    def is_classes(self) -> bool:
        return len(self.classes) > 0

    @property
    def sample_count(self) -> int:
        return int(self.samples.max()) + 1

    @cached_property
    def Y(self) -> Floats:
        """What models aim at: the quantity as a column, or a column of 0 and 1 for each class."""
        return np.eye(len(self.classes))[self.y] if self.is_classes else self.y[:, None]

    def rows(self, chosen: Mask | Indices) -> "Training":
        """Some of the rows. The list of classes stays whole."""
        samples, groups = numbered(self.samples[chosen]), numbered(self.groups[chosen])
        return replace(self, X=self.X[chosen], y=self.y[chosen], samples=samples, groups=groups)

    def with_columns(self, X: Floats, axis: Floats) -> "Training":
        """The same rows after a step."""
        return replace(self, X=X, axis=axis)

    def per_sample(self) -> "Training":
        """One row a sample: the mean of its scans."""
        if self.sample_count == len(self.X):
            return self
        first = first_rows(self.samples)
        X, samples = sample_means(self.X, self.samples), np.arange(len(first))
        y = self.y[first] if self.is_classes else sample_means(self.y, self.samples)
        return replace(self, X=X, y=y, samples=samples, groups=numbered(self.groups[first]))

    def rmse(self, outputs: Floats) -> float:
        """The error that tuning minimises: over samples, with the classes' squares summed."""
        errors = sample_means(outputs - self.Y, self.samples)
        return float(np.sqrt((errors**2).sum() / len(errors)))


def fingerprints(X: Floats) -> Indices:
    """A 64-bit number for each row, which identical spectra share."""
    # Adding zero turns −0.0 into 0.0.
    digests = [hashlib.sha256((row + 0.0).astype("<f8").data).digest()[:8] for row in X]
    return np.frombuffer(b"".join(digests), dtype="<i8")
