"""The one validator. Every error that a user sees comes from predictions made here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import clone

from overtone.arrays import Floats, Indices, Mask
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
    count = int(folds.max()) + 1
    *held_out, fitted = _run(method, data, folds, range(count + 1), "Cross-validating")
    return Validated(fitted, _in_row_order(held_out, folds))


def out_of_fold(
    method: "Step",
    data: Training,
    folds: Indices,
    label: str | None = None,
    only: Mask | None = None,
) -> Floats:
    """The same with no final fit. Folds with none of the rows in `only` are left as NaN."""
    rows = np.ones(len(folds), dtype=bool) if only is None else np.isin(folds, folds[only])
    found = _run(method, data, folds, np.unique(folds[rows]).tolist(), label)
    outputs = np.full((len(folds), found[0].shape[1]), np.nan)
    outputs[rows] = _in_row_order(found, folds[rows])
    return outputs


def _run(
    method: "Step", data: Training, folds: Indices, which: Sequence[int], label: str | None
) -> list:
    """Each fold's held-out outputs or, for a fold with no rows, the fitted method."""
    rest, shared = method.share_work(data)

    def fit(fold: int) -> "Floats | Step":
        held_out = folds == fold
        if not held_out.any():
            return clone(method).fit_to(data)
        return clone(rest).fit_to(shared.rows(~held_out)).operation_(shared.X[held_out])

    return spread(fit, which, label)


def _in_row_order(by_fold: list[Floats], folds: Indices) -> Floats:
    return np.vstack(by_fold)[np.argsort(np.argsort(folds, kind="stable"))]
