from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.assessment.joins import detector_joins
from overtone.data.axis import span_text
from overtone.errors import OvertoneError, listed
from overtone.estimator import Training, Transformer
from overtone.estimator.settings import each, setting, several, whole, with_settings
from overtone.options.rules import positive
from overtone.runtime.operations import Composition, Filter, Operation, Pick


@with_settings
class Splice(Transformer):
    """Removes the steps where one detector hands over to the next.

    In each spectrum, a step's height is the distance between two parallel lines, fitted to the
    points on either side. The widest detector stays, and the others are shifted to meet it.

    Parameters
    ----------
    at : number, list of numbers, or None
        The last position before each step, such as [1000, 1800] for most ASD instruments.
        None finds the steps in the training spectra.
    points : int
        On either side of a step. More are steadier against noise, and follow bands less closely.

    Attributes
    ----------
    joins_ : ndarray of shape (n_joins,)
        The last position before each step that is removed.
    """

    at: Any = setting(None, several(positive()))
    points: int = setting(3, whole(2, 100))

    def _learn(self, data: Training) -> Operation:
        axis = data.axis
        joins = detector_joins(data.X, axis) if self.at is None else self._given(data)
        self.joins_ = axis[joins]
        if not len(joins):
            self.caveat_ = "No step between detectors was found. Name any, as in splice(at=1000)."
            return Composition()
        edges = np.r_[0, joins + 1, len(axis)]
        detectors = np.repeat(np.arange(len(joins) + 1), np.diff(edges))
        widest = np.argmax(axis[edges[1:] - 1] - axis[edges[:-1]])
        # How often each step lies between a point and the widest detector, counted upwards.
        steps = np.arange(len(joins))
        crossed = (detectors[:, None] > steps) * 1.0 - (widest > steps)
        return _subtracting(self._heights(axis, edges), crossed)

    def _given(self, data: Training) -> Indices:
        axis, positions = data.axis, np.array(each(self.at), dtype=float)
        if (outside := (positions < axis[0]) | (positions >= axis[-1])).any():
            raise OvertoneError(
                f"A step at {positions[outside][0]:g} is not within "
                f"{span_text(axis[0], axis[-1], data.unit)}. Change it, or leave it out."
            )
        return np.unique(np.searchsorted(axis, positions, side="right") - 1)

    def _heights(self, axis: Floats, edges: Indices) -> Floats:
        """For each step, the weight of each point in its height."""
        weights = np.zeros((len(edges) - 2, len(axis)))
        for row, low, edge, high in zip(weights, edges, edges[1:], edges[2:], strict=False):
            near = np.arange(max(low, edge - self.points), min(high, edge + self.points))
            terms = [near >= edge, np.ones(len(near)), axis[near] - axis[edge]]
            row[near] = np.linalg.pinv(np.column_stack(terms[: len(near)]))[0]
        return weights

    def summary(self) -> str:
        return f"steps after {listed(f'{at:g}' for at in self.joins_)}" if len(self.joins_) else ""


def _subtracting(heights: Floats, crossed: Floats) -> Operation:
    """X − (X @ heights.T) @ crossed.T, as filters: one matrix would hold points² numbers."""
    count, points = heights.shape
    reach = [np.flatnonzero(row) for row in heights]
    width = max(near[-1] - near[0] + 1 for near in reach)
    # The spectrum as it is, and then the height of each step.
    starts = np.minimum(np.r_[np.arange(points), [near[0] for near in reach]], points - width)
    weights = np.zeros((points + count, width))
    weights[np.arange(points), np.arange(points) - starts[:points]] = 1
    weights[points:] = np.take_along_axis(heights, starts[points:, None] + np.arange(width), 1)
    # Each point with the heights beside it, and then their weighted sum.
    beside = np.c_[np.arange(points), np.tile(points + np.arange(count), (points, 1))]
    shift = Filter(np.arange(points) * (count + 1), np.c_[np.ones(points), -crossed])
    return Composition((Filter(starts, weights), Pick(beside.ravel()), shift))
