"""Tests of a calibration on independent samples, as is common in NIR work. Each is at 5%."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import stats

from overtone.arrays import LEVEL, Floats, Mask
from overtone.assessment.figures import quantity_figures
from overtone.runtime.figures import ClassFigures, ErrorLevel, QuantityFigures


@dataclass(frozen=True, eq=False)
class QuantityTests(QuantityFigures):
    """The figures of new samples, with the limits that chance allows them."""

    bias_limit: float
    sep_limit: float
    slope_limit: float
    paired_t: float
    paired_t_limit: float
    paired_p: float
    rmse_upper: float  # with 95% confidence
    coverage: float  # the share of lab values inside their 95% intervals
    coverage_limit: float

    derived: ClassVar[tuple[str, ...]] = ("failed",)

    @property
    def failed(self) -> list[str]:
        faults = {
            "bias": abs(self.bias) > self.bias_limit,
            "sep": self.sep > self.sep_limit,
            "slope": abs(self.slope - 1) > self.slope_limit,
            "coverage": self.coverage < self.coverage_limit,
        }
        return [name for name, is_found in faults.items() if is_found]


@dataclass(frozen=True, eq=False)
class ClassTests(ClassFigures):
    accuracy_p: float  # of being classed this badly, if the model does as well as expected

    derived: ClassVar[tuple[str, ...]] = (*ClassFigures.derived, "failed")

    @property
    def failed(self) -> list[str]:
        return ["accuracy"] if self.accuracy_p < LEVEL else []


@np.errstate(divide="ignore", invalid="ignore")
def quantity_tests(
    reference: Floats, predicted: Floats, covered: Mask, expected: ErrorLevel
) -> QuantityTests:
    figures, count = quantity_figures(reference, predicted), len(reference)
    scatter = reference - figures.intercept - figures.slope * predicted
    bias_error = np.float64(figures.sep) / np.sqrt(count)
    slope_error = np.sqrt(scatter @ scatter / (count - 2) / (count * predicted.var()))
    t_limit, paired_t = stats.t.isf(LEVEL / 2, count - 1), figures.bias / bias_error
    return QuantityTests(
        **vars(figures),
        bias_limit=t_limit * bias_error,
        sep_limit=expected.sep * np.sqrt(stats.f.isf(LEVEL, count - 1, expected.samples - 1)),
        slope_limit=stats.t.isf(LEVEL / 2, count - 2) * slope_error,
        paired_t=paired_t,
        paired_t_limit=t_limit,
        paired_p=2 * stats.t.sf(abs(paired_t), count - 1),
        rmse_upper=figures.rmse * np.sqrt(count / stats.chi2.ppf(LEVEL, count)),
        coverage=float(covered.mean()),
        coverage_limit=stats.binom.ppf(LEVEL, count, 0.95) / count,
    )


def class_tests(new: ClassFigures, expected: ClassFigures) -> ClassTests:
    """By Fisher's exact test."""
    table = [[figures.right, figures.samples - figures.right] for figures in (new, expected)]
    return ClassTests(
        new.classes, new.confusion, stats.fisher_exact(table, alternative="less").pvalue
    )
