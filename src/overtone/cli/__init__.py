"""The `overtone` command. Each command parses, calls one library function and shows the result.

Commands import the library inside their bodies, so that help appears at once.
"""

import atexit
import gc
import sys

import typer

from overtone import __version__, windows
from overtone.cli import calibrating, exploring, maintaining, serving, storing, using
from overtone.cli.arguments import StrictCommand, with_options
from overtone.errors import OvertoneError
from overtone.spelling import as_option, spelled_by

program = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    calibrating.demo,
    calibrating.calibrate,
    calibrating.compare,
    using.predict,
    using.inspect,
    using.methods,
    maintaining.validate,
    maintaining.monitor,
    maintaining.transfer,
    maintaining.specify,
    exploring.convert,
    exploring.explore,
    exploring.thz,
    serving.app,
    serving.serve,
):
    program.command(cls=StrictCommand)(with_options(command))

store = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
for verb in storing.COMMANDS:
    store.command(verb.__name__.removeprefix("lab_"), cls=StrictCommand)(with_options(verb))
program.add_typer(store, name="lab", help="Search, back up or restore a work folder's store.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"overtone {__version__}")
        raise typer.Exit


@program.callback()
def _overtone(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Calibrations for food labs, from NIR, Vis/NIR and terahertz spectra."""


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake ends in one plain message and exit status 2."""
    if arguments is None:  # the process is ours
        # Importing makes a great many objects and no garbage. Searching them, then and again on
        # exit, takes a fifth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # Windows would give a pipe its own code page, and a file's name may be no Unicode.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with spelled_by(as_option):
            program(arguments, prog_name="overtone")
    except (OvertoneError, OSError) as error:
        advice = windows.advice_on(error) if isinstance(error, OSError) else ""
        print(f"Error: {error}{'.' if advice else ''}{advice}", file=sys.stderr)
        sys.exit(2)
