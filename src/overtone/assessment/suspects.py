"""Calibration samples that deserve a second look. None is ever dropped."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.ndimage import median_filter

from overtone.arrays import MAD_TO_SD, Floats, Indices, Mask, Values
from overtone.assessment.folds import make_folds
from overtone.data.spectra import numbered
from overtone.data.training import Training
from overtone.engines.pls import AllFolds
from overtone.runtime.evidence import Suspect
from overtone.runtime.expansions import softmax
from overtone.runtime.operations import Normalise
from overtone.runtime.polynomials import local_polynomials

SUSPECT_DISTANCE = 2.0
_SUSPECT_ERRORS = 4
_MOST_ROWS = 3000  # to fit the screening model on


def suspect_values(data: Training, predicted: Floats, names: Values) -> dict[int, str]:
    """Samples whose lab value is far from what their spectrum says, with the reason.

    `data` has one row a sample, and `predicted` holds the method's out-of-fold values.
    """
    y = data.y
    robust = min((_robust_pls(X, data) for X in _pretreated(data)), key=lambda p: _scale(p - y))
    # A miss that is small beside the spread of the lab values is no gross error.
    gross = (abs(y - robust) > _SUSPECT_ERRORS * _local_scale(robust, y)) & (
        abs(y - robust) > _scale(y - np.median(y)) / 3
    )
    # The method may see more than PLS does, and its values are those that the report plots.
    gross &= (y - predicted) / np.where(gross, y - robust, 1) > 0.5
    if not (gross & _has_slipped(y, robust, 3 * _local_scale(robust, y))).any():
        gross &= abs(y - predicted) > 3 * _local_scale(predicted, y)  # since nothing has bent it
    if _scale(predicted - y) < _scale(robust - y):
        robust = predicted
    reach, reasons = 3 * _local_scale(robust, y), dict[int, str]()
    for row in np.flatnonzero(gross):
        reason = _contradiction(y[row], predicted[row])
        partners = (
            (abs(y - robust) > reach)
            & (abs(y - robust[row]) < reach[row])
            & (abs(robust - y[row]) < reach)
        )
        partners[row] = False
        if partners.any():
            partner = int(partners.argmax())
            reason += f"; was it swapped with {names[partner]}?"
            reasons.setdefault(partner, f"its lab value may have been swapped with {names[row]}'s")
        elif _has_slipped(y, robust, reach)[row]:
            reason += "; has the decimal point slipped?"
        reasons[int(row)] = reason
    return reasons


def gross_errors(table: pd.DataFrame, sep: float, distances: Floats) -> tuple[Suspect, ...]:
    """New samples that are missed by far more than the model's error, and than the others are."""
    reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
    # Against a resistant line, so that a bias or a slope makes no sample suspect.
    some = slice(None, None, -(-len(table) // 500))
    slope = stats.siegelslopes(reference[some], predicted[some]).slope if np.ptp(predicted) else 1
    misses = [
        own - np.median(own) for own in (reference - predicted, reference - slope * predicted)
    ]
    limit = _SUSPECT_ERRORS * max(min(map(_scale, misses)), sep)
    gross = np.abs(misses).min(axis=0) > limit if len(table) >= 10 else abs(misses[0]) > limit
    return tuple(
        Suspect(
            table["sample"].iloc[row],
            "spectrum" if distances[row] > SUSPECT_DISTANCE else "lab value",
            _contradiction(reference[row], predicted[row]),
        )
        for row in np.flatnonzero(gross)
    )


def _contradiction(value: float, predicted: float) -> str:
    return f"its lab value is {value:.4g}, but its spectrum says {predicted:.4g}"


def _has_slipped(y: Floats, predicted: Floats, reach: Floats) -> Mask:
    """Whether moving its decimal point would bring each lab value within reach."""
    return (abs(y * np.array([[0.01], [0.1], [10], [100]]) - predicted) < reach).any(axis=0)


def suspect_labels(data: Training, scores: Floats, sharpness: float) -> dict[int, str]:
    """Samples that are confidently put in another class when held out."""
    chances = softmax(sharpness * scores)
    rows = np.flatnonzero((chances[np.arange(len(scores)), data.y] < 0.1) & (chances.max(1) > 0.8))
    said = data.classes[scores.argmax(axis=1)]
    return {
        int(i): f"it is labelled {data.classes[data.y[i]]}, but its spectrum says {said[i]}"
        for i in rows
    }


def suspect_spectra(distances: Floats, samples: Indices) -> dict[int, str]:
    """Samples with a scan that lies far from the others when it is held out."""
    farthest = np.zeros(samples.max() + 1)
    np.maximum.at(farthest, samples, distances)
    return {
        int(sample): f"a spectrum of it lies {farthest[sample]:.1f} times as far as the limit"
        for sample in np.flatnonzero(farthest > SUSPECT_DISTANCE)
    }


def conflicting_copies(data: Training, prints: Values, names: Values) -> dict[int, str]:
    """Samples that share a spectrum with one whose lab value differs. `data` has one row a scan."""
    copies, reasons = numbered(prints), {}
    for copy in np.flatnonzero(np.bincount(copies) > 1):
        rows = np.flatnonzero(copies == copy)
        for row in rows:
            if len(others := rows[data.y[rows] != data.y[row]]):
                twin = names[data.samples[others[0]]]
                reasons[int(data.samples[row])] = (
                    f"it has the spectrum of {twin}, but another lab value"
                )
    return reasons


def _pretreated(data: Training) -> list[Floats]:
    slopes = local_polynomials(data.axis, data.axis, 11, 2, 1)(data.X)
    return [data.X, Normalise("snv")(slopes)]


def _robust_pls(X: Floats, data: Training) -> Floats:
    """Held-out predictions from PLS that sets aside the worst misses, until they stay the same.

    One slipped decimal point can bend a model enough to hide every smaller mistake.
    """
    y, folds = data.y, make_folds(data, 7)
    kept = abs(y - np.median(y)) <= max(
        6 * _scale(y - np.median(y)), np.quantile(abs(y - np.median(y)), 0.8)
    )
    for _ in range(6):
        rows = np.flatnonzero(kept)
        rows = rows[:: -(-len(rows) // _MOST_ROWS)]
        own = numbered(folds[rows])
        paths = AllFolds(
            X[rows], y[rows], own if own.max() else np.arange(len(rows)), keep_rows=True
        ).paths(20)
        rank = int(abs(paths.residuals).mean(axis=(1, 2)).argmin()) + 1
        fit = paths.fit
        coefficients = fit.coefficients(rank)[:, 0]
        predicted = X @ coefficients + (fit.y_mean[0] - fit.x_mean @ coefficients)
        predicted[rows] = y[rows] - paths.residuals[rank - 1, :, 0]
        misses = abs(predicted - y)
        before, kept = kept, misses <= max(3 * _scale(misses), np.quantile(misses, 0.8))
        if np.array_equal(before, kept):
            break
    return predicted


def _scale(errors: Floats) -> float:
    return MAD_TO_SD * float(np.median(abs(errors)))


def _local_scale(predicted: Floats, y: Floats) -> Floats:
    """The usual error among samples of like value, since errors often grow with the value."""
    order = np.argsort(predicted)
    local = median_filter(abs(predicted - y)[order], size=min(21, len(y)), mode="mirror")
    return np.maximum(MAD_TO_SD * local[np.argsort(order)], _scale(predicted - y))
