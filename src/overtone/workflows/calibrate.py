"""The main job: from spectra and lab values to a validated model."""

import hashlib
import platform
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from overtone import __version__
from overtone.arrays import Values
from overtone.errors import OvertoneError, counted, note
from overtone.methods.building import build, expanded
from overtone.methods.chain import Chain
from overtone.methods.table import DEFAULT
from overtone.runtime.model import Model, Target
from overtone.runtime.record import plain
from overtone.spectra import Spectra, first_rows, sample_means
from overtone.validation.figures import Figures, class_figures, quantity_figures
from overtone.validation.training import fingerprints
from overtone.validation.validator import validate
from overtone.validation.verdict import class_verdict, quantity_verdict
from overtone.workflows.calibration import Calibration
from overtone.workflows.study import Study, TestSpec, plan


def calibrate(
    spectra: Spectra,
    target: str,
    *,
    method: str = DEFAULT,
    test: TestSpec = None,
    group: str | None = None,
    cv: int | str | None = None,
    classes: bool | None = None,
    target_unit: str | None = None,
    seed: int = 0,
) -> Calibration:
    """Fits a method, and measures its error on samples that no part of it has seen.

    Parameters
    ----------
    target : str
        The column of lab values.
    method : str
        A chain, such as "snv+savgol(window=11,deriv=1)+sipls".
    test : str, path, Spectra or None
        Samples kept out of the calibration: "COLUMN=VALUE", "ks:0.25", "random:0.25",
        "last:0.25", a file, or spectra.
    group : str or None
        A column, such as a batch or a day, whose members stay in one fold.
    cv : int, "loo" or None
        The outer folds. None is ten, or five from 500 samples on.
    classes : bool or None
        Whether the target holds classes. None takes text as classes and numbers as a quantity.
    target_unit : str or None
        A label for the results, such as "%".
    seed : int
        The same data and seed give the same model.
    """
    study = plan(spectra, target, test=test, group=group, cv=cv, classes=classes, seed=seed)
    return run(study, method, target_unit)


def prepare(study: Study, method: str) -> Chain:
    """The method's estimator, once it is known to suit the study."""
    chain = build(method, classes=study.data.is_classes, seed=study.seed)
    already = study.calibration.spectra.signal == "absorbance"
    if already and any(text.startswith("absorbance") for text, _ in chain.steps):
        raise OvertoneError("The spectra are absorbance already. Leave out the absorbance step.")
    chain.rehearse(study.data)
    return chain


def run(study: Study, method: str, target_unit: str | None = None) -> Calibration:
    """One method on a study's folds and test set."""
    data, spectra = study.data, study.calibration.spectra
    validated = validate(prepare(study, method), data, study.folds)
    chain = validated.fitted
    assert isinstance(chain, Chain)
    target = Target(
        name=study.target,
        unit=target_unit,
        classes=tuple(map(str, data.classes)),
        stages=chain.stages(),
        reference=data.y[first_rows(data.samples)],
        out_of_fold=sample_means(validated.out_of_fold, data.samples),
        fingerprints=study.fingerprints,
        facts={},
    )
    probe = spectra.values.mean(axis=0)
    model = Model(spectra.axis, spectra.unit, spectra.signal, probe, (target,), _made(study))
    predictions = _predictions(study, model)
    figures = {
        str(part): figures_of(rows["reference"].to_numpy(), rows["predicted"].to_numpy(), target)
        for part, rows in predictions.groupby("set", sort=False)
    }
    checks = {"in cross-validation": figures["cv"]}
    if study.test:
        checks["on the test set"] = figures["test"]
        _note_copies(study, model, predictions[predictions["set"] == "test"], figures["test"])
    if data.is_classes:
        verdict = class_verdict(target.name, checks)
    else:
        verdict = quantity_verdict(target.name, target_unit, target.reference, checks)
    facts = {
        "target": target.name,
        "target_unit": target_unit,
        "method": expanded(method),
        "steps": [
            {"step": s.step, "chose": s.summary, "columns": len(s.axis)} for s in target.stages
        ],
        "samples": data.sample_count,
        "spectra": len(data.X),
        "without_value": study.without_value,
        "folds": int(study.folds.max()) + 1,
        "settings": study.settings,
        **figures,
        "verdict": asdict(verdict),
    }
    model = replace(model, targets=(replace(target, facts=plain(facts)),))
    return Calibration(model, chain, predictions)


def figures_of(reference: Values, predicted: Values, target: Target) -> Figures:
    """Figures of merit, from one lab value and one prediction for each sample."""
    if not target.classes:
        return quantity_figures(reference.astype(float), predicted.astype(float))
    # A test set may hold a class that the model has never seen.
    labels = pd.Index(list(dict.fromkeys([*target.classes, *reference])))
    return class_figures(labels.get_indexer(reference), labels.get_indexer(predicted), list(labels))


def _predictions(study: Study, model: Model) -> pd.DataFrame:
    (target,) = model.targets
    parts = [("calibration", study.calibration), ("cv", study.calibration), ("test", study.test)]
    tables = []
    for part, labelled in parts:
        if labelled is None:
            continue
        outputs = target.out_of_fold
        if part != "cv":
            by_scan = target.operation(model.aligned(labelled.spectra))
            outputs = sample_means(by_scan, labelled.spectra.samples)
        columns = {"sample": labelled.names, "set": part, "reference": labelled.reference}
        tables.append(pd.DataFrame(columns | {"predicted": target.decide(outputs)}))
    return pd.concat(tables, ignore_index=True)


def _note_copies(study: Study, model: Model, rows: pd.DataFrame, figures: Figures) -> None:
    """A split that the user gave stands, but its copies of calibration spectra are owned up to."""
    assert study.test is not None
    spectra = study.test.spectra
    copied = rows["sample"].isin(
        spectra.names[np.isin(fingerprints(spectra.values), study.fingerprints)]
    )
    if copied.all():
        raise OvertoneError("Every test spectrum is also a calibration spectrum. Test on others.")
    if copied.any():
        new = rows[~copied]
        rest = figures_of(
            new["reference"].to_numpy(), new["predicted"].to_numpy(), model.targets[0]
        )
        figures["without_copies"] = rest
        name, key = ("accuracy", "accuracy") if study.data.is_classes else ("RMSEP", "rmse")
        note(
            f"The spectra of {counted(copied.sum(), 'test sample')} are also in the calibration. "
            f"Without them, {name} is {rest[key]:.3g}."
        )


def _made(study: Study) -> dict[str, Any]:
    data, digest = study.data, hashlib.sha256(study.fingerprints.tobytes())
    for numbers in (data.axis, data.y, data.samples, data.groups):
        digest.update(numbers.astype("<f8").tobytes())
    digest.update("\0".join(map(str, data.classes)).encode())
    sources = study.calibration.spectra.sources + (study.test.spectra.sources if study.test else ())
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "files": [str(Path(source)) for source in dict.fromkeys(sources)],
        "data_fingerprint": digest.hexdigest(),
        "seed": int(study.seed),
        "versions": _versions(),
    }


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    return {"overtone": __version__, "python": platform.python_version(), **libraries}
