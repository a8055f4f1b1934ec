"""The view of a validation."""

import math
from collections.abc import Callable, Iterator

from overtone.assessment.acceptance import ClassTests, QuantityTests
from overtone.errors import counted, listed
from overtone.present.blocks import Outcome, Section, Table, Verdict, View, detail
from overtone.present.numbers import number, percent
from overtone.present.views.model import use_view
from overtone.present.views.model_json import figures_json, use_json, verdict_json
from overtone.present.views.parts import agreement_figures, confusion_table
from overtone.runtime.record import Json, plain
from overtone.workflows.validate import ENOUGH_SAMPLES, Validated

_METHOD = "Each test is at the 5% level. They follow common NIR practice, and no one standard."
_AGAIN = "Add these samples and calibrate again with `--like`."


def validation_view(result: Validated) -> View:
    table, target = result.table, result.target
    flagged = table["flag"] != ""
    parts = {
        name: table[rows]
        for name, rows in (("Samples", ~flagged), ("Flagged", flagged))
        if rows.any()
    }
    flags = [["Sample", "Flag"], *table[flagged][["sample", "flag"]].to_numpy().tolist()]
    sections = [
        Section("The tests", [*_tables(result), detail(_METHOD)]),
        Section(
            "The samples",
            [] if target.classes else agreement_figures(parts, target.name, target.unit),
        ),
        Section("Flagged samples", [Table(flags, is_list=True)] if flagged.any() else []),
    ]
    return use_view(f"Validation of {target.name}", validation_verdict(result), sections, result)


def _tables(result: Validated) -> list[Table]:
    """The figures beside their limits, with and without the flagged samples."""
    tests, tolerance = result.tests, result.options.max_error
    parts = {"All samples": tests}
    if result.without_flagged:
        parts["Without flagged"] = result.without_flagged

    def row(
        label: str, key: str, limit: str = "", show: Callable[[float], str] = number
    ) -> list[str]:
        outcome = "failed" if key in result.failed else "passed"
        cells = [show(one[key]) for one in parts.values()]
        return [label, *cells, limit, outcome if limit else ""]

    rows = [["", *parts, "Limit", "Test"], row("Samples", "samples", show=str)]
    if isinstance(tests, ClassTests):
        expected = f"as in calibration, {result.target.evidence.basis.score_text}"
        return [
            Table([*rows, row("Accuracy", "accuracy", expected, percent)]),
            confusion_table("Validation", tests),
        ]
    rows += [
        row("RMSEP", "rmse", number(tolerance) if tolerance else ""),
        row("Bias (predicted − reference)", "bias", f"± {number(tests.bias_limit)}"),
        row("SEP", "sep", number(tests.sep_limit)),
        row("Slope", "slope", f"1 ± {number(tests.slope_limit)}"),
        row("Inside the 95% interval", "coverage", percent(tests.coverage_limit), percent),
        row("Paired t", "paired_t"),
        row("Its p-value", "paired_p"),
        row("R²", "r2"),
        row("RPD", "rpd"),
    ]
    return [Table(rows)]


def validation_verdict(result: Validated) -> Verdict:
    outcome: Outcome = "passed" if result.passed else "inconclusive"
    if result.is_at_fault:
        outcome = "failed"
    return Verdict(" ".join([f"{outcome.capitalize()}.", *_sentences(result)]), outcome)


def _sentences(result: Validated) -> Iterator[str]:
    tests = result.tests
    if used := result.in_calibration:
        yield (
            f"{counted(len(used), 'sample')} of these ({listed(used, 3)}) had been used in "
            "calibration, which flatters the model. Validate on independent samples."
        )
    if tests.samples < ENOUGH_SAMPLES:
        yield f"There are too few samples: {tests.samples}, where {ENOUGH_SAMPLES} are needed."
    if isinstance(tests, QuantityTests):
        yield from _of_a_quantity(result, tests)
    elif tests.failed:
        yield (
            f"The accuracy test failed: {tests.accuracy:.0%} is significantly less than in "
            f"calibration. {_AGAIN}"
        )
    if not result.failed:
        yield f"No test found a fault in {result.target.name} on {tests.samples} samples."
    if result.flagged:
        yield f"The figures include {counted(len(result.flagged), 'flagged sample')}."
    if correction := result.correction:
        yield (
            f"The correction takes the RMSEP from {correction.rmse_before:.3g} to "
            f"{correction.cv.rmse:.3g}, by cross-validation."
        )
        if correction.cv.rmse >= correction.rmse_before:
            yield "That is no gain: keep the original model."


def _of_a_quantity(result: Validated, tests: QuantityTests) -> Iterator[str]:
    if tolerance := result.options.max_error:
        yield (
            f"The RMSEP of {tests.rmse:.3g} is {'beyond' if result.is_at_fault else 'within'} the "
            f"tolerance of {tolerance:g}; with 95% confidence it is under {tests.rmse_upper:.3g}."
        )
    if "bias" in tests.failed:
        yield (
            f"The bias test failed: predictions are off by {tests.bias:.3g} on average. Check the "
            "instrument and the reference method, then consider `--correct bias`."
        )
    if "slope" in tests.failed:
        yield f"The slope test failed: it is {tests.slope:.3g}, not 1. Consider `--correct slope`."
    if "sep" in tests.failed:
        yield (
            f"The SEP test failed: {tests.sep:.3g} is more than the calibration's error explains. "
            f"{_AGAIN}"
        )
    if "coverage" in tests.failed:
        yield (
            f"The interval test failed: only {tests.coverage:.0%} of lab values lie inside theirs."
        )
    if lab_error := result.lab_error:
        own = math.sqrt(max(tests.sep**2 - lab_error**2, 0))
        yield (
            f"The SEP is {tests.sep / lab_error:.2g} times the reference method's own "
            f"error of {lab_error:.3g}, which leaves {own:.3g} to the spectra and model."
        )


def validation_json(result: Validated) -> Json:
    evidence, verdict = result.target.evidence, validation_verdict(result)
    found = {
        "target": result.target.name,
        "target_unit": result.target.unit,
        **result.tests,
        "failed": result.failed,
        "expected": figures_json(evidence, evidence.expected),
        "flagged": result.flagged,
        "in_calibration": result.in_calibration,
        "max_error": result.options.max_error,
        "lab_error": result.lab_error,
        "verdict": verdict_json(verdict, passed=result.passed),
        **use_json(result),
    }
    if result.without_flagged:
        found["without_flagged"] = result.without_flagged
    if result.correction:
        found["correction"] = result.correction
    return plain(found)
