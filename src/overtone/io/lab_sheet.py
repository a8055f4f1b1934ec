"""A sheet of lab values, joined to spectra by sample name, and by day where it differs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from overtone.arrays import Mask, Values
from overtone.data.cells import CENSORED, COUNTER, MISSING, numbers, typed
from overtone.data.columns import date_columns
from overtone.data.lab_units import UNIT, holds_results, mixed_units, stated_units, unit_column
from overtone.data.spectra import CLASH, Spectra, as_text
from overtone.errors import OvertoneError, counted, listed
from overtone.io.lab_days import keys_with_days
from overtone.io.labels import without_blanks
from overtone.io.names import Matcher, comparable, key
from overtone.io.table import sheet_rows
from overtone.notes import note
from overtone.options.reading import Reading

_ANALYTE = (
    r"analyte|analysis|param[eè]t(er|re)|constituent|component|property|determin\w+|test|variable"
)
_VALUE = r"(reported |final |lab )?(value|result)s?|wert|ergebnis|valeur|résultat|concentration"


class _Settled(NamedTuple):
    """One row a sample, or a sample's day, indexed by its key."""

    table: pd.DataFrame
    places: dict[str, dict[str, str]]  # for each column and sample
    errors: dict[str, float]


class LabSheet:
    """Its rows as they were typed. The spectra decide which of them are repeats."""

    def __init__(self, path: Path, options: Reading) -> None:
        self.path, self.options = path, options
        self.rows = sheet_rows(path, options.encoding)
        self.keys = self.rows["sample"].map(key).to_numpy(dtype=object)
        self.names = self.rows["sample"].groupby(self.keys, sort=False).first()
        self._last: tuple[Values, _Settled] | None = None

    def settled_by(self, keys: Values) -> _Settled:
        """With the rows of each key as one. Most pieces of a large table ask for the same."""
        if not self._last or not np.array_equal(keys, self._last[0]):
            replicates, censored = self.options.replicates, self.options.censored
            self._last = keys, _settled_rows(self.rows, keys, replicates, censored)
        return self._last[1]


class _Column(NamedTuple):
    """The cells under a header, or those of one analyte."""

    name: str
    rows: Mask
    cells: pd.Series
    unit: str | None = None  # the header of the column that states their units


def _settled_rows(
    rows: pd.DataFrame, keys: Values, replicates: str | None, censored: str | None
) -> _Settled:
    """A cell that cannot be settled keeps its text, and is refused only if it is ever needed."""
    table = pd.DataFrame({"sample": rows["sample"].groupby(keys, sort=False).first()})
    places, errors, own_units = {}, {}, {}
    for name, picked, cells, unit in _columns(rows):
        cells = uncensored(without_blanks(cells, keys[picked]), censored)
        known = cells.notna().to_numpy()
        cells, owners = cells[known], keys[picked][known]
        table[name], error = settled(cells, owners, replicates)
        places[name] = _places(cells, table["sample"][owners].to_numpy())
        if unit:
            # Once a sample's rows are one, nothing else shows which of its units was this value's.
            units = as_text(rows[unit])[picked][known]
            header = f"{name} unit" if UNIT.fullmatch(unit) else unit
            own_units[header] = settled(units[units != ""], owners[units != ""], None)[0]
            places[header] = places[name]
            error = None if mixed_units(units) else error
        if error is not None:
            errors[name] = error
            note(f"The lab's own error for {name}, from its repeat analyses, is {error:.3g}.")
    return _Settled(table.assign(**own_units), places, errors)


def _columns(rows: pd.DataFrame) -> Iterator[_Column]:
    """Whether the sheet has a row per sample or per analysis. Each analyte keeps its unit."""
    names = [name for name in rows if name != "sample"]
    analyte, value, unit = (
        next((name for name in names if re.fullmatch(pattern, name, re.I)), None)
        for pattern in (_ANALYTE, _VALUE, UNIT.pattern)
    )
    every, samples = np.ones(len(rows), dtype=bool), rows["sample"].to_numpy()
    if not (analyte and value) or without_blanks(rows[analyte], samples).dtype == float:
        for name in names:
            unit = unit_column(rows, name) if holds_results(rows[name]) else None
            is_mixed = unit and mixed_units(rows[unit])
            yield _Column(name, every, rows[name], unit if is_mixed else None)
        return
    yield from (_Column(n, every, rows[n]) for n in names if n not in (analyte, value, unit))
    labels, texts = as_text(rows[analyte]).replace(["-", "–"], ""), as_text(rows[value])
    if (unlabelled := (labels == "") & ~texts.str.casefold().isin(MISSING)).any():
        raise OvertoneError(f"{unlabelled.idxmax()} has a value but no {analyte}. Say what it is.")
    folded = labels.map(comparable).str.rstrip(".")
    for label in filter(None, folded.unique()):
        picked = (folded == label).to_numpy()
        cells = typed(texts[picked].tolist(), ".").set_axis(rows.index[picked])
        is_stated = unit and stated_units(rows[unit][picked])
        yield _Column(labels[picked].iloc[0], picked, cells, unit if is_stated else None)


def _places(cells: pd.Series, samples: np.ndarray) -> dict[str, str]:
    """Such as `lab.csv, row 4 and row 9`."""
    places: dict[str, str] = {}
    for sample, place in zip(samples, cells.index, strict=True):
        file, _, row = place.rpartition(", ")
        earlier = places.get(sample)
        places[sample] = (
            f"{earlier} and {row if earlier.startswith(file) else place}" if earlier else place
        )
    return places


def uncensored(cells: pd.Series, censored: str | None) -> pd.Series:
    """With `<0.5` left out, or taken as 0.25. Half of `>50` or of `n.d.` stays undefined."""
    if not censored or pd.api.types.is_numeric_dtype(cells):
        return cells
    texts = as_text(cells).tolist()
    found = [CENSORED.fullmatch(text) for text in texts]
    limits = [m["limit"] or "" if m else text for m, text in zip(found, texts, strict=True)]
    values, _ = numbers(limits, ".")
    if not any(found) or np.isnan(values).all():
        return cells
    for row, match in enumerate(found):
        if match and censored == "omit":
            texts[row] = ""
        elif match and values[row] == values[row]:
            texts[row] = f"{values[row] / 2:.15g}"
    return typed(texts, ".").set_axis(cells.index)


def settled(
    cells: pd.Series, owners: np.ndarray, replicates: str | None
) -> tuple[pd.Series, float | None]:
    """One cell for each owner, and the pooled standard deviation of any averaged repeats."""
    cells = cells.set_axis(owners)
    if cells.index.is_unique:
        return cells, None
    texts = as_text(cells)
    values = pd.Series(numbers(texts.tolist(), ".")[0], index=cells.index)
    same = texts.str.casefold().where(values.isna(), as_text(values))
    distinct = texts[~pd.MultiIndex.from_arrays([owners, same]).duplicated()]
    result = distinct.groupby(level=0, sort=False).agg(CLASH.join).astype(object)
    error = None
    if replicates and not COUNTER.fullmatch(str(cells.name)):
        repeats = values[values.notna().groupby(level=0).transform("all")].groupby(level=0)
        result.update(as_text(repeats.mean()))
        freedom = repeats.size() - 1
        if freedom.sum():
            error = float(np.sqrt((repeats.var() * freedom).sum() / freedom.sum()))
    return typed(result.tolist(), ".").set_axis(result.index), error


def join(spectra: Spectra, sheet: LabSheet, may_strip: bool, is_whole: bool) -> Spectra:
    """Scans take their sample's name and values. One that the sheet lacks keeps its own name."""
    find = Matcher(sheet.keys, may_strip)
    found = {name: find(name) for name in dict.fromkeys(spectra.names)}
    keys = [found[name] for name in spectra.names]
    for header in spectra.table.select_dtypes(exclude="number").columns[1:]:
        if not any(keys):
            keys = [find(cell) for cell in as_text(spectra.table[header])]
            if any(keys):
                note(f"No sample's name is in {sheet.path}, so it was joined by {header}.")
    if is_whole:
        _report(spectra, sheet, keys)
    names = sheet.names.reindex(keys).to_numpy()
    table = spectra.table.assign(sample=pd.Series(names).fillna(spectra.table["sample"]))
    by_day = keys_with_days(sheet.rows, sheet.keys, table, keys, sheet.options)
    sheet_keys, scan_keys = by_day or (sheet.keys, keys)
    values = sheet.settled_by(sheet_keys)
    lab = values.table.drop(columns="sample").reindex(scan_keys).reset_index(drop=True)
    times = date_columns(table) if by_day else ["measured"]  # a scan keeps its own
    if by_day and is_whole:
        _report_days(sheet, [k for k in scan_keys if k and k not in values.table.index])
    own = {name.casefold(): name for name in table}
    for name in lab:
        if twin := own.get(name.casefold()):
            if twin in times:
                continue
            earlier, texts = table.pop(twin), as_text(lab[name])
            if ((as_text(earlier) != texts) & earlier.notna()).any():
                # A converted table has that column already, from the sheet that it was joined to.
                kept = table.get(f"{twin} (scan)", earlier)
                table[f"{twin} (scan)"] = earlier.combine_first(kept)
                if is_whole:
                    note(
                        f'{name} is taken from {sheet.path}; the spectra\'s own is "{twin} (scan)".'
                    )
        table[name] = lab[name]
    sources = tuple(dict.fromkeys((*spectra.sources, str(sheet.path))))
    return replace(
        spectra, table=table, sources=sources, lab_places=values.places, lab_errors=values.errors
    )


def _report(spectra: Spectra, sheet: LabSheet, keys: list[str | None]) -> None:
    strays = list(
        dict.fromkeys(n for n, found in zip(spectra.names, keys, strict=True) if not found)
    )
    unused = sheet.names.drop(list(set(filter(None, keys))))
    lines = []
    if strays:
        lines.append(f"No lab values for {counted(len(strays), 'name')}: {listed(strays)}.")
    if len(unused):
        lines.append(f"No spectra for {counted(len(unused), 'sample')}: {listed(unused)}.")
    loose = {_loose(name): name for name in unused[:5000]}
    for name in strays[:8]:
        for near in get_close_matches(_loose(name), loose, n=1, cutoff=0.75):
            lines.append(f'Is "{name}" the sheet\'s "{loose[near]}"? If so, rename one of them.')
    if not any(keys):
        raise OvertoneError(
            f"No sample in {sheet.path} matches a spectrum. {' '.join(lines)} "
            "Make the names agree, or say how scans are numbered with `--scan-pattern`."
        )
    scans = counted(sum(map(bool, keys)), "spectrum", "spectra")
    matched = counted(len(sheet.names) - len(unused), "sample")
    note("\n".join([f"{sheet.path}: matched {scans} to {matched}.", *lines]))


def _report_days(sheet: LabSheet, lacking: list[str]) -> None:
    days = [
        f"{sheet.names[name]} on {day or 'no date'}"
        for name, _, day in (key.partition("\n") for key in dict.fromkeys(lacking))
    ]
    absent = f" It has no row for {listed(days)}." if days else ""
    note(f"{sheet.path} gives a sample several dates, so it is joined by name and date.{absent}")


def _loose(name: str) -> str:
    """Without the signs and leading zeros in which typed names often differ."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", key(name))
