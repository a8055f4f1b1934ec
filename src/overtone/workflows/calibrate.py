"""The main job: from spectra and lab values to a validated model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from overtone import resources
from overtone.assessment import suspects
from overtone.assessment.domain import FittedDomain, fit_domain
from overtone.assessment.figures import quantity_figures
from overtone.assessment.intervals import fit_repeatability, fit_sharpness
from overtone.assessment.permutation import Permutation
from overtone.assessment.robustness import fit_roughness, robustness_of
from overtone.assessment.unseen import fit_class_check
from overtone.data.spectra import Spectra, first_rows, sample_means
from overtone.errors import counted, each_once
from overtone.notes import collected_notes, note
from overtone.options.recipe import CalibrateOptions, Recipe
from overtone.runtime.evidence import (
    Evidence,
    SampleSet,
    Suspect,
    Swelling,
)
from overtone.runtime.fitting import Account
from overtone.runtime.loading import opened
from overtone.runtime.model import Model
from overtone.runtime.scopes import recipe_for
from overtone.runtime.target import ClassTarget, OneClassTarget, QuantityTarget, Target
from overtone.workflows.checks import checked, interval_of
from overtone.workflows.deriving import with_correlation
from overtone.workflows.evaluation import Trial, evaluate, memory_of
from overtone.workflows.planning import TargetPlan, plan_calibration
from overtone.workflows.study import Study, made_from
from overtone.workflows.update import (
    absent_exclusions,
    inherited,
    on_new_samples,
    what_changed,
)


@dataclass(frozen=True)
class TargetFit:
    """What a calibration knows of one target, beyond what its model holds."""

    study: Study
    trial: Trial
    domain: FittedDomain
    permutation: Permutation | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Calibrated:
    model: Model
    fits: tuple[TargetFit, ...]
    options: CalibrateOptions  # as they were given


def run_calibration(spectra: Spectra, options: CalibrateOptions) -> Calibrated:
    old = None if options.like is None else opened(options.like)
    with collected_notes() as notes, resources.using(options.jobs, options.cluster):
        recipe = inherited(old, options.part(Recipe), spectra) if old else options.part(Recipe)
        planned = plan_calibration(spectra, recipe, old)
        if old:
            old.intake.aligned(spectra[:1])  # which refuses now what it could not be compared on
        fits, targets = zip(*_fit_targets(planned.targets, recipe, old), strict=True)
        predictions = {fit.study.target: fit.trial.predictions for fit in fits}
        derived = tuple(with_correlation(one, predictions) for one in planned.derived)
    recipe, made = planned.recipe, made_from([fit.study for fit in fits], notes)
    if old:
        absent = absent_exclusions(old, options, spectra)
        recipe = replace(recipe, exclude=[*absent, *recipe.exclude])
    recipe = recipe_for(recipe, [*targets, *derived])
    if old:
        made = replace(made, history=old.lineage(what_changed(old, recipe, made.reading)))
    probe = np.mean([fit.study.data.X.mean(axis=0) for fit in fits], axis=0)
    model = Model(spectra.axis, spectra.unit, spectra.signal, probe, tuple(targets), recipe, made)
    model = replace(model, derived=derived, uncalibrated=planned.uncalibrated)
    return Calibrated(model, tuple(fits), options)


def _fit_targets(
    plans: list[TargetPlan], recipe: Recipe, old: Model | None
) -> list[tuple[TargetFit, Target]]:
    memory = max(memory_of(own.study, own.method) for own in plans)
    # Targets with the same samples share the first one's domain.
    firsts = {own.study.prints.tobytes(): own.study for own in reversed(plans)}
    found = resources.together(
        lambda study: fit_domain(study.data, study.seed), list(firsts.values()), None, memory
    )
    domains = dict(zip(firsts, found, strict=True))

    def fit_target(own: TargetPlan) -> tuple[TargetFit, Target]:
        trial = evaluate(own.study, own.method, recipe.period)
        fit = TargetFit(own.study, trial, domains[own.study.prints.tobytes()])
        return fit, _target(fit, own, recipe, old)

    return resources.together(fit_target, plans, "Calibrating" if len(plans) > 1 else None, memory)


def _target(fit: TargetFit, planned: TargetPlan, recipe: Recipe, old: Model | None) -> Target:
    """The fitted chain, with all that says how far to trust it."""
    study, trial, unit = fit.study, fit.trial, planned.unit
    found = checked(study, trial, planned.method, recipe)
    evidence, distances = found.evidence, fit.domain.distances
    if old:
        evidence = replace(evidence, update=on_new_samples(old, study, trial, unit))
    if not study.classes:
        evidence = replace(evidence, robustness=robustness_of(trial.chain.operation_, study.data))
    account, recent = trial.chain.account(), study.data.recent
    _note_caveats(account, evidence)

    def complete(kind: type[Target], **own: Any) -> Target:
        return kind(
            name=study.target,
            unit=unit,
            stages=trial.stages,
            account=account,
            domain=fit.domain.domain,
            typical_distance=float(np.median(distances if recent is None else distances[recent])),
            evidence=_with_suspects(fit, evidence, own.get("sharpness", 1.0)),
            repeatability=fit_repeatability(
                trial.scans_out_of_fold, study.calibration.measurements
            ),
            specification=planned.limit,
            **own,
        )

    if not study.classes:
        interval = interval_of(study, found, distances)
        roughness = fit_roughness(trial.chain.operation_, study.data)
        return complete(QuantityTarget, interval=replace(interval, roughness=roughness))
    rows, outputs, _ = found.worse
    basis = study.by_measurement.rows(rows)
    scores = sample_means(outputs[rows], basis.samples)
    sharpness = fit_sharpness(scores, basis.y[first_rows(basis.samples)])
    if study.design.authentic:
        return complete(OneClassTarget, sharpness=sharpness)
    check = fit_class_check(study.data, study.folds, trial.scans_out_of_fold)
    return complete(ClassTarget, sharpness=sharpness, check=check)


def _with_suspects(fit: TargetFit, evidence: Evidence, sharpness: float) -> Evidence:
    """Those of the calibration and of the test set, and a quantity's figures without them."""
    study, found = fit.study, _suspects(fit, sharpness)
    if study.classes:
        return replace(evidence, suspects=found)
    rows = {
        part: own for part, own in fit.trial.predictions.groupby("set") if part != "calibration"
    }
    by_part: dict[SampleSet, tuple[Suspect, ...]] = {
        "cv": tuple(one for one in found if one.by == "lab value")
    }
    if study.test:
        distances = fit.domain.domain.distances(*fit.trial.intake.aligned(study.test.spectra))
        far = sample_means(distances, study.test.measurements)
        by_part["test"] = suspects.gross_errors(rows["test"], evidence.cv.sep, far)
    swellings = []
    for part, own in by_part.items():
        names = each_once(one.sample for one in own)
        rest = rows[part][~rows[part]["sample"].isin(names)]
        if names and len(rest) > 2:
            without = quantity_figures(
                *(rest[key].to_numpy(float) for key in ("reference", "predicted"))
            )
            swellings.append(Swelling(part, names, without))
    return replace(evidence, suspects=found + by_part.get("test", ()), swellings=tuple(swellings))


def _suspects(fit: TargetFit, sharpness: float) -> tuple[Suspect, ...]:
    data, names = fit.study.by_measurement, fit.study.calibration.names
    held_out, distances = fit.trial.evidence.out_of_fold, fit.domain.distances
    if fit.study.design.authentic:
        by_value = {}
    elif data.is_classes:
        by_value = suspects.suspect_labels(data.per_sample(), held_out, sharpness)
    else:
        by_value = suspects.suspect_values(data.per_sample(), held_out[:, 0], names)
    by_value |= suspects.conflicting_copies(data, fit.study.prints, names)
    by_spectrum = suspects.suspect_spectra(distances, data.samples)
    return tuple(
        Suspect(names[sample], by, reason)
        for by, reasons in (("lab value", by_value), ("spectrum", by_spectrum))
        for sample, reason in sorted(reasons.items())
    )


def _note_caveats(account: Account, evidence: Evidence) -> None:
    for step in account.steps:
        if step.caveat:
            note(f"Step {step.step}: {step.caveat}")
    if evidence.test and (rest := evidence.test_without_copies):
        copies = counted(evidence.test.samples - rest.samples, "test sample")
        note(
            f"The spectra of {copies} are also in the calibration. "
            f"Without them, the test set's {rest.score_name} is {rest.score_text}."
        )
