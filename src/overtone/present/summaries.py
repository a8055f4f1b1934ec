"""Predictions, as the app's pages show them."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from overtone.present.replies import MARKS, SampleReplies, limits_text, sample_replies
from overtone.runtime.model import Model

_MOST_ROWS = 300


@dataclass(frozen=True)
class TargetHeading:
    name: str
    limits: str


@dataclass(frozen=True)
class PredictionSummary:
    """Counts over all rows, and as many rows as a page can show."""

    count: int
    counts: dict[str, int]
    targets: list[TargetHeading]
    rows: list[SampleReplies]
    fingerprint: str
    warnings: list[str]


def prediction_summary(model: Model, table: pd.DataFrame) -> PredictionSummary:
    rows = [sample_replies(model, row) for row in table.to_dict("records")]
    counts = Counter(row.mark for row in rows)
    if len(rows) > _MOST_ROWS:  # what needs a look must not be among those that are cut off
        rows.sort(key=lambda row: list(MARKS).index(row.mark))
    headings = [TargetHeading(one.name, limits_text(one.specification)) for one in model.reported]
    return PredictionSummary(
        len(table), dict(counts), headings, rows[:_MOST_ROWS], model.fingerprint, model.warnings
    )
