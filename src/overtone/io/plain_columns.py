"""A small text file that ends in plain columns of numbers, as folders hold by the thousand.

It refuses nothing. Whatever is in doubt is left to the reader of tables, which says where.
"""

import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic_core import from_json

from overtone.arrays import Floats
from overtone.data.cells import decimal_mark
from overtone.data.headers import position
from overtone.io.grid import Grid
from overtone.io.table import Line, split_block
from overtone.io.text import CONTENT, Row, encoding_of

_GLANCE, _MOST_BYTES, _MOST_COLUMNS, _FEWEST_ROWS = 2**16, 2**26, 12, 20
_LINE = rb" *[-+.\d][-+.,;\deE \t]{2,200}+\r?\n"
_START = re.compile(rb"^(%s)%s%s" % (_LINE, _LINE, _LINE), re.M)
_NO_DIGITS = bytes(range(256)).translate(None, b"0123456789")


class Top(NamedTuple):
    """All that the lines above the numbers depend on. A folder's files often share it."""

    content: bytes
    encoding: str | None
    separator: str
    width: int


class PlainFile(NamedTuple):
    top: Top
    body: bytes  # the lines of numbers, with decimal points


def plain_file(path: Path, encoding: str | None) -> PlainFile | None:
    """The file, split where its numbers start."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            content = file.read(_GLANCE).removeprefix(b"\xef\xbb\xbf")
            if not (start := _START.search(content, 0, _GLANCE // 4)):
                return None
            if more := file.read(1):
                if path.stat().st_size > _MOST_BYTES:
                    return None
                content += more + file.readall()
    except OSError:
        return None
    first = start[1].decode().strip()
    separator = "\t" if "\t" in first else ";" if ";" in first else "," if "," in first else " "
    body = content[start.start() :].rstrip(_NO_DIGITS)
    if content[start.start() + len(body) :].partition(b"\n")[0].strip(b"\r\t ,;"):
        return None  # the last number goes on, and no footer follows it
    if separator != "," and "," in first:
        if b"." in body or decimal_mark(start[0].decode().replace(";", " ").split()) != ",":
            return None
        body = body.replace(b",", b".")
    width = len(first.rstrip(separator).split(separator.strip(" ") or None))
    if not 1 < width <= _MOST_COLUMNS:
        return None
    return PlainFile(Top(content[: start.start()], encoding, separator, width), body)


def lines_above(top: Top) -> tuple[Grid, list[Line]] | None:
    """None if any of them might belong among the numbers."""
    with suppress(ValueError):  # which an OvertoneError is too
        text = top.content.decode(encoding_of(top.content, top.encoding))
        lines = enumerate(text.replace("\0", "").splitlines(keepends=True), start=1)
        rows = [Row(number, line) for number, line in lines if CONTENT.search(line)]
        grid = Grid(Path(), rows, separator=top.separator)
        above = [(row, cells) for row in rows if (cells := grid.cells(row))]
        if "\0" in text and re.search(r"^[-+.,;\d \t]*\0\0", text, re.M):
            return None
        # Only a line that starts or ends with a number can be a point, whole or broken.
        ends = [cells[0] for _, cells in above] + [cells[-1] for _, cells in above[-1:]]
        points = [(Row(0, ""), ["1"] * top.width)] * 3
        if not any(map(_has_number, ends)) or split_block(grid, above + points)[0] == above:
            return grid, above
    return None


def _has_number(cell: str) -> bool:
    return cell[:1].isdigit() or bool(position(cell))


def plain_values(file: PlainFile) -> Floats | None:
    """A row for each line, if all are whole and finite."""
    separator, width = file.top.separator, file.top.width
    try:
        values = _as_json(file.body, separator.encode(), width)
    except ValueError:
        try:
            lines = [line.rstrip(separator) for line in file.body.decode("ascii").splitlines()]
            values = np.loadtxt(lines, comments=None, delimiter=separator.strip(" ") or None)
        except ValueError:
            return None
    is_whole = len(values) >= _FEWEST_ROWS and values.shape[1:] == (width,)
    return values if is_whole and np.isfinite(values).all() else None


def _as_json(body: bytes, separator: bytes, width: int) -> Floats:
    """Twice as fast as NumPy or pandas on so little, and exact. It knows no `+1` and no `.5`."""
    skeleton = body.translate(None, b"0123456789.+-eE\r ".replace(separator, b"")) + b"\n"
    rows = len(skeleton) // width
    if skeleton != (separator * (width - 1) + b"\n") * rows:
        raise ValueError
    with_commas = body if separator == b"," else body.replace(separator, b",")
    cells = from_json(b"[%s]" % with_commas.replace(b"\n", b","))
    values = np.empty((rows, width))
    try:
        struct.pack_into(f"{values.size}d", values.data, 0, *cells)
    except struct.error:  # a whole number past the range of floats
        raise ValueError from None
    return values
