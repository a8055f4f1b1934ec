"""What a figure draws, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import gaps
from overtone.present.colours import OKABE_ITO, STYLES

_FEW_LINES = 7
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

    @property
    def is_in_legend(self) -> bool:
        """Shaded points are, since their symbol still tells them apart."""
        return self.style != "guide" and (self.shade is None or self.kind == "points")

    @classmethod
    def spectrum(cls, name: str, axis: Floats, values: Floats, **more: Any) -> "Series":
        """A line that is broken at the gaps in the axis."""
        at = np.flatnonzero(gaps(axis)) + 1
        x, y = np.insert(axis, at, axis[at - 1]), np.insert(values.astype(float), at, np.nan)
        return cls(name, x, y, "line", **more)


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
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

    @property
    def axes(self) -> tuple[Axis, Axis]:
        """x and y."""
        x, y = (axis if isinstance(axis, Axis) else Axis(axis) for axis in (self.x, self.y))
        return x, y

    @cached_property
    def shade_span(self) -> tuple[float, float] | None:
        """The lowest and highest shade, if any series has one."""
        shades = [np.ravel(one.shade) for one in self.series if one.shade is not None]
        return (np.nanmin(np.hstack(shades)), np.nanmax(np.hstack(shades))) if shades else None

    @cached_property
    def is_crowded(self) -> bool:
        """It has so many lines that they are drawn thin."""
        return sum(one.kind == "line" and one.style != "guide" for one in self.series) > _FEW_LINES

    @property
    def placed_limits(self) -> list[tuple[str, float, float, str]]:
        """Each limit's label, its level, where on the line the label ends, and its side there.

        A wild point can press the lines together, so no two labels stand above each other. They
        face the middle, since outside there may be no room.
        """
        limits = {label: float(level) for label, level in self.limits.items() if np.isfinite(level)}
        named = [label for label in limits if label]
        middle = np.median(list(limits.values()) or [0])
        ends = {label: 1 - place / len(named) for place, label in enumerate(named)}
        return [
            (label, level, ends.get(label, 1), "top" if level >= middle else "bottom")
            for label, level in limits.items()
        ]

    def place_of(self, series: Series) -> int:
        """Its turn for a colour and a symbol."""
        names = list(dict.fromkeys(one.name for one in self.series if one.style == "plain"))
        return names.index(series.name) if series.name in names else 0

    def colour_of(self, series: Series) -> str:
        """Unless it is shaded."""
        return STYLES.get(series.style, OKABE_ITO[self.place_of(series) % len(OKABE_ITO)])
