"""Predictions, as the app's pages show them."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from overtone.runtime.derived import Derived
from overtone.runtime.limits import Specification
from overtone.runtime.model import Model
from overtone.runtime.target import OneClassTarget, Target

_MOST_ROWS = 300


@dataclass(frozen=True)
class Reply:
    """One target's answer for one sample."""

    value: str
    range: str
    unit: str = ""
    outcome: str = ""


@dataclass(frozen=True)
class SampleReplies:
    sample: str
    flag: tuple[str, str]  # its kind, and the reason
    cells: list[Reply | None]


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
    limits = table[[model.column(t, "specification") for t in model.reported if t.specification]]
    outcomes = pd.Series("", index=table.index)
    if limits.shape[1]:  # a sample is as bad as its worst target
        outcomes[(limits == "in").all(axis=1)] = "in"
        for outcome in ("borderline", "out"):
            outcomes[(limits == outcome).any(axis=1)] = outcome
    rows = []
    for _, row in table.head(_MOST_ROWS).iterrows():
        replies = [_reply(model, target, row) for target in model.reported]
        rows.append(SampleReplies(row["sample"], row["flag"].partition(": ")[::2], replies))
    counts = Counter(filter(None, [*outcomes, *table["flag"].str.partition(":")[0]]))
    headings = [
        TargetHeading(target.name, _limits(target.specification)) for target in model.reported
    ]
    return PredictionSummary(
        len(table), dict(counts), headings, rows, model.fingerprint, model.warnings
    )


def _reply(model: Model, target: Target | Derived, row: pd.Series) -> Reply | None:
    def cell(key: str) -> Any:
        return row[model.column(target, key)]

    if pd.isna(value := cell("")):
        return None
    outcome = cell("specification") if target.specification else ""
    if isinstance(target, OneClassTarget):  # its probability is not that of the label
        return Reply(
            value, f"{cell('probability'):.0%} of authentic samples lie as far out", "", outcome
        )
    if target.classes:
        return Reply(value, f"probability {cell('probability'):.0%}", "", outcome)
    # Digits beyond the second of the interval's half-width would be noise.
    half = (cell("upper") - cell("lower")) / 2
    digits = min(8, max(0, 1 - math.floor(math.log10(half)))) if 0 < half < math.inf else 3
    interval = f"{cell('lower'):z.{digits}f} to {cell('upper'):z.{digits}f}"
    return Reply(f"{value:z.{digits}f}", interval, target.unit or "", outcome)


def _limits(allowed: Specification) -> str:
    if allowed.classes:
        return " or ".join(allowed.classes)
    ends = (("at least", allowed.least), ("at most", allowed.most))
    return " and ".join(f"{words} {end:g}" for words, end in ends if end is not None)
