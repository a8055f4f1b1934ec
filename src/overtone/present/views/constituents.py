"""What a model of several constituents shows of them together."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import cast

import numpy as np

from overtone.errors import listed
from overtone.present.blocks import OUTCOMES, Block, Section, Table, Verdict, detail
from overtone.present.numbers import number
from overtone.present.replies import limits_text
from overtone.present.verdicts import grade_name, target_verdict
from overtone.runtime.derived import Derived
from overtone.runtime.model import Model
from overtone.runtime.record import Json, plain
from overtone.runtime.target import QuantityTarget

_DERIVED_TERMS = (
    "A derived value's interval comes from those of its inputs, and allows for the correlation of "
    "their cross-validated errors. It has the flag of its worst input."
)


def _typical(model: Model, one: Derived) -> tuple[float, float]:
    """Its value for the mean lab values, and half the width of that interval."""
    inputs = cast(list[QuantityTarget], model.inputs_of(one))
    means = np.array([[target.evidence.mean for target in inputs]])
    halves = np.array([[target.typical_interval for target in inputs]])
    found = one.answers(means, halves, one.known_shares(inputs))
    return found[""][0], (found["upper"] - found["lower"])[0] / 2


def model_summary(model: Model) -> Table | None:
    """One row for each constituent, if there are several."""
    rows = _summary_rows(model)
    return Table(rows, "Summary") if len(rows) > 2 else None


def constituent_rows(model: Model) -> list[list[str]]:
    """Each one's name, error, limits and verdict."""
    limits = {one.name: limits_text(one.specification) for one in model.reported}
    return [
        [f"{name} ({unit})" if unit else name, error, limits.get(name) or "none", verdict]
        for name, unit, _, _, error, _, verdict in _summary_rows(model)[1:]
    ]


def _summary_rows(model: Model) -> list[list[str]]:
    rows = [["Constituent", "Unit", "Samples", "Range", "Held out", "95% interval", "Verdict"]]
    for target in model.targets:
        evidence = target.evidence
        if isinstance(target, QuantityTarget):
            span = " to ".join(map(number, target.evidence.span))
            error = f"RMSE {number(target.evidence.typical_error)}"
            cells = [span, error, f"± {number(target.typical_interval)}"]
        else:
            right = evidence.checks[evidence.worst_check].score_text
            cells = [f"{len(target.classes)} classes", f"{right} right", ""]
        samples = f"{evidence.samples:,}"
        rows.append([target.name, target.unit or "", samples, *cells, grade_name(target.grade)])
    for one in model.derived:
        verdict = "Its inputs are usable" if model.is_usable(one) else "Unusable, as an input is"
        interval = f"± {number(_typical(model, one)[1])}"
        rows.append([one.name, one.unit or "", "", "", "derived", interval, verdict])
    rows += [[name, *[""] * 5, "Not calibrated"] for name in model.uncalibrated]
    return rows


def model_verdicts(model: Model) -> list[Verdict]:
    absent = model.uncalibrated.items()
    return [
        *map(target_verdict, model.targets),
        *(Verdict(f"Not calibrated: {name}. {reason}", "failed") for name, reason in absent),
    ]


def whole_verdict(outcome: bool | None, word: str, states: Mapping[str, str]) -> Verdict:
    """It names the targets in each state, so that a failure condemns no other."""
    sentences = [f"{word.capitalize()} as a whole."]
    for state in dict.fromkeys(states.values()):
        names = listed((name for name in states if states[name] == state), 100)
        sentences.append(f"{state.capitalize()}: {names}.")
    return Verdict(" ".join(sentences), OUTCOMES[outcome])


def with_reasons(samples: Iterable[str], reasons: Mapping[str, str]) -> list[str]:
    """Excluded samples, each with any reason that was given."""
    return [f"{name} ({reasons[name]})" if reasons.get(name) else name for name in samples]


def derived_section(model: Model) -> Section:
    rows = [["Value", "Typical, with its 95% interval", "Limits", "Formula"]]
    remarks = []
    for one in model.derived:
        value, half = _typical(model, one)
        typical = f"{number(value)} ± {number(half)} {one.unit or ''}".rstrip()
        if np.isnan(value):
            typical = "none: a divisor may be zero"
        rows.append([one.name, typical, listed(one.specification.texts("")), one.formula])
        if bad := [target.name for target in model.inputs_of(one) if not target.grade.usable]:
            remarks.append(f"{one.name} is not usable, since it rests on {listed(bad)}.")
        for (i, first), (j, second) in combinations(enumerate(one.inputs), 2):
            pair = " and ".join(sorted([first, second]))
            if one.samples:
                remarks.append(
                    f"The errors of {pair} have a correlation of "
                    f"{one.correlation[i, j]:.2f}, on {one.samples} samples."
                )
    blocks: list[Block] = [Table(rows), " ".join(dict.fromkeys(remarks)), detail(_DERIVED_TERMS)]
    return Section("Derived values", [one for one in blocks if one] if model.derived else [])


def derived_json(model: Model) -> list[Json]:
    return [
        plain(
            {key: getattr(one, key) for key in ("name", "unit", "formula", "inputs")}
            | {
                "correlation": one.correlation if one.samples else None,
                "interval": _typical(model, one)[1],
                "specification": (one.specification.least, one.specification.most),
                "usable": model.is_usable(one),
            }
        )
        for one in model.derived
    ]
