"""Options in docstrings."""

import inspect
import re
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar

from overtone.options.base import Options

Documented = TypeVar("Documented")
_PARAMETERS = "\n\nParameters\n----------"


def describing(kind: type[Options]) -> Callable[[Documented], Documented]:
    """Adds each option to the Parameters of a docstring, so that its help is written once."""

    def describe(documented: Documented) -> Documented:
        text = inspect.getdoc(documented) or ""
        head, heading, rest = text.partition("\n\nReturns\n")
        lines = [head if _PARAMETERS in head else head + _PARAMETERS]
        types = {one.name: inspect.formatannotation(one.type) for one in fields(kind)}
        for one in kind.options():
            # Protocols stand in for classes that are slow to import: SpectraLike is Spectra.
            takes = re.sub(r"\w+\.|(?<!Path)Like\b| \| None", "", types[one.name])
            default = "optional" if one.default in (None, ()) else f"default={one.default!r}"
            lines += [f"{one.name} : {takes}, {default}", f"    {one.description}"]
        documented.__doc__ = "\n".join(lines) + heading + rest
        return documented

    return describe
