"""Tests of a calibration on independent samples, as is common in NIR work. Each is at 5%."""

from typing import Any

import numpy as np
from scipy import stats

from overtone.arrays import Floats, Mask
from overtone.assessment.figures import Figures, quantity_figures

LEVEL = 0.05


def quantity_tests(reference: Floats, predicted: Floats, sep: float, samples: int) -> Figures:
    """The figures, with limits. `sep` is the error expected, as measured on `samples` samples."""
    figures, count = quantity_figures(reference, predicted), len(reference)
    scatter = reference - figures["intercept"] - figures["slope"] * predicted
    with np.errstate(divide="ignore", invalid="ignore"):
        bias_error = np.float64(figures["sep"]) / np.sqrt(count)
        slope_error = np.sqrt(scatter @ scatter / (count - 2) / (count * predicted.var()))
        paired_t = figures["bias"] / bias_error
    limits: dict[str, Any] = {
        "bias_limit": stats.t.isf(LEVEL / 2, count - 1) * bias_error,
        "sep_limit": sep * np.sqrt(stats.f.isf(LEVEL, count - 1, samples - 1)),
        "slope_limit": stats.t.isf(LEVEL / 2, count - 2) * slope_error,
        "paired_t": paired_t,
        "paired_t_limit": stats.t.isf(LEVEL / 2, count - 1),
        "paired_p": 2 * stats.t.sf(abs(paired_t), count - 1),
        "rmse_upper": figures["rmse"] * np.sqrt(count / stats.chi2.ppf(LEVEL, count)),
    }
    failed = {
        "bias": abs(figures["bias"]) > limits["bias_limit"],
        "sep": figures["sep"] > limits["sep_limit"],
        "slope": abs(figures["slope"] - 1) > limits["slope_limit"],
    }
    return figures | limits | {"failed": [name for name in failed if failed[name]]}


def coverage_test(covered: Mask) -> Figures:
    """The share of lab values inside their 95% intervals, and the least that chance explains."""
    least = stats.binom.ppf(LEVEL, len(covered), 0.95) / len(covered)
    return {"coverage": float(covered.mean()), "coverage_limit": float(least)}


def accuracy_p(new: Figures, expected: Figures) -> float:
    """Fisher's exact test of whether new samples are classed less well than expected."""
    right = [round(figures["accuracy"] * figures["samples"]) for figures in (new, expected)]
    table = [[hits, f["samples"] - hits] for hits, f in zip(right, (new, expected), strict=True)]
    return float(stats.fisher_exact(table, alternative="less").pvalue)
