"""Trees of plain data, to JSON and arrays and back. Only listed classes can be rebuilt."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np

from overtone.arrays import Values


class Record:
    """A dataclass that a model file may hold."""

    KINDS: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("overtone.runtime."):
            Record.KINDS[cls.__name__] = cls


def encode(value: Any, arrays: list[Values]) -> Any:
    """As JSON data. Arrays are appended to `arrays`, once each, and referred to by position."""
    if isinstance(value, Record):
        members = {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]
        return {"kind": type(value).__name__} | {k: encode(v, arrays) for k, v in members.items()}
    if isinstance(value, np.ndarray):
        if not any(value is known for known in arrays):
            arrays.append(value)
        return {"kind": "array", "index": next(i for i, a in enumerate(arrays) if a is value)}
    if isinstance(value, tuple):
        return [encode(member, arrays) for member in value]
    if isinstance(value, dict):
        return {"kind": "facts", "facts": plain(value)}
    return plain(value)


def decode(data: Any, arrays: list[Values]) -> Any:
    """The reverse of `encode`."""
    if isinstance(data, list):
        return tuple(decode(member, arrays) for member in data)
    if not isinstance(data, dict):
        return data
    if data["kind"] == "array":
        return arrays[data["index"]]
    if data["kind"] == "facts":
        return data["facts"]
    members = {name: decode(member, arrays) for name, member in data.items() if name != "kind"}
    return Record.KINDS[data["kind"].replace("Series", "Composition")](**members)


def plain(value: Any) -> Any:
    """With only the types that strict JSON has. A number that is not finite becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
