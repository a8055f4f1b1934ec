"""What is worth a look in spectra that have just been read."""

from pathlib import Path

import numpy as np
import pandas as pd

from overtone.data.cells import numbers
from overtone.data.columns import CLOCK, counts_scans, date_columns, is_clock
from overtone.data.lab_values import holds_labels
from overtone.data.spectra import CLASH, Spectra, as_text
from overtone.io.lab_sheet import LabSheet
from overtone.options.reading import Reading

_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
_MOST_DAYS = 10_000  # a larger number under a date's header is a date


def unmatched_names(spectra: Spectra, sheet: Path) -> dict[str, list[str]]:
    """The names that only the `spectra` have, and those that only the lab `sheet` has."""
    theirs, ours = LabSheet(sheet, spectra.reading or Reading()).names, pd.Series(spectra.names)
    return {
        "spectra": ours[~ours.isin(theirs)].unique().tolist(),
        "sheet": theirs[~theirs.isin(ours)].tolist(),
    }


def is_bookkeeping(cells: pd.Series) -> bool:
    """Whether it says when a scan was made, or counts scans. Days in storage are a lab value."""
    header, texts = str(cells.name), as_text(cells)
    if counts_scans(header) or (texts.str.match(_DATE) | texts.str.fullmatch(CLOCK)).mean() > 0.5:
        return True
    is_small = pd.to_numeric(texts, errors="coerce").median() < _MOST_DAYS
    return bool(date_columns([header]) or is_clock(header)) and not is_small


def faulty_cells(spectra: Spectra, name: str) -> pd.Series:
    """By row, each sample's cell that is no number, in a column that is mostly numbers."""
    texts = as_text(spectra.table[name])
    is_number = np.isfinite(numbers(texts.tolist(), ".")[0])
    is_faulty = texts.str.contains(CLASH, regex=False)
    if not holds_labels(spectra.table[name]):
        is_faulty = (texts != "") & ~is_number
    faulty = spectra.table[["sample"]].assign(text=texts)[is_faulty]
    return faulty.drop_duplicates()["text"]
