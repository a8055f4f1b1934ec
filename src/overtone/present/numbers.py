"""Numbers as tables show them."""

import math
import re
from typing import Self

_PLAIN = re.compile(r"[-+]?(0|[1-9]\d{0,2}(,\d{3})+|[1-9]\d*)(?P<part>(\.\d+)?(e[-+]?\d+)?)")


class Rounded(str):
    """A number's text, which keeps the number for a table's DataFrame."""

    value: float

    def __new__(cls, text: str, value: float = math.nan) -> Self:
        rounded = super().__new__(cls, text)
        rounded.value = value
        return rounded


def number(value: float | None) -> str:
    """To four figures. Rounding error around zero shows as zero."""
    if value is None or not math.isfinite(value):
        return Rounded("–")
    text = f"{value:,.0f}" if abs(value) >= 1e4 else f"{round(value, 10) + 0.0:.4g}"
    return Rounded(text, value)


def percent(share: float | None) -> str:
    return Rounded("–") if share is None or math.isnan(share) else Rounded(f"{share:.1%}", share)


def value_of(cell: str) -> float | None:
    """The number that a cell shows, NaN if it shows nothing, or None if it is text."""
    if isinstance(cell, Rounded):
        return cell.value
    if plain := _PLAIN.fullmatch(str(cell)):
        return (float if plain["part"] else int)(plain[0].replace(",", ""))
    return math.nan if cell in ("", "–") else None
