"""An axis that steps back where one detector's range overlaps the next."""

from itertools import pairwise

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.data.axis import runs
from overtone.errors import OvertoneError

_SHORTEST_RANGE = 5  # points; anything shorter is a column out of its place


def one_sweep(axis: Floats, place: object) -> tuple[Mask, list[float]]:
    """The points to keep, and the joints: each in the middle of an overlap.

    Sorting would shuffle two detectors, which never quite agree, into a sawtooth.
    """
    kept, joints = np.ones(len(axis), dtype=bool), list[float]()
    way = np.sign(np.median(np.diff(axis)))
    rising = axis * way
    ranges = runs(np.diff(rising) < 0)
    if min(span.stop - span.start for span in ranges) < 2 or (
        len(axis) < _SHORTEST_RANGE * len(ranges)
    ):
        return kept, joints
    for before, after in pairwise(ranges):
        first, second = rising[before], rising[after]
        shared = [_within(first, second), _within(second, first)]
        if not (shared[0].any() and shared[1].any()):
            continue
        goes_on = first[0] < second[0] and first[-1] < second[-1]
        if not goes_on or min(shared[0].mean(), shared[1].mean()) > 0.8:
            raise OvertoneError(
                f"{place}: the axis goes back from {way * first[-1]:g} to {way * second[0]:g}, "
                "and covers the same range twice. Export one sweep to a file."
            )
        joint = (first[-1] + second[0]) / 2
        kept[before] &= first <= joint
        kept[after] &= second > joint
        joints.append(way * joint)
    return kept, joints


def _within(points: Floats, others: Floats) -> Mask:
    return (others[0] <= points) & (points <= others[-1])
