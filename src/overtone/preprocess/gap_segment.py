from math import factorial
from typing import ClassVar

import numpy as np

from overtone.axis import gaps, runs
from overtone.errors import OvertoneError
from overtone.estimator import Transformer
from overtone.estimator.base import need_points
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Filter, Operation
from overtone.validation.training import Training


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
    """

    gap: int = setting(3, whole(0))
    segment: int = setting(1, whole(1))
    deriv: int = setting(1, whole(1, 2))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        stride = self.segment + self.gap
        width = self.deriv * stride + self.segment
        need_points(data, width, "Choose a smaller gap or segment.")
        stretches = runs(gaps(data.axis))
        starts = np.concatenate([np.arange(s.start, s.stop - width + 1) for s in stretches])
        if not len(starts):
            raise OvertoneError(f"No stretch of the axis has {width} points. Choose a smaller gap.")
        members = np.arange(self.deriv + 1)[:, None] * stride + np.arange(self.segment)
        centres = data.axis[starts[:, None, None] + members].mean(axis=2)
        # Divided differences, which hold for uneven steps too.
        spacings = centres[:, :, None] - centres[:, None, :] + np.eye(self.deriv + 1)
        weights = np.zeros((len(starts), width))
        weights[:, members] = factorial(self.deriv) / self.segment / spacings.prod(2, keepdims=True)
        self.axis_ = centres.mean(axis=1)
        return Filter(starts, weights)
