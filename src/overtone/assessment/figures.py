"""Figures of merit, from one reference value and one prediction for each sample."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.runtime.figures import ClassFigures, Figures, QuantityFigures
from overtone.runtime.fitting import NONE_OF_THESE


def figures_of(reference: Any, predicted: Any, classes: Sequence[str]) -> Figures:
    """From values, or from labels if there are `classes`."""
    if classes:
        return class_figures(reference, predicted, classes)
    return quantity_figures(np.asarray(reference, float), np.asarray(predicted, float))


@np.errstate(divide="ignore", invalid="ignore")
def quantity_figures(reference: Floats, predicted: Floats) -> QuantityFigures:
    errors, count = predicted - reference, len(reference)
    true, guessed = reference - reference.mean(), predicted - predicted.mean()
    sep = np.sqrt(((guessed - true) ** 2).sum() / (count - 1))
    slope = (true @ guessed) / (guessed @ guessed)
    return QuantityFigures(
        samples=count,
        rmse=float(np.sqrt(np.mean(errors**2))),
        sep=float(sep),
        bias=float(errors.mean()),
        slope=float(slope),
        intercept=float(reference.mean() - slope * predicted.mean()),
        r2=float(1 - (errors @ errors) / (true @ true)),
        r=float((true @ guessed) / np.sqrt((true @ true) * (guessed @ guessed))),
        rpd=float(np.sqrt((true @ true) / (count - 1)) / sep),
        rer=float(np.ptp(reference) / sep),
    )


def class_figures(
    reference: Iterable[str], predicted: Iterable[str], classes: Sequence[str]
) -> ClassFigures:
    # New samples may hold a class that the model has never seen.
    numbers = {label: i for i, label in enumerate(dict.fromkeys([*classes, *reference]))}
    size = len(numbers)
    places = {NONE_OF_THESE: size} | numbers
    true, called = (np.array([places[label] for label in side]) for side in (reference, predicted))
    table = np.bincount(true * (size + 1) + called, minlength=size * (size + 1)).reshape(size, -1)
    unplaced = tuple(table[:, -1].tolist()) if table[:, -1].any() else ()
    return ClassFigures(tuple(numbers), table[:, :-1].copy(), unplaced=unplaced)
