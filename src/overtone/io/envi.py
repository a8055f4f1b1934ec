"""ENVI cubes and spectral libraries: a text header beside a file of bare numbers."""

import glob
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.data.headers import unit_in
from overtone.errors import OvertoneError, counted
from overtone.files import replacing
from overtone.io.limits import check_limit
from overtone.io.parts import Facts, Part
from overtone.io.stored import damaged, stored_text
from overtone.notes import note

_ENDINGS = "raw img dat bil bip bsq sli bin cube cub hyspex envi hsi"
DATA_SUFFIXES = ("", *(f".{ending}" for ending in _ENDINGS.split()))
_ORDERS = {"bip": "lsb", "bil": "lbs", "bsq": "bls"}  # of lines, samples and bands in the file
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_FIELD = re.compile(r"^[ \t]*([^;=\n][^=\n]*)=[ \t]*(?:\s*\{([^}]*)\}|(.*))", re.M)


def header_of(path: Path) -> Path | None:
    """The header beside a cube's data file."""
    if path.suffix.lower() not in DATA_SUFFIXES:
        return None
    names = (f"{name}{suffix}" for name in (path.stem, path.name) for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def data_of(header: Path) -> Path:
    """The data file beside a header: one with a usual ending, or else with the right size."""
    for suffix in (*DATA_SUFFIXES, *map(str.upper, DATA_SUFFIXES)):
        if (data := header.with_name(header.stem + suffix)).is_file():
            return data
    size = _Header(header).file_size
    for data in sorted(header.parent.glob(f"{glob.escape(header.stem)}.*")):
        if data.name != header.name and data.stat().st_size == size:
            return data
    raise OvertoneError(f"{header} has no data file beside it, such as {header.stem}.raw.")


class _Header:
    """A header's fields, and what they say of the data file."""

    def __init__(self, path: Path) -> None:
        text = stored_text(path.read_bytes()).replace("\r", "\n")
        self.path = path
        self.fields = {
            " ".join(name.lower().split()): (braced or bare).strip()
            for name, braced, bare in _FIELD.findall(text)
        }
        self.is_library = "library" in self.fields.get("file type", "").lower()
        self.sizes = {name[0]: int(self.number(name)) for name in ("lines", "samples", "bands")}
        self.offset = int(self.number("header offset", 0))

    def cells(self, name: str) -> list[str]:
        return [cell.strip() for cell in self.fields.get(name, "").split(",") if cell.strip()]

    def numbers(self, name: str) -> Floats:
        try:
            return np.array(self.fields.get(name, "").replace(",", " ").split(), dtype=float)
        except ValueError:
            raise self._unusable(name) from None

    def number(self, name: str, default: float | None = None) -> float:
        found = self.numbers(name).tolist() or [default]
        if found[0] is None:
            raise self._unusable(name)
        return found[0]

    @property
    def dtype(self) -> np.dtype:
        if (kind := _TYPES.get(int(self.number("data type")))) is None:
            raise self._unusable("data type")
        # Every present-day camera writes the low byte first, and some leave that unsaid.
        return np.dtype((">" if self.number("byte order", 0) else "<") + kind)

    @property
    def file_size(self) -> int:
        return self.offset + math.prod(self.sizes.values()) * self.dtype.itemsize

    def mapped(self, data: Path) -> np.ndarray:
        """By line, sample and point. A library has one spectrum to a line."""
        interleave = self.fields.get("interleave", "").lower()
        if (order := "lbs" if self.is_library else _ORDERS.get(interleave)) is None:
            raise self._unusable("interleave")
        cube = np.memmap(data, self.dtype, "r", self.offset, tuple(self.sizes[c] for c in order))
        return cube if self.is_library else cube.transpose([order.index(c) for c in "lsb"])

    def blanks(self, stored: np.ndarray) -> Mask:
        """Which of the stored numbers stand for no data."""
        ignored, dtype = self.number("data ignore value", np.nan), self.dtype
        if dtype.kind == "f":
            with np.errstate(over="ignore"):
                return np.isnan(stored) | (stored == dtype.type(ignored))
        if dtype.kind == "u" and ignored < 0:
            # It may have wrapped round to a count that is also real, so it must fill a pixel.
            wrapped = stored == ignored % 256**dtype.itemsize
            return wrapped & wrapped.all(axis=-1, keepdims=True)
        return stored == ignored

    def _unusable(self, name: str) -> OvertoneError:
        return OvertoneError(
            f'{self.path} gives no "{name}" that Overtone can use. Mend that line of the header, '
            "or export the cube again."
        )


def read_envi(path: Path, rows: int | None) -> Iterator[Part]:
    """Pixels line by line, in parts of about `rows`. `line` and `column` count from 0."""
    header, data = _Header(path), data_of(path)
    if data.stat().st_size != header.file_size:
        raise OvertoneError(
            f"{data} has {data.stat().st_size:,} bytes, and {path.name} describes "
            f"{header.file_size:,}. It may be cut short: copy both again."
        )
    if not rows:
        check_limit(path, math.prod(header.sizes.values()), "values")
    lines, width, points = header.mapped(data).shape
    axis, unit, good = _bands(header, data, points)
    scale = header.number("reflectance scale factor", 0)
    step, empty = max(1, rows // width) if rows and not header.is_library else lines, 0
    for top in range(0, lines, step):
        # Mapped anew for each part, so that the pages already read are let go.
        stored = np.asarray(header.mapped(data)[top : top + step]).reshape(-1, points)[:, good]
        kept = np.flatnonzero(~header.blanks(stored).any(axis=1))
        empty += len(stored) - len(kept)
        if header.is_library:
            names = header.cells("spectra names")
            facts: Facts = {"sample": np.array(names)[kept]} if len(names) == lines else {}
        else:
            line, column = np.divmod(kept + top * width, width)
            names = [f"{path.stem}:{a}:{b}" for a, b in zip(line, column, strict=True)]
            facts = {"sample": np.array(names), "line": line * 1.0, "column": column * 1.0}
        if time := header.fields.get("acquisition time"):
            facts["measured"] = np.full(len(kept), time)
        if len(kept):
            values = np.divide(stored[kept], scale or 1, dtype=float)
            signal = "reflectance" if scale else None
            yield Part(path, values, axis[good], unit, signal, facts, [str(path)] * len(kept))
    if empty:
        note(f"{path}: left out {counted(empty, 'pixel')} with no data.")


def _bands(header: _Header, data: Path, points: int) -> tuple[Floats, str | None, Mask]:
    """The axis, its unit, and which bands are neither marked as bad nor blank in every pixel."""
    axis, marks = header.numbers("wavelength"), header.numbers("bbl")
    unit = unit_in(header.fields.get("wavelength units", "")) if len(axis) else "channels"
    axis = axis if len(axis) else np.arange(1.0, points + 1)
    good = marks != 0 if len(marks) else np.ones(points, dtype=bool)
    if not len(axis) == len(good) == points:
        raise damaged(header.path, f"its lists do not have an entry for each of {points} bands")
    unseen = good.copy()
    for line in range(header.sizes["l"]):
        unseen &= header.blanks(header.mapped(data)[line]).all(axis=0)
        if not unseen.any():
            return axis, unit, good
    if (unseen == good).all():
        raise OvertoneError(f"{header.path} has no data in any pixel. Check its data ignore value.")
    note(f"{header.path}: left out {counted(int(unseen.sum()), 'band')} that no pixel has.")
    return axis, unit, good & ~unseen


def cube_shape(path: Path) -> tuple[int, int] | None:
    """The lines and columns of a cube, or None if this is any other file."""
    header_path = path if path.suffix.lower() == ".hdr" else header_of(path)
    if header_path is None or not header_path.is_file():
        return None
    try:
        header = _Header(header_path)
    except ValueError:  # reading it will say what is wrong
        return None
    return None if header.is_library else (header.sizes["l"], header.sizes["s"])


def write_envi(path: Path, bands: dict[str, Floats], legends: dict[str, tuple[str, ...]]) -> None:
    """Images as 32-bit floats in `.img`, under a header that names them and their codes."""

    def plain(text: str) -> str:  # the format has no way to quote these
        return re.sub(r"[{},=\s]+", " ", text).encode("ascii", "replace").decode()

    lines, samples = next(iter(bands.values())).shape
    codes = "; ".join(
        f"{plain(name)}: "
        + " / ".join(f"{code} {plain(label) or 'none'}" for code, label in enumerate(labels))
        for name, labels in legends.items()
    )
    header = {
        "description": f"{{{codes}}}",
        "lines": lines,
        "samples": samples,
        "bands": len(bands),
    }
    header |= {"header offset": 0, "data type": 4, "interleave": "bsq", "byte order": 0}
    header |= {"file type": "ENVI Standard", "band names": f"{{{', '.join(map(plain, bands))}}}"}
    text = "".join(f"{name} = {value}\n" for name, value in header.items())
    with replacing(path) as header_draft, replacing(path.with_suffix(".img")) as data_draft:
        header_draft.write_text(f"ENVI\n{text}", encoding="ascii")
        with data_draft.open("wb") as file:
            for band in bands.values():
                band.astype("<f4").tofile(file)
