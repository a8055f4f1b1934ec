"""Tables that people type or programs export: sheets of facts, and columns of numbers."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import (
    NUMBER,
    measured_numbers,
    numbers,
    plain_text,
    plain_texts,
    typed,
    why_no_number,
)
from overtone.data.headers import (
    AXIS,
    LOST,
    are_units,
    is_name,
    name_column,
    position,
    starts_a_point,
)
from overtone.errors import OvertoneError, listed
from overtone.files import PathLike
from overtone.io.grid import Grid, grids
from overtone.io.labels import without_blanks
from overtone.io.text import NAME_THE_ENCODING, WESTERN, Row
from overtone.notes import note

SUMMARY = re.compile(
    r"\W*(mean|average|avg|median|(grand )?total|sum|count|min(imum)?|max(imum)?|sd|"
    r"mittelwert|summe|moyenne|promedio|gemiddelde|"
    r"st(d|andard)\.? ?dev(iation)?|end|(total|number of) \w+)\W*",
    re.I,
)
IF_CUT = "or export the file again if it was cut short."
MEND_ROW = f"Mend that row, {IF_CUT}"
_FOREIGN = re.compile(r"[^\0-\x7f°µ²\xa0]|[°µ²]{2}")  # these few stand in units everywhere
_TIME = re.compile(r"(?:time|delay|zeit)(?:_\w+)?(?: ?[(\[/].*)?|t ?[(\[/].*|[fp]s", re.I)
Line = tuple[Row, list[str]]


def read_sheet(path: PathLike, encoding: str | None = None) -> pd.DataFrame:
    """A sheet of facts: `sample` as text, columns of numbers as floats, and others as text."""
    rows = sheet_rows(path, encoding)
    names = rows["sample"].to_numpy()
    return rows.assign(**{n: without_blanks(rows[n], names) for n in rows if n != "sample"})


def sheet_rows(path: PathLike, encoding: str | None) -> pd.DataFrame:
    """As `read_sheet`, but with every `NA` and `-` as it was written.

    The index says where each row stands, for messages. A workbook's sheets are read together.
    """
    found = grids(Path(path), encoding)
    if len(found) > 1:
        named = [grid for grid in found if _holds_samples(grid)] or found[:1]
        if len(named) < len(found):
            note(f"{path}: left out the sheets {listed(g.sheet for g in found if g not in named)}.")
        found = named
    tables = [_sheet(grid) for grid in found]
    spelling = {name.casefold(): name for table in tables[::-1] for name in table}
    return pd.concat([table.rename(columns=lambda n: spelling[n.casefold()]) for table in tables])


def facts(
    grid: Grid, header: Sequence[str], columns: Sequence[Sequence[str]], names: int | None
) -> pd.DataFrame:
    """Typed columns, with the one at `names` as `sample`."""
    if grid.assumed == WESTERN:
        _note_encoding(grid, chain(header, *columns))
    table = {}
    for index, (title, cells) in enumerate(zip(header, columns, strict=True)):
        title = " ".join(plain_text(title).split())
        if index == names:
            table["sample"] = pd.Series(plain_texts(cells), dtype=object)
        elif title:
            if title.casefold() == "sample" or title in table:
                raise OvertoneError(f'{grid}: two columns are headed "{title}". Rename one.')
            table[title] = typed(cells, grid.mark)
    return pd.DataFrame(table)


def _note_encoding(grid: Grid, cells: Iterable[str]) -> None:
    """Nothing tells one Windows code page from another, but the user can see garbled text."""
    if example := next((cell for cell in cells if _FOREIGN.search(cell)), None):
        note(
            f'{grid} is not in UTF-8, and was read as Western European text: "{example[:40]}". '
            f"If that is garbled, {NAME_THE_ENCODING}"
        )
        grid.assumed = ""  # once is enough


def uneven_row(grid: Grid, row: Row, header: list[str], remedy: str) -> OvertoneError:
    """The refusal of a row with too many cells, or too few."""
    counts = f"{len(grid.cells(row))} cells, and the header {len(header)}"
    return OvertoneError(f"{grid.place(row.number)} has {counts}. {remedy}")


def no_number(grid: Grid, row: Row, cell: str, at: str = "") -> OvertoneError:
    """The refusal of a cell that must hold a number."""
    return OvertoneError(f'{grid.place(row.number)}: "{cell}"{at} {why_no_number(cell)}. Mend it.')


def _holds_samples(grid: Grid) -> bool:
    headers = [cells for cells in map(grid.cells, grid.head[:30]) if any(map(is_name, cells))]
    return any(len(cells) > 1 and sum(map(bool, map(position, cells))) < 9 for cells in headers)


def _sheet(grid: Grid) -> pd.DataFrame:
    lines = [(row, grid.cells(row)) for row in grid]
    start = _header_row(lines)
    header = lines[start][1]
    body = _below_the_header(grid, lines[start + 1 :], header)
    remarks = []
    while body and _is_remark(body[-1][1]):
        remarks.append(body.pop()[0].number)
    if remarks:
        note(f"{grid}: left out the footer, from row {remarks[-1]}.")
    if not body or len(header) < 2:
        raise OvertoneError(f"{grid} needs a header, such as sample,fat, and rows below it.")
    separators = lines[start][0].line.count(grid.separator)
    for row, cells in body:
        # In a comma-separated file, 1,5 without quotes would push every later value along.
        if len(cells) > len(header) and row.line.count(grid.separator) > separators:
            remedy = "Give each column a header, and quote any cell that holds the separator."
            raise uneven_row(grid, row, header, remedy)
    columns = [[c[i] if i < len(c) else "" for _, c in body] for i in range(len(header))]
    names = name_column(header, columns)
    table = facts(grid, header, columns, names or 0)
    table.index = pd.Index([grid.place(row.number) for row, _ in body])
    for place, (_, cells) in zip(table.index, body, strict=True):
        if table.at[place, "sample"] == "" and any(map(NUMBER.fullmatch, cells)):
            raise OvertoneError(f"{place} has values but no sample name. Enter the name.")
    named = (table["sample"] != "").to_numpy()
    if not named.all():  # such as a row of units, whose text must not spoil the columns
        kept = [list(np.array(column, dtype=object)[named]) for column in columns]
        table = facts(grid, header, kept, names or 0).set_axis(table.index[named])
    return table


def _below_the_header(grid: Grid, lines: list[Line], header: list[str]) -> list[Line]:
    """Without its repeats. Under another header, the values would fall in the wrong columns."""
    titles = [cell.casefold() for cell in header]
    naming, body = set(filter(is_name, titles)), []
    for row, cells in lines:
        folded = [cell.casefold() for cell in cells]
        if not cells or folded == titles:
            continue
        words = [cell for cell in folded if re.search(r"[^\W\d]{2}", cell)]
        if naming.intersection(words) and len(words) > 1 and not any(map(NUMBER.fullmatch, cells)):
            raise OvertoneError(
                f"{grid.place(row.number)} is a second header, with other columns than the first. "
                "Keep one header, or give each block a worksheet of its own."
            )
        body.append((row, cells))
    return body


def _header_row(lines: list[Line]) -> int:
    """The first row that names the samples' column, or else the first that is filled."""
    filled = [sum(map(bool, cells)) for _, cells in lines[:100]]
    usual = sorted(filled)[len(filled) // 2]
    worded = [
        index
        for index, (_, cells) in enumerate(lines[:100])
        if filled[index] > 1 and not next(filter(None, cells)).endswith(":")
    ]
    named = [i for i in worded if any(map(is_name, lines[i][1])) and filled[i] >= usual - 1]
    full = [i for i in worded if len(lines[i][1]) >= usual]
    return (named or full or [0])[0]


def _is_remark(cells: list[str]) -> bool:
    """A summary, or a sentence. A lone name is a sample that has no values yet."""
    first, *others = filter(None, cells)
    sentence = first.startswith(("#", "*")) or ":" in first or len(first.split()) > 3
    return bool(SUMMARY.fullmatch(first)) or (sentence and not any(map(NUMBER.fullmatch, others)))


def split_block(grid: Grid, lines: list[Line]) -> tuple[list[Line], list[Line], list[Line]]:
    """The rows above, in and below the longest stretch that starts with positions."""
    inside = [starts_a_point(cells) for _, cells in lines]
    runs = [list(run) for key, run in groupby(range(len(lines)), inside.__getitem__) if key]
    longest = max(runs, key=len, default=[])
    if len(longest) < 2:
        raise OvertoneError(f"{grid} holds no columns of numbers.")
    start, stop = longest[0], longest[-1] + 1
    for edge, beyond in (
        (stop, any(inside[stop:])),
        (start - 1, any(len(run) > 2 for run in runs if run[0] < start)),
    ):
        if 0 <= edge < len(lines):
            row, cells = lines[edge]
            numeric = all(re.fullmatch(r"[-+]?\d[\w.,+-]*", cell) for cell in cells)
            if len(cells) == len(lines[start][1]) and NUMBER.fullmatch(cells[-1]):
                # A point whose position was lost. With no header above, it is the header.
                above = [c[0] for _, c in lines[:edge][-9:] if len(c) == len(cells)]
                is_headed = edge == stop or any(map(_heads_positions, above))
                is_lost = LOST.fullmatch(cells[0]) or re.fullmatch(r"\D+ \d{3,}[.,\d]*", cells[0])
                numeric |= bool(is_headed and is_lost)
            if beyond or (numeric and cells and (edge == stop or len(cells) > 1)):
                raise OvertoneError(
                    f'{grid.place(row.number)}: "{" ".join(cells)[:40]}" breaks off the columns of '
                    f"numbers. {MEND_ROW}"
                )
    return lines[:start], lines[start:stop], lines[stop:]


def _heads_positions(header: str) -> bool:
    return bool(AXIS.search(header) or is_name(header) or _TIME.fullmatch(header))


def without_remarks(block: list[Line]) -> list[Line]:
    """Less the columns of words that follow the numbers."""
    width = max(len(cells) for _, cells in block)
    while width > 2 and all(_is_word(cells[width - 1 :]) for _, cells in block):
        width -= 1
        block = [(row, cells[:width]) for row, cells in block]
    return block


def _is_word(cells: list[str]) -> bool:
    return not cells or bool(numbers(cells[:1], ".")[1][0] and cells[0][0].isalpha())


def block_values(grid: Grid, block: list[Line]) -> Floats:
    """Rows of equal length, as numbers."""
    width = max(len(cells) for _, cells in block)
    for row, cells in block:
        if len(cells) < width or "" in cells:
            raise OvertoneError(f"{grid.place(row.number)}: a value is missing. Enter it.")
    columns = []
    for cells in map(list, zip(*(cells for _, cells in block), strict=True)):
        values, _ = measured_numbers(cells, grid.mark)
        if not (finite := np.isfinite(values)).all():
            raise no_number(grid, block[finite.argmin()][0], cells[finite.argmin()])
        columns.append(values)
    return np.column_stack(columns)


def headers_above(grid: Grid, above: list[Line], width: int) -> list[str]:
    """The last row above a block, with any row of units joined to it, as in `Wave [nm]`."""
    above, units = without_units(grid, above, width)
    return [
        f"{header} [{unit.strip('[]()')}]".lstrip() if unit else header
        for header, unit in zip(_last_row(grid, above, width), units, strict=True)
    ]


def without_units(grid: Grid, above: list[Line], width: int) -> tuple[list[Line], list[str]]:
    """The rows above a block, less a row of units below the headers, and those units."""
    if len(above) > 1:
        row, cells = above[-1]
        units = _last_row(grid, [(row, cells + [""] * (width - len(cells)))], width)
        corner, *others = _last_row(grid, above[:-1], width)
        if are_units(units) and (not corner or _heads_positions(corner)) and any(others):
            return above[:-1], units
    return above, [""] * width


def _last_row(grid: Grid, above: list[Line], width: int) -> list[str]:
    """Its cells, if it has one for each column."""
    row, cells = above[-1] if above else (Row(0, ""), [])
    if grid.separator == " " and len(cells) != width:  # headers with spaces of their own
        cells = re.split(r"\t|\s{2,}|(?<=[\])])\s", row.line.strip("#% \r\n"))
    elif len(cells) > width and (AXIS.search(cells[0]) or _TIME.fullmatch(cells[0])):
        cells = cells[:width]  # the others stand over columns that hold no numbers
    if len(cells) != width:
        return [""] * width
    return [cells[0].lstrip("#% "), *(cell.strip() for cell in cells[1:])]
