"""The units that a table states beside its lab values."""

import re

import pandas as pd

from overtone.data.cells import COUNTER, MISSING, numbers
from overtone.data.spectra import CLASH, as_text

# Writing and joining add the endings, where the header is taken.
UNIT = re.compile(r"(?:units?|einheit|unité|uom)(?: \((?:lab|scan)\))?", re.I)
_OF_MEASURE = re.compile(r"[%‰/°]|pp[mb]|percent|brix|kcal|kj|\b[mµμuk]?g\b", re.I)


def unit_column(table: pd.DataFrame, name: str) -> str | None:
    """`fat unit`, or else a plain `unit`, which speaks for the columns of numbers before it."""
    headers, analyte = list(table), re.escape(_letters(name))
    own = re.compile(rf"{analyte}{UNIT.pattern}|{UNIT.pattern}(of)?{analyte}")
    if named := [header for header in headers if own.fullmatch(_letters(str(header)))]:
        return named[0]
    for place, header in enumerate(headers):
        # A plant or an instrument is a unit too.
        if UNIT.fullmatch(str(header)) and as_text(table[header]).str.contains(_OF_MEASURE).any():
            before = [h for h in headers[:place] if holds_results(table[h])]
            return header if name in before or not before else None
    return None


def mixed_units(units: pd.Series) -> dict[str, list[int]]:
    """The rows that state each unit, if there are several. Case and spacing make no difference."""
    rows = stated_units(units)
    return rows if len(rows) > 1 else {}


def stated_units(units: pd.Series) -> dict[str, list[int]]:
    """The rows that state each unit, under its first spelling."""
    spellings, rows = dict[str, str](), dict[str, list[int]]()
    for row, text in enumerate(as_text(units)):
        for unit in text.split(CLASH):
            if (plain := _plain(unit)) not in MISSING:
                rows.setdefault(spellings.setdefault(plain, unit), []).append(row)
    return rows


def same_unit(first: str, second: str) -> bool:
    return _plain(first) == _plain(second)


def is_other_unit(before: str | None, after: str | None) -> bool:
    """Whether both are stated, and differ."""
    return bool(before and after and not same_unit(before, after))


def fits_unit(label: str, stated: str) -> bool:
    """Whether they are one unit, though either may say more, as `% of dry matter` does."""
    starts = [re.split(r"\s+(?![\s/])|[(,]", unit.strip())[0] for unit in (label, stated)]
    return same_unit(label, stated) or same_unit(starts[0], stated) or same_unit(label, starts[1])


def holds_results(column: pd.Series) -> bool:
    """Whether it has numbers, other than those that name or count samples."""
    if column.name == "sample" or COUNTER.fullmatch(str(column.name)):
        return False
    return pd.notna(numbers([text.split(CLASH)[0] for text in as_text(column)], ".")[0]).any()


def _plain(unit: str) -> str:
    plain = "".join(unit.casefold().split()).replace("μ", "u")
    return "%" if plain in ("percent", "g/100g") else plain


def _letters(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())
