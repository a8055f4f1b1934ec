"""A text file or a worksheet as numbered rows of cells, whatever way it was saved."""

import csv
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from overtone.data.cells import NUMBER, decimal_mark
from overtone.errors import OvertoneError
from overtone.io.limits import LIMITS, check_limit

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JOINER = "\x01"  # between cells that did not come from a line of text
_HEAD_ROWS, _HEAD_CHARACTERS = 400, 10**6
_CONTENT = re.compile(r'[^\s,;|"\x01\x1a\ufeff]')
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|])"(?:[^"]|"")*+\Z')
_CLOSED_QUOTE = re.compile(r'(?:^|(?<=[,;\t| ]))"(?:[^"]|"")*+"')


class Row(NamedTuple):
    """Rows stay as lines until their cells are needed, so that a large table is split in C."""

    number: int
    line: str


@dataclass
class Grid:
    """The rows that hold anything. The first ones are at hand, and the rest can be read once."""

    path: Path
    head: list[Row]
    rest: Iterator[Row] = field(default_factory=lambda: iter(()))
    separator: str = JOINER
    sheet: str = ""
    across: str = "row"  # what messages call a row, which after transposing is a column

    def __iter__(self) -> Iterator[Row]:
        return chain(self.head, self.rest)

    def __str__(self) -> str:
        return self._name

    @cached_property
    def _name(self) -> str:
        return f'{self.path}, sheet "{self.sheet}"' if self.sheet else str(self.path)

    def place(self, number: int) -> str:
        return f"{self._name}, {self.across} {number}"

    def cells(self, row: Row) -> list[str]:
        """Stripped, and without the empty ones at the end."""
        cells = _split(row.line, self.separator)
        while cells and not cells[-1]:
            cells.pop()
        return cells

    @cached_property
    def mark(self) -> str:
        """The decimal mark, or "" if nothing shows it."""
        if self.sheet:
            return "."
        cells = [cell for line in _glimpse(self.head) for cell in _split(line, self.separator)]
        commas = self.separator == ";" and not any("." in c and NUMBER.fullmatch(c) for c in cells)
        return decimal_mark(cells) or ("," if commas else "")


@contextmanager
def reading_as(path: Path, kind: str) -> Iterator[None]:
    """Turns whatever a library raises on a damaged file into one plain message."""
    try:
        yield
    except (OvertoneError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise OvertoneError(
            f"{path} cannot be read as {kind}: it may be cut short or damaged "
            f"({str(error)[:200] or type(error).__name__}). Copy or export it again."
        ) from error


def check_file(path: Path, *, or_folder: bool = False) -> None:
    """Refuses a path that leads to nothing."""
    if not (path.is_file() or (or_folder and path.is_dir())):
        raise OvertoneError(
            f"{path}: there is no such {'file or folder' if or_folder else 'file'}."
        )


def grids(path: Path, head_rows: int = _HEAD_ROWS) -> list[Grid]:
    """One for a text file, or one for each visible worksheet that holds anything."""
    check_file(path)
    with reading_as(path, "a table"), path.open("rb") as file:
        is_workbook = file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
        found = list(_worksheets(path)) if is_workbook else [_text(path, head_rows)]
    if not any(grid.head for grid in found):
        raise OvertoneError(f"{path} is empty.")
    return [grid for grid in found if grid.head]


def joined(number: int, cells: Iterable[str]) -> Row:
    return Row(number, JOINER.join(cells) + "\n")


def _text(path: Path, head_rows: int) -> Grid:
    rows, head, size = _lines(path), list[Row](), 0
    for row in islice(rows, head_rows):
        head.append(row)
        size += len(row.line)
        if size > _HEAD_CHARACTERS and len(head) > 30:
            break
    lines = _glimpse(head)
    return Grid(path, head, rows, max("\t;|, ", key=lambda sign: _fit(lines, sign)))


def _encoding(path: Path) -> str:
    """Judged on the first stretch of the file that is not plain ASCII."""
    with path.open("rb") as file:
        while (block := file.read(2**16)) and block.isascii() and b"\0" not in block:
            pass
        if not block:
            return "ascii"
        wide = b"\0" in block
        block += b"" if wide else file.readline(2**20)
    from charset_normalizer import from_bytes

    known = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp1252"]
    best = from_bytes(block, cp_isolation=known, threshold=1, preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        raise OvertoneError(
            f"{path} is neither text nor a known instrument file, or it is damaged. "
            "Export it as JCAMP-DX, or as CSV in UTF-8."
        )
    return best.encoding


def _lines(path: Path) -> Iterator[Row]:
    """Numbered as a spreadsheet would: a line break within quotes starts no row."""
    with reading_as(path, "text"), path.open(encoding=_encoding(path)) as file:
        longest = LIMITS["characters in a row"]
        lines = iter(partial(file.readline, longest + 1), "")
        for number, line in enumerate(lines, start=1):
            if len(line) > longest:
                check_limit(path, len(line), "characters in a row")
            line = line.lstrip("\ufeff")
            while '"' in line and line.count('"') % 2 and _is_open(line):
                more = next(lines, "")
                if not more or line.count("\n") > 100:
                    raise OvertoneError(f"{path}, row {number}: a quotation mark is never closed.")
                line += more
            if line[:1].isalnum() or _CONTENT.search(line):
                yield Row(number, line)


def _is_open(line: str) -> bool:
    return bool(_OPEN_QUOTE.search(_CLOSED_QUOTE.sub("", line)))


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


def _worksheets(path: Path) -> Iterator[Grid]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        _check_archive(path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=path.suffix.lower() != ".ods")
        table = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for below in table[top + 1 : bottom + 1]:  # a name merged over its repeats
                if left < len(below) and (left == 0 or isinstance(table[top][left], str)):
                    below[left] = table[top][left]
        rows = (joined(number, map(_shown, cells)) for number, cells in enumerate(table, start=1))
        yield Grid(path, [row for row in rows if _CONTENT.search(row.line)], sheet=about.name)


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_limit(path, sum(part.file_size for part in archive.infolist()), "unpacked bytes")
        for name in archive.namelist():
            with archive.open(name) as part:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2000))
            if span:  # the library fills the whole rectangle, however few cells are in use
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(span[1])))
                check_limit(path, columns * int(span[2]), "cells")


def _shown(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
