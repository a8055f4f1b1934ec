"""Columns of numbers in the file's own order, such as a trace in time."""

from pathlib import Path

from overtone.arrays import Floats
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.io.grid import grids
from overtone.io.plain_columns import lines_above, plain_file, plain_values
from overtone.io.table import block_values, headers_above, split_block, without_remarks


def read_columns(path: PathLike) -> tuple[list[str], Floats]:
    """The headers, empty where there are none, and the block of numbers."""
    file = plain_file(Path(path), None)
    if file and (top := lines_above(file.top)) and (values := plain_values(file)) is not None:
        return headers_above(*top, values.shape[1]), values
    grid, *others = grids(Path(path))
    if others:
        raise OvertoneError(f"{path} has several sheets. Save the one to read on its own.")
    above, block, _ = split_block(grid, [(row, grid.cells(row)) for row in grid])
    values = block_values(grid, without_remarks(block))
    return headers_above(grid, above, values.shape[1]), values
