"""The command that turns whatever can be read into one table."""

from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.terminal import tell
from overtone.errors import counted
from overtone.files import check_output


@reading
def convert(
    read: Reader,
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .xlsx or .json file.")],
    to: Annotated[
        str | None,
        Option(metavar="SIGNAL", help="Change to absorbance, reflectance or transmittance."),
    ] = None,
) -> None:
    """Write spectra, and their lab values, as one wide table."""
    from overtone.data.lab_values import check_lab_sheet
    from overtone.io.writing import check_table_name

    check_table_name(output)
    check_output(output, data)
    spectra = read(data)
    check_lab_sheet(spectra)
    overtone.write(spectra.as_signal(to) if to else spectra, output)
    tell(f"Saved {counted(len(spectra), 'spectrum', 'spectra')} as {output}.")


COMMANDS = (convert,)
