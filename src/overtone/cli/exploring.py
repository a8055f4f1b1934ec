"""Commands for spectra before any model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option as Flag

import overtone
from overtone.cli.arguments import AsJson, DataPaths, Overwrite, ReportPath, output_flag, read_data
from overtone.cli.reporting import write_report
from overtone.cli.terminal import show_result, tell, tell_saved, working
from overtone.errors import OvertoneError, counted
from overtone.options.jobs import ExploreOptions, TerahertzOptions
from overtone.options.reading import Reading, ReadingTraces

TablePath = Annotated[Path, output_flag("A .csv, .xlsx or .json file.")]


def explore(
    data: DataPaths,
    options: ExploreOptions,
    reading: ReadingTraces,
    output: Annotated[Path | None, output_flag("A table to write the chosen samples to.")] = None,
    overwrite: Overwrite = False,
    report: ReportPath = Path("explore.html"),
    json: AsJson = False,
) -> None:
    """Look at spectra and lab values before any model."""
    from overtone.io.earlier import check_table_output
    from overtone.io.writing import check_table_name, write_table

    if output and options.pick is None:
        raise OvertoneError(
            "-o lists the samples that `--pick N` chooses. For a page, use --report."
        )
    with working():
        spectra = read_data(data, reading)
        if output:
            check_table_name(output)
            # The lab may since have typed its values into an earlier list.
            check_table_output(output, spectra.sources, overwrite)
        found = overtone.explore(spectra, **vars(options))
    if output:
        write_table(found.picked, output)
    notes = write_report(found, report, spectra.sources)
    show_result(found, json)
    if output:
        tell_saved("the chosen samples", output)
    tell(*notes)


def convert(
    data: DataPaths,
    output: Annotated[Path, output_flag("A .csv, .xlsx, .json or .jdx file.")],
    reading: Reading,
    to: Annotated[
        str | None,
        Flag(metavar="SIGNAL", help="Change to absorbance, reflectance or transmittance."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write spectra, and their lab values, as one wide table or as JCAMP-DX."""
    from overtone.data.lab_values import check_lab_sheet
    from overtone.io.earlier import check_table_output
    from overtone.io.writing import check_table_name

    check_table_name(output, of_spectra=True)
    check_table_output(output, data, overwrite)
    spectra = read_data(data, reading)
    check_lab_sheet(spectra)
    overtone.write(spectra.as_signal(to) if to else spectra, output, overwrite=overwrite)
    tell_saved(counted(len(spectra), "spectrum", "spectra"), output)


def thz(
    traces: Annotated[
        list[Path],
        Argument(metavar="TRACE...", help="dotTHz files, two-column text files, or folders."),
    ],
    output: TablePath,
    options: TerahertzOptions,
    overwrite: Overwrite = False,
    report: ReportPath = None,
) -> None:
    """Turn terahertz time traces into a table of spectra."""
    from overtone.io.earlier import check_table_output

    others = [path for path in (options.blank, options.thickness) if isinstance(path, str)]
    check_table_output(output, [*traces, *others], overwrite, _is_from_traces)
    with working():
        result = overtone.thz(traces, **vars(options))
        overtone.write(result.spectra, output)
    notes = write_report(result, report or output.with_suffix(".html"), result.spectra.sources)
    tell(str(result))
    tell_saved(counted(len(result.spectra), "spectrum", "spectra"), output)
    tell(*notes)


def _is_from_traces(headers: list[str]) -> bool:
    """Whether a table has the columns that `thz` writes, and no others."""
    from overtone.runtime.extraction import PELLET, THICKNESS

    named = [header for header in headers if not header.replace(".", "", 1).isdecimal()]
    return [name for name in named if name not in PELLET] == ["sample", THICKNESS, "unit", "signal"]
