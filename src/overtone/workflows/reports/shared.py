"""Parts that several reports have."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Values
from overtone.data.axis import span_text
from overtone.data.finding import Finding
from overtone.data.spectra import Spectra, numbered
from overtone.errors import counted, listed
from overtone.report import Axis, Figure, Series, Table
from overtone.workflows.describe import Rows

if TYPE_CHECKING:
    from overtone.assessment.domain import FittedDomain

MOST_SPECTRA = 40
MOST_NAMES = 500
INNER = (
    "What follows shows how the steps chose their settings. An inner error served to choose, so it "
    "flatters the model: quote the errors above."
)


def typical_rows(values: Values, count: int = MOST_SPECTRA) -> Indices:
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
        look: dict[str, Any] = {"name": value}
        if pd.isna(value) or value == "":
            look = {"name": "No value", "style": "muted"}
        elif values.dtype != object:
            look = {"name": "Spectra", "shade": value}
        lines.append(Series.spectrum(axis=axis, values=row, labels=name, **look))
    return lines


def shown_text(shown: int, count: int) -> str:
    """Owns up to drawing only some of the spectra."""
    every = counted(count, "spectrum", "spectra")
    return f"{shown} of the {every} are drawn." if shown < count else f"{every.capitalize()}."


def signal_title(spectra: Spectra) -> str:
    titles = {"absorption": "Absorption coefficient (cm⁻¹)", "index": "Refractive index"}
    signal = spectra.signal or "signal"
    return titles.get(signal, signal.capitalize())


def size_text(spectra: Spectra) -> str:
    """`215 spectra of 215 samples, 850–1048 nm`."""
    return (
        f"{counted(len(spectra), 'spectrum', 'spectra')} of "
        f"{counted(len(set(spectra.names)), 'sample')}, "
        f"{span_text(spectra.axis[0], spectra.axis[-1], spectra.unit)}"
    )


def outlier_map(domain: "FittedDomain", names: Values, suspects: list[str]) -> Figure:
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


def long_table(rows: Rows, title: str = "") -> Table:
    """Under a row of headings, and cut short if it would run for many pages."""
    more = len(rows) - 1 - MOST_NAMES
    last = [[f"and {more:,} more", *[""] * (len(rows[0]) - 1)]] * (more > 0)
    return Table(rows[: MOST_NAMES + 1] + last, title)


def made_rows(made: dict[str, Any]) -> Rows:
    """From `provenance.stamp`, with the `files` and the `data_fingerprint` if there are any."""
    rows = [
        ["Made", made["date"]],
        ["Files", listed(made.get("files", ()), MOST_NAMES)],
        ["Data fingerprint", made.get("data_fingerprint", "")],
        ["Versions", ", ".join(f"{name} {number}" for name, number in made["versions"].items())],
    ]
    return [row for row in rows if row[1]]
