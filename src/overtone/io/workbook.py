"""A workbook's visible sheets, with each cell as its export to CSV would have it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from overtone.errors import OvertoneError
from overtone.io.cell_formats import apply_formats, column_number
from overtone.io.limits import check_limit

_MARKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def worksheets(path: Path) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each sheet's name and rows."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    if is_zipped := zipfile.is_zipfile(path):
        _check_archive(path)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise OvertoneError(f"{path} has a password. Save a copy without one.") from None
    has_merges = path.suffix.lower() not in (".ods", ".xlsb")  # that the library can read
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
        table: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if is_zipped:
            apply_formats(path, about.name, table)
        for (top, left), (bottom, _) in (has_merges and sheet.merged_cell_ranges) or ():
            for below in table[top + 1 : bottom + 1]:  # a name merged over its repeats
                if left < len(below) and (left == 0 or isinstance(table[top][left], str)):
                    below[left] = table[top][left]
        yield about.name, table


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if _MARKS.isdisjoint(map(str.lower, archive.namelist())):
            raise OvertoneError(
                f"{path} is an archive, and no workbook. Unpack it or, if it holds spectra, "
                "give it a name that ends in .zip."
            )
        check_limit(path, sum(part.file_size for part in archive.infolist()), "unpacked bytes")
        for name in archive.namelist():
            with archive.open(name) as part:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2000))
            if span:  # the library fills the whole rectangle, however few cells are in use
                check_limit(path, column_number(span[1]) * int(span[2]), "cells")
