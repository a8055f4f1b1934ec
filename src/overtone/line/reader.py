"""Reading uploads in a process of their own.

A small file can unpack to gigabytes, and a library that runs out of memory may end its process.
The server must outlive both.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from starlette.datastructures import UploadFile

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, counted, reason_of
from overtone.io.limits import LIMITS
from overtone.io.parts import NoSpectraError
from overtone.io.reading import read, read_chunks
from overtone.notes import collected_notes, note
from overtone.options.reading import ReadingForModel
from overtone.spelling import as_option, spelled_by
from overtone.workflows.reading_traces import read_traces

MOST_MEMORY, MOST_SECONDS = 600 * 10**6, 120
_SECONDS_BETWEEN_LOOKS = 0.01
_LARGE_BYTES, _ROWS_IN_A_PIECE = 2 * 10**6, 2000
# A short line holds one point, and a long one a spectrum. Lengths are in bytes.
_MOST_SHORT_LINES, _SHORT_LINE = LIMITS["points"] + 1000, 40
_LONGEST_LINE = 30 * LIMITS["points"]


def check_shapes(files: Iterable[UploadFile]) -> None:
    """Refuses at a glance text that no instrument writes, and that would take long to read."""
    for upload in files:
        _check_shape(str(upload.filename), upload.file.read())
        upload.file.seek(0)


def _check_shape(name: str, content: bytes) -> None:
    is_text = b"\0" not in content[:1000] or content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if len(content) <= _MOST_SHORT_LINES or not is_text:
        return
    lines = max(content.count(b"\n"), content.count(b"\r")) + 1
    is_short = len(content) < _SHORT_LINE * lines
    if (is_short and lines > _MOST_SHORT_LINES) or len(content) > _LONGEST_LINE * lines:
        raise OvertoneError(
            f"{name} has {counted(lines, 'line')} in {len(content):,} bytes, as no table of "
            "spectra does. Check that it is the right file."
        )


class ReadingProcess:
    """It reads one upload at a time, and is replaced if it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn, self._listener = threading.Lock(), ThreadPoolExecutor(1)

    def start(self) -> Any:
        """Starts it ahead of need, since its imports take a second."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # The same package, and no module from the working folder.
            places = os.pathsep.join(filter(None, sys.path))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": places, "OPENBLAS_NUM_THREADS": "1"},
            )
        return self._process

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            for member in reversed(_family(process.pid) if process.poll() is None else []):
                with suppress(psutil.Error):
                    member.kill()
            with suppress(OSError), process:  # which closes its pipes, and waits
                pass

    def read(self, path: Path, traces: ReadingForModel | None = None) -> Spectra:
        """As `overtone.read` or, given their settings, `overtone.read_traces`."""
        with self._turn:
            answer = self._asked(self.start(), (path, traces))
            if answer is None:
                self.stop()
                self.start()
                raise OvertoneError(
                    f"Reading {path} takes more than the {MOST_MEMORY / 1e6:.0f} MB of memory or "
                    f"{MOST_SECONDS} seconds that a request may use. Send less, or use the "
                    "overtone command."
                )
        found, notes = answer
        if isinstance(found, str):
            raise OvertoneError(found)
        for text in notes:
            note(text)
        return found

    def _asked(self, process: Any, question: object) -> tuple[Spectra | str, list[str]] | None:
        """None if the process died, or outgrew its share."""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump(question, process.stdin)
            process.stdin.flush()
            answer = self._listener.submit(pickle.load, process.stdout)
            family: list[psutil.Process] = []
            deadline = time.monotonic() + MOST_SECONDS
            while not wait([answer], _SECONDS_BETWEEN_LOOKS).done:
                family = family or _family(process.pid)
                if sum(map(_memory_of, family)) > MOST_MEMORY or time.monotonic() > deadline:
                    return None
            return answer.result()
        return None


def _family(pid: int) -> list[psutil.Process]:
    """On Windows, a virtual environment's `python` only launches the real one."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return [process, *process.children()]
    return []


def _memory_of(member: psutil.Process) -> int:
    """Nothing once it has ended, as a program that a library runs for a moment soon does."""
    with suppress(psutil.Error):
        return member.memory_info().rss
    return 0


def _answer(path: Path, traces: ReadingForModel | None) -> tuple[Spectra | str, list[str]] | None:
    with collected_notes(quiet=True) as notes, spelled_by(as_option):
        try:
            if traces:
                files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
                return read_traces(files, **vars(traces)), notes
            _try_in_pieces(path)
            return read(path), notes
        except Exception as error:
            if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
                return None
            return reason_of(error), notes


def _try_in_pieces(path: Path) -> None:
    """Read whole, a large table full of gaps would be refused only at its end."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.suffix.lower() in (".csv", ".tsv", ".txt") and file.stat().st_size > _LARGE_BYTES:
            with collected_notes(quiet=True), suppress(NoSpectraError):
                for _ in read_chunks(file, rows=_ROWS_IN_A_PIECE):
                    pass


def _serve() -> None:
    """Until the server closes the pipe, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as answers, suppress(EOFError):
        os.dup2(2, 1)  # what a library prints must not get among the answers
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


if __name__ == "__main__":
    _serve()
