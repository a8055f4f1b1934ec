from typing import ClassVar

from overtone.estimator import Training, Transformer
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import one_of
from overtone.runtime.operations import Normalise, Operation


class SNV(Transformer):
    """The standard normal variate: each spectrum to mean 0 and standard deviation 1 (n − 1).

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772–777.
    """

    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return Normalise("snv")


@with_settings
class Normalisation(Transformer):
    """Scales each spectrum to a size of 1.

    Parameters
    ----------
    norm : {"length", "area", "max", "range"}
        The Euclidean length, the sum of absolute values, the largest of them, or from 0 to 1.
    """

    norm: str = setting("length", one_of("length", "area", "max", "range"))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return Normalise(self.norm)
