"""A text file as numbered lines."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from overtone.errors import OvertoneError
from overtone.io.limits import LIMITS, check_limit

CONTENT = re.compile(r'[^\s,;|"\x01\x1a\ufeff]')
_BLOCK = 2**18  # bytes
WESTERN = "cp1252"
NAME_THE_ENCODING = "save it as CSV in UTF-8, or name its encoding, such as `--encoding gbk`."
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|])"(?:[^"]|"")*+\Z')
_CLOSED_QUOTE = re.compile(r'(?:^|(?<=[,;\t| ]))"(?:[^"]|"")*+"')
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]")
_ZEROED = re.compile(r"^(?=.*\d)[-+.,;|\deE\s]*\0\0|[\d.,;]\0\0+[\d.]")
Numbered = tuple[int, str]  # a `Row` that is quicker to make, for a table's many


class Row(NamedTuple):
    """Rows stay as lines until their cells are needed, so that a large table is split in C."""

    number: int
    line: str


def encoding_of(content: bytes, given: str | None) -> str:
    """That of a byte-order mark, or the given one, or else UTF-8 or Windows-1252."""
    if content.isascii():  # importing the library takes longer than reading most files
        return given or "utf-8"
    from bs4.dammit import UnicodeDammit

    tried = [given] if given else ["utf-8", WESTERN]
    # Latin-1 takes any bytes, which keeps the library from guessing.
    found = UnicodeDammit(content, user_encodings=[*tried, "latin-1"]).original_encoding
    return tried[0] if found in (None, "latin-1") else str(found)


def whole_lines(path: Path, most: int) -> bytes:
    """The file's first bytes, up to the end of a line in UTF-8 and in UTF-16 alike.

    None are kept of plain ASCII, since holding a large table costs a tenth of parsing it.
    """
    with path.open("rb") as file:
        if all(file.read(_BLOCK).isascii() for _ in range(0, most, _BLOCK)):
            return b""
        file.seek(0)
        start = file.read(most)
    return start if len(start) < most else start[: (start.rfind(b"\n") + 1) // 2 * 2]


def text_rows(path: Path, encoding: str) -> Iterator[Numbered]:
    """Numbered as a spreadsheet would: a line break within quotes starts no row."""
    longest = LIMITS["characters in a row"]
    try:
        with path.open(encoding=encoding, buffering=_BLOCK) as file:
            # Each read lets another thread in, and waiting for its turn again takes far longer.
            file._CHUNK_SIZE = _BLOCK  # type: ignore[attr-defined]
            lines = iter(partial(file.readline, longest + 1), "")
            for number, line in enumerate(lines, start=1):
                if len(line) > longest:
                    check_limit(path, len(line), "characters in a row")
                if "\0" in line:
                    line = _unpadded(path, number, line)
                if '"' in line:
                    line = _with_quotes_closed(path, number, line.lstrip("\ufeff"), lines)
                if line[:1].isalnum():
                    yield number, line
                elif CONTENT.search(line):
                    yield number, line.lstrip("\ufeff")
    except UnicodeError:
        raise _no_text(path) from None


def _no_text(path: Path) -> OvertoneError:
    return OvertoneError(
        f"{path} is neither a known instrument file nor text in the expected encoding. From an "
        f"instrument, export JCAMP-DX or CSV. If it is a table, {NAME_THE_ENCODING}"
    )


def _unpadded(path: Path, number: int, line: str) -> str:
    """Instruments pad names and the file's end with NUL. Among numbers, it stands for lost ones."""
    if _BINARY.search(line):
        raise _no_text(path)
    if _ZEROED.search(line.rstrip("\0")):
        raise OvertoneError(
            f"{path}, row {number} is damaged: empty bytes stand among its numbers. Copy it again."
        )
    return line.replace("\0", "")


def _with_quotes_closed(path: Path, number: int, line: str, lines: Iterator[str]) -> str:
    while line.count('"') % 2 and _OPEN_QUOTE.search(_CLOSED_QUOTE.sub("", line)):
        more = next(lines, "")
        if not more or line.count("\n") > 100:
            raise OvertoneError(f"{path}, row {number}: a quotation mark is never closed.")
        line += more
    return line
