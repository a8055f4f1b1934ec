"""Tables and spectra to files."""

import io
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import orjson
import pandas as pd

from overtone.arrays import Values
from overtone.data.cells import FORMULA
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike, replacing
from overtone.io.earlier import check_table_output
from overtone.io.jcamp_writing import JCAMP_SUFFIXES, write_jcamp

TABLE_SUFFIXES = (".csv", ".xlsx", ".json")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_CELLS_AT_A_TIME = 250_000
_MAY_RUN = re.compile(r"\n[-=+@\t\r']")  # a quick look at a column, a cell to a line


def write(spectra: Spectra, path: PathLike, *, overwrite: bool = True) -> None:
    """Writes a wide table or JCAMP-DX, and `read` gives it back as it was.

    Parameters
    ----------
    spectra : Spectra of shape (n_rows, n_points)
        They are written with their table.
    path : str or path
        Its ending, such as .csv, .xlsx or .jdx, decides the format.
    overwrite : bool, default=True
        Whether to replace a file, as pandas does. One that the spectra came from, or a
        watch's log, is never replaced.
    """
    check_table_output(path, spectra.sources, overwrite)
    if Path(path).suffix.lower() in JCAMP_SUFFIXES:
        with replacing(path) as draft:
            write_jcamp(spectra, draft)
        return
    signal = spectra.signal and spectra.signal + " (%)" * spectra.is_percent
    labels = {"unit": spectra.unit, "signal": signal}
    taken = {name: f"{name} (lab)" for name in spectra.table if labels.get(name.casefold())}
    facts = spectra.table.rename(columns=taken)
    facts = facts.assign(**{name: label for name, label in labels.items() if label})
    headers = [repr(position).removesuffix(".0") for position in spectra.axis.tolist()]
    write_table(pd.concat([facts, pd.DataFrame(spectra.values, columns=headers)], axis=1), path)


def check_table_name(path: PathLike, *, of_spectra: bool = False) -> None:
    """Refuses, before any long work, a kind of file that cannot be written."""
    others = JCAMP_SUFFIXES if of_spectra else ()
    if Path(path).suffix.lower() not in (*TABLE_SUFFIXES, *others):
        endings = ".csv, .xlsx, .json or .jdx" if of_spectra else ".csv, .xlsx or .json"
        raise OvertoneError(f"{path}: give the output a name that ends in {endings}.")


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Writes the whole file as CSV, Excel or JSON, by its name, or leaves the earlier one."""
    check_table_name(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx" and (len(table) > _EXCEL_ROWS or table.shape[1] > _EXCEL_COLUMNS):
        raise OvertoneError(f"{path}: the table is too large for Excel. Write it as .csv.")
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(table, draft)
        elif suffix == ".json":
            rows = [dict(zip(map(str, table), row, strict=True)) for row in _cells(table)]
            text = json.dumps(rows, ensure_ascii=False, indent=1, default=str)
            draft.write_text(text + "\n", "utf-8", "replace", newline="")
        else:
            text = csv_text(table)
            # Without the mark, Excel takes UTF-8 for Windows text and garbles the names.
            draft.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", "replace", "")


def write_tables(tables: Iterable[pd.DataFrame], path: PathLike) -> None:
    """`write_table` for one table in pieces. As CSV, it is never held whole."""
    tables = iter(tables)
    start = list(islice(tables, 2))
    if len(start) < 2 or Path(path).suffix.lower() != ".csv":
        return write_table(_concatenated([*start, *tables]), path)
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        for number, table in enumerate(chain(start, tables)):
            file.write(csv_text(table, header=number == 0))
    return None


def _concatenated(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Whole numbers in one piece stay whole, whatever the others hold."""
    whole = {name for table in tables for name in table.select_dtypes("integer")}
    kept = [table.astype({name: object for name in table if name in whole}) for table in tables]
    return pd.concat(kept, ignore_index=True)


def csv_text(table: pd.DataFrame, header: bool = True, sep: str = ",", decimal: str = ".") -> str:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    columns = [
        column.to_numpy(None if _is_plain(column) else object) for _, column in table.items()
    ]
    lines = [sep.join(_texts(table.columns.to_numpy(object), sep))] if header else []
    step = max(1, _CELLS_AT_A_TIME // max(len(columns), 1))
    for at in range(0, len(table), step):
        cells = [
            _texts(own, sep) if own.dtype == object else _numbers(own, sep, decimal)
            for own in (column[at : at + step] for column in columns)
        ]
        lines += map(sep.join, zip(*cells, strict=True))
    if len(columns) < 2:
        lines = [line or '""' for line in lines]  # an empty line would be no row
    return "\n".join([*lines, ""])


def _is_plain(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"


def _texts(cells: Values, sep: str) -> list[str]:
    """Cells of any kind, as they are written."""
    texts = cells.tolist()
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        texts = list(map(str, texts))
        for at in np.flatnonzero(pd.isna(cells)).tolist():
            texts[at] = ""
    if _MAY_RUN.search("\n" + "\n".join(texts)):
        pairs = zip(cells, texts, strict=True)
        texts = [str(_inert(cell)) if text else "" for cell, text in pairs]
    return _quoted(texts, sep)


def _numbers(cells: Values, sep: str, decimal: str) -> list[str]:
    """As pandas writes them, only faster."""
    if cells.dtype.kind == "f" and cells.dtype != float:
        texts = ["" if np.isnan(cell) else str(cell) for cell in cells]
    else:
        # JSON has the same shortest digits as `repr`, but spells powers of ten and NaN its own way.
        native = np.ascontiguousarray(cells, cells.dtype.newbyteorder("="))
        text = orjson.dumps(native, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        texts = text[1:-1].split(",")
        is_usual = (abs(cells) >= 1e-4) & (abs(cells) < 1e16) | (cells == 0)
        for at, cell in zip(np.flatnonzero(~is_usual), cells[~is_usual].tolist(), strict=True):
            texts[at] = "" if math.isnan(cell) else repr(cell)
    return texts if decimal == "." else _quoted([t.replace(".", decimal) for t in texts], sep)


def _quoted(texts: list[str], sep: str) -> list[str]:
    signs, joined = (sep, '"', "\n", "\r"), "".join(texts)
    if not any(sign in joined for sign in signs):
        return texts
    needs_quotes = re.compile("|".join(map(re.escape, signs))).search
    return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts]


def _inert(cell: object) -> object:
    # Signs alone, such as the classes + and -, give a spreadsheet nothing to run.
    may_run = isinstance(cell, str) and FORMULA.match(cell) and cell.strip("+-/")
    return f"'{cell}" if may_run else cell


def _cells(table: pd.DataFrame) -> list[list[object]]:
    """Plain values, with None for those that are missing or infinite."""
    cells = table.to_numpy(dtype=object, copy=True)
    cells[(table.isna() | table.isin([np.inf, -np.inf])).to_numpy(bool)] = None
    return cells.tolist()


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # On a full disk the library leaves its files open, and each would fail again when collected.
    # So it packs into memory, and its scratch files are closed and removed here.
    packed = _StillOpen()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet()
        try:
            _fill(sheet, table)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for file in (sheet.fh, sheet.row_data_fh):
                with suppress(OSError):
                    file.close()
    path.write_bytes(packed.getvalue())


class _StillOpen(io.BytesIO):
    """An unfinished zip writes its end when it is collected, which may be after its buffer."""

    def close(self) -> None:
        pass


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    sheet.freeze_panes(1, 1)
    for row, cells in enumerate([list(table), *_cells(table)]):
        for column, cell in enumerate(cells):
            if isinstance(cell, int | float):
                sheet.write(row, column, cell)
            elif cell is not None and cell != "":
                text = str(cell)  # a text cell runs nothing, but reading drops an apostrophe
                sheet.write_string(row, column, _inert(text) if text[0] == "'" else text)
