"""The rows below a wide table's header, parsed a block at a time."""

import csv
import io
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice, repeat, starmap
from operator import contains, itemgetter, methodcaller
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import NUMBER, measured_numbers
from overtone.data.headers import is_name
from overtone.errors import OvertoneError, counted, listed
from overtone.io.grid import JOINER, Grid
from overtone.io.table import IF_CUT, MEND_ROW, SUMMARY, no_number, uneven_row
from overtone.io.text import Numbered, Row
from overtone.notes import note
from overtone.parallel import spread

_CELLS_IN_A_BLOCK = 250_000  # so that a block stays in the processor's cache
_BLOCKS_AT_A_TIME = 64
_NO_SAMPLE = re.compile(rf"{SUMMARY.pattern}|\W*units?\W*", re.I)
_ANY_NO_SAMPLE = re.compile(rf"\n(?:{_NO_SAMPLE.pattern})\n")  # in lower case


class RowBlock(NamedTuple):
    """Spectra, the numbers of their rows, and the cells of each other column."""

    values: Floats
    rows: list[int]
    facts: list[list[str]]


class WideRows:
    """Takes the spectra from a table. No other row is passed over without a word."""

    def __init__(self, grid: Grid, line: int, header: list[str], points: list[int]) -> None:
        self.grid, self.top, self.header, self.points = grid, grid.head[line], header, points
        self.others = sorted(set(range(len(header))) - set(points))
        self.quoting: Literal[0, 3] = (
            csv.QUOTE_NONE if grid.separator == JOINER else csv.QUOTE_MINIMAL
        )
        self.below = grid.head[line + 1 :]
        self.rest = chain(self.below, grid.rest)
        self.has_percent_signs = False  # in the spectra, which then are read as fractions
        self.has_begun = self.is_at_end = False
        self.skipped: list[int] = []
        self.lacking: Row | None = None  # a name with no spectrum, which only a footer may be

    def next_cells(self) -> list[str]:
        """Of the first row that is left, before any are taken."""
        return self.grid.cells(self.below[0]) if self.below else []

    def skip_row(self) -> None:
        """Drops that row."""
        del self.below[0]

    def take(self, count: int | None) -> RowBlock | None:
        """The next `count` spectra, or all of them. None at the table's end."""
        size = max(1, _CELLS_IN_A_BLOCK // len(self.header))
        blocks, taken = list[RowBlock](), 0
        while taken != count and not self.is_at_end:
            # Most tables fit in the first block, which needs no threads.
            most = size * _BLOCKS_AT_A_TIME if self.has_begun else size
            self.has_begun = True
            for found in self._next_blocks(min(most, count - taken) if count else most, size):
                blocks.append(self._settled(found))
                taken += len(blocks[-1].rows)
        if self.skipped and taken != count:
            some, which = counted(len(self.skipped), self.grid.across), listed(self.skipped)
            note(f"{self.grid}: left out {some} with no spectrum of a sample: {which}.")
            self.skipped = []
        if not taken:
            return None
        values, places, facts = zip(*blocks, strict=True)
        columns = [list(chain(*pieces)) for pieces in zip(*facts, strict=True)]
        return RowBlock(np.concatenate(values), list(chain(*places)), columns)

    def _next_blocks(self, count: int, size: int) -> list[RowBlock | list[Numbered]]:
        """In order: each block parsed or, if it is not plain, its rows.

        pandas lets go of the interpreter while it parses, so another thread reads meanwhile.
        """
        lock, found = Lock(), dict[int, RowBlock | list[Numbered]]()

        def read(wanted: int) -> None:
            with lock:
                rows = list(islice(self.rest, wanted))
                self.is_at_end |= len(rows) < wanted
            if rows:
                found[rows[0][0]] = self._at_once(rows) or rows

        if count > size:
            spread(read, [min(size, count - start) for start in range(0, count, size)])
        else:
            read(count)
        return [found[number] for number in sorted(found)]

    def _settled(self, found: RowBlock | list[Numbered]) -> RowBlock:
        if not isinstance(found, RowBlock):
            return self._row_by_row(found)
        self._check_no_gap()
        return found

    def _check_no_gap(self) -> None:
        """A name with no spectrum was no footer, if a spectrum follows it."""
        if self.lacking:
            raise self._no_spectrum(self.lacking)

    def _at_once(self, rows: list[Numbered]) -> RowBlock | None:
        """What `_row_by_row` would give, if each row is plainly a spectrum. It refuses nothing."""
        lines, is_one_stretch = [line for _, line in rows], np.ptp(self.points) < len(self.points)
        if self.top.line in lines or self.grid.separator == " " or not is_one_stretch:
            return None
        with suppress(ValueError, csv.Error):
            spectra, facts = self._cut(lines)
            starts = facts[0] if self.points[0] else []
            if self.header[0] in starts or _ANY_NO_SAMPLE.search(
                "\n".join(["", *starts, ""]).lower()
            ):
                return None
            # As one long column, which pandas reads faster than many, and which needs no turning.
            # Each spectrum ends in infinity, which shows a row that is too long or too short.
            end = f"{self.grid.separator}inf{self.grid.separator}"
            cells = pd.read_csv(
                io.BytesIO(end.join([*spectra, ""]).encode()),
                header=None,
                sep="\x02",
                lineterminator=self.grid.separator,
                quoting=self.quoting,
                decimal=self.grid.mark or ".",
                dtype=float,
                na_filter=False,
                low_memory=False,
            ).to_numpy()
            values = cells.reshape(len(rows), len(self.points) + 1)
            if np.isinf(values[:, -1]).all():
                return RowBlock(values[:, :-1], list(map(itemgetter(0), rows)), facts)
        return None

    def _cut(self, lines: list[str]) -> tuple[list[str], list[list[str]]]:
        """Each line's spectrum as one text, and the other columns. ValueError if lines differ."""
        sign, first, inside = self.grid.separator, self.points[0], len(self.points) - 1
        if sign != JOINER and first and _has_quotes(lines):
            leading = re.compile("^" + rf'("[^"]*"|[^"{sign}]*+)[{sign}]' * first)
            _, *facts, spectra = _columns(lambda line: leading.split(line, 1), lines, first + 2)
            facts = [list(map(str.strip, column, repeat('"'))) for column in facts]
        else:
            *facts, spectra = _columns(methodcaller("split", sign, first), lines, first + 1)
        after = max(0, spectra[0].count(sign) - inside)
        if after and sign != JOINER and _has_quotes(spectra):
            cut = [text.rsplit(sign, max(0, text.count(sign) - inside))[0] for text in spectra]
            ends = [text[len(kept) :] for text, kept in zip(spectra, cut, strict=True)]
            table = csv.reader(ends, delimiter=sign, skipinitialspace=True)
            spectra, facts = cut, facts + list(map(list, zip(*table, strict=True)))[1:]
        elif after:
            spectra, *last = _columns(methodcaller("rsplit", sign, after), spectra, after + 1)
            facts += last
        facts = [list(map(str.strip, column)) for column in facts]
        facts, spare = facts[: len(self.others)], facts[len(self.others) :]
        if list(map(len, facts)) != [len(lines)] * len(self.others) or any(map(any, spare)):
            raise ValueError
        return spectra, facts

    def _row_by_row(self, rows: list[Numbered]) -> RowBlock:
        """Reads numbers in any usual spelling, and says where a fault is."""
        kept = [(row, cells) for row in starmap(Row, rows) if (cells := self._spectrum_cells(row))]
        values = np.empty((len(kept), len(self.points)))
        for line, (row, cells) in enumerate(kept):
            spectrum = [cells[index] for index in self.points]
            values[line], words = measured_numbers(spectrum, self.grid.mark)
            self.has_percent_signs |= spectrum[0].endswith("%")
            if words.any():
                index = self.points[words.argmax()]
                raise no_number(self.grid, row, cells[index], f" at {self.header[index]}")
        facts = [[cells[index] for _, cells in kept] for index in self.others]
        return RowBlock(values, [row.number for row, _ in kept], facts)

    def _spectrum_cells(self, row: Row) -> list[str] | None:
        """A cell for each header, or None if the row holds no spectrum."""
        grid, width, cells = self.grid, len(self.header), self.grid.cells(row) or [""]
        if row.line == self.top.line or (cells[0] == self.header[0] and is_name(cells[0])):
            if cells == grid.cells(self.top):
                return None  # exports that were pasted together
            raise OvertoneError(
                f"{grid.place(row.number)} starts another table. Save it on its own."
            )
        if self._is_passed_over(row, cells):
            self.skipped.append(row.number)
            return None
        ends_early = len(cells) <= self.points[-1] and (
            grid.separator == " " or self._is_short(row)
        )
        if len(cells) > width or ends_early:
            raise uneven_row(grid, row, self.header, MEND_ROW)
        self._check_no_gap()
        return cells + [""] * (width - len(cells))

    def _is_passed_over(self, row: Row, cells: list[str]) -> bool:
        """A summary, a remark, or what may be a footer."""
        filled = (i for i in self.points if i < len(cells) and _is_value(cells[i]))
        if _NO_SAMPLE.fullmatch(cells[0]):
            return True
        if re.match(r"[#*]|.*:$", cells[0]):
            return 2 * len(list(filled)) <= len(self.points)
        # No footer fills a wide table's row, as NaN at every point does.
        is_long = len(self.points) > 20 and len(row.line) > 2 * len(self.header) + 200
        is_full = row.line.count(self.grid.separator) == len(self.header) - 1
        if next(filled, None) is not None or (is_long and is_full):
            return False
        if cells[0]:
            self.lacking = self.lacking or row
            is_cut = not row.line.endswith("\n") and not re.search(r"[\s:]", cells[0])
            if is_cut and self._is_short(row):
                raise self._no_spectrum(self.lacking)
        return True

    def _is_short(self, row: Row) -> bool:
        return row.line.count(self.grid.separator) < len(self.header) - 1

    def _no_spectrum(self, row: Row) -> OvertoneError:
        place, across = self.grid.place(row.number), self.grid.across
        return OvertoneError(f"{place}: the spectrum is missing. Remove that {across}, {IF_CUT}")


def _has_quotes(lines: list[str]) -> bool:
    return any(map(contains, lines, repeat('"')))


def _columns(split: Callable[[str], list[str]], lines: list[str], width: int) -> list[list[str]]:
    """`split` gives at most `width` cells. ValueError if a line has fewer."""
    cells = list(chain.from_iterable(map(split, lines)))
    if len(cells) != width * len(lines):
        raise ValueError
    return [cells[start::width] for start in range(width)]


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.rstrip("% \xa0")))
