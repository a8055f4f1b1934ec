"""Spectra and predictions, as the app's pages show them."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from overtone.data.axis import span_text
from overtone.data.spectra import Spectra, as_text
from overtone.errors import counted, listed
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.plotting import plot
from overtone.present.views.parts import shown_text
from overtone.runtime.derived import Derived
from overtone.runtime.limits import Specification
from overtone.runtime.model import Model
from overtone.runtime.record import Json
from overtone.runtime.target import OneClassTarget, Target

_MOST_ROWS, _MOST_LINES, _MOST_NAMES = 300, 100, 5000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    about: str
    labels: list[str]  # if they are few enough to offer


@dataclass(frozen=True)
class SpectraSummary:
    facts: list[str]
    plot: Json
    caption: str
    columns: list[ColumnSummary]
    names: list[str]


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


def spectra_summary(spectra: Spectra) -> SpectraSummary:
    axis, names = spectra.axis, list(dict.fromkeys(spectra.names))
    rows = np.unique(np.linspace(0, len(spectra) - 1, _MOST_LINES).round().astype(int))
    lines = [
        Series.spectrum("Spectra", axis, spectra.values[row], labels=spectra.names[row])
        for row in rows
    ]
    signal = (spectra.signal or "signal not stated").capitalize()
    by_sample = spectra.table.groupby("sample", sort=False).first()
    return SpectraSummary(
        facts=[
            counted(len(names), "sample"),
            counted(len(spectra), "spectrum", "spectra"),
            f"{span_text(axis[0], axis[-1], spectra.unit)}, {len(axis):,} points",
            signal,
        ],
        plot=plot(Figure("Spectra", Axis.spectral(spectra.unit), signal, lines)),
        caption=shown_text(len(rows), len(spectra)),
        columns=[_column(cells.dropna()) for _, cells in by_sample.items() if cells.count()],
        names=names[:_MOST_NAMES],
    )


def _column(cells: pd.Series) -> ColumnSummary:
    labels = list(as_text(cells).unique())
    is_numeric = pd.api.types.is_float_dtype(cells)
    span = f"{number(cells.min())} to {number(cells.max())}" if is_numeric else listed(labels, 4)
    about = f"{span} · {counted(len(cells), 'sample')}"
    return ColumnSummary(str(cells.name), about, labels if 1 < len(labels) <= 12 else [])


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
