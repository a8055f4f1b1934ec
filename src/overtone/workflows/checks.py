"""The checks of a fitted method beyond its folds, and the interval that they call for."""

from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from overtone import resources
from overtone.arrays import Floats, Mask
from overtone.assessment.intervals import fit_interval, wide_enough
from overtone.assessment.learning import learning_curve
from overtone.methods.table import PLAIN_PLS
from overtone.options.recipe import Recipe
from overtone.runtime.evidence import AcrossPeriods, Evidence, Recent, Yardstick
from overtone.runtime.intervals import Interval
from overtone.workflows.evaluation import Trial, evaluate, prepare
from overtone.workflows.instruments import by_instrument, instrument_labels
from overtone.workflows.periods import hold_out_periods
from overtone.workflows.study import Study

_FEWEST_RECENT = 5  # samples, to judge an update by


class HeldOut(NamedTuple):
    """Outputs and doubts for every scan, which mean something in these rows."""

    rows: Mask
    outputs: Floats
    doubts: Floats


@dataclass(frozen=True)
class Checked:
    evidence: Evidence
    worse: HeldOut  # of the folds and the periods
    subsets: list[HeldOut]  # on which the intervals must hold too


def checked(study: Study, trial: Trial, method: str, recipe: Recipe) -> Checked:
    evidence, data, chain = trial.evidence, study.data, prepare(study, method)
    in_folds = HeldOut(np.ones(len(data.X), dtype=bool), trial.scans_out_of_fold, trial.doubts)
    worse, subsets = in_folds, []
    if study.uses is not None:
        rows, first = np.unique(study.tests[0], return_index=True)
        once = np.zeros((len(data.X), trial.tests.shape[1]))
        once[rows] = trial.tests[first]
        subsets.append(HeldOut(study.uses.min(axis=0) < 0, once[:, :-1], once[:, -1]))
    scored = study.calibration.measurements, study.folds, in_folds.outputs
    refits: list[partial[Any]] = [
        partial(hold_out_periods, study, chain, recipe.period),
        partial(learning_curve, chain, data, *scored, evidence.lab_error),
        partial(_yardstick, study, trial),
    ]
    found, curve, yardstick = resources.together(call, refits, None, chain.memory(data))
    if found:
        figures = study.figures_on(found.scored, found.outputs)
        evidence = replace(evidence, periods=AcrossPeriods(found.column, found.count, figures))
        if evidence.basis is figures:
            worse = HeldOut(found.scored, found.outputs, found.doubts)
    if data.recent is not None:
        count = len(np.unique(study.likely_samples[data.recent]))
        can_judge = count >= _FEWEST_RECENT and not study.classes
        own = study.figures_on(data.recent, in_folds.outputs) if can_judge else None
        evidence = replace(
            evidence, recent=Recent(study.prints[data.recent], count, trial.offset, own)
        )
        subsets += [in_folds._replace(rows=data.recent)] if count > 1 else []
    if (labels := instrument_labels(study, recipe.instrument)) is not None:
        each = by_instrument(study, labels, in_folds.outputs, evidence.cv)
        evidence = replace(evidence, instruments=each)
        if each.weakest is not None:
            subsets.append(in_folds._replace(rows=(labels == each.names[each.weakest]).to_numpy()))
    return Checked(replace(evidence, learning=curve, yardstick=yardstick), worse, subsets)


def _yardstick(study: Study, trial: Trial) -> Yardstick | None:
    if not trial.chain.final_step.blends:
        return None
    plain_pls = evaluate(study, PLAIN_PLS).evidence
    return Yardstick(plain_pls.cv, plain_pls.test, plain_pls.test_without_copies)


def interval_of(study: Study, found: Checked, distances: Floats) -> Interval:
    def scans(of: HeldOut) -> tuple:
        own = study.by_measurement.rows(of.rows)
        return of.outputs[of.rows, 0] - own.y, distances[of.rows], own.samples, of.doubts[of.rows]

    interval = fit_interval(*scans(found.worse))
    for subset in found.subsets:
        interval = wide_enough(interval, *scans(subset))
    return interval
