"""What a calibration is good for, judged on its evidence."""

import math
from enum import Enum, auto
from typing import cast

from overtone.data.kin import FEWEST_SAMPLES
from overtone.runtime.evidence import ClassEvidence, Evidence, OneClassEvidence, QuantityEvidence


class Grade(Enum):
    PROCESS_CONTROL = auto()
    QUALITY_CONTROL = auto()
    IDENTIFICATION = auto()
    SCREENING = auto()
    HIGH_OR_LOW = auto()
    UNTRIED = auto()  # a one-class model that accepts its own class, and was shown no other
    INCONCLUSIVE = auto()  # its figures would do, but they prove nothing
    UNUSABLE = auto()

    @property
    def usable(self) -> bool:
        return self not in (Grade.INCONCLUSIVE, Grade.UNUSABLE)


class Doubt(Enum):
    """Why good figures prove nothing."""

    UNSETTLED_SCANS = auto()
    FEW_SAMPLES = auto()
    SCARCE_CLASS = auto()
    ONE_BATCH = auto()


# By the lab values' standard deviation over the error. At 1.4, half their variance is explained.
_LEAST_RATIOS = {
    Grade.PROCESS_CONTROL: 5.0,
    Grade.QUALITY_CONTROL: 3.0,
    Grade.SCREENING: 2.0,
    Grade.HIGH_OR_LOW: 1.4,
}
_LEAST_KAPPA, _ONE_PERCENT_Z = 0.4, 2.326
_FOUND_TO_IDENTIFY, FOUND_TO_SCREEN = 0.9, 0.5  # of every class
_LEAST_ACCEPTED, _LEAST_REJECTED = 0.7, 0.5
FEWEST_TO_JUDGE, _FEWEST_TO_IDENTIFY = 3, 5  # samples of a class


def grade_of(evidence: Evidence) -> Grade:
    grade = _by_figures(evidence)
    return Grade.INCONCLUSIVE if grade.usable and doubts_of(evidence) else grade


def doubts_of(evidence: Evidence) -> list[Doubt]:
    is_classes = isinstance(evidence, ClassEvidence) and not isinstance(evidence, OneClassEvidence)
    doubts = {
        Doubt.UNSETTLED_SCANS: evidence.is_unsettled,
        Doubt.FEW_SAMPLES: evidence.independent < FEWEST_SAMPLES,
        Doubt.SCARCE_CLASS: is_classes
        and scarcest_class(cast(ClassEvidence, evidence))[1] < FEWEST_TO_JUDGE,
        Doubt.ONE_BATCH: evidence.lone_batch is not None and evidence.lone_batch.explains_it,
    }
    return [doubt for doubt, is_raised in doubts.items() if is_raised]


def weakest_class(evidence: ClassEvidence) -> tuple[str, float]:
    """The class that any check finds least often, and how often. A few test samples say little."""
    rates = [
        (label, rate * evidence.agreement)
        for part, figures in evidence.checks.items()
        for (label, rate), count in zip(figures.sensitivity.items(), figures.members, strict=True)
        if count >= (1 if part == "cv" else _FEWEST_TO_IDENTIFY)
    ]
    return min(rates, key=lambda one: one[1])


def scarcest_class(evidence: ClassEvidence) -> tuple[str, int]:
    counts = evidence.class_samples or evidence.cv.members.tolist()
    return min(zip(evidence.classes, counts, strict=True), key=lambda one: one[1])


def beats_chance(evidence: ClassEvidence) -> bool:
    """Every check must get well beyond chance, and cross-validation significantly so."""
    _, z = evidence.cv.kappa()
    is_significant = z * math.sqrt(evidence.independent / evidence.cv.samples) > _ONE_PERCENT_Z
    kappas = [figures.kappa()[0] * evidence.agreement for figures in evidence.checks.values()]
    return is_significant and not any(kappa < _LEAST_KAPPA for kappa in kappas)


def _by_figures(evidence: Evidence) -> Grade:
    if isinstance(evidence, OneClassEvidence):
        return _one_class_grade(evidence)
    if isinstance(evidence, ClassEvidence):
        return _class_grade(evidence)
    assert isinstance(evidence, QuantityEvidence)
    for grade, ratio in _LEAST_RATIOS.items():
        if evidence.spread >= ratio * evidence.typical_error:
            return grade
    return Grade.UNUSABLE


def _class_grade(evidence: ClassEvidence) -> Grade:
    found = weakest_class(evidence)[1]
    if not beats_chance(evidence) or found < FOUND_TO_SCREEN:
        return Grade.UNUSABLE
    is_sure = found >= _FOUND_TO_IDENTIFY and scarcest_class(evidence)[1] >= _FEWEST_TO_IDENTIFY
    return Grade.IDENTIFICATION if is_sure else Grade.SCREENING


def _one_class_grade(evidence: OneClassEvidence) -> Grade:
    """It must accept most authentic samples, and reject most of the others that it was shown."""
    label, share = evidence.authentic, evidence.agreement
    for figures in evidence.checks.values():
        if (
            figures.sensitivity[label] * share < _LEAST_ACCEPTED
            or figures.specificity[label] * share < _LEAST_REJECTED
        ):
            return Grade.UNUSABLE
    return Grade.SCREENING if evidence.others_tried >= _FEWEST_TO_IDENTIFY else Grade.UNTRIED
