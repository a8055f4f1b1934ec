"""Figures of merit, from one reference value and one prediction for each sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices

Figures = dict[str, Any]


def figures_of(reference: Any, predicted: Any, classes: Sequence[str]) -> Figures:
    """From values, or from labels if there are `classes`."""
    if not classes:
        return quantity_figures(np.asarray(reference, float), np.asarray(predicted, float))
    # New samples may hold a class that the model has never seen.
    numbers = {label: i for i, label in enumerate(dict.fromkeys([*classes, *reference]))}
    true, called = (np.array([numbers[label] for label in side]) for side in (reference, predicted))
    return class_figures(true, called, list(numbers))


def quantity_figures(reference: Floats, predicted: Floats) -> Figures:
    """A figure that these samples cannot define is not finite.

    Bias is predicted minus reference. `sep` is the residuals' standard deviation: SEC, SECV or
    SEP, by the samples given. The slope is that of reference on predicted, which is 1 for a
    calibration that needs no correction.
    """
    errors, count = predicted - reference, len(reference)
    true, guessed = reference - reference.mean(), predicted - predicted.mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        sep = np.sqrt(((guessed - true) ** 2).sum() / (count - 1))
        slope = (true @ guessed) / (guessed @ guessed)
        figures = {
            "rmse": np.sqrt(np.mean(errors**2)),
            "bias": errors.mean(),
            "sep": sep,
            "slope": slope,
            "intercept": reference.mean() - slope * predicted.mean(),
            "r2": 1 - (errors @ errors) / (true @ true),
            "r": (true @ guessed) / np.sqrt((true @ true) * (guessed @ guessed)),
            "rpd": np.sqrt((true @ true) / (count - 1)) / sep,
            "rer": np.ptp(reference) / sep,
        }
    return {"samples": count} | {name: float(value) for name, value in figures.items()}


def class_figures(reference: Indices, predicted: Indices, classes: Sequence[str]) -> Figures:
    """From class numbers. The confusion table has reference classes down, predicted across."""
    count, size = len(reference), len(classes)
    table = np.bincount(reference * size + predicted, minlength=size**2).reshape(size, size)
    right, members, called = np.diag(table), table.sum(axis=1), table.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        sensitivity, specificity = right / members, 1 - (called - right) / (count - members)
    return {
        "samples": count,
        "accuracy": float(right.sum() / count),
        "sensitivity": dict(zip(classes, sensitivity.tolist(), strict=True)),
        "specificity": dict(zip(classes, specificity.tolist(), strict=True)),
        "classes": list(classes),
        "confusion": table.tolist(),
    }
