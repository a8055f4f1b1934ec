"""The `overtone` command. Each command parses, calls one library function and shows the result.

Commands import the library inside their bodies, so that help appears at once.
"""

import sys
from importlib import import_module

import typer

from overtone import __version__
from overtone.errors import OvertoneError
from overtone.spelling import as_option, spelled_by

# The modules whose `COMMANDS` are offered, in the order that help lists them.
MODULES = (
    "calibrating",
    "using",
    "maintaining",
    "converting",
    "exploring",
    "terahertz",
    "serving",
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in MODULES:
    for command in import_module(f"overtone.cli.{module}").COMMANDS:
        app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"overtone {__version__}")
        raise typer.Exit


@app.callback()
def _overtone(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Calibrations for food labs, from NIR, Vis/NIR and terahertz spectra."""


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake ends in one plain message and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8")  # Windows would give a pipe its own code page
    try:
        with spelled_by(as_option):
            app(arguments, prog_name="overtone")
    except (OvertoneError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
