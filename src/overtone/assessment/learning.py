"""The learning curve: would more samples help?"""

from dataclasses import replace

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.assessment.folds import make_folds
from overtone.assessment.validator import Fittable, doubted_out_of_fold
from overtone.data.spectra import first_rows, sample_means
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.resources import together
from overtone.runtime.evidence import LearningCurve

_PARTS, _KEPT = 8, (4, 2, 1)  # together they cost less than one fit to all
_FEWEST_SAMPLES = 8
# Curves flatten, so the next doubling is taken to buy this much of what the last ones did. No
# error falls faster than the root of the count.
_FLATTENING, _STEEPEST = 0.6, 0.5


def learning_curve(
    method: Fittable,
    data: Training,
    measurements: Indices,
    folds: Indices,
    out_of_fold: Floats,
    lab_error: float | None,
) -> LearningCurve | None:
    """From refits to a half, a quarter and an eighth of the samples. None if those are too few."""
    scored = replace(data, samples=measurements)
    parts, whole = make_folds(data, _PARTS), _error(scored, out_of_fold)
    parts = parts * _PARTS // (parts.max() + 1)

    def point(kept: int) -> tuple[int, float] | None:
        rest = parts >= kept
        if not _can_learn(data, ~rest):
            return None
        try:
            outputs = doubted_out_of_fold(method, data, rest * 1, only=rest)[rest, :-1]
        except OvertoneError:  # the method needs more samples
            return None
        own, full = (_error(scored.rows(rest), said) for said in (outputs, out_of_fold[rest]))
        # Against the full fit on the same rows, which takes out the luck of those rows.
        error = whole * own / full if full and not data.is_classes else own
        return len(np.unique(data.samples[~rest])), error

    found = together(point, _KEPT, "Measuring the learning curve", method.memory(data))
    points = sorted(dict(filter(None, found)).items())
    trained = round(data.sample_count * (1 - 1 / (folds.max() + 1)))
    points = [one for one in points if one[0] < trained and np.isfinite(one[1])]
    if not points:
        return None
    samples, errors = zip(*points, (trained, whole), strict=True)
    return LearningCurve(samples, errors, _forecast(samples, errors, data, lab_error or 0.0))


def _can_learn(data: Training, rows: Mask) -> bool:
    if rows.all() or len(np.unique(data.samples[rows])) < _FEWEST_SAMPLES:
        return False
    if data.is_classes:
        return set(data.y[rows]) == set(data.y)
    return np.ptp(data.y[rows]) > 0


def _error(data: Training, outputs: Floats) -> float:
    if not data.is_classes:
        return data.rmse(outputs)
    said = sample_means(outputs, data.samples).argmax(axis=1)
    return float(np.mean(said != data.y[first_rows(data.samples)]))


def _forecast(
    samples: tuple[int, ...], errors: tuple[float, ...], data: Training, floor: float
) -> float:
    """Along a power law. The last points count most, and the lab's own error stays."""
    least = 0.5 / data.sample_count if data.is_classes else 1e-300
    logs = np.log(np.maximum(errors, least))
    power = -np.polyfit(np.log(samples), logs, 1, w=np.sqrt(samples))[0]
    gain = (2 * data.sample_count / samples[-1]) ** -(_FLATTENING * np.clip(power, 0, _STEEPEST))
    return float(max(errors[-1] * gain, min(floor, errors[-1])))
