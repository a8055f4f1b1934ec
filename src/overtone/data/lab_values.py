"""From a column of a lab's table to the values that a model is fitted to."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.cells import CENSORED, DOUBTFUL, WITH_UNIT, numbers, why_no_number
from overtone.data.lab_units import holds_results, mixed_units, stated_units, unit_column
from overtone.data.spectra import CLASH, Spectra, as_text, first_rows, numbered
from overtone.errors import OvertoneError, counted, listed
from overtone.notes import note

OTHER = "other"
_MOST_CODES = 10  # more whole numbers than this are a scale or a count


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

    @property
    def agreement_scores(self) -> Floats:
        """One column, in which different values are over 1 apart."""
        return np.where(self.known, 2.0 * numbered(self.values), np.nan)[:, None]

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
    if not classes:
        _check_units(spectra, name)
    _refuse_any(spectra, texts, texts.str.contains(CLASH, regex=False))
    if classes is None:
        classes = holds_labels(column)
        if not classes:
            _note_codes(name, quantities.groupby(samples).first())
    if classes:
        # "Cab" and "cab" are one class, under its first spelling.
        values = texts.groupby(texts.str.casefold()).transform("first").where(texts != "")
        if doubtful := " and ".join(f'"{label}"' for label in sorted(DOUBTFUL & set(values))):
            note(
                f"The classes of {name} include {doubtful}. "
                "If that means no value, empty those cells."
            )
    else:
        values = quantities.astype(float)
        _refuse_any(spectra, texts, (texts != "") & ~np.isfinite(values))
        _note_zeros(spectra, name, values.to_numpy())
    settled = values.groupby(samples).transform("first")
    if (differs := values.notna() & (values != settled)).any():
        row = differs.argmax()
        earlier = first_rows(samples)[samples[row]]
        raise OvertoneError(
            f"{spectra.place(row)}: {name} is {texts[row]}, but another scan of that sample has "
            f"{as_text(settled)[earlier]}. Give a sample one value, or different samples "
            "different names. Repeat analyses can be averaged with `--replicates mean`."
        )
    return LabValues(
        name, settled.fillna("").to_numpy(object) if classes else settled.to_numpy(float)
    )


def holds_labels(column: pd.Series) -> bool:
    """Whether most of its cells are text, and no measurement."""
    texts = as_text(column)
    measured = ~np.isnan(numbers(texts.tolist(), ".")[0]) | texts.str.match(WITH_UNIT)
    return bool(measured.sum() < (texts != "").sum() / 2)


def check_lab_sheet(spectra: Spectra) -> None:
    """Refuses mixed units, a clash or a `<0.5` in any column of numbers, for work on them all."""
    for name in filter(spectra.table.__contains__, spectra.lab_places):
        if holds_results(texts := as_text(spectra.table[name])):
            _check_units(spectra, name)
            _refuse_any(spectra, texts, texts.str.contains(CLASH) | texts.str.fullmatch(CENSORED))
            _note_zeros(spectra, name, numbers(texts.tolist(), ".")[0])


def stated_unit(spectra: Spectra, name: str) -> str | None:
    """The unit that the table gives for a column of lab values, if it gives just one."""
    units = list(stated_units(_unit_cells(spectra, name)))
    return units[0] if len(units) == 1 else None


def _unit_cells(spectra: Spectra, name: str) -> pd.Series:
    # A lab sheet's units say nothing of the spectra's own columns, nor the reverse.
    table, places = spectra.table, spectra.lab_places
    header = unit_column(table[[h for h in table if (h in places) == (name in places)]], name)
    if not header or not holds_results(table[name]):
        return pd.Series([], dtype=object)
    return table[header].where(as_text(table[name]) != "")


def _check_units(spectra: Spectra, name: str) -> None:
    if mixed := mixed_units(_unit_cells(spectra, name)):
        lines = [f"{name} is in different units."]
        for unit, rows in mixed.items():
            lines.append(
                f"In {unit}: {listed(dict.fromkeys(spectra.place(r, name) for r in rows), 3)}."
            )
        lines.append(
            "Convert the values to one unit. If these are the units of another column, "
            "put its name in their header, before the word unit."
        )
        raise OvertoneError("\n".join(lines))


def _refuse_any(spectra: Spectra, texts: pd.Series, faulty: pd.Series) -> None:
    """Refuses the first faulty cell."""
    if not faulty.any():
        return
    name, row = str(texts.name), faulty.argmax()
    text = texts[row]
    parts = text.split(CLASH)
    cell = next((part for part in parts if CENSORED.fullmatch(part)), text)
    if CLASH in cell:
        remedy = "Keep one, or average them with `--replicates mean`."
        if numbers(parts, ".")[1].any():
            remedy = "Keep the right one."
        fault = f"has several values: {', '.join(parts)}. {remedy}"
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
    raise OvertoneError(f"{spectra.place(row, name)}: {name} {fault}")


def _note_codes(name: str, by_sample: pd.Series) -> None:
    sizes = by_sample.value_counts().sort_index()
    is_few = 1 < len(sizes) <= _MOST_CODES and sizes.min() > 1 and sizes.mean() >= 3
    if is_few and all(float(code).is_integer() for code in sizes.index):
        note(
            f"{name} holds only {listed(map(int, sizes.index), _MOST_CODES)}, which are taken as "
            "a quantity. If they are codes for classes, say so with `--classes`."
        )


def _note_zeros(spectra: Spectra, name: str, values: Values) -> None:
    if len(zeros := dict.fromkeys(spectra.names[values == 0])) > 1:
        note(
            f"{name} is exactly 0 for {counted(len(zeros), 'sample')}: {listed(zeros)}. "
            "Some programs write zero for a missing value. If so, empty those cells."
        )
