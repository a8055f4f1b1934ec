"""A wide CSV table: one spectrum to a row, under headers that are positions on the axis."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from overtone.axis import unit_named
from overtone.errors import OvertoneError, listed
from overtone.spectra import Spectra

_POSITION = re.compile(r"\s*(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s*(nm|cm-1|thz)?\s*", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "nan", "#n/a", "-"}


def read_wide_table(path: Path) -> Spectra:
    """The spectra in one file."""
    text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
    separator = max(";\t,|", key=lambda sign: text.count(sign) * (1 if sign == "," else 3))
    lines = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), start=1)
    rows = [(number, cells) for number, cells in lines if any(cell.strip() for cell in cells)]
    while rows and sum(bool(_POSITION.fullmatch(cell)) for cell in rows[0][1]) < 2:
        del rows[0]  # a title
    if len(rows) < 2:
        raise OvertoneError(
            f"{path} holds no spectra. It needs a header of axis positions, such as 1100 or "
            "1100 nm, and one spectrum in each row below."
        )
    header = [cell.strip() for cell in rows[0][1]]
    origins = np.array([f"{path}, row {number}" for number, _ in rows[1:]], dtype=object)
    for origin, (_, cells) in zip(origins, rows[1:], strict=True):
        if len(cells) != len(header):
            raise OvertoneError(f"{origin} has {len(cells)} cells, and the header {len(header)}.")
    grid = np.array([cells for _, cells in rows[1:]], dtype=object)
    points = {i: found for i, cell in enumerate(header) if (found := _POSITION.fullmatch(cell))}
    values = np.column_stack([_numbers(grid[:, i], header[i], origins) for i in points])
    table = _facts({h: grid[:, i] for i, h in enumerate(header) if h and i not in points})
    if "sample" not in table:
        table["sample"] = [f"{path.stem}-{number}" for number, _ in rows[1:]]
    units = {unit_named(found[2]) for found in points.values() if found[2]}
    units |= set(map(unit_named, table.pop("unit").dropna())) if "unit" in table else set()
    signals = set(table.pop("signal").dropna()) if "signal" in table else set()
    for labels in (units, signals):
        if len(labels) > 1:
            raise OvertoneError(f"{path} mixes {listed(sorted(labels))}. Save them separately.")
    axis = np.array([float(found[1].replace(",", ".")) for found in points.values()])
    unit, signal = next(iter(units), None), next(iter(signals), None)
    return Spectra(values, axis, table, unit, signal, origins, (str(path),))


def _number(cell: str) -> float:
    return np.nan if cell.strip().casefold() in _MISSING else float(cell.replace(",", "."))


def _numbers(cells: np.ndarray, header: str, origins: np.ndarray) -> list[float]:
    numbers = []
    for cell, origin in zip(cells, origins, strict=True):
        try:
            numbers.append(_number(cell))
        except ValueError:
            raise OvertoneError(f'{origin}: "{cell}" at {header} is not a number.') from None
    return numbers


def _facts(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pd.DataFrame()
    for header, cells in columns.items():
        name = header.casefold() if header.casefold() in ("sample", "unit", "signal") else header
        table[name] = [None if c.strip().casefold() in _MISSING else c.strip() for c in cells]
        if name != "sample":
            try:
                table[name] = [_number(cell) for cell in cells]
            except ValueError:
                continue
    return table
