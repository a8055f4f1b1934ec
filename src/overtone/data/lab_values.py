"""From a column of a lab's table to the values that a model is fitted to."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Indices, Mask, Values
from overtone.data.cells import CENSORED, numbers, why_no_number
from overtone.data.spectra import CLASH, Spectra, as_text, first_rows
from overtone.errors import OvertoneError, counted, listed
from overtone.io.lab_sheet import COUNTER
from overtone.notes import note

OTHER = "other"


@dataclass(frozen=True)
class LabValues:
    """One value a row: a float with NaN for none, or a label with "" for none."""

    name: str
    values: Values

    @property
    def is_classes(self) -> bool:
        return self.values.dtype == object

    @property
    def known(self) -> Mask:
        return self.values != "" if self.is_classes else ~np.isnan(self.values)

    def spelled_as(self, labels: Iterable[str], authentic: str | None = None) -> "LabValues":
        """With labels in their known spelling and, if one is `authentic`, the rest `other`."""
        if not self.is_classes:
            return self
        known = {label.casefold(): label for label in ([authentic] if authentic else labels)}
        values = [v and known.get(v.casefold(), OTHER if authentic else v) for v in self.values]
        return LabValues(self.name, np.array(values, dtype=object))


def lab_values(
    spectra: Spectra, target: str, classes: bool | None = None, samples: Indices | None = None
) -> LabValues:
    """Text is a class and numbers are a quantity, unless `classes` says which.

    A sample's value need stand beside only one of its scans.
    """
    column, samples = spectra.column(target), spectra.samples if samples is None else samples
    name, texts = str(column.name), as_text(column)
    is_numeric = pd.api.types.is_float_dtype(column)
    quantities = column if is_numeric else pd.Series(numbers(texts.tolist(), ".")[0])
    for row in np.flatnonzero(texts.str.contains(CLASH, regex=False))[:1]:
        raise _refusal(spectra, name, row, texts[row])
    if classes is None:
        # Values with their unit typed in, such as "12.5 %", are no classes either.
        measured = quantities.notna() | texts.str.match(
            r"[<>≤≥~ ]*-?\d*[.,]\d|-?\d+ *(%|\w*/)|[<>≤≥]"
        )
        classes = bool(measured.sum() < (texts != "").sum() / 2)
    if classes:
        # "Cab" and "cab" are one class, under its first spelling.
        values = texts.groupby(texts.str.casefold()).transform("first").where(texts != "")
    else:
        values = quantities.astype(float)
        for row in np.flatnonzero((texts != "") & ~np.isfinite(values))[:1]:
            raise _refusal(spectra, name, row, texts[row])
        _note_zeros(spectra, name, values.to_numpy())
    settled = values.groupby(samples).transform("first")
    for row in np.flatnonzero(values.notna() & (values != settled))[:1]:
        earlier = first_rows(samples)[samples[row]]
        raise OvertoneError(
            f"{spectra.place(row)}: {name} is {texts[row]}, but another scan of that sample has "
            f"{as_text(settled)[earlier]}. Give a sample one value, or different samples "
            "different names. Repeat analyses can be averaged with `--replicates mean`."
        )
    return LabValues(
        name, settled.fillna("").to_numpy(object) if classes else settled.to_numpy(float)
    )


def check_lab_sheet(spectra: Spectra) -> None:
    """Refuses a clash or a `<0.5` in any column of numbers, for work that uses them all."""
    for name in filter(spectra.table.__contains__, spectra.lab_places):
        texts = as_text(spectra.table[name])
        values = numbers([text.split(CLASH)[0] for text in texts], ".")[0]
        if np.isnan(values).all() or COUNTER.fullmatch(name):
            continue
        for row, text in enumerate(texts):
            if CLASH in text or CENSORED.fullmatch(text):
                raise _refusal(spectra, name, row, text)
        _note_zeros(spectra, name, values)


def _refusal(spectra: Spectra, name: str, row: int, text: str) -> OvertoneError:
    parts = text.split(CLASH)
    cell = next((part for part in parts if CENSORED.fullmatch(part)), text)
    if CLASH in cell:
        fault = f"has several values: {', '.join(parts)}. Keep one"
        fault += (
            "." if numbers(parts, ".")[1].any() else ", or average them with `--replicates mean`."
        )
    elif CENSORED.fullmatch(cell):
        fault = (
            f'is "{cell}", which is not a number. Enter a value, leave such cells out with '
            "`--censored omit`, or take half of a lower limit with `--censored half`."
        )
    else:
        fault = (
            f'is "{cell}", which {why_no_number(cell)}. Enter a value, or leave the cell empty to '
            "go on without that sample. If the column holds classes, say so with `--classes`."
        )
    return OvertoneError(f"{spectra.place(row, name)}: {name} {fault}")


def _note_zeros(spectra: Spectra, name: str, values: Values) -> None:
    if len(zeros := dict.fromkeys(spectra.names[values == 0])) > 1:
        note(
            f"{name} is exactly 0 for {counted(len(zeros), 'sample')}: {listed(zeros)}. "
            "Some programs write zero for a missing value. If so, empty those cells."
        )
