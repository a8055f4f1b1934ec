"""Storing each sample's result with its scans, and with the version that made it."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pandas as pd

from overtone.arrays import Indices
from overtone.data.columns import date_columns, is_clock
from overtone.data.dates import parse_dates
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError
from overtone.io.names import comparable, key
from overtone.lab.store import Connection, Store, storable, time_text
from overtone.notes import collected_notes
from overtone.options.jobs import PredictOptions
from overtone.present.replies import SampleReplies, sample_replies
from overtone.runtime.model import SHORT_FINGERPRINT, Model
from overtone.runtime.products import Products
from overtone.runtime.record import Json, plain

ID_BITS = 32


@dataclass(frozen=True)
class Taken:
    """One result on its way into the store."""

    replies: SampleReplies
    model: Model | None = None
    file: str = ""
    measured: str = ""  # if the spectra say when
    facts: Json = field(default_factory=dict)
    scans: tuple[Spectra, Indices] | None = None  # its rows among those that were read
    token: str | None = None


def rows_of_scans(used: Model | Products, spectra: Spectra, options: PredictOptions) -> Indices:
    """Each spectrum's row in `predict`'s table."""
    with collected_notes(quiet=True):  # predicting has told them
        return used.measurements_of(used.scans_of(spectra), options)


def taken_from(
    used: Model | Products, table: pd.DataFrame, spectra: Spectra | None, samples: Indices | None
) -> list[Taken]:
    """The rows of `predict`'s table. `samples` has each spectrum's row in it."""
    models = list(used.models.values()) if isinstance(used, Products) else [used]
    by_print = {one.fingerprint[:SHORT_FINGERPRINT]: one for one in models}
    own = {"sample", "file", "model", *used.assess_probe()} - {"distance", "scans"}
    members = {} if samples is None else pd.Series(samples).groupby(samples).indices
    times, taken = _times(table.drop(columns=list(own), errors="ignore"), spectra), []
    for number, row in enumerate(table.to_dict("records")):
        model = by_print.get(row["model"]) if isinstance(used, Products) else used
        facts = {str(name): cell for name, cell in row.items() if name not in own}
        dates = date_columns(facts)[:1] if times[number] else []  # which are shown as its time
        taken.append(
            Taken(
                sample_replies(
                    model, {name: cell for name, cell in row.items() if name not in dates}
                ),
                model,
                row["file"] if isinstance(row.get("file"), str) else "",
                times[number],
                {name: cell for name, cell in facts.items() if pd.notna(cell)},
                (spectra, members[number]) if spectra and number in members else None,
            )
        )
    return taken


def _times(facts: pd.DataFrame, spectra: Spectra | None) -> list[str]:
    """When each row was measured. A date that may be read in two ways is not guessed at."""
    order = spectra.reading.date_order if spectra and spectra.reading else None
    for name in date_columns(facts)[:1]:
        days = as_text(facts[name])
        clocks = [as_text(facts[one]) for one in facts if one != name and is_clock(str(one))]
        with_clocks = [days + " " + one for one in clocks if one.str.contains(":").all()]
        for texts in (*with_clocks, days):
            with suppress(OvertoneError):
                return (
                    parse_dates(texts, order).dt.strftime("%Y-%m-%d %H:%M:%S").fillna("").tolist()
                )
    return [""] * len(facts)


def keep_results(
    store: Store, taken: Sequence[Taken], source: str, notes: Iterable[str] = ()
) -> int:
    """All or none, as one batch, whose number it gives."""
    with store.writing() as db:
        batch = insert_results(db, taken, source)
        rows = ((batch, storable(text)) for text in notes)
        db.executemany("INSERT OR IGNORE INTO batch_notes VALUES (?, ?)", rows)
    return batch


def insert_results(db: Connection, taken: Iterable[Taken], source: str, when: str = "") -> int:
    batch = number = db.execute("SELECT coalesce(max(id), 0) + 1 FROM results").fetchone()[0]
    versions: dict[Model | None, tuple] = {None: (None, None, "")}
    axes: dict[Spectra, int] = {}
    when = when or time_text()
    for one in taken:
        if one.token and db.execute("SELECT 1 FROM results WHERE token=?", [one.token]).fetchone():
            continue
        if one.model and one.model not in versions:
            query = "SELECT product, id, state FROM versions WHERE fingerprint = ?"
            if not (found := db.execute(query, [one.model.fingerprint]).fetchone()):
                raise OvertoneError("The model's draft was deleted from the store. Start again.")
            versions[one.model] = tuple(found)
        sample, file, measured = (
            storable(one.replies.sample),
            storable(one.file),
            one.measured or when,
        )
        place, mark = first_place(measured) + number, one.replies.mark
        texts = (json.dumps(plain(part), default=str) for part in (one.replies, one.facts))
        about = (sample, key(sample), file, measured, source, mark, one.token, *texts)
        cells = (number, place, batch, *versions[one.model], *about)
        db.execute(f"INSERT INTO results VALUES ({', '.join('?' * len(cells))})", cells)
        words = _words(place, sample, file, mark, versions[one.model][0])
        db.execute("INSERT INTO words (rowid, sample, file, tags) VALUES (?, ?, ?, ?)", words)
        if one.scans:
            spectra, rows = one.scans
            if spectra not in axes:
                axes[spectra] = _axis_number(db, spectra)
            points = spectra.values[rows].astype("<f8").tobytes()
            db.execute("INSERT INTO scans VALUES (?, ?, ?)", (number, axes[spectra], points))
        number += 1
    return batch


def first_place(time: str) -> int:
    """Places are in the order of time, so every index of them can also serve a span of days."""
    moment = datetime.fromisoformat(time)
    minutes = moment.toordinal() * 1440 + moment.hour * 60 + moment.minute
    return min(minutes, 2 ** (63 - ID_BITS) - 1) << ID_BITS


def tag_of(mark_or_product: str | int) -> str:
    """Three letters that have no case, which the index of words takes as one word."""
    digest = hashlib.sha256(repr(mark_or_product).encode()).digest()
    return "".join(chr(0x4E00 + 64 * digest[at] + digest[at + 3] % 64) for at in range(3))


def _words(place: int, sample: str, file: str, mark: str, product: int | None) -> tuple:
    return place, comparable(sample), comparable(file), f"{tag_of(mark)} {tag_of(product or 0)}"


def _axis_number(db: Connection, spectra: Spectra) -> int:
    axis = np.asarray(spectra.axis, "<f8").tobytes()
    digest = hashlib.sha256(ascii((spectra.unit, spectra.signal)).encode() + axis).hexdigest()
    cells = (digest, spectra.unit, spectra.signal, axis)
    db.execute("INSERT OR IGNORE INTO axes VALUES (NULL, ?, ?, ?, ?)", cells)
    return db.execute("SELECT id FROM axes WHERE digest = ?", [digest]).fetchone()[0]


def give_product(db: Connection, version: int, former: int | None, product: int) -> None:
    """To what a version measured as a draft."""
    db.execute(
        "UPDATE lab_values SET product = ? "
        "WHERE result IN (SELECT id FROM results WHERE version = ?)",
        (product, version),
    )
    query = "UPDATE results SET product = ? WHERE version = ? RETURNING place, sample, file, mark"
    for place, sample, file, mark in db.execute(query, (product, version)).fetchall():
        for command, owner in (("delete", former), (None, product)):
            db.execute(
                "INSERT INTO words (words, rowid, sample, file, tags) VALUES (?, ?, ?, ?, ?)",
                (command, *_words(place, sample, file, mark, owner)),
            )
