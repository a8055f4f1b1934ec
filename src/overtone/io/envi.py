"""ENVI cubes and spectral libraries: a text header beside a file of bare numbers."""

import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.errors import OvertoneError, counted
from overtone.files import replacing
from overtone.io.headers import unit_in
from overtone.io.limits import check_limit
from overtone.io.parts import Facts, Part
from overtone.notes import note

DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".sli", ".bin", ".cube")
_ORDERS = {"bip": "lsb", "bil": "lbs", "bsq": "bls"}  # of lines, samples and bands in the file


def header_of(path: Path) -> Path | None:
    """The header beside a cube's data file."""
    if path.suffix.lower() not in DATA_SUFFIXES:
        return None
    names = (f"{name}{suffix}" for name in (path.stem, path.name) for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def data_of(header: Path) -> Path:
    """The data file beside a header."""
    for suffix in (*DATA_SUFFIXES, *map(str.upper, DATA_SUFFIXES)):
        if (data := header.with_name(header.stem + suffix)).is_file():
            return data
    raise OvertoneError(f"{header} has no data file beside it, such as {header.stem}.raw.")


def _header(path: Path) -> Mapping[str, Any]:
    """The file's own fields, each a text or a list of texts."""
    from spectral.io import envi

    with warnings.catch_warnings(action="ignore"):
        return envi.read_envi_header(str(path))


def _is_library(header: Mapping[str, Any]) -> bool:
    return "library" in header.get("file type", "").lower()


def read_envi(path: Path, rows: int | None) -> Iterator[Part]:
    """Pixels line by line, in parts of about `rows`. `line` and `column` count from 0."""
    from spectral.io import envi

    header = _header(path)
    data, offset = data_of(path), int(header.get("header offset", 0))
    sizes = {name[0]: int(header[name]) for name in ("lines", "samples", "bands")}
    # Every present-day camera writes the low byte first, and some leave that unsaid.
    dtype = np.dtype(envi.envi_to_dtype[header["data type"]]).newbyteorder(
        "<>"[int(header.get("byte order", 0))]
    )
    count = sizes["l"] * sizes["s"] * sizes["b"]
    if dtype.kind == "c" or data.stat().st_size != offset + count * dtype.itemsize:
        raise OvertoneError(
            f"{data} has {data.stat().st_size:,} bytes, and {path.name} describes "
            f"{offset + count * dtype.itemsize:,}. It may be cut short: copy both again."
        )
    if not rows:
        check_limit(path, count, "values")
    order = _ORDERS[header["interleave"].lower()]
    is_library = _is_library(header)
    points = sizes["s" if is_library else "b"]
    axis = np.array([w for w in header.get("wavelength", range(1, points + 1)) if w], dtype=float)
    unit = unit_in(header.get("wavelength units", "")) if "wavelength" in header else "channels"
    good = np.array(header.get("bbl", [1] * points), dtype=float) != 0
    if not len(axis) == len(good) == points:
        raise ValueError(f"it lists {len(axis)} wavelengths for {points} bands")
    ignored = header.get("data ignore value")
    blank = np.nan if ignored is None else dtype.type(float(ignored))
    scale = float(header.get("reflectance scale factor", 0))
    step, empty = max(1, rows // sizes["s"]) if rows and not is_library else sizes["l"], 0
    for top in range(0, sizes["l"], step):
        # Mapped anew for each part, so that the pages already read are let go.
        cube = np.memmap(data, dtype, "r", offset, tuple(sizes[letter] for letter in order))
        pixels = cube.transpose([order.index(letter) for letter in "lsb"])[top : top + step]
        values = np.array(pixels, dtype=float, order="C").reshape(-1, points)[:, good]
        kept = np.flatnonzero(~((values == blank) | np.isnan(values)).all(axis=1))
        empty += len(values) - len(kept)
        if is_library:
            names = header.get("spectra names")
            facts: Facts = {"sample": np.array(names)[kept]} if names else {}
        else:
            line, column = np.divmod(kept + top * sizes["s"], sizes["s"])
            names = [f"{path.stem}:{a}:{b}" for a, b in zip(line, column, strict=True)]
            facts = {"sample": np.array(names), "line": line * 1.0, "column": column * 1.0}
        if time := header.get("acquisition time"):
            facts["measured"] = np.full(len(kept), time)
        if len(kept):
            signal = "reflectance" if scale else None
            origins = [str(path)] * len(kept)
            yield Part(path, values[kept] / (scale or 1), axis[good], unit, signal, facts, origins)
    if empty:
        note(f"{path}: left out {counted(empty, 'pixel')} with no data.")


def cube_shape(path: Path) -> tuple[int, int] | None:
    """The lines and columns of a cube, or None if this is any other file."""
    header_path = path if path.suffix.lower() == ".hdr" else header_of(path)
    if header_path is None or not header_path.is_file():
        return None
    from spectral.io import envi

    try:
        header = _header(header_path)
        shape = int(header["lines"]), int(header["samples"])
    except (envi.EnviException, KeyError, ValueError):  # reading it will say what is wrong
        return None
    return None if _is_library(header) else shape


def write_envi(path: Path, bands: dict[str, Floats], legends: dict[str, tuple[str, ...]]) -> None:
    """Images as 32-bit floats in `.img`, under a header that names them and their codes."""
    from spectral.io import envi

    def plain(text: str) -> str:  # the format has no way to quote these
        return re.sub(r"[{},=\s]+", " ", text).encode("ascii", "replace").decode()

    lines, samples = next(iter(bands.values())).shape
    codes = "; ".join(
        f"{plain(name)}: "
        + " / ".join(f"{code} {plain(label) or 'none'}" for code, label in enumerate(labels))
        for name, labels in legends.items()
    )
    header = {"description": codes, "lines": lines, "samples": samples, "bands": len(bands)}
    header |= {"header offset": 0, "data type": 4, "interleave": "bsq", "byte order": 0}
    with replacing(path) as header_draft, replacing(path.with_suffix(".img")) as data_draft:
        envi.write_envi_header(str(header_draft), header | {"band names": list(map(plain, bands))})
        with data_draft.open("wb") as file:
            for band in bands.values():
                band.astype("<f4").tofile(file)
