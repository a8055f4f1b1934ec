"""Docstrings that stand by themselves, though each parameter and attribute is described once.

A class documents what it adds, in numpydoc's sections. It inherits its bases' entries, and the
description and references of the nearest base that has references. An entry with no text takes
away the inherited one. Defaults come from the fields.
"""

import inspect
import re
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import NamedTuple

_HEADING = re.compile(r"\n\n(Parameters|Attributes|References)\n-+\n")


class _Parts(NamedTuple):
    prose: str
    parameters: dict[str, str]
    attributes: dict[str, str]
    references: str


def complete_docstring(kind: type) -> None:
    """Replaces a class's docstring, and keeps the one that it was written with."""
    if "_written" not in vars(kind):
        kind._written = kind.__doc__  # type: ignore[attr-defined]
    if not vars(kind)["_written"] or not kind.__module__.startswith("overtone."):
        return
    line = [_parts(text) for base in kind.__mro__ if (text := vars(base).get("_written"))]
    source = next((parts for parts in line if parts.references), line[0])
    parameters = {name: text for own in line[::-1] for name, text in own.parameters.items()}
    attributes = {name: text for own in line[::-1] for name, text in own.attributes.items()}
    nearest_first = dict.fromkeys(name for own in line for name in own.attributes)
    settings = sorted(fields(kind), key=lambda f: f.kw_only is True) if is_dataclass(kind) else []
    sections = {
        "Parameters": "\n".join(
            _with_default(parameters[one.name], one) for one in settings if one.name in parameters
        ),
        "Attributes": "\n".join(attributes[n] for n in nearest_first if "\n" in attributes[n]),
        "References": source.references,
    }
    blocks = [f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text]
    kind.__doc__ = "\n\n".join([*dict.fromkeys([line[0].prose, source.prose]), *blocks])


@cache
def _parts(docstring: str) -> _Parts:
    prose, *rest = _HEADING.split(inspect.cleandoc(docstring))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    parameters, attributes = (
        {
            entry.split()[0]: entry
            for entry in re.findall(r"\w.*(?:\n .*)*", sections.get(title, ""))
        }
        for title in ("Parameters", "Attributes")
    )
    return _Parts(prose, parameters, attributes, sections.get("References", ""))


def _with_default(entry: str, setting: Field) -> str:
    head, _, text = entry.partition("\n")
    if "default" in head or setting.default is MISSING:
        return entry
    return f"{head}, default={setting.default!r}\n{text}"
