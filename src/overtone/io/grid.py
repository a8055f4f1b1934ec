"""A table in text, a workbook or Parquet as numbered rows of cells, however it was saved."""

import csv
import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any

from overtone.data.cells import NUMBER, decimal_mark
from overtone.errors import OvertoneError
from overtone.io.limits import check_limit
from overtone.io.records import json_rows, parquet_rows
from overtone.io.text import CONTENT, Numbered, Row, encoding_of, text_rows, whole_lines
from overtone.io.workbook import worksheets

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JOINER = "\x01"  # between cells that did not come from a line of text
_HEAD_ROWS, _HEAD_CHARACTERS = 400, 10**6
_OF_THE_SYSTEM = (errno.EACCES, errno.EPERM, errno.EIO, errno.ENOENT, errno.ENOSPC, errno.EBUSY)
_START_OF_A_STREAM = 2**20  # bytes


@dataclass
class Grid:
    """The rows that hold anything. The first ones are at hand, and the rest can be read once."""

    path: Path
    head: list[Row]
    rest: Iterator[Numbered] = field(default_factory=lambda: iter(()))
    separator: str = JOINER
    sheet: str = ""
    across: str = "row"  # what messages call a row, which after transposing is a column
    assumed: str = ""  # the encoding, if the user named none

    def __iter__(self) -> Iterator[Row]:
        return chain(self.head, starmap(Row, self.rest))

    def __str__(self) -> str:
        return self._name

    @cached_property
    def _name(self) -> str:
        return f'{self.path}, sheet "{self.sheet}"' if self.sheet else str(self.path)

    def place(self, number: int) -> str:
        return f"{self._name}, {self.across} {number}"

    def places(self, numbers: Iterable[int]) -> list[str]:
        start = f"{self._name}, {self.across} "
        return [f"{start}{number}" for number in numbers]

    def cells(self, row: Row) -> list[str]:
        """Stripped, and without the empty ones at the end."""
        cells = _split(row.line, self.separator)
        while cells and not cells[-1]:
            cells.pop()
        return cells

    @cached_property
    def mark(self) -> str:
        """The decimal mark, or "" if nothing shows it."""
        if self.separator == JOINER:
            return "."
        cells = _first_cells(self)
        commas = self.separator == ";" and not any("." in c and NUMBER.fullmatch(c) for c in cells)
        return decimal_mark(cells) or ("," if commas else "")


@contextmanager
def reading_as(path: Path, kind: str) -> Iterator[None]:
    """Turns whatever a library raises into one plain message."""
    try:
        yield
    except (OvertoneError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        if isinstance(error, OSError) and error.errno in _OF_THE_SYSTEM:
            raise OvertoneError(
                f"{path} cannot be opened: {os.strerror(error.errno).lower()}. Close any program "
                "that holds it, and check the disk and your right to read it."
            ) from error
        raise OvertoneError(
            f"{path} cannot be read as {kind}: it is cut short, or of a kind that Overtone does "
            "not know. Copy it again, or export it as CSV."
        ) from error


def check_file(path: Path, *, or_folder: bool = False) -> None:
    """Refuses a path that leads to nothing."""
    if not (path.is_file() or (or_folder and path.is_dir())):
        raise OvertoneError(
            f"{path}: there is no such {'file or folder' if or_folder else 'file'}."
        )


def grids(path: Path, encoding: str | None = None, *, in_pieces: bool = False) -> list[Grid]:
    """One for a table, or one for each visible worksheet that holds anything."""
    check_file(path)
    with reading_as(path, "a table"), path.open("rb") as file:
        start, size = file.read(4), path.stat().st_size
        if not in_pieces:
            check_limit(path, size, "bytes")
        if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            found = [_worksheet(path, name, rows) for name, rows in worksheets(path)]
        elif start == b"PAR1":
            found = [_streamed(path, _rows(parquet_rows(path)), "Parquet")]
        elif path.suffix.lower() == ".json":
            found = [_streamed(path, _rows(json_rows(path)), "JSON")]
        else:
            found = [
                _text(path, encoding, min(size + 1, _START_OF_A_STREAM) if in_pieces else size + 1)
            ]
    if not any(grid.head for grid in found):
        raise OvertoneError(f"{path} is empty.")
    return [grid for grid in found if grid.head]


def joined(number: int, cells: Iterable[str]) -> Row:
    return Row(number, JOINER.join(cells) + "\n")


def _worksheet(path: Path, name: str, table: list[list[Any]]) -> Grid:
    grid = Grid(path, list(_rows(table)), sheet=name)
    if decimal_mark(_first_cells(grid)) == ",":
        # Most numbers were kept as text, so the others are spelled as those are.
        spelled = (
            [f"{cell:.15g}".replace(".", ",") if type(cell) is float else cell for cell in cells]
            for cells in table
        )
        grid.head, grid.mark = list(_rows(spelled)), ","
    return grid


def _rows(table: Iterable[Sequence[Any]]) -> Iterator[Row]:
    for number, cells in enumerate(table, start=1):
        texts = [repr(c).removesuffix(".0") if type(c) is float else _as_typed(c) for c in cells]
        if CONTENT.search((row := joined(number, texts)).line):
            yield row


def _as_typed(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(getattr(cell, "value", cell))  # an error has a value


def _streamed(path: Path, rows: Iterator[Numbered], kind: str) -> Grid:
    def guarded() -> Iterator[Numbered]:
        with reading_as(path, kind):
            yield from rows

    rest, head, size = guarded(), list[Row](), 0
    for row in starmap(Row, islice(rest, _HEAD_ROWS)):
        head.append(row)
        size += len(row.line)
        if size > _HEAD_CHARACTERS and len(head) > 30:
            break
    return Grid(path, head, rest)


def _text(path: Path, given: str | None, glance: int) -> Grid:
    encoding = encoding_of(whole_lines(path, glance), given)
    grid = _streamed(path, text_rows(path, encoding), "text")
    lines = _glimpse(grid.head)
    grid.separator = max("\t;|, ", key=lambda sign: _fit(lines, sign))
    grid.assumed = "" if given else encoding
    return grid


def _split(line: str, separator: str) -> list[str]:
    if '"' in line and separator != JOINER:
        line = line.strip() if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # quotes that make no sense with this separator
            cells = [line]
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def _glimpse(head: list[Row]) -> list[str]:
    """Enough of the first rows to see how they are written, without the titles' weight."""
    return [row.line[:600] for row in head[:-12][:6] + head[-12:]]


def _first_cells(grid: Grid) -> list[str]:
    return [cell for line in _glimpse(grid.head) for cell in _split(line, grid.separator)]


def _fit(lines: list[str], separator: str) -> float:
    """The right separator splits most lines, and leaves their numbers whole."""
    score = 0.0
    for line in lines:
        cells = _split(line, separator) if separator in line else []
        whole = [cell for cell in cells if NUMBER.fullmatch(cell)]
        if len(cells) < 2:
            continue
        if separator != " ":
            score += 2 + sum(map(len, whole))
        elif len(whole) > 1 and not any(sign in line for sign in "\t;|"):
            score += sum(map(len, whole))
        else:  # spaces also stand within names
            score += 0.1
    return score
