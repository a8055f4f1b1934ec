"""What a user should know, though it does not stop the work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from overtone.progress import holding
from overtone.spelling import spelled

_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())
_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


def note(message: str) -> None:
    """Logs it, which prints it to standard error unless logging was set up otherwise.

    Within one job it is told once.
    """
    pass_on(spelled(message))


def pass_on(text: str) -> None:
    """The same for a note that was collected quietly, and so is spelled already."""
    is_told = any(text in notes for notes in _collectors.get())
    for notes in _collectors.get():
        if text not in notes:
            notes.append(text)
    if not (is_told or _quiet.get()):
        logging.getLogger("overtone").warning(text)


@contextmanager
def collected_notes(*, quiet: bool = False) -> Iterator[list[str]]:
    """The notes of the work in this block. If `quiet`, only the caller learns of them."""
    notes: list[str] = []
    collectors = (notes,) if quiet else (*_collectors.get(), notes)
    with holding(_collectors, collectors), holding(_quiet, quiet or _quiet.get()):
        yield notes
