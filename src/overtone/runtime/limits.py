"""Specification limits, for pass or fail."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from overtone.arrays import Floats, Mask, Values
from overtone.errors import OvertoneError, suggestion
from overtone.notes import note
from overtone.options.base import apart, is_nothing
from overtone.runtime.record import Record

_LIMIT = re.compile(r"\s*(.*?)\s*(>=?|≥|<=?|≤)\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d\d?)?)\s*")


@dataclass(frozen=True)
class Specification(Record):
    """The least and the most that is allowed."""

    least: float | None = None
    most: float | None = None

    def __bool__(self) -> bool:
        return self.least is not None or self.most is not None

    def texts(self, name: str) -> list[str]:
        """As `specifications` takes them."""
        ends = ((">=", self.least), ("<=", self.most))
        return [f"{name}{sign}{end!r}" for sign, end in ends if end is not None]

    def note_dropped(self, new: "Specification", name: str) -> None:
        """Says so if new limits for one side take away that of the other."""
        lost = Specification(
            self.least if new.least is None else None, self.most if new.most is None else None
        )
        if new and lost:
            both = "; ".join([*lost.texts(name), *new.texts(name)])
            note(
                f"The limit {lost.texts(name)[0]} is dropped, since new limits replace both of a "
                f'target\'s own. To keep it, give "{both}".'
            )

    def marks(self, lower: Floats, upper: Floats, is_trusted: Mask) -> Values:
        """`in`, `out` or `borderline` for each interval. One that is not trusted is never `in`."""
        low = -np.inf if self.least is None else self.least
        high = np.inf if self.most is None else self.most
        cases = [
            np.isnan(lower),
            (lower >= low) & (upper <= high) & is_trusted,
            (upper < low) | (lower > high),
        ]
        return np.select(cases, ["", "in", "out"], "borderline").astype(object)


def specifications(
    limits: Iterable[str], has_classes: Mapping[str, bool]
) -> dict[str, Specification]:
    """By the targets that limits such as "ph>=4.5" name. `has_classes` lists every target.

    With "none" among them, every other target is named too, with no limits.
    """
    texts = list(filter(None, apart(limits)))
    found = dict.fromkeys(has_classes if any(map(is_nothing, texts)) else (), Specification())
    for text in filterfalse(is_nothing, texts):
        parts = _LIMIT.fullmatch(text)
        if not parts:
            raise OvertoneError(f'"{text}" is not a limit. Write it like "ph>=4.5" or "fat<=20".')
        name, is_least, value = (
            target_named(parts[1], has_classes),
            parts[2][0] in ">≥",
            float(parts[3]),
        )
        if has_classes[name]:
            raise OvertoneError(f'"{text}": {name} holds classes, which have no limits.')
        earlier = found.get(name, Specification())
        if (earlier.least if is_least else earlier.most) not in (None, value):
            side = "lower" if is_least else "upper"
            raise OvertoneError(f"{name} is given two {side} limits. Keep one of them.")
        both = found[name] = (
            replace(earlier, least=value) if is_least else replace(earlier, most=value)
        )
        if both.least is not None and both.most is not None and both.least > both.most:
            raise OvertoneError(f"No value of {name} is from {both.least:g} to {both.most:g}.")
    return found


def target_named(name: str | None, targets: Collection[str]) -> str:
    """A target's own spelling. Its name may be left out if it is the only one."""
    wanted = (name or "").strip().casefold()
    if not wanted and len(targets) == 1:
        return next(iter(targets))
    for target in targets:
        if target.casefold() == wanted:
            return target
    fault = f'"{name}" is not among' if wanted else "Name one of"
    raise OvertoneError(f"{fault} the model's targets. {suggestion(wanted, targets)}")
