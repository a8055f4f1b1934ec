"""Proving a model on samples that it has never seen."""

import math
from dataclasses import dataclass
from typing import cast

import pandas as pd

from overtone.assessment.acceptance import ClassTests, QuantityTests, class_tests, quantity_tests
from overtone.assessment.suspects import gross_errors
from overtone.data.kin import note_kinship
from overtone.data.labelled import with_values
from overtone.data.spectra import Spectra, first_rows, numbered
from overtone.data.training import linked, spectrum_prints
from overtone.errors import OvertoneError, suggestion
from overtone.notes import collected_notes
from overtone.options.jobs import ValidateOptions
from overtone.runtime.changes import Correction
from overtone.runtime.evidence import Suspect
from overtone.runtime.grades import Grade
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.correction import corrected_model, fit_correction, is_worth_saving
from overtone.workflows.exclusions import Roster
from overtone.workflows.scoring import ModelUse, scored, target_and_column

ENOUGH_SAMPLES = 20
_FEWEST_TO_TEST = 3

Tests = QuantityTests | ClassTests


@dataclass(frozen=True, eq=False, repr=False)
class Validated(ModelUse):
    options: ValidateOptions
    target: Target
    table: pd.DataFrame
    is_unsettled: bool  # which rows are scans of one sample
    tests: Tests
    without_flagged: Tests | None
    suspects: tuple[Suspect, ...]
    without_suspects: Tests | None
    lab_error: float | None
    correction: Correction | None
    corrected: Model | None  # None too if the correction gains nothing

    @property
    def samples(self) -> int:
        """How many independent ones there are."""
        return self.table["likely_sample"].nunique()

    @property
    def usable_samples(self) -> int:
        """Those to which `predict` would give a value."""
        is_foreign = self.table["flag"].str.startswith("foreign") & (
            not self.target.answers_foreign
        )
        return self.table["likely_sample"][~is_foreign].nunique()

    @property
    def flagged(self) -> list[str]:
        return self.table["sample"][self.table["flag"] != ""].tolist()

    @property
    def in_calibration(self) -> list[str]:
        return self.table["sample"][self.table["in_calibration"]].tolist()

    @property
    def failed(self) -> list[str]:
        """The tests that found a fault."""
        failed = self.tests.failed
        if self.target.grade is Grade.UNUSABLE and "skill" not in failed:
            failed.append("skill")
        if self.options.max_error and self.tests.score > self.options.max_error:
            failed.append("rmse")
        return failed

    @property
    def passed(self) -> bool | None:
        """None if it is inconclusive."""
        # Against a tolerance, a bias that is significant but small does not matter.
        if {"rmse", "skill"} & set(self.failed) if self.options.max_error else self.failed:
            return False
        tests = self.tests
        is_shown = (
            tests.shows_skill if isinstance(tests, QuantityTests) else not tests.unproven_classes
        )
        is_independent = not (self.in_calibration or self.is_unsettled)
        is_enough = self.usable_samples >= ENOUGH_SAMPLES
        return (is_shown and is_independent and is_enough and self.target.grade.usable) or None

    @property
    def remedy(self) -> str | None:
        """What the samples that are not suspect call for: "bias", "slope", "update" or nothing."""
        tests = self.without_suspects or self.tests
        if not tests.failed:
            return None
        if isinstance(tests, QuantityTests) and "skill" not in self.failed:
            about_the_line = tests.spread * math.sqrt(max(1 - tests.r**2, 0))
            if "slope" in tests.failed and about_the_line / abs(tests.slope) <= tests.sep_limit:
                return "slope"
            if "bias" in tests.failed and "sep" not in tests.failed:
                return "bias"
        return "update"


def run_validation(model: Model, spectra: Spectra, options: ValidateOptions) -> Validated:
    target, column = target_and_column(model, spectra, options)
    if target.classes and (options.correct or options.max_error or options.lab_error):
        raise OvertoneError(
            f"{target.name} holds classes, which have no error to limit or correct."
        )
    if column is None:
        raise OvertoneError(
            f"There are no lab values for {target.name}. Join them with `--reference FILE`, or "
            "name their column with `--lab-column`. "
            f"{suggestion('', map(str, spectra.table.columns[1:]))}"
        )
    with collected_notes() as notes:
        spectra = Roster(spectra, [t.name for t in model.targets]).without(
            options.exclude, target.name
        )[0]
        table, is_unsettled = _with_lab_values(model, target, spectra, column)
    made, suspects = Provenance.now([spectra], notes), _suspects(table, target)
    trusted = table[~table["sample"].isin([one.sample for one in suspects])]
    correction, corrected = None, None
    if options.correct and isinstance(target, QuantityTarget):
        correction = fit_correction(trusted, options.correct, spectra)
        if is_worth_saving(correction, cast(QuantityTests, _tests(trusted, target))):
            corrected = corrected_model(model, target, correction, trusted, made)

    def of_some(rows: pd.DataFrame) -> Tests | None:
        is_part = len(rows) < len(table) and rows["likely_sample"].nunique() >= _FEWEST_TO_TEST
        return _tests(rows, target) if is_part else None

    return Validated(
        model=model,
        options=options,
        made=made,
        target=target,
        table=table,
        is_unsettled=is_unsettled,
        tests=_tests(table, target),
        without_flagged=of_some(table[table["flag"] == ""]),
        suspects=suspects,
        without_suspects=of_some(trusted),
        lab_error=options.lab_error or spectra.lab_errors.get(column),
        correction=correction,
        corrected=corrected,
    )


def _with_lab_values(
    model: Model, target: Target, spectra: Spectra, column: str
) -> tuple[pd.DataFrame, bool]:
    """The measurements that have a lab value, and whether their samples are in doubt."""
    found = scored(model, target, spectra, column)
    assert found.lab is not None
    labelled = with_values(spectra, found.lab, found.measurements)[0]
    families = linked(labelled.kin.families, spectrum_prints(labelled.spectra.values))
    note_kinship(labelled.kin, labelled.samples)
    table = found.table.dropna(subset="reference").rename(columns={"seen": "in_calibration"})
    table["likely_sample"] = families[first_rows(labelled.measurements)]
    if (count := families.max() + 1) < _FEWEST_TO_TEST:
        raise OvertoneError(
            f"Too few samples: {count} have a value for {target.name}. The tests need "
            f"{_FEWEST_TO_TEST} to run, and {ENOUGH_SAMPLES} to mean much."
        )
    return table.reset_index(drop=True), labelled.kin.is_unsettled


def _suspects(table: pd.DataFrame, target: Target) -> tuple[Suspect, ...]:
    if not isinstance(target, QuantityTarget):
        return ()
    return gross_errors(table, target.evidence.expected.sep, table["distance"].to_numpy())


def _tests(table: pd.DataFrame, target: Target) -> Tests:
    samples = numbered(table["likely_sample"])
    if isinstance(target, QuantityTarget):
        reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
        covered = table["reference"].between(table["lower"], table["upper"]).to_numpy()
        return quantity_tests(reference, predicted, covered, samples, target.evidence.expected)
    reference, predicted = (table[name].to_numpy(object) for name in ("reference", "predicted"))
    return class_tests(reference, predicted, samples, target.evidence.basis)
