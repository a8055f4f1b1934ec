"""A wide table: one spectrum to a row, under headers that are positions on the axis."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from overtone.arrays import Floats
from overtone.data.axis import unit_named
from overtone.data.cells import NUMBER, numbers, why_no_number
from overtone.errors import OvertoneError, counted, listed
from overtone.io.grid import Grid, Row
from overtone.io.headers import AXIS, LOST, Position, is_name, name_column, signal_in, unit_in
from overtone.io.parts import Part
from overtone.io.table import facts
from overtone.io.wide_values import NO_SAMPLE, Parsed, parse_plain_file, parse_rows
from overtone.notes import note

_MEASURED = re.compile(
    r"measured|time ?stamp|horodatage|date.?(and )?time"
    r"|(scan|measurement|acquisition).?(date|time)",
    re.I,
)


def read_wide(
    grid: Grid, line: int, points: dict[int, Position], rows: int | None
) -> Iterator[Part]:
    header, body = grid.cells(grid.head[line]), islice(grid, line + 1, None)
    first = grid.cells(grid.head[line + 1]) or [""]
    has_row_names = first[:1] == ["1"] or (0 in points and not NUMBER.fullmatch(first[0]))
    if has_row_names and {len(grid.cells(row)) for row in grid.head[line + 1 :][:9]} == {
        len(header) + 1
    }:
        # R writes no header over them.
        header, points = ["", *header], {index + 1: point for index, point in points.items()}
    axis = _axis(grid, header, first + [""] * len(header), points)
    others = [index for index in range(len(header)) if index not in points]
    titles = [header[index] for index in others]
    corner = " ".join(title for title in titles[:1] if not is_name(title))
    units = {unit_in(point.unit or point.prefix) for point in points.values()} - {None}
    names, count = None, 0

    def chunks() -> Iterator[tuple[Sequence[Row], Parsed]]:
        layout, start = (header, list(points), others), grid.head[line + 1]
        if rows is None and (whole := parse_plain_file(grid, start, *layout)):
            yield [Row(start.number + n, "") for n in range(len(whole[0]))], whole
            return
        spectra = _spectrum_rows(grid, body, header, points, grid.head[line])
        while chunk := list(islice(spectra, rows)):
            yield chunk, parse_rows(grid, chunk, *layout)

    for chunk, (values, columns) in chunks():
        if not count:
            names = _names(titles, columns)
        table: dict[str, Any] = dict(facts(grid, titles, columns, names).items())
        origins = [grid.place(row) for row in chunk]
        if names is None and (count or len(chunk) > 1 or rows == 1):
            table["sample"] = [f"{grid.path.stem}#{count + n + 1}" for n in range(len(chunk))]
        elif names is not None and "" in columns[names]:
            raise OvertoneError(
                f"{origins[columns[names].index('')]} has no sample name. Enter one."
            )
        unit = _stated(grid, table, "unit", units) or (
            unit_in(corner) if AXIS.search(corner) else None
        )
        signal = _stated(grid, table, "signal", set()) or (
            signal_in(corner) if AXIS.search(corner) else None
        )
        if times := [title for title in table if _MEASURED.fullmatch(title)]:
            exact = [title for title in times if title.casefold() == "measured"]
            table["measured"] = table.pop(exact[0]) if exact else table[times[0]]
        yield Part(grid.path, values, axis, unit, signal, table, origins)
        count += len(chunk)
    if not count:
        raise OvertoneError(f"{grid} has a header but no spectra. Export it again.")


def _names(titles: list[str], columns: list[list[str]]) -> int | None:
    """Failing a header or text, a first column under no header, or under the axis's, has them."""
    names = name_column(titles, columns)
    if titles and (not titles[0] or AXIS.search(titles[0])) and all(columns[0]):
        counts = columns[0] in ([str(n + s) for n in range(len(columns[0]))] for s in (0, 1))
        if names is None or not (is_name(titles[names]) or counts):
            return 0
    return names


def _axis(grid: Grid, header: list[str], below: list[str], points: dict[int, Position]) -> Floats:
    axis, _ = numbers([point.number for point in points.values()], grid.mark)
    first, last = min(points), max(points)
    mistyped = [
        header[index]
        for index in range(first, last)
        if index not in points and re.match(r"\d|$|#", header[index]) and index - 1 in points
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
    for cell in [header[i] for i, at in zip(points, axis, strict=True) if at != at] + mistyped:
        raise OvertoneError(f'{grid}: the axis position "{cell}" {why_no_number(cell)}. Mend it.')
    return axis


def _stated(grid: Grid, table: dict[str, Any], kind: str, known: set[Any]) -> str | None:
    """Takes the column of units or of signals out of the facts."""
    for title in [title for title in table if title.casefold() == kind]:
        labels = {str(label).casefold() for label in table[title].dropna().unique()}
        if kind == "unit":
            try:
                labels = {unit_in(label) or unit_named(label) for label in labels}
            except OvertoneError:
                continue  # the unit of a lab value
        elif pd.api.types.is_float_dtype(table[title]):
            continue
        known = known | labels
        del table[title]
    if len(known) > 1:
        raise OvertoneError(f"{grid} mixes {listed(sorted(known))}. Save them separately.")
    return next(iter(known), None)


def _spectrum_rows(
    grid: Grid, body: Iterator[Row], header: list[str], points: dict[int, Position], top: Row
) -> Iterator[Row]:
    """The rows that hold a spectrum. No other is passed over without a word."""
    width, separator = len(header), grid.separator
    may_hurry = len(points) > 20 and separator != " "
    skipped, lacking = [], None
    for row in body:
        start = row.line[: row.line.find(separator)].strip('" ')
        if row.line == top.line or (start == header[0] and is_name(start)):
            if grid.cells(row) == grid.cells(top):
                continue  # exports that were pasted together
            raise OvertoneError(f"{grid.place(row)} starts another table. Save it on its own.")
        is_full = (
            may_hurry and len(row.line) > 2 * width + 200 and row.line.count(separator) == width - 1
        )
        if not is_full or NO_SAMPLE.fullmatch(start):
            cells = grid.cells(row) or [""]
            filled = sum(bool(NUMBER.fullmatch(cells[i])) for i in points if i < len(cells))
            is_summary = NO_SAMPLE.fullmatch(cells[0])
            is_remark = re.match(r"[#*]|.*:$", cells[0]) and 2 * filled <= len(points)
            if is_summary or is_remark or not filled:
                is_cut = not row.line.endswith("\n") and not re.search(r"[\s:]", cells[0])
                if not (is_summary or is_remark) and cells[0]:
                    lacking = lacking or row
                    if is_cut and row.line.count(separator) < width - 1:
                        break
                skipped.append(row.number)
                continue
            if len(cells) > width or (len(cells) <= max(points) and _is_short(grid, row, width)):
                raise OvertoneError(
                    f"{grid.place(row)} has {len(cells)} cells, and the header {width}. "
                    "Mend that row, or export the file again if it was cut short."
                )
        if lacking:  # which was no footer, after all
            break
        yield row
    else:
        if skipped:
            note(
                f"{grid}: left out {counted(len(skipped), grid.across)} with no spectrum of a "
                f"sample: {listed(skipped)}."
            )
        return
    assert lacking
    raise OvertoneError(
        f"{grid.place(lacking)}: the spectrum is missing. Remove that {grid.across}, or export the "
        "file again if it was cut short."
    )


def _is_short(grid: Grid, row: Row, width: int) -> bool:
    return grid.separator == " " or row.line.count(grid.separator) < width - 1
