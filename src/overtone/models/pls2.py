from dataclasses import replace

import numpy as np
from sklearn.utils import Tags

from overtone.arrays import Floats
from overtone.engines.pls import AllFolds
from overtone.errors import listed
from overtone.estimator import Regressor, Training
from overtone.estimator.settings import FLAG, setting, with_settings
from overtone.models.pls import PLS, BasePLS
from overtone.runtime.operations import Affine, Operation

_FEWEST_KNOWN = 5  # samples with a value, from which the others' are estimated


@with_settings
class PLS2(Regressor, BasePLS):
    """One PLS model of several quantities, which share its scores.

    In Python, y has a column for each. In `calibrate` they are the targets: each target's model is
    fitted to the others' values too, within its own folds. A sample that lacks one of the others is
    given the value that PLS predicts. The rank is that of the lowest mean of the quantities'
    squared errors, each over its variance.

    Parameters
    ----------
    scale_y : bool
        Scale each quantity to unit variance. Otherwise those that vary most shape the components.

    Attributes
    ----------
    rmsecv_by_rank_ : ndarray of shape (n_ranks,)
        The root of that mean, from rank 1 on. Empty if `n_components` is given.

    References
    ----------
    Wold, Sjöström and Eriksson (2001), Chemometrics and Intelligent Laboratory Systems.
    """

    scale_y: bool = setting(False, FLAG)

    def _learn(self, data: Training) -> Operation:
        self._is_table = data.y.ndim > 1
        others = self._companions(data)
        Y = np.column_stack([data.Y, *(self._filled(data, own) for own in others.values())])
        self._is_known = np.isfinite(np.column_stack([data.Y, *others.values()]))
        if Y.shape[1] == 1 and not self._is_table:
            self.caveat_ = "With one quantity it is plain PLS. Give several targets."
        self._others = list(others)
        model = super()._learn(replace(data, y=Y))
        assert isinstance(model, Affine)
        own = slice(data.Y.shape[1])
        return Affine(model.matrix[:, own].copy(), model.offset[own])

    def _companions(self, data: Training) -> dict[str, Floats]:
        columns = {name: data.facts[name].astype(float) for name in data.companions}
        return {
            name: own
            for name, own in columns.items()
            if len(set(data.samples[np.isfinite(own)])) >= _FEWEST_KNOWN
        }

    def _filled(self, data: Training, values: Floats) -> Floats:
        if (known := np.isfinite(values)).all():
            return values
        model = PLS(random_state=self.random_state).fit_to(replace(data, y=values).rows(known))
        return np.where(known, values, model.operation_(data.X)[:, 0])

    def _fit_model(self, data: Training) -> Affine:
        spreads = np.where(np.ptp(data.Y, axis=0) > 0, data.Y.std(axis=0), 1)
        units = spreads if self.scale_y else np.ones(len(spreads))
        # So that every target of a calibration gets the same folds, and the same model.
        overall = replace(data, y=(data.Y / spreads).sum(axis=1).round(9))
        folds = None if self.n_components else self._folds(overall)
        engine = AllFolds(data.X, data.Y / units, folds, data.samples, keep_rows=folds is not None)
        paths = engine.paths(self.n_components or self.max_components)
        errors: Floats = np.empty(0)
        if folds is not None:
            relative = paths.residuals * units / spreads * self._is_known
            errors = data.rmse_of(relative / np.sqrt(self._is_known.mean(axis=0) * len(spreads)))
        fit, rank = paths.fit, self._choose_rank(errors)
        self._project(data, fit.x_mean, fit.rotations.T, min(rank, len(fit.rotations)))
        return Affine.centred(fit.x_mean, fit.coefficients(rank) * units, fit.y_mean * units)

    def values_of(self, outputs: Floats) -> Floats:
        return outputs if self._is_table else outputs[:, 0]

    def summary(self) -> str:
        return super().summary() + (f", shared with {listed(self._others)}" if self._others else "")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
