from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.errors import counted
from overtone.estimator import Finding, Training, Transformer, Weighted
from overtone.estimator.scores import Projecting
from overtone.estimator.settings import FLAG, setting, whole, with_settings
from overtone.runtime.operations import Operation


@with_settings
class PCA(Transformer, Projecting, Weighted):
    """Replaces spectra by their principal component scores, on an axis of 1, 2 and so on.

    Parameters
    ----------
    n_components : int
        How many are kept, or as many as the data hold.
    whiten : bool
        Scale each score to unit variance.

    Attributes
    ----------
    n_components_ : int
        How many components there are.
    components_ : ndarray of shape (n_components_, n_features)
        The orthonormal axes. `x_loadings_` is their transpose, and `x_scores_` is never whitened.
    explained_variance_ : ndarray of shape (n_components_,)
        The variance of each score.

    References
    ----------
    Wold, Esbensen and Geladi (1987), Chemometrics and Intelligent Laboratory Systems.
    """

    n_components: int = setting(10, whole(1, 1000))
    whiten: bool = setting(False, FLAG)
    keeps_axis: ClassVar[bool] = False

    def _learn(self, data: Training) -> Operation:
        pca = principal(data.X, self.n_components, weights=data.weights)
        self.n_components_, self.explained_variance_ = len(pca.axes), pca.variances
        self._pca, self._input_axis = pca, data.axis
        self._project(data, pca.mean, pca.axes.T, len(pca.axes))
        self.axis_, self.unit_ = np.arange(1.0, len(pca.axes) + 1), None
        return pca.scores(self.whiten)

    @property
    def components_(self) -> Floats:
        columns = self._projected.columns
        return self._pca.axes[:, columns]

    @property
    def explained_variance_ratio_(self) -> Floats:
        return self.explained_variance_ / (self._pca.total_variance or 1)

    def summary(self) -> str:
        share = self.explained_variance_ratio_.sum()
        return f"{counted(len(self.axis_), 'component')}, with {share:.2%} of the variance"

    def findings(self) -> list[Finding]:
        loadings = {f"PC{number}": axis for number, axis in enumerate(self._pca.axes[:3], 1)}
        return [Finding.of("PCA loadings", "spectrum", {"Axis": self._input_axis, **loadings})]
