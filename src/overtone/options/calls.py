"""Functions whose arguments are the fields of a class of options.

Type checkers, editors and `help` then see each field as an argument.
"""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from overtone.errors import OvertoneError
from overtone.options.base import Options
from overtone.options.docstrings import describing
from overtone.options.reading import Reading

Arguments = ParamSpec("Arguments")
First = TypeVar("First")
Second = TypeVar("Second")
Given = TypeVar("Given", bound=Options)
Returned = TypeVar("Returned")


def taking(
    kind: Callable[Arguments, Given],
) -> Callable[
    [Callable[[First, Given], Returned]], Callable[Concatenate[First, Arguments], Returned]
]:
    """For a function of one input, and then its options."""
    return partial(_with_fields, kind)


def taking_after_two(
    kind: Callable[Arguments, Given],
) -> Callable[
    [Callable[[First, Second, Given], Returned]],
    Callable[Concatenate[First, Second, Arguments], Returned],
]:
    """For a function of two inputs, and then its options."""
    return partial(_with_fields, kind)


def _with_fields(kind: Any, function: Callable[..., Any]) -> Any:
    own = inspect.signature(function)
    inputs = list(own.parameters.values())[:-1]
    signature = own.replace(parameters=[*inputs, *inspect.signature(kind).parameters.values()])

    @wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        for one in Reading.options():
            if one.name in keywords and one.name not in signature.parameters:
                raise OvertoneError(
                    f"`{one.flag}` is an option of overtone.read, and not of {function.__name__}. "
                    "Give it when the spectra are read."
                )
        given = signature.bind(*arguments, **keywords).arguments
        return function(*(given.pop(one.name) for one in inputs), kind(**given))

    call.__signature__ = signature  # type: ignore[attr-defined]
    return describing(kind)(call)
