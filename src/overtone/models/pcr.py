import numpy as np

from overtone.arrays import Floats
from overtone.engines.pca import Principal, compressed, principal
from overtone.estimator import Classifier, Regressor, Training
from overtone.models.latent import Latent
from overtone.parallel import spread
from overtone.runtime.operations import Affine


class _PCR(Latent):
    def _fit_model(self, data: Training) -> Affine:
        rank = self._choose_rank(np.empty(0) if self.n_components else self._rmsecv_by_rank(data))
        pca, loadings = _regress(data.X, data.Y, max(rank, len(self.rmsecv_by_rank_)))
        self._project(data, pca.mean, pca.axes.T, min(rank, len(pca.axes)))
        return Affine.centred(pca.mean, pca.axes[:rank].T @ loadings[:rank], data.Y.mean(axis=0))

    def _rmsecv_by_rank(self, data: Training) -> Floats:
        X, folds = compressed(data.X), self._folds(data)
        predicted = np.empty((self.max_components, *data.Y.shape))

        def predict_fold(fold: int) -> int:
            held_out = folds == fold
            Y = data.Y[~held_out]
            pca, loadings = _regress(X[~held_out], Y, self.max_components)
            shares = (pca.axes @ (X[held_out] - pca.mean).T)[:, :, None] * loadings[:, None]
            predicted[: len(shares), held_out] = Y.mean(axis=0) + shares.cumsum(axis=0)
            return len(shares)

        ranks = min(spread(predict_fold, range(folds.max() + 1)))
        return data.rmse_of(predicted[:ranks] - data.Y)


def _regress(X: Floats, Y: Floats, most: int) -> tuple[Principal, Floats]:
    """Scores are orthogonal, so each has its own coefficient whatever the rank."""
    pca = principal(X, most)
    energies = np.where(pca.variances > 0, pca.variances * (len(X) - 1), np.inf)
    return pca, pca.axes @ (X - pca.mean).T @ (Y - Y.mean(axis=0)) / energies[:, None]


class PCR(Regressor, _PCR):
    """Principal component regression. `Latent` describes its settings."""


class PCRClassifier(Classifier, _PCR):
    """Principal component regression of every class's code, 1 or 0."""
