"""A JCAMP-DX file as blocks of labelled records, and the points that a block holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.errors import OvertoneError
from overtone.io.jcamp_numbers import Ordinates, ordinates, spellings_of
from overtone.io.limits import check_limit
from overtone.io.stored import damaged, stored_text

OWN = "$OVERTONE"  # the record for what the standard has no place for
_LABEL = re.compile(rb"\n[ \t]*##([^=\n]*)=?")
_NUMBER = re.compile(rb"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_TABLES = ("XYDATA", "XYPOINTS", "DATATABLE")
_OF_A_TABLE = re.compile(r"XYDATA|XYPOINTS|NPOINTS|(FIRST|LAST|DELTA)[XY]|[XY](UNITS|FACTOR)")


@dataclass
class JcampBlock:
    """Labels are in capitals, without the spaces, dashes and slashes that the standard ignores."""

    place: str
    records: dict[str, bytes] = field(default_factory=dict)

    def text(self, label: str) -> str:
        data = self.records.get(label, b"").strip()
        return data.decode() if OWN in self.records else stored_text(data)

    def number(self, label: str) -> float | None:
        found = _NUMBER.match(self.records.get(label, b"").strip())
        return float(found[0].replace(b",", b".")) if found else None

    @property
    def table(self) -> bytes | None:
        return next((self.records[label] for label in _TABLES if label in self.records), None)


def blocks_in(path: Path) -> list[JcampBlock]:
    """The blocks that hold a table, and each page of an NTUPLES block as one of its own."""
    data = b"\n" + path.read_bytes().removeprefix(b"\xef\xbb\xbf").rstrip(b"\0\x1a")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    pieces = _LABEL.split(re.sub(rb"\$\$.*", b"", data))
    blocks: list[JcampBlock] = []
    pages: list[JcampBlock] = []
    is_open = False
    for written, value in zip(pieces[1::2], pieces[2::2], strict=True):
        label = written.upper().translate(None, b" \t-/_").decode("latin-1")
        if label == "END":
            is_open = False
            continue
        # A LINK block is still open where its first member starts.
        if not is_open or (label == "TITLE" and label in blocks[-1].records):
            blocks.append(JcampBlock(f"{path}, block {len(blocks) + 1}" if blocks else str(path)))
            is_open = True
        elif label in blocks[-1].records and blocks[-1].table and _OF_A_TABLE.fullmatch(label):
            # A second table, of peaks or another spectrum, must not rewrite the first.
            shared = {key: own for key, own in blocks[-1].records.items() if key not in _TABLES}
            blocks.append(JcampBlock(blocks[-1].place, shared))
        blocks[-1].records[label] = value
        if label == "DATATABLE":
            pages.append(_page(blocks[-1]))
            blocks[-1].records.pop("NPOINTS", None)
    if is_open and _is_cut(blocks[-1]):
        raise damaged(path, "it stops in the middle of a block")
    if blocks:
        _check_members(path, blocks, is_closed=b"".join(pieces[-4::2]).upper().count(b"END") == 2)
    return [block for block in blocks if block.table and "DATATABLE" not in block.records] + pages


def _is_cut(unclosed: JcampBlock) -> bool:
    """END is not missed after a table that can be counted, and that ends with its line."""
    if unclosed.table is None:
        return "TITLE" in unclosed.records
    return not (unclosed.table.endswith(b"\n") and unclosed.number("NPOINTS"))


def _check_members(path: Path, blocks: list[JcampBlock], is_closed: bool) -> None:
    stated, found = blocks[0].number("BLOCKS") or 0, len(blocks) - 1
    # Some count the LINK block among its members. Its own END then shows that none is lost.
    if stated > found + is_closed and not blocks[0].table:
        raise damaged(path, f"it announces {stated:.0f} blocks, and holds {found}")


def _page(block: JcampBlock) -> JcampBlock:
    """In NTUPLES, a record lists its value for each variable, and a table names two of those."""

    def each(label: str) -> list[bytes]:
        return [cell.strip() for cell in block.records.get(label, b"").split(b",")]

    form = block.records["DATATABLE"].partition(b"\n")[0].upper()
    symbols, records = [symbol.upper() for symbol in each("SYMBOL")], dict(block.records)
    named = re.search(rb"\((\w+) *\+\+ *\( *(\w+)|\((\w)(\w)\.\.", form)
    used = [symbol for symbol in named.groups() if symbol in symbols] if named else []
    for letter, symbol in zip("XY", used, strict=False):
        wanted = {"UNITS": f"{letter}UNITS", "FACTOR": f"{letter}FACTOR"}
        if letter == "X":
            wanted |= {"FIRST": "FIRSTX", "LAST": "LASTX", "VARDIM": "NPOINTS"}
        for listing, label in wanted.items():
            if cells := each(listing)[symbols.index(symbol) :]:
                records[label] = cells[0] or records.get(label, b"")
    if "NPOINTS" in block.records:  # the page's own
        records["NPOINTS"] = block.records["NPOINTS"]
    return JcampBlock(block.place, records)


def points_of(block: JcampBlock) -> tuple[Floats, Floats]:
    """The axis and the values."""
    stated = block.number("NPOINTS")
    check_limit(block.place, stated or 0, "points")  # type: ignore[arg-type]
    faults = []
    for reading in _readings(block, int(stated) if stated else None):
        if not isinstance(reading, str):
            return reading[0], reading[1] * (block.number("YFACTOR") or 1)
        faults.append(reading)
    raise damaged(block.place, faults[0] if faults else "its table holds more than numbers")


def _readings(block: JcampBlock, count: int | None) -> Iterator[tuple[Floats, Floats] | str]:
    """For each way to read the table, its points or what speaks against them."""
    form, table = re.split(rb"(?<=\))[ \t]*(?=[-+.\d])|\n|\Z", block.table or b"", maxsplit=1)
    is_even = b"++" in form or (not form.strip() and "XYDATA" in block.records)
    if not (is_even or re.fullmatch(rb"\W*(XY\W*(XY)?\W*\w*\s*)?", form.upper())):
        raise OvertoneError(
            f"{block.place} has a table of the form {stored_text(form).strip()}, which Overtone "
            "cannot read. Export it as XYDATA or XYPOINTS."
        )
    labels = ("FIRSTX", "LASTX", "DELTAX", "FIRSTY", "XFACTOR", "YFACTOR")
    has_commas = any(re.search(rb",\d", block.records.get(label, b"")) for label in labels)
    for tokens in spellings_of(table, has_commas):
        try:
            if is_even:
                found = ordinates(tokens, count)
                _check_count(len(found.values), count)
                yield _axis(block, found), found.values
            else:
                _check_count(len(tokens.numbers) / 2, count or len(tokens.numbers) // 2)
                yield tokens.numbers[::2] * (block.number("XFACTOR") or 1), tokens.numbers[1::2]
        except ValueError as contradiction:
            yield str(contradiction)


def _check_count(found: float, stated: int | None) -> None:
    if stated and found != stated:
        raise ValueError(f"it announces {stated:,} points, and holds {found:,g}")


def _axis(block: JcampBlock, found: Ordinates) -> Floats:
    """Even steps from FIRSTX to LASTX, unless the abscissae that start the lines show others."""
    count, written, firsts = len(found.values), found.abscissae, found.firsts
    factor, delta = block.number("XFACTOR") or 1, block.number("DELTAX") or 0
    first, last = block.number("FIRSTX"), block.number("LASTX")
    if first is None:
        first = written[0] * factor
    if last is None:
        step = (written[-1] * factor - first) / firsts[-1] if firsts[-1] else 0
        last = first + (delta or step) * (count - 1)
    axis, step = np.linspace(first, last, count), abs(last - first) / max(count - 1, 1)
    # Writers add up a rounded DELTAX, or give the point before a line of several.
    error = abs(abs(delta) - step)
    slack = step * (1.5 if len(written) < count else 0.01) + error * count * (error < step / 50)
    for scale in (factor, 1):  # Some do not divide by XFACTOR.
        beyond = abs(written * scale - axis[firsts]).max() - slack
        if beyond <= 0 or beyond <= _last_digit(written) * abs(scale):
            return axis
    uneven = _uneven(written * factor, firsts, count) if block.number("NPOINTS") else None
    if uneven is not None and np.allclose(uneven[[0, -1]], [first, last], 0, 1.5 * step):
        return uneven
    if abs(written * factor - axis[firsts]).max() <= 1.5 * step:
        return axis
    raise ValueError("the positions in its table do not run from FIRSTX to LASTX")


def _uneven(positions: Floats, firsts: Indices, count: int) -> Floats | None:
    """The axis that the lines' abscissae give, if they run one way and leave no doubt."""
    if len(positions) < 2 or not np.diff(firsts).all():
        return None
    steps = np.diff(positions) / np.diff(firsts)
    if not ((steps > 0).all() or (steps < 0).all()):
        return None
    # Within a line of several points, a sudden change of step could lie anywhere.
    if len(positions) < count and (abs(np.diff(steps) / steps[1:]) > 0.1).any():
        return None
    end = positions[-1] + steps[-1] * (count - firsts[-1])
    return np.interp(np.arange(count), [*firsts, count], [*positions, end])


def _last_digit(numbers: Floats) -> float:
    """The unit to which they are rounded."""
    units = (u for u in (1, 0.1, 0.01) if abs(numbers / u - (numbers / u).round()).max() < 1e-6)
    return next(units, 0.001)
