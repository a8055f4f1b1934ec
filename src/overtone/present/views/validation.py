"""The view of a validation."""

import math
from collections.abc import Callable, Iterator

from overtone.assessment.acceptance import FEWEST_OF_A_CLASS, ClassTests, QuantityTests
from overtone.errors import counted, each_once, listed
from overtone.present.blocks import OUTCOMES, Section, Table, Verdict, View, detail
from overtone.present.numbers import number, percent
from overtone.present.verdicts import UNSETTLED
from overtone.present.views.advice import REMEDY_REASONS, advice_json, advice_section
from overtone.present.views.constituents import with_reasons
from overtone.present.views.model import use_view
from overtone.present.views.model_json import figures_json, use_json, verdict_json
from overtone.present.views.parts import agreement_figures, confusion_table, suspect_table
from overtone.runtime.record import Json, plain
from overtone.runtime.target import QuantityTarget
from overtone.workflows.validate import ENOUGH_SAMPLES, Validated

_METHOD = (
    "Together, the tests fail a sound model about one time in twenty. They follow common NIR "
    "practice, and no one standard."
)


def validation_view(result: Validated) -> View:
    sections = [advice_section(result, [result]), *validation_sections(result)]
    title = f"Validation of {result.target.name}"
    return use_view(title, validation_verdict(result), sections, result)


def validation_sections(result: Validated) -> list[Section]:
    table, target = result.table, result.target
    flagged = table["flag"] != ""
    parts = {
        name: table[rows]
        for name, rows in (("Samples", ~flagged), ("Flagged", flagged))
        if rows.any()
    }
    flags = [["Sample", "Flag"], *table[flagged][["sample", "flag"]].to_numpy().tolist()]
    return [
        Section("The tests", [*_tables(result), detail(_METHOD)]),
        Section(
            "The samples",
            [] if target.classes else agreement_figures(parts, target.name, target.unit),
        ),
        Section("Suspect samples", [suspect_table(result.suspects)] if result.suspects else []),
        Section("Flagged samples", [Table(flags, is_list=True)] if flagged.any() else []),
    ]


def _tables(result: Validated) -> list[Table]:
    """The figures beside their limits, with and without the flagged samples."""
    tests, tolerance = result.tests, result.tolerance
    parts = {"All samples": tests}
    if result.without_flagged:
        parts["Without flagged"] = result.without_flagged
    if result.without_suspects:
        parts["Without suspects"] = result.without_suspects

    def row(
        label: str, key: str, limit: str = "", show: Callable[[float], str] = number
    ) -> list[str]:
        outcome = "failed" if key in result.failed else "within it"
        cells = [show(one[key]) for one in parts.values()]
        return [label, *cells, limit, outcome if limit else ""]

    counted_as = "Samples" if tests.samples == result.samples else "Measurements"
    rows = [["", *parts, "Limit", "Test"], row(counted_as, "samples", show=str)]
    if isinstance(tests, ClassTests):
        expected = f"as in calibration, {result.target.evidence.basis.score_text}"
        rows.append(row("Accuracy", "accuracy", expected, percent))
        for label, rate in tests.sensitivity.items():
            outcome = "not proven" if label in tests.unproven_classes else "within it"
            cells = [percent(rate), *[""] * (len(parts) - 1), "the same, and 70%"]
            rows.append(
                [f"{label} found", *cells, "failed" if label in tests.failed_classes else outcome]
            )
        return [
            Table(rows),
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


def validation_verdict(result: Validated, is_alone: bool = True) -> Verdict:
    outcome = OUTCOMES[result.passed]
    sentences = [
        *_doubts(result),
        *_faults(result),
        *_scope(result, is_alone),
        *_correction(result),
    ]
    return Verdict(" ".join([f"{outcome.capitalize()}.", *sentences]), outcome)


def _doubts(result: Validated) -> Iterator[str]:
    """What keeps these samples from proving the model."""
    tests, target = result.tests, result.target
    if not target.grade.usable:
        yield f"The calibration of {target.name} is itself not usable, whatever these samples show."
    if used := each_once(result.in_calibration):
        yield (
            f"{counted(len(used), 'sample')} of these ({listed(used, 3)}) had a part in the "
            "model, or in its "
            "correction or transfer, which flatters it. Use other samples, or leave these out "
            "with `--exclude`."
        )
    if result.is_unsettled:
        yield UNSETTLED
    if result.usable_samples < ENOUGH_SAMPLES:
        yield (
            f"There are too few samples: {result.usable_samples}, where {ENOUGH_SAMPLES} are "
            "needed that are independent and not foreign."
        )
    if isinstance(tests, QuantityTests):
        if not (tests.shows_skill or tests.can_show_skill):
            yield (
                "These lab values differ too little to show that the model follows them. Add "
                "high and low ones."
            )
    elif unproven := [
        label for label in tests.unproven_classes if label not in tests.failed_classes
    ]:
        yield (
            f"It is not proven for {listed(_found(tests, label) for label in unproven)}. Each "
            "class needs "
            f"{FEWEST_OF_A_CLASS} samples, of which most are found."
        )


def _found(tests: ClassTests, label: str) -> str:
    count = tests.class_samples[label]
    return (
        f"{label} ({tests.sensitivity[label]:.0%} of {count} found)"
        if count
        else f"{label} (no sample)"
    )


def _faults(result: Validated) -> Iterator[str]:
    tests = result.tests
    if isinstance(tests, ClassTests):
        if "accuracy" in tests.failed:
            yield (
                f"The accuracy test failed: {tests.accuracy:.0%} is significantly less than in "
                "calibration."
            )
        if tests.failed_classes:
            yield (
                "The test of each class failed for "
                f"{listed(_found(tests, c) for c in tests.failed_classes)}."
            )
    else:
        yield from _of_a_quantity(result, tests)
    if result.suspects and (rest := result.without_suspects):
        names = each_once(one.sample for one in result.suspects)
        verdict = "a test still fails" if rest.failed else "no test fails"
        yield (
            f"Check the lab values and spectra of {listed(names)}. Without them the RMSEP is "
            f"{rest.score:.3g}, and {verdict}."
        )
    if result.advised:
        yield REMEDY_REASONS[result.advised]


def _of_a_quantity(result: Validated, tests: QuantityTests) -> Iterator[str]:
    if tolerance := result.tolerance:
        yield (
            f"The RMSEP of {tests.rmse:.3g} is "
            f"{'beyond' if 'rmse' in result.failed else 'within'} the "
            f"tolerance of {tolerance:g}; with 95% confidence it is under {tests.rmse_upper:.3g}."
        )
    faults = {
        "skill": f"the predictions do not follow the lab values (r = {tests.r:.2f})",
        "bias": f"predictions are off by {tests.bias:.3g} on average",
        "slope": f"it is {tests.slope:.3g}, not 1",
        "sep": f"{tests.sep:.3g} is more than the calibration's error explains",
        "coverage": f"only {tests.coverage:.0%} of lab values lie inside their intervals",
    }
    for name in (name for name in faults if name in tests.failed):
        yield f"The {name.replace('sep', 'SEP')} test failed: {faults[name]}."
    if lab_error := result.lab_error:
        own = math.sqrt(max(tests.sep**2 - lab_error**2, 0))
        yield (
            f"The SEP is {tests.sep / lab_error:.2g} times the reference method's own "
            f"error of {lab_error:.3g}, which leaves {own:.3g} to the spectra and model."
        )


def _scope(result: Validated, is_alone: bool) -> Iterator[str]:
    """What was tested, and what was not."""
    name, samples = result.target.name, counted(result.samples, "sample")
    if isinstance(result.target, QuantityTarget):
        (low, high), values = result.target.evidence.span, result.table["reference"]
        yield (
            f"Bias, slope, SEP and intervals were tested on {samples}, with {name} from "
            f"{values.min():.4g} to {values.max():.4g}; the model covers {low:.4g} to {high:.4g}."
        )
    else:
        yield f"The accuracy for {name}, and each class, were tested on {samples}."
    if is_alone and (others := [one for one in result.model.names if one != name]):
        yield f"Not tested here: {listed(others)}."
    if result.excluded:
        yield f"Excluded: {listed(with_reasons(result.excluded, result.excluded), 20)}."
    if result.flagged:
        yield f"The figures include {counted(len(result.flagged), 'flagged sample')}."


def _correction(result: Validated) -> Iterator[str]:
    if correction := result.correction:
        yield (
            f"The correction to {correction.line_text} takes the RMSEP from "
            f"{correction.rmse_before:.3g} to {correction.cv.rmse:.3g}, by cross-validation."
        )
        if result.corrected:
            yield "Validate the corrected model on other samples."
        else:
            yield "That is no real gain, so no corrected model was made."


def validation_json(result: Validated, is_alone: bool = True) -> Json:
    evidence, verdict = result.target.evidence, validation_verdict(result, is_alone)
    expected = plain(evidence.expected)
    if evidence.periods and evidence.basis is evidence.periods.figures and not evidence.changes:
        expected = figures_json(evidence, "periods") | expected
    found = {
        "target": result.target.name,
        "target_unit": result.target.unit,
        **result.tests,
        "samples": result.samples,
        "measurements": len(result.table),
        "failed": result.failed,
        "remedy": result.remedy,
        "advice": advice_json(result, [result]),
        "suspects": result.suspects,
        "expected": expected,
        "flagged": result.flagged,
        "excluded": result.excluded,
        "in_calibration": result.in_calibration,
        "max_error": result.tolerance,
        "lab_error": result.lab_error,
        "verdict": verdict_json(verdict, passed=result.passed),
        **use_json(result),
    }
    if result.without_flagged:
        found["without_flagged"] = result.without_flagged
    if result.without_suspects:
        found["without_suspects"] = result.without_suspects
    if one := result.correction:
        keys = ("kind", "slope", "intercept", "cv", "rmse_before")
        found["correction"] = {key: getattr(one, key) for key in keys} | {
            "saved": bool(result.corrected)
        }
    return plain(found)
