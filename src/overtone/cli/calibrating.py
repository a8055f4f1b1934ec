"""Commands that fit models."""

from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.reporting import Report, write_report
from overtone.cli.terminal import show, show_result, tell, working
from overtone.errors import OvertoneError
from overtone.files import check_output, file_stem
from overtone.methods.table import PAPERS


@reading
def calibrate(
    read: Reader,
    data: options.Data,
    target: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The lab values. Repeatable.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="CHAIN", help="See `overtone methods`.  [default: auto]")
    ] = None,
    test: options.Test = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model file.  [default: TARGET.overtone]")
    ] = None,
    overwrite: options.Overwrite = False,
    group: options.Group = None,
    period: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Seasons, batches or dates to hold out for a second error, or none.  "
            "[default: found by its header]",
        ),
    ] = None,
    cv: options.Folds = None,
    exclude: options.Exclude = None,
    mean_scans: options.MeanScans = False,
    spec: options.Spec = None,
    classes: options.Classes = False,
    authentic: Annotated[
        str | None, Option(metavar="LABEL", help="Screen for this one class.")
    ] = None,
    like: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Take this model's settings, and compare with it."),
    ] = None,
    target_unit: options.TargetUnit = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    report: Report = None,
    json: options.Json = False,
) -> None:
    """Fit a model, measure its error and save it."""
    if like and not output:
        raise OvertoneError("With --like, name the new model's file with -o.")
    output = output or Path(file_stem("-".join(target or [authentic or ""])) + ".overtone")
    check_output(output, [*data, *filter(None, [test, like])], overwrite)
    with working():
        spectra = read(data)
        check_output(output, spectra.sources, overwrite)
        calibration = overtone.calibrate(
            spectra,
            target or (),
            method=method,
            authentic=authentic,
            like=like,
            test=read.test_set(test),
            group=group,
            cv=options.folds(cv),
            classes=classes or None,
            target_unit=target_unit,
            period=period,
            exclude=exclude or (),
            mean_scans=mean_scans,
            spec=spec or (),
            seed=seed,
            jobs=jobs,
            cluster=cluster,
        )
        calibration.save(output, overwrite=overwrite)
    show_result(calibration, json)
    tell(f"Saved the model as {output}.")
    write_report(calibration, report or output.with_suffix(".html"), [output, *spectra.sources])


@reading
def compare(
    read: Reader,
    data: options.Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The lab values.")],
    method: Annotated[list[str] | None, Option(metavar="CHAIN", help="Repeatable.")] = None,
    paper: Annotated[
        str | None,
        Option(metavar="NAME", help=f"A paper's own comparison: {', '.join(PAPERS)}."),
    ] = None,
    differentiated: Annotated[
        bool, Option("--differentiated", help="Leave out the paper's derivative step.")
    ] = False,
    by_scans: Annotated[
        bool, Option("--by-scans", help="Repeat with 1, 2, ... 10 scans averaged.")
    ] = False,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Repeat for each instrument setting here.")
    ] = None,
    test: options.Test = None,
    group: options.Group = None,
    cv: options.Folds = None,
    classes: options.Classes = False,
    exclude: options.Exclude = None,
    mean_scans: options.MeanScans = False,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    report: Report = None,
    json: options.Json = False,
) -> None:
    """Compare chains on the same folds."""
    with working():
        spectra = read(data)
        comparison = overtone.compare(
            spectra,
            target,
            method or (),
            paper=paper,
            differentiated=differentiated,
            mean_scans=mean_scans,
            by_scans=by_scans,
            by=by,
            test=read.test_set(test),
            group=group,
            cv=options.folds(cv),
            classes=classes or None,
            exclude=exclude or (),
            seed=seed or 0,
            jobs=jobs,
            cluster=cluster,
        )
    show_result(comparison, json)
    write_report(comparison, report or f"{file_stem(target)}-comparison.html", spectra.sources)


def demo(
    folder: Annotated[Path, Option("--output", "-o", help="Where to put its files.")] = Path(
        "overtone-demo"
    ),
) -> None:
    """Calibrate and predict on Tecator's meat spectra."""
    import shlex
    import shutil

    from overtone.workflows.example import EXAMPLE

    folder.mkdir(parents=True, exist_ok=True)
    for file in EXAMPLE.parent.glob("tecator.*"):
        shutil.copyfile(file, folder / file.name)
    data, model = folder / EXAMPLE.name, folder / "fat.overtone"
    data_text, model_text = shlex.quote(str(data)), shlex.quote(str(model))
    show("Meat spectra from a Tecator Infratec Food and Feed Analyzer.\n")
    show(
        f"$ overtone calibrate {data_text} --target fat --target-unit % --test set=test "
        f"-o {model_text} --overwrite\n"
    )
    calibrate(
        data=[data],
        target=["fat"],
        test="set=test",
        output=model,
        overwrite=True,
        target_unit=["%"],
    )
    show(f"\n$ overtone predict {model_text} {data_text} --where set=test\n")
    predictions = overtone.load(model).predict(overtone.read(data, where="set=test"))
    show(predictions.head().to_string(index=False, float_format="{:.2f}".format))
    show(f"... and {len(predictions) - 5} more.")


COMMANDS = (demo, calibrate, compare)
