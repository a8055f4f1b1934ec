"""What a watch and the endpoint add to a lab's store."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from overtone.arrays import Indices
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.lab.results import Taken, insert_results, taken_from
from overtone.lab.store import STORE_NAME, Store, storable
from overtone.lab.versions import IN_USE, add_version
from overtone.notes import note
from overtone.present.replies import SampleReplies
from overtone.runtime.model import Model
from overtone.runtime.products import Products


def store_for(folder: Path, used: Model | Products) -> Store:
    """With a version for each of these models."""
    if folder.is_file():
        raise OvertoneError(f"`--lab` takes the work folder, in which {STORE_NAME} lies.")
    store = Store(folder)
    for model in used.models.values() if isinstance(used, Products) else [used]:
        if (version := add_version(store, model)).state != IN_USE:
            note(f"{version.title} is not in use in {folder}. Its stored results will say so.")
    return store


class Predicted(NamedTuple):
    """What a watch made of one file."""

    rows: pd.DataFrame  # for its log
    is_whole: bool  # the file seems to be all there
    read: tuple[pd.DataFrame, Spectra, Indices] | None = None  # as `taken_from` takes them


class WatchedFiles:
    """A file is noted in the same transaction as its results, so a kill loses neither."""

    def __init__(self, store: Store, folder: Path) -> None:
        self.store, self.folder = store, storable(folder.resolve())

    def _path(self, name: str) -> str:
        return f"{self.folder}/{storable(name)}"

    def had(self, name: str, written: str) -> bool:
        query = "SELECT 1 FROM watched_files WHERE path = ? AND written = ?"
        return bool(self.store.rows(query, self._path(name), written))

    def add(
        self,
        used: Model | Products,
        found: Predicted,
        name: str,
        written: str,
    ) -> None:
        """A table that has grown gives only its new ones."""
        rows, read = found.rows, found.read
        if read:
            taken = taken_from(used, *read)
        else:
            flag = rows["flag"][0].partition(": ")[::2]
            taken = [Taken(SampleReplies(rows["sample"][0], flag, []))]
        taken = [
            replace(one, file=name, token=f"{self._path(name)} {checksum}")
            for one, checksum in zip(taken, rows["checksum"], strict=True)
        ]
        with self.store.writing() as db:
            insert_results(db, taken, "watch", written[:19])
            if read:  # one that could not be read is tried again
                cells = (self._path(name), written)
                db.execute("INSERT OR IGNORE INTO watched_files VALUES (?, ?)", cells)
