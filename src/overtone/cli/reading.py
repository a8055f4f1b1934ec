"""The options that say how spectra are read, which every command that takes DATA shares."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import overtone
from overtone import progress
from overtone.files import check_output

if TYPE_CHECKING:
    from overtone.data.spectra import Spectra


@dataclass(frozen=True)
class Reader:
    """Each field is an option of the command, and an argument of `overtone.read`."""

    reference: Annotated[
        Path | None, Option(metavar="FILE", help="A sheet of lab values, joined by sample name.")
    ] = None
    replicates: Annotated[
        str | None, Option(metavar="mean", help="Average a sample's repeat analyses.")
    ] = None
    censored: Annotated[
        str | None, Option(metavar="omit|half", help="What becomes of values such as <0.5.")
    ] = None
    scan_pattern: Annotated[
        str | None, Option(metavar="REGEX", help=r'The end of a name that counts scans: "_\d+".')
    ] = None
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The data set or sheet, if a file has several.")
    ] = None
    layout: Annotated[
        str | None, Option(metavar="rows|columns", help="Which way a table's spectra run.")
    ] = None
    date_order: Annotated[
        str | None, Option(metavar="day-first|month-first", help="How to read 01/02/2024.")
    ] = None
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Use only these rows. Repeatable.")
    ] = None
    unit: Annotated[str | None, Option(help="The axis unit: nm, cm-1, THz or channels.")] = None
    signal: Annotated[str | None, Option(help="What the spectra hold, such as absorbance.")] = None

    def __call__(self, paths: list[Path]) -> "Spectra":
        return overtone.read(paths, **self._given())

    def chunks(self, paths: list[Path], output: Path | None) -> Iterator["Spectra"]:
        """The spectra in pieces, none of whose files may be the output."""
        with progress.task("Reading and predicting", 0) as advance:
            for spectra in overtone.read_chunks(paths, **self._given()):
                if output:
                    check_output(output, spectra.sources)
                yield spectra
                advance(len(spectra))

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def test_set(self, test: str | None) -> "Spectra | str | None":
        """The value of `--test`. A file is read as the other data are, but with all its rows."""
        return replace(self, where=None)([Path(test)]) if test and Path(test).exists() else test


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the reading options, in place of its first parameter, a `Reader`."""

    @wraps(command)
    def run(**options: Any) -> None:
        given = {field.name: options.pop(field.name, field.default) for field in fields(Reader)}
        command(Reader(**given), **options)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*own, *inspect.signature(Reader).parameters.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
