"""Specification limits, for pass or fail."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from overtone.arrays import Floats, Mask, Values
from overtone.errors import OvertoneError, each_once, listed, suggestion
from overtone.notes import note
from overtone.options.base import apart, is_nothing
from overtone.runtime.record import Record

_LIMIT = re.compile(r"\s*(.*?)\s*(>=?|≥|<=?|≤)\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d\d?)?)\s*")
_CLASS_LIMIT = re.compile(r"\s*([^=]*?)\s*(?<![<>!])==?\s*(.*?)\s*")


@dataclass(frozen=True)
class Specification(Record):
    """The least and the most that is allowed, or the classes that are."""

    least: float | None = None
    most: float | None = None
    classes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.least is not None or self.most is not None or bool(self.classes)

    def texts(self, name: str) -> list[str]:
        """As `specifications` takes them."""
        ends = ((">=", self.least), ("<=", self.most))
        texts = [f"{name}{sign}{end!r}" for sign, end in ends if end is not None]
        return texts + [f"{name}={label}" for label in self.classes]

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

    def for_classes(self, classes: Sequence[str], name: str) -> "Specification":
        """As much of it as suits a new model of these classes, or of a quantity if none."""
        known = {label.casefold(): label for label in classes}
        labels = each_once(filter(None, (known.get(one.casefold()) for one in self.classes)))
        kept = Specification(classes=labels) if classes or self.classes else self
        if len(kept.texts(name)) < len(self.texts(name)):
            note(
                f"Of the old limits ({listed(self.texts(name))}), the new model of {name} can "
                f"keep {listed(kept.texts(name)) or 'none'}."
            )
        return kept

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

    def class_marks(self, labels: Values, is_sure: Mask) -> Values:
        """`out` for another class, and `borderline` for an allowed one that is in doubt."""
        is_allowed = np.isin(labels, np.array(self.classes, dtype=object))
        cases = [np.equal(labels, np.array(None)), ~is_allowed, is_sure]
        return np.select(cases, ["", "out", "in"], "borderline").astype(object)


def specifications(
    limits: Iterable[str], classes: Mapping[str, Sequence[str]]
) -> dict[str, Specification]:
    """By the targets that limits such as "ph>=4.5" or "oil=olive" name, given every target's
    classes.

    With "none" among them, every other target is named too, with no limits.
    """
    texts = list(filter(None, apart(limits)))
    found = dict.fromkeys(classes if any(map(is_nothing, texts)) else (), Specification())
    for text in filterfalse(is_nothing, texts):
        if allowed := _allowed_classes(text, classes):
            name, labels = allowed
            earlier = found.get(name, Specification())
            found[name] = Specification(classes=each_once([*earlier.classes, *labels]))
            continue
        parts = _LIMIT.fullmatch(text)
        if not parts:
            raise OvertoneError(
                f'"{text}" is not a limit. Write it like "ph>=4.5" or "fat<=20", or for a class '
                'like "oil=olive".'
            )
        name, is_least, value = (
            target_named(parts[1], classes),
            parts[2][0] in ">≥",
            float(parts[3]),
        )
        if classes[name]:
            raise OvertoneError(
                f'"{text}": {name} holds classes. Name one, as in "{name}={classes[name][0]}".'
            )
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


def _allowed_classes(
    text: str, classes: Mapping[str, Sequence[str]]
) -> tuple[str, list[str]] | None:
    """The target and its classes, as the model spells them, if the limit is like "oil=olive"."""
    parts = _CLASS_LIMIT.fullmatch(text)
    if not parts or not any(classes.values()) or not classes[target_named(parts[1], classes)]:
        return None
    name = target_named(parts[1], classes)
    known = {label.casefold(): label for label in classes[name]} | {c: c for c in classes[name]}
    labels = []
    for typed in [parts[2]] if parts[2].casefold() in known else re.split(r"\s*[|,]\s*", parts[2]):
        labels.append(known.get(typed) or known.get(typed.casefold(), ""))
        if not labels[-1]:
            raise OvertoneError(
                f'"{text}": {name} has no class "{typed}". {suggestion(typed, classes[name])}'
            )
    return name, labels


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
