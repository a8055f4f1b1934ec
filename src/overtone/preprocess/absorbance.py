from typing import ClassVar

from sklearn.utils import Tags

from overtone.errors import OvertoneError
from overtone.estimator import Training, Transformer
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive
from overtone.runtime.operations import Absorb, Operation

_FLOOR = 1e-6


@with_settings
class Absorbance(Transformer):
    """log10(1/T), from transmittance or reflectance. It stops at 6, beyond any detector.

    Parameters
    ----------
    white : float
        The value for full light: 1, or 100 for percent.
    """

    white: float = setting(1.0, positive())
    gives_signal: ClassVar[str | None] = "absorbance"
    row_wise: ClassVar[bool] = True

    def check(self, data: Training) -> None:
        super().check(data)
        negative = (data.X < 0).any(axis=0)
        if negative.any():
            raise OvertoneError(
                f"Negative values in data, first at {data.axis[negative][0]:g}, have no "
                "absorbance. Crop those points first, or leave this step out if the spectra are "
                "absorbance already."
            )

    def _learn(self, data: Training) -> Operation:
        return Absorb(float(self.white), _FLOOR * self.white)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
