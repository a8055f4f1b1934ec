from functools import lru_cache
from typing import ClassVar

import numpy as np

from overtone.errors import OvertoneError
from overtone.estimator import Training, Transformer
from overtone.estimator.base import need_points
from overtone.estimator.settings import Rule, setting, whole, with_settings
from overtone.runtime.operations import Filter, Operation
from overtone.runtime.polynomials import local_polynomials

_NARROWER = "Choose a narrower window."
_WINDOW = Rule("an odd whole number up to 1001", lambda v: whole(1, 1001).allows(v) and v % 2 == 1)


@with_settings
class SavitzkyGolay(Transformer):
    """Smoothing or a derivative, from a polynomial fitted around each point.

    It is exact on polynomials up to `degree`, at the ends and on uneven steps too.

    Parameters
    ----------
    window : int or None
        In points, and odd. None is 11, or all there are if that is fewer.
    degree : int
        That of the polynomial.
    deriv : int
        The derivative's order. It is per axis unit.

    References
    ----------
    Savitzky and Golay (1964), Analytical Chemistry 36, 1627–1639.
    """

    window: int | None = setting(None, _WINDOW)
    degree: int = setting(2, whole(0, 7))
    deriv: int = setting(0, whole(0, 4))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        window = self.window or 11
        if not self.deriv <= self.degree < window:
            raise OvertoneError(
                f"degree is {self.degree}. It must be at least deriv ({self.deriv}), and less "
                f"than window ({window})."
            )
        need_points(data, self.window or self.deriv + 1, _NARROWER)
        return _filter(data.axis.tobytes(), window, self.degree, self.deriv)


@with_settings
class MovingAverage(Transformer):
    """The mean of the points around each point.

    Parameters
    ----------
    window : int or None
        In points. None is 5, or all there are if that is fewer.
    """

    window: int | None = setting(None, _WINDOW)
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        need_points(data, self.window or 1, _NARROWER)
        return _filter(data.axis.tobytes(), self.window or 5, 0, 0)


@lru_cache(maxsize=32)  # every fold of a search asks for the same few filters
def _filter(axis_bytes: bytes, window: int, degree: int, deriv: int) -> Filter:
    axis = np.frombuffer(axis_bytes)
    return local_polynomials(axis, axis, window, degree, deriv)
