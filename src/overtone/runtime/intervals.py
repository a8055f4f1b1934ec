"""How wide a prediction's 95% interval is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from overtone.arrays import Floats, Indices, Mask
from overtone.runtime.operations import Filter
from overtone.runtime.record import Record

Z_95 = 1.959964
# Fourth differences leave next to nothing of a band, and this many times white noise's variance.
NOISE_ORDER, _NOISE_GAIN = 4, 70
_CLEARLY = 2  # times the usual: one spectrum tells its noise only roughly


@dataclass(frozen=True, eq=False)
class Roughness(Record):
    """The variance that a spectrum's noise gives its prediction, judged by its fine detail."""

    mean: Floats  # of the calibration spectra
    weights: Floats  # of each difference: the prediction's squared slope at the points in it
    usual: float = 0.0  # what few calibration spectra exceed, and so is in the error already

    def times(self, slope: float) -> "Roughness":
        """For a prediction that is multiplied by `slope`."""
        return replace(self, weights=slope**2 * self.weights, usual=slope**2 * self.usual)

    @cached_property
    def _differences(self) -> Filter:
        """As `np.diff`, in one pass."""
        taps, count = np.diff(np.eye(NOISE_ORDER + 1), NOISE_ORDER).T, len(self.mean) - NOISE_ORDER
        return Filter(np.arange(count), taps.repeat(count, axis=0))

    def excess(self, X: Floats, covered: Mask | None = None) -> Floats:
        weights = self.weights
        if covered is not None:
            weights = weights * sliding_window_view(covered, NOISE_ORDER + 1).all(axis=1)
        variances = np.square(self._differences(X - self.mean)) @ weights / _NOISE_GAIN
        return np.where(variances > _CLEARLY * self.usual, variances - self.usual, 0)


@dataclass(frozen=True, eq=False)
class Interval(Record):
    """Half the width of a 95% interval."""

    base: float  # at distance 0 and strain 1, with as many scans as the calibration samples had
    growth: float  # the variance is strain + growth × distance² times that
    scan_variance: float = 0.0  # among the predictions for one sample's scans
    inverse_scans: float = 1.0  # the mean of 1/scans in the calibration
    doubt_power: float = 0.0  # 0 where the method has no doubt of its own
    usual_doubt: float = 1.0
    roughness: Roughness | None = None

    def strains(self, doubts: Floats, X: Floats, covered: Mask | None) -> Floats:
        """Each scan's variance by the model's doubt and by its noise, over a usual scan's."""
        strains = (doubts / self.usual_doubt) ** self.doubt_power
        if self.roughness and self.base:
            strains += self.roughness.excess(X, covered) * (Z_95 / self.base) ** 2
        return np.fmin(strains, 1e200)  # which also takes the place of NaN

    def half_widths(self, strains: Floats, distances: Floats, scans: Indices) -> Floats:
        fewer_scans = self.scan_variance * np.maximum(1 / scans - self.inverse_scans, 0)
        harder = strains + self.growth * np.minimum(distances, 1e100) ** 2
        return np.sqrt(self.base**2 * harder + Z_95**2 * fewer_scans)
