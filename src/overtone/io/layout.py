"""Which way a table's spectra run. Where both ways are plausible, the user must say."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from overtone.arrays import Floats
from overtone.data.cells import numbers
from overtone.data.headers import (
    AXIS,
    Position,
    is_name,
    labelled_position,
    position,
    signal_in,
    starts_a_point,
)
from overtone.errors import OvertoneError
from overtone.io.grid import Grid, joined
from overtone.io.parts import NoSpectraError

# How much a sequence of numbers looks like an axis, and not like sample numbers or values.
_NONE, _COUNT, _UNEVEN, _STEP_OF_ONE, _EVEN = 0, 1, 2, 3, 5
_AXIS_LAST = re.compile(r"wave|wellen|longueur|lambda|\bnm\b|cm\W*1", re.I)
_RAW_BLOCK = re.compile(r"raw|dark|white|background|^(wr|ref|reference)[\W_]*$")


@dataclass(frozen=True)
class Layout:
    """One way to read a table: where its axis is, in the first rows."""

    layout: str
    line: int  # the row or the column that holds the axis
    points: dict[int, Position]
    axis: Floats
    likeness: int


def with_axis_first(grid: Grid) -> Grid:
    """If the last column is the axis, a spectrum in the first might otherwise pass for it."""
    for line, row in enumerate(grid.head[:40]):
        if not _AXIS_LAST.search(row.line[-40:]):
            continue
        header, *below = map(grid.cells, grid.head[line : line + 11])
        if (
            not header
            or AXIS.search(header[0])
            or is_name(header[0])
            or not AXIS.search(header[-1])
        ):
            continue
        ends = [c[-1] for c in below if len(c) == len(header) and starts_a_point(c)]
        if len(ends) == len(below) > 2 and _likeness(numbers(ends, grid.mark)[0]) >= _STEP_OF_ONE:
            table = [(row.number, grid.cells(row)) for row in grid]
            rows = [joined(n, c[-1:] + c[:-1] if len(c) == len(header) else c) for n, c in table]
            turned = Grid(grid.path, rows, sheet=grid.sheet, assumed=grid.assumed)
            turned.mark = grid.mark
            return turned
    return grid


def find_layout(grid: Grid, layout: str | None) -> Layout:
    """Spectra in "rows" or in "columns"."""
    head = [grid.cells(row) for row in grid.head]
    rows = _in_rows(grid, head) if layout != "columns" else None
    columns = _in_columns(grid, head) if layout != "rows" else None
    if rows and columns:
        return _likelier(grid, head, rows, columns)
    if columns and not layout and _is_lab_sheet(head, columns):
        columns = None
    if found := rows or columns:
        return found
    if layout != "columns" and (found := _in_rows(grid, head, any_prefix=True)):
        return found
    raise NoSpectraError(
        f"{grid} holds no spectra. It needs axis positions, such as 1100 or 1100 nm, either along "
        "the header with a spectrum in each row, or down the first column. A sheet of lab values "
        "is given as `--reference`."
    )


def layout_of(grid: Grid, layout: str, line: int, points: dict[int, Position]) -> Layout:
    """With the positions as numbers, or NaN for one that has two readings."""
    axis, _ = numbers([point.number for point in points.values()], grid.mark)
    return Layout(layout, line, points, axis, _likeness(axis))


def _likeness(axis: Floats) -> int:
    steps = np.diff(np.sort(axis))
    if not (steps > 0).all():
        return _NONE
    if (steps == 1).all():
        return _COUNT if axis.min() <= 1 else _STEP_OF_ONE
    changes = steps[1:] / steps[:-1]
    if len(changes) and np.mean((changes > 0.6) & (changes < 1.6)) >= 0.8:
        return _EVEN
    return _UNEVEN if _is_ordered(axis) and (axis.min() > 100 or not (axis % 1).any()) else _NONE


def _is_ordered(axis: Floats) -> bool:
    return bool(abs(np.sign(np.diff(axis)).mean()) >= 0.8)


def header_blocks(cells: list[str]) -> dict[str, dict[int, Position]]:
    """A header's positions, by their prefix, such as `X` or `spectrum_`."""
    blocks: dict[str, dict[int, Position]] = {}
    for index, cell in enumerate(cells):
        if point := position(cell) or labelled_position(cell):
            blocks.setdefault(point.prefix, {})[index] = point
    return blocks


def is_raw_block(prefix: str) -> bool:
    """Whether it holds the counts from which the spectrum was computed."""
    return bool(_RAW_BLOCK.search(prefix))


def _header_points(cells: list[str], any_prefix: bool) -> dict[int, Position]:
    """Positions of the commonest spelling, less a lone one among the facts, such as a year."""

    def is_axis(prefix: str, block: dict[int, Position]) -> bool:
        if position(cells[next(iter(block))]):
            return True
        is_known = prefix.startswith("spec") or signal_in(prefix) or is_raw_block(prefix)
        return len(block) >= 10 if any_prefix else bool(is_known) and len(block) >= 5

    blocks = [block for prefix, block in header_blocks(cells).items() if is_axis(prefix, block)]
    found = max(blocks, key=len, default={})
    adjacent = {i: point for i, point in found.items() if i - 1 in found or i + 1 in found}
    return adjacent if len(adjacent) >= 5 else found


def _in_rows(grid: Grid, head: list[list[str]], any_prefix: bool = False) -> Layout | None:
    widest = max(map(len, head))
    for line, cells in enumerate(head[:-1]):
        if 2 * len(cells) <= widest or (cells[0].endswith(":") and len(cells) < 10):
            continue  # a title, or an instrument's setting
        if len(points := _header_points(cells, any_prefix)) < 2:
            continue
        found = layout_of(grid, "rows", line, points)
        if any_prefix and found.likeness < _STEP_OF_ONE:
            return None  # analytes such as PCB 101 and PCB 118
        below = [head[line + 1][i] if i < len(head[line + 1]) else "" for i in points]
        values = numbers(below, grid.mark)[0]
        if found.likeness == _COUNT and values.min() > 100 and len(values) > 9:
            steps = np.diff(values)
            if np.ptp(steps) < 0.01 * abs(steps[0]):
                continue  # the columns are numbered, above the real axis
        is_titled = any(
            len(above) >= len(cells) and all(above[i] and not position(above[i]) for i in points)
            for above in head[:line]
        )
        if is_titled and (len(points) < 10 or found.axis.min() < 100):
            return None  # lab values, under the names of their analytes or their samples
        spelled = any(point.unit or point.prefix for point in points.values())
        if spelled or any(map(is_name, cells)):
            return found
        # A table with no header starts with a spectrum, which resembles the next one.
        alike = np.median(abs(values - found.axis)) < 0.5 * np.median(abs(found.axis))
        return found if found.likeness and (found.likeness == _COUNT or not alike) else None
    return None


def _in_columns(grid: Grid, head: list[list[str]]) -> Layout | None:
    found = []
    margins = [next((i for i, cell in enumerate(cells) if cell), 0) for cells in head if cells[1:]]
    first = Counter(margins or [0]).most_common(1)[0][0]
    for column in range(first, first + 3):
        marked = [
            (i, position(c[column]) if starts_a_point(c[column : column + 2]) else None)
            for i, c in enumerate(head)
        ]
        runs = [{i: p for i, p in run if p} for _, run in groupby(marked, lambda m: bool(m[1]))]
        if len(points := max(runs, key=len)) < 2:
            continue
        reading = layout_of(grid, "columns", column, points)
        headed = bool(AXIS.search(_above(head, reading)))
        ordered = _is_ordered(reading.axis) or np.isnan(reading.axis).any()
        if (headed and (ordered or reading.likeness)) or (column == first and ordered):
            found.append((not headed, column, reading))
    return min(found)[2] if found else None


def _above(head: list[list[str]], columns: Layout) -> str:
    start = min(columns.points)
    return "".join(head[start - 1][columns.line : columns.line + 1]) if start else ""


def _is_lab_sheet(head: list[list[str]], columns: Layout) -> bool:
    """Sample numbers down the first column are no axis."""
    corner = _above(head, columns)
    if AXIS.search(corner) or columns.likeness == _EVEN or (columns.axis % 1).any():
        return False
    if any(point.unit or point.prefix[:1] in ("x", "w") for point in columns.points.values()):
        return False
    is_short = len(columns.axis) < 100 or columns.likeness != _STEP_OF_ONE
    return bool(corner) and is_short and (is_name(corner) or columns.likeness == _COUNT)


def _likelier(grid: Grid, head: list[list[str]], rows: Layout, columns: Layout) -> Layout:
    """Weighs the evidence: above zero for rows, and below it for columns."""
    header = head[rows.line]
    corner = "".join(header[columns.line : columns.line + 1])
    has_unit = [any(point.unit for point in way.points.values()) for way in (rows, columns)]
    facts_before = any(header[columns.line + 1 : min(rows.points)])
    facts_above = min(columns.points) > rows.line + 1
    score = (
        np.clip(rows.likeness - columns.likeness, -2, 2)
        + 5 * (has_unit[0] - has_unit[1])
        + 1.5 * (facts_before - facts_above)
    )
    if is_name(corner):
        has_labels = not {"unit", "signal"}.isdisjoint(header[: min(rows.points)])
        score += 6 if has_labels else 1  # as in a table that `write` made
    elif AXIS.search(corner):
        score -= 1.5
    if rows.likeness == _NONE and columns.likeness > _UNEVEN:
        score -= 3
    if score and (abs(score) >= 3 or score * _smoother_way(grid, head, rows, columns) >= 0):
        return rows if score > 0 else columns
    raise OvertoneError(
        f"{grid} has two readings: spectra in rows, on an axis that starts at {rows.axis[0]:g}, or "
        f"spectra in columns, on an axis that starts at {columns.axis[0]:g}. Say which with "
        "`--layout rows` or `--layout columns`."
    )


def _smoother_way(grid: Grid, head: list[list[str]], rows: Layout, columns: Layout) -> int:
    """Spectra bend far less from point to point than from sample to sample. 0 is undecided."""
    across = [index for index in rows.points if index > columns.line][:50]
    down = [
        head[i] for i in columns.points if i > rows.line and len(head[i]) > max(across, default=0)
    ]
    if len(across) < 3 or len(down) < 3:
        return 0
    block = np.array([numbers([cells[i] for i in across], grid.mark)[0] for cells in down[:50]])
    by_column, by_row = (np.median(abs(np.diff(block, 2, axis=axis))) + 1e-12 for axis in (0, 1))
    if by_column > 3 * by_row and len(across) > 9:
        return 1
    return -1 if by_row > 3 * by_column and len(down) > 9 else 0
