"""One method on one study: the part of calibrating that `compare` needs too."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone import resources
from overtone.arrays import Floats
from overtone.assessment.figures import figures_of
from overtone.assessment.levelling import recent_offset
from overtone.assessment.validator import cross_validate, split_outputs
from overtone.data.labelled import Labelled
from overtone.data.spectra import first_rows, sample_means
from overtone.data.training import spectrum_prints
from overtone.errors import OvertoneError
from overtone.methods.building import build
from overtone.methods.chain import Chain
from overtone.runtime.evidence import ClassEvidence, Evidence, OneClassEvidence, QuantityEvidence
from overtone.runtime.figures import Figures
from overtone.runtime.fitting import Stage, decided, line_stage, output_error
from overtone.runtime.intake import Intake, Predictor
from overtone.runtime.memory import Memory
from overtone.workflows.periods import lone_batch
from overtone.workflows.study import Study


@dataclass(frozen=True)
class Trial:
    """A fitted chain, and its errors."""

    chain: Chain
    offset: float  # which levels it on an update's new samples
    intake: Intake
    evidence: Evidence
    scans_out_of_fold: Floats
    doubts: Floats  # of each scan, out of fold
    tests: Floats  # the outputs and then the doubt, for the rows of `Study.tests`
    predictions: pd.DataFrame  # `sample`, `set` (calibration, cv or test), `reference`, `predicted`
    seconds: float  # of fitting

    @property
    def stages(self) -> tuple[Stage, ...]:
        level = [line_stage("level on the new samples", 1, self.offset)] if self.offset else []
        return (*self.chain.stages(), *level)


def prepare(study: Study, method: str) -> Chain:
    """The method's estimator, once it is known to suit the study."""
    chain = build(method, classes=study.data.is_classes, seed=study.seed)
    signal = study.calibration.spectra.signal
    for text, step in chain.steps:
        if signal and step.gives_signal == signal:
            raise OvertoneError(f"The spectra are {signal} already. Leave out the {text} step.")
    if chain.final_step.one_class != bool(study.design.authentic):
        raise OvertoneError(
            "A one-class model, such as dd-simca, and `--authentic LABEL` go together. "
            "Give both, or neither."
        )
    resources.fits_at_once(0 if resources.on_cluster() else chain.memory(study.data))
    chain.rehearse(study.data)
    return chain


def memory_of(study: Study, method: str) -> int:
    """The bytes that one fit needs."""
    return build(method, classes=study.data.is_classes, seed=study.seed).memory(study.data)


def evaluate(study: Study, method: str, period: str | None = None) -> Trial:
    """Fits and validates a method, and scores it on the calibration, the folds and the test set."""
    data = study.data
    unfitted, (tested, averaged) = prepare(study, method), study.tests
    validated = cross_validate(unfitted, data, study.folds)
    tests = np.column_stack([validated.out_of_fold, validated.doubts])
    if study.uses is not None:
        tests = split_outputs(unfitted, data, study.uses, "Testing the splits")
    lost = np.asarray(~np.isfinite(validated.out_of_fold).all(axis=1))
    lost[tested[~np.isfinite(tests[:, :-1]).all(axis=1)]] = True
    if lost.any():
        place = study.calibration.spectra.place(int(lost.argmax()))
        raise OvertoneError(f"{place} got no finite prediction from {method} when it was held out.")
    chain = validated.fitted
    assert isinstance(chain, Chain)
    labelled = study.calibration
    reference = data.y[first_rows(labelled.measurements)]
    held_out = sample_means(validated.out_of_fold, labelled.measurements)
    spectra, predictor = (
        labelled.spectra,
        Predictor(study.target, chain.operation_, output_error(reference, held_out)),
    )
    intake = Intake(spectra.axis, spectra.unit, spectra.signal, data.X.mean(axis=0), (predictor,))
    likely = tested[np.unique(study.likely_samples[tested], return_index=True)[1]]
    offset = recent_offset(chain.operation_, data)
    predictions = _predictions(study, intake, sample_means(tests[:, :-1], averaged), offset)
    rows = dict(list(predictions.groupby("set", sort=False)))
    figures = {
        part: figures_of(own["reference"], own["predicted"], study.classes)
        for part, own in rows.items()
    }
    evidence = _kind_of_evidence(study)(
        reference=reference,
        out_of_fold=held_out,
        memory=Memory.of(study.prints, labelled.names, labelled.reference),
        tested=Memory(spectrum_prints(study.test.spectra.values)) if study.test else Memory(),
        samples=data.sample_count,
        independent=len(likely),
        class_samples=tuple(np.bincount(data.y[likely], minlength=len(data.classes)).tolist())
        if study.classes
        else (),
        is_unsettled=labelled.kin.is_unsettled and not study.design.group,
        lone_batch=lone_batch(study, period),
        without_value=study.without_value,
        excluded=tuple(study.excluded),
        reasons={name: reason for name, reason in study.excluded.items() if reason},
        folds=int(study.folds.max()) + 1 if study.uses is None else len(study.uses),
        group=study.design.group,
        calibration=figures["calibration"],
        cv=figures["cv"],
        test=figures.get("test"),
        test_without_copies=_without_copies(study, study.test, rows["test"])
        if study.test
        else None,
        lab_error=study.calibration.spectra.lab_errors.get(study.target),
    )
    return Trial(
        chain,
        offset,
        intake,
        evidence,
        validated.out_of_fold,
        validated.doubts,
        tests,
        predictions,
        validated.seconds,
    )


def _kind_of_evidence(study: Study) -> type[Evidence]:
    if study.design.authentic:
        return OneClassEvidence
    return ClassEvidence if study.classes else QuantityEvidence


def _predictions(study: Study, intake: Intake, held_out: Floats, offset: float) -> pd.DataFrame:
    operation, tables = intake.predictors[0].operation, []
    for part, labelled in (
        ("calibration", study.calibration),
        ("cv", study.calibration),
        ("test", study.test),
    ):
        if labelled is None:
            continue
        outputs, names, reference = held_out, labelled.names, labelled.reference
        if part == "cv":
            tested = labelled.measurements[study.tested]
            names, reference = names[tested], reference[tested]
        else:
            by_scan = operation.in_chunks(intake.aligned(labelled.spectra)[0])
            if offset:
                is_recent = study.data.recent if part == "calibration" else study.recent_in_test
                by_scan[is_recent] += offset
            outputs = sample_means(by_scan, labelled.measurements)
        columns = {"sample": names, "set": part, "reference": reference}
        tables.append(pd.DataFrame(columns | {"predicted": decided(outputs, study.classes)}))
    return pd.concat(tables, ignore_index=True)


def _without_copies(study: Study, test: Labelled, rows: pd.DataFrame) -> Figures | None:
    """A split that the user gave stands, but its copies of calibration spectra are owned up to."""
    copies = test.spectra.names[np.isin(spectrum_prints(test.spectra.values), study.prints)]
    new = rows[~rows["sample"].isin(copies)]
    if new.empty:
        raise OvertoneError("Every test spectrum is also a calibration spectrum. Test on others.")
    return figures_of(new["reference"], new["predicted"], study.classes) if len(copies) else None
