"""A model as the data that `--json` prints. Programs rely on these keys."""

from overtone.options.base import values_of
from overtone.options.recipe import Design
from overtone.present.blocks import Verdict
from overtone.present.verdicts import calibration_verdict
from overtone.present.views.constituents import derived_json
from overtone.present.views.model import needed_text, update_text
from overtone.runtime.evidence import Evidence, QuantityEvidence, SampleSet, Yardstick
from overtone.runtime.fitting import Account
from overtone.runtime.grades import grade_of
from overtone.runtime.model import Model
from overtone.runtime.record import Json, plain
from overtone.runtime.target import QuantityTarget, Target
from overtone.spelling import spelled
from overtone.workflows.scoring import ModelUse


def calibration_json(model: Model) -> Json:
    """Several targets are listed under `targets`."""
    found = _constituents(model)
    if len(model.targets) == 1 and not model.uncalibrated:
        return found["targets"][0] | {"derived": found["derived"]}
    method = "; ".join(values_of(model.recipe.method))
    return {"method": method, "verdict": {"usable": model.is_all_usable}, **found}


def model_json(model: Model) -> Json:
    return _constituents(model) | {"made": plain(model.made), "fingerprint": model.fingerprint}


def _constituents(model: Model) -> Json:
    return {
        "targets": [_target(model, target) for target in model.targets],
        "derived": derived_json(model),
        "uncalibrated": model.uncalibrated,
    }


def _target(model: Model, target: Target) -> Json:
    evidence = target.evidence
    found = trial_json(target.name, target.unit, model.recipe, target.account, evidence)
    found |= {
        "method": model.method(target),
        "exclusion_reasons": evidence.reasons,
        "target_unit": target.unit,
        "lab_error": evidence.lab_error,
        "learning_curve": evidence.learning,
        "typical_distance": target.typical_distance,
        "repeatability": target.repeatability or None,
        "needs": needed_text(model, target),
        "suspects": evidence.suspects,
        "notes": model.made.notes,
    }
    if isinstance(target, QuantityTarget):
        found |= {"interval": target.typical_interval, "range": target.evidence.span}
        found["robustness"] = evidence.robustness
        if evidence.changes:
            found["adapted"] = evidence.expected
    if evidence.yardstick:
        pls = evidence.yardstick
        found["plain_pls"] = {"cv": pls.cv} | ({"test": _test(pls)} if pls.test else {})
    if each := evidence.instruments:
        found["instruments"] = dict(zip(each.names, each.figures, strict=True))
    if evidence.recent:
        found["levelled"] = {"samples": evidence.recent.samples, "offset": evidence.recent.offset}
    if evidence.update:
        found["update"] = _known(evidence.update) | {
            "text": spelled(update_text(evidence, evidence.update))
        }
    return plain(found)


def trial_json(
    name: str, unit: str | None, design: Design, account: Account, evidence: Evidence
) -> Json:
    verdict = calibration_verdict(name, unit, evidence)
    found = {
        "target": name,
        "authentic": design.authentic,
        "steps": account.steps,
        "samples": evidence.samples,
        "independent_samples": evidence.independent,
        "spectra": len(evidence.memory.spectra),
        "without_value": evidence.without_value,
        "folds": evidence.folds,
        "settings": plain(design) | {"seed": design.seed or 0, "exclude": evidence.excluded},
        **{str(part): figures_json(evidence, part) for part in evidence.parts},
        "tables": {
            table.title: [dict(zip(table.headings, row, strict=True)) for row in table.rows]
            for table in account.tables
        },
        "verdict": verdict_json(verdict, usable=grade_of(evidence).usable),
    }
    if account.single_band and isinstance(evidence, QuantityEvidence):
        found["detection_limit"] = evidence.detection_limit
    return found


def figures_json(evidence: Evidence, part: SampleSet) -> Json:
    """With what else belongs to the periods, or to the test set."""
    found = _test(evidence) if part == "test" else plain(evidence.parts[part])
    if evidence.periods and part == "periods":
        found |= {"column": evidence.periods.column, "count": evidence.periods.count}
    for swelling in evidence.swellings:
        if swelling.part == part:
            found["without_suspects"] = swelling.without
    return found


def _test(of: Evidence | Yardstick) -> Json:
    rest = of.test_without_copies
    return plain(of.test) | ({"without_copies": rest} if rest else {})


def verdict_json(verdict: Verdict, **answers: bool | None) -> Json:
    return {**answers, "outcome": verdict.outcome, "text": spelled(verdict.text)}


def _known(record: object) -> Json:
    return {key: value for key, value in plain(record).items() if value is not None}


def use_json(use: ModelUse) -> Json:
    return {"model": use.model.fingerprint, "made": use.made, "notes": use.made.notes}
