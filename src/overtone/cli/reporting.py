"""The report that a command writes after its result is safe."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from overtone.cli.terminal import tell, tell_saved
from overtone.errors import OvertoneError, reason_of
from overtone.files import PathLike, check_output

if TYPE_CHECKING:
    from overtone.api.result import Result


def write_report(result: "Result", path: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Writes nothing if the path is None or "none". A failure is only a note."""
    if path is None or str(path).casefold() == "none":
        return
    try:
        check_report(path, inputs)
        result.save_report(path, _command_line())
    except Exception as error:  # whatever it is, it must not cost the result
        tell(f"The report was not written, but the result stands. {reason_of(error)}")
    else:
        tell_saved("the report", path)


def check_report(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """A report replaces only an earlier report, since its name is often not the user's choice."""
    from overtone.present.page import GENERATOR

    check_output(path, inputs)
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            start = file.read(1024)
        if start and GENERATOR.encode() not in start:
            raise OvertoneError(f"{path} exists and is no report. Give another name with --report.")


def _command_line() -> str | None:
    """What was typed, or None if another program called the command."""
    program = Path(sys.argv[0])
    name = program.parent.name if program.stem == "__main__" else program.stem
    return shlex.join(["overtone", *sys.argv[1:]]) if name == "overtone" else None
