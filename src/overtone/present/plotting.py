"""A figure as the JSON that plotly.js draws."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices
from overtone.present.chart import Axis, Chart, Series
from overtone.present.colours import STYLES, VIRIDIS, viridis
from overtone.runtime.record import Json

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down")
_MODES = {"points": "markers", "line": "lines", "path": "lines+markers"}
_FONT = {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": "#1D252C"}
_WIDTH, _HALF_WIDTH = 700, 340  # fixed but for narrow screens, so that paper shows the same
_MOST_POINTS, _CELLS = 2000, 60


def plot(figure: Chart) -> Json:
    """`data` and `layout`."""
    (x, y), span = figure.axes, figure.shade_span or (0, 1)
    traces, listed = [], set()
    for series in figure.series:
        trace = _trace(series, figure, x, span)
        keyed = series.is_in_legend and series.name not in listed
        listed |= {series.name} if keyed else set()
        traces.append(trace | {"showlegend": keyed, "legendgroup": trace["name"]})
    layout = _layout(figure, x, y) | {"showlegend": len(listed) > 1}
    if figure.shade_span:
        layout["coloraxis"] = _colour_bar(figure.shade_title, span)
        # Lines cannot ask for a colour bar, so a trace with no points does.
        marker = {"color": _numbers(span), "coloraxis": "coloraxis"}
        traces.append(
            {"x": [None], "y": [None], "mode": "markers", "marker": marker, "showlegend": False}
        )
    return {"data": traces, "layout": layout}


def caption(figure: Chart) -> str:
    """The figure's own, which owns up to any points that are not drawn."""
    crowded = any(s.kind == "points" and len(s.y) > _MOST_POINTS for s in figure.series)
    most = _line_points(figure)
    long = any(s.kind == "line" and len(s.y) > most for s in figure.series)
    sentences = [figure.caption]
    if long:
        sentences.append("Lines are thinned, with their peaks kept.")
    if crowded:
        sentences.append("Where points crowd, only some are drawn.")
    return " ".join(sentences)


def _line_points(figure: Chart) -> int:
    return 600 if figure.is_crowded else 3000


def _trace(series: Series, figure: Chart, axis: Axis, span: Any) -> Json:
    x, y = np.asarray(series.x), np.asarray(series.y)
    if axis.scale == "date":
        x = pd.to_datetime(x).tz_localize(None).to_numpy("datetime64[s]")
    many, place = figure.is_crowded, figure.place_of(series)
    kept: Indices = np.arange(len(y))
    if series.kind == "line":
        kept = _outline(y.astype(float), _line_points(figure))
    elif series.kind == "points" and len(y) > _MOST_POINTS and axis.scale != "text":
        kept = _uncrowded(np.column_stack([x.astype(float), y.astype(float)]))
    across, up = "yx" if figure.sideways else "xy"
    values = _texts(x[kept]) if axis.scale in ("text", "date") else _numbers(x[kept])
    trace: Json = {"name": _text(series.name), across: values}
    if series.kind == "surface":
        cells = {"y": _texts(y), "z": _numbers(series.shade), "coloraxis": "coloraxis"}
        return trace | cells | {"type": "heatmap", "hoverinfo": "x+y+z"}
    trace |= {up: _numbers(y[kept]), "hoverinfo": "text+x+y"}
    labels = series.name if series.labels is None else series.labels
    trace["hovertext"] = (
        _text(labels) if isinstance(labels, str) else _texts(np.asarray(labels)[kept])
    )
    colour = figure.colour_of(series)
    if series.ranges is not None:
        below, above = np.abs(np.asarray(series.ranges, dtype=float)[kept] - y[kept, None]).T
        sizes = {"array": _numbers(above), "arrayminus": _numbers(below)}
        trace[f"error_{up}"] = sizes | {"color": colour, "thickness": 1.2}
    if series.kind == "bars":
        way = "h" if figure.sideways else "v"
        return trace | {
            "type": "bar",
            "orientation": way,
            "marker": {"color": colour, "opacity": 0.65},
        }
    symbol = "x" if series.style == "alert" else _SYMBOLS[place % len(_SYMBOLS)]
    marker: Json = {"color": colour, "symbol": symbol, "size": 7 if len(y) < 300 else 5}
    if series.shade is not None and series.kind == "line":
        colour = "#" + viridis(series.shade, *span).tobytes().hex()
    elif series.shade is not None:
        marker |= {"color": _numbers(np.asarray(series.shade)[kept]), "coloraxis": "coloraxis"}
    dash = "dash" if series.style == "guide" else "solid"
    line = {"color": colour, "width": 1 if many or dash == "dash" else 1.6, "dash": dash}
    drawn = {"mode": _MODES[series.kind], "marker": marker | {"opacity": 0.8}, "line": line}
    return trace | drawn | {"type": "scatter", "opacity": 0.75 if many else 1}


def _layout(figure: Chart, x: Axis, y: Axis) -> Json:
    across, up = "yx" if figure.sideways else "xy"
    layout: Json = {
        f"{across}axis": _axis(x, figure.sideways),
        f"{up}axis": _axis(y, False),
        "width": _HALF_WIDTH if figure.half else _WIDTH,
        "height": 310 if figure.half else 265,
        "margin": {"l": 60, "r": 12, "t": 12, "b": 45},
        "font": _FONT,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "tracegroupgap": 0},
        "hovermode": "closest",
        "barmode": "overlay",
        "shapes": [],
        "annotations": [],
    }
    if x.scale == "whole" and np.ptp(np.hstack([one.x for one in figure.series])) < 8:
        layout[f"{across}axis"]["dtick"] = 1
    if figure.sideways:
        names = list(dict.fromkeys(name for one in figure.series for name in _texts(one.x)))
        layout["height"] = 95 + 22 * len(names)
        layout["yaxis"] |= {"categoryarray": names, "dtick": 1}
    for label, level, end, side in figure.placed_limits:
        ends = {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
        line = {"color": STYLES["guide"], "width": 1, "dash": "dash"}
        layout["shapes"].append(
            ends | {f"{up}0": level, f"{up}1": level, "type": "line", "line": line}
        )
        if label:
            place = {f"{across}ref": "paper", across: end, up: level, "xanchor": "right"}
            text = {"text": _text(label), "font": {"size": 11}, "showarrow": False}
            layout["annotations"].append(place | text | {"yanchor": side, "bgcolor": "#FFFFFFCC"})
    return layout


def _axis(axis: Axis, down_the_page: bool) -> Json:
    kind = {"text": "category", "whole": "linear"}.get(axis.scale, axis.scale)
    return {
        "title": {"text": _text(axis.title), "font": {"size": 12}, "standoff": 8},
        "type": kind,
        "autorange": "reversed" if axis.downward or down_the_page else True,
        "automargin": True,
        "zeroline": False,
        "showline": True,
        "ticks": "outside",
        "ticklen": 4,
        "linecolor": STYLES["muted"],
        "gridcolor": "#ECEFF2",
        "exponentformat": "power",
        "minexponent": 5,
        "nticks": 9 if axis.scale == "text" and not down_the_page else 0,
    }


def _colour_bar(title: str, span: Any) -> Json:
    heading = {"text": _text(title), "side": "right", "font": {"size": 12}}
    bar = {"title": heading, "thickness": 10, "outlinewidth": 0}
    scale = [[place / (len(VIRIDIS) - 1), shade] for place, shade in enumerate(VIRIDIS)]
    low, high = _numbers(span)
    return {"colorscale": scale, "cmin": low, "cmax": high, "colorbar": bar}


def _outline(y: Floats, most: int) -> Indices:
    """The lowest and highest point of each short stretch, so that no spike or gap is lost."""
    if len(y) <= most:
        return np.arange(len(y))
    width = -(-2 * len(y) // most)
    stretches = np.pad(y, (0, -len(y) % width), "edge").reshape(-1, width)
    starts, missing = np.arange(0, len(y), width), np.isnan(stretches)
    lowest = np.where(missing, np.inf, stretches).argmin(axis=1)
    highest = np.where(missing, -np.inf, stretches).argmax(axis=1)
    gaps = np.flatnonzero(np.diff(np.isnan(y), prepend=False))
    return np.unique(np.hstack([0, len(y) - 1, starts + lowest, starts + highest, gaps]))


def _uncrowded(points: Floats) -> Indices:
    """An even share of the points, and one from each cell of a grid, so that no outlier is lost."""
    points = np.nan_to_num(points, posinf=0, neginf=0)
    cells = ((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-300) * _CELLS).astype(int)
    apart = np.unique(cells @ [1, _CELLS + 1], return_index=True)[1]
    return np.union1d(apart, np.linspace(0, len(points) - 1, _MOST_POINTS // 2).astype(int))


def _numbers(values: Any) -> list[float | None]:
    """To seven figures, with None for what JSON cannot hold."""
    values = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(6 - np.floor(np.log10(np.abs(values))), 0, 22)
        rounded = np.round(values * scale) / scale
    return [value if math.isfinite(value) else None for value in rounded.tolist()]


def _texts(values: Any) -> list[str]:
    return [_text(str(value)) for value in values]


def _text(text: str) -> str:
    """Plotly would read tags, entities, TeX and templates in a name."""
    return re.sub(r"[&<>$]|%(?=\{)", lambda sign: f"&#{ord(sign[0])};", text)
