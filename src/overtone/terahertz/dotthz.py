"""dotTHz files: HDF5, with a group of traces and labelled facts for each measurement."""

import re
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
    import h5py

    try:
        with h5py.File(path) as file:
            groups = {name: one for name, one in file.items() if isinstance(one, h5py.Group)}
            # Some writers describe only the first measurement, and mean that for all.
            described = [one for one in groups.values() if _text(one.attrs.get("dsDescription"))]
            common = _attributes(file) | (_attributes(described[0]) if described else {})
            found = [_measurement(path, name, group, common) for name, group in groups.items()]
    except OvertoneError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise OvertoneError(
            f"{path} could not be read as a dotTHz file. Save it anew from the instrument's "
            "software."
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


def _text(value: Any) -> str:
    """An attribute is text of fixed or free length, a number, an array of those, or empty."""
    if value is None or getattr(value, "shape", ()) is None:
        return ""
    cells = np.ravel(value).tolist()
    texts = (c.decode("utf-8", "replace") if isinstance(c, bytes) else str(c) for c in cells)
    return ",".join(text.strip("\0 ") for text in texts)


def _attributes(group: Any) -> dict[str, str]:
    return {name: text for name, value in group.attrs.items() if (text := _text(value))}


def _labelled(description: str, prefix: str, members: Any) -> dict[str, Any]:
    """ds1, ds2 and so on under their labels, which are `Sample, Ref` or `ds1:Sample, ds2:Ref`."""
    found = {}
    for number, label in enumerate(map(str.strip, description.split(",")), 1):
        own = re.match(rf"({prefix}\d+) ?:", label)
        if label and (key := own[1] if own else f"{prefix}{number}") in members:
            found[label] = members[key]
    return found


def _measurement(path: Path, name: str, group: Any, common: dict[str, str]) -> Measurement:
    place, own = f'{path}, measurement "{name}"', _attributes(group)
    about = common | own
    if re.search(r"refle[ckx]|\batr\b", mode := about.get("mode", ""), re.I):
        raise OvertoneError(
            f'{place} has the mode "{mode}", and only transmission can be converted. '
            "Export its optical constants from the instrument's software."
        )
    datasets = _labelled(about.get("dsDescription", ""), "ds", group) or dict(group)
    if any(_is_elsewhere(one, path) for one in datasets.values()):
        raise OvertoneError(f"{place} only points to data in another file. Save it with its data.")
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

    facts = own | _labelled(about.get("mdDescription", ""), "md", own)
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


def _is_elsewhere(dataset: Any, path: Path) -> bool:
    """An upload must not make a server read its own files."""
    is_linked = dataset is None or not path.samefile(dataset.file.filename)
    return is_linked or any(getattr(dataset, way, None) for way in ("external", "is_virtual"))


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


def _millimetres(facts: dict[str, str], label: str | None, place: str) -> float | None:
    """A thickness. Writers leave an unused one out, empty, zero or not a number."""
    if label is None:
        return None
    size = millimetres(text := facts[label], label)
    if size is None and text.strip().lower() not in ("", "nan"):
        raise OvertoneError(f'{place}: {label} is "{text}". Enter a length, such as 1.2 mm.')
    return size or None
