"""Commands that fit models."""

import filecmp
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import overtone
from overtone.cli.arguments import AsJson, DataPaths, Overwrite, ReportPath, output_flag, read_data
from overtone.cli.reporting import write_report
from overtone.cli.terminal import show, show_result, tell, tell_saved, working
from overtone.errors import OvertoneError
from overtone.files import check_output, file_stem, model_file_name
from overtone.methods.table import DEFAULT
from overtone.options.reading import Reading, ReadingTraces
from overtone.options.recipe import CalibrateOptions, CompareOptions, Design, Recipe
from overtone.windows import as_typed


def calibrate(
    data: DataPaths,
    options: CalibrateOptions,
    reading: ReadingTraces,
    output: Annotated[
        Path | None, output_flag("The model file.  [default: TARGET.overtone]")
    ] = None,
    overwrite: Overwrite = False,
    report: ReportPath = None,
    json: AsJson = False,
) -> None:
    """Fit a model, measure its error and save it."""
    if options.like and not output:
        raise OvertoneError("With `--like`, name the new model's file with -o.")
    output = output or Path(model_file_name(options.target or [options.authentic or ""]))
    others = [path for path in (options.test, options.like) if isinstance(path, str)]
    check_output(output, [*data, *others], overwrite)
    with working():
        spectra = read_data(data, reading, options.like)
        check_output(output, spectra.sources, overwrite)
        calibration = overtone.calibrate(spectra, **vars(_with_test_file_read(options, reading)))
        if not calibration.model.unfrozen:
            calibration.save(output, overwrite=overwrite)
    path = report or output.with_suffix(".html")
    notes = write_report(calibration, path, [output, *spectra.sources])
    show_result(calibration, json)
    if not calibration.model.unfrozen:
        tell_saved("the model", output)
    tell(*notes)
    calibration.model.check_frozen()  # last, so that a plug-in's result and report are not lost


def compare(
    data: DataPaths,
    options: CompareOptions,
    reading: ReadingTraces,
    report: ReportPath = None,
    json: AsJson = False,
) -> None:
    """Compare chains on the same folds."""
    with working():
        spectra = read_data(data, reading)
        comparison = overtone.compare(spectra, **vars(_with_test_file_read(options, reading)))
    path = report or f"{file_stem(str(options.target))}-comparison.html"
    notes = write_report(comparison, path, spectra.sources)
    show_result(comparison, json)
    tell(*notes)


def _with_test_file_read(design: Design, reading: Reading) -> Design:
    """A test file is read as the other data are, but with all its rows."""
    if not (isinstance(design.test, str) and Path(design.test).exists()):
        return design
    return replace(design, test=read_data([Path(design.test)], reading.of_all_rows()))


def demo(
    folder: Annotated[Path, output_flag("Where to put its files.")] = Path("overtone-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Calibrate and predict on Tecator's meat spectra."""
    from overtone.workflows.example import EXAMPLE_CREDIT, EXAMPLE_FILES, copy_example

    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "fat.overtone"
    options = CalibrateOptions("fat", target_unit="%", test="set=test")
    for file in EXAMPLE_FILES:
        copy = folder / file.name
        check_output(copy, [file], overwrite or (copy.is_file() and filecmp.cmp(file, copy, False)))
    check_output(model, overwrite=overwrite or _is_from_demo(model, EXAMPLE_FILES[0], options))
    data = copy_example(folder)[0]
    words = ["calibrate", str(data), *options.words(), "-o", str(model), "--overwrite"]
    show(f"{EXAMPLE_CREDIT}\n\n$ overtone {as_typed(words)}\n")
    calibrate([data], options, ReadingTraces(), model, overwrite=True)
    show(f"\n$ overtone {as_typed(['predict', str(model), str(data)])} --where set=test\n")
    predictions = overtone.load(model).predict(overtone.read(data, where="set=test"))
    shown = predictions.loc[:4, :"scans"]
    show(shown.to_string(index=False, float_format="{:.2f}".format))
    show(f"... and {len(predictions) - len(shown)} more, each with its other columns.")


def _is_from_demo(path: Path, data: Path, options: CalibrateOptions) -> bool:
    with suppress(OvertoneError):
        model = overtone.load(path)
        has_its_data = [Path(file).name for file in model.made.files] == [data.name]
        same = replace(options, method=DEFAULT).part(Recipe)
        return has_its_data and model.recipe == same and not model.made.history
    return False
