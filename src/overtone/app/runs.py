"""The work folder. Each thing done in the app is a numbered folder of plain files in it."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from threading import Event, Lock, Thread

from overtone import progress
from overtone.app.forms import Form
from overtone.errors import OvertoneError
from overtone.files import replacing
from overtone.lab.search import Stored, results_where
from overtone.lab.store import Store
from overtone.lab.versions import Version, all_versions
from overtone.notes import collected_notes
from overtone.runtime.record import Json, plain
from overtone.web.uploads import as_sent

_NUMBERED = re.compile(r"(\d+)-[a-z]+")
_CLOSED = "The app was closed before this was finished."


@dataclass
class Run:
    """What `run.json` holds. Paths are relative to the work folder, which may be moved."""

    number: int
    kind: str
    title: str
    started: str
    state: str = "running"  # then done, failed, cancelled or interrupted
    form: Form = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)  # by the form's field
    outputs: list[str] = field(default_factory=list)  # names within its own folder
    models: dict[str, str] = field(default_factory=dict)  # those it adds, with their labels
    command: str = ""
    message: str = ""
    notes: list[str] = field(default_factory=list)
    notes_are_in_report: bool = False

    @property
    def name(self) -> str:
        return f"{self.number:04d}-{self.kind}"


@dataclass
class Bar:
    label: str
    total: int
    done: int = 0


class _Job:
    """A run in progress."""

    def __init__(self, work: Callable[["_Job"], None]) -> None:
        self.stop, self.counting = Event(), Lock()
        self.bars: dict[object, Bar] = {}
        self.thread = Thread(target=work, args=(self,), daemon=True)

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[progress.Advance]:
        key, bar = object(), Bar(label, total)

        def advance(done: int) -> None:
            with self.counting:
                bar.done += int(done)

        self.bars[key] = bar
        try:
            yield advance
        finally:
            del self.bars[key]


class WorkFolder:
    """Starts runs, and finds them again. Only the progress bars live in memory."""

    def __init__(self, path: Path) -> None:
        self.store = Store(path)
        self.path = self.store.folder
        self.adopt: Callable[[Run], None] = lambda run: None  # takes a finished run into the store
        self._jobs: dict[int, _Job] = {}
        self._cores, self._is_closing = Lock(), False
        self.tidying = Lock()  # a backup must see no run vanish

    def _folders(self) -> dict[int, Path]:
        found = ((_NUMBERED.fullmatch(path.name), path) for path in self.path.iterdir())
        return {int(match[1]): path for match, path in found if match}

    def runs(self) -> list[Run]:
        """The newest first."""
        return list(self.each_run())

    def each_run(self, before: int = 0) -> Iterator[Run]:
        for number, folder in sorted(self._folders().items(), reverse=True):
            if not 0 < before <= number and (run := self._load(number, folder)):
                yield run

    def run(self, number: int) -> Run:
        folder = self._folders().get(number)
        if not (folder and (run := self._load(number, folder))):
            raise OvertoneError(f"There is no run {number} in {self.path}.")
        return run

    def _load(self, number: int, folder: Path) -> Run | None:
        is_alive = number in self._jobs  # asked first, since a job saves before it goes
        try:
            run = Run(**json.loads((folder / "run.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        if run.state == "running" and not is_alive:
            run.state, run.message = "interrupted", _CLOSED
        return run if run.name == folder.name else None

    def result(self, run: Run) -> Json:
        """What its page shows."""
        return json.loads((self.path / run.name / "result.json").read_bytes())

    def models(self) -> dict[str, str]:
        """The labels of the model files by their paths, the newest first."""
        return {
            path: f"{one.title} ({one.state}): {one.label}, {one.added[:16]}"
            for path, one in self.versions().items()
            if (self.path / path).is_file()
        }

    def versions(self) -> dict[str, Version]:
        """By the paths of their files, of which one version may have several."""
        by_number = {one.id: one for one in all_versions(self.store)}
        paths = self.store.rows("SELECT * FROM model_paths ORDER BY version DESC, path")
        return {path: by_number[number] for path, number in paths if number in by_number}

    def model_choices(self, chosen: object = None) -> dict[str, str]:
        """`models`, with each version once."""
        models, versions, paths = self.models(), self.versions(), dict[int, str]()
        for path in models:
            if path == chosen or versions[path].id not in paths:
                paths[versions[path].id] = path
        return {path: models[path] for path in paths.values()}

    def batch_of(self, run: Run) -> Stored | None:
        """The first of the results that it stored."""
        found = results_where(self.store, "source = ? ORDER BY id LIMIT 1", run.name)
        return found[0] if found else None

    @contextmanager
    def new(self, kind: str, title: str) -> Iterator[Run]:
        """A run with an empty folder, which is removed if the run cannot be set up."""
        with self.store.writing() as db:  # which remembers the numbers of deleted runs
            last = db.execute("SELECT coalesce(max(number), 0) FROM runs").fetchone()[0]
            now = datetime.now().isoformat(" ", "minutes")
            run = Run(max([last, *self._folders()]) + 1, kind, title, now)
            db.execute("INSERT INTO runs (number) VALUES (?)", [run.number])
        (self.path / run.name).mkdir()
        try:
            yield run
        except BaseException:
            shutil.rmtree(self.path / run.name)
            raise

    def start(self, run: Run, work: Callable[[], object], is_long: bool) -> None:
        """Does the work in the background. Long jobs take turns, since each uses every core."""

        def perform(job: _Job) -> None:
            with collected_notes(quiet=True) as notes:
                run.state, message = self._attempt(run, work, job, is_long)
            run.message, *run.notes = map(self.as_sent, (message, *notes))
            try:
                self._save(run, "run.json", run)
            finally:
                del self._jobs[run.number]

        job = self._jobs[run.number] = _Job(perform)
        with self.store.writing():  # in which a deletion looks for the runs that need a file
            self._save(run, "run.json", run)
        job.thread.start()

    def as_sent(self, message: str) -> str:
        """A message with the files named as their sender knows them."""
        uploads = re.findall(
            rf"{re.escape(str(self.path))}[/\\]\d+-[a-z]+[/\\][a-z_]+(?![\w.])", message
        )
        return as_sent(message, [*map(Path, uploads), self.path])

    def _attempt(
        self, run: Run, work: Callable[[], object], job: _Job, is_long: bool
    ) -> tuple[str, str]:
        try:
            with (
                progress.watched_by(job.bar),
                progress.stopped_by(job.stop),
                self._turn() if is_long else nullcontext(),
            ):
                result = work()
                progress.checkpoint()
            self._save(run, "result.json", result)
            self.adopt(run)
        except progress.Stopped:
            if self._is_closing:
                return "interrupted", _CLOSED
            return "cancelled", "Cancelled."
        except (OvertoneError, OSError) as error:
            return "failed", str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed.", run.name)
            return "failed", f"This is a fault in Overtone, and not in your data: {error!r}."
        return "done", ""

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with progress.task("Waiting for earlier work to finish", 0):
            while not self._cores.acquire(timeout=0.1):
                progress.checkpoint()
        try:
            yield
        finally:
            self._cores.release()

    def _save(self, run: Run, name: str, record: object) -> None:
        with replacing(self.path / run.name / name) as draft:
            draft.write_text(json.dumps(plain(record), indent=1 if name == "run.json" else None))

    def bars(self, number: int) -> list[Bar]:
        """The outermost first."""
        job = self._jobs.get(number)
        return list(job.bars.values()) if job else []

    def cancel(self, number: int) -> None:
        if job := self._jobs.get(number):
            job.stop.set()

    def close(self) -> None:
        """Stops what is running, and waits for it."""
        self._is_closing = True
        jobs = list(self._jobs.values())
        for job in jobs:
            job.stop.set()
        for job in jobs:
            job.thread.join()
