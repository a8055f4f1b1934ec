"""From a filled form to one call of a workflow, its files, and the command that repeats it."""

import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import overtone
from overtone.app import forms
from overtone.app.runs import Run, WorkFolder
from overtone.app.summaries import predicted, summary
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, counted, listed
from overtone.files import file_stem
from overtone.io.writing import write_table
from overtone.methods.table import DEFAULT, DEFAULT_ONE_CLASS
from overtone.runtime.model import Model
from overtone.workflows.example import EXAMPLE

Result = dict[str, Any]
_STUDY = ("test", "group", "cv", "classes", "mean_scans", "exclude", "seed")


@dataclass
class Bench:
    """One run's view of the work folder."""

    work: WorkFolder
    run: Run

    def reading(self) -> dict[str, Any]:
        """The arguments of `read`, with the lab sheet's path as the command has it."""
        source = self.source()
        options = {k: v for k, v in source.form.items() if k in forms.Reading.model_fields}
        return options | {k: v for k, v in source.inputs.items() if k == "reference"}

    def source(self) -> Run:
        """The run to which the spectra were sent."""
        return self.work.run(self.run.form["spectra"]) if "spectra" in self.run.form else self.run

    def path(self, field: str) -> str:
        if field not in self.source().inputs:
            whose = {"from": " from the old instrument", "to": " from the new instrument"}
            raise OvertoneError(f"Choose the spectra{whose.get(field, '')}, or drop them in.")
        return self.source().inputs[field]

    def read(self, field: str = "data", without: str = "") -> Spectra:
        options = {name: value for name, value in self.reading().items() if name != without}
        if "reference" in options:
            options["reference"] = self.work.path / options["reference"]
        return overtone.read(self.work.path / self.path(field), **options)

    def model(self) -> tuple[Model, str]:
        """The model that was sent or chosen, and its path."""
        sent, chosen = self.run.inputs.get("model_file"), self.run.form.get("model")
        if not sent and chosen not in self.work.models():
            raise OvertoneError("Choose a model, or bring a model file.")
        path = sent or str(chosen)
        model = overtone.load(self.work.path / path)
        if sent:
            self.run.form["model"] = sent
            self.offer(sent, Path(sent).name)
        about = self.run.form.get("target") or listed(target.name for target in model.targets)
        self.run.title += f" of {about}"
        return model, path

    def output(self, name: str) -> Path:
        self.run.outputs.append(name)
        return self.work.path / self.run.name / name

    def offer(self, path: str, label: str) -> None:
        self.run.models[path] = f"{label} (no. {self.run.number}, {self.run.started})"

    def save(self, model: Model, name: str, how: str) -> None:
        model.save(self.output(name))
        self.offer(f"{self.run.name}/{name}", f"{listed(t.name for t in model.targets)}, {how}")

    def command(self, *words: str, **options: Any) -> None:
        """Records the command line for these arguments and options, and those of reading."""
        line = ["overtone", *words]
        for name, given in (self.reading() | options).items():
            flag = "-o" if name == "output" else f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list) else [given]:
                if value is not None and value is not False:
                    line += [flag] if value is True else [flag, str(value)]
        self.run.command = shlex.join(line)

    def report(self, result: Any) -> Result:
        result.save_report(self.output("report.html"), command=self.run.command)
        return {}


def read(bench: Bench, form: forms.Read) -> Result:
    run = bench.run
    if form.example:
        for file in EXAMPLE.parent.glob(f"{EXAMPLE.stem}.*"):
            shutil.copyfile(file, bench.output(file.name))
        run.inputs = {"data": f"{run.name}/{EXAMPLE.name}"}
    elif form.again:
        run.inputs = bench.work.run(form.again).inputs | run.inputs
    bench.command("convert", bench.path("data"), output="spectra.csv")
    spectra = bench.read()
    files = listed((Path(source).name for source in spectra.sources), 2)
    run.title = f"{counted(len(np.unique(spectra.samples)), 'sample')} from {files}"
    return summary(spectra)


def calibrate(bench: Bench, form: forms.Calibrate) -> Result:
    if not form.target:
        raise OvertoneError("Tick what the model should predict.")
    options = form.given(*_STUDY, "target_unit", "spec", "authentic", "period")
    method = (form.method or [DEFAULT])[-1]  # a chain of the user's own comes after the list's
    if form.authentic and method == DEFAULT:
        method = DEFAULT_ONE_CLASS
    name = f"{file_stem('-'.join(form.target))[:60]}.overtone"
    bench.run.title = f"Calibration of {listed(form.target)}"
    data = bench.path("data")
    bench.command("calibrate", data, target=form.target, method=method, **options, output=name)
    calibration = overtone.calibrate(bench.read(), form.target, method=method, **options)
    bench.save(calibration.model, name, f"by {method}")
    suspects: dict[str, list[str]] = {}
    for target in calibration.model.targets:
        for one in target.facts["suspects"]:
            suspects.setdefault(one["sample"], []).append(f"{target.name}: {one['reason']}")
    return bench.report(calibration) | {"suspects": suspects}


def compare(bench: Bench, form: forms.Compare) -> Result:
    if len(form.target) != 1:
        raise OvertoneError("Methods are compared on one thing to predict. Tick just one.")
    options = form.given(*_STUDY, "paper", "differentiated")
    bench.run.title = f"Comparison for {form.target[0]}"
    bench.command("compare", bench.path("data"), target=form.target, method=form.method, **options)
    return bench.report(overtone.compare(bench.read(), form.target[0], form.method, **options))


def predict(bench: Bench, form: forms.Predict) -> Result:
    (model, path), options = bench.model(), form.given("per_scan", "force")
    bench.command("predict", path, bench.path("data"), **options, output="predictions.xlsx")
    table = model.predict(bench.read(), **options)
    for name in ("predictions.xlsx", "predictions.csv"):
        write_table(table, bench.output(name))
    return predicted(model, table) | {"warnings": model.warnings}


def validate(bench: Bench, form: forms.Validate) -> Result:
    model, path = bench.model()
    options = form.given("target", "max_error", "lab_error", "correct")
    name = f"{Path(path).stem}-corrected.overtone" if form.correct else None
    bench.command("validate", path, bench.path("data"), **options, output=name)
    validation = overtone.validate(model, bench.read(), **options)
    if name:
        bench.save(validation.corrected, name, f"corrected for {form.correct}")
    return bench.report(validation)


def monitor(bench: Bench, form: forms.Monitor) -> Result:
    (model, path), options = bench.model(), form.given("target", "time")
    bench.command("monitor", path, bench.path("data"), **options)
    return bench.report(overtone.monitor(model, bench.read(), **options))


def transfer(bench: Bench, form: forms.Transfer) -> Result:
    model, path = bench.model()
    name = f"{Path(path).stem}-transferred.overtone"
    fields = ["from", "to", *({"calibration"} & set(bench.run.inputs))]
    bench.command("transfer", path, **{one: bench.path(one) for one in fields}, output=name)
    # The lab sheet is for the calibration's samples, and a choice of rows for the others.
    sets = [bench.read(one, "where" if one == "calibration" else "reference") for one in fields]
    result = overtone.transfer(model, *sets)
    bench.save(result.model, name, "transferred")
    return bench.report(result)


class Task(NamedTuple):
    title: str
    form: type[forms.Form]
    perform: Callable[[Bench, Any], Result]
    files: tuple[str, ...] = ()  # the form's fields that take uploads
    is_long: bool = False


_WITH_A_MODEL = ("model_file", "data", "reference")
TASKS = {
    "read": Task("Reading spectra", forms.Read, read, ("data", "reference")),
    "calibrate": Task("Calibration", forms.Calibrate, calibrate, is_long=True),
    "compare": Task("Comparison", forms.Compare, compare, is_long=True),
    "predict": Task("Predictions", forms.Predict, predict, ("model_file", "data")),
    "validate": Task("Validation", forms.Validate, validate, _WITH_A_MODEL),
    "monitor": Task("Monitoring", forms.Monitor, monitor, _WITH_A_MODEL),
    "transfer": Task(
        "Transfer",
        forms.Transfer,
        transfer,
        ("model_file", "from", "to", "calibration", "reference"),
        is_long=True,
    ),
}
