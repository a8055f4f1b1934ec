"""Intervals and class probabilities, from out-of-fold predictions."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, stdtrit

from overtone.arrays import Floats, Indices, Mask
from overtone.data.spectra import sample_means
from overtone.runtime.intervals import Interval
from overtone.runtime.target import scans_to_use

# The least is above zero: a few dozen residuals cannot show that far spectra are as easy as near.
_GROWTHS = np.array([0.5, 1, 2, 4, 8, 16])
# Beside a model's own doubt, the distance need only stand for what that doubt is blind to.
_GROWTHS_WITH_DOUBT = np.array([0.25, 0.5, 1])
_DOUBT_POWER = 0.75  # below 1, since held-out errors grow more slowly than the doubt
_FEWEST_REPEATS = 5
_WIDEST_VARIANCE = 16  # times the upper quartile of the samples' own


def upper_quantile(values: Floats, share: float, independent: int | None = None) -> float:
    """What a new value stays under with this probability: rank share × (n + 1), as in conformal
    prediction. `independent` is n, if it is not the number of values.
    """
    count = independent or len(values)
    return float(np.quantile(values, min(1, (share * (count + 1) - 1) / max(count - 1, 1))))


def fit_interval(
    errors: Floats, distances: Floats, samples: Indices, doubts: Floats | None = None
) -> Interval:
    """From each scan's held-out error, distance and doubt."""
    used = scans_to_use(distances, samples)  # as in predicting
    doubts = np.ones(len(errors)) if doubts is None else doubts
    errors, distances, samples, doubts = errors[used], distances[used], samples[used], doubts[used]
    power, growths = (_DOUBT_POWER, _GROWTHS_WITH_DOUBT) if np.ptp(doubts) else (0.0, _GROWTHS)
    scans, means, usual = np.bincount(samples), sample_means(errors, samples), np.median(doubts)
    strains = sample_means((doubts / usual) ** power, samples)
    scales = np.sqrt(strains + growths[:, None] * sample_means(distances, samples) ** 2)
    # By the likelihood of Laplace errors, which a few gross ones do not dominate.
    costs = np.log(np.mean(abs(means) / scales, axis=1) + 1e-300) + np.log(scales).mean(axis=1)
    squares, freedom = scans * sample_means((errors - means[samples]) ** 2, samples), scans - 1
    steady = _steady(squares, freedom)
    return Interval(
        base=_bound(abs(means) / scales[costs.argmin()]),
        growth=float(growths[costs.argmin()]),
        scan_variance=float(squares[steady].sum() / max(freedom[steady].sum(), 1)),
        inverse_scans=float(np.mean(1 / scans)),
        doubt_power=power,
        usual_doubt=float(usual),
    )


def rescaled(interval: Interval, errors: Floats, half_widths: Floats) -> Interval:
    """Of the same shape, and as wide as these errors call for where it gave these widths."""
    return replace(interval, base=interval.base * _bound(abs(errors) / half_widths))


def wide_enough(
    interval: Interval, errors: Floats, distances: Floats, samples: Indices, doubts: Floats
) -> Interval:
    """As wide as it was, or as these scans call for."""
    strains = (doubts / interval.usual_doubt) ** interval.doubt_power
    means, strains, distances = (sample_means(own, samples) for own in (errors, strains, distances))
    half_widths = interval.half_widths(strains, distances, np.bincount(samples))
    return max(interval, rescaled(interval, means, half_widths + 1e-300), key=lambda one: one.base)


def _bound(sizes: Floats) -> float:
    """What 95% of new errors stay under."""
    bound = upper_quantile(sizes, 0.95)
    if len(sizes) < 19:  # then even the largest error is under the 95% point
        bound = max(bound, stdtrit(len(sizes), 0.975) * np.sqrt(np.mean(sizes**2)))
    return float(bound)


def _steady(squares: Floats, freedom: Indices) -> Mask:
    """The samples with repeats, but for a few whose bad scans would pass for the usual scatter."""
    repeated, variances = freedom > 0, squares / np.maximum(freedom, 1)
    if not repeated.any():
        return repeated
    return repeated & (variances <= _WIDEST_VARIANCE * np.quantile(variances[repeated], 0.75))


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
    if freedom.sum() < _FEWEST_REPEATS:
        return 0.0
    kept = _steady(squares, freedom)
    count = freedom[kept].sum()
    allowance = stdtrit(count, 0.9995) / stdtrit(np.inf, 0.9995)  # for knowing it from few scans
    return float(allowance * np.sqrt(squares[kept].sum() / count))
