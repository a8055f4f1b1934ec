"""A linear model as a table from which other software can apply it. docs/export.md explains it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.errors import OvertoneError, listed
from overtone.notes import note
from overtone.portable.check import check_spectrum
from overtone.runtime.curves import RemoveBaseline, ShrinkWavelets
from overtone.runtime.fitting import Stage, composed
from overtone.runtime.model import Model
from overtone.runtime.operations import Absorb, Normalise, Operation, Unmix
from overtone.runtime.target import Target

_COLUMNS = ["target", "term", "axis", "value", "preprocessing", "step", "input", "definition"]
_NORMS = {
    "snv": "(x - mean(x)) / sd(x), where sd divides by the number of points less one",
    "range": "(x - min(x)) / (max(x) - min(x))",
    "length": "x / sqrt(sum(x^2))",
    "area": "x / sum(abs(x))",
    "max": "x / max(abs(x))",
}


def coefficients(model: Model) -> pd.DataFrame:
    """For each target or class, an intercept and one coefficient for each axis point.

    Apply the steps under `preprocessing` to a spectrum, multiply by the coefficients and add the
    intercept. Filters and other linear steps after those are folded into the coefficients.
    """
    check = check_spectrum(model)
    model.check_frozen()
    tables = [table for target in model.targets for table in _tables(model.axis, target, check)]
    if model.derived:
        note(
            f"The table has no rows for {listed(one.name for one in model.derived)}. "
            f"Compute {'; '.join(one.text for one in model.derived)}, or export as .onnx."
        )
    table = pd.concat(tables, ignore_index=True).reindex(columns=_COLUMNS)
    return table.astype({"step": "Int64"})


def is_coefficients(headers: list[str]) -> bool:
    """Whether a table has just the columns that are written, with or without the definitions."""
    return headers in (_COLUMNS, _COLUMNS[:5])


def _tables(axis: Floats, target: Target, check: Floats) -> list[pd.DataFrame]:
    start = max((i + 1 for i, s in enumerate(target.stages) if not s.operation.linear), default=0)
    first, rest = target.stages[:start], composed(target.stages[start:])
    steps, seen = [_rows("check spectrum", axis, check)], check[None]
    for number, stage in enumerate(first, start=1):
        seen = stage.operation(seen)
        parts = [*_defined(stage, axis), _rows("check after step", stage.axis, seen[0])]
        steps += [part.assign(step=number) for part in parts]
        axis = stage.axis
    intercepts = rest(np.zeros((1, len(axis))))[0]
    slopes = np.vstack([slab for _, slab in _slopes(rest, len(axis))])
    names = [f"{target.name}={label}" for label in target.classes] or [target.name]
    tables = [
        part.assign(target=name)
        for at, name in enumerate(names)
        for part in (
            _rows("intercept", np.nan, intercepts[[at]]),
            _rows("coefficient", axis, slopes[:, at]),
            _rows("check result", np.nan, rest(seen)[:, at]),
        )
    ]
    tables += [part.assign(target=target.name) for part in steps]
    before = "+".join(stage.step for stage in first) or "none"
    return [table.assign(preprocessing=before) for table in tables]


def _rows(term: str, axis: Floats | float, values: Floats) -> pd.DataFrame:
    return pd.DataFrame({"term": term, "axis": axis, "value": values})


def _slopes(linear: Operation, points: int) -> Iterator[tuple[int, Floats]]:
    """Its matrix, a slab of inputs at a time, with the first input's place."""
    offsets = linear(np.zeros((1, points)))
    for at in range(0, points, 512):
        yield at, linear(np.eye(min(512, points - at), points, at)) - offsets


def _defined(stage: Stage, axis: Floats) -> Iterator[pd.DataFrame]:
    """A step's formula, and the numbers that it names."""
    operation = stage.operation
    yield pd.DataFrame({"term": ["step"], "definition": f"{stage.step}: {_formula(stage)}"})
    if isinstance(operation, Unmix) and operation.reference is not None:
        yield _rows(f"{stage.step} reference", stage.axis, operation.reference)
    if operation.linear:
        yield _rows("offset", stage.axis, operation(np.zeros((1, len(axis))))[0])
        for at, slab in _slopes(operation, len(axis)):
            outputs, inputs = np.nonzero(slab.T)
            weights = _rows("weight", stage.axis[outputs], slab[inputs, outputs])
            yield weights.assign(input=axis[at + inputs])


def _formula(stage: Stage) -> str:
    match operation := stage.operation:
        case _ if operation.linear:
            return "at each axis point, its offset + the sum of its weights * x at their inputs"
        case Normalise(norm):
            return _NORMS[norm]
        case Absorb(white, floor):
            return f"log10({float(white)!r} / max(x, {float(floor)!r}))"
        case Unmix(trends, reference):
            trend = f"p, a polynomial of degree {len(trends) - 1} in the axis"
            if reference is None:
                return f"x - p, where least squares fits x by {trend}"
            return f"(x - p) / g, where least squares fits x by g * reference + {trend}"
        case ShrinkWavelets(wavelet, levels):
            return (
                f"in each stretch of n points without a gap, the {wavelet} wavelet packets of "
                f"PyWavelets in symmetric mode, to level {levels} or dwt_max_level if less; all "
                "but the smoothest are soft-thresholded at sqrt(2 ln n) * median(abs(details of "
                "level 1)) / 0.6745, and transformed back"
            )
        case RemoveBaseline(method, stiffness):
            settings = "" if method == "rubberband" else f"lam={float(stiffness)!r}"
            return (
                f"x - {method}({settings}) of pybaselines, fitted to each stretch without a gap, "
                "with linear interpolation to as many even steps and back"
            )
    raise OvertoneError(
        f"{stage.step} is not a linear model, so it has no coefficients. "
        "Export it as .onnx, or calibrate with pls or pcr to get some."
    )
