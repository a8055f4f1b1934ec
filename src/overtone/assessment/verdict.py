"""What a calibration is good for, in plain words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.assessment.figures import Figures

# By the lab values' standard deviation over the error. At 1.4, half their variance is explained.
_USES = (
    (5.0, "Good for process control and most other uses"),
    (3.0, "Good for quality control"),
    (2.0, "Good for screening"),
    (1.4, "Good only for telling high from low"),
)
_UNUSABLE = "Unusable: this calibration is not usable."
_ONE_PERCENT_Z = 2.326


@dataclass(frozen=True)
class Verdict:
    usable: bool
    text: str


def judge(facts: dict[str, Any], reference: Floats) -> Verdict:
    """From a calibration's facts and its samples' lab values."""
    checks = {"in cross-validation": facts["cv"]}
    if "periods" in facts:
        checks[f"with each {facts['periods']['column']} held out"] = facts["periods"]
    if "test" in facts:
        checks["on the test set"] = facts["test"]
    if facts["authentic"]:
        verdict = screening_verdict(facts["authentic"], checks)
    elif "accuracy" in facts["cv"]:
        verdict = class_verdict(facts["target"], checks)
    else:
        verdict = quantity_verdict(facts["target"], facts.get("target_unit"), reference, checks)
    if not verdict.usable or "periods" in facts or facts["settings"]["group"]:
        return verdict
    return Verdict(True, f"{verdict.text} This holds for similar batches only.")


def quantity_verdict(
    name: str, unit: str | None, reference: Floats, checks: dict[str, Figures]
) -> Verdict:
    """Judged on the worst of the checks, which are named as in "in cross-validation"."""
    where = max(checks, key=lambda check: checks[check]["rmse"])
    error, spread = checks[where]["rmse"], float(reference.std(ddof=1))
    suffix = f" {unit}" if unit else ""
    measured = (
        f"{name} from {reference.min():.4g} to {reference.max():.4g}{suffix} with a typical "
        f"error of {error:.3g}{suffix} (RMSE {where})"
    )
    for ratio, use in _USES:
        if spread >= ratio * error:
            return Verdict(True, f"{use}. It measures {measured}.")
    gain = "no skill beyond" if error >= 0.95 * spread else "too little skill beyond"
    return Verdict(
        False,
        f"{_UNUSABLE} It gives {measured}, which is {gain} always guessing the mean "
        f"({spread:.3g}{suffix}). Check that the lab values belong to these spectra.",
    )


def class_verdict(name: str, checks: dict[str, Figures]) -> Verdict:
    """Usable if every check gets well beyond chance, and the first one significantly so."""
    agreement = {where: _kappa(np.array(check["confusion"])) for where, check in checks.items()}
    where = min(checks, key=lambda check: checks[check]["accuracy"])
    found = f"{name} for {checks[where]['accuracy']:.1%} of samples ({where})"
    significant = next(iter(agreement.values()))[1] > _ONE_PERCENT_Z
    if not significant or any(kappa < 0.4 for kappa, _ in agreement.values()):
        return Verdict(
            False,
            f"{_UNUSABLE} It finds the right {found}, which is little or no better than chance. "
            "Check that the labels belong to these spectra.",
        )
    rates = {k: rate for k, rate in checks[where]["sensitivity"].items() if np.isfinite(rate)}
    weakest = min(rates, key=rates.__getitem__)
    use = "Good for identification" if rates[weakest] >= 0.9 else "Good for screening"
    weak = f" The weakest class is {weakest}, at {rates[weakest]:.0%}." * (rates[weakest] < 1)
    return Verdict(True, f"{use}. It finds the right {found}.{weak}")


def screening_verdict(label: str, checks: dict[str, Figures]) -> Verdict:
    """Usable if it accepts most authentic samples, and rejects most of any others it was shown."""
    usable, sentences, tried = True, [], False
    for where, check in checks.items():
        accepted, rejected = check["sensitivity"][label], check["specificity"][label]
        usable &= not (accepted < 0.7 or rejected < 0.5)
        tried |= bool(np.isfinite(rejected))
        rates = [f"accepts {accepted:.0%} of {label} samples (sensitivity)"] * bool(
            np.isfinite(accepted)
        )
        rates += [f"rejects {rejected:.0%} of others (specificity)"] * bool(np.isfinite(rejected))
        sentences.append(f"{where[0].upper()}{where[1:]} it {' and '.join(rates)}.")
    if not tried:
        sentences.append("It was tried on no other material, so what it rejects is unknown.")
    return Verdict(usable, " ".join(["Good for screening." if usable else _UNUSABLE, *sentences]))


def _kappa(table: Floats) -> tuple[float, float]:
    """Cohen's kappa, and its z against independence. NaN if only one class is present."""
    count = table.sum()
    down, across = table.sum(axis=1) / count, table.sum(axis=0) / count
    chance = down @ across
    gain = np.trace(table) / count - chance
    variance = (chance + chance**2 - (down * across) @ (down + across)) / count
    if (down > 0).sum() == 1:
        return np.nan, np.nan
    return gain / (1 - chance), gain / np.sqrt(variance) if variance > 1e-15 else 0.0
