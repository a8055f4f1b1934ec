"""The report that a command writes after its other files, and before it prints."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from overtone.cli.terminal import saved
from overtone.errors import OvertoneError, reason_of
from overtone.files import PathLike, check_output, free_name, holds_anything
from overtone.options.base import NOTHING
from overtone.windows import as_typed

if TYPE_CHECKING:
    from overtone.api.result import Result


def write_report(result: "Result", path: PathLike | None, inputs: Iterable[PathLike]) -> list[str]:
    """Gives the notes to tell, of which a failure is one. None and "none" write nothing."""
    if path is None or str(path).casefold() == NOTHING:
        return []
    try:
        _check_report(path, inputs)
        result.save_report(path, _command_line())
    except Exception as error:  # whatever it is, it must not cost the result
        return [f"The report was not written, but the result stands. {reason_of(error)}"]
    return [saved("the report", path)]


def write_record(
    result: "Result", path: PathLike, inputs: Iterable[PathLike], overwrite: bool
) -> list[str]:
    """A report that is the only record of its day. Beside an earlier one, it takes a number."""
    first = free = Path(path)
    if not overwrite and str(path).casefold() != NOTHING:
        free = free_name(first)
    kept = [] if free == first else [f"{first} exists, and is kept."]
    return kept + write_report(result, free, inputs)


def _check_report(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """A report replaces only an earlier report, since its name is often not the user's choice."""
    from overtone.api.result import is_report

    check_output(path, inputs)
    if holds_anything(path) and not is_report(path):
        raise OvertoneError(f"{path} exists and is no report. Give another name with --report.")


def _command_line() -> str | None:
    """What was typed, or None if another program called the command."""
    program = Path(sys.argv[0])
    name = program.parent.name if program.stem == "__main__" else program.stem
    return as_typed(["overtone", *sys.argv[1:]]) if name.casefold() == "overtone" else None
