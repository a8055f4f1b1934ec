"""What a calibration is good for, in plain words."""

import math
from typing import cast

from overtone.present.blocks import Verdict
from overtone.runtime.evidence import ClassEvidence, Evidence, OneClassEvidence, QuantityEvidence
from overtone.runtime.grades import Grade, grade_of, weakest_class
from overtone.runtime.target import Target

_GRADES = {
    Grade.PROCESS_CONTROL: "Good for process control and most other uses.",
    Grade.QUALITY_CONTROL: "Good for quality control.",
    Grade.IDENTIFICATION: "Good for identification.",
    Grade.SCREENING: "Good for screening.",
    Grade.HIGH_OR_LOW: "Good only for telling high from low.",
    Grade.UNUSABLE: "Unusable: this calibration is not usable.",
}
_CHECK_THE_DATA = "Check that the lab values belong to these spectra."


def calibration_verdict(name: str, unit: str | None, evidence: Evidence) -> Verdict:
    grade = grade_of(evidence)
    if isinstance(evidence, OneClassEvidence):
        sentences = _of_one_class(evidence)
    elif isinstance(evidence, ClassEvidence):
        sentences = _of_classes(name, evidence, grade)
    else:
        sentences = _of_a_quantity(name, unit, cast(QuantityEvidence, evidence), grade)
    if grade.usable and not (evidence.periods or evidence.group):
        sentences.append("This holds for similar batches only.")
    return Verdict(" ".join([_GRADES[grade], *sentences]), "passed" if grade.usable else "failed")


def target_verdict(target: Target) -> Verdict:
    return calibration_verdict(target.name, target.unit, target.evidence)


def check_name(evidence: Evidence, part: str) -> str:
    """Such as "in cross-validation"."""
    if part == "periods" and evidence.periods:
        return f"with each {evidence.periods.column} held out"
    return "on the test set" if part == "test" else "in cross-validation"


def _of_a_quantity(
    name: str, unit: str | None, evidence: QuantityEvidence, grade: Grade
) -> list[str]:
    (low, high), error, suffix = evidence.span, evidence.typical_error, f" {unit}" if unit else ""
    where = (
        "after its correction or transfer"
        if evidence.changes
        else check_name(evidence, evidence.worst_check)
    )
    measured = (
        f"{name} from {low:.4g} to {high:.4g}{suffix} with a typical "
        f"error of {error:.3g}{suffix} (RMSE {where})"
    )
    if grade.usable:
        return [f"It measures {measured}."]
    skill = "no" if error >= 0.95 * evidence.spread else "too little"
    guessing = f"always guessing the mean ({evidence.spread:.3g}{suffix})"
    return [f"It gives {measured}, which is {skill} skill beyond {guessing}.", _CHECK_THE_DATA]


def _of_classes(name: str, evidence: ClassEvidence, grade: Grade) -> list[str]:
    part = evidence.worst_check
    found = (
        f"It finds the right {name} for {evidence.checks[part].accuracy:.1%} of samples "
        f"({check_name(evidence, part)})"
    )
    if not grade.usable:
        return [f"{found}, which is little or no better than chance.", _CHECK_THE_DATA]
    sentences = [f"{found}."]
    weakest, rate = weakest_class(evidence)
    if rate < 1:
        sentences.append(f"The weakest class is {weakest}, at {rate:.0%}.")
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
    if not any(figures.members[1:].any() for figures in evidence.checks.values()):
        sentences.append("It was tried on no other material, so what it rejects is unknown.")
    return sentences
