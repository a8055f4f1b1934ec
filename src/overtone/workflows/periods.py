"""Holding out whole seasons, batches or days, since random folds flatter the next one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask
from overtone.assessment.validator import doubted_out_of_fold
from overtone.data.columns import names_days, period_columns
from overtone.data.dates import parse_dates
from overtone.data.kin import FEWEST_SAMPLES
from overtone.data.spectra import as_text, first_rows, numbered
from overtone.data.training import Training
from overtone.errors import OvertoneError, each_once, listed
from overtone.methods.chain import Chain
from overtone.notes import note
from overtone.options.base import NOTHING
from overtone.runtime.evidence import LoneBatch
from overtone.workflows.study import Study

_MOST_BLOCKS = 5
_LEAST_LEFT = 0.25  # of an update's scans, or of a class's, when a period is held out


@dataclass(frozen=True)
class PeriodOutputs:
    column: str
    count: int
    scored: Mask  # the rows that could be predicted from other periods
    outputs: Floats  # of every row; meaningless where not scored
    doubts: Floats


def hold_out_periods(study: Study, chain: Chain, column: str | None) -> PeriodOutputs | None:
    """Validates across the given column, or the first that names periods."""
    for name in _candidates(study, column):
        values = study.calibration.spectra.column(name)
        # A row of no stated period may be of the one that is held out, and would give it away.
        is_stated = (as_text(values) != "").to_numpy()
        if not is_stated.any():
            continue
        data = study.data if is_stated.all() else study.data.rows(is_stated)
        periods, in_order = _periods(values[is_stated], numbered(data.groups))
        count = int(periods.max()) + 1
        # Batches that have no order are dealt out, lest a sorted file pass for a drift.
        blocks = min(count, _MOST_BLOCKS)
        folds = numbered(periods * blocks // count if in_order else periods % blocks)
        scored = _scorable(study, data, folds)
        least = 1 if data.recent is None else FEWEST_SAMPLES
        if count > 1 and len(set(data.samples[scored])) >= least:
            try:
                outputs = doubted_out_of_fold(
                    chain, data, folds, f"Holding out each {name}", scored
                )
            except OvertoneError as error:
                note(f"The error across {name} could not be measured. {error}")
                return None
            if unstated := each_once(study.calibration.spectra.names[~is_stated]):
                note(f"These have no {name}, and take no part in its check: {listed(unstated)}.")
            places = (is_stated.cumsum() - 1).clip(0)
            scored, outputs = scored[places] & is_stated, outputs[places]
            return PeriodOutputs(str(values.name), count, scored, outputs[:, :-1], outputs[:, -1])
    is_insisted_on = column and column.casefold() != NOTHING and study.data.recent is None
    if is_insisted_on and not lone_batch(study, column):
        raise OvertoneError(
            f"`--period {column}`: no period can be predicted from the others, which need at least "
            f"{FEWEST_SAMPLES} samples and its classes. Choose another column."
        )
    return None


def lone_batch(study: Study, column: str | None) -> LoneBatch | None:
    """A class whose samples are all of one batch, season or day that holds no other class."""
    data, found = study.data, []
    for name in _candidates(study, column) if data.is_classes else ():
        values = study.calibration.spectra.column(name)
        periods, is_stated = _periods(values, np.arange(len(values)))[0], as_text(values) != ""
        labels = data.y[is_stated.to_numpy()]
        present = pd.crosstab(periods[is_stated.to_numpy()], labels).to_numpy() > 0
        is_mixed = present.sum(axis=1) > 1
        for place, code in enumerate(np.unique(labels)):
            if (
                len(present) > 1
                and present[:, place].sum() == 1
                and not is_mixed[present[:, place]].any()
            ):
                # Classes told apart within one day show that the day is not what is learned.
                explains_it = not (names_days(name) and is_mixed.any())
                found.append(LoneBatch(str(values.name), study.classes[code], explains_it))
    return max(found, key=lambda one: one.explains_it, default=None)


def _candidates(study: Study, column: str | None) -> list[str]:
    if column:
        return [] if column.casefold() == NOTHING else [column]
    return [
        name for name in period_columns(study.calibration.spectra.table) if name != study.target
    ]


def _periods(column: pd.Series, groups: Indices) -> tuple[Indices, bool]:
    """Each row's period, and whether they follow one another in time."""
    keys, in_time = as_text(column).str.casefold(), pd.api.types.is_numeric_dtype(column)
    dated = (
        keys[keys != ""]
        .str.match(r"(\w+,? )?\d+\w*[-/. ,]+\w+[-/. ,]+\d|\w+ \d+,? \d{4}|\d{4}")
        .all()
    )
    if in_time:
        keys = column
    elif dated:
        try:
            keys, in_time = parse_dates(column).dt.normalize(), True
        except OvertoneError:  # only the order is in doubt, and not which rows share a day
            keys = keys.str.replace(r"[ t]\d\d?:\d\d.*", "", regex=True)
    periods = pd.factorize(keys, sort=in_time, use_na_sentinel=False)[0]
    # Rows that must share a fold go with their first.
    return np.unique(periods[first_rows(groups)][groups], return_inverse=True)[1], in_time or dated


def _scorable(study: Study, data: Training, folds: Indices) -> Mask:
    scored = np.zeros(len(folds), dtype=bool)
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        known = data.y[~held_out]
        # Without its new samples an update is the old model, and without the old it has too few.
        if data.recent is not None and len(set(data.recent[~held_out])) < 2:
            continue
        if study.design.authentic:
            scored |= held_out & (len(set(data.samples[~held_out][known == 0])) >= FEWEST_SAMPLES)
        elif len(set(data.samples[~held_out])) >= FEWEST_SAMPLES and np.ptp(known) > 0:
            scored |= held_out & (np.isin(data.y, known) if data.is_classes else True)
    if data.recent is not None:
        # Nor can the few picks of this and earlier updates stand in for the calibration.
        kinds = data.y if data.is_classes else np.zeros(len(folds), dtype=int)
        in_fold = pd.Series(kinds).groupby([kinds, folds]).transform("size").to_numpy()
        scored &= 1 - in_fold / np.bincount(kinds)[kinds] >= _LEAST_LEFT
    return scored
