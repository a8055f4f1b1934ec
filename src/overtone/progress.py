"""What holds for a block of work: who watches its progress, and what tells it to stop."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from threading import Event

Advance = Callable[[int], None]
# Given a label and a total, a watcher opens a bar and yields the function that moves it.
Watcher = Callable[[str, int], AbstractContextManager[Advance]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_stop_signals: ContextVar[tuple[Event, ...]] = ContextVar("stop_signals", default=())


class Stopped(BaseException):
    """The work was told to stop. Like Ctrl-C, it passes through `except Exception`."""


@contextmanager
def holding(variable: ContextVar, value: object) -> Iterator[None]:
    """Gives a context variable a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def watched_by(watcher: Watcher | None) -> AbstractContextManager[None]:
    """Work inside this block reports its progress to `watcher`."""
    return holding(_watcher, watcher)


def stopped_by(signal: Event) -> AbstractContextManager[None]:
    """Work inside this block raises `Stopped` soon after `signal` is set."""
    return holding(_stop_signals, (*_stop_signals.get(), signal))


def checkpoint() -> None:
    """Long loops call this, since Ctrl-C reaches only the main thread."""
    if any(signal.is_set() for signal in _stop_signals.get()):
        raise Stopped


def task(label: str | None, total: int) -> AbstractContextManager[Advance]:
    """A bar for `total` units of work (0 if unknown), if it has a label and is watched."""
    watcher = _watcher.get()
    return watcher(label, total) if watcher and label else nullcontext(lambda done: None)
