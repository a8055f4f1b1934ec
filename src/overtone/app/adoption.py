"""Taking a run's models and predictions into the store. Its files are only read.

A run that has just finished and one of an earlier release go the same way.
"""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from overtone.app.bench import Bench
from overtone.app.forms import options_from
from overtone.app.runs import Run, WorkFolder
from overtone.arrays import Indices
from overtone.data.cells import plain_text
from overtone.data.spectra import Spectra, first_rows
from overtone.errors import OvertoneError
from overtone.lab.results import Taken, insert_results, rows_of_scans, taken_from
from overtone.lab.versions import add_version, model_of
from overtone.notes import collected_notes
from overtone.options.jobs import PredictOptions
from overtone.present.replies import SampleReplies
from overtone.runtime.loading import load
from overtone.runtime.model import Model

_CALIBRATIONS = ("calibrate", "update")


def opened_work(folder: Path) -> WorkFolder:
    """With every finished run in its store. After a kill, this goes on where it was."""
    work = WorkFolder(folder)
    work.adopt = partial(_adopt, work)
    known = {row[0] for row in work.store.rows("SELECT number FROM runs WHERE is_adopted")}
    for run in reversed(work.runs()):
        if run.state == "done" and run.number not in known:
            try:
                _adopt(work, run)
            except (OvertoneError, OSError, ValueError, KeyError) as error:
                logging.getLogger("overtone").warning("%s is not in the store: %s", run.name, error)
    return work


def _adopt(work: WorkFolder, run: Run) -> None:
    with collected_notes(quiet=True):  # the run has told them
        for path in (path for path in run.models if (work.path / path).is_file()):
            model, is_made = load(work.path / path), path not in run.inputs.values()
            data = _spectra(work, run, model) if is_made and run.kind in _CALIBRATIONS else None
            add_version(work.store, model, path, data, run.started)
        taken = _predictions(work, run) if run.kind == "predict" else []
    with work.store.writing() as db:
        if not db.execute(
            "SELECT 1 FROM runs WHERE number=? AND is_adopted", [run.number]
        ).fetchall():
            insert_results(db, taken, run.name, f"{run.started}:00")
            db.execute("INSERT OR REPLACE INTO runs VALUES (?, 1)", [run.number])


def _spectra(work: WorkFolder, run: Run, model: Model) -> Spectra | None:
    """None if their folder was deleted."""
    with suppress(OvertoneError, OSError):
        return Bench(work, run).read(model=model)
    return None


def _predictions(work: WorkFolder, run: Run) -> list[Taken]:
    """With the numbers that were given then, which a later release might not repeat."""
    version, file = work.versions().get(str(run.form["model"])), Path(run.inputs["data"]).name
    path = work.path / run.name / "predictions.csv"
    if not (version and path.is_file()):  # only its page is left
        return [Taken(_as_shown(row, work, run), file=file) for row in work.result(run)["rows"]]
    model = model_of(work.store, version)
    table = pd.read_csv(path, dtype=object, keep_default_na=False).map(plain_text)
    table = table.rename(columns=plain_text).where(lambda cells: cells != "")
    for name, cells in model.assess_probe().items():
        if name in table and cells.dtype != object:
            table[name] = table[name].astype(float)
    table = table.assign(file=table.get("file", file))
    spectra = _spectra(work, run, model)
    return taken_from(model, table, spectra, _rows(model, spectra, table, run) if spectra else None)


def _as_shown(row: dict, work: WorkFolder, run: Run) -> SampleReplies:
    cells = zip(row["cells"], work.result(run)["targets"], strict=True)
    return SampleReplies.from_json(row | {"cells": [cell and cell | own for cell, own in cells]})


def _rows(model: Model, spectra: Spectra, table: pd.DataFrame, run: Run) -> Indices | None:
    """Each spectrum's row. The first release averaged all the scans of a name."""
    for rows in (
        rows_of_scans(model, spectra, options_from(PredictOptions, run.form)),
        spectra.samples,
    ):
        if spectra.names[first_rows(rows)].tolist() == table["sample"].tolist():
            return rows
    return None
