import numpy as np

from overtone.arrays import Floats
from overtone.engines.pca import Principal, principal
from overtone.estimator import Classifier, Regressor, Training, Weighted
from overtone.models.latent import Latent, summed_by_rank
from overtone.runtime.operations import Affine


class _PCR(Weighted, Latent):
    """It is least squares on the first principal components of the spectra, which are centred and
    not scaled. `transform` gives their scores.

    References
    ----------
    Næs and Martens (1988), Journal of Chemometrics.

    Rajalahti and others (2009), Analytical Chemistry, for the selectivity ratio.
    """

    def _fit_model(self, data: Training) -> Affine:
        rank = self._choose_rank(np.empty(0) if self.n_components else self._rmsecv_by_rank(data))
        pca, loadings = _regress(data, max(rank, len(self.rmsecv_by_rank_)))
        self._project(data, pca.mean, pca.axes.T, min(rank, len(pca.axes)))
        return Affine.centred(pca.mean, pca.axes[:rank].T @ loadings[:rank], data.mean(data.Y))

    def _by_rank(self, known: Training, X: Floats) -> Floats:
        pca, loadings = _regress(known, self.max_components)
        return known.mean(known.Y) + summed_by_rank((X - pca.mean) @ pca.axes.T, loadings)


def _regress(data: Training, most: int) -> tuple[Principal, Floats]:
    """Scores are orthogonal, so each has its own coefficient whatever the rank."""
    pca = principal(data.X, most, weights=data.weights)
    scores = data.weighed((data.X - pca.mean) @ pca.axes.T)
    energies = np.where(pca.variances > 0, np.vecdot(scores.T, scores.T), np.inf)
    return pca, scores.T @ data.weighed(data.Y - data.mean(data.Y)) / energies[:, None]


class PCR(Regressor, _PCR):
    """Principal component regression."""


class PCRClassifier(Classifier, _PCR):
    """Principal component regression of every class's code, 1 or 0."""
