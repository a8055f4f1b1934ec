"""Lab values, which join stored results later. One bad value stops all, and nothing is stored."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from overtone.data.cells import MISSING, numbers
from overtone.data.columns import date_columns, tells_of_the_sample, words_of
from overtone.data.dates import parse_dates
from overtone.data.lab_units import fits_unit, mixed_units, stated_units, unit_column
from overtone.data.spectra import CLASH, as_text
from overtone.errors import OvertoneError, counted, each_once, listed
from overtone.io.lab_sheet import LabSheet
from overtone.io.names import comparable
from overtone.lab.copies import copies_of, without_copies
from overtone.lab.search import Stored, results_named
from overtone.lab.store import Store, add_to_log
from overtone.lab.versions import outdate_review
from overtone.options.reading import Reading
from overtone.runtime.model import Model
from overtone.runtime.target import Target

_MOST_NAMED = 50
_AT_ONCE = timedelta(minutes=20)
_FAR = 3  # half-widths of an interval, so about six standard errors
_WITH_UNIT = re.compile(r"(.+?) ?(?:[(\[](.+)[)\]]|(%))")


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
    """Those of a lab sheet, and a sentence on each kind of thing that was not found."""
    sheet = LabSheet(path, reading)
    found = {name: results_named(store, product, name) for name in sheet.names.index}
    recur = {name for name, own in found.items() if not _are_one_sample(store, own)}
    keys, meant, strays = [], {}, []
    for name, time, origins in zip(sheet.keys, *_clues(sheet, recur, reading), strict=True):
        results, label = found[name], sheet.names[name]
        lot = {header: text for header, text in origins.items() if "lot" in words_of(header)}
        if name in recur or not all(_may_be_of(one, lot) for one in results):
            results = _meant(store, results, time, origins, f"{path.name}, sample {label}")
            label = " ".join([label, *origins.values(), *([f"on {time}"] if time else [])])
        strays += [] if results else [label]
        keys.append(" ".join(str(one.id) for one in results) or f"no {label}")
        meant[keys[-1]] = results
    table = sheet.settled_by(np.array(keys, object)).table
    columns = _columns(table, model, path.name)
    analyses = []
    for own, row in table.assign(**{c: as_text(table[c]) for c in columns}).iterrows():
        results = meant[str(own)]
        for header, target in columns.items() if results else ():
            value = _value(row[header], target, f"{path.name}, sample {row['sample']}")
            analyses += [Analysis(one, target.name, value) for one in results if value is not None]
    if not analyses:
        raise OvertoneError(
            f"{path.name} has no value for any stored result of this product. It names "
            f"{listed(each_once(strays) or sheet.names)}. Measure the samples first, under the "
            "same names."
        )
    taken = {one.name for one in columns.values()}
    return analyses, _sentences(
        {
            "Found no result for": listed(each_once(strays), _MOST_NAMED),
            "Found no column headed": listed(name for name in model.names if name not in taken),
        }
    )


def _sentences(parts: Mapping[str, str]) -> list[str]:
    return [f"{start} {rest}." for start, rest in parts.items() if rest]


def _clues(
    sheet: LabSheet, recur: set[str], reading: Reading
) -> tuple[list[str], list[dict[str, str]]]:
    """Each row's date and origins, for where the name alone does not say which result is meant."""
    times = [""] * len(sheet.keys)
    for header in date_columns(sheet.rows)[:1] if recur else ():
        dates = parse_dates(sheet.rows[header], reading.date_order).dt.strftime("%Y-%m-%d %H:%M")
        times = [date.removesuffix(" 00:00") for date in dates.fillna("")]
    return times, list(map(_origins, sheet.rows.to_dict("records")))


def _origins(facts: Mapping) -> dict[str, str]:
    """Such as its lot or its truck, which tell samples of one name apart."""
    return {
        comparable(name): f"{cell:.15g}" if isinstance(cell, float) else str(cell)
        for name, cell in facts.items()
        if name not in ("sample", "product", *date_columns([name]))
        and tells_of_the_sample(name)
        and pd.notna(cell)
        and cell != ""
    }


def _may_be_of(result: Stored, origins: Mapping[str, str]) -> bool:
    own = _origins(result.facts)
    return all(comparable(own[name]) == comparable(origins[name]) for name in own.keys() & origins)


def _interval(result: Stored, name: str) -> tuple[float, float]:
    for cell in filter(None, result.replies.cells):
        if cell.name == name and None not in (cell.exact.get("lower"), cell.exact.get("upper")):
            return cell.exact["lower"], cell.exact["upper"]
    return -math.inf, math.inf


def _are_one_sample(store: Store, results: list[Stored]) -> bool:
    """A sample may be scanned again at once. Hours later, its name may be another's.

    So it may at once, if it is of another lot, or if the intervals of sound scans do not meet.
    """
    if len(results) < 2:
        return True
    results = without_copies(store, results)
    times = [datetime.fromisoformat(one.measured) for one in results]
    if max(times) - min(times) > _AT_ONCE:
        return False
    origins = {name: text for one in results for name, text in _origins(one.facts).items()}
    sound = [one for one in results if not one.replies.flag[0]]
    names = {cell.name for one in sound for cell in one.replies.cells if cell}
    ends = (zip(*(_interval(one, name) for one in sound), strict=True) for name in names)
    return all(_may_be_of(one, origins) for one in results) and all(
        max(lowers) <= min(uppers) for lowers, uppers in ends
    )


def _meant(
    store: Store, results: list[Stored], time: str, origins: Mapping[str, str], place: str
) -> list[Stored]:
    results = [r for r in results if r.measured.startswith(time[:10]) and _may_be_of(r, origins)]
    if time[10:] and not _are_one_sample(store, results):
        moment = datetime.fromisoformat(time)
        apart = [abs(datetime.fromisoformat(one.measured) - moment) for one in results]
        nearest = results[apart.index(min(apart))].measured
        if min(apart) <= _AT_ONCE:
            results = [one for one in results if one.measured == nearest]
    if not _are_one_sample(store, results):
        each = (", ".join(filter(None, [r.file, r.replies.about])) for r in results)
        times = (f"{r.measured[:16]} ({about})" for r, about in zip(results, each, strict=True))
        raise OvertoneError(
            f"{place} was measured several times, perhaps as different samples: {listed(times)}. "
            "Say which in a column headed date or lot, or type the values on that result's page."
        )
    return results


def _columns(table: pd.DataFrame, model: Model, file: str) -> dict[str, Target]:
    """A header may end in its unit, as `Fat (%)` does."""
    targets = {comparable(one.name): one for one in model.targets}
    columns = {name: targets[comparable(name)] for name in table if comparable(name) in targets}
    for header in table:
        parts = _WITH_UNIT.fullmatch(header)
        if parts and (target := targets.get(comparable(parts[1]))):
            is_taken = any(one is target for one in columns.values())
            # Of a calibration without a unit, nothing shows that g/kg is the wrong one.
            if not is_taken and fits_unit(target.unit or "%", parts[2] or parts[3]):
                columns[header] = target
    if not columns:
        wanted = (f"{one.name} ({one.unit})" if one.unit else one.name for one in model.targets)
        raise OvertoneError(
            f"{file} has no column headed {' or '.join(wanted)}. Its headers are "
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


def _is_far(analysis: Analysis) -> bool:
    lower, upper = _interval(analysis.result, analysis.name)
    value = analysis.value
    return isinstance(value, float) and abs(2 * value - lower - upper) > _FAR * (upper - lower)


def keep_values(
    store: Store, product: int, analyses: Sequence[Analysis], who: str, remarks: Sequence[str] = ()
) -> int:
    """The number of the log's entry, which keeps every value that was replaced."""
    added, changed, far = [], [], []
    copies = copies_of(store, product, [one.result for one in analyses])
    # Copies share their lab values, and of two for one cell the later stands.
    latest = {(copies[one.result.id][0].id, one.name): one for one in analyses}
    with store.writing() as db:
        for analysis in latest.values():
            (result, name, value), before = analysis, []
            for one in copies[result.id]:
                query = "DELETE FROM lab_values WHERE result = ? AND name = ? RETURNING value"
                before += [row[0] for row in db.execute(query, (one.id, name)).fetchall()] or [None]
                if value is not None:
                    cells = (one.id, name, value, product)
                    db.execute("INSERT INTO lab_values VALUES (?, ?, ?, ?)", cells)
            if set(before) == {value}:
                continue
            about = f"{name} of {result.sample} (no. {result.id})"
            if replaced := set(before) - {value, None}:
                after = "nothing" if value is None else value
                changed.append(f"{about} from {listed(replaced)} to {after}")
            else:
                added.append(result)
            far += [f"{value:g} for {about}"] if _is_far(analysis) else []
        if not (added or changed):
            raise OvertoneError(
                " ".join(["There is no new lab value here, so nothing was stored.", *remarks])
            )
        names = each_once(one.sample for one in added)
        lines = {
            f"Entered {counted(len(added), 'lab value')} for": listed(names, _MOST_NAMED),
            "Changed": "; ".join(changed),
            "Check for a slip, since these are far from what was predicted:": listed(far),
        }
        outdate_review(db, product)
        return add_to_log(db, who, " ".join([*_sentences(lines), *remarks]), product=product)
