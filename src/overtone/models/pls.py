from typing import ClassVar

import numpy as np

from overtone.engines.pls import AllFolds
from overtone.estimator import Classifier, Regressor, Training
from overtone.models.latent import Latent
from overtone.runtime.operations import Affine


class BasePLS(Latent):
    """Partial least squares. If a subclass asks, `residuals_` holds the out-of-fold residuals."""

    keeps_residuals: ClassVar[bool] = False

    def _fit_model(self, data: Training) -> Affine:
        folds = self._folds(data) if self.keeps_residuals or not self.n_components else None
        engine = AllFolds(data.X, data.Y, folds, data.samples, keep_rows=self.keeps_residuals)
        paths = engine.paths(self.n_components or self.max_components)
        rank = self._choose_rank(np.empty(0) if folds is None else paths.rmsecv)
        if self.keeps_residuals:
            self.residuals_ = paths.residuals[:rank][-1].copy()
        return Affine.centred(paths.fit.x_mean, paths.fit.coefficients(rank), paths.fit.y_mean)


class PLS(Regressor, BasePLS):
    """Partial least squares regression. `Latent` describes its settings."""


class PLSDA(Classifier, BasePLS):
    """PLS discriminant analysis: one PLS model of every class's code, 1 or 0."""
