"""Spectra and predictions, as the text and figure that their pages show."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from overtone.data.axis import span_text
from overtone.data.spectra import Spectra, as_text
from overtone.errors import counted, listed
from overtone.report.figure import Axis, Figure, Series
from overtone.report.plotting import plot
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.describe import number

MOST_DRAWN, MOST_SHOWN, _MOST_NAMES = 100, 300, 5000


def summary(spectra: Spectra) -> dict[str, Any]:
    """What was read."""
    axis, names = spectra.axis, list(dict.fromkeys(spectra.names))
    rows = np.unique(np.linspace(0, len(spectra) - 1, MOST_DRAWN).round().astype(int))
    lines = [
        Series.spectrum("Spectra", axis, spectra.values[row], labels=spectra.names[row])
        for row in rows
    ]
    signal = (spectra.signal or "signal not stated").capitalize()
    by_sample = spectra.table.groupby("sample", sort=False).first()
    return {
        "facts": [
            counted(len(names), "sample"),
            counted(len(spectra), "spectrum", "spectra"),
            f"{span_text(axis[0], axis[-1], spectra.unit)}, {len(axis):,} points",
            signal,
        ],
        "plot": plot(Figure("Spectra", Axis.spectral(spectra.unit), signal, lines)),
        "caption": f"{len(rows)} of the {len(spectra):,} spectra. " * (len(rows) < len(spectra)),
        "columns": [_column(cells.dropna()) for _, cells in by_sample.items() if cells.count()],
        "names": names[:_MOST_NAMES],
    }


def _column(cells: pd.Series) -> dict[str, Any]:
    labels = list(as_text(cells).unique())
    is_numeric = pd.api.types.is_float_dtype(cells)
    span = f"{number(cells.min())} to {number(cells.max())}" if is_numeric else listed(labels, 4)
    return {
        "name": str(cells.name),
        "about": f"{span} · {counted(len(cells), 'sample')}",
        "labels": labels if 1 < len(labels) <= 12 else [],
    }


def predicted(model: Model, table: pd.DataFrame) -> dict[str, Any]:
    """Counts over all rows, and as many rows as a page can show."""
    limited = [model.column(target, "specification") for target in model.targets]
    limits = table[[name for name in limited if name in table]]
    outcomes = pd.Series("", index=table.index)
    if limits.shape[1]:  # a sample is as bad as its worst target
        outcomes[(limits == "in").all(axis=1)] = "in"
        for outcome in ("borderline", "out"):
            outcomes[(limits == outcome).any(axis=1)] = outcome
    flags = table["flag"].str.partition(":")[0]
    rows = [
        {
            "sample": row["sample"],
            "flag": row["flag"].partition(": ")[::2],
            "cells": [_cell(model, target, row) for target in model.targets],
        }
        for row in table.head(MOST_SHOWN).to_dict("records")
    ]
    return {
        "count": len(table),
        "counts": Counter(filter(None, [*outcomes, *flags])),
        "targets": [{"name": t.name, "limits": _limits(t)} for t in model.targets],
        "rows": rows,
        "fingerprint": model.fingerprint,
    }


def _cell(model: Model, target: Target, row: dict[str, Any]) -> dict[str, str]:
    value, lower, upper, probability, outcome = (
        row.get(model.column(target, key), "")
        for key in ("", "lower", "upper", "probability", "specification")
    )
    if pd.isna(value):
        return {}
    if target.facts.get("authentic"):  # its probability is not that of the label
        return {"value": value, "range": f"{probability:.0%} of authentic samples lie as far out"}
    if target.classes:
        return {"value": value, "range": f"probability {probability:.0%}"}
    # Digits beyond the second of the interval's half-width would be noise.
    half = (upper - lower) / 2
    digits = min(8, max(0, 1 - math.floor(math.log10(half)))) if 0 < half < math.inf else 3
    return {
        "value": f"{value:z.{digits}f}",
        "unit": target.unit or "",
        "range": f"{lower:z.{digits}f} to {upper:z.{digits}f}",
        "outcome": outcome,
    }


def _limits(target: Target) -> str:
    ends = zip(("at least", "at most"), target.specification, strict=True)
    return " and ".join(f"{words} {end:g}" for words, end in ends if end is not None)
