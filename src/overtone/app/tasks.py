"""From a filled form to one call of the library, its files, and the command that repeats it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import overtone
from overtone import parallel
from overtone.api.result import Result
from overtone.app import studies
from overtone.app.bench import Bench, Reported
from overtone.app.choices import Converting, Cropping, Exporting, FigureFiles, NewLimits
from overtone.app.forms import form_fields, options_from
from overtone.app.uploaded import files_sent, take_over
from overtone.errors import OvertoneError, listed
from overtone.io.envi import cube_shape
from overtone.io.writing import write_table
from overtone.options.base import Options, values_of
from overtone.options.jobs import (
    ExploreOptions,
    MonitorOptions,
    PredictOptions,
    TerahertzOptions,
    TransferOptions,
    ValidateOptions,
)
from overtone.options.reading import Reading, ReadingTraces
from overtone.options.recipe import CalibrateOptions, CompareOptions, Cores
from overtone.present import summaries
from overtone.present.blocks import View
from overtone.present.views.model import model_view
from overtone.present.views.model_json import model_json
from overtone.runtime.model import Model
from overtone.runtime.record import Json
from overtone.spelling import as_option


def _predict(bench: Bench) -> summaries.PredictionSummary:
    (model, path), options = bench.model(), options_from(PredictOptions, bench.run.form)
    cores = bench.options(Cores)
    bench.command(
        ["predict", path, bench.path("data"), *cores.words()], options, "predictions.xlsx"
    )
    with parallel.limited(cores.jobs):
        table = model.predict(bench.read(model=model), **vars(options))
    for name in ("predictions.xlsx", "predictions.csv"):
        write_table(table, bench.output(name))
    return summaries.prediction_summary(model, table)


def _validate(bench: Bench) -> Reported:
    (model, path), options = bench.model(), options_from(ValidateOptions, bench.run.form)
    name = f"{Path(path).stem}-corrected.overtone" if options.correct else ""
    bench.command(["validate", path, bench.path("data")], options, name)
    spectra = bench.read(model=model)
    validation = overtone.validate(bench.work.path / path, spectra, **vars(options))
    if validation.corrected:
        bench.save(
            validation.corrected, name, f"corrected for {listed(values_of(options.correct))}"
        )
    return bench.report(validation)


def _monitor(bench: Bench) -> Reported:
    (model, path), options = bench.model(), options_from(MonitorOptions, bench.run.form)
    bench.command(["monitor", path, bench.path("data")], options)
    spectra = bench.read(model=model)
    return bench.report(overtone.monitor(bench.work.path / path, spectra, **vars(options)))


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


def _specify(bench: Bench) -> Reported:
    (model, path), options = bench.model(), bench.options(NewLimits)
    if not options.spec:
        raise OvertoneError("Fill in `--spec`, or write none there to take the limits away.")
    name, limited = f"{Path(path).stem}-limits.overtone", model.specified(options.spec)
    bench.command(["specify", path], options, name)
    bench.save(limited, name, f"with the limits {listed(options.spec)}")
    return bench.report(_Inspection(limited))


def _inspect(bench: Bench) -> Reported:
    (model, path), kind = bench.model(), bench.options(Exporting).format
    name = f"{Path(path).stem}{'' if kind == 'onnx' else '-coefficients'}.{kind}" if kind else ""
    bench.command(["inspect", path], output=name)
    if name:
        overtone.export(model, bench.output(name))
    return bench.report(_Inspection(model))


class _Inspection(Result):
    def __init__(self, model: Model) -> None:
        self.model = model

    def view(self) -> View:
        return model_view(self.model)

    def to_dict(self) -> Json:
        return model_json(self.model)


def _map(bench: Bench) -> Reported:
    (model, path), options = bench.model(), bench.options(PredictOptions)
    files = files_sent(bench.work, bench.path("data")).values()
    cubes = [file for file in files if file.suffix.lower() == ".hdr" and cube_shape(file)]
    if len(cubes) != 1:
        raise OvertoneError("Bring one ENVI cube: its .hdr file, and the image beside it.")
    cube, folder = cubes[0], bench.work.path / bench.run.name
    words = ["predict", path, cube.relative_to(bench.work.path).as_posix()]
    bench.command(words, PredictOptions(force=options.force), "map.hdr")
    pieces = overtone.read_chunks(cube, **vars(bench.reading.part(Reading)))
    found = overtone.predict_cube(model, cube, pieces, force=options.force)
    bench.run.outputs = [file.name for file in found.save(folder / "map.hdr")]
    return Reported()


class Task(NamedTuple):
    title: str
    work: Callable[[Bench], object]  # it gives the dataclass that its page shows
    options: tuple[type[Options], ...]
    own_fields: tuple[str, ...] = ("model", "again", "without")
    files: tuple[str, ...] = ()  # the fields that take uploads
    is_long: bool = False

    def perform(self, bench: Bench) -> object:
        take_over(bench.work, bench.run, self.files)
        return self.work(bench)

    def label(self, name: str, value: str) -> str:
        """Messages name a field by its label, and say where it is if this page lacks it."""
        field = name.replace("-", "_")
        for task in (self, *TASKS.values()):
            known = {key: one.label for key, one in form_fields(task.options).items()}
            known |= {key: text for key, text in FILE_LABELS.items() if key in task.files}
            if label := known.get(field):
                text = f"“{label}: {value}”" if value and not value.isupper() else f"“{label}”"
                return text if task is self else f"{text} (see {task.place})"
        return f"the command's {as_option(name, value)}"

    @property
    def place(self) -> str:
        """Where its form is."""
        if "spectra" in self.own_fields:
            return f"the {self.title.lower()}'s settings"
        return "the options for reading the files" if self is TASKS["read"] else self.title


FILE_LABELS = {
    "reference": "Lab sheet",
    "blank": "Blank",
    "from": "Spectra from the old instrument",
    "to": "Spectra from the new instrument",
    "calibration": "Calibration spectra",
}
_TRACES = ("data", "blank", "thickness")
_SCANS = ("model_file", *_TRACES, "reference")
_STUDY = ("spectra", "again", "without")
# A comparison keeps these as they were typed, for the calibration that follows it.
_CARRIED = tuple(form_fields([CalibrateOptions]).keys() - form_fields([CompareOptions]).keys())

TASKS = {
    "read": Task(
        "Reading spectra",
        studies.read_task,
        (ReadingTraces,),
        ("example", "again", "without"),
        (*_TRACES, "reference"),
    ),
    "calibrate": Task(
        "Calibration",
        studies.calibrate_task,
        (CalibrateOptions, Cropping, FigureFiles),
        _STUDY,
        ("test", "like_file"),
        is_long=True,
    ),
    "compare": Task(
        "Comparison",
        studies.compare_task,
        (CompareOptions, Cropping, FigureFiles),
        (*_STUDY, "on", *sorted(_CARRIED)),
        ("test",),
        is_long=True,
    ),
    "explore": Task(
        "Exploration", studies.explore_task, (ExploreOptions, FigureFiles), _STUDY, ("model_file",)
    ),
    "convert": Task("Conversion", studies.convert_task, (Converting,), _STUDY),
    "thz": Task(
        "Terahertz spectra",
        studies.thz_task,
        (TerahertzOptions, FigureFiles),
        ("again", "without"),
        _TRACES,
    ),
    "predict": Task("Predictions", _predict, (PredictOptions, Cores, ReadingTraces), files=_SCANS),
    "map": Task("Map", _map, (PredictOptions, Reading), files=("model_file", "data")),
    "validate": Task(
        "Validation", _validate, (ValidateOptions, FigureFiles, ReadingTraces), files=_SCANS
    ),
    "monitor": Task(
        "Monitoring", _monitor, (MonitorOptions, FigureFiles, ReadingTraces), files=_SCANS
    ),
    "transfer": Task(
        "Transfer",
        _transfer,
        (TransferOptions, FigureFiles, Reading),
        files=("model_file", "from", "to", "calibration", "reference"),
        is_long=True,
    ),
    "specify": Task("Limits", _specify, (NewLimits,), files=("model_file",)),
    "inspect": Task("Inspection", _inspect, (Exporting, FigureFiles), files=("model_file",)),
}
