"""One method on one study: the part of calibrating that `compare` needs too."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from overtone import resources
from overtone.arrays import Floats
from overtone.assessment.figures import Figures, figures_of
from overtone.assessment.validator import validate
from overtone.assessment.verdict import judge
from overtone.data.spectra import first_rows, sample_means
from overtone.data.training import fingerprints, sample_prints
from overtone.errors import OvertoneError
from overtone.methods.building import build, expanded
from overtone.methods.chain import Chain
from overtone.methods.table import STEPS
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.study import Study


@dataclass(frozen=True)
class Evaluation:
    """A fitted chain and its errors. The model lacks all that says how far to trust it."""

    chain: Chain
    model: Model
    scans_out_of_fold: Floats
    predictions: pd.DataFrame
    facts: dict[str, Any]


def prepare(study: Study, method: str) -> Chain:
    """The method's estimator, once it is known to suit the study."""
    chain = build(method, classes=study.data.is_classes, seed=study.seed)
    already = study.calibration.spectra.signal == "absorbance"
    if already and any(text.startswith("absorbance") for text, _ in chain.steps):
        raise OvertoneError("The spectra are absorbance already. Leave out the absorbance step.")
    if (chain.steps[-1][0].partition("(")[0] == "dd-simca") != bool(study.settings["authentic"]):
        raise OvertoneError("dd-simca and --authentic LABEL go together. Give both, or neither.")
    resources.fits_at_once(0 if resources.on_cluster() else chain.memory(study.data))
    chain.rehearse(study.data)
    return chain


def evaluate(study: Study, method: str) -> Evaluation:
    """Fits and validates a method, and scores it on the calibration, the folds and the test set."""
    data, spectra = study.data, study.calibration.spectra
    validated = validate(prepare(study, method), data, study.folds)
    chain = validated.fitted
    assert isinstance(chain, Chain)
    target = Target(
        name=study.target,
        classes=tuple(map(str, data.classes)),
        stages=chain.stages(),
        reference=data.y[first_rows(data.samples)],
        out_of_fold=sample_means(validated.out_of_fold, data.samples),
        fingerprints=study.fingerprints,
        sample_prints=sample_prints(study.calibration.names, data.y[first_rows(data.samples)]),
    )
    model = Model(spectra.axis, spectra.unit, spectra.signal, data.X.mean(axis=0), (target,))
    predictions = _predictions(study, model)
    figures = {
        str(part): figures_of(rows["reference"], rows["predicted"], target.classes)
        for part, rows in predictions.groupby("set", sort=False)
    }
    if study.test:
        figures["test"] |= _without_copies(study, predictions[predictions["set"] == "test"])
    facts: dict[str, Any] = {
        "target": target.name,
        "authentic": study.settings["authentic"],
        "method": expanded(method),
        "steps": _steps(chain),
        "samples": data.sample_count,
        "spectra": len(data.X),
        "without_value": study.without_value,
        "folds": int(study.folds.max()) + 1,
        "settings": study.settings,
        **figures,
        "tables": {
            f.title: f.table.to_dict("records") for f in chain.findings() if f.kind == "table"
        },
    }
    if facts["steps"][-1]["name"] == "peak":
        facts["detection_limit"] = _detection_limit(figures.get("test", figures["cv"]))
    facts["verdict"] = asdict(judge(facts, target.reference))
    return Evaluation(chain, model, validated.out_of_fold, predictions, facts)


def _steps(chain: Chain) -> list[dict[str, Any]]:
    steps = []
    for text, step in chain.fitted_steps():
        name = text.partition("(")[0]
        facts = {"step": text, "name": name, "chose": step.summary(), "caveat": step.caveat_}
        selects = STEPS[name].package == "selection" or len(step.axis_) < step.n_features_in_
        steps.append(facts | {"variables": len(step.axis_) if selects else None})
    return steps


def _predictions(study: Study, model: Model) -> pd.DataFrame:
    (target,) = model.targets
    parts = [("calibration", study.calibration), ("cv", study.calibration), ("test", study.test)]
    tables = []
    for part, labelled in parts:
        if labelled is None:
            continue
        outputs = target.out_of_fold
        if part != "cv":
            by_scan = target.operation.in_chunks(model.aligned(labelled.spectra)[0])
            outputs = sample_means(by_scan, labelled.spectra.samples)
        columns = {"sample": labelled.names, "set": part, "reference": labelled.reference}
        tables.append(pd.DataFrame(columns | {"predicted": target.decide(outputs)}))
    return pd.concat(tables, ignore_index=True)


def _without_copies(study: Study, rows: pd.DataFrame) -> Figures:
    """A split that the user gave stands, but its copies of calibration spectra are owned up to."""
    assert study.test is not None
    spectra = study.test.spectra
    copies = spectra.names[np.isin(fingerprints(spectra.values), study.fingerprints)]
    new = rows[~rows["sample"].isin(copies)]
    if new.empty:
        raise OvertoneError("Every test spectrum is also a calibration spectrum. Test on others.")
    if not len(copies):
        return {}
    classes = tuple(map(str, study.data.classes))
    return {"without_copies": figures_of(new["reference"], new["predicted"], classes)}


def _detection_limit(figures: Figures) -> float:
    """3 × RMSEP over the slope of predicted on reference. There is none if that is not positive."""
    slope = figures["r"] ** 2 / figures["slope"] if figures["slope"] else np.nan
    return 3 * figures["rmse"] / slope if slope > 0 else np.nan
