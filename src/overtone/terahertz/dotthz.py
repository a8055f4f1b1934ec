"""dotTHz files: HDF5, with a group of traces and labelled facts for each measurement."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from overtone.errors import OvertoneError, listed
from overtone.terahertz.traces import Measurement, Trace
from overtone.terahertz.units import millimetres, picoseconds

_REFERENCE, _EMPTY = r"(?<![a-z])ref(erence)?(?![a-z])", r"baseline|blank|empty|background|\bair\b"


def read_dotthz(path: Path) -> list[Measurement]:
    """Every measurement, with the reference, empty beam and thicknesses that it holds."""
    with warnings.catch_warnings():  # importing it turns on every library's deprecation warnings
        from pydotthz import DotthzFile

    try:
        with DotthzFile(path) as file:
            found = [_measurement(path, name, group) for name, group in file.items()]
    except OvertoneError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise OvertoneError(
            f"{path} could not be read as a dotTHz file ({error}). Save it anew from the "
            "instrument's software."
        ) from error
    if not found:
        raise OvertoneError(f"{path} holds no measurement. Save it once one has been taken.")
    # A reference that serves the whole file may be stored as a measurement of its own.
    lone = [one for one in found if not one.blank]
    shared = [one for one in lone if _first(f"{_REFERENCE}|{_EMPTY}", [one.name])]
    if len(shared) != 1 or len(lone) == 1:
        return found
    blank = shared[0]
    return [replace(one, blank=one.blank or blank.trace) for one in found if one is not blank]


def _measurement(path: Path, name: str, group: Any) -> Measurement:
    place, datasets = f'{path}, measurement "{name}"', group.datasets
    labels = list(datasets)
    reference, empty = (_first(pattern, labels) for pattern in (_REFERENCE, _EMPTY))
    others = [label for label in labels if label not in (reference, empty)]
    sample = _first("sample", others) or (others or labels or [None])[0]
    if sample is None or (len(others) > 1 and not _first("sample", others)):
        raise OvertoneError(
            f"{place}: no trace is labelled as the sample. Its labels: {listed(labels) or 'none'}."
        )

    def trace(label: str | None) -> Trace | None:
        return _trace(datasets[label], f"{place}, {label}") if label and label != sample else None

    facts = group.metadata
    sizes = [label for label in facts if "thick" in label.lower()]
    of_pellet = _first(_REFERENCE, sizes)
    of_sample = _first("sample", sizes) or _first("", [s for s in sizes if s != of_pellet])
    return Measurement(
        name,
        _trace(datasets[sample], place),
        blank=trace(reference or empty),
        thickness=_millimetres(facts, of_sample, place),
        blank_thickness=_millimetres(facts, of_pellet, place) if reference else None,
        empty_beam=trace(empty) if reference else None,
    )


def _first(pattern: str, labels: list[str]) -> str | None:
    return next((label for label in labels if re.search(pattern, label.lower())), None)


def _trace(dataset: Any, origin: str) -> Trace:
    # Writers differ on whether time and field are the rows or the columns.
    if dataset.ndim != 2 or 2 not in dataset.shape:
        raise OvertoneError(
            f"{origin}: the data have the shape {dataset.shape}, and a trace is two columns, "
            "time and field. Export single traces."
        )
    values = np.asarray(dataset, dtype=float)
    time, field = values if len(values) == 2 else values.T
    return Trace(picoseconds(time, "", origin), field, origin)


def _millimetres(facts: Any, label: str | None, place: str) -> float | None:
    """A thickness. Writers leave an unused one out, empty, zero or not a number."""
    try:
        value = facts[label]
    except KeyError:
        return None
    if getattr(value, "shape", ()) is None or not np.size(value):
        return None
    text = value.decode() if isinstance(value, bytes) else str(value)
    size = millimetres(text, str(label))
    if size is None and text.strip().lower() not in ("", "nan"):
        raise OvertoneError(f'{place}: {label} is "{text}". Enter a length, such as 1.2 mm.')
    return size or None
