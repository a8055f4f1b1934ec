"""Steps that choose their settings from a grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.finding import Finding
from overtone.estimator.base import Tuned


class GridTuned(Tuned):
    """A step that cross-validates every combination of some settings.

    Attributes
    ----------
    best_params_ : dict
        The value that was chosen for each of the settings that take a list.
    results_ : DataFrame of shape (n_combinations, n_settings + 1)
        Each combination of those settings, with its `rmsecv`.
    """

    def _choose(self, errors: Floats, **grid: Sequence[Any]) -> tuple[Any, ...]:
        """The best values, from errors with one dimension for each setting, in order."""
        errors = np.reshape(errors, [len(values) for values in grid.values()])
        places = np.unravel_index(np.nanargmin(errors) if errors.size > 1 else 0, errors.shape)
        self.best_params_ = {name: grid[name][int(i)] for name, i in zip(grid, places, strict=True)}
        self.rmsecv_, self._grid, self._errors = float(errors[places]), grid, errors
        if np.isnan(self.rmsecv_):  # there was nothing to choose, so nothing was measured
            del self.rmsecv_
        return tuple(self.best_params_.values())

    @property
    def results_(self) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(self._grid.values(), names=list(self._grid))
        return pd.DataFrame({"rmsecv": self._errors.ravel()}, index=index).reset_index()

    def summary(self) -> str:
        return ", ".join(f"{name}={value:.4g}" for name, value in self.best_params_.items())

    def findings(self) -> list[Finding]:
        """The error against the two settings with the most values, the others at their best."""
        searched = [name for name, values in self._grid.items() if len(values) > 1]
        shown = sorted(searched, key=lambda name: -len(self._grid[name]))[:2]
        if not shown:
            return []
        errors = self.results_.groupby(shown)["rmsecv"].min().rename("Inner RMSECV").reset_index()
        title = f"Error against {' and '.join(shown)}"
        return [Finding(title, "surface" if len(shown) > 1 else "line", errors)]
