"""Results go to standard output; progress and notes go to standard error."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from overtone import progress

if TYPE_CHECKING:
    from overtone.api.result import Result

_SECONDS_BEFORE_A_BAR = 0.5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: object) -> bool:
    """Prints a result, and says whether it is still being read."""
    return _print(str(text), sys.stdout)


def _print(text: str, stream: TextIO) -> bool:
    """A reader such as `head` may leave early, which is no failure of the command."""
    try:
        # A name from a file must not send the terminal commands.
        print(_CONTROL.sub("�", text), file=stream, flush=True)
    except BrokenPipeError:
        with Path(os.devnull).open("wb") as nowhere:  # or the flush on exit would fail too
            os.dup2(nowhere.fileno(), stream.fileno())
        return False
    return True


def show_json(data: object) -> None:
    show(json.dumps(data, indent=2, allow_nan=False))


def show_result(result: "Result", as_json: bool) -> None:
    """Prints a result, in words or as data."""
    if as_json:
        show_json(result.to_dict())
    else:
        show(result)


def tell(*notes: str) -> None:
    for text in notes:
        _print(text, sys.stderr)


def saved(what: str, path: object) -> str:
    return f"Saved {what} as {path}."


def tell_saved(what: str, path: object) -> None:
    tell(saved(what, path))


@contextmanager
def working() -> Iterator[None]:
    """Shows bars for the work that takes a while, and says so if Ctrl-C stops it."""
    try:
        with _bars() if sys.stderr.isatty() else nullcontext():
            yield
    except KeyboardInterrupt:
        tell("Stopped. No file was changed.")
        sys.exit(130)


@contextmanager
def _bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def bar(label: str, total: int) -> Iterator[progress.Advance]:
        task, started = bars.add_task(label, total=total or None, visible=False), time.monotonic()

        def advance(done: int) -> None:
            slow = time.monotonic() - started > _SECONDS_BEFORE_A_BAR
            bars.update(task, advance=done, visible=slow)

        try:
            yield advance
        finally:
            bars.remove_task(task)

    with bars, progress.watched_by(bar):
        yield
