"""A check sample has a lab value for each day, which belongs to that day's scans."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from overtone.arrays import Values
from overtone.data.columns import date_columns
from overtone.data.dates import parse_dates
from overtone.data.spectra import as_text
from overtone.errors import OvertoneError
from overtone.options.reading import Reading


def keys_with_days(
    rows: pd.DataFrame,
    row_keys: Values,
    scans: pd.DataFrame,
    scan_keys: Sequence[str | None],
    options: Reading,
) -> tuple[Values, list[str | None]] | None:
    """The keys of the sheet's rows and of the scans, with the day for such samples, if any is.

    It has several dates in the sheet, and was scanned on one of them. Repeat analyses bear dates
    too, so if those are to be averaged it must have been scanned on several days.
    """
    headers, times = date_columns(rows), date_columns(scans)
    if not (headers and times):
        return None
    sheet = pd.DataFrame({"key": row_keys, "day": as_text(rows[headers[0]]).to_numpy()})
    own = pd.DataFrame({"key": scan_keys, "day": as_text(scans[times[0]]).to_numpy()})
    doubtful = _on_several_days(sheet) & set(scan_keys)
    if options.replicates:
        doubtful &= _on_several_days(own)
    if not doubtful:
        return None
    sheet, own = (table[table["key"].isin(doubtful)] for table in (sheet, own))
    days = _days(sheet["day"].rename(headers[0]), own["day"].rename(times[0]), options)
    sheet, own = sheet.assign(day=days[0]), own.assign(day=days[1])
    dated = _on_several_days(sheet) & set(sheet.merge(own[own["day"] != ""])["key"])
    if options.replicates:
        dated &= _on_several_days(own)
    if not dated:
        return None
    return _with_day(row_keys, sheet, dated), _with_day(scan_keys, own, dated).tolist()


def _on_several_days(table: pd.DataFrame) -> set[str]:
    days = table[table["day"] != ""].groupby("key")["day"].nunique()
    return set(days.index[days > 1])


def _days(sheet: pd.Series, scans: pd.Series, options: Reading) -> list[pd.Series]:
    """As dates. Days that are written alike on both sides match in any order of day and month."""
    try:
        moments = [parse_dates(column, options.date_order) for column in (sheet, scans)]
    except OvertoneError:
        written = [c.str.replace(r"[T ]\d\d?:\d\d.*", "", regex=True) for c in (sheet, scans)]
        if not options.replicates and not set(written[0]) & set(written[1]) - {""}:
            raise
        return written
    return [column.dt.strftime("%Y-%m-%d").fillna("") for column in moments]


def _with_day(keys: Sequence[str | None] | Values, days: pd.DataFrame, dated: set[str]) -> Values:
    result, days = np.array(keys, dtype=object), days[days["key"].isin(dated)]
    result[days.index] = [f"{key}\n{day}" for key, day in days.to_numpy()]
    return result
