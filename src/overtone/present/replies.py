"""One sample's result as an operator reads it: an overall mark, and then each value."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from overtone.data.columns import counts_scans, date_columns, tells_of_the_sample
from overtone.runtime.derived import Derived
from overtone.runtime.limits import Specification
from overtone.runtime.model import Model
from overtone.runtime.record import Json
from overtone.runtime.target import OneClassTarget, Target

# A sample has the first of these that applies.
MARKS = {
    "out": "✕ Out",
    "other": "✕ Not authentic",
    "unreadable": "? Unreadable",
    "foreign": "? Foreign",
    "ambiguous": "? Ambiguous",
    "unusable": "✕ Unusable",
    "borderline": "≈ Borderline",
    "unusual": "! Unusual",
    "in": "✓ In",
    "measured": "No limits",
}
_MOST_DIGITS = 8

Row = Mapping[Any, Any]  # of `predict`'s table


@dataclass(frozen=True)
class Reply:
    """One target's answer for one sample: as it is shown, and then unrounded."""

    value: str
    range: str
    unit: str = ""
    outcome: str = ""
    name: str = ""
    limits: str = ""
    flag: str = ""  # its own, where a sample has several
    exact: Json = field(default_factory=dict)  # by the endings of `predict`'s headers

    def beside(self, lab: float | str) -> str:
        """A lab value, with at most one decimal more than this one has."""
        if isinstance(lab, str):
            return lab
        return f"{round(lab, len(self.value.partition('.')[2]) + 1):z.15g}"


@dataclass(frozen=True)
class SampleReplies:
    sample: str
    flag: tuple[str, str]  # its kind, and the reason
    cells: list[Reply | None]
    about: str = ""  # what tells it from others of its name

    @classmethod
    def from_json(cls, row: Json) -> Self:
        cells = [Reply(**cell) if cell else None for cell in row["cells"]]
        return cls(row["sample"], tuple(row["flag"]), cells, row.get("about", ""))

    @property
    def mark(self) -> str:
        found = {self.flag[0]}
        for cell in self.cells:
            found |= {cell.outcome, cell.flag.partition(":")[0]} if cell else {"foreign"}
        # A target that is unusable condemns the sample only through its limits.
        found -= {"unusable"} - {self.flag[0]}
        return next((mark for mark in MARKS if mark in found), "measured")


def sample_replies(model: Model | None, row: Row) -> SampleReplies:
    """A sample that no model took has only its flag."""
    kind, _, reason = _text(row["flag"]).partition(": ")
    cells = [_reply(model, one, row) for one in model.reported] if model else []
    return SampleReplies(row["sample"], (kind, reason), cells, _about(row))


def _about(row: Row) -> str:
    headers: Iterable[str] = (
        name
        for name in row
        if name not in ("sample", "product")
        and (tells_of_the_sample(name) or counts_scans(name) or date_columns([name]))
    )
    return ", ".join(f"{name} {_text(row[name])}" for name in headers if _text(row[name]))


def _text(cell: Any) -> str:
    return "" if pd.isna(cell) else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _reply(model: Model, target: Target | Derived, row: Row) -> Reply | None:
    def cell(key: str) -> Any:
        header = model.column(target, key)
        return row.get(f"{header}_predicted", row.get(header))

    if pd.isna(value := cell("")):
        return None
    outcome = _text(cell("specification")) if target.specification else ""
    if target.classes:
        exact = {"": value, "probability": float(cell("probability"))}
        spread = f"probability {exact['probability']:.0%}"
        if isinstance(target, OneClassTarget):  # its probability is not that of the label
            spread = f"{exact['probability']:.0%} of authentic samples lie as far out"
            outcome = outcome or ("other" if value == target.classes[1] else "")
    else:
        exact = {key: float(cell(key)) for key in ("", "lower", "upper")}
        digits = _digits(exact["lower"], exact["upper"], target.specification)
        value, lower, upper = (f"{number:z.{digits}f}" for number in exact.values())
        spread = f"{lower} to {upper}"
    flag = _text(cell("flag")) if len(model.reported) > 1 else ""
    limits = limits_text(target.specification)
    return Reply(value, spread, target.unit or "", outcome, target.name, limits, flag, exact)


def _digits(lower: float, upper: float, allowed: Specification) -> int:
    """Two of the interval's half-width, or as many as show on which side of a limit it ends."""
    half = (upper - lower) / 2
    fewest = max(0, 1 - math.floor(math.log10(half))) if 0 < half < math.inf else 3
    limits = [limit for limit in (allowed.least, allowed.most) if limit is not None]
    pairs = [(end, limit) for end in (lower, upper) for limit in limits if end != limit]
    for digits in range(fewest, _MOST_DIGITS):
        if all((round(end, digits) - limit) * (end - limit) > 0 for end, limit in pairs):
            return digits
    return _MOST_DIGITS


def limits_text(allowed: Specification) -> str:
    if allowed.classes:
        return " or ".join(allowed.classes)
    ends = (("at least", allowed.least), ("at most", allowed.most))
    return " and ".join(f"{words} {end:.15g}" for words, end in ends if end is not None)
