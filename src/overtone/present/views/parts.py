"""Parts that several views have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Values
from overtone.assessment.domain import FittedDomain
from overtone.data.finding import Finding
from overtone.data.spectra import Spectra, numbered
from overtone.errors import counted, listed
from overtone.options.base import Options
from overtone.present.blocks import Rows, Table
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import percent
from overtone.runtime.evidence import Suspect
from overtone.runtime.figures import ClassFigures
from overtone.runtime.fitting import NONE_OF_THESE, Account
from overtone.runtime.model import SHORT_FINGERPRINT, Model
from overtone.runtime.provenance import Provenance

MOST_DRAWN = 40  # spectra
HOW_MADE = "How it was made"
INNER_ERRORS = (
    "What follows shows how the steps chose their settings. An inner error served to choose, so it "
    "flatters the model: quote the errors above."
)


def typical_rows(values: Values, count: int = MOST_DRAWN) -> Indices:
    """Rows spread evenly from the lowest value to the highest, or over the classes."""
    order = np.argsort(numbered(values) if values.dtype == object else values, kind="stable")
    even = order[np.unique(np.linspace(0, len(order) - 1, count).round().astype(int))]
    if values.dtype == object:  # a rare class is shown too
        return np.union1d(even, np.unique(numbered(values), return_index=True)[1][:count])
    return even


def coloured_lines(axis: Floats, X: Floats, names: Values, values: Values) -> list[Series]:
    """One line a row: shaded by its number, or in the colour of its class. Grey has no value."""
    lines = []
    for at in np.argsort(values, kind="stable"):  # so that a class has one colour in every figure
        row, name, value = X[at], names[at], values[at]
        line = Series.spectrum(value, axis, row, labels=name)
        if pd.isna(value) or value == "":
            line = replace(line, name="No value", style="muted")
        elif values.dtype != object:
            line = replace(line, name="Spectra", shade=value)
        lines.append(line)
    return lines


def shown_text(shown: int, count: int) -> str:
    """Owns up to drawing only some of the spectra."""
    every = counted(count, "spectrum", "spectra")
    return f"{shown} of the {every} are drawn." if shown < count else f"{every.capitalize()}."


def signal_title(spectra: Spectra) -> str:
    titles = {"absorption": "Absorption coefficient (cm⁻¹)", "index": "Refractive index"}
    signal = spectra.signal or "signal"
    return titles.get(signal, signal.capitalize())


def outlier_map(domain: FittedDomain, names: Values, suspects: list[str]) -> Figure:
    """Each spectrum's distance from the others, in its two parts."""
    within, outside = np.sqrt(domain.terms).T
    suspect, turn = pd.Series(names).isin(suspects).to_numpy(), np.linspace(0, np.pi / 2, 40)
    kinds: list[tuple[str, Any, Any]] = [
        ("Spectra", ~suspect, "plain"),
        ("Suspect samples", suspect, "alert"),
    ]
    series = [
        Series(name, within[rows], outside[rows], labels=names[rows], style=style)
        for name, rows, style in kinds
        if rows.any()
    ]
    return Figure(
        "Outlier map",
        "Distance within the usual variation (from T²; the limit is 1)",
        "Distance outside it (from Q)",
        [*series, Series("Limit", np.cos(turn), np.sin(turn), "line", style="guide")],
        "Each spectrum was held out and set against the others. Far to the right is an extreme "
        "sample; high up is something that the others lack. A few in a hundred are expected "
        "beyond the dashed limit.",
    )


def finding_figure(finding: Finding, unit: str | None) -> Figure:
    """What a step found, drawn in the way that it asks. `unit` is the spectral axis's."""
    table = finding.table
    (across, x), *columns = ((str(name), table[name].to_numpy()) for name in table)
    up = columns[0][0] if len(columns) == 1 else "Value"
    if finding.kind == "spectrum":
        order = np.argsort(x)
        lines = [Series.spectrum(name, x[order], y[order]) for name, y in columns]
        return Figure(finding.title, Axis.spectral(unit), up, lines)
    if finding.kind == "surface":
        (up, y), (height, z) = columns
        cells = [Series(height, _settings(x), _settings(y), "surface", shade=z)]
        axes = Axis(across, "text"), Axis(up, "text")
        return Figure(finding.title, *axes, cells, shade_title=height)
    if finding.kind == "bars" or x.dtype.kind not in "iuf":
        bars = [Series(name, _settings(x), y, "bars") for name, y in columns]
        return Figure(finding.title, Axis(across, "text"), up, bars, sideways=True)
    axis = Axis(across, "whole" if x.dtype.kind in "iu" else "linear")
    axis = Axis(across, "log") if x.max() > 100 * x.min() > 0 and x.dtype.kind == "f" else axis
    paths = [Series(name, x, y, "path" if len(x) <= 40 else "line") for name, y in columns]
    return Figure(finding.title, axis, up, paths, half=True)


def _settings(values: Values) -> list[str]:
    return [f"{value:.4g}" if isinstance(value, float) else str(value) for value in values]


def facts_table(rows: Rows, title: str = "") -> Table:
    return Table(rows, title, headed=False)


def settings_table(*options: Options | None) -> Table:
    """Every option that was given."""
    given = [pair for one in options if one for pair in one.given()]
    return facts_table([[one.label, one.shown(value)] for one, value in given], "Settings")


def _files(files: Sequence[str]) -> str:
    """Many files of one folder are counted. `--json` names each."""
    folders: dict[str, list[str]] = {}
    for file in files:
        folders.setdefault(re.sub(r"[^/\\]*$", "", file), []).append(file)
    return listed(listed(own, 3 if len(own) > 8 else 8) for own in folders.values())


def made_rows(made: Provenance) -> Rows:
    traces = made.extraction
    rows = [
        ["Made", made.date],
        ["Files", _files(made.files)],
        ["From traces", f"{traces.quantity}, against {traces.blank}" if traces else ""],
        ["Data fingerprint", made.data_fingerprint],
        ["Versions", ", ".join(f"{name} {version}" for name, version in made.versions.items())],
    ]
    return [row for row in rows if row[1]]


def subtitle_of(made: Provenance, model: Model) -> str:
    return f"{made.date[:10]} · model {model.fingerprint[:SHORT_FINGERPRINT]}"


def step_tables(account: Account) -> list[Table]:
    def cell(value: str | float) -> str:
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    return [
        Table([one.headings, *(list(map(cell, row)) for row in one.rows)], one.title)
        for one in account.tables
    ]


def confusion_table(title: str, figures: ClassFigures) -> Table:
    called, table = figures.classes, figures.confusion
    if figures.unplaced:
        called, table = (*called, NONE_OF_THESE), np.column_stack([table, figures.unplaced])
    rows = [[f"{title}: reference ↓, predicted →", *called, "Sensitivity", "Specificity"]]
    for label, counts in zip(figures.classes, table, strict=True):
        rates = percent(figures.sensitivity[label]), percent(figures.specificity[label])
        rows.append([label, *map(str, counts), *rates])
    return Table(rows)


def suspect_table(suspects: Iterable[Suspect]) -> Table:
    rows = [[one.sample, one.by, one.reason] for one in suspects]
    return Table([["Sample", "Suspect by its", "Reason"], *rows], is_list=True)


def agreement_figures(
    parts: Mapping[str, pd.DataFrame], name: str, unit: str | None
) -> list[Figure]:
    """Each part, such as "Test", is a table of `sample`, `reference` and `predicted`."""
    values, residuals = [], []
    for part, rows in parts.items():
        values.append(Series(part, rows["reference"], rows["predicted"], labels=rows["sample"]))
        residuals.append(replace(values[-1], y=rows["predicted"] - rows["reference"]))
    measured = pd.concat([rows["reference"] for rows in parts.values()])
    across, ends = Axis.of(f"Measured {name}", unit), [measured.min(), measured.max()]
    return [
        Figure(
            "Predicted against measured",
            across,
            Axis.of(f"Predicted {name}", unit),
            [Series("Agreement", ends, ends, "line", style="guide"), *values],
            "On the dashed line, the model agrees with the lab.",
            half=True,
        ),
        Figure(
            "Residuals",
            across,
            Axis.of("Predicted − measured", unit),
            residuals,
            "A curve or a funnel means that the error depends on the level.",
            limits={"": 0.0},
            half=True,
        ),
    ]
