"""The command that turns terahertz time traces into spectra."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import overtone
from overtone.cli.arguments import ReportPath
from overtone.cli.reporting import write_report
from overtone.cli.terminal import tell, tell_saved, working
from overtone.errors import counted
from overtone.files import check_output


def thz(
    traces: Annotated[
        list[Path],
        Argument(metavar="TRACE...", help="dotTHz files, two-column text files, or folders."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The table of spectra to write.")],
    blank: Annotated[
        Path | None, Option(metavar="TRACE", help="The empty beam, or a reference pellet.")
    ] = None,
    thickness: Annotated[
        str | None, Option(metavar="MM|FILE", help="In mm, or a table of samples and thicknesses.")
    ] = None,
    quantity: Annotated[
        str, Option(metavar="absorption|index", help="Absorption in cm-1, or refractive index.")
    ] = "absorption",
    blank_thickness: Annotated[
        float | None, Option(metavar="MM", help="The thickness of a reference pellet.")
    ] = None,
    blank_index: Annotated[
        float | None, Option(metavar="N", help="The refractive index of a reference pellet.")
    ] = None,
    report: ReportPath = None,
) -> None:
    """Turn terahertz time traces into a table of spectra."""
    check_output(output, traces)
    with working():
        result = overtone.thz(
            traces,
            blank=blank,
            thickness=thickness,
            quantity=quantity,
            blank_thickness=blank_thickness,
            blank_index=blank_index,
        )
        overtone.write(result.spectra, output)
    tell(str(result))
    tell_saved(counted(len(result.spectra), "spectrum", "spectra"), output)
    write_report(result, report or output.with_suffix(".html"), result.spectra.sources)
