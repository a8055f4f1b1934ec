from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.estimator import Training, Transformer, Weighted
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Operation, Unmix


class MSC(Transformer, Weighted):
    """Multiplicative scatter correction: undoes each spectrum's gain and offset from the mean."""

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, 0), data.mean(data.X))


@with_settings
class EMSC(Transformer, Weighted):
    """Extended MSC: the offset is a polynomial of `degree` along the axis."""

    degree: int = setting(2, whole(0, 10))

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, self.degree), data.mean(data.X))


@with_settings
class Detrend(Transformer):
    """Subtracts from each spectrum the polynomial of `degree` that fits it best."""

    degree: int = setting(2, whole(0, 10))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, self.degree), None)


def _trends(axis: Floats, degree: int) -> Floats:
    scaled = np.interp(axis, axis[[0, -1]], (-1, 1))
    return np.ascontiguousarray(np.polynomial.legendre.legvander(scaled, degree).T)
