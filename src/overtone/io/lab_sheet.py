"""A sheet of lab values, joined to spectra by sample name."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.data.cells import CENSORED, numbers, typed
from overtone.data.spectra import CLASH, Spectra, as_text
from overtone.errors import OvertoneError, counted, listed
from overtone.io.names import Matcher, key
from overtone.io.table import read_sheet
from overtone.notes import note

_ANALYTE = (
    r"analyte|analysis|param[eè]t(er|re)|constituent|component|property|determin\w+|test|variable"
)
_VALUE = r"(reported |final |lab )?(value|result)s?|wert|ergebnis|valeur|résultat|concentration"
# Numbers that label an analysis, and are no results to average.
COUNTER = re.compile(
    r"(rep(licate|eat)?|run|dup(licate)?|no|#|year|day|date|batch|lot)( no)?\.?", re.I
)


@dataclass(frozen=True)
class LabSheet:
    """One row a sample, indexed by the key of its name."""

    path: Path
    table: pd.DataFrame
    places: dict[str, dict[str, str]]  # for each column and sample
    errors: dict[str, float]


def read_lab_sheet(path: Path, replicates: str | None, censored: str | None) -> LabSheet:
    """A cell that cannot be settled keeps its text, and is refused only if it is ever needed."""
    rows = read_sheet(path)
    keys = rows["sample"].map(key).to_numpy(dtype=object)
    table = pd.DataFrame({"sample": rows["sample"].groupby(keys, sort=False).first()})
    places, errors = {}, {}
    for name, picked, cells in _analytes(rows):
        cells, owners = uncensored(cells, censored), keys[picked]
        known = cells.notna().to_numpy()
        cells, owners = cells[known], owners[known]
        table[name], error = settled(cells, owners, replicates)
        if error is not None:
            errors[name] = error
            note(f"The lab's own error for {name}, from its repeat analyses, is {error:.3g}.")
        places[name] = _places(cells, table["sample"][owners].to_numpy())
    return LabSheet(path, table, places, errors)


def _analytes(rows: pd.DataFrame) -> list[tuple[str, np.ndarray, pd.Series]]:
    """Each column's name, rows and cells, whether the sheet has a row per sample or per analyte."""
    names = [name for name in rows if name != "sample"]
    analyte, value, unit = (
        next((name for name in names if re.fullmatch(pattern, name, re.I)), None)
        for pattern in (_ANALYTE, _VALUE, "units?|einheit|unité")
    )
    every = np.ones(len(rows), dtype=bool)
    if not (analyte and value) or pd.api.types.is_float_dtype(rows[analyte]):
        return [(name, every, rows[name]) for name in names]
    found = [(name, every, rows[name]) for name in names if name not in (analyte, value, unit)]
    labels, texts = as_text(rows[analyte]), as_text(rows[value])
    for place in rows.index[(labels == "") & (texts != "")][:1]:
        raise OvertoneError(f"{place} has a value but no {analyte}. Enter it.")
    folded = labels.str.casefold()
    for label in filter(None, folded.unique()):
        picked = (folded == label).to_numpy()
        cells = texts[picked]
        if unit and len({*as_text(rows[unit])[picked].str.casefold()} - {""}) > 1:
            cells = cells + " " + as_text(rows[unit])[picked]  # so that they pass for no numbers
        column = typed(cells.tolist(), ".").set_axis(cells.index)
        found.append((labels[picked].iloc[0], picked, column))
    return found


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
    find = Matcher(sheet.table.index, may_strip)
    found = {name: find(name) for name in dict.fromkeys(spectra.names)}
    keys = [found[name] for name in spectra.names]
    if not any(keys) and "title" in spectra.table:
        keys = [find(title) for title in as_text(spectra.table["title"])]
        if any(keys):
            note(f"No file's name is in {sheet.path}, so the titles within the files were used.")
    if is_whole:
        _report(spectra, sheet, keys)
    lab = sheet.table.reindex(keys).reset_index(drop=True)
    table = spectra.table.assign(sample=lab.pop("sample").fillna(spectra.table["sample"]))
    own = {name.casefold(): name for name in table}
    for name in lab:
        if twin := own.get(name.casefold()):
            if twin == "measured":
                continue
            earlier, texts = table.pop(twin), as_text(lab[name])
            if ((as_text(earlier) != texts) & earlier.notna()).any():
                table[f"{twin} (scan)"] = earlier
                if is_whole:
                    note(
                        f'{name} is taken from {sheet.path}; the spectra\'s own is "{twin} (scan)".'
                    )
        table[name] = lab[name]
    sources = tuple(dict.fromkeys((*spectra.sources, str(sheet.path))))
    return replace(
        spectra, table=table, sources=sources, lab_places=sheet.places, lab_errors=sheet.errors
    )


def _report(spectra: Spectra, sheet: LabSheet, keys: list[str | None]) -> None:
    strays = list(
        dict.fromkeys(n for n, found in zip(spectra.names, keys, strict=True) if not found)
    )
    unused = sheet.table["sample"].drop(list(set(filter(None, keys))))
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
    matched = counted(len(sheet.table) - len(unused), "sample")
    note("\n".join([f"{sheet.path}: matched {scans} to {matched}.", *lines]))


def _loose(name: str) -> str:
    """Without the signs and leading zeros in which typed names often differ."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", key(name))
