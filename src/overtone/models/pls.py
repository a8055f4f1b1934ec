from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.engines.pls import AllFolds
from overtone.estimator import Classifier, Regressor, Training
from overtone.models.latent import Latent
from overtone.runtime.operations import Affine


class BasePLS(Latent):
    """Partial least squares. If a subclass asks, `residuals_` holds the out-of-fold residuals.

    Attributes
    ----------
    x_weights_ : ndarray of shape (n_features, n_components_)
        The orthonormal weights of NIPALS, which act on the deflated spectra.
    x_rotations_ : ndarray of shape (n_features, n_components_)
        The weights that act on the centred spectra themselves.
    vip_ : ndarray of shape (n_features,)
        Variable importance in projection, from `x_weights_`. Its mean square is 1.
    """

    keeps_residuals: ClassVar[bool] = False

    def _fit_model(self, data: Training) -> Affine:
        folds = self._folds(data) if self.keeps_residuals or not self.n_components else None
        engine = AllFolds(data.X, data.Y, folds, data.samples, keep_rows=self.keeps_residuals)
        paths = engine.paths(self.n_components or self.max_components)
        rank = self._choose_rank(np.empty(0) if folds is None else paths.rmsecv)
        if self.keeps_residuals:
            self.residuals_ = paths.residuals[:rank][-1].copy()
        fit = paths.fit
        self._project(data, fit.x_mean, fit.rotations.T, min(rank, len(fit.rotations)))
        return Affine.centred(fit.x_mean, fit.coefficients(rank), fit.y_mean)

    @property
    def x_weights_(self) -> Floats:
        return self._projected.weights

    @property
    def x_rotations_(self) -> Floats:
        return self._projected.rotations

    @property
    def vip_(self) -> Floats:
        return self._projected.vip()


class PLS(Regressor, BasePLS):
    """Partial least squares regression. `Latent` describes its settings."""


class PLSDA(Classifier, BasePLS):
    """PLS discriminant analysis: one PLS model of every class's code, 1 or 0."""
