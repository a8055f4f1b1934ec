"""The number formats that change what a cell says: 0.13 shown as 13%, and 1 shown as 001.

The library that reads the values leaves formats out. Rounding is not applied, as it only loses.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = r'"[^"]*"|\\.'
_CODE = re.compile(rf"(?:{_LITERAL}|[-/0])+")  # such as 000, 00-000 or "S"000
_ADDRESS = re.compile(rb'\br="([A-Z]+)(\d+)"')
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_Formatted = tuple[int, int, str]  # a cell's row, column and format


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def apply_formats(path: Path, sheet: str, table: list[list[Any]]) -> None:
    """Replaces such numbers by the text that is shown for them, in .xlsx, .xlsm and .ods."""
    with zipfile.ZipFile(path) as archive:
        is_open_document = "content.xml" in archive.namelist()
        cells = _in_ods(archive, sheet) if is_open_document else _in_xlsx(archive, sheet)
        for row, column, code in cells:
            is_inside = row < len(table) and column < len(table[row])
            if is_inside and type(table[row][column]) in (int, float):
                table[row][column] = _shown(table[row][column], code)


def _is_percentage(code: str) -> bool:
    return "%" in re.sub(rf"{_LITERAL}|\[.*?\]|[_*].", "", code)


def _is_code(code: str) -> bool:
    """Leading zeros, or a prefix. In `0" nm"` the text is only a unit."""
    return bool(_CODE.fullmatch(code)) and bool(re.match(r'00|["\\].*00$', code))


def _shown(number: float, code: str) -> float | str:
    if _is_percentage(code):
        places = code.partition(".")[2].count("0")
        exact, padded = f"{number * 100:.15g}", f"{number * 100:.{places}f}"
        return f"{padded if float(padded) == float(exact) else exact}%"
    if number < 0 or number % 1:
        return number
    pieces = re.findall(rf"{_LITERAL}|.", code)
    digits = list(str(int(number)).zfill(pieces.count("0")))
    spare = len(digits) - pieces.count("0")
    digits[: spare + 1] = ["".join(digits[: spare + 1])]  # the first place takes what is over
    return "".join(digits.pop(0) if piece == "0" else piece.strip('"\\') for piece in pieces)


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[_Formatted]:
    def elements(member: str, where: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(member)).findall(where)

    if not {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()):
        return
    own = elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {one.get("numFmtId", ""): one.get("formatCode", "") for one in own}
    styles = [
        codes.get(style.get("numFmtId", ""), "").partition(";")[0]
        for style in elements("xl/styles.xml", "{*}cellXfs/{*}xf")
    ]
    telling = [n for n, code in enumerate(styles) if _is_percentage(code) or _is_code(code)]
    if not telling:
        return
    about = next(s for s in elements("xl/workbook.xml", ".//{*}sheet") if s.get("name") == sheet)
    link = next(value for key, value in about.items() if key.endswith("}id"))
    links = elements("xl/_rels/workbook.xml.rels", "{*}Relationship")
    target = next(one.get("Target", "") for one in links if one.get("Id") == link)
    content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    # Searching the bytes finds the few such cells without parsing the many others again.
    for found in re.finditer(rf' s="({"|".join(map(str, telling))})"'.encode(), content):
        start, end = content.rfind(b"<", 0, found.start()), content.find(b">", found.start())
        if address := _ADDRESS.search(content, start, end):
            yield int(address[2]) - 1, column_number(address[1]) - 1, styles[int(found[1])]


def _in_ods(archive: zipfile.ZipFile, sheet: str) -> Iterator[_Formatted]:
    """Each cell is stored with the text that is shown for it."""
    content = archive.read("content.xml")
    if not re.search(rb'value-type="percentage"|:p>0\d+<', content):
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table, top = next(one for one in tables if one.get(f"{_TABLE}name") == sheet), 0
    for row in table.iter(f"{_TABLE}table-row"):
        height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
        for cell in row:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            text = "".join(cell.itertext())
            is_percentage = cell.get(f"{_OFFICE}value-type") == "percentage"
            if is_percentage or re.fullmatch(r"0\d+", text):
                code = "0%" if is_percentage else "0" * len(text)
                for line in range(top, top + height):
                    yield from ((line, column, code) for column in range(left, left + width))
            left += width
        top += height
