"""The command for looking at spectra before any model."""

from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.reporting import Report, write_report
from overtone.cli.terminal import show_result, tell, working
from overtone.errors import OvertoneError
from overtone.files import check_output


@reading
def explore(
    read: Reader,
    data: options.Data,
    colour: Annotated[
        list[str] | None,
        Option("--colour", "--color", metavar="COLUMN", help="Colour by this. Repeatable."),
    ] = None,
    pick: Annotated[
        int | None, Option(metavar="N", help="Choose the N best samples for wet chemistry.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A table to write the chosen samples to.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing table.")] = False,
    report: Report = Path("explore.html"),
    json: options.Json = False,
) -> None:
    """Look at spectra and lab values before any model."""
    from overtone.io.writing import check_table_name, write_table

    if output and pick is None:
        raise OvertoneError("-o lists the samples that --pick N chooses. For a page, use --report.")
    with working():
        spectra = read(data)
        if output:
            check_table_name(output)
            # The lab may since have typed its values into an earlier list.
            check_output(output, spectra.sources, overwrite)
        found = overtone.explore(spectra, colour=colour or (), pick=pick)
    show_result(found, json)
    if output:
        write_table(found.picked, output)
        tell(f"Saved the chosen samples as {output}.")
    write_report(found, report, spectra.sources)


COMMANDS = (explore,)
