from contextlib import nullcontext
from typing import ClassVar

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.assessment.folds import as_folds, make_splits
from overtone.engines.pls import AllFolds
from overtone.engines.single_pls import single_fit
from overtone.estimator import Classifier, Regressor, Training, Weighted
from overtone.models.latent import Latent, summed_by_rank
from overtone.options.rules import is_splitter
from overtone.parallel import one_blas_thread
from overtone.runtime.operations import Affine, Operation

_MANY_ROWS = 500


class BasePLS(Latent):
    """The spectra are centred and not scaled, which would raise noisy bands to the signal's level.
    The components are those of NIPALS, as in scikit-learn with ``scale=False``, and `transform`
    gives their scores.

    Attributes
    ----------
    x_weights_ : ndarray of shape (n_features, n_components_)
        The orthonormal weights, which act on the deflated spectra.
    x_rotations_ : ndarray of shape (n_features, n_components_)
        The weights that act on the centred spectra themselves.
    y_scores_ : ndarray of shape (n_rows, n_components_)
        The scores of the lab values, u, from what the earlier components leave of them.
    y_weights_ : ndarray of shape (n_outputs, n_components_)
        The weights that give them. In a regression they are `y_loadings_`.
    vip_ : ndarray of shape (n_features,)
        Variable importance in projection, from `x_weights_`. Its mean square is 1.

    References
    ----------
    Wold, Sjöström and Eriksson (2001), Chemometrics and Intelligent Laboratory Systems.

    Rajalahti and others (2009), Analytical Chemistry, for the selectivity ratio.
    """

    keeps_residuals: ClassVar[bool] = False  # those out of fold, as `residuals_`

    def _learn(self, data: Training) -> Operation:
        # A product along many rows would wake BLAS's threads, which then spin in the way of ours.
        with one_blas_thread if len(data.X) > _MANY_ROWS else nullcontext():
            return super()._learn(data)

    def _fit_model(self, data: Training) -> Affine:
        folds: Indices | None = None
        errors: Floats = np.empty(0)
        fixed = self.n_components or data.rank
        if self.keeps_residuals or not (fixed or is_splitter(self.cv)):
            folds = self._folds(data)
        elif not fixed:
            folds = as_folds(make_splits(data, self.cv), len(data.X))
            errors = self._rmsecv_by_rank(data) if folds is None else errors
        most = fixed or len(errors) or self.max_components
        if folds is None:
            fit = single_fit(data.X, data.Y, most, data.weights)
        else:
            paths = AllFolds(
                data.X,
                data.Y,
                folds,
                data.samples,
                keep_rows=self.keeps_residuals,
                weights=data.weights,
            ).paths(most)
            fit, errors = paths.fit, paths.rmsecv
        rank = self._choose_rank(errors, data.rank)
        if self.keeps_residuals:
            self.residuals_ = paths.residuals[:rank][-1].copy()
        self._project(data, fit.x_mean, fit.rotations.T, min(rank, len(fit.rotations)))
        return Affine.centred(fit.x_mean, fit.coefficients(rank), fit.y_mean)

    def _by_rank(self, known: Training, X: Floats) -> Floats:
        fit = single_fit(known.X, known.Y, self.max_components, known.weights)
        return fit.y_mean + summed_by_rank((X - fit.x_mean) @ fit.rotations.T, fit.y_loadings)

    @property
    def x_weights_(self) -> Floats:
        return self._projected.weights

    @property
    def x_rotations_(self) -> Floats:
        return self._projected.rotations

    @property
    def y_scores_(self) -> Floats:
        return self._projected.found.y_scores

    @property
    def y_weights_(self) -> Floats:
        return self.y_loadings_

    @property
    def vip_(self) -> Floats:
        return self._projected.vip()


class PLS(Regressor, Weighted, BasePLS):
    """Partial least squares regression."""


class PLSDA(Classifier, Weighted, BasePLS):
    """PLS discriminant analysis: one PLS model of every class's code, 1 or 0."""
