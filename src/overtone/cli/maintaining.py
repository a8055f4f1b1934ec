"""Commands that keep a saved model right. None changes the model file that it is given."""

from dataclasses import replace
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

Target = Annotated[str | None, Option(metavar="COLUMN", help="Needed if the model has several.")]


@reading
def validate(
    read: Reader,
    model: options.ModelFile,
    data: options.Data,
    target: Target = None,
    max_error: Annotated[float | None, Option(help="The lab's tolerance for the RMSEP.")] = None,
    lab_error: Annotated[float | None, Option(help="The reference method's own error.")] = None,
    correct: Annotated[
        str | None, Option(metavar="bias|slope", help="Write a corrected model. slope mends both.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="That model's file.")] = None,
    overwrite: options.Overwrite = False,
    report: Report = None,
    json: options.Json = False,
) -> None:
    """Test a model on independent samples."""
    if bool(correct) != bool(output):
        raise OvertoneError("For a corrected model, give both --correct and its file with -o.")
    with working():
        spectra = read(data)
        if output:
            check_output(output, [model, *spectra.sources], overwrite)
        result = overtone.validate(
            model, spectra, target, max_error=max_error, lab_error=lab_error, correct=correct
        )
    if output:
        result.corrected.save(output, overwrite=overwrite)
        tell(f"Saved the corrected model as {output}.")
    show_result(result, json)
    write_report(result, report or f"{model.stem}-validation.html", [model, *spectra.sources])


@reading
def monitor(
    read: Reader,
    model: options.ModelFile,
    data: options.Data,
    target: Target = None,
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Dates or run numbers.  [default: found by its header]"),
    ] = None,
    report: Report = None,
    json: options.Json = False,
) -> None:
    """Chart a model's errors and distances over time."""
    with working():
        spectra = read(data)
        result = overtone.monitor(model, spectra, target, time=time)
    show_result(result, json)
    write_report(result, report or f"{model.stem}-monitoring.html", [model, *spectra.sources])


@reading
def transfer(
    read: Reader,
    model: options.ModelFile,
    source: Annotated[
        list[Path], Option("--from", metavar="DATA", help="Scans on the first instrument.")
    ],
    destination: Annotated[
        list[Path], Option("--to", metavar="DATA", help="The same samples on the second.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The new model's file.")],
    calibration: Annotated[
        list[Path] | None, Option(metavar="DATA", help="The model's calibration data, for a refit.")
    ] = None,
    method: Annotated[
        str | None,
        Option(help="none, offset, refit, slope-bias, ds or pds.  [default: best of the first 3]"),
    ] = None,
    overwrite: options.Overwrite = False,
    report: Report = None,
    json: options.Json = False,
) -> None:
    """Move a model to a second instrument."""
    with working():
        scans = replace(read, reference=None)
        sets = [
            scans(source),
            scans(destination),
            *([replace(read, where=None)(calibration)] if calibration else []),
        ]
        inputs = [str(model), *(file for spectra in sets for file in spectra.sources)]
        check_output(output, inputs, overwrite)
        result = overtone.transfer(model, *sets, method=method)
        result.save(output, overwrite=overwrite)
    show_result(result, json)
    tell(f"Saved the new model as {output}.")
    write_report(result, report or output.with_suffix(".html"), [output, *inputs])


def specify(
    model: options.ModelFile,
    spec: Annotated[list[str], Option(metavar="LIMIT", help='Such as "ph>=4.5". Repeatable.')],
    output: Annotated[Path, Option("--output", "-o", help="The new model's file.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a model with limits for pass or fail."""
    from overtone.workflows.scoring import descendant

    check_output(output, [model], overwrite)
    parent = overtone.load(model)
    targets = parent.specified(spec).targets
    descendant(parent, f"Set the limits {', '.join(spec)}", (), targets=targets).save(
        output, overwrite=overwrite
    )
    tell(f"Saved the new model as {output}.")


COMMANDS = (validate, monitor, transfer, specify)
