"""What a task works with: its form as options, its files, and where its results go."""

import json
import shutil
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import overtone
from overtone.api.result import Result
from overtone.app.choices import FigureFiles
from overtone.app.forms import Form, Wanted, options_from
from overtone.app.runs import Run, WorkFolder
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, listed
from overtone.options.base import Options
from overtone.options.reading import Reading, ReadingTraces
from overtone.runtime.model import Model
from overtone.runtime.products import Products
from overtone.windows import as_typed
from overtone.workflows.reading_traces import are_traces


@dataclass(frozen=True)
class Reported:
    """What a page needs beside its report."""

    suspects: dict[str, list[str]] = field(default_factory=dict)  # each sample's reasons
    winners: dict[str, Form] = field(default_factory=dict)  # what calibrates with each, best first


@dataclass
class Bench:
    """One run's view of the work folder. Paths are as its command has them, until `located`."""

    work: WorkFolder
    run: Run

    def source(self) -> Run:
        """The run to which the spectra were sent."""
        number = self.run.form.get("spectra")
        return self.work.run(number) if isinstance(number, int) else self.run

    def options(self, kind: type[Wanted], run: Run | None = None) -> Wanted:
        """Those of the form, with the files that were sent for any."""
        run = run or self.run
        files = {one.name: run.inputs.get(one.field) for one in kind.options()}
        return replace(options_from(kind, run.form), **{k: v for k, v in files.items() if v})

    def located(self, options: Options) -> dict[str, Any]:
        """As arguments for the library, which does not run in the work folder."""
        files = {
            one.name: self.work.path / value
            for one, value in options.given()
            if one.is_path and isinstance(value, str)
        }
        return vars(options) | files

    @cached_property
    def reading(self) -> ReadingTraces:
        return self.options(ReadingTraces, self.source())

    def path(self, field: str) -> str:
        inputs = self.source().inputs | self.run.inputs
        if field not in inputs:
            whose = {"from": " from the old instrument", "to": " from the new instrument"}
            raise OvertoneError(f"Choose the spectra{whose.get(field, '')}, or drop them in.")
        return inputs[field]

    def has_traces(self, field: str = "data") -> bool:
        reading = ReadingTraces(**self.located(self.reading))
        return are_traces([self.work.path / self.path(field)], reading)

    def read(
        self,
        field: str = "data",
        reading: ReadingTraces | None = None,
        model: Model | Products | None = None,
    ) -> Spectra:
        """Traces are converted as they were for the `model`."""
        reading, path = reading or self.reading, self.work.path / self.path(field)
        record = reading.part(Reading)
        if self.has_traces(field):
            spectra = overtone.read_traces(path, model=model, **self.located(reading))
            paths = {
                one.name: getattr(reading, one.name) for one in reading.options() if one.is_path
            }
            record = ReadingTraces(**vars(spectra.reading) | paths)
        else:
            spectra = overtone.read(path, **self.located(record))
        return replace(spectra, notes=tuple(map(self.work.as_sent, spectra.notes)), reading=record)

    def optional_model(self, field: str) -> tuple[Model, str] | tuple[None, None]:
        """The model that was sent or chosen in this field, and its path."""
        sent, chosen = self.run.inputs.get(f"{field}_file"), self.run.form.get(field)
        if not (sent or chosen):
            return None, None
        if not sent and str(chosen) not in self.work.models():
            raise _no_model()
        path = self.run.form[field] = sent or str(chosen)
        model = overtone.load(self.work.path / path)
        if sent:
            self.offer(sent, Path(sent).name)
        return model, path

    def model(self) -> tuple[Model, str]:
        """The model that the task is about, and its path."""
        model, path = self.optional_model("model")
        if model is None or path is None:
            raise _no_model()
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

    def command(self, words: list[str], options: Options | None = None, output: str = "") -> None:
        """Records the command line for these arguments and options, and those of reading."""
        words = [*words, *self.reading.words(), *(options.words() if options else ())]
        self.run.command = as_typed(["overtone", *words, *(["-o", output] if output else ())])

    def report(self, result: Result) -> Reported:
        result.save_report(self.output("report.html"), command=self.run.command)
        self.run.notes_are_in_report = True
        self.output("numbers.json").write_text(json.dumps(result.to_dict()))
        if kind := self.options(FigureFiles).figures:
            with TemporaryDirectory() as folder:
                result.save_figures(folder, kind)
                shutil.make_archive(str(self.output("figures.zip").with_suffix("")), "zip", folder)
        return Reported()


def _no_model() -> OvertoneError:
    return OvertoneError("Choose a model, or bring a model file.")
