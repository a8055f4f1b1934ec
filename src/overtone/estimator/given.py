"""From what a caller hands to `fit` to what a step is fitted to, and back to column names."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from overtone.arrays import Floats, Values
from overtone.data.axis import unit_named
from overtone.data.spectra import numbered
from overtone.data.training import Training, linked
from overtone.errors import OvertoneError


def given_training(
    X: Floats,
    y: Values,
    classes: Values,
    axis: Floats | None,
    unit: str | None,
    samples: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    facts: Any = None,
    sample_weight: ArrayLike | None = None,
) -> Training:
    """With its columns in ascending order. `order` is empty if they came so."""
    rows, columns = X.shape
    axis, order = (np.arange(float(columns)), ()) if axis is None else _ascending(axis, columns)
    table = () if facts is None else pd.DataFrame(facts).items()
    facts = {str(name): cells.to_numpy() for name, cells in table}
    if samples is not None or groups is not None or facts:
        check_consistent_length(X, samples, groups, *facts.values())
    scans = np.arange(rows) if samples is None else numbered(samples)
    return Training(
        X.take(order, axis=1) if order else X,
        y,
        axis,
        scans,
        scans if groups is None else linked(scans, groups),
        classes,
        unit and unit_named(unit),
        weights=_weights(sample_weight, rows),
        facts=facts,
        order=order,
    )


def _ascending(axis: Floats, columns: int) -> tuple[Floats, tuple[int, ...]]:
    order = np.argsort(axis, axis=None, kind="stable")
    if axis.shape != (columns,) or not (np.diff(axis[order], prepend=-np.inf) > 0).all():
        raise OvertoneError(f"axis must hold {columns} different numbers, one for each column.")
    return axis[order], () if (np.diff(order) > 0).all() else tuple(order.tolist())


def _weights(given: ArrayLike | None, rows: int) -> Floats | None:
    if given is None:
        return None
    weights = np.array(np.full(rows, given) if np.isscalar(given) else np.asarray(given), float)
    if weights.shape != (rows,) or not np.isfinite(weights).all() or weights.min() < 0:
        raise OvertoneError(f"sample_weight must hold {rows} numbers from 0 up, one for each row.")
    if not weights.any():
        raise OvertoneError("Every sample_weight is zero, which leaves nothing to learn from.")
    return None if (weights == 1).all() else weights


def output_names(step: Any, input_features: ArrayLike | None) -> Values:
    """Text, since scikit-learn's own steps hand on no other names. The next step reads its axis."""
    check_is_fitted(step)
    axis, headed = getattr(step, "_given_axis", None), getattr(step, "_headed", None)
    if step.keeps_axis and (input_features is not None or hasattr(step, "feature_names_in_")):
        headers = OneToOneFeatureMixin.get_feature_names_out(step, input_features)
        places = pd.Index(np.arange(len(headers)) if axis is None else axis).get_indexer(step.axis_)
        if places.min() >= 0 and (headed or axis is None):
            return headers[places]
    unit = step.unit_ if headed and headed[1] else None
    return np.array([f"{at:.12g} {unit or ''}".strip() for at in step.axis_], dtype=object)
