"""How far a fitted model's predictions move when the instrument does."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from overtone.arrays import Floats
from overtone.assessment.intervals import upper_quantile
from overtone.data.training import Training
from overtone.runtime import disturbances
from overtone.runtime.evidence import Robustness
from overtone.runtime.intervals import NOISE_ORDER, Roughness
from overtone.runtime.operations import Operation

_SPECTRA, _MOST_ROWS = 48, 2000
_STRAY = 10  # times the usual distance from the median spectrum
_POINTS_AT_ONCE = 256
_USUAL_SHARE = 0.95


def robustness_of(operation: Operation, data: Training) -> Robustness | None:
    """On calibration spectra that span the lab values."""
    if len(data.axis) < disturbances.FEWEST_POINTS:
        return None
    places = np.linspace(0, len(data.y) - 1, _SPECTRA).astype(int)
    X = data.X[np.argsort(data.y, kind="stable")[places]]
    strays = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    X = X[strays <= _STRAY * np.median(strays)]  # a bad scan says nothing of ordinary ones
    before, height = operation(X), disturbances.height(X.mean(axis=0))

    def move(changed: Floats) -> float:
        return float(np.sqrt(np.mean(np.square(operation(changed) - before))))

    offset, noise, shift = disturbances.OFFSET * height, disturbances.NOISE * height, None
    if disturbances.has_wavelengths(data.axis, data.unit):
        shift = move(disturbances.shifted(X, data.axis, data.unit))
    return Robustness(
        shift=shift,
        gain=move(X * (1 + disturbances.GAIN)),
        offset=move(X + offset),
        noise=move(X + np.random.default_rng(0).normal(0, noise, X.shape)),
        offset_size=offset,
        noise_size=noise,
    )


def fit_roughness(operation: Operation, data: Training) -> Roughness | None:
    """From the prediction's slope at each point of the mean spectrum."""
    points, mean = len(data.axis), data.X.mean(axis=0)
    step = disturbances.NOISE * disturbances.height(mean)
    if points < disturbances.FEWEST_POINTS or not step:
        return None
    nudged = [
        operation(mean + step * np.eye(min(_POINTS_AT_ONCE, points - at), points, at))
        for at in range(0, points, _POINTS_AT_ONCE)
    ]
    slopes = (np.vstack(nudged) - operation(mean[None]))[:, 0] / step
    roughness = Roughness(mean, sliding_window_view(slopes**2, NOISE_ORDER + 1).mean(axis=1))
    own = roughness.excess(data.X[:: -(-len(data.X) // _MOST_ROWS)])
    return replace(roughness, usual=upper_quantile(own, _USUAL_SHARE))
