"""Results go to standard output; progress and notes go to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from overtone import progress

if TYPE_CHECKING:
    from overtone.api.result import Result

_SECONDS_BEFORE_A_BAR = 0.5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: object) -> None:
    """Prints a result. A name from a file cannot send the terminal commands."""
    print(_CONTROL.sub("�", str(text)))


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def show_result(result: "Result", as_json: bool) -> None:
    """Prints a result, in words or as data."""
    if as_json:
        show_json(result.to_dict())
    else:
        show(result)


def tell(text: str) -> None:
    """Prints a note."""
    print(_CONTROL.sub("�", text), file=sys.stderr)


def tell_saved(what: str, path: object) -> None:
    tell(f"Saved {what} as {path}.")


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
