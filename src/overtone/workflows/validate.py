"""Proving a model on samples that it has never seen."""

from dataclasses import dataclass
from typing import cast

import pandas as pd

from overtone.assessment.acceptance import ClassTests, QuantityTests, class_tests, quantity_tests
from overtone.assessment.suspects import gross_errors
from overtone.data.kin import note_kinship
from overtone.data.labelled import with_values
from overtone.data.spectra import Spectra, first_rows, numbered
from overtone.data.training import linked, spectrum_prints
from overtone.errors import OvertoneError, TooLittleError, suggestion
from overtone.notes import collected_notes
from overtone.options.jobs import ValidateOptions
from overtone.runtime.changes import Correction
from overtone.runtime.evidence import Suspect
from overtone.runtime.grades import Grade
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.scopes import for_target
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.correction import (
    corrected_model,
    corrected_target,
    fit_correction,
    is_worth_saving,
)
from overtone.workflows.exclusions import Roster
from overtone.workflows.remedies import Remedy, remedy_for
from overtone.workflows.scoring import ModelCheck, Scored, in_time_order, scored, target_and_column

ENOUGH_SAMPLES = 20
_FEWEST_TO_TEST = 3

Tests = QuantityTests | ClassTests


@dataclass(frozen=True, eq=False, repr=False)
class TargetCheck(ModelCheck):
    """What a validation and a monitoring both find of one target."""

    target: Target
    column: str | None  # of its lab values
    measured: pd.DataFrame  # every measurement, with a lab value or not
    remedy: Remedy | None
    last: int | None  # how many of the latest spectra that rests on, if not on all

    @property
    def advised(self) -> Remedy | None:
        """The remedy, unless it is carried out already or is not needed."""
        return self.remedy


@dataclass(frozen=True, eq=False, repr=False)
class Validated(TargetCheck):
    options: ValidateOptions
    table: pd.DataFrame
    excluded: dict[str, str]  # each with any reason
    is_unsettled: bool  # which rows are scans of one sample
    tests: Tests
    without_flagged: Tests | None
    suspects: tuple[Suspect, ...]
    without_suspects: Tests | None
    tolerance: float | None  # of the RMSEP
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
        """The names of the samples that `predict` flags."""
        return self.table["sample"][self.table["flag"] != ""].tolist()

    @property
    def in_calibration(self) -> list[str]:
        """The names of the samples that had a part in the model, and so cannot prove it."""
        return self.table["sample"][self.table["in_calibration"]].tolist()

    @property
    def failed(self) -> list[str]:
        """The tests that found a fault."""
        failed = self.tests.failed
        if self.target.grade is Grade.UNUSABLE and "skill" not in failed:
            failed.append("skill")
        if self.tolerance and self.tests.score > self.tolerance:
            failed.append("rmse")
        return failed

    @property
    def passed(self) -> bool | None:
        """Whether the model passed. None if that is inconclusive."""
        # Against a tolerance, a bias that is significant but small does not matter.
        if {"rmse", "skill"} & set(self.failed) if self.tolerance else self.failed:
            return False
        tests = self.tests
        is_shown = (
            tests.shows_skill if isinstance(tests, QuantityTests) else not tests.unproven_classes
        )
        is_independent = not (self.in_calibration or self.is_unsettled)
        is_enough = self.usable_samples >= ENOUGH_SAMPLES
        return (is_shown and is_independent and is_enough and self.target.grade.usable) or None

    @property
    def advised(self) -> Remedy | None:
        is_done = self.corrected and self.correction and self.correction.kind == self.remedy
        is_tolerated = self.passed and self.tolerance and self.remedy in ("update", "pick")
        return None if is_done or is_tolerated else self.remedy


def run_validation(
    model: Model, spectra: Spectra, options: ValidateOptions, targets: int = 1
) -> Validated:
    """Of one target, among so many `targets` that are tested together."""
    target, column = target_and_column(model, spectra, options)
    own = for_target(options, target.name, model.names)
    roster, last = Roster(spectra, model.names), cast(int | None, own.last)
    roster.exclusions(options.exclude)  # which refuses a mistake, whether or not there are values
    if target.classes and (own.correct or own.max_error or own.lab_error):
        raise OvertoneError(
            f"{target.name} holds classes, which have no error to limit or correct."
        )
    if column is None:
        raise TooLittleError(
            f"There are no lab values for {target.name}. Join them with `--reference FILE`, or "
            "name their column with `--lab-column`. "
            f"{suggestion('', map(str, spectra.table.columns[1:]))}"
        )
    with collected_notes() as notes:
        spectra, excluded = roster.without(options.exclude, target.name)
        if last:
            spectra = in_time_order(spectra, options.time)[0][-last:]
        found = scored(model, target, spectra, column)
        table, is_unsettled = _with_lab_values(found, target, spectra)
    made, suspects = Provenance.now([spectra], notes), _suspects(table, target)
    trusted = table[~table["sample"].isin([one.sample for one in suspects])]

    def of_some(rows: pd.DataFrame) -> Tests | None:
        is_part = len(rows) < len(table) and rows["likely_sample"].nunique() >= _FEWEST_TO_TEST
        return _tests(rows, target, targets) if is_part else None

    tests, without_suspects = _tests(table, target, targets), of_some(trusted)
    correction, corrected = None, None
    if own.correct and isinstance(target, QuantityTarget):
        correction = fit_correction(trusted, str(own.correct), spectra)
        if is_worth_saving(correction, cast(QuantityTests, without_suspects or tests)):
            changed = corrected_target(target, correction, trusted)
            corrected = corrected_model(model, [changed], made)
    return Validated(
        model=model,
        options=options,
        made=made,
        spectra=spectra,
        target=target,
        column=column,
        measured=found.table,
        remedy=remedy_for(target, found.table, trusted, without_suspects or tests, spectra),
        last=last,
        table=table,
        excluded=excluded,
        is_unsettled=is_unsettled,
        tests=tests,
        without_flagged=of_some(table[table["flag"] == ""]),
        suspects=suspects,
        without_suspects=without_suspects,
        tolerance=cast(float | None, own.max_error),
        lab_error=cast(float | None, own.lab_error) or spectra.lab_errors.get(column),
        correction=correction,
        corrected=corrected,
    )


def _with_lab_values(found: Scored, target: Target, spectra: Spectra) -> tuple[pd.DataFrame, bool]:
    """The measurements that have a lab value, and whether their samples are in doubt."""
    assert found.lab is not None
    labelled = with_values(spectra, found.lab, found.measurements)[0]
    families = linked(labelled.kin.families, spectrum_prints(labelled.spectra.values))
    note_kinship(labelled.kin, labelled.samples)
    table = found.table.dropna(subset="reference").rename(columns={"seen": "in_calibration"})
    table["likely_sample"] = families[first_rows(labelled.measurements)]
    if (count := families.max() + 1) < _FEWEST_TO_TEST:
        raise TooLittleError(
            f"Too few samples: {count} have a value for {target.name}. The tests need "
            f"{_FEWEST_TO_TEST} to run, and {ENOUGH_SAMPLES} to mean much."
        )
    return table.reset_index(drop=True), labelled.kin.is_unsettled


def _suspects(table: pd.DataFrame, target: Target) -> tuple[Suspect, ...]:
    if not isinstance(target, QuantityTarget):
        return ()
    return gross_errors(table, target.evidence.expected.sep, table["distance"].to_numpy())


def _tests(table: pd.DataFrame, target: Target, targets: int) -> Tests:
    samples = numbered(table["likely_sample"])
    if isinstance(target, QuantityTarget):
        reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
        covered = table["reference"].between(table["lower"], table["upper"]).to_numpy()
        expected = target.evidence.expected
        return quantity_tests(reference, predicted, covered, samples, expected, targets)
    reference, predicted = (table[name].to_numpy(object) for name in ("reference", "predicted"))
    return class_tests(reference, predicted, samples, target.evidence.basis, targets)
