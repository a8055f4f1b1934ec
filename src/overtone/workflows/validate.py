"""Proving a model on samples that it has never seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.assessment.acceptance import ClassTests, QuantityTests, class_tests, quantity_tests
from overtone.assessment.figures import class_figures
from overtone.data.samples import by_day
from overtone.data.spectra import Spectra
from overtone.data.training import sample_prints, spectrum_prints
from overtone.errors import OvertoneError
from overtone.notes import collected_notes
from overtone.options.jobs import ValidateOptions
from overtone.runtime.evidence import Correction
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.correction import corrected_model
from overtone.workflows.scoring import ModelUse, scored
from overtone.workflows.study import note_missing

ENOUGH_SAMPLES = 20
_FEWEST_TO_TEST = 3


@dataclass(frozen=True, eq=False, repr=False)
class Validated(ModelUse):
    target: Target
    options: ValidateOptions
    table: pd.DataFrame
    tests: QuantityTests | ClassTests
    without_flagged: QuantityTests | ClassTests | None
    lab_error: float | None
    correction: Correction | None
    corrected: Model | None

    @property
    def flagged(self) -> list[str]:
        return self.table["sample"][self.table["flag"] != ""].tolist()

    @property
    def in_calibration(self) -> list[str]:
        return self.table["sample"][self.table["in_calibration"]].tolist()

    @property
    def failed(self) -> list[str]:
        """The tests that found a fault."""
        is_beyond = self.options.max_error and self.tests.score > self.options.max_error
        return [*self.tests.failed, "rmse"] if is_beyond else self.tests.failed

    @property
    def is_at_fault(self) -> bool:
        # Against a tolerance, a bias that is significant but small does not matter.
        return "rmse" in self.failed if self.options.max_error else bool(self.failed)

    @property
    def passed(self) -> bool:
        is_proof = self.tests.samples >= ENOUGH_SAMPLES and not self.in_calibration
        return is_proof and not self.is_at_fault


def run_validation(model: Model, spectra: Spectra, options: ValidateOptions) -> Validated:
    target = model.target(options.target)
    if target.classes and (options.correct or options.max_error or options.lab_error):
        raise OvertoneError(
            f"{target.name} holds classes, which have no error to limit or correct."
        )
    with collected_notes() as notes:
        table = _with_lab_values(model, target, spectra)
    made = Provenance.now([spectra], notes)
    sound = table[table["flag"] == ""]
    correction, corrected = None, None
    if options.correct and isinstance(target, QuantityTarget):
        correction, corrected = corrected_model(model, target, table, options.correct, made)
    return Validated(
        model=model,
        target=target,
        options=options,
        made=made,
        table=table,
        tests=_tests(table, target),
        without_flagged=_tests(sound, target)
        if _FEWEST_TO_TEST <= len(sound) < len(table)
        else None,
        lab_error=options.lab_error or spectra.lab_errors.get(target.name),
        correction=correction,
        corrected=corrected,
    )


def _with_lab_values(model: Model, target: Target, spectra: Spectra) -> pd.DataFrame:
    table = scored(model, target, spectra, need_values=True).drop(columns="row")
    if len(missing := table["sample"][table["reference"].isna()]):
        note_missing(target.name, missing)
    copies = np.isin(spectrum_prints(spectra.values), target.evidence.spectrum_prints)
    table["in_calibration"] = np.bincount(by_day(spectra.facts()), copies) > 0
    table = table.dropna(subset="reference").reset_index(drop=True)
    if not target.classes:
        prints = sample_prints(table["sample"], table["reference"])
        table["in_calibration"] |= np.isin(prints, target.evidence.sample_prints)
    if len(table) < _FEWEST_TO_TEST:
        raise OvertoneError(
            f"Too few samples: {len(table)} have a value for {target.name}. The tests need "
            f"{_FEWEST_TO_TEST} to run, and {ENOUGH_SAMPLES} to mean much."
        )
    return table


def _tests(table: pd.DataFrame, target: Target) -> QuantityTests | ClassTests:
    if isinstance(target, QuantityTarget):
        reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
        covered = table["reference"].between(table["lower"], table["upper"]).to_numpy()
        return quantity_tests(reference, predicted, covered, target.evidence.expected)
    figures = class_figures(table["reference"], table["predicted"], target.classes)
    return class_tests(figures, target.evidence.basis)
