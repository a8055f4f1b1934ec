"""A model with its bias, or its slope and bias, corrected on new samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.assessment.figures import quantity_figures
from overtone.assessment.intervals import fit_interval
from overtone.errors import OvertoneError
from overtone.runtime.evidence import Correction
from overtone.runtime.fitting import line_stage
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget

_FEWEST_SAMPLES = 5


def corrected_model(
    model: Model, target: QuantityTarget, table: pd.DataFrame, kind: str, work: Provenance
) -> tuple[Correction, Model]:
    """Its error and intervals come from leaving out each sample in turn."""
    table = table[~table["flag"].str.startswith("foreign")]
    reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
    if len(np.unique(predicted)) < _FEWEST_SAMPLES:
        raise OvertoneError(
            f"A correction needs {_FEWEST_SAMPLES} different samples that are not foreign. "
            "For another instrument, use overtone transfer."
        )
    lines = np.array(
        [_line(np.delete(reference, i), np.delete(predicted, i), kind) for i in range(len(table))]
    )
    held_out = lines[:, 0] * predicted + lines[:, 1]
    slope, intercept = _line(reference, predicted, kind)
    before = quantity_figures(reference, predicted).rmse
    correction = Correction(kind, slope, intercept, quantity_figures(reference, held_out), before)
    interval = replace(
        fit_interval(held_out - reference, table["distance"].to_numpy(), np.arange(len(table))),
        scan_variance=slope**2 * target.interval.scan_variance,
        inverse_scans=float(np.mean(1 / table["scans"])),
    )
    new = replace(
        target,
        stages=(*target.stages, line_stage(f"{kind} correction", slope, intercept)),
        interval=interval,
        evidence=target.evidence.after(correction),
    )
    done = (
        f"Corrected {target.name} to {slope:.6g} × prediction + {intercept:.6g}, "
        f"on {len(table)} samples, with an RMSECV of {correction.cv.rmse:.3g}"
    )
    return correction, model.successor(
        done, [new if t is target else t for t in model.targets], work
    )


def _line(reference: Floats, predicted: Floats, kind: str) -> tuple[float, float]:
    slope = quantity_figures(reference, predicted).slope if kind == "slope" else 1.0
    return slope, float(reference.mean() - slope * predicted.mean())
