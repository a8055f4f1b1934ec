"""Refitting a model's method with the standards' scans from a second instrument."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from overtone.arrays import Floats, Mask
from overtone.assessment.levelling import without_gross
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, TooLittleError
from overtone.methods.building import build, preceded
from overtone.notes import note
from overtone.runtime.fitting import Stage, composed, line_stage
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.pairs import Pairs
from overtone.workflows.study import plan
from overtone.workflows.update import applicable

_NEARLY_ALL = 0.9


class Refitter:
    """The calibration gains each pair's second scan, with its lab value or the model's own."""

    def __init__(
        self, model: Model, target: Target, calibration: Spectra, pairs: Pairs, lab: Floats
    ) -> None:
        if target.evidence.changes:
            raise TooLittleError(
                "This model was corrected or transferred, which a refit would undo. Transfer its "
                "original, or leave out `--calibration`."
            )
        try:
            calibration.column(target.name)
        except OvertoneError as error:
            raise TooLittleError(str(error)) from None
        values = model.intake.aligned(calibration)[0]
        on_axis = replace(calibration, values=values, axis=model.axis, unit=model.unit)
        study = plan(on_axis, target.name, applicable(model.recipe, on_axis))
        if study.classes != target.classes:
            raise OvertoneError(
                f"`--calibration` must hold the same kinds of {target.name} as the model."
            )
        if (count := study.data.sample_count) < _NEARLY_ALL * target.evidence.samples:
            note(
                f"`--calibration` has {count:,} samples with {target.name}, where the model had "
                f"{target.evidence.samples:,}. A refit loses what the others taught."
            )
        self.data, self.pairs = replace(study.data, batches=()), pairs
        method = preceded(pairs.crop, model.method(target))
        self.chain = build(method, classes=bool(target.classes), seed=study.seed)
        self.said = target.operation(pairs.first)
        self.values = np.where(np.isnan(lab), self.said[:, 0], lab)
        self.values = self.said.argmax(axis=1) if target.classes else self.values

    def stages(self, known: Mask, second: Floats) -> tuple[Stage, ...]:
        """Fitted with the known pairs, given their second scans."""
        data, added = self.data, np.arange(len(second))
        enlarged = replace(
            data,
            X=np.vstack([data.X, second]),
            y=np.append(data.y, self.values[known]),
            facts={
                k: np.append(own.astype(object), [np.nan] * len(added))
                for k, own in data.facts.items()
            },
            samples=np.append(data.samples, data.sample_count + added),
            groups=np.append(data.groups, data.groups.max() + 1 + added),
        )
        stages = clone(self.chain).fit_to(enlarged).stages()
        if data.is_classes:
            return stages
        # On the first instrument's results, which tell a bias more exactly than lab values do.
        misses = without_gross((self.said[known] - composed(stages)(second))[:, 0])
        return (*stages, line_stage("level on the standards", 1, misses.mean()))
