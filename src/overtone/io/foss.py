"""FOSS WinISI `.nir` and `.cal`: two headers, a record for each sample, and an index of them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from overtone.errors import OvertoneError
from overtone.io.foreign import unknown_layout
from overtone.io.parts import Facts, Part, choose
from overtone.io.stored import damaged, stored_time

_EVEN_STEPS = 1
_HEADER = np.dtype(
    [
        ("kind", "<u2"),
        ("live", "<u2"),
        ("deleted", "<u2"),
        ("points", "<u2"),
        ("constituents", "<u2"),
        ("", "V150"),
        ("segments", "<u2"),
        ("counts", "<u2", 20),
        ("spacing", "<u2"),
        ("starts", "<f4", 7),
        ("steps", "<f4", 7),
        ("", "V124"),
        ("names", "S16", 32),
    ]
)
_ENTRY = [("name", "S13"), ("", "V2"), ("deleted", "u1")]


def read_foss(path: Path, dataset: str | None) -> Iterator[Part]:
    """The samples that are not deleted, with their constituents."""
    data = path.read_bytes()
    if data[:2] not in (b"\1\0", b"\2\0"):  # spectra alone, or with constituents
        raise unknown_layout(path, "FOSS")
    if len(data) < _HEADER.itemsize:
        raise damaged(path, "it ends within its header")
    header = np.frombuffer(data, _HEADER, 1)[0]
    if not header["points"] or header["constituents"] > len(header["names"]):
        raise unknown_layout(path, "FOSS")
    if header["spacing"] != _EVEN_STEPS:
        raise OvertoneError(f"{path} comes from a filter instrument. Export it as text.")
    choose(path, ["spectra"], dataset)
    samples, points = _samples(path, data, header), header["points"]
    segments = zip(header["starts"], header["steps"], header["counts"], strict=False)
    axes = [float(start) + float(step) * np.arange(count) for start, step, count in segments]
    facts: Facts = {
        "sample": [_text(name) or f"{path.stem}#{n}" for n, name in enumerate(samples["name"], 1)],
        "measured": [_date(packed) for packed in samples["date"].tolist()],
    }
    for index, stored in enumerate(header["names"][: header["constituents"]]):
        name = _text(stored) or "constituent"
        # By way of text, so that 12.1 does not become 12.100000381.
        values = samples["lab"][:, index].astype(str).astype(float)
        facts[f"{name} {index + 1}" if name in facts else name] = values
    axis = np.concatenate(axes[: max(1, header["segments"])])
    yield Part(path, samples["values"][:, :points], axis, "nm", None, facts)


def _samples(path: Path, data: bytes, header: np.void) -> np.ndarray:
    padded = -(-int(header["points"]) // 32) * 32
    record = np.dtype(
        [*_ENTRY, ("date", "<u2"), ("", "V238"), ("values", "<f4", (padded,)), ("lab", "<f4", 32)]
    )
    count = int(header["live"]) + int(header["deleted"])
    end = _HEADER.itemsize + count * record.itemsize
    if len(data) < end + count * np.dtype(_ENTRY).itemsize:
        raise damaged(path, f"it is too short for the {count:,} samples that it announces")
    samples = np.frombuffer(data, record, count, _HEADER.itemsize)
    index = np.frombuffer(data, _ENTRY, count, end)
    if count and _text(index["name"][-1]) != _text(samples["name"][-1]):
        raise damaged(path, "its index does not match its samples")
    samples = samples[(samples["deleted"] | index["deleted"]) == 0]
    if not len(samples):
        raise OvertoneError(f"{path} holds no sample, or only deleted ones. Choose another file.")
    return samples


def _text(field: bytes) -> str:
    """WinISI writes Windows text, and leaves old bytes after the zero that ends it."""
    return field.partition(b"\0")[0].decode("cp1252", "backslashreplace").strip()


def _date(packed: int) -> str | None:
    year, month, day = 1980 + (packed >> 9), packed >> 5 & 15, packed & 31
    time = stored_time(year, month, day)
    return time[:10] if time and year > 1980 else None
