"""ASD `.asd`: a header, the sample's counts, a short header, and the white reference's counts."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from overtone.errors import OvertoneError
from overtone.io.foreign import unknown_layout
from overtone.io.parts import Facts, Part, choose
from overtone.io.stored import damaged, stored_time

# The time, the data type, the first wavelength, the step, the type of number and the points.
_HEADER = struct.Struct("<160x6h14xB4xffB4xH278x")
_REFERENCE_HEADER = struct.Struct("<18xH")  # which ends in the length of a remark
_NUMBERS = {0: "<f4", 1: "<i4", 2: "<f8"}
# By data type: raw, reflectance, transmittance and absolute reflectance.
_RATIOS = {0: "reflectance", 1: "reflectance", 6: "transmittance", 8: "reflectance"}


def read_asd(path: Path, dataset: str | None) -> Iterator[Part]:
    """The ratio to the white reference if there is one, and otherwise, or if asked, the counts."""
    data = path.read_bytes()
    if data.startswith(b"ASD"):
        raise OvertoneError(f"{path} is in ASD's oldest format. Export it as text from ViewSpec.")
    if not data.startswith(b"as"):
        raise unknown_layout(path, "ASD")
    try:
        *clock, kind, first, step, number, points = _HEADER.unpack_from(data)
        counts = np.frombuffer(data, _NUMBERS[number], points, _HEADER.size)
        end = _HEADER.size + counts.nbytes
        (remark,) = _REFERENCE_HEADER.unpack_from(data, end)
        white = np.frombuffer(data, counts.dtype, points, end + _REFERENCE_HEADER.size + remark)
    except (struct.error, KeyError, ValueError):
        raise damaged(path, "its spectrum or its white reference is incomplete") from None
    signals = [_RATIOS[kind], "counts"] if kind in _RATIOS and white.any() else ["counts"]
    signal = signals[choose(path, signals, dataset) if dataset else 0]
    with np.errstate(all="ignore"):
        values = counts if signal == "counts" else np.divide(counts, white, dtype=float)
    second, minute, hour, day, month, year = clock  # as C counts them
    time = stored_time(year + 1900 * (year < 1900), month + 1, day, hour, minute, second)
    facts: Facts = {"measured": [time]} if time else {}
    yield Part(path, values, first + step * np.arange(points), "nm", signal, facts)
