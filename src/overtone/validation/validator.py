"""The one validator. Every error that a user sees comes from predictions made here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import clone

from overtone.arrays import Floats, Indices
from overtone.parallel import spread
from overtone.validation.training import Training

if TYPE_CHECKING:
    from overtone.estimator import Step


@dataclass(frozen=True)
class Validated:
    """A method fitted on all rows, and what it predicts for each row when it has not seen it."""

    fitted: "Step"
    out_of_fold: Floats


def validate(method: "Step", data: Training, folds: Indices) -> Validated:
    """Refits the whole method, selection and tuning included, inside each fold and on all rows."""
    *held_out, fitted = _run(method, data, folds, final=True)
    return Validated(fitted, _in_row_order(held_out, folds))


def out_of_fold(method: "Step", data: Training, folds: Indices) -> Floats:
    """The same with no final fit, for a search to weigh its candidates."""
    return _in_row_order(_run(method, data, folds, final=False), folds)


def _run(method: "Step", data: Training, folds: Indices, final: bool) -> list:
    rest, shared = method.share_work(data)
    count = int(folds.max()) + 1

    def fit(fold: int) -> "Floats | Step":
        if fold == count:
            return clone(method).fit_to(data)
        held_out = folds == fold
        return clone(rest).fit_to(shared.rows(~held_out)).operation_(shared.X[held_out])

    return spread(fit, range(count + final), "Cross-validating" if final else None)


def _in_row_order(by_fold: list[Floats], folds: Indices) -> Floats:
    return np.vstack(by_fold)[np.argsort(np.argsort(folds, kind="stable"))]
