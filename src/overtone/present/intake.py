"""Spectra that have just been read, as the app's check page shows them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.data.axis import span_text
from overtone.data.cells import numbers
from overtone.data.lab_values import holds_labels
from overtone.data.spectra import Spectra, as_text
from overtone.engines.pca import principal
from overtone.errors import counted, listed
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.plotting import plot
from overtone.present.views.parts import shown_text
from overtone.runtime.record import Json
from overtone.workflows.intake import faulty_cells, is_bookkeeping

_MOST_LINES, _MOST_NAMES, _MOST_FITTED = 100, 5000, 1000
_UNMATCHED = {"spectra": "with no row in the lab sheet", "sheet": "with no spectra"}


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    about: str
    labels: list[str]  # if they are few enough to offer
    is_bookkeeping: bool


@dataclass(frozen=True)
class SpectraSummary:
    facts: list[str]
    plot: Json
    scores: Json | None
    caption: str
    columns: list[ColumnSummary]
    names: list[str]
    faults: list[str]  # each cell that would stop a calibration
    unmatched: dict[str, list[str]]  # names, under what they lack


def spectra_summary(spectra: Spectra, unmatched: dict[str, list[str]]) -> SpectraSummary:
    axis, names = spectra.axis, list(dict.fromkeys(spectra.names))
    rows = _spread(len(spectra), _MOST_LINES)
    lines = [
        Series.spectrum("Spectra", axis, spectra.values[row], labels=spectra.names[row])
        for row in rows
    ]
    signal = (spectra.signal or "signal not stated").capitalize()
    by_sample = spectra.table.groupby("sample", sort=False).first()
    columns = [_column(cells.dropna()) for _, cells in by_sample.items() if cells.count()]
    return SpectraSummary(
        facts=[
            counted(len(names), "sample"),
            counted(len(spectra), "spectrum", "spectra"),
            f"{span_text(axis[0], axis[-1], spectra.unit)}, {len(axis):,} points",
            signal,
        ],
        plot=plot(Figure("Spectra", Axis.spectral(spectra.unit), signal, lines)),
        scores=_score_plot(spectra),
        caption=shown_text(len(rows), len(spectra)),
        columns=columns,
        names=names[:_MOST_NAMES],
        faults=[
            f'{spectra.place(row, column.name)}: {column.name} is "{text}"'
            for column in columns
            if not column.is_bookkeeping
            for row, text in faulty_cells(spectra, column.name).items()
        ],
        unmatched={
            f"{counted(len(own), 'name')} {_UNMATCHED[side]}": own
            for side, own in unmatched.items()
            if own
        },
    )


def _spread(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def _score_plot(spectra: Spectra) -> Json | None:
    """Every spectrum is a point, so that an odd one shows though its line is not drawn."""
    if len(spectra) < 3:
        return None
    found = principal(spectra.values[_spread(len(spectra), _MOST_FITTED)], 2)
    if len(found.axes) < 2:
        return None
    first, second = found.axes @ spectra.values.T - (found.axes @ found.mean)[:, None]
    points = Series("Spectra", first, second, labels=spectra.names)
    return plot(Figure("Scores", "Component 1", "Component 2", [points]))


def _column(cells: pd.Series) -> ColumnSummary:
    texts = as_text(cells)
    labels, values = list(texts.unique()), pd.Series(numbers(texts.tolist(), ".")[0]).dropna()
    about = f"{listed(labels, 4)} · {counted(len(cells), 'sample')}"
    if len(values) and not holds_labels(cells):
        about = f"{number(values.min())} to {number(values.max())}"
        about += f" · {counted(len(values), 'sample')}"
        if len(values) < len(cells):
            about += f" · {counted(len(cells) - len(values), 'cell')} to mend"
    few = labels if 1 < len(labels) <= 12 else []
    return ColumnSummary(str(cells.name), about, few, is_bookkeeping(cells))
