from functools import lru_cache
from math import factorial
from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import gaps, runs
from overtone.errors import OvertoneError
from overtone.estimator import Training, Transformer
from overtone.estimator.base import need_points
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Filter, Operation


@with_settings
class GapSegment(Transformer):
    """The Norris-Williams derivative, per axis unit: differences between means of segments.

    Points too near an end or a gap to have all their segments are dropped.

    Parameters
    ----------
    gap : int
        Points between one segment and the next.
    segment : int
        Points in each segment.
    deriv : {1, 2}
        The derivative's order.

    References
    ----------
    Norris and Williams (1984), Cereal Chemistry.
    """

    gap: int = setting(3, whole(0))
    segment: int = setting(1, whole(1))
    deriv: int = setting(1, whole(1, 2))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        width = self.deriv * (self.segment + self.gap) + self.segment
        need_points(data, width, "Choose a smaller gap or segment.")
        operation, self.axis_ = _filter(data.axis.tobytes(), self.gap, self.segment, self.deriv)
        return operation


@lru_cache(maxsize=32)  # every fold asks for the same one
def _filter(axis_bytes: bytes, gap: int, segment: int, deriv: int) -> tuple[Filter, Floats]:
    axis, width = np.frombuffer(axis_bytes), deriv * (segment + gap) + segment
    starts = np.concatenate([np.arange(s.start, s.stop - width + 1) for s in runs(gaps(axis))])
    if not len(starts):
        raise OvertoneError(f"No stretch of the axis has {width} points. Choose a smaller gap.")
    members = np.arange(deriv + 1)[:, None] * (segment + gap) + np.arange(segment)
    centres = axis[starts[:, None, None] + members].mean(axis=2)
    # Divided differences, which hold for uneven steps too.
    spacings = centres[:, :, None] - centres[:, None, :] + np.eye(deriv + 1)
    weights = np.zeros((len(starts), width))
    weights[:, members] = factorial(deriv) / segment / spacings.prod(2, keepdims=True)
    return Filter(starts, weights), centres.mean(axis=1)
