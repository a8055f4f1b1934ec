"""An option is one field of a frozen dataclass. Every surface derives its own form from that."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar, cast, get_args, get_origin

from overtone.errors import OvertoneError, listed
from overtone.options.rules import FOLDS, Rule, is_splitter, one_of
from overtone.options.supplied import Supplied, as_method, reworded

NOTHING = "none"  # as a value, it does without what would be found or inherited
Entered = str | int | float | bool | Sequence[str]  # an option's value, as a form or file holds it
Base = TypeVar("Base", bound="Options")


@dataclass(frozen=True)
class Option:
    """What the command, the app, the report and `help` know of one field."""

    help: str  # up to any colon, it is the label of a field in the app and of a row in a report
    metavar: str = ""  # FILE and MODEL are paths, and COLUMN is a header in the data
    choices: tuple[str, ...] = ()
    example: str = ""
    rule: Rule | None = None
    flags: tuple[str, ...] = ()  # where the command's spelling is not the field's name
    joiner: str = ""  # between a dict's key and its value, if the option takes a dict
    per_target: bool = False  # it takes one value for all targets, and one for each as TARGET:VALUE
    name: str = ""
    kind: type = str  # or bool, int, float, or tuple for several texts
    default: object = None

    @property
    def label(self) -> str:
        return self.help.partition(": ")[0]

    @property
    def flag(self) -> str:
        return self.flags[0] if self.flags else f"--{self.name.replace('_', '-')}"

    @property
    def field(self) -> str:
        """Its name in a form."""
        return self.flag.removeprefix("--").replace("-", "_")

    @property
    def description(self) -> str:
        """Its help, with an example or its choices."""
        sentences = [self.help.removesuffix(".") + "."]
        if self.choices:
            sentences.append(f"Choose from: {', '.join(self.choices)}.")
        if self.example:
            sentences.append(f'Such as "{self.example}".')
        if self.kind is tuple:
            sentences.append("Several may be given.")
        if self.per_target:
            sentences.append("For one target only, put its name and a colon first.")
        return " ".join(sentences)

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "MM|FILE", "MODEL")

    def shown(self, value: object) -> str:
        """A value, in a record or a report."""
        if isinstance(value, tuple):
            return listed((member or NOTHING for member in value), 500) or NOTHING
        if isinstance(value, bool):
            return "yes" if value else "no"
        return NOTHING if value is None else str(value)

    def settled(self, value: object) -> object:
        """The value as it is kept: checked, with numbers for numbers and a tuple for several."""
        if value is None:
            return self.default
        if self.per_target:
            return self._for_targets(value)
        if isinstance(value, Mapping) and self.joiner:
            value = self._texts(value, self.joiner)
        if self.metavar == "CHAIN" and (callable(value) or hasattr(value, "fit")):
            value = as_method(value, self.flag)  # now, since a forest would pass for a list
        if isinstance(value, Mapping):  # whose keys would pass for the values
            wanted = "one value or a list" if self.kind is tuple else "one value"
            raise OvertoneError(f"`{self.flag}` takes {wanted}, and not a dict.")
        if self.kind is tuple:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            members = cast(Iterable[object], value) if several else [value]
            if self.metavar == "CHAIN":
                return tuple(as_method(member, self.flag) for member in members)
            return tuple("" if member is None else str(member) for member in members)
        if self.rule is FOLDS and isinstance(value, Iterator):  # as `split` gives
            value = list(value)
        if self.rule is FOLDS and is_splitter(value):
            return value
        if isinstance(value, list | tuple | set):
            raise given_twice(self.flag, len(value))
        rule = one_of(*self.choices) if self.choices else self.rule
        if rule and isinstance(value, str):
            value = _number_or_word(value)
        if rule and not rule.allows(value):
            raise OvertoneError(f"`{self.flag}` must be {rule.wants}, not {value!r}.")
        # NumPy's numbers and paths are kept as what a model file can hold.
        if self.kind is bool and isinstance(value, str):
            raise OvertoneError(f"`{self.flag}` is true or false, and not {value!r}.")
        if self.kind is bool:
            return bool(value)
        if isinstance(value, Real):
            return int(value) if isinstance(value, Integral) else float(value)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def _for_targets(self, value: object) -> object:
        """One value as it is, and several as texts. Whose they are is known only with the model."""
        single = replace(self, per_target=False)
        if not isinstance(value, str | Mapping | list | tuple | set):
            return single.settled(value)
        texts: list[str] = []
        for text in self._texts(value, ":"):
            is_several = ":" in text and not isinstance(text, Supplied)
            texts += filter(None, apart([text])) if is_several else [text]
        if (count := sum(":" not in text for text in texts)) > 1:
            raise given_twice(self.flag, count)
        checked = [single.settled(text.rpartition(":")[2]) for text in texts]
        if len(texts) == 1:
            return texts[0] if ":" in texts[0] else checked[0]
        return tuple(texts) or self.default

    def _texts(self, value: object, joiner: str) -> list[str]:
        """A list's members, or a dict's keys, each before every text that it holds."""
        if self.metavar == "CHAIN" and not isinstance(value, Mapping | list | tuple | set | None):
            return [as_method(value, self.flag)]
        if isinstance(value, Mapping):
            pairs = ((key, text) for key, own in value.items() for text in self._texts(own, joiner))
            return [reworded(text, f"{key}{joiner}{text}") for key, text in pairs]
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [text for member in value for text in self._texts(member, joiner)]
        return [] if value is None else [str(value)]


def values_of(value: Any) -> tuple[Any, ...]:
    """The values of an option that takes one for each target."""
    return value if isinstance(value, tuple) else () if value is None else (value,)


def is_nothing(text: str) -> bool:
    return text.strip().casefold() == NOTHING


def apart(texts: Iterable[str]) -> list[str]:
    """Several values may be typed as one, between semicolons."""
    return [part.strip() for text in texts for part in text.split(";")]


def given_twice(flag: str, count: int, scope: str = "") -> OvertoneError:
    return OvertoneError(f"`{flag}` takes one value{scope}, and was given {count}. Keep one.")


def option(default: object, help: str, metavar: str = "", **more: Any) -> Any:
    """A field of `Options`. `more` holds the other attributes of `Option`."""
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


@dataclass(frozen=True)
class Options:
    """Checked once, when it is made. A field that holds its default was not given."""

    def __post_init__(self) -> None:
        for one in self.options():
            object.__setattr__(self, one.name, one.settled(getattr(self, one.name)))

    @classmethod
    @cache
    def options(cls) -> tuple[Option, ...]:
        """One for each field, in the order of the signature."""
        return tuple(
            replace(
                one.metadata["option"], name=one.name, kind=_kind(one.type), default=one.default
            )
            for one in sorted(fields(cls), key=lambda one: one.kw_only is True)
        )

    def given(self) -> list[tuple[Option, object]]:
        """The options that differ from their defaults, with their values."""
        values = ((one, getattr(self, one.name)) for one in self.options())
        return [(one, value) for one, value in values if value != one.default]

    def part(self, kind: type[Base]) -> Base:
        """The options that belong to one of this class's bases."""
        return kind(**{one.name: getattr(self, one.name) for one in kind.options()})

    def words(self) -> list[str]:
        """The given options, as the command takes them."""
        words = []
        for one, value in self.given():
            if value is True:
                words.append(one.flag)
            elif value is not False:
                for member in value if isinstance(value, tuple) else [value]:
                    words += [one.flag, str(member)]
        return words


def _kind(annotation: object) -> type:
    members = get_args(annotation) or (annotation,)
    if {Sequence, Collection} & set(map(get_origin, (annotation, *members))):
        return tuple
    return next((kind for kind in (str, bool, int, float) if kind in members), str)


def _number_or_word(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text.strip().lower()
