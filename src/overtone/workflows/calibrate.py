"""The main job: from spectra and lab values to a validated model."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from overtone.errors import OvertoneError, counted, note
from overtone.methods.building import expanded, with_mean_scans
from overtone.methods.table import DEFAULT
from overtone.runtime.model import Model, parse_limit
from overtone.runtime.record import plain
from overtone.runtime.target import Target
from overtone.spectra import Spectra, first_rows, sample_means
from overtone.validation import suspects
from overtone.validation.domain import FittedDomain, fit_domain
from overtone.validation.figures import figures_of
from overtone.validation.intervals import fit_interval, fit_sharpness
from overtone.validation.verdict import judge
from overtone.workflows.calibration import Calibration, Fit
from overtone.workflows.describe import needed_text
from overtone.workflows.evaluation import Evaluation, evaluate, prepare
from overtone.workflows.periods import hold_out_periods
from overtone.workflows.provenance import made_from
from overtone.workflows.study import Study, TestSpec, plan


def calibrate(
    spectra: Spectra,
    target: str | Iterable[str],
    *,
    method: str = DEFAULT,
    test: TestSpec = None,
    group: str | None = None,
    period: str | None = None,
    cv: int | str | None = None,
    classes: bool | None = None,
    exclude: str | Iterable[str] = (),
    mean_scans: bool = False,
    target_unit: str | Iterable[str] | None = None,
    spec: str | Iterable[str] = (),
    seed: int = 0,
) -> Calibration:
    """Fits a method, and measures its error on samples that no part of it has seen.

    Parameters
    ----------
    target : str or list of str
        The columns of lab values. Each uses every sample that has its value.
    method : str
        A chain, such as "snv+savgol(window=11,deriv=1)+sipls".
    test : str, path, Spectra or None
        Samples kept out of the calibration: "COLUMN=VALUE", "ks:0.25", "random:0.25",
        "last:0.25", a file, or spectra.
    group : str or None
        A column, such as a batch or a day, whose members stay in one fold.
    period : str or None
        A column of seasons, batches or dates, for a second error with whole periods held out.
        None looks for one by its header, and "none" does without.
    cv : int, "loo" or None
        The outer folds. None is ten, or five from 500 samples on.
    classes : bool or None
        Whether the target holds classes. None takes text as classes and numbers as a quantity.
    exclude : list of str
        Samples to leave out. The model records them.
    mean_scans : bool
        Fit to each sample's mean spectrum.
    target_unit : str, list of str or None
        A label for the results, such as "%": one for all targets, or one for each.
    spec : list of str
        Specification limits, such as "ph>=4.5".
    seed : int
        The same data and seed give the same model.
    """
    targets, units, limits, exclude = map(_as_list, (target, target_unit, spec, exclude))
    if not targets or len(units) not in (0, 1, len(targets)):
        raise OvertoneError("Give at least one target, and one unit for all of them or for each.")
    options: dict[str, Any] = {
        "test": test,
        "group": group,
        "cv": cv,
        "classes": classes,
        "seed": seed,
    }
    studies = [plan(spectra, name, exclude=exclude, **options) for name in targets]
    if len({study.target for study in studies}) < len(studies):
        raise OvertoneError("A target is named twice. Name each once.")
    method = with_mean_scans(method) if mean_scans else expanded(method)
    for study in studies:
        prepare(study, method)
    for limit in limits:
        spectra.column(parse_limit(limit)[0] or targets[0])

    domains: dict[bytes, FittedDomain] = {}  # targets with the same samples share one
    fits, finished = [], []
    for study, unit in zip(studies, (units or [None]) * len(studies), strict=False):
        key = study.fingerprints.tobytes()
        domains[key] = domains.get(key) or fit_domain(study.data, seed)
        result = evaluate(study, method)
        finished.append(_finish(study, result, domains[key], period, unit))
        fits.append(Fit(study, result.chain, result.predictions, domains[key]))
    probe = np.mean([study.data.X.mean(axis=0) for study in studies], axis=0)
    model = Model(
        spectra.axis, spectra.unit, spectra.signal, probe, tuple(finished), made_from(studies)
    )
    return Calibration(model.specified(limits), tuple(fits))


def _as_list(given: str | Iterable[str] | None) -> list[Any]:
    return [given] if isinstance(given, str) else list(given or ())


def _finish(
    study: Study, result: Evaluation, fitted: FittedDomain, period: str | None, unit: str | None
) -> Target:
    """Adds what says how far to trust the model: intervals, suspects and the verdict."""
    (target,), data, facts = result.model.targets, study.data, dict(result.facts)
    rows, outputs = np.ones(len(data.X), dtype=bool), result.scans_out_of_fold
    periods = hold_out_periods(study, facts["method"], period)
    if periods:
        part = data.rows(periods.scored)
        predicted = target.decide(sample_means(periods.outputs[periods.scored], part.samples))
        reference = study.calibration.values[periods.scored][first_rows(part.samples)]
        figures = figures_of(reference, predicted, target.classes)
        facts["periods"] = figures | {"column": periods.column, "count": periods.count}
        key, sign = ("accuracy", -1) if data.is_classes else ("rmse", 1)
        if sign * figures[key] > sign * facts["cv"][key]:
            rows, outputs = periods.scored, periods.outputs
    basis = data.rows(rows)
    if data.is_classes:
        scores = sample_means(outputs[rows], basis.samples)
        target = replace(
            target, sharpness=fit_sharpness(scores, basis.y[first_rows(basis.samples)])
        )
    else:
        interval = fit_interval(outputs[rows, 0] - basis.y, fitted.distances[rows], basis.samples)
        typical = interval.half_widths(
            np.median(fitted.distances, keepdims=True), np.bincount(data.samples).max(keepdims=True)
        )
        target, facts["interval"] = replace(target, interval=interval), float(typical[0])
        facts["range"] = target.span
    if facts["steps"][-1]["name"] == "auto":
        facts["plain_pls"] = {
            key: value
            for key, value in evaluate(study, "pls").facts.items()
            if key in ("cv", "test")
        }
    facts["settings"] = facts["settings"] | {"period": period}
    facts |= {
        "target_unit": unit,
        "lab_error": study.calibration.spectra.lab_errors.get(target.name),
        "needs": needed_text(result.model),
        "suspects": _suspects(study, target, fitted),
    }
    facts["verdict"] = asdict(judge(facts, target.reference))
    _note_caveats(facts)
    return replace(target, unit=unit, domain=fitted.domain, facts=plain(facts))


def _suspects(study: Study, target: Target, fitted: FittedDomain) -> list[dict[str, str]]:
    data, names = study.data, study.calibration.names
    if data.is_classes:
        by_value = suspects.suspect_labels(data.per_sample(), target.out_of_fold, target.sharpness)
    else:
        by_value = suspects.suspect_values(data.per_sample(), target.out_of_fold[:, 0], names)
    by_value |= suspects.conflicting_copies(data, study.fingerprints, names)
    far = np.flatnonzero(fitted.distances > suspects.SUSPECT_DISTANCE)
    by_spectrum = {
        int(
            data.samples[row]
        ): f"a spectrum of it lies {fitted.distances[row]:.1f} times as far as the limit"
        for row in far[np.argsort(fitted.distances[far])]
    }
    return [
        {"sample": names[sample], "by": by, "reason": reason}
        for by, reasons in (("lab value", by_value), ("spectrum", by_spectrum))
        for sample, reason in sorted(reasons.items())
    ]


def _note_caveats(facts: dict[str, Any]) -> None:
    for step in facts["steps"]:
        if step["caveat"]:
            note(f"Step {step['step']}: {step['caveat']}")
    rest = facts.get("test", {}).get("without_copies")
    if rest:
        name, key = ("accuracy", "accuracy") if "accuracy" in rest else ("RMSEP", "rmse")
        copies = counted(facts["test"]["samples"] - rest["samples"], "test sample")
        note(
            f"The spectra of {copies} are also in the calibration. "
            f"Without them, {name} is {rest[key]:.3g}."
        )
