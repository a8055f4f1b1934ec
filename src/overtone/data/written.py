"""Facts as their file has them. Reading makes a number of the lot 1.10, and a blank of NA."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Values
from overtone.data.cells import MISSING
from overtone.data.spectra import Spectra, as_text


def as_written(spectra: Spectra, without: Collection[str]) -> Columns:
    """The columns that reading may have altered, but for those named."""
    columns = {}
    for name, column in spectra.table.items():
        header, texts = str(name), spectra.written.get(str(name).casefold())
        if header in ("sample", "file", *without):
            continue
        if texts is not None and len(texts) == len(column):
            columns[header] = _restored(column, texts)
        elif header in spectra.lab_places:
            columns[header] = _restored(column, as_text(column).to_numpy())
    return columns


def _restored(column: pd.Series, texts: Values) -> Values:
    """Numbers stay numbers if all of them print as they were written. Otherwise all is text."""
    pairs = list(zip(as_text(column).tolist(), texts.tolist(), strict=True))
    spellings = {pair: _spelling(*pair) for pair in set(pairs)}
    cells: dict[str, object] = {text: text or None for text in spellings.values()}
    if pd.api.types.is_float_dtype(column):
        values = {text: _number(text) for text in cells if text.casefold() not in MISSING}
        if all(str(value) == text for text, value in values.items()):
            if all(isinstance(values.get(text), float) for text in cells if text):
                return column.to_numpy()
            cells |= values
    restored = np.array([cells[spellings[pair]] for pair in pairs], dtype=object)
    is_whole = all(isinstance(cell, int) for cell in cells.values())
    return restored.astype(np.int64) if is_whole else restored


def _spelling(read: str, written: str) -> str:
    """The written one, unless the value has since been changed. Output has decimal points."""
    if read == written or (not read and written.casefold() in MISSING):
        return written
    pointed, value = written.replace(",", "."), _number(read)
    return pointed if value is not None and _number(pointed.rstrip("% ")) == value else read


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return int(text) if text.lstrip("-").isdecimal() and len(text) < 19 else float(text)
    return None
