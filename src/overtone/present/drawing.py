"""A figure as Matplotlib draws it, for a file. It needs no browser and no screen."""

import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, rc_context, ticker
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from overtone.present.chart import Axis, Chart, Series
from overtone.present.colours import STYLES, VIRIDIS

_MARKERS = "oDs^Pv"
_ONE_COLUMN, _TWO_COLUMNS = 3.5, 7.0  # of a journal's page, in inches
_MOST_NAMES = 9  # along a horizontal axis
_LOOK: Any = {"font.size": 8, "axes.spines.top": False, "axes.spines.right": False}
# Text stays text, which journals ask for, and the same figure gives the same bytes.
_FILE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "overtone"}
_NO_DATE = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def drawn(figure: Chart) -> Canvas:
    x, y = figure.axes
    names = _names(one.x for one in figure.series) if x.scale == "text" else []
    height = 0.9 + 0.22 * len(names) if figure.sideways else 3.0
    with rc_context(_LOOK):
        width = _ONE_COLUMN if figure.half else _TWO_COLUMNS
        canvas = Canvas((width, height), layout="constrained")
        panel = canvas.subplots()
        across, up = (panel.yaxis, panel.xaxis) if figure.sideways else (panel.xaxis, panel.yaxis)
        colours = LinearSegmentedColormap.from_list("", VIRIDIS)
        shades = ScalarMappable(Normalize(*figure.shade_span or (0, 1)), colours)
        keys: dict[str, Any] = {}
        for series in figure.series:
            mark = _draw(panel, figure, series, _places(series.x, x, names), shades)
            if series.is_in_legend:
                keys.setdefault(_text(series.name), mark)
        _label(across, x, names, figure.sideways)
        _label(up, y, _names(one.y for one in figure.series) if y.scale == "text" else [], False)
        _draw_limits(panel, figure)
        if figure.shade_span:
            canvas.colorbar(shades, ax=panel, label=_text(figure.shade_title), aspect=30)
        if len(keys) > 1:
            columns = max(1, int(width * 13) // (max(map(len, keys)) + 5))
            where: Any = {"loc": "outside upper left", "ncols": columns, "frameon": False}
            canvas.legend(list(keys.values()), list(keys), **where)
    return canvas


def write_drawing(figure: Chart, path: Path) -> None:
    suffix = path.suffix.lower()
    with rc_context(_LOOK | _FILE):
        drawn(figure).savefig(path, format=suffix[1:], dpi=300, metadata=_NO_DATE.get(suffix))


def _draw(panel: Any, figure: Chart, series: Series, x: Any, shades: ScalarMappable) -> Any:
    if series.kind == "surface":
        rows = _names([series.y])
        cells = np.full((len(rows), x.max() + 1), np.nan)
        cells[_places(series.y, Axis(scale="text"), rows), x] = series.shade
        return panel.pcolormesh(
            range(x.max() + 1), range(len(rows)), cells, cmap=shades.cmap, norm=shades.norm
        )
    y, colour = np.asarray(series.y, dtype=float), figure.colour_of(series)
    points = (y, x) if figure.sideways else (x, y)
    if series.ranges is not None:
        sizes = {"xerr" if figure.sideways else "yerr": abs(np.asarray(series.ranges).T - y)}
        panel.errorbar(*points, **sizes, fmt="none", color=colour, linewidth=0.9, capsize=2)
    if series.kind == "bars":
        steps = np.diff(np.unique(x))
        bars = panel.barh if figure.sideways else panel.bar
        return bars(x, y, 0.8 * (steps.min() if len(steps) else 1), color=colour, alpha=0.65)
    if series.shade is not None:
        colour = shades.to_rgba(series.shade)  # type: ignore[assignment]
    marker = "X" if series.style == "alert" else _MARKERS[figure.place_of(series) % len(_MARKERS)]
    if series.kind == "points":
        size = 18 if len(y) < 300 else 8
        dots = panel.scatter(*points, size, colour, marker=marker, alpha=0.8, linewidths=0)
        if series.shade is None:
            return dots
        # Its key is grey, as any one shade would stand for a value.
        return Line2D([], [], color=STYLES["muted"], linestyle="", marker=marker, markersize=4)
    is_thin = figure.is_crowded or series.style == "guide"
    return panel.plot(
        *points,
        color=colour,
        linestyle="--" if series.style == "guide" else "-",
        linewidth=0.7 if is_thin else 1.2,
        marker=marker if series.kind == "path" else "",
        markersize=3.5,
    )[0]


def _draw_limits(panel: Any, figure: Chart) -> None:
    for label, level, end, side in figure.placed_limits:
        line = (panel.axvline if figure.sideways else panel.axhline)(level)
        line.set(color=STYLES["guide"], linewidth=0.7, linestyle="--")
        away = (0, -2 if side == "top" else 2)
        panel.annotate(
            _text(label), (end, 1), away, line, "offset points", ha="right", va=side, size=7
        )


def _label(side: Any, axis: Axis, names: list[str], down_the_page: bool) -> None:
    is_upright = side.axis_name == "y"
    room = side.figure.get_size_inches()[int(is_upright)]
    side.set_label_text(textwrap.fill(_text(axis.title), max(20, int(room * 15))))
    if axis.scale == "text":
        step = 1 if is_upright else -(-len(names) // _MOST_NAMES)
        labels = [textwrap.fill(_text(name), 60) for name in names[::step]]
        side.set_ticks(range(0, len(names), step), labels)
        side.axes.set(**{f"{side.axis_name}lim": (-0.5, len(names) - 0.5)})
    elif axis.scale == "log":
        side.axes.set(**{f"{side.axis_name}scale": "log"})
    elif axis.scale == "whole":
        side.set_major_locator(
            ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
    elif axis.scale == "date":
        side.set_major_locator(locator := dates.AutoDateLocator())
        side.set_major_formatter(dates.ConciseDateFormatter(locator))
    side.set_inverted(axis.downward or down_the_page)


def _names(columns: Any) -> list[str]:
    return list(dict.fromkeys(str(name) for column in columns for name in column))


def _places(values: Any, axis: Axis, names: list[str]) -> Any:
    if axis.scale == "text":
        return pd.Index(names).get_indexer([str(value) for value in values])
    if axis.scale == "date":
        return dates.date2num(pd.to_datetime(np.asarray(values)).tz_localize(None))
    return np.asarray(values, dtype=float)


def _text(text: str) -> str:
    """Matplotlib would read TeX between dollar signs, and XML has no control characters."""
    return re.sub(r"[\x00-\x1f]", " ", str(text)).replace("$", r"\$")
