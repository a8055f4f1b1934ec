from typing import ClassVar

import numpy as np

from overtone.engines.pca import principal
from overtone.errors import counted
from overtone.estimator import Finding, Training, Transformer
from overtone.estimator.settings import FLAG, setting, whole, with_settings
from overtone.runtime.operations import Operation


@with_settings
class PCA(Transformer):
    """Replaces spectra by their principal component scores, on an axis of 1, 2 and so on.

    Parameters
    ----------
    n_components : int
        Or as many as the data hold.
    whiten : bool
        Scale each score to unit variance.

    Attributes
    ----------
    components_, explained_variance_ratio_ : arrays
    """

    n_components: int = setting(10, whole(1, 1000))
    whiten: bool = setting(False, FLAG)
    keeps_axis: ClassVar[bool] = False

    def _learn(self, data: Training) -> Operation:
        pca = principal(data.X, self.n_components)
        self.components_, self._input_axis = pca.axes, data.axis
        self.explained_variance_ratio_ = pca.variances / (pca.total_variance or 1)
        self.axis_, self.unit_ = np.arange(1.0, len(pca.axes) + 1), None
        return pca.scores(self.whiten)

    def summary(self) -> str:
        share = self.explained_variance_ratio_.sum()
        return f"{counted(len(self.axis_), 'component')}, with {share:.2%} of the variance"

    def findings(self) -> list[Finding]:
        loadings = {f"PC{number}": axis for number, axis in enumerate(self.components_[:3], 1)}
        return [Finding.of("PCA loadings", "spectrum", {"Axis": self._input_axis, **loadings})]
