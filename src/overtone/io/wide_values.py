"""The cells of a wide table's rows as numbers, by the fastest route that is safe for them."""

import csv
import io
import re
import warnings
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import numbers, why_no_number
from overtone.errors import OvertoneError
from overtone.io.grid import JOINER, Grid, Row
from overtone.io.table import SUMMARY
from overtone.parallel import spread

_CELLS_WORTH_PANDAS, _CELLS_IN_A_BLOCK, _BYTES_WORTH_ONE_CALL = 20_000, 2_500_000, 2**20
NO_SAMPLE = re.compile(rf"{SUMMARY.pattern}|\W*units?\W*", re.I)
Parsed = tuple[Floats, list[list[str]]]  # the values, and the cells of each other column


def parse_plain_file(
    grid: Grid, first: Row, header: list[str], points: list[int], others: list[int]
) -> Parsed | None:
    """The whole of a large file in one call, if every row from `first` on is a sound spectrum."""
    if grid.separator in (JOINER, " ") or grid.path.stat().st_size < _BYTES_WORTH_ONE_CALL:
        return None
    parsed = _by_pandas(
        grid, grid.path, points, others, skiprows=first.number - 1, skip_blank_lines=False
    )
    if parsed is None or any(map(NO_SAMPLE.fullmatch, parsed[1][0] if others else ())):
        return None
    values, columns = parsed
    expected = _cell_by_cell(grid, [first], header, points, others)
    starts_right = np.allclose(values[:1], expected[0]) and [c[:1] for c in columns] == expected[1]
    # A second header would pass for a spectrum.
    axis = numbers([header[index] for index in points], grid.mark)[0]
    repeats = (values[:, 0] == axis[0]).any() or (others and header[others[0]] in columns[0])
    return parsed if starts_right and not repeats else None


def parse_rows(
    grid: Grid, chunk: list[Row], header: list[str], points: list[int], others: list[int]
) -> Parsed:
    """pandas lets go of the interpreter while it parses, so a large table uses every core."""
    size = max(1, _CELLS_IN_A_BLOCK // len(header))
    values = np.empty((len(chunk), len(points)))

    def fill(start: int) -> list[list[str]]:
        block = slice(start, start + size)
        values[block], columns = _parse(grid, chunk[block], header, points, others)
        return columns

    if len(chunk) <= size:
        return values, fill(0)
    blocks = spread(fill, range(0, len(chunk), size))
    return values, [list(chain(*column)) for column in zip(*blocks, strict=True)]


def _parse(
    grid: Grid, chunk: list[Row], header: list[str], points: list[int], others: list[int]
) -> Parsed:
    if len(chunk) * len(header) > _CELLS_WORTH_PANDAS and grid.separator != " ":
        text = io.BytesIO("".join([row.line for row in chunk]).encode())
        parsed = _by_pandas(grid, text, points, others, low_memory=False)
        if parsed and len(parsed[0]) == len(chunk):
            return parsed
    return _cell_by_cell(grid, chunk, header, points, others)


def _by_pandas(
    grid: Grid, source: Any, points: list[int], others: list[int], **options: Any
) -> Parsed | None:
    """None if anything is unusual."""
    with suppress(ValueError, KeyError), warnings.catch_warnings(action="ignore"):
        frame = pd.read_csv(
            source,
            sep=grid.separator,
            header=None,
            decimal=grid.mark or ".",
            converters=dict.fromkeys(others, str.strip),
            na_filter=False,
            compression=None,
            quoting=csv.QUOTE_NONE if grid.separator == JOINER else csv.QUOTE_MINIMAL,
            **options,
        )
        # Columns beyond the header's are those that a separator at each line's end leaves.
        spare = frame.iloc[:, len(points) + len(others) :]
        spectra = frame.iloc[:, points[0] : points[-1] + 1]
        spectra = spectra if spectra.shape[1] == len(points) else frame[points]
        if all(dtype.kind in "fi" for dtype in set(spectra.dtypes)) and (spare == "").all(
            axis=None
        ):
            texts = [list(map(str, frame[index].tolist())) for index in others]
            # A quotation mark after a space is one that pandas has not understood.
            if not any(text.startswith('"') for column in texts for text in column):
                return spectra.to_numpy(dtype=float), texts
    return None


def _cell_by_cell(
    grid: Grid, chunk: list[Row], header: list[str], points: list[int], others: list[int]
) -> Parsed:
    values, columns = np.empty((len(chunk), len(points))), [list[str]() for _ in others]
    for line, row in enumerate(chunk):
        cells = grid.cells(row)
        cells += [""] * (len(header) - len(cells))
        values[line], words = numbers([cells[index] for index in points], grid.mark)
        if words.any():
            cell, at = (texts[points[words.argmax()]] for texts in (cells, header))
            raise OvertoneError(
                f'{grid.place(row)}: "{cell}" at {at} {why_no_number(cell)}. Mend it.'
            )
        for column, index in zip(columns, others, strict=True):
            column.append(cells[index])
    return values, columns
