"""Commands that fit models."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.terminal import show, show_json, tell, working
from overtone.files import check_output
from overtone.methods.table import DEFAULT


@reading
def calibrate(
    read: Reader,
    data: options.Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The lab values to calibrate.")],
    method: Annotated[str, Option(metavar="CHAIN", help="See `overtone methods`.")] = DEFAULT,
    test: options.Test = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model file.  [default: TARGET.overtone]")
    ] = None,
    overwrite: options.Overwrite = False,
    group: options.Group = None,
    cv: options.Folds = None,
    classes: options.Classes = False,
    target_unit: options.TargetUnit = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Fit a model, measure its error and save it."""
    output = output or Path(re.sub(r"[^\w-]+", "_", target) + ".overtone")
    check_output(output, [*data, *filter(None, [test])], overwrite)
    with working():
        calibration = overtone.calibrate(
            read(data),
            target,
            method=method,
            test=read.test_set(test),
            group=group,
            cv=options.folds(cv),
            classes=classes or None,
            target_unit=target_unit,
            seed=seed,
        )
        calibration.save(output, overwrite=overwrite)
    if json:
        show_json(calibration.to_dict())
    else:
        show(calibration)
    tell(f"Saved the model as {output}.")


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
        data=[data], target="fat", test="set=test", output=model, overwrite=True, target_unit="%"
    )
    show(f"\n$ overtone predict {model_text} {data_text} --where set=test\n")
    predictions = overtone.load(model).predict(overtone.read(data, where="set=test"))
    show(predictions.head().to_string(index=False, float_format="{:.2f}".format))
    show(f"... and {len(predictions) - 5} more.")


COMMANDS = (demo, calibrate)
