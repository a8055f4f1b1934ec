"""What stands where a table is to be written, and whether it may be replaced."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from overtone.data.cells import plain_text
from overtone.errors import OvertoneError
from overtone.files import CHOOSE_ANOTHER, PathLike, check_output, holds_anything

_SEPARATORS = ",;\t"
_LOG_COLUMNS = {"written", "row", "checksum"}
_LONGEST_LINE = 10**7


def check_table_output(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    overwrite: bool = True,
    is_own: Callable[[list[str]], bool] | None = None,
) -> None:
    """Refuses an input, a watch's log and, unless told, a file whose headers are not `is_own`."""
    check_output(path, inputs)
    if Path(path).suffix.lower() == ".csv" and set(headers_in(path)) >= _LOG_COLUMNS:
        raise OvertoneError(
            f"{path} is the log of a watch, and is never replaced. {CHOOSE_ANOTHER}"
        )
    if not overwrite:
        headers = headers_in(path) if is_own else []
        check_output(path, overwrite=bool(is_own and headers and is_own(headers)))


def headers_in(path: PathLike) -> list[str]:
    """With "" for a column that has none. There are none if the file is not just one table."""
    return top_rows(path)[0]


def top_rows(path: PathLike) -> list[list[str]]:
    """The header and, if there is one, the first row."""
    if not holds_anything(path):
        return [[]]
    read = {".xlsx": _of_workbook, ".json": _of_json}.get(Path(path).suffix.lower(), _of_text)
    try:
        rows = read(Path(path))
    except Exception:  # whatever cannot be read is not known to be Overtone's
        rows = []
    return [[plain_text(cell) for cell in row] for row in rows] or [[]]


def separator_of(header: str) -> str:
    """Of a table that Overtone wrote, and that a spreadsheet may have saved again."""
    return max(_SEPARATORS, key=header.count)


def _of_text(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(2)]
    return list(csv.reader(lines, delimiter=separator_of(lines[0])))


def _of_workbook(path: Path) -> list[list[str]]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    if len(book.sheet_names) > 1:
        return []
    sheet = book.get_sheet_by_index(0, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, nrows=2)
    return [[str(cell) for cell in row] for row in rows]


def _of_json(path: Path) -> list[list[str]]:
    rows = json.loads(path.read_bytes())
    headers = list(dict.fromkeys(key for row in rows for key in row.keys()))  # noqa: SIM118
    return [headers, [str(rows[0].get(key)) for key in headers]]
