from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.estimator import Training, Transformer, Weighted
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Operation, Unmix


class MSC(Transformer, Weighted):
    """Multiplicative scatter correction: undoes each spectrum's gain and offset from the mean.

    References
    ----------
    Geladi, MacDougall and Martens (1985), Applied Spectroscopy 39, 491–500.
    """

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, 0), data.mean(data.X))


@with_settings
class EMSC(Transformer, Weighted):
    """Extended MSC, whose offset is a polynomial along the axis.

    Parameters
    ----------
    degree : int
        That of the polynomial. With 0 it is MSC.

    References
    ----------
    Martens and Stark (1991), Journal of Pharmaceutical and Biomedical Analysis.
    """

    degree: int = setting(2, whole(0, 10))

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, self.degree), data.mean(data.X))


@with_settings
class Detrend(Transformer):
    """Subtracts from each spectrum the polynomial that fits it best.

    Parameters
    ----------
    degree : int
        That of the polynomial.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772–777.
    """

    degree: int = setting(2, whole(0, 10))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return Unmix(_trends(data.axis, self.degree), None)


def _trends(axis: Floats, degree: int) -> Floats:
    if not degree:
        return np.ones((1, len(axis)))
    scaled = np.interp(axis, axis[[0, -1]], (-1, 1))
    return np.ascontiguousarray(np.polynomial.legendre.legvander(scaled, degree).T)
