"""Proving a model on samples that it has never seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.assessment import acceptance
from overtone.assessment.figures import figures_of, quantity_figures
from overtone.assessment.intervals import fit_interval
from overtone.data.spectra import Spectra
from overtone.data.training import fingerprints, sample_prints
from overtone.errors import OvertoneError, counted, listed
from overtone.files import PathLike
from overtone.notes import note
from overtone.options.rules import positive
from overtone.report import Report, Reported
from overtone.runtime.model import Model
from overtone.runtime.operations import Affine
from overtone.runtime.record import plain
from overtone.runtime.target import Stage, Target
from overtone.workflows.describe import Rows, aligned, confusion_rows, number, percent, wrapped
from overtone.workflows.reports.upkeep import validation_report
from overtone.workflows.scoring import descendant, expected_figures, opened, scored

FEWEST_SAMPLES, ENOUGH_SAMPLES = 3, 20
_REMEDIES = {
    "bias": "The bias test failed: predictions are off by {bias:.3g} on average. Check the "
    "instrument and the reference method, then consider --correct bias.",
    "slope": "The slope test failed: it is {slope:.3g}, not 1. Consider --correct slope or, "
    "better, calibrate again with samples like these.",
    "sep": "The SEP test failed: {sep:.3g} is more than the calibration's error explains. No "
    "correction mends that: add these samples and calibrate again with --like.",
    "coverage": "The interval test failed: only {coverage:.0%} of lab values lie inside theirs.",
    "accuracy": "The accuracy test failed: {accuracy:.0%} is significantly less than in "
    "calibration. Add these samples and calibrate again with --like.",
}


@dataclass(frozen=True, repr=False)
class Validation(Reported):
    """The result of `validate`.

    Attributes
    ----------
    table : DataFrame
        Each sample's `reference`, `predicted`, interval and flag.
    corrected : Model or None
        The new model, if a correction was asked for.
    """

    facts: dict[str, Any]
    table: pd.DataFrame
    model: Model
    corrected: Model | None

    def to_dict(self) -> dict[str, Any]:
        """What `validate --json` prints."""
        return self.facts

    def tables(self) -> list[Rows]:
        """The figures beside their limits, with and without the flagged samples."""
        facts = self.facts
        parts = {"All samples": facts}
        if "without_flagged" in facts:
            parts["Without flagged"] = facts["without_flagged"]

        def row(label: str, key: str, limit: str = "", show: Any = number) -> list[str]:
            result = "failed" if key in facts["failed"] else "passed" if limit else ""
            return [label, *(show(part[key]) for part in parts.values()), limit, result]

        rows = [["", *parts, "Limit", "Test"], row("Samples", "samples", show=str)]
        if "accuracy" in facts:
            rows.append(
                row(
                    "Accuracy",
                    "accuracy",
                    f"as in calibration, {percent(facts['expected']['accuracy'])}",
                    percent,
                )
            )
            return [rows, confusion_rows("Validation", facts)]
        rows += [
            row("RMSEP", "rmse", number(facts["max_error"]) if facts["max_error"] else ""),
            row("Bias (predicted − reference)", "bias", f"± {number(facts['bias_limit'])}"),
            row("SEP", "sep", number(facts["sep_limit"])),
            row("Slope", "slope", f"1 ± {number(facts['slope_limit'])}"),
            row("Inside the 95% interval", "coverage", percent(facts["coverage_limit"]), percent),
            row("Paired t", "paired_t"),
            row("Its p-value", "paired_p"),
            row("R²", "r2"),
            row("RPD", "rpd"),
        ]
        return [rows]

    def report(self) -> Report:
        return validation_report(self)

    def __repr__(self) -> str:
        return "\n\n".join([wrapped(self.facts["verdict"]["text"]), *map(aligned, self.tables())])


def validate(
    model: Model | PathLike,
    spectra: Spectra,
    target: str | None = None,
    *,
    max_error: float | None = None,
    lab_error: float | None = None,
    correct: str | None = None,
) -> Validation:
    """Tests a model's bias, error, slope and intervals against new samples' lab values.

    Parameters
    ----------
    target : str or None
        Needed only if the model has several.
    max_error : float or None
        The lab's tolerance, which the RMSEP must not exceed.
    lab_error : float or None
        The reference method's own standard error, to set the model's beside.
    correct : {"bias", "slope"} or None
        Also makes a model with its bias, or its bias and slope, corrected.
    """
    model = opened(model)
    chosen = model.target(target)
    _check_options(chosen, correct, max_error=max_error, lab_error=lab_error)
    table = scored(model, chosen, spectra, need_values=True)
    missing = table["sample"][table["reference"].isna()]
    if len(missing):
        note(
            f"Left out {counted(len(missing), 'sample')} with no {chosen.name}: {listed(missing)}."
        )
    copies = np.isin(fingerprints(spectra.values), chosen.fingerprints)
    table["in_calibration"] = np.bincount(spectra.by_day(), copies) > 0
    table = table.dropna(subset="reference")
    if not chosen.classes:
        table["in_calibration"] |= np.isin(
            sample_prints(table["sample"], table["reference"]), chosen.sample_prints
        )
    if len(table) < FEWEST_SAMPLES:
        raise OvertoneError(
            f"Too few samples: {len(table)} have a value for {chosen.name}. The tests need "
            f"{FEWEST_SAMPLES} to run, and {ENOUGH_SAMPLES} to mean much."
        )
    flagged, expected = table["flag"] != "", expected_figures(chosen)
    facts = {"target": chosen.name, "target_unit": chosen.unit, **_tests(table, chosen, expected)}
    facts |= {
        "expected": expected,
        "flagged": table["sample"][flagged].tolist(),
        "in_calibration": table["sample"][table["in_calibration"]].tolist(),
        "max_error": max_error,
        "lab_error": lab_error or spectra.lab_errors.get(chosen.name),
    }
    if flagged.any() and (~flagged).sum() >= FEWEST_SAMPLES:
        facts["without_flagged"] = _tests(table[~flagged], chosen, expected)
    if max_error and facts["rmse"] > max_error:
        facts["failed"].append("rmse")
    corrected = None
    if correct:
        corrected, facts["correction"] = _corrected(model, chosen, table, correct, spectra.sources)
    facts["verdict"] = _verdict(facts)
    return Validation(
        plain(facts), table.drop(columns="row").reset_index(drop=True), model, corrected
    )


def _check_options(target: Target, correct: str | None, **errors: float | None) -> None:
    for name, value in errors.items():
        if value is not None and not positive().allows(value):
            raise OvertoneError(f"--{name.replace('_', '-')} must be a number above 0.")
    if correct not in (None, "bias", "slope"):
        raise OvertoneError(f'--correct takes bias or slope, not "{correct}".')
    if target.classes and (correct or any(errors.values())):
        raise OvertoneError(
            f"{target.name} holds classes, which have no error to limit or correct."
        )


def _tests(table: pd.DataFrame, target: Target, expected: dict[str, Any]) -> dict[str, Any]:
    if target.classes:
        figures = figures_of(table["reference"], table["predicted"], target.classes)
        p_value = acceptance.accuracy_p(figures, expected)
        return figures | {
            "accuracy_p": p_value,
            "failed": ["accuracy"] * (p_value < acceptance.LEVEL),
        }
    reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
    figures = acceptance.quantity_tests(reference, predicted, expected["sep"], expected["samples"])
    figures |= acceptance.coverage_test(
        table["reference"].between(table["lower"], table["upper"]).to_numpy()
    )
    figures["failed"] += ["coverage"] * (figures["coverage"] < figures["coverage_limit"])
    return figures


def _verdict(facts: dict[str, Any]) -> dict[str, Any]:
    failed, used, tolerance = facts["failed"], facts["in_calibration"], facts["max_error"]
    doubts = []
    if used:
        doubts.append(
            f"{counted(len(used), 'sample')} of these ({listed(used, 3)}) had been used in "
            "calibration, which flatters the model. Validate on independent samples."
        )
    if facts["samples"] < ENOUGH_SAMPLES:
        doubts.append(
            f"There are too few samples: {facts['samples']}, where {ENOUGH_SAMPLES} are needed."
        )
    # Against a tolerance, a bias that is significant but small does not matter.
    passed = "rmse" not in failed if tolerance else not failed
    sentences = ["Failed." if not passed else "Inconclusive." if doubts else "Passed.", *doubts]
    if tolerance:
        sentences.append(
            f"The RMSEP of {facts['rmse']:.3g} is {'within' if passed else 'beyond'} the tolerance "
            f"of {tolerance:g}; with 95% confidence it is under {facts['rmse_upper']:.3g}."
        )
    sentences += [_REMEDIES[name].format(**facts) for name in _REMEDIES if name in failed]
    if not failed:
        sentences.append(
            f"No test found a fault in {facts['target']} on {facts['samples']} samples."
        )
    if facts["flagged"]:
        sentences.append(f"The figures include {counted(len(facts['flagged']), 'flagged sample')}.")
    if facts["lab_error"] and "sep" in facts:
        own = np.sqrt(max(facts["sep"] ** 2 - facts["lab_error"] ** 2, 0))
        sentences.append(
            f"The SEP is {facts['sep'] / facts['lab_error']:.2g} times the reference method's own "
            f"error of {facts['lab_error']:.3g}, which leaves {own:.3g} to the spectra and model."
        )
    if "correction" in facts:
        after, before = facts["correction"]["cv"]["rmse"], facts["correction"]["rmse_before"]
        advice = "" if after < before else " That is no gain: keep the original model."
        sentences.append(
            f"The correction takes the RMSEP from {before:.3g} to {after:.3g}, "
            f"by cross-validation.{advice}"
        )
    return {"passed": passed and not doubts, "text": " ".join(sentences)}


def _line(reference: Floats, predicted: Floats, kind: str) -> tuple[float, float]:
    slope = quantity_figures(reference, predicted)["slope"] if kind == "slope" else 1.0
    return slope, reference.mean() - slope * predicted.mean()


def _corrected(
    model: Model, target: Target, table: pd.DataFrame, kind: str, files: tuple[str, ...]
) -> tuple[Model, dict[str, Any]]:
    table = table[~table["flag"].str.startswith("foreign")]
    reference, predicted = (table[name].to_numpy(float) for name in ("reference", "predicted"))
    if len(np.unique(predicted)) < 5:
        raise OvertoneError(
            "A correction needs 5 different samples that are not foreign. For another "
            "instrument, use overtone transfer."
        )
    lines = np.array(
        [_line(np.delete(reference, i), np.delete(predicted, i), kind) for i in range(len(table))]
    )
    held_out = lines[:, 0] * predicted + lines[:, 1]
    slope, intercept = _line(reference, predicted, kind)
    cv = quantity_figures(reference, held_out)
    facts = {"kind": kind, "slope": slope, "intercept": intercept, "cv": cv}
    facts["rmse_before"] = quantity_figures(reference, predicted)["rmse"]
    assert target.interval is not None
    interval = fit_interval(
        held_out - reference, table["distance"].to_numpy(), np.arange(len(table))
    )
    interval = replace(
        interval,
        scan_variance=slope**2 * target.interval.scan_variance,
        inverse_scans=float(np.mean(1 / table["scans"])),
    )
    line = Stage(
        f"{kind} correction", Affine(np.full((1, 1), slope), np.full(1, intercept)), np.zeros(1)
    )
    new = replace(
        target,
        stages=(*target.stages, line),
        interval=interval,
        facts=target.facts | {"adapted": plain(cv)},
    )
    done = f"Corrected {target.name} to {slope:.6g} × prediction + {intercept:.6g}"
    done += f", on {len(table)} samples, with an RMSECV of {cv['rmse']:.3g}"
    targets = tuple(new if one is target else one for one in model.targets)
    return descendant(model, done, files, targets=targets), facts
