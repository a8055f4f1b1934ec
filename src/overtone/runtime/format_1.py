"""A model of file format 1, as a present one. It predicts the same numbers."""

import hashlib
import json
import math
from dataclasses import fields
from typing import Any

import numpy as np

from overtone.arrays import Values
from overtone.data.kin import are_in_runs
from overtone.options.recipe import Recipe
from overtone.runtime.changes import Remeasurement
from overtone.runtime.evidence import (
    AcrossPeriods,
    ClassEvidence,
    Evidence,
    OneClassEvidence,
    QuantityEvidence,
    Suspect,
    Update,
    Yardstick,
)
from overtone.runtime.figures import ClassFigures, ErrorLevel, QuantityFigures
from overtone.runtime.fitting import Account, StepAccount, StepTable
from overtone.runtime.limits import Specification
from overtone.runtime.memory import Memory, value_prints
from overtone.runtime.model import Model, recipe_for
from overtone.runtime.provenance import Ancestor, Provenance
from overtone.runtime.record import Json, decode
from overtone.runtime.target import ClassTarget, OneClassTarget, QuantityTarget, Target

_RENAMED = {"Series": "Composition"}


def from_format_1(tree: Json, arrays: list[Values]) -> Model:
    """Format 1 kept each target's figures and settings in one untyped object, `facts`."""
    made, facts = tree["made"]["facts"], tree["targets"][0]["facts"]["facts"]
    targets = [_target(target, arrays) for target in tree["targets"]]
    fingerprint = hashlib.sha256(json.dumps(tree).encode())
    for array in arrays:
        fingerprint.update(array.tobytes())
    provenance = Provenance(
        date=str(made["date"]),
        versions=dict(made["versions"]),
        files=tuple(made["files"]),
        data_fingerprint=made["data_fingerprint"],
        seed=made["seed"],
        history=tuple(Ancestor(**one) for one in made.get("history", ())),
        first_fingerprint=fingerprint.hexdigest(),
    )
    settings = facts["settings"] | {"seed": facts["settings"]["seed"] or None}
    recipe = recipe_for(Recipe(method=facts["method"], **settings), targets)
    axis, probe = (_decoded(tree[name], arrays) for name in ("axis", "probe"))
    return Model(axis, tree["unit"], tree["signal"], probe, tuple(targets), recipe, provenance)


def _decoded(data: Any, arrays: list[Values]) -> Any:
    """Stages, domains and intervals are as they were, but for where their fields stand."""

    def present(node: Any) -> Any:
        if isinstance(node, list):
            return [present(member) for member in node]
        if not isinstance(node, dict) or node["kind"] == "array":
            return node
        members = {name: present(member) for name, member in node.items() if name != "kind"}
        return {"kind": _RENAMED.get(node["kind"], node["kind"]), "fields": members}

    return decode(present(data), arrays)


def _target(old: Json, arrays: list[Values]) -> Target:
    facts = old["facts"]["facts"]
    shared: Json = {
        "name": old["name"],
        "unit": old["unit"],
        "stages": _decoded(old["stages"], arrays),
        "account": _account(facts),
        "domain": _decoded(old["domain"], arrays),
        "typical_distance": float(facts["typical_distance"]),
        "evidence": _evidence(old, arrays),
    }
    if old["classes"]:
        kind = OneClassTarget if facts["authentic"] else ClassTarget
        return kind(**shared, sharpness=old["sharpness"])
    target = QuantityTarget(
        **shared,
        interval=_decoded(old["interval"], arrays),
        specification=Specification(*old["specification"]),
    )
    # There is no digest, but the interval and the error were each recorded in two ways.
    is_as_recorded = math.isclose(target.error, facts["cv"]["rmse"], rel_tol=1e-6) and (
        "adapted" in facts or math.isclose(target.typical_interval, facts["interval"], rel_tol=1e-6)
    )
    if not is_as_recorded:
        raise ValueError("its figures contradict each other")
    return target


def _account(facts: Json) -> Account:
    tables = [
        StepTable(title, tuple(rows[0]), tuple(tuple(row.values()) for row in rows))
        for title, rows in facts["tables"].items()
    ]
    steps = [StepAccount(**step) for step in facts["steps"]]
    return Account(tuple(steps), tuple(tables), single_band="detection_limit" in facts)


def _evidence(old: Json, arrays: list[Values]) -> Evidence:
    facts = old["facts"]["facts"]
    periods, pls, update, adapted = map(facts.get, ("periods", "plain_pls", "update", "adapted"))
    test, without_copies = _test_figures(facts)
    kind: type[Evidence] = QuantityEvidence
    if old["classes"]:
        kind = OneClassEvidence if facts["authentic"] else ClassEvidence
    reference = _decoded(old["reference"], arrays)
    # It took every name for a sample, so scans under names of their own flattered its figures.
    were_scans_apart = facts["spectra"] < 2 * facts["samples"] and not facts["settings"]["group"]
    return kind(
        is_unsettled=bool(were_scans_apart and not old["classes"] and are_in_runs(reference)),
        reference=reference,
        out_of_fold=_decoded(old["out_of_fold"], arrays),
        memory=Memory(
            _decoded(old["fingerprints"], arrays),
            _decoded(old["sample_prints"], arrays),
            values=value_prints(np.unique(reference)),
        ),
        samples=facts["samples"],
        independent=facts["samples"],
        without_value=tuple(facts["without_value"]),
        excluded=tuple(facts["settings"]["exclude"]),
        folds=facts["folds"],
        group=facts["settings"]["group"],
        calibration=_figures(facts["calibration"]),
        cv=_figures(facts["cv"]),
        test=test,
        test_without_copies=without_copies,
        periods=periods and AcrossPeriods(periods["column"], periods["count"], _figures(periods)),
        yardstick=pls and Yardstick(_figures(pls["cv"]), *_test_figures(pls)),
        update=update
        and Update(
            update["samples"],
            _figures(update.get("old")),
            _figures(update.get("new")),
            update.get("p_value"),
        ),
        suspects=tuple(Suspect(**one) for one in facts["suspects"]),
        lab_error=facts["lab_error"],
        changes=(Remeasurement(_figures(adapted)),) if adapted else (),
    )


def _test_figures(old: Json) -> tuple[Any, Any]:
    return _figures(old.get("test")), _figures(old.get("test", {}).get("without_copies"))


def _figures(old: Json | None) -> Any:
    if old is None:
        return None
    if "confusion" in old:
        return ClassFigures(tuple(old["classes"]), np.array(old["confusion"], dtype=np.intp))
    kind = QuantityFigures if "bias" in old else ErrorLevel
    numbers = {one.name: old[one.name] for one in fields(kind)[1:]}
    return kind(
        int(old["samples"]), **{k: math.nan if v is None else float(v) for k, v in numbers.items()}
    )
