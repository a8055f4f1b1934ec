"""Spectra in a table: in rows, in columns, or one to a file."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from overtone.data.headers import (
    AXIS,
    Position,
    is_name,
    is_signal,
    position,
    signal_in,
    states_percent,
    unit_in,
)
from overtone.errors import OvertoneError
from overtone.io.export import Heading, exported, heading_of, is_export, spelled_out
from overtone.io.grid import Grid, grids, joined
from overtone.io.layout import Layout, find_layout, layout_of, with_axis_first
from overtone.io.parts import NoSpectraError, Part, choose, different_axes
from overtone.io.plain_columns import Top, lines_above, plain_file, plain_values
from overtone.io.table import (
    SUMMARY,
    Line,
    block_values,
    headers_above,
    split_block,
    without_remarks,
    without_units,
)
from overtone.io.wide_table import read_wide


def read_table(
    path: Path, dataset: str | None, layout: str | None, rows: int | None, encoding: str | None
) -> Iterator[Part]:
    """A wide table comes in parts of `rows` rows. A workbook's sheets are its data sets."""
    found, failures = [], []
    for grid in map(with_axis_first, grids(path, encoding, in_pieces=bool(rows))):
        try:
            found.append((grid, find_layout(grid, layout)))
        except OvertoneError as error:
            if not isinstance(error, NoSpectraError) and dataset in (None, grid.sheet):
                raise
            failures.append(error)
    if not found:
        raise failures[0]
    grid, reading = found[0]
    if len(found) > 1 or (grid.sheet and grid.sheet.casefold() == (dataset or "").casefold()):
        grid, reading = found[choose(path, [grid.sheet for grid, _ in found], dataset)]
        dataset = None
    if reading.layout == "rows":
        yield from read_wide(grid, reading, rows, dataset)
    else:
        yield from _in_columns(grid, reading, dataset)


def plain_export(path: Path, dataset: str | None, encoding: str | None) -> Part | None:
    """What `_in_columns` would give, if the file is plainly one measurement."""
    if not (file := plain_file(path, encoding)) or not (heading := _plain_heading(file.top)):
        return None
    if (values := plain_values(file)) is None:
        return None
    axis = values[:, 0]
    may_count_samples = axis[0] in (0, 1) or axis[-1] in (0, 1)
    is_ordered = (axis[1:] > axis[:-1]).all() or (axis[1:] < axis[:-1]).all()
    if not is_ordered or may_count_samples:
        return None
    return exported(path, heading, values, dataset)


@lru_cache(maxsize=16)
def _plain_heading(top: Top) -> Heading | None:
    if b"##TITLE" in top.content.upper() or not (found := lines_above(top)):  # JCAMP-DX
        return None
    grid, above = found
    headers = spelled_out(above, headers_above(grid, above, top.width))
    has_axis_later = any(map(AXIS.search, headers[1:])) and not AXIS.search(headers[0])
    if has_axis_later or headers[0] in filter(None, headers[1:]) or not is_export(headers):
        return None
    if any(is_name(cells[0]) for _, cells in above if len(cells) >= top.width):
        return None
    return heading_of(above, headers)


def _in_columns(grid: Grid, reading: Layout, dataset: str | None) -> Iterator[Part]:
    lines = [(row, cells) for row in grid if (cells := grid.cells(row)[reading.line :])]
    above, block, below = _with_one_axis(grid, *split_block(grid, lines))
    block = without_remarks(block)
    width = max(len(cells) for _, cells in block)
    headers = spelled_out(above, headers_above(grid, above, width))
    if is_signal(headers[0]) and any(map(AXIS.search, headers[1:])):
        raise OvertoneError(f"{grid} has its axis after its values. Move the axis to the front.")
    above, units = without_units(grid, above, width)
    tops = [
        index
        for index, (_, cells) in enumerate(above)
        if (len(cells) == width and not cells[0].endswith(":"))
        or (len(cells) > width and (is_name(cells[0]) or cells[:width] == headers))
    ]
    named = [index for index in tops if is_name(above[index][1][0])]
    full = [index for index in tops if all(above[index][1][1:])]
    if not named and (is_export(headers) or not full):
        yield _export(grid, heading_of(above, headers), block, dataset)
        return
    top = (named or [i for i in full if AXIS.search(above[i][1][0])] or full)[0]
    first = min([top, *full]) if width > 3 else top
    rest = [line for line in above[first:] if line is not above[top] and len(line[1]) > 1]
    rest += [line for line in below if 2 * len(line[1]) > max(width, 3)]
    for part in _transposed(grid, above[top], rest, block, units[0], dataset):
        if len(stated := {unit.strip("[]()") for unit in units[1:]}) == 1:
            part.signal = part.signal or signal_in(*stated)
            part.is_percent |= states_percent(*stated) and "%" not in block[0][0].line
        yield part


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


def _transposed(
    grid: Grid, names: Line, about: list[Line], block: list[Line], unit: str, dataset: str | None
) -> Iterator[Part]:
    """A table with samples in columns is read as the wide table that it mirrors."""
    about = [(r, c) for r, c in about if len(c) <= len(names[1]) and not SUMMARY.fullmatch(c[0])]
    lines = [cells for _, cells in (names, *about, *block)]
    width = max(map(len, lines))
    columns = zip(*(cells + [""] * (width - len(cells)) for cells in lines), strict=True)
    rows = [joined(number, cells) for number, cells in enumerate(columns, start=1)]
    mirror = Grid(grid.path, rows, sheet=grid.sheet, across="column", assumed=grid.assumed)
    mirror.mark = grid.mark
    if not (is_name(names[1][0]) or AXIS.search(names[1][0])):
        rows[0] = joined(1, ["sample", *(cells[0] for cells in lines[1:])])
    points = {i: p for i, c in enumerate(lines) if i > len(about) and (p := position(c[0]))}
    if stated := unit_in(unit):
        points = {i: point._replace(unit=point.unit or stated) for i, point in points.items()}
    yield from read_wide(mirror, layout_of(mirror, "rows", 0, points), None, dataset)


def _export(grid: Grid, heading: Heading, block: list[Line], dataset: str | None) -> Part:
    points = [position(cells[0]) or Position("", "", "") for _, cells in block]
    bare = [
        (row, [point.number, *cells[1:]]) for point, (row, cells) in zip(points, block, strict=True)
    ]
    heading = heading._replace(unit=unit_in(points[0].unit) or heading.unit)
    part = exported(grid.path, heading, block_values(grid, bare), dataset)
    part.is_percent &= "%" not in block[0][0].line  # such cells have become fractions
    return part
