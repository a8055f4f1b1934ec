"""What a calibration is good for, in plain words."""

import math
import re
from typing import cast

from overtone.data.kin import FEWEST_SAMPLES
from overtone.errors import counted, listed
from overtone.present.blocks import Outcome, Verdict
from overtone.runtime.disturbances import GAIN, SHIFT_NM
from overtone.runtime.evidence import (
    ClassEvidence,
    Evidence,
    LoneBatch,
    OneClassEvidence,
    QuantityEvidence,
    Robustness,
    Swelling,
)
from overtone.runtime.grades import (
    FEWEST_TO_JUDGE,
    FOUND_TO_SCREEN,
    Doubt,
    Grade,
    beats_chance,
    doubts_of,
    grade_of,
    scarcest_class,
    weakest_class,
)
from overtone.runtime.target import Target

_GRADES = {
    Grade.PROCESS_CONTROL: "Good for process control and most other uses.",
    Grade.QUALITY_CONTROL: "Good for quality control.",
    Grade.IDENTIFICATION: "Good for identification.",
    Grade.SCREENING: "Good for screening.",
    Grade.HIGH_OR_LOW: "Good only for telling high from low.",
    Grade.UNTRIED: "Inconclusive.",
    Grade.INCONCLUSIVE: "Inconclusive: this calibration is not usable as it stands.",
    Grade.UNUSABLE: "Unusable: this calibration is not usable.",
}
UNSETTLED = (
    "Some rows seem to be repeat scans, and neither the names nor the lab values say which. Give "
    "the scans of each sample one name or, if every row is a sample, give `--samples by-name`."
)
_GROSS_ERRORS = (
    "A few gross errors swell an RMSE, but not the 95% interval, which is that of an ordinary "
    "sample: check their lab values and spectra."
)
_CHECK_THE_DATA = "Check that the lab values belong to these spectra."


def calibration_verdict(name: str, unit: str | None, evidence: Evidence) -> Verdict:
    grade = grade_of(evidence)
    if isinstance(evidence, OneClassEvidence):
        sentences = _of_one_class(evidence)
    elif isinstance(evidence, ClassEvidence):
        sentences = _of_classes(name, evidence)
    else:
        sentences = _of_a_quantity(name, unit, cast(QuantityEvidence, evidence), grade)
    if grade.usable:
        sentences += _of_weak_points(unit, evidence)
    is_tried_across = evidence.periods and evidence.periods.figures.samples >= FEWEST_SAMPLES
    if grade.usable and not (is_tried_across or evidence.group):
        sentences.append("This holds for similar batches only.")
    reasons = (
        [_doubt_text(doubt, evidence) for doubt in doubts_of(evidence)]
        if grade is Grade.INCONCLUSIVE
        else []
    )
    if (lone := evidence.lone_batch) and not lone.explains_it:
        sentences.append(f"{_lone_text(lone)} Confirm it on other days.")
    outcome: Outcome = "failed" if grade is Grade.UNUSABLE else "passed"
    if grade in (Grade.UNTRIED, Grade.INCONCLUSIVE):
        outcome = "inconclusive"
    return Verdict(" ".join([_GRADES[grade], *reasons, *sentences]), outcome)


def grade_name(grade: Grade) -> str:
    """For a table."""
    return re.split(r"[.:]| and ", _GRADES[grade])[0]


def moves_by_cause(robustness: Robustness) -> dict[str, float]:
    """How far predictions move, by the name of the disturbance."""
    moves = {
        f"a wavelength shift of {SHIFT_NM:g} nm": robustness.shift,
        f"a gain of {GAIN:.0%}": robustness.gain,
        f"an offset of {robustness.offset_size:.2g}": robustness.offset,
        f"added noise of {robustness.noise_size:.2g}": robustness.noise,
    }
    return {cause: move for cause, move in moves.items() if move is not None}


def _of_weak_points(unit: str | None, evidence: Evidence) -> list[str]:
    if not evidence.robustness:
        return []
    error, suffix = evidence.checks[evidence.worst_check].rmse, f" {unit}" if unit else ""
    moves = moves_by_cause(evidence.robustness).items()
    large = [f"by {move:.2g}{suffix} for {cause}" for cause, move in moves if move > error]
    if not large:
        return []
    return [
        f"Keep the instrument steady: results move {' and '.join(large)}, more than that error."
    ]


def _doubt_text(doubt: Doubt, evidence: Evidence) -> str:
    if doubt is Doubt.UNSETTLED_SCANS:
        return UNSETTLED
    if doubt is Doubt.FEW_SAMPLES:
        return (
            f"Only {counted(evidence.independent, 'sample')} can be taken as independent, where "
            f"{FEWEST_SAMPLES} are needed. Add samples, or see the note on scans."
        )
    if doubt is Doubt.SCARCE_CLASS:
        label, count = scarcest_class(cast(ClassEvidence, evidence))
        return (
            f"The class {label} has only {counted(count, 'sample')}. Give it {FEWEST_TO_JUDGE} "
            "at least."
        )
    lone = cast(LoneBatch, evidence.lone_batch)
    return f"{_lone_text(lone)} Add samples of that class from another {lone.column}."


def _lone_text(lone: LoneBatch) -> str:
    return (
        f"Every sample of {lone.label} is from one {lone.column}, which holds no other "
        "class, so the "
        f"class cannot be told from its {lone.column}."
    )


def swelling_text(evidence: Evidence, swelling: Swelling) -> str:
    return (
        f"Without {counted(len(swelling.samples), 'suspect sample')} "
        f"({listed(swelling.samples)}), the "
        f"RMSE {check_name(evidence, swelling.part)} is {swelling.without.rmse:.3g}."
    )


def target_verdict(target: Target) -> Verdict:
    return calibration_verdict(target.name, target.unit, target.evidence)


def check_name(evidence: Evidence, part: str) -> str:
    """Such as "in cross-validation"."""
    if part == "periods" and evidence.periods:
        return f"with each {evidence.periods.column} held out"
    if part == "recent":
        return "on the new samples, held out"
    if part == "instrument" and (each := evidence.instruments):
        return f"on {each.names[each.weakest or 0]}, its weakest {each.column}"
    return "on the test set" if part == "test" else "in cross-validation"


def _of_a_quantity(
    name: str, unit: str | None, evidence: QuantityEvidence, grade: Grade
) -> list[str]:
    (low, high), error, suffix = evidence.span, evidence.typical_error, f" {unit}" if unit else ""
    where = f"RMSE {check_name(evidence, evidence.worst_check)}"
    if evidence.changes:
        is_floor = error == evidence.least_error
        where = (
            "SECV, which no correction lowers"
            if is_floor
            else "RMSE after its correction or transfer"
        )
    measured = (
        f"{name} from {low:.4g} to {high:.4g}{suffix} with a typical "
        f"error of {error:.3g}{suffix} ({where})"
    )
    causes = []
    for one in evidence.swellings:
        if (
            one.part == evidence.worst_check
            and one.without.rmse < 0.75 * error
            and not evidence.changes
        ):
            causes += [swelling_text(evidence, one), _GROSS_ERRORS]
    if grade is not Grade.UNUSABLE:
        return [f"It measures {measured}.", *causes]
    skill = "no" if error >= 0.95 * evidence.spread else "too little"
    guessing = f"always guessing the mean ({evidence.spread:.3g}{suffix})"
    advice = "Check the transfer or correction." if evidence.changes else _CHECK_THE_DATA
    if odd := [one.sample for one in evidence.suspects if one.by == "spectrum"]:
        advice += f" The spectra of {listed(odd)} are unlike the rest: try `--exclude`."
    return [
        f"It gives {measured}, which is {skill} skill beyond {guessing}.",
        *(causes or [advice]),
    ]


def _of_classes(name: str, evidence: ClassEvidence) -> list[str]:
    part = evidence.worst_check
    found = (
        f"It finds the right {name} for {evidence.checks[part].accuracy:.1%} of samples "
        f"({check_name(evidence, part)})"
    )
    if evidence.agreement < 1:
        found += f", and its transfer changes the class of {1 - evidence.agreement:.0%} of samples"
    weakest, rate = weakest_class(evidence)
    sentences = [
        f"{found}."
        if beats_chance(evidence)
        else f"{found}, which is little or no better than chance."
    ]
    if rate < 1:
        sentences.append(f"The weakest class is {weakest}, at {rate:.0%}.")
    if not beats_chance(evidence):
        sentences.append(_CHECK_THE_DATA)
    elif rate < FOUND_TO_SCREEN:
        sentences.append(
            "A class that is missed more often than found needs more samples, or another method."
        )
    return sentences


def _of_one_class(evidence: OneClassEvidence) -> list[str]:
    sentences, label = [], evidence.authentic
    for part, figures in evidence.checks.items():
        rates, where = [], check_name(evidence, part)
        if math.isfinite(accepted := figures.sensitivity[label]):
            rates.append(f"accepts {accepted:.0%} of {label} samples (sensitivity)")
        if math.isfinite(rejected := figures.specificity[label]):
            rates.append(f"rejects {rejected:.0%} of others (specificity)")
        sentences.append(f"{where[0].upper()}{where[1:]} it {' and '.join(rates)}.")
    if evidence.agreement < 1:
        sentences.append(
            f"Its transfer changes the answer for {1 - evidence.agreement:.0%} of samples."
        )
    if grade_of(evidence) is Grade.UNTRIED:
        sentences.append(
            f"It was tried on {counted(evidence.others_tried, 'sample')} of other material, so "
            "what it "
            "rejects is unknown. Test it on such samples before you rely on it."
        )
    return sentences
