"""Intervals and class probabilities, from out-of-fold predictions."""

import numpy as np
from scipy.special import log_softmax, stdtrit

from overtone.arrays import Floats, Indices
from overtone.data.spectra import sample_means
from overtone.runtime.target import Interval

# The least is above zero: a few dozen residuals cannot show that far spectra are as easy as near.
_GROWTHS = np.array([0.5, 1, 2, 4, 8, 16])
_FEWEST_REPEATS = 5
_WIDEST_VARIANCE = 16  # times the upper quartile of the samples' own


def upper_quantile(values: Floats, share: float, independent: int | None = None) -> float:
    """What a new value stays under with this probability: rank share × (n + 1), as in conformal
    prediction. `independent` is n, if it is not the number of values.
    """
    count = independent or len(values)
    return float(np.quantile(values, min(1, (share * (count + 1) - 1) / max(count - 1, 1))))


def fit_interval(errors: Floats, distances: Floats, samples: Indices) -> Interval:
    """From each scan's held-out error and distance."""
    scans, means = np.bincount(samples), sample_means(errors, samples)
    scales = np.sqrt(1 + _GROWTHS[:, None] * sample_means(distances, samples) ** 2)
    # By the likelihood of Laplace errors, which a few gross ones do not dominate.
    costs = np.log(np.mean(abs(means) / scales, axis=1) + 1e-300) + np.log(scales).mean(axis=1)
    scaled = abs(means) / scales[costs.argmin()]
    base = upper_quantile(scaled, 0.95)
    if len(scaled) < 19:  # then even the largest error is under the 95% point
        base = max(base, stdtrit(len(scaled), 0.975) * np.sqrt(np.mean(scaled**2)))
    within = np.sum((errors - means[samples]) ** 2) / max(len(errors) - len(scans), 1)
    return Interval(
        float(base), float(_GROWTHS[costs.argmin()]), float(within), float(np.mean(1 / scans))
    )


def fit_sharpness(scores: Floats, classes: Indices) -> float:
    """The factor on held-out scores that makes their softmax most likely: temperature scaling.

    As in Platt's method, labels are softened by one count, so no finite set proves certainty.
    """
    count, size = scores.shape
    truth = (np.eye(size)[classes] * count + 1 / size) / (count + 1)
    spread = np.ptp(scores, axis=1).mean() or 1
    factors = np.geomspace(0.01, 300, 100) / spread
    return float(max(factors, key=lambda f: np.sum(truth * log_softmax(f * scores, axis=1))))


def fit_repeatability(outputs: Floats, measurements: Indices) -> float:
    """The standard deviation of held-out outputs among scans, or 0 if too few were repeated."""
    freedom = np.bincount(measurements) - 1
    deviations = outputs - sample_means(outputs, measurements)[measurements]
    squares = np.array([np.bincount(measurements, np.square(one)) for one in deviations.T]).max(
        axis=0
    )
    kept = freedom > 0
    if freedom.sum() < _FEWEST_REPEATS:
        return 0.0
    # A few bad scans must not teach the model to accept their like.
    variances = squares / np.maximum(freedom, 1)
    kept &= variances <= _WIDEST_VARIANCE * np.quantile(variances[kept], 0.75)
    count = freedom[kept].sum()
    allowance = stdtrit(count, 0.9995) / stdtrit(np.inf, 0.9995)  # for knowing it from few scans
    return float(allowance * np.sqrt(squares[kept].sum() / count))
