"""What stands where a table is to be written, and whether it may be replaced."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from overtone.data.cells import plain_text
from overtone.errors import OvertoneError
from overtone.files import CHOOSE_ANOTHER, PathLike, check_output, holds_anything

_SEPARATORS = ",;\t"
_LOG_COLUMNS = {"written", "row", "checksum"}
_LONGEST_LINE, _START = 10**7, 10**5


def check_table_output(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    overwrite: bool = True,
    is_own: Callable[[list[str]], bool] | None = None,
) -> None:
    """Refuses an input, a watch's log and, unless told, a file whose headers are not `is_own`."""
    check_output(path, inputs)
    if Path(path).suffix.lower() == ".csv" and _is_a_log(Path(path)):
        raise OvertoneError(
            f"{path} is the log of a watch, and is never replaced. {CHOOSE_ANOTHER}"
        )
    if not overwrite:
        headers = headers_in(path) if is_own else []
        check_output(path, overwrite=bool(is_own and headers and is_own(headers)))


def _is_a_log(path: Path) -> bool:
    """However a spreadsheet has saved it again: in UTF-16, or with lines above its header."""
    if not holds_anything(path):
        return False
    with suppress(OSError), path.open("rb") as file:
        lines = file.read(_START).replace(b"\0", b"").decode("latin-1").splitlines()[:20]
        return any(set(re.findall(r"\w+", line)) >= _LOG_COLUMNS for line in lines)
    return False


def most_cells(path: PathLike) -> int:
    """In any row of a CSV file, up to its last filled cell. 0 for another kind of file."""
    if Path(path).suffix.lower() != ".csv":
        return 0
    with Path(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        separator = separator_of(header := file.readline())
        longer = (line for line in file if line.count(separator) > header.count(separator))
        rows = csv.reader((line.rstrip(f"{separator}\r\n") for line in longer), delimiter=separator)
        return max(map(len, rows), default=0)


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
