"""What a column beside the spectra tells: a time, a batch, a count of scans, or another fact."""

import re
from collections.abc import Iterable

import pandas as pd

from overtone.data.spectra import as_text
from overtone.errors import each_once

CLOCK = re.compile(
    r"(?:T|\b)(\d\d?):(\d\d)(?::(\d\d))?(?:[.,]\d+)?(?: ?([ap])\.?m\.?)?(?:Z| ?[-+]\d\d:?\d\d)?",
    re.I,
)

# The words of headers. Periods come with the longest first.
_PERIODS = (
    {"season", "year", "harvest", "vintage", "campaign"},
    {"month", "week"},
    {"batch", "lot"},
    {"date", "day", "measured", "datetime", "timestamp"},
)
_DAYS = {"date", "day", "datum", "timestamp", "datetime"}
_CLOCKS = {"time", "zeit", "uhrzeit", "heure", "hora"}
_FILLERS = {"no", "nr", "number", "id", "code", "of", "crop", "scan", "production", "sampling"}
_ORIGINS = {
    "barcode",
    "sample",
    "charge",
    "truck",
    "ticket",
    "order",
    "silo",
    "tank",
    "bin",
    "shift",
    "line",
}
_INSTRUMENTS = {"instrument", "device", "spectrometer"}
_SOURCES = _INSTRUMENTS | {"product", "supplier", "farm", "site"}
_COUNTERS = {"replicate", "replicates", "rep", "repeat", "repetition", "scan", "dup", "duplicate"}
_OF_A_SCAN = re.compile(
    r"run|no|nr|num(ber)?|index|id|uuid|pos(ition)?|side|spot|rotation|angle|(re)?pack|cup|subsample|"
    r"aliquot|temp(erature|érature|eratur)?|humidity|integration|exposure|gain|lamp|title|file(name)?|"
    r"path|spectrum|measurement|notes?|comments?|remarks?"
)
_EXCEL_DAYS = (20_000, 80_000)


def words_of(header: object) -> set[str]:
    """`HarvestYear` and `harvest_year` both give harvest and year."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(header))
    spaced = re.sub(r"(?i)\b(batch|lot)(?=(nr|no|id|number|code)\b)", r"\1 ", spaced)
    return set(re.findall(r"[^\W_]+", spaced.casefold()))


def date_columns(headers: Iterable[object]) -> list[str]:
    """The time of measurement if it is known, or else the columns headed as dates."""
    names = [str(header) for header in headers]
    return ["measured"] if "measured" in names else [n for n in names if words_of(n) & _DAYS]


def is_clock(header: str) -> bool:
    return bool(words_of(header) & _CLOCKS)


def counts_scans(header: object) -> bool:
    """Such as `replicate`, or `Scan no.`."""
    words = words_of(header)
    return bool(words & _COUNTERS) and words <= _COUNTERS | _FILLERS


def tells_of_the_sample(header: object) -> bool:
    """Such as a lot or an instrument, in which one measurement's scans cannot differ."""
    return bool(words_of(header) & (_ORIGINS | _SOURCES).union(*_PERIODS)) and not counts_scans(
        header
    )


def tells_of_the_scan(header: object) -> bool:
    """Such as its number, its position or the temperature, which differ among repeat scans."""
    words = words_of(header)
    is_scans = not words or bool(words & _COUNTERS) or any(map(_OF_A_SCAN.fullmatch, words))
    return is_scans and not tells_of_the_sample(header)


def period_columns(table: pd.DataFrame) -> list[str]:
    """Those that name a season, batch or day for most rows, the longest periods first."""
    headers = each_once(str(name) for words in _PERIODS for name in table if words_of(name) & words)
    return [name for name in headers if _holds_periods(table[name])]


def instrument_columns(table: pd.DataFrame) -> list[str]:
    """`Instrument temperature` names none."""
    others = _INSTRUMENTS | _FILLERS | {"name", "serial", "nir"}
    return [str(n) for n in table if words_of(n) & _INSTRUMENTS and words_of(n) <= others]


def batch_labels(table: pd.DataFrame) -> list[pd.Series]:
    """Each row's season, batch or day, for every column that names one."""
    columns = (as_text(table[name]) for name in period_columns(table))
    return [texts.str.replace(CLOCK, "", regex=True).str.casefold() for texts in columns]


def names_days(header: str) -> bool:
    return not words_of(header) & set().union(*_PERIODS[:-1])


def _holds_periods(column: pd.Series) -> bool:
    """`Water (measured)` and `Protein at harvest` hold lab values, whatever their headers hint."""
    texts = as_text(column)
    texts = texts[texts != ""]
    if 2 * len(texts) <= len(column):
        return False
    values = pd.to_numeric(texts, errors="coerce").dropna()
    if 2 * len(values) < len(texts):
        return not texts.str.match(r"[<>≤≥]|-?\d+([.,]\d+)? *(%|\w+/[a-z])").mean() > 0.5
    is_whole, words = (values % 1 == 0).all(), words_of(column.name)
    if words <= _FILLERS.union(*_PERIODS):
        return is_whole or values.between(*_EXCEL_DAYS).all() or 4 * values.nunique() <= len(values)
    are_years = is_whole and values.between(1900, 2200).all()
    are_days = bool(words & _DAYS) and (values >= _EXCEL_DAYS[0]).all()
    return (
        are_years or are_days or (is_whole and bool(words & {"id", "no", "nr", "number", "code"}))
    )
