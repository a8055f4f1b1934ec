"""Finding results. Each search follows one index in the order of time, and stops at a page."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

import numpy as np
import pandas as pd

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, suggestion
from overtone.io.names import comparable, key
from overtone.lab.results import ID_BITS, first_place, tag_of
from overtone.lab.store import Store, storable
from overtone.lab.versions import NotStoredError, product_of
from overtone.options.jobs import SearchOptions
from overtone.present.replies import MARKS, SampleReplies
from overtone.runtime.record import Json

STORED_AS = "stored as"  # a column that keeps the results of one name apart
_SHORTEST_PART = 3  # letters, as the index of words has them
_LAST_PLACE = 2**63 - 1
_COLUMNS = (
    "results.id, place, batch, results.product, version, standing, results.sample, results.file, "
    "measured, source, mark, replies, facts, "
    "coalesce((SELECT name FROM products WHERE id = results.product), '') AS product_name"
)


@dataclass(frozen=True)
class Stored:
    """A result, as it was given at the time, and any lab values that have joined it since."""

    id: int
    place: int
    batch: int
    product: int | None
    product_name: str
    version: int | None
    standing: str
    sample: str
    file: str
    measured: str
    source: str
    mark: str
    replies: SampleReplies
    facts: Json
    lab: dict[str, float | str]


def results_where(
    store: Store, clause: str, *values: object, start: str = "results"
) -> list[Stored]:
    with store.connected() as db:
        rows = db.execute(f"SELECT {_COLUMNS} FROM {start} WHERE {clause}", values).fetchall()
        lab: dict[int, dict] = defaultdict(dict)
        query = "SELECT * FROM lab_values WHERE result IN (SELECT value FROM json_each(?))"
        for one in db.execute(query, [json.dumps([row["id"] for row in rows])]):
            lab[one["result"]][one["name"]] = one["value"]
    found = []
    for row in rows:
        replies, facts = (
            SampleReplies.from_json(json.loads(row["replies"])),
            json.loads(row["facts"]),
        )
        cells: Json = dict(row, replies=replies, facts=facts, lab=lab[row["id"]])
        found.append(Stored(**cells))
    return found


def result_of(store: Store, number: int) -> Stored:
    if not (found := results_where(store, "id = ?", number)):
        raise NotStoredError(f"The store has no result {number}.")
    return found[0]


def results_named(store: Store, product: int, name_key: str) -> list[Stored]:
    start = "results INDEXED BY by_name"
    return results_where(store, "key = ? AND product = ?", name_key, product, start=start)


def search_results(
    store: Store, wanted: SearchOptions, most: int = -1, before: int = 0, batch: int = 0
) -> list[Stored]:
    """The newest first, from those whose `place` is `before` that one."""
    mark = comparable(wanted.mark or "")
    if mark and mark not in MARKS:
        raise OvertoneError(f'"{wanted.mark}" is no mark. {suggestion(mark, MARKS)}')
    product = product_of(store, wanted.product).id if wanted.product else 0
    sample, file = (comparable(storable(text or "")) for text in (wanted.sample, wanted.file))
    if 0 < len(file) < _SHORTEST_PART:
        raise OvertoneError("Give three letters or more of the file's name.")
    is_short = 0 < len(sample) < _SHORTEST_PART
    parts = {"sample": "" if is_short else sample, "file": file}
    equal = {
        "key": key(sample) if is_short else "",
        "batch": batch,
        "mark": mark,
        "product": product,
    }
    conditions: dict[str, object] = {f"{name} = ?": value for name, value in equal.items() if value}
    start, order = "results", "place"
    if any(parts.values()):
        phrases = [*parts.items(), *(("tags", tag_of(one)) for one in (mark, product) if one)]
        conditions["words MATCH ?"] = " AND ".join(
            '{}:"{}"'.format(name, text.replace('"', '""')) for name, text in phrases if text
        )
        start = f"words CROSS JOIN results ON results.id = words.rowid & {2**ID_BITS - 1}"
        order = "words.rowid"
    elif batch or is_short:
        start = f"results INDEXED BY {'by_batch' if batch else 'by_name'}"
    last = day_place(wanted.until, "23:59") + 2**ID_BITS - 1 if wanted.until else _LAST_PLACE
    conditions[f"{order} >= ?"] = day_place(wanted.since, "00:00") if wanted.since else 0
    conditions[f"{order} < ?"] = min(last, before or last)
    clause = f"{' AND '.join(conditions)} ORDER BY {order} DESC LIMIT ?"
    return results_where(store, clause, *conditions.values(), most, start=start)


def day_place(day: str, clock: str) -> int:
    try:
        return first_place(f"{date.fromisoformat(day.strip())} {clock}")
    except ValueError:
        raise OvertoneError(f'"{day}" is no day. Write it as 2026-03-01.') from None


def scans_of_results(
    store: Store, results: Sequence[Stored], names: Sequence[str]
) -> list[Spectra]:
    """A set for each run of one axis, with these targets' lab values. Freed scans are left out."""
    rows = store.rows(
        "SELECT result, points, axes.* FROM scans JOIN axes ON axes.id = scans.axis "
        "WHERE result IN (SELECT value FROM json_each(?))",
        json.dumps([one.id for one in results]),
    )
    scans = {row["result"]: row for row in rows}
    kept, parts = (one for one in results if one.id in scans), []
    for _, group in groupby(kept, lambda one: scans[one.id]["id"]):
        members = list(group)
        first = scans[members[0].id]
        axis = np.frombuffer(first["axis"], "<f8")
        values = [
            np.frombuffer(scans[m.id]["points"], "<f8").reshape(-1, len(axis)) for m in members
        ]
        owners = np.repeat(np.arange(len(members)), list(map(len, values)))
        table = pd.DataFrame([_facts(one, names) for one in members]).iloc[owners]
        files = np.array([f"{one.id}/{one.file}" for one in members], dtype=object)[owners]
        parts.append(
            Spectra(np.vstack(values), axis, table, first["unit"], first["signal"], files=files)
        )
    return parts


def _facts(result: Stored, names: Sequence[str]) -> Json:
    """A file's own column of a target may be an instrument's guess, so it is no lab value."""
    taken = {text.casefold() for name in names for text in (name, f"{name} (given)")}
    facts = {
        name: cell
        for name, cell in result.facts.items()
        if name.casefold() not in {*taken, "distance", "scans"}
    }
    lab = {name.casefold(): value for name, value in result.lab.items()}
    own = {"sample": result.sample, "measured": result.measured, STORED_AS: f"no. {result.id}"}
    return facts | own | {name: lab.get(name.casefold(), np.nan) for name in names}
