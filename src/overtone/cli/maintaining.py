"""Commands that keep a saved model right. None changes the model file that it is given."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option as Flag

import overtone
from overtone.cli.arguments import (
    AsJson,
    DataPaths,
    ModelPath,
    NewModelPath,
    Overwrite,
    ReportPath,
    output_flag,
    read_data,
)
from overtone.cli.reporting import write_record, write_report
from overtone.cli.terminal import show_result, tell, tell_saved, working
from overtone.errors import OvertoneError
from overtone.files import check_output
from overtone.options.jobs import MonitorOptions, TerahertzOptions, TransferOptions, ValidateOptions
from overtone.options.reading import Reading, ReadingTraces


def validate(
    model: ModelPath,
    data: DataPaths,
    options: ValidateOptions,
    reading: ReadingTraces,
    output: Annotated[Path | None, output_flag("The corrected model's file.")] = None,
    overwrite: Overwrite = False,
    report: ReportPath = None,
    json: AsJson = False,
) -> None:
    """Test a model on independent samples."""
    if bool(options.correct) != bool(output):
        raise OvertoneError("For a corrected model, give both `--correct` and its file with -o.")
    with working():
        spectra = _new_spectra(data, reading, model)
        if output:
            check_output(output, [model, *spectra.sources], overwrite)
        result = overtone.validate(model, spectra, **vars(options))
    if output and result.corrected:
        result.corrected.save(output, overwrite=overwrite)
        tell_saved("the corrected model", output)
    path = report or f"{model.stem}-validation.html"
    notes = write_record(result, path, [model, *spectra.sources], overwrite and bool(report))
    show_result(result, json)
    tell(*notes)


def monitor(
    model: ModelPath,
    data: DataPaths,
    options: MonitorOptions,
    reading: ReadingTraces,
    overwrite: Annotated[
        bool, Flag("--overwrite", help="Replace the report that --report names.")
    ] = False,
    report: ReportPath = None,
    json: AsJson = False,
) -> None:
    """Chart a model's errors and distances over time."""
    with working():
        spectra = _new_spectra(data, reading, model)
        result = overtone.monitor(model, spectra, **vars(options))
    path = report or f"{model.stem}-monitoring.html"
    notes = write_record(result, path, [model, *spectra.sources], overwrite and bool(report))
    show_result(result, json)
    tell(*notes)


def _new_spectra(data: list[Path], reading: ReadingTraces, model: Path) -> "overtone.Spectra":
    """With any blank and thickness on their record, since an advised command repeats them."""
    spectra = read_data(data, reading, model)
    return replace(spectra, reading=reading) if reading.part(TerahertzOptions).given() else spectra


def transfer(
    model: ModelPath,
    source: Annotated[
        list[Path], Flag("--from", metavar="DATA", help="Scans on the first instrument.")
    ],
    destination: Annotated[
        list[Path], Flag("--to", metavar="DATA", help="The same samples on the second.")
    ],
    output: NewModelPath,
    options: TransferOptions,
    reading: Reading,
    calibration: Annotated[
        list[Path] | None, Flag(metavar="DATA", help="The model's calibration data, for a refit.")
    ] = None,
    overwrite: Overwrite = False,
    report: ReportPath = None,
    json: AsJson = False,
) -> None:
    """Move a model to a second instrument."""
    with working():
        first, second = (
            read_data(paths, reading.of_standards()) for paths in (source, destination)
        )
        known = read_data(calibration, reading.of_all_rows()) if calibration else None
        inputs = [str(model), *first.sources, *second.sources, *(known.sources if known else ())]
        check_output(output, inputs, overwrite)
        result = overtone.transfer(model, first, second, known, **vars(options))
        result.save(output, overwrite=overwrite)
    notes = write_report(result, report or output.with_suffix(".html"), [output, *inputs])
    show_result(result, json)
    tell_saved("the transferred model", output)
    tell(*notes)


def specify(
    model: ModelPath,
    spec: Annotated[
        list[str], Flag(metavar="LIMIT", help='Such as "ph>=4.5", or none. Repeatable.')
    ],
    output: NewModelPath,
    overwrite: Overwrite = False,
) -> None:
    """Copy a model with limits for pass or fail."""
    check_output(output, [model], overwrite)
    overtone.load(model).specified(spec).save(output, overwrite=overwrite)
    tell_saved("the new model", output)
