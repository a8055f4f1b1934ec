"""A whole work folder as one zip file, and back."""

import shutil
import sqlite3
import time
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from overtone.errors import OvertoneError
from overtone.files import free_name, replacing
from overtone.lab.store import STORE_NAME, Store, time_text

BACKUPS = "backups"
_SCRATCH, _SECONDS_A_DAY = ".overtone-copy-", 86_400


def write_backup(store: Store, folder: Path | None = None) -> Path:
    """It can be written while others measure. Only a whole and sound one gets its name."""
    folder = folder or store.folder / BACKUPS
    folder.mkdir(parents=True, exist_ok=True)
    path = free_name(folder / f"overtone-{time_text().replace(' ', '-').replace(':', '')}.zip")
    for left in folder.glob(f"{_SCRATCH}*"):  # by a backup that was killed
        if time.time() - left.stat().st_mtime > _SECONDS_A_DAY:
            shutil.rmtree(left, ignore_errors=True)
    with TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch, replacing(path) as draft:
        # The store comes first: a run that it lacks is taken in when the folder is next opened.
        with store.connected() as db, closing(sqlite3.connect(Path(scratch, STORE_NAME))) as copy:
            db.backup(copy)
        _check_sound(Path(scratch), store.path)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(Path(scratch, STORE_NAME), STORE_NAME)
            for run in sorted(store.folder.glob("[0-9]*-*")):
                for file in sorted(run.rglob("*")):
                    if file.is_file() and ".draft" not in file.suffixes:
                        archive.write(file, file.relative_to(store.folder))
    return path


def restore_backup(path: Path, folder: Path) -> None:
    """Into a new folder, so that nothing is ever overwritten."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise OvertoneError(f"{folder} is not empty. Restore into a new folder, with `--folder`.")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.resolve().parent, prefix=".") as scratch:
        draft = Path(scratch, "work")
        try:
            with zipfile.ZipFile(path) as archive:
                archive.getinfo(STORE_NAME)
                archive.extractall(draft)
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError):
            raise OvertoneError(f"{path} is no whole backup. Try an earlier one.") from None
        _check_sound(draft, path)
        if folder.exists():
            folder.rmdir()
        shutil.move(draft, folder)


def _check_sound(folder: Path, origin: Path) -> None:
    if (fault := Store(folder).rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise OvertoneError(f"The store in {origin} is damaged ({fault}). Use an earlier backup.")
