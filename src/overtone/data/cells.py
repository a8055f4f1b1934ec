"""What typed cells mean: numbers in any usual spelling, missing values and text."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Mask

MISSING = {"", "na", "n/a", "n.a.", "nan", "#n/a", "#nv", "null", "-", "--", "–", "—", "."}
DOUBTFUL = {"NA", "Na", "na", "-", "–"}  # missing among numbers, but perhaps labels among labels
NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+−]?\d+)?"
    r"|(?P<grouped>[1-9]\d{0,2}(?P<by>[.,'’ \xa0\u202f])\d{3}(?:(?P=by)\d{3})*"
    r"(?:(?!(?P=by))[.,]\d+)?))"
)
# A spreadsheet runs such text, unless it has an apostrophe before it.
FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)'*[-=+@\t\r]")
CENSORED = re.compile(r"(?:<=?|≤)\s*(?P<limit>.+)|[>≥].+|n\.?d\.?|b?(?:lo[dq]|dl)|traces?", re.I)
WITH_UNIT = re.compile(r"[<>≤≥~ ]*-?\d*[.,]\d|-?\d+ *(%|\w*/)|[<>≤≥]")  # such as "12.5 %"
# Headers of numbers that label an analysis, and are no results.
COUNTER = re.compile(
    r"(rep(licate|eat)?|run|dup(licate)?|no|#|year|day|date|batch|lot)( no)?\.?", re.I
)
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # from East Asian keyboards
_CODE = re.compile(r"\n(?:0\d+|\d{16,})\n")  # which a float would spoil
_TWO_READINGS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(cells: Sequence[str]) -> str:
    """The mark that most of these numbers can only mean as a decimal one, or "" if none do."""
    sure = [c for c in cells if (m := NUMBER.fullmatch(c)) and not m["by"]]
    sure = [cell for cell in sure if not _TWO_READINGS.fullmatch(cell)]
    points, commas = (sum(mark in cell for cell in sure) for mark in ".,")
    return "," if commas > points else "." if points else ""


def numbers(cells: Sequence[str], mark: str = "") -> tuple[Floats, Mask]:
    """The values of stripped cells, with NaN for none, and which cells are not numbers.

    `mark` is the decimal mark of the file. `1,234` counts as a number only where the file or the
    cells around it show whether it is near one or near a thousand.
    """
    joined = "\n".join(cells)
    if "_" not in joined and ("." if mark == "," else ",") not in joined:
        with suppress(ValueError):
            plain = joined.replace(",", ".").split("\n") if mark == "," else cells
            return np.array(plain, dtype=float).reshape(len(cells)), np.zeros(len(cells), bool)
    cells = cells if joined.isascii() else [cell.translate(FULL_WIDTH) for cell in cells]
    found = [NUMBER.fullmatch(cell) for cell in cells]
    grouping = {match["by"] for match in found if match and match["by"]}
    decimal = {mark or ".", decimal_mark(cells)} | ({".", ","} if grouping & {*".,"} else set())
    values = np.full(len(cells), np.nan)
    for row, (cell, match) in enumerate(zip(cells, found, strict=True)):
        if not match:
            continue
        if _TWO_READINGS.fullmatch(cell):
            if cell[-4] in grouping:
                cell = cell.replace(cell[-4], "")
            elif cell[-4] not in decimal:
                continue
        elif match["by"]:
            cell = cell.replace(match["by"], "")
        values[row] = float(cell.replace(",", ".").replace("−", "-"))
    return values, np.isnan(values) & np.array([c.casefold() not in MISSING for c in cells], bool)


def measured_numbers(cells: Sequence[str], mark: str) -> tuple[Floats, Mask]:
    """As `numbers`, for the points of a spectrum, among which 13% is 0.13."""
    if "%" not in "".join(cells):
        return numbers(cells, mark)
    values, words = numbers([cell.rstrip("% \xa0") or cell for cell in cells], mark)
    return np.where([cell.endswith("%") for cell in cells], values / 100, values), words


def why_no_number(cell: str) -> str:
    """The end of a message about a cell that `numbers` refused."""
    if _TWO_READINGS.fullmatch(cell):
        return f"may mean {cell.replace(',', '.')} or {cell[:-4]}{cell[-3:]}"
    return "is not a number"


def plain_text(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def plain_texts(cells: Sequence[str]) -> Sequence[str]:
    """`plain_text` for a whole column."""
    return list(map(plain_text, cells)) if "'" in "".join(cells) else cells


def typed(cells: Sequence[str], mark: str = "") -> pd.Series:
    """Floats if every cell is a number or missing. Otherwise text, as are codes such as 007.

    `DOUBTFUL` cells stay as they are, since the rest of their column may be in other files.
    """
    column = _numbers_or_text(cells, mark)
    if DOUBTFUL.isdisjoint(cells):
        return column
    written = pd.Series(cells, dtype=object)
    return written.where(written.isin(DOUBTFUL), column)


def _numbers_or_text(cells: Sequence[str], mark: str) -> pd.Series:
    # A bare % is a unit, and no percentage.
    percent = all(cell[1:].endswith("%") or cell.casefold() in MISSING for cell in cells)
    values, words = numbers([cell.rstrip("% \xa0") for cell in cells] if percent else cells, mark)
    if not words.any() and not _CODE.search("\n".join(["", *cells, ""])):
        return pd.Series(values)
    # The file's decimal mark is known only here, so numbers among text are spelled out now.
    texts = [
        f"{value:.15g}" if value == value and not cell.isdigit() and mark == "," else cell
        for cell, value in zip(cells, values.tolist(), strict=True)
    ]
    # Among decimal commas, 1.234 may be a thousand. Left as it is, it would later pass for one.
    unread = np.flatnonzero(words).tolist()
    if mark == "," and all(_TWO_READINGS.fullmatch(cells[row]) for row in unread):
        for row in unread:
            texts[row] = f"{cells[row]} or {cells[row].replace('.', '')}"
    return pd.Series(
        [None if text.casefold() in MISSING else plain_text(text) for text in texts], dtype=object
    )
