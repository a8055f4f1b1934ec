"""From a column of a lab's table to the values that a model is fitted to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Mask, Values
from overtone.errors import OvertoneError
from overtone.spectra import Spectra, as_text, first_rows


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


def lab_values(spectra: Spectra, target: str, classes: bool | None = None) -> LabValues:
    """Text is a class and numbers are a quantity, unless `classes` says which.

    A sample's value need stand beside only one of its scans.
    """
    column = spectra.column(target)
    name, texts = str(column.name), as_text(column)
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    if pd.api.types.is_float_dtype(column):
        numbers = column  # with every digit
    words = (texts != "") & numbers.isna()
    if classes is None:
        # Values with their unit typed in, such as "12.5 %", are no classes either.
        measured = numbers.notna() | texts.str.match(r"[<>≤≥~ ]*-?\d*[.,]\d|-?\d+ *%")
        classes = bool(measured.sum() < (texts != "").sum() / 2)
    if classes:
        # "Cab" and "cab" are one class, under its first spelling.
        values = texts.groupby(texts.str.casefold()).transform("first").where(texts != "")
    else:
        values = numbers.astype(float)
        for row in np.flatnonzero(words | np.isinf(values))[:1]:
            raise OvertoneError(
                f'{spectra.place(row)}: {name} is "{texts[row]}", which is not a number. Enter a '
                "value, or leave the cell empty to go on without that sample. If the column holds "
                "classes, say so with --classes."
            )
    settled = values.groupby(spectra.samples).transform("first")
    for row in np.flatnonzero(values.notna() & (values != settled))[:1]:
        earlier = first_rows(spectra.samples)[spectra.samples[row]]
        raise OvertoneError(
            f"{spectra.place(row)}: {name} is {texts[row]}, but another scan of that sample has "
            f"{as_text(settled)[earlier]}. Give a sample one value, or different samples "
            "different names."
        )
    return LabValues(
        name, settled.fillna("").to_numpy(object) if classes else settled.to_numpy(float)
    )
