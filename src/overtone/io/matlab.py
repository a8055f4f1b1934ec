"""MATLAB files: Eigenvector data sets, or plain matrices with an axis and lab values."""

import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.data.headers import AXIS, is_name, signal_in, unit_in
from overtone.errors import OvertoneError
from overtone.io.limits import check_limit
from overtone.io.parts import Facts, NoSpectraError, Part, choose
from overtone.io.stored import damaged
from overtone.notes import note

_COMPRESSED = 15
_FEWEST_POINTS = 10  # a narrower matrix holds lab values


def read_matlab(path: Path, dataset: str | None) -> Iterator[Part]:
    from pymatreader import read_mat

    _check_size(path)
    with warnings.catch_warnings(action="ignore"):
        variables = dict(_flattened(read_mat(path)))
    arrays = {name: _array(variable) for name, variable in variables.items()}
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "fiuU"}
    vectors = {name: a.astype(float) for name, a in arrays.items() if a.ndim == 1 and _is_axis(a)}
    lengths = {len(vector) for title, vector in vectors.items() if _is_axis_name(title)}
    matrices = [
        name
        for name, array in arrays.items()
        if array.ndim == 2
        and array.dtype.kind != "U"
        and name.casefold() != "y"
        and (array.shape[1] >= _FEWEST_POINTS or len(array) in lengths)
    ]
    if not matrices:
        raise NoSpectraError(f"{path} holds no matrix of spectra.")
    name = matrices[choose(path, matrices, dataset)]
    values, variable = arrays[name], variables[name]
    axis, label = _field(variable, "axisscale", 1), str(_field(variable, "axisscale", 1, 1))
    if not axis.size:
        label, axis = _axis(path, name, values, vectors)
        values = values if len(axis) == values.shape[1] else values.T
    facts: Facts = {}
    if len(names := np.atleast_1d(_field(variable, "label", 0))) == len(values):
        facts["sample"] = np.char.strip(names.astype(str))
    for other, array in arrays.items():
        if other not in (*matrices, label) and array.ndim in (1, 2) and len(values) in array.shape:
            facts = _columns(other, variables[other], array, len(values)) | facts
    rows, points = (_included(variable, mode, size) for mode, size in enumerate(values.shape))
    if (len(rows), len(points)) != values.shape:
        note(f"{path}: left out the samples and points that {name} marks as excluded.")
    facts = {title: np.asarray(column)[rows] for title, column in facts.items()}
    yield Part(
        path,
        values[rows][:, points],
        axis[points],
        unit_in(label),
        signal_in(name) if len(name) > 1 else None,
        facts,
    )


def _check_size(path: Path) -> None:
    """Variables are compressed one by one, and the library unpacks them all."""
    with path.open("rb") as file:
        header, size = file.read(128), 0
        if header.startswith(b"MATLAB 7.3"):
            import h5py

            sizes: list[int] = []
            with h5py.File(path) as tree:
                tree.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
            check_limit(path, sum(sizes), "unpacked bytes")
        elif header.startswith(b"MATLAB"):
            tag = struct.Struct("<II" if header[126:] == b"IM" else ">II")
            while start := file.read(8):
                kind, length = tag.unpack(start)
                if (end := file.tell() + length) > path.stat().st_size:
                    raise damaged(path, "a variable is incomplete")
                if kind == _COMPRESSED:
                    length = tag.unpack(zlib.decompressobj().decompress(file.read(999), 8))[1]
                size += length
                check_limit(path, size, "unpacked bytes")
                file.seek(end)


def _flattened(variables: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, variable in variables.items():
        if isinstance(variable, dict) and "axisscale" not in variable:
            yield from _flattened(variable, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, variable


def _array(variable: Any) -> np.ndarray:
    try:
        return np.asarray(variable["data"] if isinstance(variable, dict) else variable)
    except ValueError:  # a cell array of mixed shapes
        return np.empty(0, dtype=object)


def _field(variable: Any, name: str, mode: int, item: int = 0) -> np.ndarray:
    """A data set's field for the samples (mode 0) or for the points (mode 1)."""
    if not isinstance(variable, dict) or name not in variable:
        return np.empty(0)
    entry = variable[name][mode]
    return _array(entry[item] if isinstance(entry, list) else entry)


def _included(variable: Any, mode: int, size: int) -> np.ndarray:
    included = _field(variable, "include", mode).ravel().astype(int) - 1
    return included if included.size else np.arange(size)


def _is_axis_name(name: str) -> bool:
    return bool(AXIS.search(name.rpartition(".")[2])) or name.endswith(("fz", "axis"))


def _is_axis(vector: np.ndarray) -> bool:
    if vector.dtype.kind == "U" or len(vector) < _FEWEST_POINTS:
        return False
    steps = np.diff(vector.astype(float))
    return bool((steps > 0).all() or (steps < 0).all())


def _axis(
    path: Path, name: str, values: np.ndarray, vectors: dict[str, Floats]
) -> tuple[str, Floats]:
    """The one ordered vector that fits. Sorted lab values and sample numbers are ordered too."""
    fitting = [title for title, vector in vectors.items() if len(vector) in values.shape]
    named = [title for title in fitting if _is_axis_name(title)]
    fitting = named or [
        t for t in fitting if len(vectors[t]) == values.shape[1] and t.casefold() != "y"
    ]
    if len(fitting) > 1:
        raise OvertoneError(
            f"{path}: the axis of {name} may be {' or '.join(fitting)}. Save it with only one."
        )
    if not fitting:
        note(f"{path} has no axis for {name}. Its rows are read as spectra, with points from 1.")
        return "channels", np.arange(1.0, values.shape[1] + 1)
    return fitting[0], vectors[fitting[0]]


def _columns(name: str, variable: Any, array: np.ndarray, rows: int) -> Facts:
    """Lab values or names, with a column for each label."""
    if array.dtype.kind == "U":
        title = "sample" if is_name(name.removesuffix("s")) else name
        return {title: np.char.strip(array)} if array.ndim == 1 else {}
    table = (array if len(array) == rows else array.T).reshape(rows, -1).astype(float)
    titles = [str(title).strip() for title in np.atleast_1d(_field(variable, "label", 1))]
    if len(titles) != table.shape[1]:
        titles = (
            [name] if table.shape[1] == 1 else [f"{name}{n + 1}" for n in range(table.shape[1])]
        )
    return dict(zip(titles, table.T, strict=True))
