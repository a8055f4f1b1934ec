"""A figure as plain data, and the figures that several reports share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.axis import gaps

_AXIS_TITLES = {
    "nm": "Wavelength (nm)",
    "cm-1": "Wavenumber (cm⁻¹)",
    "THz": "Frequency (THz)",
    "channels": "Channel",
}


@dataclass(frozen=True)
class Axis:
    """`text` is for names, such as those of bars, and `whole` for counts."""

    title: str = ""
    scale: Literal["linear", "log", "whole", "date", "text"] = "linear"
    downward: bool = False

    @classmethod
    def of(cls, name: str, unit: str | None) -> "Axis":
        return cls(f"{name} ({unit})" if unit else name)

    @classmethod
    def spectral(cls, unit: str | None) -> "Axis":
        title = _AXIS_TITLES.get(unit or "", "Spectral axis (unit not stated)")
        return cls(title, downward=unit == "cm-1")


@dataclass(frozen=True, eq=False)
class Series:
    """Values to draw. Series of one name share a colour and an entry in the legend.

    Attributes
    ----------
    kind
        A `path` is points joined by a line, and a `surface` has a cell for each point.
    labels
        What hovering shows: one text for each point, or one for all.
    style
        `muted` is grey, `guide` is a dashed reference line, and `alert` marks what needs a look.
    shade
        Numbers that set the colour in place of the name: one for each point, or one for a line.
    ranges : array of shape (points, 2)
        The lower and upper limit of each y.
    """

    name: str
    x: Any
    y: Any
    kind: Literal["points", "line", "path", "bars", "surface"] = "points"
    labels: Any = None
    style: Literal["plain", "muted", "guide", "alert"] = "plain"
    shade: Any = None
    ranges: Any = None

    @classmethod
    def spectrum(cls, name: str, axis: Floats, values: Floats, **more: Any) -> "Series":
        """A line that is broken at the gaps in the axis."""
        at = np.flatnonzero(gaps(axis)) + 1
        x, y = np.insert(axis, at, axis[at - 1]), np.insert(values.astype(float), at, np.nan)
        return cls(name, x, y, "line", **more)


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """Series on two axes. An axis may be given as just its title.

    Attributes
    ----------
    limits : dict
        Horizontal lines, by their labels.
    half : bool
        Two such figures stand side by side.
    sideways : bool
        x runs down the page, which suits long names.
    shade_title : str
        What the series' `shade` measures.
    """

    title: str
    x: Axis | str
    y: Axis | str
    series: Sequence[Series]
    caption: str = ""
    limits: Mapping[str, float] = field(default_factory=dict)
    half: bool = False
    sideways: bool = False
    shade_title: str = ""

    def to_plotly(self) -> Any:
        """A `plotly.graph_objects.Figure`, to restyle, show or save."""
        from plotly import graph_objects

        from overtone.report.plotting import plot

        return graph_objects.Figure(plot(self)).update_layout(
            title=self.title, template="none", width=None, height=None, margin={"t": 90}
        )

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"


def predicted_against_measured(
    parts: Mapping[str, pd.DataFrame], name: str, unit: str | None = None
) -> Figure:
    """Each part, such as "Test", is a table of `sample`, `reference` and `predicted`."""
    series = [
        Series(part, rows["reference"], rows["predicted"], labels=rows["sample"])
        for part, rows in parts.items()
    ]
    measured = pd.concat([rows["reference"] for rows in parts.values()])
    ends = [measured.min(), measured.max()]
    return Figure(
        "Predicted against measured",
        Axis.of(f"Measured {name}", unit),
        Axis.of(f"Predicted {name}", unit),
        [Series("Agreement", ends, ends, "line", style="guide"), *series],
        "On the dashed line, the model agrees with the lab.",
        half=True,
    )


def residuals(parts: Mapping[str, pd.DataFrame], name: str, unit: str | None = None) -> Figure:
    """The companion of `predicted_against_measured`, from the same tables."""
    series = [
        Series(
            part, rows["reference"], rows["predicted"] - rows["reference"], labels=rows["sample"]
        )
        for part, rows in parts.items()
    ]
    return Figure(
        "Residuals",
        Axis.of(f"Measured {name}", unit),
        Axis.of("Predicted − measured", unit),
        series,
        "A curve or a funnel means that the error depends on the level.",
        limits={"": 0.0},
        half=True,
    )
