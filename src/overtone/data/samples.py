"""Which rows are scans of one sample."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Indices, Values
from overtone.data.spectra import as_text, first_rows, numbered

_DATE_HEADER = re.compile(r"(?<![a-z])(date|day|datum|timestamp)(?![a-z])", re.I)
_CLOCK = re.compile(r"(T|\b)\d\d?:\d\d([:.]\d+)*( ?[ap]m)?(Z| ?[-+]\d\d:?\d\d)?", re.I)


def date_columns(headers: Iterable[object]) -> list[str]:
    """The time of measurement if it is known, or else the columns headed as dates."""
    names = [str(header) for header in headers]
    return ["measured"] if "measured" in names else list(filter(_DATE_HEADER.search, names))


def by_day(facts: Columns) -> Indices:
    """Each row's sample. Scans of one name from different days are different samples."""
    return numbered(day_keys(facts))


def day_keys(facts: Columns) -> Values:
    """Each row's name and day, as one text.

    Days are compared as they are written, so their order of day and month does not matter.
    """
    keys = facts["sample"]
    for name in date_columns(facts):
        codes, texts = pd.factorize(as_text(pd.Series(facts[name])))
        keys = keys + np.array([f"\n{_day(text)}" for text in texts], dtype=object)[codes]
    return keys


def merged(facts: Columns, samples: Indices) -> Columns:
    """One row a sample. It has its first scan's time, and all that its scans differ in."""
    if samples[-1] == len(samples) - 1:  # they are numbered as they appear, so none repeats
        return dict(facts)
    first, dates = first_rows(samples), date_columns(facts)
    result = {}
    for header, cells in facts.items():
        known = pd.DataFrame({"sample": samples, "cell": cells}).dropna().drop_duplicates()
        known = known.drop_duplicates("sample") if header in dates else known
        several = known["sample"].duplicated(keep=False)
        result[header] = cells[first].astype(object if several.any() else cells.dtype)
        result[header][known["sample"]] = known["cell"]
        joined: dict[int, list[str]] = {}
        for sample, text in zip(
            known["sample"][several], as_text(known["cell"][several]), strict=True
        ):
            joined.setdefault(sample, []).append(text)
        result[header][list(joined)] = ["; ".join(texts) for texts in joined.values()]
    return result


def _day(text: str) -> str:
    """A date without its time of day, its punctuation or its leading zeros."""
    text = re.sub(r"^(\d{5})\.\d+$", r"\1", _CLOCK.sub(" ", text))  # Excel counts days
    return " ".join(word.lstrip("0") for word in re.findall(r"[^\W_]+", text.casefold()))
