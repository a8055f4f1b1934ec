"""Commands that fit models."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.terminal import show, show_result, tell, working
from overtone.files import check_output
from overtone.methods.table import DEFAULT


@reading
def calibrate(
    read: Reader,
    data: options.Data,
    target: Annotated[list[str], Option(metavar="COLUMN", help="The lab values. Repeatable.")],
    method: Annotated[str, Option(metavar="CHAIN", help="See `overtone methods`.")] = DEFAULT,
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
    target_unit: options.TargetUnit = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Fit a model, measure its error and save it."""
    output = output or Path(re.sub(r"[^\w-]+", "_", "-".join(target)) + ".overtone")
    check_output(output, [*data, *filter(None, [test])], overwrite)
    with working():
        spectra = read(data)
        check_output(output, spectra.sources, overwrite)
        calibration = overtone.calibrate(
            spectra,
            target,
            method=method,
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
        )
        calibration.save(output, overwrite=overwrite)
    show_result(calibration, json)
    tell(f"Saved the model as {output}.")


@reading
def compare(
    read: Reader,
    data: options.Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The lab values.")],
    method: Annotated[list[str] | None, Option(metavar="CHAIN", help="Repeatable.")] = None,
    paper: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A paper's own comparison: cocoa, bayberry, olive-oil, wheat-flour or "
            "grape-seed-oil.",
        ),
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
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Compare chains on the same folds."""
    with working():
        comparison = overtone.compare(
            read(data),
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
            seed=seed,
        )
    show_result(comparison, json)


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
