"""Flags are worded by Python, which an exported model cannot run."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from overtone.arrays import Values

Inputs = ParamSpec("Inputs")


def by_cases(function: Callable[Inputs, Values]) -> Callable[Inputs, Values]:
    """For a function whose arrays are all masks or flags. An export holds a table of its cases."""

    @wraps(function)
    def call(*given: Any, **named: Any) -> Values:
        for one in given:
            if hasattr(one, "tabulated"):
                return one.tabulated(function, given)
        return function(*given, **named)

    return call
