"""Telling a table that `predict` wrote from one that holds a user's own work."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from overtone.errors import OvertoneError, listed
from overtone.files import PathLike, already_there
from overtone.io.earlier import most_cells, top_rows
from overtone.io.grid import grids
from overtone.runtime.model import RESULT_COLUMNS

_FROM_READERS = {"file", "measured", "title", "line", "column"}


def is_predictions(headers: Sequence[str]) -> bool:
    """Of samples or of pixels, with or without more columns."""
    return headers[0] in ("sample", "line") and {"flag", "distance"} <= set(headers)


def check_nothing_added(path: PathLike, new: Sequence[str], inputs: Iterable[PathLike]) -> None:
    """Refuses earlier predictions that have a column which `predict` did not put there.

    A column is known by its name and its part of the table, since a user's `lot` after the last
    column is not the `lot` that came with the spectra.
    """
    old, *rows = top_rows(path)
    old += [""] * (most_cells(path) - len(old))
    results, facts, last = _parts(old)
    new_results, new_facts, new_last = _parts(new)
    known_facts = {*new_facts, *_FROM_READERS}
    if not known_facts.issuperset(facts) and "file" in old and rows:
        source = dict(zip(old, rows[0], strict=False)).get("file", "")
        known_facts |= _headers_of_source(source, [path, *inputs])
    added = [
        *(name for name in results if name not in {*new_results, *_of_any_model(results)}),
        *(name for name in facts if {name, name.removesuffix(" (given)")}.isdisjoint(known_facts)),
        *(name for name in last if name not in new_last),
    ]
    if added:
        names = listed(name or "one with no header" for name in added)
        raise already_there(path, f", and has columns that would be lost: {names}")


def _parts(headers: Sequence[str]) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
    """The model's results, the samples' own facts, and the columns from `model` on."""
    ends = [place for place, name in enumerate(headers, 1) if name in ("distance", "scans")]
    start = max(ends, default=0)
    end = headers.index("model") if "model" in headers[start:] else start
    return headers[:start], headers[start:end], headers[end:]


def _of_any_model(results: Sequence[str]) -> set[str]:
    """The headers that are a model's, as the earlier table may be another model's."""
    keys = ["line", "column"] if results[0] == "line" else ["sample"]
    rest = results[len(keys) :]
    targets = [name.removesuffix("_flag") for name in rest if name.endswith("_flag")]
    targets = [name for name in targets if f"{name}_distance" in rest]
    if targets:
        values = {name for target in targets for name in (target, f"{target}_predicted")}
        values |= {f"{target}_{key}" for target in targets for key in RESULT_COLUMNS}
    else:
        values = set(rest[:1]) if RESULT_COLUMNS.intersection(rest[1:2]) else set()
    of_classes = (name for name in rest if "_probability_" in f"_{name}")
    return {*keys, *RESULT_COLUMNS, *values, *of_classes}


def _headers_of_source(name: str, near: Iterable[PathLike]) -> set[str]:
    """The top cells of the file that the earlier table was predicted from, if it is still there."""
    for folder in dict.fromkeys(p if p.is_dir() else p.parent for p in map(Path, near)):
        with suppress(OvertoneError, OSError):
            found = grids(folder / name)
            return {cell for grid in found for row in grid.head[:10] for cell in grid.cells(row)}
    return set()
