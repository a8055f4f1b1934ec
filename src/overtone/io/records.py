"""Tables that programs write, Parquet and JSON, as a header and rows of cells."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from overtone.data.cells import FORMULA
from overtone.errors import OvertoneError
from overtone.io.limits import check_limit

_CELLS_IN_A_BATCH = 250_000


def json_rows(path: Path) -> Iterator[Sequence[Any]]:
    """From a list with an object for each row, as `write` gives."""
    check_limit(path, path.stat().st_size, "bytes")
    records = json.loads(path.read_bytes())
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise OvertoneError(
            f'{path} holds no table. It needs a list of rows, such as [{{"sample": "B1", '
            '"1100": 0.41, "1102": 0.42}].'
        )
    header = list(dict.fromkeys(key for record in records for key in record))
    yield header
    for record in records:
        yield [_verbatim(record.get(key)) for key in header]


def parquet_rows(path: Path) -> Iterator[Sequence[Any]]:
    """Read in batches. An index that pandas stored comes first, as it does in a CSV file."""
    from arro3.io import read_parquet

    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":  # the library would print a panic
            raise EOFError
    schema = read_parquet(path).schema
    index = json.loads(schema.metadata.get(b"pandas", "{}")).get("index_columns", [])
    counted = [one for one in index if isinstance(one, dict) and one["name"]]
    names = sorted(schema.names, key=lambda n: not (n in index or n.startswith("__index_level_")))
    order = [schema.names.index(name) for name in names]
    yield [
        *(one["name"] for one in counted),
        *("" if name.startswith("__index_level_") else name for name in names),
    ]
    rows = 0
    for batch in read_parquet(path, batch_size=max(1, _CELLS_IN_A_BATCH // len(names))):
        span = slice(rows, rows := rows + batch.num_rows)
        check_limit(path, rows * len(names), "values")
        columns = [range(one["start"], one["stop"], one["step"])[span] for one in counted]
        stored = [_cells(path, n, batch.column(i)) for n, i in zip(names, order, strict=True)]
        yield from zip(*columns, *stored, strict=True)


def _cells(path: Path, name: str, column: Any) -> list[Any]:
    from arro3.core import DataType

    if DataType.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if DataType.is_nested(column.type):
        raise OvertoneError(
            f'{path}: the column "{name}" holds lists. Give each point a column of its own, '
            "headed by its position on the axis."
        )
    if DataType.is_float32(column.type):  # widening would turn 0.1 into 0.10000000149
        column = column.cast(DataType.string()).cast(DataType.float64())
    cells = column.to_pylist()
    return cells if DataType.is_numeric(column.type) else list(map(_verbatim, cells))


def _verbatim(cell: Any) -> Any:
    """Reading drops an apostrophe before a formula, and here that one belongs to the text."""
    return f"'{cell}" if isinstance(cell, str) and cell[:1] == "'" and FORMULA.match(cell) else cell
