from typing import ClassVar

import numpy as np
from sklearn.utils import Tags

from overtone.data.axis import span_text
from overtone.errors import OvertoneError
from overtone.estimator import Regressor, Training
from overtone.estimator.base import need_points
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import Rule, positive
from overtone.runtime.operations import Affine, Composition, Operation, Pick

_POSITION = Rule("a position on the axis", lambda value: value == 0 or positive().allows(value))


@with_settings
class Peak(Regressor):
    """A straight line on one band.

    Parameters
    ----------
    at : float or None
        The band's position. None takes the point that correlates best with the lab values.
    lobes : float or None
        For first derivatives, which are zero at a line's centre: use the height from lobe to lobe,
        looking this far to either side of `at`.

    Attributes
    ----------
    slope_ : float
        The lab value for each unit of the band's height.
    intercept_ : float
        The lab value at a height of zero.
    """

    at: float | None = setting(None, _POSITION)
    lobes: float | None = setting(None, positive())
    single_band: ClassVar[bool] = True

    def check(self, data: Training) -> None:
        super().check(data)
        if self.lobes and self.at is None:
            raise OvertoneError("lobes needs the line's position. Give it with at.")
        if self.lobes:
            need_points(data, 2, "Leave out lobes.")
        steps = np.diff(data.axis)
        reach = np.median(steps) if len(steps) else 0
        if self.at is not None and abs(data.axis - self.at).min() > reach:
            span = span_text(data.axis[0], data.axis[-1], data.unit)
            raise OvertoneError(f"No point lies at {self.at:g}; the spectra run over {span}.")

    def _learn(self, data: Training) -> Operation:
        X, y = data.X - data.X.mean(axis=0), data.y - data.y.mean()
        response = y @ X
        if self.at is None:
            norms = np.einsum("ij,ij->j", X, X)
            columns = [np.argmax(response**2 / np.where(norms > 0, norms, np.inf))]
        elif self.lobes:
            offsets = data.axis - self.at
            sides = [
                np.flatnonzero((s * offsets > 0) & (s * offsets <= self.lobes)) for s in (-1, 1)
            ]
            if not all(map(len, sides)):
                raise OvertoneError(f"It needs points on both sides of {self.at:g}. Widen lobes.")
            heights = abs(response[sides[0], None] - response[sides[1]])
            rising, falling = divmod(int(heights.argmax()), len(sides[1]))
            columns = [sides[0][rising], sides[1][falling]]
        else:
            columns = [abs(data.axis - self.at).argmin()]
        signs = np.array([1.0, -1.0])[: len(columns)]
        height = X[:, columns] @ signs
        self.slope_, self.axis_ = float(height @ y / (height @ height or 1)), data.axis[columns]
        line = Affine.centred(
            data.X[:, columns].mean(0), self.slope_ * signs[:, None], data.y.mean()
        )
        self.intercept_ = float(line.offset[0])
        return Composition((Pick(np.array(columns)), line))

    def summary(self) -> str:
        height = " − ".join(f"x({position:g})" for position in self.axis_)
        return f"y = {self.intercept_:.6g} + {self.slope_:.6g}·({height})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.at is not None
        return tags
