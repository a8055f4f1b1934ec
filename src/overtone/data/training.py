"""What a step is fitted to."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.spectra import first_rows, numbered, sample_means


@dataclass(frozen=True, eq=False)
class Training:
    """Spectra, their lab values, and which rows belong together.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_features)
        The spectra, as they reach the step.
    y : ndarray of shape (n_rows,)
        A quantity, or each row's position in `classes`.
    axis, unit : ndarray of shape (n_features,), str or None
        Each column's position, and its unit.
    samples, groups : ndarray of shape (n_rows,)
        Numbered from 0. Rows of one sample are repeat scans, and a group must share a fold.
    weights : ndarray of shape (n_rows,) or None
        How many times each row counts.
    facts, companions : dict, tuple of str
        The other columns, for steps that ask, and the names of those that are targets too.
    order : tuple of int
        That which sorted the caller's columns.
    rank : int or None
        The rank that predicts, if the last step knows it.
    classes : ndarray of shape (n_classes,)
        Empty for a quantity.
    batches : tuple of ndarray of shape (n_rows,)
        Each row's season, week or lot, numbered from 0.
    recent : ndarray of shape (n_rows,) or None
        In an update, the new rows: later spectra will be like them.
    """

    X: Floats
    y: Values
    axis: Floats
    samples: Indices
    groups: Indices
    weights: Floats | None = field(default=None, kw_only=True)
    facts: Columns = field(default_factory=dict, kw_only=True)
    companions: tuple[str, ...] = field(default=(), kw_only=True)
    order: tuple[int, ...] = field(default=(), kw_only=True)
    rank: int | None = field(default=None, kw_only=True)
    classes: Values = field(default_factory=lambda: np.empty(0))
    unit: str | None = None
    batches: tuple[Indices, ...] = ()
    recent: Mask | None = None

    @property
    def is_classes(self) -> bool:
        """Whether the lab values are classes."""
        return len(self.classes) > 0

    @property
    def sample_count(self) -> int:
        """How many samples the rows are scans of."""
        return int(self.samples.max()) + 1

    @cached_property
    def Y(self) -> Floats:
        """What models aim at: the quantity as a column, or a column of 0 and 1 for each class."""
        if self.is_classes:
            return np.eye(len(self.classes))[self.y]
        return self.y[:, None] if self.y.ndim == 1 else self.y

    @cached_property
    def size(self) -> float:
        """How many samples there are, each counted by the mean of its rows' weights."""
        if self.weights is None:
            return self.sample_count
        return float(sample_means(self.weights, self.samples).sum())

    def mean(self, values: Floats) -> Floats:
        """Over the rows, by their weights."""
        weights = np.ones(len(values)) if self.weights is None else self.weights
        return weights @ values / weights.sum()

    def weighed(self, values: Floats) -> Floats:
        """Of shape (..., rows, columns), with sums of squares that count each row's weight."""
        return values if self.weights is None else values * np.sqrt(self.weights)[:, None]

    def _cells_of(self, chosen: Mask | Indices) -> "Training":
        weights = None if self.weights is None else self.weights[chosen]
        facts = {name: cells[chosen] for name, cells in self.facts.items()}
        return replace(self._facts_of(chosen), weights=weights, facts=facts)

    def rows(self, chosen: Mask | Indices) -> "Training":
        """Some of the rows. The list of classes stays whole."""
        samples, groups = numbered(self.samples[chosen]), numbered(self.groups[chosen])
        X, y = self.X[chosen], self.y[chosen]
        return replace(self._cells_of(chosen), X=X, y=y, samples=samples, groups=groups)

    def _facts_of(self, chosen: Mask | Indices) -> "Training":
        batches = tuple(numbered(labels[chosen]) for labels in self.batches)
        recent = None if self.recent is None else self.recent[chosen]
        is_mixed = recent is not None and recent.any() and not recent.all()
        return replace(self, batches=batches, recent=recent if is_mixed else None)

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
        groups = numbered(self.groups[first])
        return replace(self._cells_of(first), X=X, y=y, samples=samples, groups=groups)

    def distinct(self) -> Indices:
        """Each row's number, which scans of a sample and copies of a spectrum share."""
        return linked(self.samples, spectrum_prints(self.X))

    def rmse(self, outputs: Floats) -> float:
        """The error that tuning minimises: over samples, with the classes' squares summed."""
        return float(self.rmse_of(outputs - self.Y))

    def rmse_of(self, residuals: Floats, is_weighed: bool = False) -> Floats:
        """The same for many sets of residuals, of shape (..., rows, responses)."""
        residuals = residuals if is_weighed else self.weighed(residuals)
        if self.sample_count < len(self.X):
            by_sample = sample_means(np.moveaxis(residuals, -2, 0), self.samples)
            residuals = np.moveaxis(by_sample, 0, -2)
        return np.sqrt(np.square(residuals).sum(axis=(-2, -1)) / (self.size or 1))


def spectrum_prints(X: Floats) -> Indices:
    """A 64-bit number for each row, which identical spectra share."""
    # Adding zero turns −0.0 into 0.0.
    return _hashed((row + 0.0).astype("<f8", copy=False).data for row in X)


def linked(*labelings: Any) -> Indices:
    """Groups of rows, such that rows which share a label in any labeling share a group."""
    codes = [numbered(labels) for labels in labelings]
    rows = len(codes[0])
    if all(code.max() == rows - 1 for code in codes):
        return np.arange(rows)
    from scipy.sparse import coo_array  # slow to import, and seldom needed to predict
    from scipy.sparse.csgraph import connected_components

    # Each row is tied to the first row that has its label.
    firsts = np.concatenate([np.unique(code, return_index=True)[1][code] for code in codes])
    ties = (np.ones(len(firsts)), (np.tile(np.arange(rows), len(codes)), firsts))
    return numbered(connected_components(coo_array(ties, shape=(rows, rows)), directed=False)[1])


def sample_prints(names: Any, values: Any) -> Indices:
    """A 64-bit number for each sample's name and lab value, by which a new scan of it is known."""
    cells = (value.casefold() if isinstance(value, str) else f"{value:.6g}" for value in values)
    return name_prints(f"{name}={cell}" for name, cell in zip(names, cells, strict=True))


def name_prints(names: Iterable[str]) -> Indices:
    return _hashed(name.casefold().encode(errors="replace") for name in names)


def _hashed(contents: Iterable[Any]) -> Indices:
    return np.frombuffer(b"".join(hashlib.sha256(one).digest()[:8] for one in contents), "<i8")
