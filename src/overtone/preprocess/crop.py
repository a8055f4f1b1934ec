from typing import Any, ClassVar

import numpy as np

from overtone.arrays import Indices, Mask
from overtone.data.axis import UNITS, in_unit, span_text
from overtone.errors import OvertoneError
from overtone.estimator import Selector, Training
from overtone.estimator.settings import SPANS, setting, with_settings
from overtone.options.rules import one_of


@with_settings
class Crop(Selector):
    """Keeps some ranges of the axis, or drops them. Their ends belong to them.

    Parameters
    ----------
    keep : (low, high), list of such pairs or None
        The ranges to keep. None is the whole axis.
    drop : (low, high), list of such pairs or None
        The ranges to take out of those.
    unit : str or None
        The ranges' unit, if it is not the spectra's.
    """

    keep: Any = setting(None, SPANS)
    drop: Any = setting(None, SPANS)
    unit: str | None = setting(None, one_of(*UNITS))
    row_wise: ClassVar[bool] = True

    def _select(self, data: Training) -> Indices:
        if self.unit and not data.unit:
            raise OvertoneError(
                f"The ranges are in {self.unit}, but the spectra's unit is unknown. "
                "Give it with `--unit`."
            )
        kept = np.ones(len(data.axis), bool) if self.keep is None else self._inside(self.keep, data)
        if self.drop is not None:
            kept &= ~self._inside(self.drop, data)
        if not kept.any():
            raise OvertoneError("No point is left. Keep more, or drop less.")
        return np.flatnonzero(kept)

    def _inside(self, spans: Any, data: Training) -> Mask:
        axis = in_unit(data.axis, data.unit, self.unit) if self.unit and data.unit else data.axis
        inside = np.zeros(len(axis), dtype=bool)
        for low, high in np.sort(np.atleast_2d(np.array(spans, dtype=float))):
            # Converting units may round an end point to just outside its range.
            within = (axis >= low - 1e-12 * abs(low)) & (axis <= high + 1e-12 * abs(high))
            if not within.any():
                unit = self.unit or data.unit
                raise OvertoneError(
                    f"No point lies in {span_text(low, high, unit)}; the spectra run over "
                    f"{span_text(axis.min(), axis.max(), unit)}. Change the range or its unit."
                )
            inside |= within
        return inside
