"""What the app does by itself: it watches instruments' folders, and reviews the models in use."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread

from overtone import progress
from overtone.app.bench import Bench
from overtone.app.runs import Run, WorkFolder
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.lab.loop import is_reviewed, review_version
from overtone.lab.store import storable
from overtone.lab.versions import IN_USE, all_versions, models_in_use
from overtone.line.watch import check_watchable, follow_folder
from overtone.notes import collected_notes
from overtone.options.jobs import PredictOptions
from overtone.runtime.model import Model
from overtone.runtime.products import Products

PAUSE = 1.0  # seconds between rounds
_REST = 10  # times as long as a round took, so that a busy line does not take a whole core


class Background:
    def __init__(self, work: WorkFolder, folders: Sequence[Path]) -> None:
        for folder in folders:
            check_watchable(folder)
            if work.path.is_relative_to(folder.resolve()):
                raise OvertoneError(f"{folder} holds the work folder. Watch one that does not.")
        self.work, self.folders = work, [folder.resolve() for folder in folders]
        self._faults: dict[Path | None, str] = {}
        self._stop, self._reviewed = Event(), ()
        jobs: dict[Path | None, Callable[[], None]] = {None: self._review}
        jobs |= {folder: partial(self._watch, folder) for folder in self.folders}
        self._threads = [Thread(target=self._repeat, args=job, daemon=True) for job in jobs.items()]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def fault(self, folder: Path) -> str:
        """Why a watch measures nothing, if it does not."""
        return self._faults.get(folder, "") if folder.is_dir() else "The folder cannot be reached."

    def product(self, folder: Path) -> int | None:
        """None if it is told from each spectrum."""
        rows = self.work.store.rows(
            "SELECT product FROM watches WHERE folder = ?", storable(folder)
        )
        return rows[0][0] if rows else None

    def _repeat(self, folder: Path | None, job: Callable[[], None]) -> None:
        with suppress(progress.Stopped), progress.stopped_by(self._stop):
            while not self._stop.is_set():
                start = time.thread_time()
                try:
                    job()
                except Exception as error:
                    if self._faults.get(folder) != str(error) and not isinstance(
                        error, OvertoneError
                    ):
                        logging.getLogger(__name__).exception("Work in the background failed.")
                    self._faults[folder] = str(error)
                self._stop.wait(PAUSE + (0 if folder else _REST * (time.thread_time() - start)))

    def _review(self) -> None:
        store = self.work.store
        now = tuple(store.rows("SELECT (SELECT max(id) FROM results), max(id) FROM log")[0])
        if now != self._reviewed:
            for version in all_versions(store, "state = ?", IN_USE):
                progress.checkpoint()
                if not is_reviewed(store, version):
                    review_version(store, version)
            self._reviewed = now

    def _watch(self, folder: Path) -> None:
        def used() -> Model | Products:
            return models_in_use(self.work.store, self.product(folder))

        def read(paths: list[Path]) -> Spectra:
            with collected_notes(quiet=True):
                run = Run(0, "", "", "", inputs={"data": str(paths[0])})
                return Bench(self.work, run).read(model=used())

        used()
        self._faults.pop(folder, None)
        follow_folder(used, folder, read, PredictOptions(), self.work.store)
