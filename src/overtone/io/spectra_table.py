"""Spectra in a table: in rows, in columns, or one to a file."""

import re
from collections.abc import Iterator
from pathlib import Path

from overtone.data.cells import numbers
from overtone.data.dates import DATE
from overtone.errors import OvertoneError
from overtone.io.grid import Grid, grids, joined
from overtone.io.headers import AXIS, Position, is_name, is_signal, position, signal_in, unit_in
from overtone.io.layout import Layout, find_layout, layout_of
from overtone.io.parts import NoSpectraError, Part, choose, different_axes
from overtone.io.table import SUMMARY, Line, block_values, headers_above, split_block
from overtone.io.wide_table import read_wide

_RAW = re.compile(r"(dark|reference|white)( \w+)?( ?\(.*\))?|sample signal.*", re.I)


def read_table(
    path: Path, dataset: str | None, layout: str | None, rows: int | None
) -> Iterator[Part]:
    """A wide table comes in parts of `rows` rows. A workbook's sheets are its data sets."""
    found, failures = [], []
    for grid in grids(path):
        try:
            found.append((grid, find_layout(grid, layout)))
        except OvertoneError as error:
            if not isinstance(error, NoSpectraError) and dataset in (None, grid.sheet):
                raise
            failures.append(error)
    if not found:
        raise failures[0]
    sheets = [grid.sheet for grid, _ in found]
    # With one sheet of columns, a name that is not the sheet's may be that of a signal.
    is_for_signal = len(found) == 1 and found[0][1].layout != "rows"
    is_for_signal &= str(dataset).casefold() != sheets[0].casefold()
    grid, reading = found[0 if is_for_signal else choose(path, sheets, dataset)]
    if reading.layout == "rows":
        yield from read_wide(grid, reading, rows)
    else:
        yield from _in_columns(grid, reading, dataset if is_for_signal else None)


def _in_columns(grid: Grid, reading: Layout, dataset: str | None) -> Iterator[Part]:
    lines = [(row, cells) for row in grid if (cells := grid.cells(row)[reading.line :])]
    above, block, below = _with_one_axis(grid, *split_block(grid, lines))
    width = max(len(cells) for _, cells in block)
    while width > 2 and all(_is_word(cells[width - 1 :]) for _, cells in block):
        width -= 1  # remarks, after the spectrum
        block = [(row, cells[:width]) for row, cells in block]
    headers = headers_above(grid, above, width)
    if is_signal(headers[0]) and any(map(AXIS.search, headers[1:])):
        raise OvertoneError(f"{grid} has its axis after its values. Move the axis to the front.")
    tops = [
        index
        for index, (_, cells) in enumerate(above)
        if (len(cells) == width and not cells[0].endswith(":"))
        or (len(cells) > width and (is_name(cells[0]) or cells[:width] == headers))
    ]
    named = [index for index in tops if is_name(above[index][1][0])]
    full = [index for index in tops if all(above[index][1][1:])]
    is_export = width == 2 or any(map(is_signal, headers[1:]))
    is_export |= sum(bool(_RAW.fullmatch(header)) for header in headers) > 1
    if named or (full and not is_export):
        top = (named or [i for i in full if AXIS.search(above[i][1][0])] or full)[0]
        first = min([top, *full]) if width > 3 else top
        rest = [line for line in above[first:] if line is not above[top] and len(line[1]) > 1]
        rest += [line for line in below if 2 * len(line[1]) > max(width, 3)]
        yield from _transposed(grid, above[top], rest, block)
    else:
        yield _export(grid, above, block, headers, dataset)


def _is_word(cells: list[str]) -> bool:
    return not cells or bool(numbers(cells[:1], ".")[1][0] and cells[0][0].isalpha())


def _with_one_axis(
    grid: Grid, above: list[Line], block: list[Line], below: list[Line]
) -> list[list[Line]]:
    """Some programs write the axis again before every spectrum."""
    first, top = block[0][1], above[-1][1] if above else []
    repeats = set()
    for column in range(2, len(first), 2):
        if all(cells[column : column + 1] == cells[:1] for _, cells in block):
            repeats.add(column)
        elif top[column : column + 1] == top[:1] and AXIS.search("".join(top[:1])):
            raise different_axes(grid)
    return [
        [(row, [cell for i, cell in enumerate(cells) if i not in repeats]) for row, cells in lines]
        if repeats
        else lines
        for lines in (above, block, below)
    ]


def _transposed(grid: Grid, names: Line, about: list[Line], block: list[Line]) -> Iterator[Part]:
    """A table with samples in columns is read as the wide table that it mirrors."""
    about = [(r, c) for r, c in about if len(c) <= len(names[1]) and not SUMMARY.fullmatch(c[0])]
    lines = [cells for _, cells in (names, *about, *block)]
    width = max(map(len, lines))
    columns = zip(*(cells + [""] * (width - len(cells)) for cells in lines), strict=True)
    rows = [joined(number, cells) for number, cells in enumerate(columns, start=1)]
    mirror = Grid(grid.path, rows, sheet=grid.sheet, across="column")
    mirror.mark = grid.mark
    if not (is_name(names[1][0]) or AXIS.search(names[1][0])):
        rows[0] = joined(1, ["sample", *(cells[0] for cells in lines[1:])])
    points = {i: p for i, c in enumerate(lines) if i > len(about) and (p := position(c[0]))}
    yield from read_wide(mirror, layout_of(mirror, "rows", 0, points), None)


def _export(
    grid: Grid, above: list[Line], block: list[Line], headers: list[str], dataset: str | None
) -> Part:
    """An instrument's own text: settings, then the axis and a signal or a few."""
    points = [position(cells[0]) or Position("", "", "") for _, cells in block]
    bare = [
        (row, [point.number, *cells[1:]]) for point, (row, cells) in zip(points, block, strict=True)
    ]
    values = block_values(grid, bare)
    spectra = [i for i in range(1, len(headers)) if not _RAW.fullmatch(headers[i])] or [1]
    signals = {column: signal_in(headers[column]) for column in spectra}
    kinds = list(dict.fromkeys(filter(None, signals.values())))
    chosen = choose(grid.path, kinds or [grid.sheet], dataset)
    signal = kinds[chosen] if kinds else None
    spectra = [column for column in spectra if signals[column] == signal]
    settings = [" ".join(cells).split("   ")[0] for _, cells in above]  # without a second panel

    def stated(label: str) -> str:
        found = (re.match(rf"\W*(?:{label})\W+(.+)", line, re.I) for line in settings)
        return next((match[1] for match in found if match), "")

    unit = unit_in(points[0].unit) or unit_in(headers[0]) or unit_in(stated("x.?units?"))
    signal = signal or signal_in(stated("y.?units?|spectrum file is"))
    time = stated(r"(?:host |data )?date(?:.time)?|spectrum saved")
    is_dated = len(spectra) == 1 and DATE.search(time)
    return Part(
        grid.path,
        values[:, spectra].T,
        values[:, 0],
        unit,
        signal,
        {"measured": [time]} if is_dated else {},
    )
