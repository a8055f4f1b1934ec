"""The main job: from spectra and lab values to a validated model."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from overtone import resources
from overtone.assessment import suspects
from overtone.assessment.domain import FittedDomain, fit_domain
from overtone.assessment.figures import figures_of
from overtone.assessment.intervals import fit_interval, fit_sharpness
from overtone.assessment.verdict import judge
from overtone.data.spectra import Spectra, as_text, first_rows, sample_means
from overtone.errors import OvertoneError, counted, suggestion
from overtone.files import PathLike
from overtone.methods.building import expanded, with_mean_scans
from overtone.methods.table import DEFAULT, DEFAULT_ONE_CLASS
from overtone.notes import note
from overtone.runtime.model import Model, parse_limit
from overtone.runtime.record import plain
from overtone.runtime.target import Target
from overtone.workflows.calibration import Calibration, Fit
from overtone.workflows.describe import needed_text
from overtone.workflows.evaluation import Evaluation, evaluate, prepare
from overtone.workflows.periods import hold_out_periods
from overtone.workflows.provenance import made_from
from overtone.workflows.scoring import opened
from overtone.workflows.study import Study, TestSpec, plan
from overtone.workflows.update import compared_with, options_like


def calibrate(
    spectra: Spectra,
    target: str | Iterable[str] = (),
    *,
    method: str | None = None,
    test: TestSpec = None,
    group: str | None = None,
    period: str | None = None,
    cv: int | str | None = None,
    classes: bool | None = None,
    authentic: str | None = None,
    exclude: str | Iterable[str] = (),
    mean_scans: bool = False,
    target_unit: str | Iterable[str] | None = None,
    spec: str | Iterable[str] = (),
    like: Model | PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Calibration:
    """Fits a method, and measures its error on samples that no part of it has seen.

    Parameters
    ----------
    target : str or list of str
        The columns of lab values. Each uses every sample that has its value.
    method : str or None
        A chain, such as "snv+savgol(window=11,deriv=1)+sipls". None is "auto".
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
    authentic : str or None
        Makes a one-class model, which learns from this class alone and predicts it or "other".
    exclude : list of str
        Samples to leave out. The model records them.
    mean_scans : bool
        Fit to each sample's mean spectrum.
    target_unit : str, list of str or None
        A label for the results, such as "%": one for all targets, or one for each.
    spec : list of str
        Specification limits, such as "ph>=4.5".
    like : Model, path or None
        Takes from that model every setting not given here, and compares the two on new samples.
    seed : int or None
        The same data and seed give the same model. None is 0.
    jobs : int or None
        Cores to use. None is all. The result does not depend on it, nor on `cluster`.
    cluster : str or None
        The address of a Dask scheduler, whose workers then fit the folds.
    """
    given = dict(locals())
    if like is not None:
        old, inherited = opened(like), options_like(like, spectra)
        own = {key: value for key, value in given.items() if value is not None}
        own = {
            key: value for key, value in own.items() if not isinstance(value, tuple | list) or value
        }
        own["exclude"] = [*inherited["exclude"], *_as_list(exclude)]
        if target:
            inherited |= {"target_unit": None, "spec": ()}
        del own["like"]
        return compared_with(old, calibrate(**inherited | own))
    targets, units, limits, exclude = map(_as_list, (target, target_unit, spec, exclude))
    if authentic and not targets:
        targets = _columns_holding(spectra, authentic)
    if not targets:
        raise OvertoneError(
            f"Name the lab values with --target. {suggestion('', map(str, spectra.table))}"
        )
    if len(units) not in (0, 1, len(targets)):
        raise OvertoneError("Give one --target-unit for all targets, or one for each.")
    options = {key: given[key] for key in ("test", "group", "cv", "classes", "authentic")}
    studies = [plan(spectra, name, exclude=exclude, seed=seed or 0, **options) for name in targets]
    if len({study.target for study in studies}) < len(studies):
        raise OvertoneError("A target is named twice. Name each once.")
    method = (
        expanded(method or DEFAULT_ONE_CLASS, "dd-simca")
        if authentic
        else expanded(method or DEFAULT)
    )
    method = with_mean_scans(method) if mean_scans else method
    for limit in limits:
        spectra.column(parse_limit(limit)[0] or targets[0])
    with resources.using(jobs, cluster):
        calibration = _calibrate(studies, method, period, units or [None])
    return replace(calibration, model=calibration.model.specified(limits))


def _calibrate(
    studies: list[Study], method: str, period: str | None, units: list[str | None]
) -> Calibration:
    for study in studies:
        prepare(study, method)
    spectra = studies[0].calibration.spectra
    domains: dict[bytes, FittedDomain] = {}  # targets with the same samples share one
    fits, finished = [], []
    for study, unit in zip(studies, units * len(studies), strict=False):
        key = study.fingerprints.tobytes()
        domains[key] = domains.get(key) or fit_domain(study.data, study.seed)
        result = evaluate(study, method)
        finished.append(_finish(study, result, domains[key], period, unit))
        fits.append(Fit(study, result.chain, result.predictions, domains[key]))
    probe = np.mean([study.data.X.mean(axis=0) for study in studies], axis=0)
    model = Model(
        spectra.axis, spectra.unit, spectra.signal, probe, tuple(finished), made_from(studies)
    )
    return Calibration(model, tuple(fits))


def _columns_holding(spectra: Spectra, label: str) -> list[str]:
    """The one column that has this label in it, or none if that is in doubt."""
    facts = spectra.table.drop(columns="sample")
    found = [
        name for name in facts if (as_text(facts[name]).str.casefold() == label.casefold()).any()
    ]
    return found if len(found) == 1 else []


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
        "typical_distance": np.median(fitted.distances),
        "needs": needed_text(result.model),
        "suspects": _suspects(study, target, fitted),
    }
    facts["verdict"] = asdict(judge(facts, target.reference))
    _note_caveats(facts)
    return replace(target, unit=unit, domain=fitted.domain, facts=plain(facts))


def _suspects(study: Study, target: Target, fitted: FittedDomain) -> list[dict[str, str]]:
    data, names = study.data, study.calibration.names
    if study.settings["authentic"]:
        by_value = {}
    elif data.is_classes:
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
