"""Tests of a calibration on independent samples, as is common in NIR work."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import stats

from overtone.arrays import LEVEL, Floats, Indices, Mask, Values
from overtone.assessment.figures import class_figures, quantity_figures
from overtone.data.kin import FEWEST_SAMPLES
from overtone.data.spectra import first_rows, sample_means
from overtone.runtime.figures import ClassFigures, ErrorLevel, QuantityFigures

# Of each of a quantity's tests, so that together they fail a sound model one time in twenty.
EACH_LEVEL = 0.01
FEWEST_OF_A_CLASS = 5  # right five times out of five, a class is surely found more often than not
_LEAST_RATE = 0.7


@dataclass(frozen=True, eq=False)
class QuantityTests(QuantityFigures):
    """The figures of new samples, with the limits that chance allows them."""

    bias_limit: float
    sep_limit: float
    slope_limit: float
    paired_t: float
    paired_t_limit: float
    paired_p: float
    slope_p: float
    skill_p: float  # of a correlation this high, if the predictions say nothing of the values
    rmse_upper: float  # with 95% confidence
    coverage: float  # the share of lab values inside their 95% intervals
    coverage_limit: float
    spread: float  # the lab values' standard deviation
    can_show_skill: bool  # they differ by enough, beside the error that is expected

    derived: ClassVar[tuple[str, ...]] = ("failed",)

    @property
    def shows_skill(self) -> bool:
        return self.skill_p < EACH_LEVEL

    @property
    def failed(self) -> list[str]:
        faults = {
            "bias": abs(self.bias) > self.bias_limit,
            "sep": self.sep > self.sep_limit,
            "slope": abs(self.slope - 1) > self.slope_limit,
            "coverage": self.coverage < self.coverage_limit,
            "skill": self.can_show_skill and not self.shows_skill,
        }
        return [name for name, is_found in faults.items() if is_found]


@dataclass(frozen=True, eq=False)
class ClassTests(ClassFigures):
    accuracy_p: float  # of being classed this badly, if the model does as well as expected
    class_samples: dict[str, int]  # independent ones
    class_p: dict[str, float]
    level: float  # of each test

    derived: ClassVar[tuple[str, ...]] = (*ClassFigures.derived, "failed")

    @property
    def failed_classes(self) -> list[str]:
        return [label for label, p_value in self.class_p.items() if p_value < self.level]

    @property
    def unproven_classes(self) -> list[str]:
        """Those with too few samples, or found less often than not."""
        return [
            label
            for label, count in self.class_samples.items()
            if count < FEWEST_OF_A_CLASS or self.sensitivity[label] <= 0.5
        ]

    @property
    def failed(self) -> list[str]:
        faults = {"accuracy": self.accuracy_p < self.level, "classes": self.failed_classes}
        return [name for name, is_found in faults.items() if is_found]


@np.errstate(divide="ignore", invalid="ignore")
def quantity_tests(
    reference: Floats,
    predicted: Floats,
    covered: Mask,
    samples: Indices,
    expected: ErrorLevel,
    targets: int = 1,
) -> QuantityTests:
    """The figures are those of every measurement. In the tests, each sample counts once.

    `targets` that are judged together share the chance of a false failure.
    """
    # The calibration's own luck makes far tails heavier than the tests assume, so equal shares
    # would not be enough. The bias test keeps its share, as that is the commonest fault.
    bias_level, level = EACH_LEVEL / targets, EACH_LEVEL / targets**1.5
    figures, true, guessed = (
        quantity_figures(reference, predicted),
        *(sample_means(own, samples) for own in (reference, predicted)),
    )
    means, count = quantity_figures(true, guessed), len(true)
    scatter = true - means.intercept - means.slope * guessed
    bias_error = np.float64(means.sep) / np.sqrt(count)
    slope_error = np.sqrt(scatter @ scatter / (count - 2) / (count * guessed.var()))
    t_limit, paired_t = stats.t.isf(bias_level / 2, count - 1), figures.bias / bias_error
    return QuantityTests(
        **vars(replace(figures, samples=count)),
        bias_limit=t_limit * bias_error,
        sep_limit=expected.sep * np.sqrt(stats.f.isf(level, count - 1, expected.samples - 1)),
        slope_limit=stats.t.isf(level / 2, count - 2) * slope_error,
        paired_t=paired_t,
        paired_t_limit=t_limit,
        paired_p=2 * stats.t.sf(abs(paired_t), count - 1),
        slope_p=2 * stats.t.sf(abs(figures.slope - 1) / slope_error, count - 2),
        skill_p=stats.t.sf(means.slope / slope_error, count - 2),
        rmse_upper=figures.rmse * np.sqrt(count / stats.chi2.ppf(LEVEL, count)),
        coverage=float(covered.mean()),
        coverage_limit=stats.binom.ppf(level, count, 0.95) / count,
        spread=float(true.std(ddof=1)),
        can_show_skill=count >= FEWEST_SAMPLES and true.std(ddof=1) > 1.4 * expected.sep,
    )


def class_tests(
    reference: Values, predicted: Values, samples: Indices, expected: ClassFigures, targets: int = 1
) -> ClassTests:
    """All together, and each class: against the calibration by Fisher's test, and against 70%."""
    figures = class_figures(reference, predicted, expected.classes)
    labels, right = (
        reference[first_rows(samples)],
        sample_means((reference == predicted) * 1.0, samples),
    )
    before = dict(
        zip(
            expected.classes,
            zip(expected.confusion.diagonal(), expected.members, strict=True),
            strict=True,
        )
    )

    def as_badly(hits: Floats, known_hits: int, known: int) -> float:
        count = round(hits.sum())
        table = [[count, len(hits) - count], [known_hits, known - known_hits]]
        return stats.fisher_exact(table, alternative="less").pvalue

    counts, p_values = {}, {}
    for label in figures.classes:
        hits = right[labels == label]
        counts[label], floor_p = (
            len(hits),
            stats.binom.cdf(round(hits.sum()), len(hits), _LEAST_RATE),
        )
        p_values[label] = min(as_badly(hits, *before.get(label, (0, 0))), floor_p)
    accuracy_p = as_badly(right, expected.right, expected.samples)
    return ClassTests(
        figures.classes,
        figures.confusion,
        accuracy_p,
        counts,
        p_values,
        LEVEL / (len(counts) + 1) / targets,
        unplaced=figures.unplaced,
    )
