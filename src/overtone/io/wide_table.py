"""A wide table: one spectrum to a row, under headers that are positions on the axis."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.axis import unit_named
from overtone.data.cells import DOUBTFUL, NUMBER, why_no_number
from overtone.data.headers import (
    AXIS,
    LOST,
    are_units,
    is_name,
    name_column,
    signal_in,
    states_percent,
    unit_in,
)
from overtone.errors import OvertoneError, listed
from overtone.io.grid import Grid
from overtone.io.layout import Layout, header_blocks, is_raw_block, layout_of
from overtone.io.parts import Facts, Part, choose
from overtone.io.table import facts
from overtone.io.wide_rows import WideRows

_MEASURED = re.compile(
    r"measured|time ?stamp|horodatage|date.?(and )?time"
    r"|(scan|measurement|acquisition).?(date|time)",
    re.I,
)
_TYPE = re.compile(
    r"(?:u?int|float|double|real|num|str|text|unicode|bool|date|obj)[a-z]*\d*|", re.I
)


def read_wide(grid: Grid, layout: Layout, rows: int | None, dataset: str | None) -> Iterator[Part]:
    """In parts of `rows` spectra, or else in one."""
    layout, unused = _chosen_block(grid, layout, dataset)
    body = _rows_below(grid, layout)
    titles = ["" if body.header[index] in unused else body.header[index] for index in body.others]
    corner = titles[0] if titles and not is_name(titles[0]) and AXIS.search(titles[0]) else ""
    stated = {point.unit or point.prefix for point in layout.points.values()}
    units = set(filter(None, map(unit_in, stated)))
    prefix = next(iter(layout.points.values())).prefix
    labels = [corner, _under_the_header(body), prefix if len(prefix) > 4 else ""]
    names, count = None, 0
    while block := body.take(rows):
        values, chunk, cells = block
        if not count:
            names = _names(titles, cells)
        table: Facts = dict(facts(grid, titles, cells, names).items())
        origins = grid.places(chunk)
        if names is None and (count or len(chunk) > 1 or rows == 1):
            table["sample"] = [f"{grid.path.stem}#{count + n + 1}" for n in range(len(chunk))]
        elif names is not None and "" in cells[names]:
            raise OvertoneError(f"{origins[cells[names].index('')]} has no sample name. Enter one.")
        unit = _stated(grid, table, "unit", units) or unit_in(corner)
        label = _stated(grid, table, "signal", set()) or ""
        signal = _signal(label) or next(filter(None, map(signal_in, labels)), None)
        is_percent = any(map(states_percent, [label, *labels])) and not body.has_percent_signs
        if times := [title for title in table if _MEASURED.fullmatch(title)]:
            exact = [title for title in times if title.casefold() == "measured"]
            table["measured"] = table.pop(exact[0]) if exact else table[times[0]]
        written = {" ".join(t.casefold().split()): c for t, c in zip(titles, cells, strict=True)}
        named_by = None if names is None else titles[names]
        yield Part(
            grid.path,
            values,
            layout.axis,
            unit,
            signal,
            table,
            origins,
            named_by,
            is_percent,
            written=written,
        )
        count += len(chunk)
    if not count:
        raise OvertoneError(f"{grid} has a header but no spectra. Export it with its samples.")


def _chosen_block(grid: Grid, layout: Layout, dataset: str | None) -> tuple[Layout, set[str]]:
    """One of the blocks that repeat the axis, as `spectrum_` and `white_raw_` do.

    The headers of the others come with it, since they hold no lab values.
    """
    header = grid.cells(grid.head[layout.line])
    axis = [point.number for point in layout.points.values()]
    has_room = len(header) >= 2 * len(axis)
    blocks = {
        prefix.strip("_.- ") or "spectrum": block
        for prefix, block in (header_blocks(header) if has_room else {}).items()
        if [point.number for point in block.values()] == axis
    }
    if len(blocks) < 2:
        choose(grid.path, [grid.sheet], dataset)
        return layout, set()
    processed = [name for name in blocks if not is_raw_block(name)]
    names = processed if processed and dataset is None else list(blocks)
    points = blocks.pop(names[choose(grid.path, names, dataset)])
    unused = {header[index] for block in blocks.values() for index in block}
    return layout_of(grid, "rows", layout.line, points), unused


def _under_the_header(body: WideRows) -> str:
    """Passes over rows of types or of units, and gives the unit that all points share."""
    unit = ""
    while cells := body.next_cells():
        under = [cells[index] for index in body.points if index < len(cells)]
        if len(under) < len(body.points) or len(set(under)) > 1 or under[0] in ("", "-"):
            break
        if are_units(under[:1]):
            unit = under[0].strip("[]()")
        elif not all(map(_TYPE.fullmatch, cells[1:])):
            break
        body.skip_row()
    return unit


def _signal(label: str) -> str | None:
    """A label stands as it is, unless it is such as `%T` or `log(1/R)`."""
    is_spelled = states_percent(label) or "log" in label
    return (signal_in(label) if is_spelled else None) or label or None


def _rows_below(grid: Grid, layout: Layout) -> WideRows:
    header, *below = map(grid.cells, grid.head[layout.line : layout.line + 10])
    points, first = list(layout.points), below[0] or [""]
    has_row_names = first[0] == "1" or (0 in points and not NUMBER.fullmatch(first[0]))
    if has_row_names and all(len(cells) == len(header) + 1 for cells in below):
        # R writes no header over them.
        header, points = ["", *header], [index + 1 for index in points]
    if mistyped := _mistyped(header, first + [""] * len(header), points, layout.axis):
        cell = mistyped[0]
        raise OvertoneError(
            f'{grid}: the axis position "{cell}" {why_no_number(cell)}. Mend that header.'
        )
    return WideRows(grid, layout.line, header, points)


def _names(titles: list[str], columns: list[list[str]]) -> int | None:
    """Failing a header or text, a first column under no header, or under the axis's, has them."""
    names = name_column(titles, columns, of_spectra=True)
    if titles and (not titles[0] or AXIS.search(titles[0])) and all(columns[0]):
        counts = columns[0] in ([str(n + s) for n in range(len(columns[0]))] for s in (0, 1))
        if names is None or not (is_name(titles[names]) or counts):
            return 0
    return names


def _mistyped(header: list[str], below: list[str], points: list[int], axis: Floats) -> list[str]:
    """Headers that stand where a position should, and are none."""
    first, last, known = points[0], points[-1], set(points)
    mistyped = [header[points[index]] for index in np.flatnonzero(np.isnan(axis))]
    mistyped += [
        header[index]
        for index in range(first, last)
        if index not in known and re.match(r"\d|$|#", header[index]) and index - 1 in known
    ]
    mistyped += [
        header[index]
        for index in (first - 1, last + 1)
        if 0 < index < len(header)
        and LOST.fullmatch(header[index])
        and (header[index] or (any(header[:index]) and NUMBER.fullmatch(below[index])))
    ]
    for index, beyond in ((first - 1, 2 * axis[0] - axis[1]), (last + 1, 2 * axis[-1] - axis[-2])):
        if 0 < index < len(header) and beyond > 100 and f"{beyond:g}" in header[index].split():
            mistyped.append(header[index])
    return mistyped


def _stated(grid: Grid, table: Facts, kind: str, known: set[str]) -> str | None:
    """Takes the column of units or of signals out of the facts."""
    for title in [title for title in table if title.casefold() == kind]:
        cells = set(pd.Series(table[title]).dropna()) - DOUBTFUL
        labels = {str(cell).casefold() for cell in cells}
        if kind == "unit":
            try:
                labels = {unit_in(label) or unit_named(label) for label in labels}
            except OvertoneError:
                continue  # the unit of a lab value
        elif all(isinstance(cell, float) for cell in cells):
            continue
        known = known | labels
        del table[title]
    if len(known) > 1:
        raise OvertoneError(f"{grid} mixes {listed(sorted(known))}. Save them separately.")
    return next(iter(known), None)
