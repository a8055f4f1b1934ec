"""All that a calibration will fit. What cannot run is refused here, before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from overtone.data.lab_units import fits_unit
from overtone.data.lab_values import stated_unit
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, TooLittleError, each_once, listed
from overtone.methods.building import expanded, with_mean_scans
from overtone.notes import note
from overtone.options.base import apart, is_nothing
from overtone.options.recipe import Recipe
from overtone.options.supplied import reworded
from overtone.runtime.derived import Derived
from overtone.runtime.limits import Specification, specifications
from overtone.runtime.model import Model
from overtone.runtime.scopes import for_target, method_of
from overtone.runtime.target import Target
from overtone.workflows.deriving import derived_values, with_limits
from overtone.workflows.evaluation import prepare
from overtone.workflows.recent import with_old_headers, with_old_values, with_recent
from overtone.workflows.study import Study, no_target, plan
from overtone.workflows.update import limits_after, namesake


@dataclass(frozen=True)
class TargetPlan:
    study: Study
    method: str  # written out
    unit: str | None
    limit: Specification


@dataclass(frozen=True)
class CalibrationPlan:
    recipe: Recipe  # with its methods written out, and its names as the data spell them
    targets: list[TargetPlan]
    derived: list[Derived]
    uncalibrated: dict[str, str]  # the reason for each value that the data cannot give


def plan_calibration(spectra: Spectra, recipe: Recipe, old: Model | None) -> CalibrationPlan:
    spectra = with_old_values(old, with_old_headers(old, spectra)) if old else spectra
    asked = recipe.target or _columns_holding(spectra, recipe.authentic)
    names = [str(spectra.column(name).name) for name in asked]
    if not names:
        raise no_target(spectra)
    if len(set(names)) < len(names):
        raise OvertoneError("A target is named twice. Name each once.")
    for column in (recipe.period, recipe.instrument):
        if column and not is_nothing(column):
            spectra.column(column)
    recipe = replace(recipe, target=names)
    methods = {name: _method(recipe, name) for name in names}
    given_errors = {name: for_target(recipe, name, names).lab_error for name in names}
    lab_errors = {name: float(str(error)) for name, error in given_errors.items() if error}
    studies, uncalibrated = _studies(
        replace(spectra, lab_errors=spectra.lab_errors | lab_errors), recipe
    )
    studies = [with_recent(one, namesake(old, one.target), recipe.instrument) for one in studies]
    for study in studies:
        prepare(study, methods[study.target])
    labels = dict(zip(names, _labels(recipe.target_unit, len(names)), strict=True))
    units = {s.target: _unit(s, labels[s.target], namesake(old, s.target)) for s in studies}
    classes = dict.fromkeys(names, ()) | {study.target: study.classes for study in studies}
    formulas = derived_values(recipe.derive, {n: bool(c) for n, c in classes.items()}, old)
    given = specifications(recipe.spec, classes | {one.name: () for one in formulas})
    derived, targets = [], []
    for one in formulas:
        if lacking := [name for name in one.inputs if name in uncalibrated]:
            uncalibrated[one.name] = f"Its formula needs {listed(lacking)}."
        else:
            derived.append(with_limits(one, given.get(one.name), old, units))
    for name, reason in uncalibrated.items():
        note(f"The model has no {name}. {reason}")
    planned = {*names, *(one.name for one in formulas)}
    if old and (absent := [name for name in old.uncalibrated if name not in planned]):
        note(f"The old model could not calibrate {listed(absent)}. To try again, ask for it anew.")
    for study in studies:
        name = study.target
        limit = limits_after(namesake(old, name), units[name], given.get(name), study.classes)
        targets.append(TargetPlan(study, methods[name], units[name], limit))
    recipe = replace(recipe, method=_recorded(recipe, methods), **vars(studies[0].design))
    return CalibrationPlan(recipe, targets, derived, uncalibrated)


def _studies(spectra: Spectra, recipe: Recipe) -> tuple[list[Study], dict[str, str]]:
    """A target whose lab values are too few, or all alike, does not stop the others."""
    studies, reasons = [], {}
    for name in recipe.target:
        try:
            studies.append(plan(spectra, name, recipe))
        except TooLittleError as error:
            reasons[name] = str(error)
    if not studies:
        raise OvertoneError("\n".join(each_once(reasons.values())))
    return studies, reasons


def _method(recipe: Recipe, name: str) -> str:
    method = expanded(method_of(recipe, name), one_class=bool(recipe.authentic))
    return with_mean_scans(method) if recipe.mean_scans else method


def _recorded(recipe: Recipe, methods: dict[str, str]) -> list[str]:
    """The method for all, and that of each target which has another."""
    usual = _method(recipe, "") if len(methods) > 1 else next(iter(methods.values()))
    own = [reworded(one, f"{name}:{one}") for name, one in methods.items() if one != usual]
    return [usual, *own] if len(own) < len(methods) else own


def _columns_holding(spectra: Spectra, label: str | None) -> list[str]:
    """The one column that has this label in it, or none if that is in doubt."""
    if not label:
        return []
    facts = spectra.table.drop(columns="sample")
    found = [
        name for name in facts if (as_text(facts[name]).str.casefold() == label.casefold()).any()
    ]
    return found if len(found) == 1 else []


def _labels(given: Sequence[str], count: int) -> list[str]:
    labels = apart(given) or [""]
    if len(labels) not in (1, count):
        raise OvertoneError("Give one `--target-unit` for all targets, or one for each.")
    return labels * (count // len(labels))


def _unit(study: Study, label: str, before: Target | None) -> str | None:
    """The one that is given, or else the lab sheet's, or else the old model's."""
    found = (stated_unit(spectra, study.target) for spectra in study.inputs if not study.classes)
    stated = list(filter(None, found))
    if stated and not fits_unit(stated[0], stated[-1]):
        raise OvertoneError(
            f"{study.target} is in {stated[0]} for the calibration, and in {stated[-1]} for the "
            "test set. Convert one of them."
        )
    if is_nothing(label):
        return None
    if label and stated and not fits_unit(label, stated[0]):
        raise OvertoneError(
            f"The data give {study.target} in {stated[0]}, and `--target-unit` says {label}. It "
            "converts nothing: leave it out, or mend the data."
        )
    unit = label or (before.unit if before else None)
    return stated[0] if stated and not (unit and fits_unit(unit, stated[0])) else unit
