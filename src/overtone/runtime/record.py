"""Trees of plain data, to JSON and arrays and back. Only listed classes can be rebuilt."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar

import numpy as np

from overtone.arrays import Values
from overtone.options.reading import Reading, ReadingTraces
from overtone.options.recipe import Recipe

Json = dict[str, Any]  # an object on its way into or out of a file, a pipe or a page

KINDS: dict[str, type] = {kind.__name__: kind for kind in (Recipe, Reading, ReadingTraces)}


class Record:
    """A dataclass that a model file may hold."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("overtone.runtime."):
            KINDS[cls.__name__] = cls


class Keyed(Record, Mapping[str, Any]):
    """A record that also reads as its JSON does: `figures["rmse"]` beside `figures.rmse`."""

    derived: ClassVar[tuple[str, ...]] = ()  # the properties that count among its keys

    def __iter__(self) -> Iterator[str]:
        return iter([*self.derived, *_members(self)])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __getitem__(self, key: str) -> Any:
        if key not in iter(self):
            raise KeyError(key)
        return plain(getattr(self, key))


def encode(value: Any, arrays: list[Values]) -> Any:
    """As JSON data. Arrays are appended to `arrays`, once each, and referred to by position."""
    if is_dataclass(value):
        members = {name: encode(member, arrays) for name, member in _members(value).items()}
        return {"kind": type(value).__name__, "fields": members}
    if isinstance(value, np.ndarray):
        if not any(value is known for known in arrays):
            arrays.append(value)
        return {"kind": "array", "index": next(i for i, a in enumerate(arrays) if a is value)}
    if isinstance(value, tuple):
        return [encode(member, arrays) for member in value]
    if isinstance(value, dict):
        return {"kind": "texts", "texts": value}
    if isinstance(value, float) and not math.isfinite(value):
        return {"kind": "number", "text": str(value)}
    return plain(value)


def decode(data: Any, arrays: list[Values]) -> Any:
    """The reverse of `encode`."""
    if isinstance(data, list):
        return tuple(decode(member, arrays) for member in data)
    if not isinstance(data, dict):
        return data
    match data["kind"]:
        case "array":
            return arrays[data["index"]]
        case "texts":
            return data["texts"]
        case "number":
            return float(data["text"])
    members = {name: decode(member, arrays) for name, member in data["fields"].items()}
    return KINDS[data["kind"]](**members)


def is_only_data(value: Any) -> bool:
    """Whether `decode` could rebuild it."""
    if isinstance(value, Record):
        is_listed = KINDS.get(type(value).__name__) is type(value)
        return is_listed and all(map(is_only_data, _members(value).values()))
    return not isinstance(value, tuple) or all(map(is_only_data, value))


def digest(tree: object, arrays: list[Values]) -> str:
    """A SHA-256 of encoded data and its arrays."""
    layouts = [(array.dtype.str, array.shape) for array in arrays]
    total = hashlib.sha256(json.dumps([tree, layouts], sort_keys=True, default=repr).encode())
    for array in arrays:
        total.update(np.ascontiguousarray(array).data)
    return total.hexdigest()


def plain(value: Any) -> Any:
    """With only the types that strict JSON has. A number that is not finite becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(member) for key, member in value.items()}
    if is_dataclass(value):
        return plain(_members(value))
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _members(record: Any) -> dict[str, object]:
    return {member.name: getattr(record, member.name) for member in fields(record)}
