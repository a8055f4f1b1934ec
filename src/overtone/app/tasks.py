"""From a filled form to one call of the library, its files, and the command that repeats it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import overtone
from overtone.api.result import Result
from overtone.app.forms import options_from
from overtone.app.runs import Run, WorkFolder
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, counted, listed
from overtone.files import model_file_name
from overtone.io.writing import write_table
from overtone.methods.table import DEFAULT, DEFAULT_ONE_CLASS
from overtone.options.base import Options, values_of
from overtone.options.jobs import MonitorOptions, PredictOptions, TransferOptions, ValidateOptions
from overtone.options.reading import Reading
from overtone.options.recipe import Contest, Recipe
from overtone.present import summaries
from overtone.runtime.model import Model
from overtone.windows import as_typed
from overtone.workflows.example import copy_example


@dataclass(frozen=True)
class Reported:
    """What a page needs beside its report: each suspect sample's reasons."""

    suspects: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Bench:
    """One run's view of the work folder."""

    work: WorkFolder
    run: Run

    def source(self) -> Run:
        """The run to which the spectra were sent."""
        number = self.run.form.get("spectra")
        return self.work.run(number) if isinstance(number, int) else self.run

    @cached_property
    def reading(self) -> Reading:
        """With the lab sheet's path as the command has it."""
        source = self.source()
        return replace(options_from(Reading, source.form), reference=source.inputs.get("reference"))

    def path(self, field: str) -> str:
        if field not in self.source().inputs:
            whose = {"from": " from the old instrument", "to": " from the new instrument"}
            raise OvertoneError(f"Choose the spectra{whose.get(field, '')}, or drop them in.")
        return self.source().inputs[field]

    def read(self, field: str = "data", reading: Reading | None = None) -> Spectra:
        reading = reading or self.reading
        sheet = reading.reference and self.work.path / reading.reference
        spectra = overtone.read(
            self.work.path / self.path(field), **vars(replace(reading, reference=sheet))
        )
        return replace(spectra, notes=tuple(map(self.work.as_sent, spectra.notes)), reading=reading)

    def model(self) -> tuple[Model, str]:
        """The model that was sent or chosen, and its path."""
        sent, chosen = self.run.inputs.get("model_file"), str(self.run.form.get("model"))
        if not sent and chosen not in self.work.models():
            raise OvertoneError("Choose a model, or bring a model file.")
        model = overtone.load(self.work.path / (sent or chosen))
        if sent:
            self.run.form["model"] = sent
            self.offer(sent, Path(sent).name)
        about = self.run.form.get("target") or listed(target.name for target in model.targets)
        self.run.title += f" of {about}"
        return model, sent or chosen

    def output(self, name: str) -> Path:
        self.run.outputs.append(name)
        return self.work.path / self.run.name / name

    def offer(self, path: str, label: str) -> None:
        self.run.models[path] = f"{label} (no. {self.run.number}, {self.run.started})"

    def save(self, model: Model, name: str, how: str) -> None:
        model.save(self.output(name))
        self.offer(f"{self.run.name}/{name}", f"{listed(t.name for t in model.targets)}, {how}")

    def command(self, words: list[str], options: Options | None = None, output: str = "") -> None:
        """Records the command line for these arguments and options, and those of reading."""
        words = [*words, *self.reading.words(), *(options.words() if options else ())]
        self.run.command = as_typed(["overtone", *words, *(["-o", output] if output else ())])

    def report(self, result: Result) -> Reported:
        result.save_report(self.output("report.html"), command=self.run.command)
        self.run.notes_are_in_report = True
        return Reported()


def _read(bench: Bench) -> summaries.SpectraSummary:
    run = bench.run
    if run.form.get("example"):
        run.outputs = [file.name for file in copy_example(bench.work.path / run.name)]
        run.inputs = {"data": f"{run.name}/{run.outputs[0]}"}
    elif isinstance(earlier := run.form.get("again"), int):
        run.inputs = bench.work.run(earlier).inputs | run.inputs
    bench.command(["convert", bench.path("data")], output="spectra.csv")
    spectra = bench.read()
    files = listed((Path(source).name for source in spectra.sources), 2)
    run.title = f"{counted(len(set(spectra.names)), 'sample')} from {files}"
    return summaries.spectra_summary(spectra)


def _calibrate(bench: Bench) -> Reported:
    recipe = options_from(Recipe, bench.run.form)
    if not recipe.target:
        raise OvertoneError("Tick what the model should predict.")
    if recipe.authentic and recipe.method in (None, DEFAULT):
        recipe = replace(recipe, method=DEFAULT_ONE_CLASS)
    name = model_file_name(recipe.target)
    bench.run.title = f"Calibration of {listed(recipe.target)}"
    bench.command(["calibrate", bench.path("data")], recipe, name)
    calibration = overtone.calibrate(bench.read(), **vars(recipe))
    bench.save(calibration.model, name, f"by {listed(values_of(recipe.method)) or DEFAULT}")
    page = bench.report(calibration)
    for target in calibration.model.targets:
        for one in target.evidence.suspects:
            page.suspects.setdefault(one.sample, []).append(f"{target.name}: {one.reason}")
    return page


def _compare(bench: Bench) -> Reported:
    contest = options_from(Contest, bench.run.form)
    bench.run.title = f"Comparison for {contest.target}"
    bench.command(["compare", bench.path("data")], contest)
    return bench.report(overtone.compare(bench.read(), **vars(contest)))


def _predict(bench: Bench) -> summaries.PredictionSummary:
    (model, path), options = bench.model(), options_from(PredictOptions, bench.run.form)
    bench.command(["predict", path, bench.path("data")], options, "predictions.xlsx")
    table = model.predict(bench.read(), **vars(options))
    for name in ("predictions.xlsx", "predictions.csv"):
        write_table(table, bench.output(name))
    return summaries.prediction_summary(model, table)


def _validate(bench: Bench) -> Reported:
    (_, path), options = bench.model(), options_from(ValidateOptions, bench.run.form)
    name = f"{Path(path).stem}-corrected.overtone" if options.correct else ""
    bench.command(["validate", path, bench.path("data")], options, name)
    validation = overtone.validate(bench.work.path / path, bench.read(), **vars(options))
    if validation.corrected:
        bench.save(
            validation.corrected, name, f"corrected for {listed(values_of(options.correct))}"
        )
    return bench.report(validation)


def _monitor(bench: Bench) -> Reported:
    (_, path), options = bench.model(), options_from(MonitorOptions, bench.run.form)
    bench.command(["monitor", path, bench.path("data")], options)
    return bench.report(overtone.monitor(bench.work.path / path, bench.read(), **vars(options)))


def _transfer(bench: Bench) -> Reported:
    (model, path), options = bench.model(), options_from(TransferOptions, bench.run.form)
    name, has_data = f"{Path(path).stem}-transferred.overtone", "calibration" in bench.run.inputs
    sides = ["from", "to", "calibration"] if has_data else ["from", "to"]
    bench.command(
        ["transfer", path, *(word for side in sides for word in (f"--{side}", bench.path(side)))],
        options,
        name,
    )
    first, second = (bench.read(side, bench.reading.of_standards()) for side in ("from", "to"))
    known = bench.read("calibration", bench.reading.of_all_rows()) if has_data else None
    result = overtone.transfer(model, first, second, known, **vars(options))
    bench.save(result.model, name, "transferred")
    return bench.report(result)


class Task(NamedTuple):
    title: str
    perform: Callable[[Bench], object]  # it gives the dataclass that its page shows
    options: tuple[type[Options], ...]
    own_fields: tuple[str, ...] = ("model",)
    files: tuple[str, ...] = ("model_file", "data", "reference")  # the fields that take uploads
    is_long: bool = False


TASKS = {
    "read": Task("Reading spectra", _read, (Reading,), ("example", "again"), ("data", "reference")),
    "calibrate": Task("Calibration", _calibrate, (Recipe,), ("spectra",), (), is_long=True),
    "compare": Task("Comparison", _compare, (Contest,), ("spectra",), (), is_long=True),
    "predict": Task(
        "Predictions", _predict, (PredictOptions, Reading), files=("model_file", "data")
    ),
    "validate": Task("Validation", _validate, (ValidateOptions, Reading)),
    "monitor": Task("Monitoring", _monitor, (MonitorOptions, Reading)),
    "transfer": Task(
        "Transfer",
        _transfer,
        (TransferOptions, Reading),
        files=("model_file", "from", "to", "calibration", "reference"),
        is_long=True,
    ),
}
