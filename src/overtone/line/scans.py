"""Spectra from a JSON body, in time and memory that are bounded whatever the body holds."""

import re
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from overtone.arrays import Floats
from overtone.errors import OvertoneError, counted
from overtone.io.limits import LIMITS
from overtone.web.server import first_fault

MOST_SPECTRA, MOST_VALUES = 100_000, 20_000_000
_AT_ONCE_BYTES = 50_000  # parsed whole, a body can take 200 times its size
_MOST_OTHER_BYTES = 20 * 10**6
_SPECTRA = re.compile(rb'"spectra"\s*+:\s*+\[\s*+(?=\[)')
_AFTER_A_SPECTRUM = re.compile(rb"\s*+(?:,\s*+(?=\[)|(?P<end>\]))")

_Numbers = Annotated[list[float], Field(fail_fast=True)]
_NUMBERS = TypeAdapter[list[float]](_Numbers, config=ConfigDict(allow_inf_nan=False))


class SentSpectra(BaseModel):
    """Spectra on one axis."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    axis: _Numbers = Field(
        min_length=2, max_length=LIMITS["points"], description="The wavelengths or wavenumbers."
    )
    spectra: list[_Numbers] = Field(
        min_length=1, fail_fast=True, description="One list of values a scan."
    )
    samples: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        None, description="Scans that share a name are averaged."
    )
    unit: str | None = Field(None, max_length=100, description="nm, cm-1, THz or channels.")
    signal: str | None = Field(None, max_length=100, description="Such as absorbance.")


def scans_in(body: bytes, model_points: int) -> tuple[SentSpectra, Floats]:
    """The fields, and the values, which in a large body are left out of the fields."""
    if len(body) > _AT_ONCE_BYTES:
        return _row_by_row(body, model_points)
    scans = SentSpectra.model_validate_json(body)
    check_size(len(scans.spectra), model_points)
    for number, values in enumerate(scans.spectra, start=1):
        _check_length(number, len(values), len(scans.axis))
    return scans, np.array(scans.spectra)


def check_size(spectra: int, points: int) -> None:
    """Few bytes can stand for many values, once they are on the model's axis."""
    if spectra > MOST_SPECTRA or spectra * points > MOST_VALUES:
        raise HTTPException(
            413,
            f"One request takes up to {MOST_SPECTRA:,} spectra and {MOST_VALUES:,} values. "
            "Send these in several.",
        )


def _check_length(number: int, values: int, points: int) -> None:
    if values != points:
        raise OvertoneError(
            f"Spectrum {number} has {counted(values, 'value')}, and the axis has "
            f"{points} points. Give one value for each point."
        )


def _row_by_row(body: bytes, model_points: int) -> tuple[SentSpectra, Floats]:
    if not (opening := _SPECTRA.search(body)):
        SentSpectra.model_validate(_fields(body))
        raise _malformed(0)
    rows, end = _rows(body, opening.end())
    if len(body) - (end - opening.end()) > _MOST_OTHER_BYTES:
        raise _too_much_else()
    scans = SentSpectra.model_validate(_fields(body[: opening.end()] + b"[]]" + body[end:]))
    if scans.spectra != [[]]:  # the field stands twice
        raise _malformed(0)
    points = len(scans.axis)
    _check_length(1, body.count(b",", rows[0].start, rows[0].stop) + 1, points)
    check_size(len(rows), max(points, model_points))
    X = np.empty((len(rows), points))
    for index, row in enumerate(rows):
        text = body[row]
        _check_length(index + 1, text.count(b",") + 1, points)
        if b"{" in text:  # objects nest, so that few commas can stand for many of them
            raise _malformed(index)
        try:
            X[index] = _NUMBERS.validate_json(text)
        except ValidationError as error:
            raise OvertoneError(first_fault(error, "spectra", index)) from None
    return scans, X


def _rows(body: bytes, start: int) -> tuple[list[slice], int]:
    """Where each spectrum stands, and where the list of them ends."""
    rows: list[slice] = []
    while True:
        stop = body.find(b"]", start) + 1
        if not (stop and (after := _AFTER_A_SPECTRUM.match(body, stop))):
            raise _malformed(len(rows))
        rows.append(slice(start, stop))
        check_size(len(rows), 1)
        start = after.end()
        if after["end"]:
            return rows, start


def _fields(text: bytes) -> object:
    """Parsed JSON, with at most one unknown field, since each would be an error of its own."""
    most_members = MOST_SPECTRA + 2 * LIMITS["points"]
    if len(text) > _MOST_OTHER_BYTES or sum(map(text.count, b",[{")) > most_members:
        raise _too_much_else()
    try:
        fields = from_json(text)
    except ValueError as error:
        raise OvertoneError(f"The request: Invalid JSON: {error}.") from None
    if not isinstance(fields, dict):
        return fields
    known = SentSpectra.model_fields
    kept = [*known, next((name for name in fields if name not in known), None)]
    return {name: fields[name] for name in kept if name in fields}


def _malformed(index: int) -> OvertoneError:
    return OvertoneError(
        f"spectra.{index}: This is cut short, or is no list of numbers. "
        "Send one list of spectra, each a list of its values."
    )


def _too_much_else() -> OvertoneError:
    return OvertoneError(
        'The request is large, but not for its spectra. Send them as "spectra": [[...], [...]], '
        "with one axis and one name for each."
    )
