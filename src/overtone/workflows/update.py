"""The yearly update: a model made again on more data, and set against the old one."""

from dataclasses import replace
from typing import Any

import numpy as np

from overtone.assessment.figures import figures_of
from overtone.assessment.paired import sign_flip_p
from overtone.data.spectra import Spectra, sample_means
from overtone.data.training import fingerprints
from overtone.errors import counted
from overtone.files import PathLike
from overtone.runtime.model import Model
from overtone.runtime.record import plain
from overtone.runtime.target import Target
from overtone.workflows.calibration import Calibration, Fit
from overtone.workflows.scoring import descendant, opened
from overtone.workflows.study import repeatable_settings


def options_like(model: Model | PathLike, spectra: Spectra) -> dict[str, Any]:
    """The arguments with which `calibrate` made a model, as far as they apply to these spectra."""
    model = opened(model)
    first = model.targets[0]
    return repeatable_settings(first, spectra) | {
        "target": [target.name for target in model.targets],
        "target_unit": [target.unit for target in model.targets],
        "method": first.facts["method"],
        "period": first.facts["settings"]["period"],
        "spec": model.limits,
    }


def compared_with(old: Model, calibration: Calibration) -> Calibration:
    """Adds to each target's facts how both models do on the samples that are new."""
    targets, known = [], {target.name.casefold(): target for target in old.targets}
    for target, fit in zip(calibration.model.targets, calibration.fits, strict=True):
        before = known.get(target.name.casefold())
        facts = target.facts | (
            {"update": plain(_on_new_samples(old, before, fit))} if before else {}
        )
        targets.append(replace(target, facts=facts))
    history = descendant(old, "Calibrated again, with the same settings", ()).made["history"]
    model = replace(
        calibration.model,
        targets=tuple(targets),
        made=calibration.model.made | {"history": history},
    )
    return replace(calibration, model=model)


def _on_new_samples(old: Model, before: Target, fit: Fit) -> dict[str, Any]:
    """The old model has never seen them; the new one's predictions are from folds without them."""
    reference, olds, news = [], [], []
    for part, labelled in (("cv", fit.study.calibration), ("test", fit.study.test)):
        if labelled is not None:
            spectra = labelled.spectra
            new = (
                np.bincount(
                    spectra.samples, np.isin(fingerprints(spectra.values), before.fingerprints)
                )
                == 0
            )
            outputs = sample_means(before.operation(old.aligned(spectra)[0]), spectra.samples)
            reference += labelled.reference[new].tolist()
            olds += before.decide(outputs)[new].tolist()
            news += fit.predictions["predicted"][fit.predictions["set"] == part][new].tolist()
    if len(reference) < 3:
        return {
            "samples": len(reference),
            "text": "There are too few new samples to compare the models on.",
        }
    truth, guesses = np.array(reference), np.array([olds, news])
    losses = (guesses != truth) * 1.0 if before.classes else (guesses - truth) ** 2
    p_value = sign_flip_p(losses[0] - losses[1])
    figures = {
        name: figures_of(reference, said, before.classes)
        for name, said in (("old", olds), ("new", news))
    }
    key, label = ("accuracy", "accuracy") if before.classes else ("rmse", "RMSE")
    better = "new" if losses[1].sum() < losses[0].sum() else "old"
    outcome = f"The {better} one is better" if p_value < 0.05 else "They cannot be told apart"
    text = (
        f"On {counted(len(reference), 'new sample')}, held out, the old model's {label} is "
        f"{figures['old'][key]:.3g} and the new one's {figures['new'][key]:.3g}. "
        f"{outcome} (p = {p_value:.2g})."
    )
    return {"samples": len(reference), **figures, "p_value": p_value, "text": text}
