"""How far a spectrum lies from those that a model was calibrated on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.runtime.operations import Composition, Operation, times
from overtone.runtime.record import Record

# Beyond this many times the limit, a spectrum is of another material or signal.
FOREIGN = 4.0


@dataclass(frozen=True, eq=False)
class Subspace(Record):
    """The principal components of one view of the spectra."""

    view: Operation
    mean: Floats
    axes: Floats  # (components, points)
    variances: Floats

    def terms(self, X: Floats) -> Floats:
        """Hotelling's T² within the components, the squared residual Q, and the mean's share."""
        centred = self.view(X) - self.mean
        return self.terms_from(times(centred, self.directions), np.vecdot(centred, centred))

    def terms_from(self, scores: Floats, squares: Floats) -> Floats:
        """From the centred rows' products with `directions`, and their squared lengths."""
        within, taken = (np.square(scores) @ self._sums).T
        return np.column_stack([within, np.maximum(taken + squares, 0), scores[:, -1] + 1])

    @cached_property
    def directions(self) -> Floats:
        columns = np.column_stack([self.axes.T, self.mean / (self.mean @ self.mean or 1)])
        return np.ascontiguousarray(columns)

    @cached_property
    def _sums(self) -> Floats:
        """Of the squared scores: T², and what they take from Q."""
        return np.column_stack(
            [np.append(1 / self.variances, 0), np.append(-np.ones(len(self.axes)), 0)]
        )

    def completed(self, X: Floats, covered: Mask) -> Floats:
        """X with its other points as the components would have them, given those covered."""
        loadings = self.axes * np.sqrt(self.variances)[:, None]
        seen = loadings[:, covered]
        noise = self.variances[-1] / len(self.mean) * np.eye(len(seen))
        scores = np.linalg.solve(seen @ seen.T + noise, seen @ (X - self.mean)[:, covered].T)
        return np.where(covered, X, self.mean + scores.T @ loadings)


@dataclass(frozen=True, eq=False)
class Domain(Record):
    """A distance that is 1 at its limit. The first subspace views the spectra as they are."""

    subspaces: tuple[Subspace, ...]
    weights: Floats  # of the subspaces' terms
    least_likeness: float | None = None  # to the mean, in the last view
    entry: Composition = field(
        default_factory=Composition
    )  # from another instrument's spectra to these

    def entered(self, X: Floats, covered: Mask | None) -> Floats:
        """As the calibration's instrument would give them, with every point."""
        return self.entry(X) if covered is None else self.subspaces[0].completed(X, covered)

    def distances(self, X: Floats, covered: Mask | None = None) -> Floats:
        """One for each row. `covered` marks the points that were measured, if not all were."""
        X = self.entered(X, covered)
        return self.from_terms([subspace.terms(X) for subspace in self.subspaces])

    def from_terms(self, terms: Sequence[Floats]) -> Floats:
        """The distances, from each subspace's terms."""
        squares = np.concatenate([own[:, :2] for own in terms], axis=1) @ self.weights
        distances = np.fmin(np.sqrt(squares), 1e300)  # which also takes the place of NaN
        if self.least_likeness is None:
            return distances
        # In a very varied set, a flat line or inverted bands would not lie far enough out.
        unlike = terms[-1][:, 2] < self.least_likeness
        return np.where(unlike, np.maximum(distances, 2 * FOREIGN), distances)


@dataclass(frozen=True, eq=False)
class Conformity(Operation):
    """Scores for a class and for all else: 1 less the weighted sum of T² and Q, and 0."""

    subspace: Subspace
    weights: Floats

    def __call__(self, X: Floats) -> Floats:
        margins = 1 - self.subspace.terms(X)[:, :2] @ self.weights
        return np.column_stack([np.nan_to_num(margins, nan=-1e300), np.zeros(len(X))])
