"""Dates as people type them."""

import re
from datetime import datetime

import pandas as pd

from overtone.data.spectra import as_text
from overtone.errors import OvertoneError
from overtone.options.reading import DATE_ORDERS

DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}|[A-Za-z]{3,}.*\d{4}")
_SHORT = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{2,4})(?![\d:])")
# Where the day, the month and the year stand in it.
_GROUPS = {"day-first": (1, 3, 4), "month-first": (3, 1, 4), "year-first": (4, 3, 1)}
_EXCEL_DAYS = range(20_000, 80_000)


def parse_dates(column: pd.Series, order: str | None = None) -> pd.Series:
    """Timestamps on the clock as written, without a zone, and NaT for an empty cell.

    One date such as 13/02/2024 settles the order for the whole column. If none does, `order` must
    be "day-first" or "month-first". With two digits for the year, it may be "year-first" too.
    """
    if order not in (None, *DATE_ORDERS):
        choices = " or ".join(DATE_ORDERS)
        raise OvertoneError(f'"{order}" is not an order of dates. Choose {choices}.')
    texts = as_text(column)
    distinct = [text for text in texts.unique() if text]
    order = order or _order(column.name, distinct)
    parsed = {text: _date(column.name, text, order) for text in distinct}
    return pd.Series(
        [parsed.get(text) for text in texts], column.index, "datetime64[us]", column.name
    )


def _order(name: object, texts: list[str]) -> str:
    if _may_start_with_year(found := [m for text in texts if (m := _SHORT.search(text))]):
        if any(int(date[1]) > 31 for date in found):
            return "year-first"
        others = "`--date-order day-first`"
        if all(int(date[1]) <= 12 for date in found):
            others += ", `--date-order month-first`"
        raise OvertoneError(
            f'In the column "{name}", {found[0][0]} may have the year first or last. Say which '
            f"with {others} or `--date-order year-first`, or type the year in full."
        )
    short = [(int(date[1]), int(date[3]), date[0]) for date in found]
    day = next((text for first, _, text in short if first > 12), None)
    month = next((text for _, second, text in short if second > 12), None)
    if day and month:
        raise OvertoneError(
            f'The column "{name}" mixes orders, as in {day} and {month}. Retype it.'
        )
    if not (day or month) and (doubtful := [text for a, b, text in short if a != b]):
        raise OvertoneError(
            f'In the column "{name}", {doubtful[0]} may have the day first or the month first. Say '
            "which with `--date-order day-first` or `--date-order month-first`, or type dates as "
            "2024-02-01."
        )
    return "month-first" if month else "day-first"


def _may_start_with_year(dates: list[re.Match[str]]) -> bool:
    """As 24-01-30 may. A month's run of days, such as 01.03.24 to 30.03.24, is not 30 years."""
    if not dates or not all(len(date[1]) == len(date[4]) == 2 for date in dates):
        return False
    firsts, middles, lasts = ([int(date[group]) for date in dates] for group in (1, 3, 4))
    if max(middles) > 12 or max(lasts) > 31 or not min(lasts):
        return False
    is_run_of_days = max(firsts) - min(firsts) > 10 and max(lasts) - min(lasts) <= 2
    return max(firsts) > 31 or not is_run_of_days


def _date(name: object, text: str, order: str) -> datetime:
    from dateutil.parser import parse

    def year_first(date: re.Match[str]) -> str:
        day, month, written = (date[group] for group in _GROUPS[order])
        year = int(written)
        if len(written) == 3:  # old ASD software counts from 1900
            year += 1900
        elif year < 100:
            year = datetime.strptime(written, "%y").year
        return datetime(year, int(month), int(day)).date().isoformat()

    try:
        if re.fullmatch(r"\d{5}(\.\d+)?", text) and int(text[:5]) in _EXCEL_DAYS:
            return (pd.Timestamp("1899-12-30") + pd.Timedelta(days=float(text))).round("s")
        plain = re.sub(r"@| at ", " ", _SHORT.sub(year_first, text, count=1))
        if re.match(r"\d{4}-\d\d-\d\d($|[T ]\d\d:[\d:.+Z-]+$)", plain):
            return datetime.fromisoformat(plain).replace(tzinfo=None)
        # The parser fills what is absent from a default, so two defaults show whether any is.
        first, second = (
            parse(plain, default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3)
        )
        if first == second and not re.fullmatch(r"\d{1,7}", text):
            return first
    except (ValueError, OverflowError):
        pass
    raise OvertoneError(f'In the column "{name}", "{text}" is not a date. Type it as 2024-02-01.')
