"""Refitting a model's method so that it ignores how two instruments differ."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from overtone.arrays import Floats, Mask
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, TooLittleError
from overtone.methods.building import build, preceded
from overtone.runtime.fitting import Stage
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.pairs import Pairs
from overtone.workflows.study import plan
from overtone.workflows.update import applicable


class Refitter:
    """The calibration gains a row for each pair, labelled with the model's own value.

    For a quantity the row is the mean spectrum plus the pair's difference, which teaches that the
    difference changes nothing. For classes, which have no mean, it is the second scan itself.
    """

    def __init__(self, model: Model, target: Target, calibration: Spectra, pairs: Pairs) -> None:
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
        self.data = study.data
        method = preceded(pairs.crop, model.method(target))
        self.chain = build(method, classes=bool(target.classes), seed=study.seed)
        bases = pairs.first if target.classes else study.data.X.mean(axis=0, keepdims=True)
        outputs, self.shifts = target.operation(bases), bases - pairs.first
        values = outputs.argmax(axis=1) if target.classes else outputs[:, 0]
        self.values = np.broadcast_to(values, len(pairs.first))

    def stages(self, known: Mask, second: Floats) -> tuple[Stage, ...]:
        """Fitted with the known pairs, given their second scans less the mean difference."""
        data, added = self.data, np.arange(len(second))
        enlarged = replace(
            data,
            X=np.vstack([data.X, second + self.shifts[known]]),
            y=np.append(data.y, self.values[known]),
            samples=np.append(data.samples, data.sample_count + added),
            groups=np.append(data.groups, data.groups.max() + 1 + added),
        )
        return clone(self.chain).fit_to(enlarged).stages()
