"""Options that hold for one target only, as `--method fat:pls` does."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from overtone.errors import OvertoneError
from overtone.options.base import Option, Options, given_twice, values_of
from overtone.options.recipe import Recipe
from overtone.options.supplied import reworded
from overtone.runtime.derived import Derived
from overtone.runtime.limits import target_named
from overtone.runtime.target import Target

Given = TypeVar("Given", bound=Options)


def scope_of(text: str, targets: Collection[str]) -> tuple[str | None, str]:
    """The target with which a text starts, if any, and the rest. A name may itself hold colons."""
    for name in sorted(targets, key=len, reverse=True):
        if found := re.match(rf"\s*{re.escape(name.strip())}\s*:\s*", text, re.IGNORECASE):
            return name, reworded(text, text[found.end() :])
    return None, text


def is_scoped(value: str) -> bool:
    """Whether it starts with some target's name. A colon within a step's brackets is a range."""
    return ":" in re.sub(r"\([^()]*\)", "", value).partition("(")[0]


def for_target(options: Given, name: str, targets: Collection[str]) -> Given:
    """With the target's own value of each option, or else the one that is given for all."""
    own = {}
    for one, value in options.given():
        if one.per_target:
            values = by_target(one, value, targets)
            own[one.name] = values.get(name, values.get(None))
    return replace(options, **own)


def by_target(option: Option, value: object, targets: Collection[str]) -> dict[str | None, Any]:
    """The value for all targets is under None. One for a target that is absent is refused."""
    values: dict[str | None, object] = {}
    for member in values_of(value):
        name, rest = scope_of(member, targets) if isinstance(member, str) else (None, member)
        if name is None and is_scoped(str(rest)) and option.metavar != "COLUMN":
            target_named(str(rest).partition(":")[0] or ":", targets)  # a header may hold a colon
        if name and not rest:
            raise OvertoneError(f'`{option.flag}` has no value after "{member}". Add one.')
        if name in values:
            raise given_twice(option.flag, 2, f" for {name}" if name else "")
        values[name] = rest
    return values


def narrowed(recipe: Recipe, names: Collection[str]) -> Recipe:
    """Less the settings that are only for other targets than these."""
    kept = {"", *(name.strip().casefold() for name in names)}

    def of_these(value: object) -> list[str]:
        scopes = ((text, scope_of(str(text), recipe.target)[0] or "") for text in values_of(value))
        return [text for text, name in scopes if name.strip().casefold() in kept]

    return replace(
        recipe,
        method=of_these(recipe.method),
        exclude=of_these(recipe.exclude),
        lab_error=of_these(recipe.lab_error),
    )


def with_methods(earlier: Recipe, given: Recipe) -> list[str]:
    """A method for all targets replaces every earlier one, and a target's replaces only its own."""
    names, new = given.target or earlier.target, values_of(given.method)
    replaced = {scope_of(text, names)[0] for text in new}
    kept = () if None in replaced else values_of(earlier.method)
    return [*(text for text in kept if scope_of(text, names)[0] not in replaced), *new]


def method_of(recipe: Recipe, name: str) -> str | None:
    """A target's chain."""
    method = for_target(recipe, name, recipe.target or [name]).method
    return None if method is None else str(method)


def recipe_for(recipe: Recipe, reported: Sequence[Target | Derived]) -> Recipe:
    """The recipe with the names, units, formulas and limits that these have."""
    targets = [one for one in reported if isinstance(one, Target)]
    units = [target.unit or "" for target in targets]
    return replace(
        narrowed(recipe, [target.name for target in targets]),
        target=[target.name for target in targets],
        target_unit=units if any(units) else (),
        spec=[text for one in reported for text in one.specification.texts(one.name)],
        derive=[one.text for one in reported if isinstance(one, Derived)],
    )
