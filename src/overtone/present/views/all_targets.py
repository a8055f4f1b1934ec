"""One report on all of a model's targets: a summary, one remedy, and then each target's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from overtone.assessment.acceptance import QuantityTests
from overtone.errors import listed
from overtone.present.blocks import OUTCOMES, Section, Table, Verdict, View
from overtone.present.numbers import number
from overtone.present.views.advice import REMEDY_NAMES, advice_json, advice_section
from overtone.present.views.constituents import whole_verdict
from overtone.present.views.model import titled, use_view
from overtone.present.views.model_json import use_json, verdict_json
from overtone.present.views.monitoring import (
    monitoring_json,
    monitoring_sections,
    monitoring_verdict,
)
from overtone.present.views.validation import (
    validation_json,
    validation_sections,
    validation_verdict,
)
from overtone.runtime.record import Json, plain
from overtone.workflows.all_targets import MonitoredAll, ValidatedAll

_CONTROL = {True: "in control", False: "out of control", None: "inconclusive"}


def _view(
    title: str,
    result: ValidatedAll | MonitoredAll,
    verdict: Verdict,
    verdicts: Mapping[str, Verdict],
    sections: Mapping[str, list[Section]],
    rows: Sequence[Sequence[str]],
) -> View:
    model = result.model
    own = [one for name in sections for one in titled(model, model.target(name), sections[name])]
    advice = advice_section(result, list(result.parts.values()))
    named = [replace(one, text=f"{name}: {one.text}") for name, one in verdicts.items()]
    view = use_view(f"{title} of {listed(model.names)}", verdict, [advice, *own], result)
    return replace(view, verdicts=[verdict, *named], summary=Table(rows, "Summary"))


def _states(result: ValidatedAll) -> dict[str, str]:
    return {
        one.name: "untested"
        if result.outcome(one) is None
        and any(target.name in result.untested for target in result.model.inputs_of(one))
        else OUTCOMES[result.outcome(one)]
        for one in result.model.reported
    }


def _validation_verdict(result: ValidatedAll) -> Verdict:
    verdict = whole_verdict(result.passed, OUTCOMES[result.passed], _states(result))
    if len(result.parts) > 1:
        shared = f"The limits allow for testing {len(result.parts)} constituents at once."
        verdict = replace(verdict, text=f"{verdict.text} {shared}")
    if changed := [name for name, part in result.parts.items() if part.corrected]:
        return replace(verdict, text=f"{verdict.text} The new model corrects {listed(changed)}.")
    return verdict


def all_validations_view(result: ValidatedAll) -> View:
    states, verdicts = _states(result), {}
    rows = [["Constituent", "Samples", "Found", "Expected", "Bias", "Slope", "Verdict", "Remedy"]]
    for name in result.model.names:
        if part := result.parts.get(name):
            tests, evidence = part.tests, part.target.evidence
            if isinstance(tests, QuantityTests):
                figures = [evidence.expected.rmse, tests.bias, tests.slope]
                cells = [f"RMSEP {number(tests.rmse)}", *map(number, figures)]
            else:
                cells = [f"accuracy {tests.score_text}", evidence.basis.score_text, "", ""]
            remedy = REMEDY_NAMES[part.advised]
            if part.corrected:
                remedy = f"corrected; better: {remedy}" if part.advised else "corrected"
            rows.append([name, f"{part.samples:,}", *cells, states[name], remedy])
            verdicts[name] = validation_verdict(part, is_alone=False)
        else:
            rows.append([name, *[""] * 5, states[name], ""])
            verdicts[name] = Verdict(f"Untested. {result.untested[name]}", "inconclusive")
    for one in result.model.derived:
        errors = result.differences(one)
        cells = [f"RMSEP {number(np.sqrt((errors**2).mean()))}", "", number(errors.mean())]
        cells = [f"{len(errors):,}", *cells] if len(errors) else [""] * 4
        rows.append([one.name, *cells, "", states[one.name], "as its inputs"])
    sections = {name: validation_sections(part) for name, part in result.parts.items()}
    return _view("Validation", result, _validation_verdict(result), verdicts, sections, rows)


def _monitoring_verdict(result: MonitoredAll) -> Verdict:
    states = {one.name: _CONTROL[result.outcome(one)] for one in result.model.reported}
    states |= {name: "untested" for name, part in result.parts.items() if part.is_untested}
    return whole_verdict(result.in_control, _CONTROL[result.in_control], states)


def all_monitorings_view(result: MonitoredAll) -> View:
    rows = [["Constituent", "Points", "Lab values", "Alarms", "First alarm", "Verdict", "Remedy"]]
    for name, part in result.parts.items():
        counts = [len(part.table), part.table["reference"].count(), len(part.alarms)]
        first = next((one.date or f"point {one.point}" for one in part.alarms), "")
        state = "untested" if part.is_untested else _CONTROL[part.in_control]
        rows.append([name, *map(str, counts), first, state, REMEDY_NAMES[part.advised]])
    for one in result.model.derived:
        rows.append([one.name, *[""] * 4, _CONTROL[result.outcome(one)], "as its inputs"])
    verdicts = {name: monitoring_verdict(part) for name, part in result.parts.items()}
    sections = {name: monitoring_sections(part) for name, part in result.parts.items()}
    return _view("Monitoring", result, _monitoring_verdict(result), verdicts, sections, rows)


def all_validations_json(result: ValidatedAll) -> Json:
    """`targets` has, for each that was tested, the keys of a run on it alone."""
    found = {
        "targets": [validation_json(part, is_alone=False) for part in result.parts.values()],
        "untested": result.untested,
        "derived": [{"name": d.name, "passed": result.outcome(d)} for d in result.model.derived],
        "corrected": [name for name, part in result.parts.items() if part.corrected],
        "verdict": verdict_json(_validation_verdict(result), passed=result.passed),
        "advice": advice_json(result, list(result.parts.values())),
    }
    return plain(found | use_json(result))


def all_monitorings_json(result: MonitoredAll) -> Json:
    derived = result.model.derived
    found = {
        "targets": list(map(monitoring_json, result.parts.values())),
        "untested": [name for name, part in result.parts.items() if part.is_untested],
        "derived": [{"name": one.name, "in_control": result.outcome(one)} for one in derived],
        "verdict": verdict_json(_monitoring_verdict(result), in_control=result.in_control),
        "advice": advice_json(result, list(result.parts.values())),
    }
    return plain(found | use_json(result))
