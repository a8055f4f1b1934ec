"""One SQLite file in the work folder, which any number of threads and programs may share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from overtone import __version__
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.lab.schema import MIGRATIONS
from overtone.runtime.model import Model

STORE_NAME = "lab.sqlite"
_PATIENCE = 120  # seconds to wait for another writer
_OLDEST_SQLITE = (3, 35)

Connection = sqlite3.Connection


class Store:
    """Each change is one transaction, so a kill leaves it either whole or not begun."""

    def __init__(self, folder: PathLike) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise OvertoneError(
                f"The store needs SQLite 3.35, and this Python has {sqlite3.sqlite_version}. "
                "Use a newer Python."
            )
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.folder = Path(folder).resolve()
        self.path = self.folder / STORE_NAME
        self.models: dict[str, Model] = {}  # those that were opened, by their fingerprints
        if self._format() != len(MIGRATIONS):
            self._migrate()

    def _format(self) -> int:
        return self.rows("PRAGMA user_version")[0][0]

    def _migrate(self) -> None:
        with FileLock(self.folder / f".{STORE_NAME}.lock"), self.connected() as db:
            if (found := self._format()) > len(MIGRATIONS):
                raise OvertoneError(
                    f"{self.path} is a store of format {found}, which is too new for Overtone "
                    f"{__version__}. Install the version that wrote it."
                )
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            db.execute("PRAGMA journal_mode = WAL")  # in which readers and a writer do not wait
            for number, script in enumerate(MIGRATIONS[found:], start=found + 1):
                db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version={number}; COMMIT")

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        try:
            with closing(sqlite3.connect(self.path, _PATIENCE, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                yield db
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise OvertoneError(
                f"{self.path} cannot be used: {error}. Check that its disk has room and can be "
                "written to. If the file is damaged, restore a backup."
            ) from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, which is on the disk when the block ends."""
        with self.connected() as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    def shrink(self) -> None:
        """Gives the space of what was deleted back to the disk."""
        with self.connected() as db:
            db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.connected() as db:
            return db.execute(query, values).fetchall()


@dataclass(frozen=True)
class LogEntry:
    id: int
    time: str
    who: str
    what: str
    reason: str


def time_text(seconds: float | None = None) -> str:
    """On the lab's own clock."""
    return datetime.fromtimestamp(seconds or time.time()).isoformat(" ", "seconds")


def storable(text: object) -> str:
    """A file's name may be no Unicode."""
    return str(text).encode(errors="backslashreplace").decode().replace("\0", "")


def add_to_log(
    db: Connection, who: str, what: str, reason: str = "", product: int | None = None
) -> int:
    """Within the transaction that does it, which is refused if nobody is named."""
    if not who.strip():
        raise OvertoneError("Give your name, for the log.")
    texts = [storable(text).strip() for text in (who, what, reason)]
    query = "INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id"
    return db.execute(query, (time_text(), *texts, product)).fetchone()[0]


def log_entries(
    store: Store, product: int | None = None, before: int = 0, most: int = -1
) -> list[LogEntry]:
    """The newest first."""
    rows = store.rows(
        f"SELECT id, time, who, what, reason FROM log WHERE {'product = ?1' if product else '1'} "
        "AND id < ?2 ORDER BY id DESC LIMIT ?3",
        *(product, before or 2**62, most),
    )
    return [LogEntry(*row) for row in rows]
