"""A linear model as a table that other software can apply."""

import numpy as np
import pandas as pd

from overtone.errors import OvertoneError
from overtone.runtime.fitting import composed
from overtone.runtime.model import Model
from overtone.runtime.operations import Unmix
from overtone.runtime.target import Target


def coefficients(model: Model) -> pd.DataFrame:
    """For each target or class, an intercept and one coefficient for each axis point.

    Apply the steps under `preprocessing` to a spectrum, multiply by the coefficients and add the
    intercept. Filters and other linear steps after those are folded into the coefficients.
    """
    tables = [table for target in model.targets for table in _tables(model, target)]
    return pd.concat(tables, ignore_index=True)


def _tables(model: Model, target: Target) -> list[pd.DataFrame]:
    stages = target.stages
    if not stages[-1].operation.linear:
        raise OvertoneError(
            f"{stages[-1].step} is not a linear model, so it has no coefficients. "
            "Calibrate with pls or pcr to get some."
        )
    start = max((i + 1 for i, s in enumerate(stages) if not s.operation.linear), default=0)
    axis = stages[start - 1].axis if start else model.axis
    linear = composed(stages[start:])
    intercepts = linear(np.zeros((1, len(axis))))
    slabs = (np.eye(min(512, len(axis) - at), len(axis), at) for at in range(0, len(axis), 512))
    slopes = np.vstack([linear(slab) - intercepts for slab in slabs])
    before = "+".join(stage.step for stage in stages[:start]) or "none"
    references = [
        pd.DataFrame(
            {"target": target.name, "term": f"{stage.step} reference", "axis": stage.axis}
        ).assign(value=stage.operation.reference, preprocessing=before)
        for stage in stages[:start]
        if isinstance(stage.operation, Unmix) and stage.operation.reference is not None
    ]
    terms = {"term": ["intercept"] + ["coefficient"] * len(axis), "axis": np.append(np.nan, axis)}
    names = [f"{target.name}={label}" for label in target.classes] or [target.name]
    return [
        pd.DataFrame({"target": name, **terms, "value": values, "preprocessing": before})
        for name, values in zip(names, np.vstack([intercepts, slopes]).T, strict=True)
    ] + references
