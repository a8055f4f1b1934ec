"""A watch's output, and what it already holds.

A spreadsheet may save it again at any time: with other separators, decimal marks, line ends and
encoding, with its rows sorted or some columns added, or as it was an hour ago.
New rows follow suit.
"""

import csv
import io
import locale
import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from overtone import windows
from overtone.data.cells import plain_text
from overtone.errors import OvertoneError, listed
from overtone.files import CHOOSE_ANOTHER, holds_anything, replacing, unwritten
from overtone.io.earlier import separator_of
from overtone.io.writing import csv_text
from overtone.notes import note

CHECKSUM_LENGTH = 17
OPTIONAL_COLUMNS = ("measured", "facts")  # a log of format 1 has neither


class _State(NamedTuple):
    written: int
    size: int


@dataclass(frozen=True)
class _Form:
    """How the file is written."""

    headers: list[str]
    separator: str = ","
    decimal: str = "."
    line_end: str = "\n"
    encoding: str = "utf-8"

    def encoded(self, table: pd.DataFrame, header: bool = False) -> bytes:
        cells = table.reindex(columns=self.headers).set_axis(range(len(self.headers)), axis=1)
        text = csv_text(table if header else cells, header, self.separator, self.decimal)
        return text.replace("\n", self.line_end).encode(self.encoding, "backslashreplace")


class Log:
    """Rows are known by their file and checksum, which a spreadsheet leaves as they are."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        self.path, self.columns, self.form = path, columns, _Form(columns)
        self.rows: dict[str, set[str]] = defaultdict(set)  # for each checksum, its files
        self.files: set[tuple[str, str]] = set()  # with their last row written: not read again
        self.seen: _State | None = None  # when it was last read or written
        self.sound, self.ending = 0, b""  # how many bytes to keep, and what their last row lacks
        self.moved: dict[str, set[str]] = {}  # the rows of a log that was moved away meanwhile
        self.lost = False
        self._catch_up()
        with suppress(PermissionError):  # while a spreadsheet has it open, the first row mends it
            self._append(b"")

    def had(self, name: str, written: str) -> bool:
        return (_one_line(name), written) in self.files

    def has_lost_rows(self) -> bool:
        """Whether, since this was last asked, it was saved over with rows missing."""
        with suppress(OvertoneError, OSError):  # the next row says what is wrong
            self._catch_up()
        lost, self.lost = self.lost, False
        return lost

    def add(self, table: pd.DataFrame) -> None:
        """Appends the rows that are new."""
        table = table.reindex(columns=[*self.columns, "day checksum"]).map(_one_line)
        keys = list(zip(table["file"], table["checksum"], table.pop("day checksum"), strict=True))
        try:
            self._catch_up()
            new = table[[not (self._holds(n, own) or self._holds(n, day)) for n, own, day in keys]]
            if len(new):
                self._append(self.form.encoded(new))
        except OSError as error:
            raise OvertoneError(unwritten(self.path, error)) from error
        for name, checksum in zip(new["file"], new["checksum"], strict=True):
            self.rows[checksum].add(name)
        for sample, flag in zip(new["sample"], new["flag"], strict=True):
            if flag:
                note(f"{sample}: {flag}")

    def _holds(self, name: str, checksum: str) -> bool:
        names = self.rows.get(checksum, set()) | self.moved.get(checksum, set())
        if name in names or name.isascii():
            return name in names
        # A code page turns the letters that it lacks into others, or into question marks.
        alike = "".join(re.escape(sign) if sign.isascii() else ".{1,10}" for sign in name)
        spoilt = (one for one in names if one.isascii() or self.form.encoding != "utf-8")
        return any(re.fullmatch(alike, one) for one in spoilt)

    def _catch_up(self) -> None:
        """Reads the file if another program has written it. One moved away is begun again."""
        if not holds_anything(self.path):
            for checksum, names in self.rows.items():
                self.moved.setdefault(checksum, set()).update(names)
            self.form, self.seen, self.rows = _Form(self.columns), None, defaultdict(set)
        elif (state := _state(self.path.stat())) != self.seen:
            if self.seen is None:  # a spreadsheet moves it away for a moment, in saving it
                self.rows, self.moved = defaultdict(set, self.moved), {}
            self._read(self.path.read_bytes())
            self.seen = state

    def _read(self, content: bytes) -> None:
        form, rows = self._parsed(content)
        self.form, self.sound, self.ending = form, len(content), b""
        if not content.endswith((b"\n", b"\r")):
            start = max(map(content.rfind, b"\r\n")) + 1
            if not start or (rows and rows[-1]["checksum"].encode() in content[start:]):
                self.ending = form.line_end.encode()
            else:
                self.sound = start  # a kill cut this row short
        earlier, self.rows, self.files = self.rows, defaultdict(set), set()
        for row in rows:
            self.rows[row["checksum"]].add(plain_text(row["file"]))
            if re.fullmatch(r"(\d+) of \1", row["row"]):
                self.files.add((plain_text(row["file"]), row["written"]))
        if earlier.keys() - self.rows.keys():
            self.lost, self.files = True, set()

    def _parsed(self, content: bytes) -> tuple[_Form, list[dict[str, str]]]:
        """Its form, and the rows that are whole."""
        if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise OvertoneError(
                f"{self.path} was saved as Unicode text (UTF-16), to which a watch cannot add. "
                "Save it as CSV."
            )
        encoding = _encoding_of(content)
        text = content.removeprefix(BOM_UTF8).decode(encoding, "replace")
        top, line_end, *_ = [*re.split(r"(\r\n|\r|\n)", text, maxsplit=1), "\n"]
        separator, lines = separator_of(top), []
        with suppress(csv.Error):
            lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        headers = [plain_text(cell) for cell in lines[0]] if lines else []
        needed = [name for name in self.columns if name in headers or name not in OPTIONAL_COLUMNS]
        if lacking := [name for name in needed if name not in headers]:
            raise OvertoneError(
                f"{self.path} exists, and has other columns than this watch writes: it "
                f"lacks {listed(lacking)}, as after a model or an option is added. It is left as "
                f"it is. {CHOOSE_ANOTHER} The new one gets rows for all the files that are still "
                "in the folder."
            )
        places = {name: headers.index(name) for name in needed}
        whole = (line for line in lines[1:] if len(line) > max(places.values()))
        rows = [{name: line[place] for name, place in places.items()} for line in whole]
        rows = [row for row in rows if len(row["checksum"]) == CHECKSUM_LENGTH]
        numbers = "".join(row["distance"] for row in rows)
        has_commas = "," in numbers or (separator == ";" and "." not in numbers)
        # A second column of one name is the user's own, and stays empty.
        headers = [name if places.get(name) == at else "" for at, name in enumerate(headers)]
        return _Form(headers, separator, "," if has_commas else ".", line_end, encoding), rows

    def _append(self, rows: bytes) -> None:
        if self.seen is None:
            self._rewrite(self.form.encoded(pd.DataFrame(columns=self.columns), header=True))
        if self.form.encoding == "utf-8" and not rows.isascii() and not self._is_marked():
            self._rewrite(self.path.read_bytes()[: self.sound] + self.ending, marked=True)
        with self.path.open("ab", buffering=0) as file:
            if self.seen and file.tell() != self.seen.size:
                raise OvertoneError(f"Another program is writing {self.path}.")
            if file.tell() > self.sound:
                file.truncate(self.sound)
            try:
                unsent = self.ending + rows
                while unsent:
                    unsent = unsent[file.write(unsent) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(self.sound)  # a full disk may have taken half a row
                raise
            self._now_holds(os.fstat(file.fileno()))

    def _is_marked(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(len(BOM_UTF8)) == BOM_UTF8

    def _rewrite(self, content: bytes, marked: bool = False) -> None:
        """Without the mark of UTF-8, Excel garbles all but ASCII."""
        content = BOM_UTF8 + content if marked or not content.isascii() else content
        with replacing(self.path) as draft:
            draft.write_bytes(content)
            status = draft.stat()
        self._now_holds(status)

    def _now_holds(self, status: os.stat_result) -> None:
        self.sound, self.ending, self.seen = status.st_size, b"", _state(status)


def _state(status: os.stat_result) -> _State:
    return _State(status.st_mtime_ns, status.st_size)


def _encoding_of(content: bytes) -> str:
    """Excel saves plain CSV in the code page of its computer."""
    try:
        if not content.startswith(BOM_UTF8):
            content[: content.rfind(b"\n") + 1 or None].decode()  # a kill may have cut a letter
    except UnicodeDecodeError:
        return locale.getencoding() if windows.ACTIVE else "cp1252"
    return "utf-8"


def _one_line(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return " ".join(cell.splitlines()).encode(errors="backslashreplace").decode()
