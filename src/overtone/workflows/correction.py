"""A model with its bias, or its slope and bias, corrected on new samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from overtone.arrays import LEVEL, Floats
from overtone.assessment.acceptance import QuantityTests
from overtone.assessment.figures import quantity_figures
from overtone.assessment.intervals import fit_interval, rescaled
from overtone.data.spectra import Spectra, numbered
from overtone.data.training import spectrum_prints
from overtone.errors import TooLittleError
from overtone.runtime.changes import Correction
from overtone.runtime.fitting import line_stage
from overtone.runtime.memory import Memory
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target

_FEWEST_FOR_A_LINE = 5
_CLEAR_GAIN = 0.9  # of the error before


def fit_correction(table: pd.DataFrame, kind: str, spectra: Spectra) -> Correction:
    """Its error comes from leaving out each sample in turn. Foreign ones take no part."""
    rows = _sound(table)
    reference, predicted = (rows[name].to_numpy(float) for name in ("reference", "predicted"))
    if min(rows["likely_sample"].nunique(), len(np.unique(predicted))) < _FEWEST_FOR_A_LINE:
        raise TooLittleError(
            f"A correction needs {_FEWEST_FOR_A_LINE} different samples that are neither foreign "
            "nor suspect. For another instrument, use overtone transfer."
        )
    slope, intercept = _line(reference, predicted, kind)
    cv = replace(
        quantity_figures(reference, _held_out(rows, kind)), samples=rows["likely_sample"].nunique()
    )
    scans = spectra.table["sample"].isin(rows["sample"]).to_numpy()
    memory = Memory.of(
        spectrum_prints(spectra.values[scans]), rows["sample"].to_numpy(object), reference
    )
    return Correction(
        kind, slope, intercept, cv, quantity_figures(reference, predicted).rmse, memory
    )


def is_worth_saving(correction: Correction, tests: QuantityTests) -> bool:
    """It must lower the held-out error, by more than the luck of these samples would."""
    p_value = min(tests.paired_p, tests.slope_p) if correction.kind == "slope" else tests.paired_p
    share = correction.cv.rmse / correction.rmse_before if correction.rmse_before else 1
    return correction.slope > 0 and share < (1 if p_value < LEVEL else _CLEAR_GAIN)


def corrected_model(model: Model, targets: Sequence[Target], work: Provenance) -> Model:
    """With these targets, each of which was just corrected, in place of their namesakes."""
    done = []
    for target in targets:
        line = cast(Correction, target.evidence.changes[-1])
        done.append(
            f"{target.name} to {line.line_text}, on {line.cv.samples} samples, "
            f"with an RMSECV of {line.cv.rmse:.3g}"
        )
    return model.successor(f"Corrected {'; '.join(done)}", targets, work)


def corrected_target(
    target: QuantityTarget, correction: Correction, table: pd.DataFrame
) -> QuantityTarget:
    rows, slope = _sound(table), correction.slope
    errors = _held_out(rows, correction.kind) - rows["reference"].to_numpy(float)
    interval, roughness = target.interval, target.interval.roughness
    distances = rows["distance"].to_numpy()
    if interval.doubt_power:
        widths = (rows["upper"] - rows["lower"]).to_numpy(float) / 2
        widths /= target.widening(rows["predicted"].to_numpy(float))  # the bias caused that
        interval = rescaled(interval, errors, widths)
        widths = widths * interval.base / target.interval.base
    else:
        interval = fit_interval(errors, distances, np.arange(len(rows)))
        widths = interval.half_widths(np.ones(len(rows)), distances, rows["scans"].to_numpy())
    moves_range = _moves_range(target.evidence.span, correction, rows)
    correction = replace(correction, moves_range=moves_range, half_width=float(np.median(widths)))
    interval = replace(
        interval,
        roughness=roughness and roughness.times(slope),
        scan_variance=slope**2 * target.interval.scan_variance,
        inverse_scans=float(np.mean(1 / rows["scans"])),
    )
    return replace(
        target,
        stages=(
            *target.stages,
            line_stage(f"{correction.kind} correction", slope, correction.intercept),
        ),
        interval=interval,
        repeatability=slope * target.repeatability,
        evidence=target.evidence.after(correction),
    )


def _moves_range(span: tuple[float, float], line: Correction, rows: pd.DataFrame) -> bool:
    """Not if it is the spectra that have moved, or if the lab values still lie in the old range."""
    moved = sorted(line.slope * end + line.intercept for end in span)
    in_old, in_moved = (rows["reference"].between(*ends).sum() for ends in (span, moved))
    return bool(in_moved > in_old if rows["distance"].median() > 1 else in_moved >= in_old)


def _sound(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["flag"].str.startswith("foreign")]


def _held_out(rows: pd.DataFrame, kind: str) -> Floats:
    """Each prediction through the line of the other samples, from the sums less its sample's."""
    reference, predicted = (rows[name].to_numpy(float) for name in ("reference", "predicted"))
    samples = numbered(rows["likely_sample"])
    x, y = predicted - predicted.mean(), reference - reference.mean()
    others = len(rows) - np.bincount(samples)[samples]
    mean_x, mean_y, mean_xx, mean_xy = (
        (terms.sum() - np.bincount(samples, terms)[samples]) / others
        for terms in (x, y, x * x, x * y)
    )
    slope = (mean_xy - mean_x * mean_y) / (mean_xx - mean_x**2) if kind == "slope" else 1.0
    return reference.mean() + mean_y + slope * (x - mean_x)


def _line(reference: Floats, predicted: Floats, kind: str) -> tuple[float, float]:
    slope = quantity_figures(reference, predicted).slope if kind == "slope" else 1.0
    return slope, float(reference.mean() - slope * predicted.mean())
