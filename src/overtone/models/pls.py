import numpy as np

from overtone.engines.pls import AllFolds
from overtone.estimator import Classifier, Regressor
from overtone.models.latent import Latent
from overtone.runtime.operations import Affine
from overtone.validation.training import Training


class _PLS(Latent):
    def _fit_model(self, data: Training) -> Affine:
        folds = None if self.n_components else self._folds(data)
        engine = AllFolds(data.X, data.Y, folds, data.samples)
        paths = engine.paths(self.n_components or self.max_components)
        rank = self._choose_rank(np.empty(0) if folds is None else paths.rmsecv)
        return Affine.centred(paths.fit.x_mean, paths.fit.coefficients(rank), paths.fit.y_mean)


class PLS(Regressor, _PLS):
    """Partial least squares regression. `Latent` describes its settings."""


class PLSDA(Classifier, _PLS):
    """PLS discriminant analysis: one PLS model of every class's code, 1 or 0."""
