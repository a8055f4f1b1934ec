"""Lab values, which join stored results later. One bad value stops all, and nothing is stored."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from overtone.data.cells import MISSING, numbers
from overtone.data.columns import date_columns
from overtone.data.dates import parse_dates
from overtone.data.lab_units import fits_unit, mixed_units, stated_units, unit_column
from overtone.data.spectra import CLASH, as_text
from overtone.errors import OvertoneError, counted, each_once, listed
from overtone.io.lab_sheet import LabSheet
from overtone.io.names import comparable, key
from overtone.lab.search import Stored, results_where
from overtone.lab.store import Store, add_to_log
from overtone.lab.versions import outdate_review
from overtone.options.reading import Reading
from overtone.runtime.model import Model
from overtone.runtime.target import Target

_MOST_NAMED = 50
_AT_ONCE = timedelta(minutes=20)


class Analysis(NamedTuple):
    result: Stored
    name: str
    value: float | str | None  # None takes an earlier one away


def typed_values(result: Stored, model: Model, texts: Mapping[str, str]) -> list[Analysis]:
    """From a form's cells, by the names of the targets."""
    return [
        Analysis(result, one.name, _value(texts[one.name], one, f"Sample {result.sample}"))
        for one in model.targets
        if one.name in texts
    ]


def _value(text: str, target: Target, place: str) -> float | str | None:
    text = text.strip()
    known = {comparable(label): label for label in target.classes}
    if comparable(text) in known or not text or text.casefold() in MISSING:
        return known.get(comparable(text))
    if CLASH in text:
        raise OvertoneError(
            f"{place} has several values of {target.name}: {text}. Delete all but one, or "
            "take `--replicates mean`."
        )
    if target.classes:
        return text
    if not math.isfinite(value := float(numbers([text])[0][0])):
        raise OvertoneError(
            f'{place}: "{text}" is no value of {target.name}. Give a number such as 3.52, or '
            "leave the cell empty."
        )
    return value


def sheet_values(
    store: Store, product: int, model: Model, path: Path, reading: Reading
) -> tuple[list[Analysis], list[str]]:
    """Those of a lab sheet, and the names in it that have no result of this product."""
    sheet = LabSheet(path, reading)
    found = {
        name: results_where(
            store, "key = ? AND product = ?", name, product, start="results INDEXED BY by_name"
        )
        for name in sheet.names.index
    }
    times = _times(sheet, found, reading)
    keys = np.array(
        [f"{name}\n{time}" for name, time in zip(sheet.keys, times, strict=True)], object
    )
    table = sheet.settled_by(keys).table
    columns = _columns(table, model, path.name)
    analyses, strays = [], []
    for own, row in table.assign(**{c: as_text(table[c]) for c in columns}).iterrows():
        time, place = str(own).rpartition("\n")[2], f"{path.name}, sample {row['sample']}"
        results = _meant(found[key(row["sample"])], time, place)
        if not results:
            strays.append(f"{row['sample']} on {time}" if time else row["sample"])
        for header, target in columns.items() if results else ():
            value = _value(row[header], target, place)
            analyses += [Analysis(one, target.name, value) for one in results if value is not None]
    if not analyses:
        raise OvertoneError(
            f"{path.name} has no value for any stored result of this product. It names "
            f"{listed(sheet.names)}. Measure the samples first, under the same names."
        )
    return analyses, strays


def _times(sheet: LabSheet, found: Mapping[str, list[Stored]], reading: Reading) -> list[str]:
    """Each row's date, where the name alone does not say which result is meant."""
    recur = {name for name, own in found.items() if not _are_one_sample(own)}
    for header in date_columns(sheet.rows)[:1] if recur else ():
        dates = parse_dates(sheet.rows[header], reading.date_order).dt.strftime("%Y-%m-%d %H:%M")
        pairs = zip(sheet.keys, dates.fillna(""), strict=True)
        return [date.removesuffix(" 00:00") if name in recur else "" for name, date in pairs]
    return [""] * len(sheet.keys)


def _are_one_sample(results: list[Stored]) -> bool:
    """A sample may be scanned again at once. Hours later, its name may be another's."""
    times = [datetime.fromisoformat(one.measured) for one in results]
    return not times or max(times) - min(times) <= _AT_ONCE


def _meant(results: list[Stored], time: str, place: str) -> list[Stored]:
    results = [one for one in results if one.measured.startswith(time[:10])]
    if not _are_one_sample(results) and time[10:]:
        moment = datetime.fromisoformat(time)
        apart = [abs(datetime.fromisoformat(one.measured) - moment) for one in results]
        nearest = results[apart.index(min(apart))].measured
        if min(apart) <= _AT_ONCE:
            return [one for one in results if one.measured == nearest]
    if not _are_one_sample(results):
        raise OvertoneError(
            f"{place} was measured several times: {listed(one.measured[:16] for one in results)}. "
            "Say which in a column headed date, or type the values on that result's page."
        )
    return results


def _columns(table: pd.DataFrame, model: Model, file: str) -> dict[str, Target]:
    targets = {comparable(one.name): one for one in model.targets}
    columns = {name: targets[comparable(name)] for name in table if comparable(name) in targets}
    if not columns:
        raise OvertoneError(
            f"{file} has no column headed {' or '.join(model.names)}. Its headers are "
            f"{listed(table.columns)}. Rename those that hold the lab values."
        )
    for header, target in columns.items():
        if column := unit_column(table, header):
            cells = table[column].where(as_text(table[header]) != "")
            units = list(stated_units(cells))
            is_other = target.unit and not all(fits_unit(target.unit, unit) for unit in units)
            if is_other or mixed_units(cells):
                raise OvertoneError(
                    f"{file} gives {header} in {listed(units)}. Convert the values to "
                    f"{target.unit or 'the unit of the calibration'}."
                )
    return columns


def keep_values(
    store: Store, product: int, analyses: Iterable[Analysis], who: str, strays: Iterable[str] = ()
) -> int:
    """The number of the log's entry, which keeps every value that was replaced."""
    added, changed = [], []
    with store.writing() as db:
        for result, name, value in analyses:
            query = "DELETE FROM lab_values WHERE result = ? AND name = ? RETURNING value"
            before = next((row[0] for row in db.execute(query, (result.id, name)).fetchall()), None)
            if value is not None:
                cells = (result.id, name, value, product)
                db.execute("INSERT INTO lab_values VALUES (?, ?, ?, ?)", cells)
            if before is None and value is not None:
                added.append(result)
            elif before != value:
                after = "nothing" if value is None else value
                changed.append(
                    f"{name} of {result.sample} (no. {result.id}) from {before} to {after}"
                )
        if not (added or changed):
            raise OvertoneError("There is no new lab value here, so nothing was stored.")
        names = each_once(one.sample for one in added)
        lines = {
            f"Entered {counted(len(added), 'lab value')} for": listed(names, _MOST_NAMED),
            "Changed": "; ".join(changed),
            "Found no result for": listed(strays, _MOST_NAMED),
        }
        outdate_review(db, product)
        what = " ".join(f"{start} {rest}." for start, rest in lines.items() if rest)
        return add_to_log(db, who, what, product=product)
