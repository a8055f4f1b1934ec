"""Holding out whole seasons, batches or days, since random folds flatter the next one."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask
from overtone.assessment.validator import doubted_out_of_fold
from overtone.data.dates import parse_dates
from overtone.data.spectra import as_text, first_rows, numbered
from overtone.errors import OvertoneError
from overtone.notes import note
from overtone.options.base import NOTHING
from overtone.workflows.evaluation import prepare
from overtone.workflows.study import FEWEST_SAMPLES, Study

# Headers that name a period, the longest periods first.
_WORDS = (
    "season|year|harvest|vintage|campaign|crop year",
    "month|week",
    "batch|lot",
    "date|day|measured|datetime|timestamp",
)
_MOST_BLOCKS = 5


@dataclass(frozen=True)
class PeriodOutputs:
    column: str
    count: int
    scored: Mask  # the rows that could be predicted from other periods
    outputs: Floats  # of every row; meaningless where not scored


def hold_out_periods(study: Study, method: str, column: str | None) -> PeriodOutputs | None:
    """Validates across the given column, or the first whose header names a period."""
    table = study.calibration.spectra.table
    if column and column.casefold() == NOTHING:
        return None
    headers = {name: re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)) for name in table}
    found = [n for words in _WORDS for n in table if re.search(rf"(?i)\b({words})\b", headers[n])]
    for name in [column] if column else [name for name in found if name != study.target]:
        values = study.calibration.spectra.column(name)
        periods, in_order = _periods(values, study.data.groups)
        count = int(periods.max()) + 1
        # Batches that have no order are dealt out, lest a sorted file pass for a drift.
        blocks = min(count, _MOST_BLOCKS)
        folds = numbered(periods * blocks // count if in_order else periods % blocks)
        scored = _scorable(study, folds)
        if (
            count > 1
            and scored.any()
            and (column or 2 * (as_text(values) == "").sum() < len(table))
        ):
            try:
                outputs = doubted_out_of_fold(
                    prepare(study, method), study.data, folds, f"Holding out each {name}", scored
                )
            except OvertoneError as error:
                note(f"The error across {name} could not be measured. {error}")
                return None
            return PeriodOutputs(str(values.name), count, scored, outputs[:, :-1])
    if column:
        raise OvertoneError(
            f"`--period {column}`: no period can be predicted from the others, which need at least "
            f"{FEWEST_SAMPLES} samples and its classes. Choose another column."
        )
    return None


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


def _scorable(study: Study, folds: Indices) -> Mask:
    data, scored = study.data, np.zeros(len(folds), dtype=bool)
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        known = data.y[~held_out]
        if study.design.authentic:
            scored |= held_out & (len(set(data.samples[~held_out][known == 0])) >= FEWEST_SAMPLES)
        elif len(set(data.samples[~held_out])) >= FEWEST_SAMPLES and np.ptp(known) > 0:
            scored |= held_out & (np.isin(data.y, known) if data.is_classes else True)
    return scored
