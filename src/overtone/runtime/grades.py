"""What a calibration is good for, judged on its evidence."""

import math
from enum import Enum, auto

from overtone.runtime.evidence import ClassEvidence, Evidence, OneClassEvidence, QuantityEvidence


class Grade(Enum):
    PROCESS_CONTROL = auto()
    QUALITY_CONTROL = auto()
    IDENTIFICATION = auto()
    SCREENING = auto()
    HIGH_OR_LOW = auto()
    UNUSABLE = auto()

    @property
    def usable(self) -> bool:
        return self is not Grade.UNUSABLE


# By the lab values' standard deviation over the error. At 1.4, half their variance is explained.
_LEAST_RATIOS = {
    Grade.PROCESS_CONTROL: 5.0,
    Grade.QUALITY_CONTROL: 3.0,
    Grade.SCREENING: 2.0,
    Grade.HIGH_OR_LOW: 1.4,
}
_LEAST_KAPPA, _ONE_PERCENT_Z = 0.4, 2.326
_FOUND_TO_IDENTIFY = 0.9  # of every class
_LEAST_ACCEPTED, _LEAST_REJECTED = 0.7, 0.5


def grade_of(evidence: Evidence) -> Grade:
    if isinstance(evidence, OneClassEvidence):
        return _one_class_grade(evidence)
    if isinstance(evidence, ClassEvidence):
        return _class_grade(evidence)
    assert isinstance(evidence, QuantityEvidence)
    for grade, ratio in _LEAST_RATIOS.items():
        if evidence.spread >= ratio * evidence.typical_error:
            return grade
    return Grade.UNUSABLE


def weakest_class(evidence: ClassEvidence) -> tuple[str, float]:
    """The class that the worst check finds least often, and how often."""
    rates = evidence.checks[evidence.worst_check].sensitivity
    return min((one for one in rates.items() if math.isfinite(one[1])), key=lambda one: one[1])


def _class_grade(evidence: ClassEvidence) -> Grade:
    """Usable if every check gets well beyond chance, and cross-validation significantly so."""
    is_significant = evidence.cv.kappa()[1] > _ONE_PERCENT_Z
    if not is_significant or any(f.kappa()[0] < _LEAST_KAPPA for f in evidence.checks.values()):
        return Grade.UNUSABLE
    return (
        Grade.IDENTIFICATION
        if weakest_class(evidence)[1] >= _FOUND_TO_IDENTIFY
        else Grade.SCREENING
    )


def _one_class_grade(evidence: OneClassEvidence) -> Grade:
    """Usable if it accepts most authentic samples, and rejects most of any others it was shown."""
    label = evidence.authentic
    for figures in evidence.checks.values():
        if (
            figures.sensitivity[label] < _LEAST_ACCEPTED
            or figures.specificity[label] < _LEAST_REJECTED
        ):
            return Grade.UNUSABLE
    return Grade.SCREENING
