"""Predicting each file that an instrument writes.

The output, or the store, is the only record of what is done. Each row names its file and has a
checksum of its spectra, so a row that a kill kept from being written is found missing at the next
start.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from overtone import progress
from overtone.arrays import Indices, Values
from overtone.data.columns import date_columns
from overtone.data.samples import day_keys, merged
from overtone.data.spectra import Spectra, as_text, first_rows, numbered
from overtone.errors import OvertoneError
from overtone.files import check_output
from overtone.io import envi
from overtone.io.formats import is_candidate
from overtone.lab.store import Store
from overtone.line.keeping import Predicted, WatchedFiles
from overtone.line.log import CHECKSUM_LENGTH, OPTIONAL_COLUMNS, Log
from overtone.notes import collected_notes, note
from overtone.options.jobs import PredictOptions
from overtone.runtime.model import SHORT_FINGERPRINT, Model
from overtone.runtime.products import Products

# In seconds: between looks, for a file to lie still, and for one that seems to be cut short.
POLL, SETTLE, PATIENCE = 0.25, 1.0, 10.0
RETRY = 60.0  # seconds between tries at an unreadable file

Reader = Callable[[list[Path]], Spectra]
Stamp = tuple[int, int]  # when a file was last written, in nanoseconds, and its size


def watch_folder(
    model: Model | Products,
    folder: Path,
    output: Path | None,
    read: Reader,
    options: PredictOptions,
    others: Sequence[Path] = (),
    store: Store | None = None,
) -> None:
    """Appends predictions for the files in `folder`, old and new, until it is interrupted.

    `others` may lie among them and are no samples, as a blank is not.
    """
    check_watchable(folder)
    if output is None:
        note(f"Watching {folder} until Ctrl-C, and storing each result.")
        return follow_folder(lambda: model, folder, read, options, store, None, others)
    if output.suffix.lower() != ".csv":
        raise OvertoneError(f"{output}: rows can be appended only to a file that ends in .csv.")
    check_output(output)
    columns = ["sample", *model.assess_probe(options.probabilities)]
    with _alone(output):
        log = Log(
            output, [*columns, *OPTIONAL_COLUMNS, "file", "written", "row", "model", "checksum"]
        )
        note(f"Watching {folder} until Ctrl-C, and adding rows to {output}.")
        return follow_folder(lambda: model, folder, read, options, store, log, others)


def check_watchable(folder: Path) -> None:
    if not folder.is_dir():
        raise OvertoneError(f"{folder} is not a folder. Watch the one the instrument writes to.")


def follow_folder(
    model_now: Callable[[], Model | Products],
    folder: Path,
    read: Reader,
    options: PredictOptions,
    store: Store | None,
    log: Log | None = None,
    others: Sequence[Path] = (),
) -> None:
    """Each file goes to the store and to the log, unless they have it."""
    kept = WatchedFiles(store, folder) if store else None
    for file in _settled(folder, log.path if log else None, log.has_lost_rows if log else bool):
        name, written = file.path.relative_to(folder).as_posix(), _time(file.stamp)
        is_done = all(one.had(name, written) for one in (log, kept) if one)
        if is_done or any(_is_same(file.path, one) for one in others):
            continue
        found = _rows(model := model_now(), file, read, options)
        if not found.is_whole and time.monotonic() < file.since + PATIENCE:
            file.due = file.since + PATIENCE
        elif _stamp(file.path) == file.stamp:
            if not found.read:  # another program may only have had it locked
                file.due = time.monotonic() + RETRY
            try:
                if kept:
                    kept.add(model, found, name, written)
                if log:
                    log.add(found.rows.assign(file=name, written=written))
            except OvertoneError as error:  # Excel, for one, locks a file while it shows it
                note(f"{error} Trying again soon.")
                file.due = time.monotonic() + PATIENCE


def _rows(
    model: Model | Products, file: "_File", read: Reader, options: PredictOptions
) -> Predicted:
    try:
        spectra = read([file.path])
        scans = model.scans_of(spectra)
        table = pd.DataFrame(model.tabulate(scans, options))
    except (OvertoneError, OSError) as error:
        row = {"sample": file.path.stem, "flag": f"unreadable: {error}"}
        row["model"] = model.fingerprint[:SHORT_FINGERPRINT] if isinstance(model, Model) else ""
        row["checksum"] = _checksum(b"%d %d" % file.stamp)
        return Predicted(pd.DataFrame([row]), is_whole=False)
    with collected_notes(quiet=True):  # they have been told
        samples = model.measurements_of(scans, options)
    about = merged(scans.written or scans.facts, samples)
    time = next(iter(date_columns(about)), "")
    others = [
        as_text(pd.Series(cells, name=name))
        for name, cells in about.items()
        if name not in ("sample", "file", time)
    ]
    # A log of format 1 has one row for all of a name's scans in a day.
    days = samples if options.per_scan else numbered(day_keys(scans.facts))
    rows = {
        "measured": about.get(time),
        "facts": [
            "; ".join(f"{one.name}={one[row]}" for one in others if one[row]) for row in table.index
        ],
        "row": [f"{row + 1} of {len(table)}" for row in table.index],
        "checksum": _checksums(spectra, samples),
        "day checksum": _checksums(spectra, days)[days[first_rows(samples)]],
    }
    models = model.models.values() if isinstance(model, Products) else [model]
    points = [len(one.axis) for one in models]
    is_whole = len(spectra.axis) in points or len(spectra.axis) > max(points)
    return Predicted(table.assign(**rows), is_whole, (table, spectra, samples))


def _checksums(spectra: Spectra, samples: Indices) -> Values:
    """Of each sample's name and scans."""
    seen: Counter[bytes] = Counter()  # a table may hold the very same scan twice
    checksums, names = [], spectra.names
    for rows in pd.Series(samples).groupby(samples).indices.values():
        content = _checksum(
            ascii(names[rows[0]]).encode() + spectra.values[rows].tobytes()
        ).encode()
        seen[content] += 1
        checksums.append(_checksum(b"%s %d" % (content, seen[content])))
    return np.array(checksums, dtype=object)


def _checksum(content: bytes) -> str:
    # The letter keeps a spreadsheet from taking it for a number.
    return f"x{hashlib.sha256(content).hexdigest()}"[:CHECKSUM_LENGTH]


@contextmanager
def _alone(output: Path) -> Iterator[None]:
    """Keeps a second watch off the output. The lock ends with a kill."""
    lock = FileLock(output.resolve().with_name(f".{output.name}.lock"))
    try:
        held = lock.acquire(timeout=SETTLE)
    except Timeout:
        raise OvertoneError(f"Another watch is writing {output}. Stop it first.") from None
    with held:
        yield


@dataclass
class _File:
    path: Path
    stamp: Stamp
    since: float  # it has not changed since then
    due: float  # when to read it


def _settled(folder: Path, output: Path | None, start_over: Callable[[], bool]) -> Iterator[_File]:
    """For ever, each file once it has stopped changing, and again if it is given a new `due`."""
    files: dict[Path, _File] = {}
    while True:
        start, earlier, files = time.monotonic(), {} if start_over() else files, {}
        for path in _candidates(folder):
            if stamp := _stamp(path):
                known, now = earlier.get(path), time.monotonic()
                unchanged = known and known.stamp == stamp
                files[path] = earlier[path] if unchanged else _File(path, stamp, now, now + SETTLE)
        looking = time.monotonic() - start
        due = [file for file in files.values() if file.due <= start]
        for file in sorted(due, key=lambda file: (file.stamp[0], file.path)):
            progress.checkpoint()
            file.due = np.inf
            if not (output and _is_same(file.path, output)) and _stamp(file.path) == file.stamp:
                yield file
        progress.checkpoint()
        time.sleep(max(POLL, 3 * looking))  # a huge folder must not take a whole core


def _is_same(path: Path, other: Path) -> bool:
    """Their names may differ in case."""
    with suppress(OSError):
        return path.samefile(other)
    return False


def _candidates(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            with suppress(OSError):
                if is_candidate(path := Path(parent, name)):
                    yield path


def _stamp(path: Path) -> Stamp | None:
    """None for a file that has gone, or a cube's header that has no data yet."""
    try:
        parts = [path, envi.data_of(path)] if path.suffix.lower() == ".hdr" else [path]
        found = [part.stat() for part in parts]
    except (OSError, OvertoneError):
        return None
    return max(one.st_mtime_ns for one in found), sum(one.st_size for one in found)


def _time(stamp: Stamp) -> str:
    try:
        moment = datetime.fromtimestamp(stamp[0] / 1e9)
    except (OSError, ValueError):  # Windows takes no time before 1970, as an unset clock gives
        moment = datetime(1970, 1, 1)
    return moment.isoformat(" ", "milliseconds")
