"""The one validator. Every error that a user sees comes from predictions made here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self, cast

import numpy as np
from sklearn.base import clone

from overtone import resources
from overtone.arrays import Floats, Indices, Mask
from overtone.assessment.levelling import recent_offset
from overtone.data.training import Training
from overtone.parallel import spread
from overtone.runtime.expansions import WithDoubt
from overtone.runtime.operations import Operation


class Fittable(Protocol):
    """What the validator asks of a step."""

    operation_: Operation

    def fit_to(self, data: Training) -> Self: ...

    def share_work(self, data: Training) -> tuple["Fittable", Training]: ...

    def memory(self, data: Training) -> int: ...


@dataclass(frozen=True)
class CrossValidated:
    """A method fitted on all rows, and what it predicts for each row when it has not seen it."""

    fitted: Fittable
    out_of_fold: Floats
    doubts: Floats
    seconds: float  # of all the fits, added up, since other methods' may run between them


def cross_validate(method: Fittable, data: Training, folds: Indices) -> CrossValidated:
    """Refits the whole method, selection and tuning included, inside each fold and on all rows."""
    # The fit on all rows is the longest, so it starts first.
    found, seconds = _run(method, data, folds, range(-1, folds.max() + 1), "Cross-validating")
    doubted = in_row_order(found[1:], folds)
    return CrossValidated(found[0], doubted[:, :-1], doubted[:, -1], seconds)


def out_of_fold(
    method: Fittable, data: Training, folds: Indices, label: str | None = None
) -> Floats:
    """The same with no final fit."""
    return doubted_out_of_fold(method, data, folds, label)[:, :-1]


def doubted_out_of_fold(
    method: Fittable,
    data: Training,
    folds: Indices,
    label: str | None = None,
    only: Mask | None = None,
) -> Floats:
    """Outputs, and then their doubt. Folds with none of the rows in `only` are left as NaN."""
    rows = np.ones(len(folds), dtype=bool) if only is None else np.isin(folds, folds[only])
    found, _ = _run(method, data, folds, np.unique(folds[rows]).tolist(), label)
    outputs = np.full((len(folds), found[0].shape[1]), np.nan)
    outputs[rows] = in_row_order(found, folds[rows])
    return outputs


def split_outputs(
    method: Fittable, data: Training, uses: Indices, label: str | None = None
) -> Floats:
    """Outputs and doubt for each test of any splits, in the order of `np.nonzero(uses < 0)`."""
    if resources.on_cluster():
        found = resources.scatter(partial(_tested, clone(method)), replace(data), list(uses), label)
    else:
        most = resources.fits_at_once(method.memory(data))
        found = spread(partial(_tested, method, data), list(uses), label, most)
    return np.concatenate(found)


def _tested(method: Fittable, data: Training, uses: Indices) -> Floats:
    rows = np.repeat(np.arange(len(uses)), abs(uses))
    return cast(Floats, _fit(method, (uses[rows] < 0) * 1, data.rows(rows), 1))


def _run(
    method: Fittable, data: Training, folds: Indices, which: Sequence[int], label: str | None
) -> tuple[list, float]:
    if resources.on_cluster():
        # Copies, which leave behind what was fitted or cached.
        work = partial(_timed_fit, clone(method), folds)
        timed = resources.scatter(work, replace(data), which, label)
    else:
        most, (rest, shared) = resources.fits_at_once(method.memory(data)), method.share_work(data)

        def fit(fold: int) -> tuple[Floats | Fittable, float]:
            if fold < 0:
                return _timed_fit(method, folds, data, fold)
            return _timed_fit(rest, folds, shared, fold)

        timed = spread(fit, which, label, most)
    return [result for result, _ in timed], sum(seconds for _, seconds in timed)


def _timed_fit(
    method: Fittable, folds: Indices, data: Training, fold: int
) -> tuple[Floats | Fittable, float]:
    start = time.perf_counter()
    return _fit(method, folds, data, fold), time.perf_counter() - start


def _fit(method: Fittable, folds: Indices, data: Training, fold: int) -> Floats | Fittable:
    """A fold's held-out outputs and doubts or, for fold −1, the method fitted on all rows."""
    if fold < 0:
        return clone(method).fit_to(data)
    held_out = folds == fold
    known = data.rows(~held_out)
    operation = clone(method).fit_to(known).operation_
    outputs = WithDoubt(operation).in_chunks(data.X[held_out])
    if data.recent is not None:
        outputs[data.recent[held_out], 0] += recent_offset(operation, known)
    return outputs


def in_row_order(by_fold: list[Floats], folds: Indices) -> Floats:
    """Each fold's results, back in the order of the rows."""
    return np.concatenate(by_fold)[np.argsort(np.argsort(folds, kind="stable"))]
