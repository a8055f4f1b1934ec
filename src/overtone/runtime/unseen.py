"""Whether a sample is of a class that the model never saw.

Such a sample may lie well among the calibration's spectra as a whole. But it is seldom as near to
the class that it is named as are that class's members, and seldom gets as clean a score.
"""

from dataclasses import dataclass

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.runtime.operations import Operation
from overtone.runtime.record import Record

# Added to the scores' squared distance, so that clean scores cannot excuse any spectrum.
SCORE_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class ClassSpread(Record):
    """The classes' means in one view of the spectra, and the spread within classes."""

    view: Operation
    means: Floats  # (classes, points)
    axes: Floats  # (points, components), each times √(variance / (variance + noise))
    noise: float  # the variance that is allowed in every direction

    def squares(self, X: Floats, named: Indices) -> Floats:
        """Each row's squared Mahalanobis distance from the mean of the class that it is named."""
        centred = self.view(X) - np.take_along_axis(self.means, named[:, None], axis=0)
        usual = centred @ self.axes
        return np.maximum(np.vecdot(centred, centred) - np.vecdot(usual, usual), 0) / self.noise


@dataclass(frozen=True, eq=False)
class ClassCheck(Record):
    """The product of the spectrum's distance from its class, and the scores' from 0 and 1."""

    spreads: tuple[ClassSpread, ...]
    limit: float

    def distances(self, X: Floats, scores: Floats) -> Floats:
        """One for each scan, which is 1 at its limit."""
        named = scores.argmax(axis=1)
        squares = np.stack([spread.squares(X, named) for spread in self.spreads])
        return np.fmin(class_distances(squares, scores) / self.limit, 1e300)  # also in place of NaN


def class_distances(squares: Floats, scores: Floats) -> Floats:
    """From the squares of each view, of shape (views, rows), and the class scores."""
    of_scores = np.vecdot(scores, scores) - 2 * scores.max(axis=1) + 1
    return np.sqrt(squares.prod(axis=0) ** (1 / len(squares)) * (of_scores + SCORE_FLOOR))
