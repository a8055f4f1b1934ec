from typing import ClassVar

import numpy as np

from overtone.errors import OvertoneError
from overtone.estimator import Training, Transformer
from overtone.estimator.base import need_points
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole
from overtone.runtime.matching import covered_by
from overtone.runtime.operations import Operation
from overtone.runtime.polynomials import interpolation

_MOST_POINTS = 100_000


@with_settings
class Resample(Transformer):
    """Interpolates onto even steps, leaving gaps empty. To thin noisy spectra, smooth them first.

    Parameters
    ----------
    step : float or None
        In axis units.
    points : int or None
        From the first point to the last. With neither setting, as many as there were.
    """

    step: float | None = setting(None, positive())
    points: int | None = setting(None, whole(2, _MOST_POINTS))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        need_points(data, 2, "Leave this step out.")
        if self.step and self.points:
            raise OvertoneError("Give step or points, not both.")
        low, high = data.axis[[0, -1]]
        step = self.step or (high - low) / ((self.points or len(data.axis)) - 1)
        count = np.floor((high - low) / step + 1e-9) + 1
        if count > _MOST_POINTS:
            raise OvertoneError(f"That makes over {_MOST_POINTS:,} points. Choose a wider step.")
        grid = low + step * np.arange(count)
        self.axis_ = grid[covered_by(data.axis, grid)]
        return interpolation(data.axis, self.axis_)
