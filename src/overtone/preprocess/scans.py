"""Steps that make use of repeat scans."""

from typing import ClassVar

import numpy as np

from overtone.arrays import Indices
from overtone.data.spectra import sample_means
from overtone.errors import OvertoneError
from overtone.estimator import Finding, Selector, Training, Transformer
from overtone.runtime.operations import Composition, Operation


class MeanScans(Transformer):
    """In a chain, later steps are fitted to each sample's mean spectrum. It changes no value."""

    treats_spectra: ClassVar[bool] = False
    weighs: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return Composition()

    def pass_on(self, data: Training) -> Training:
        return data.per_sample()


class NoiseFilter(Selector):
    """Drops the points at which repeat scans vary more than at the average point.

    Attributes
    ----------
    variation_ : ndarray of shape (n_features,)
        The coefficient of variation among scans, averaged over samples, along the ascending axis.

    References
    ----------
    Martínez Gila and others (2018): the olive oil paper, of `compare(paper="olive-oil")`.
    """

    def check(self, data: Training) -> None:
        if data.sample_count == len(data.X):
            raise OvertoneError(
                "It needs repeat scans, and each sample has one. Give the scans of a sample one "
                "name, or leave this step out."
            )

    def _select(self, data: Training) -> Indices:
        means, scans = sample_means(data.X, data.samples), np.bincount(data.samples)[:, None]
        squares = sample_means((data.X - means[data.samples]) ** 2, data.samples)
        repeated = scans[:, 0] > 1
        spreads = np.sqrt((squares * scans)[repeated] / (scans[repeated] - 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            self.variation_ = np.where(spreads == 0, 0, spreads / abs(means[repeated])).mean(axis=0)
        finite = np.isfinite(self.variation_)
        limit = self.variation_[finite].mean() if finite.any() else 0
        return self._passing(self.variation_ <= limit, -self.variation_)

    def findings(self) -> list[Finding]:
        columns = {"Axis": self._input_axis, "Coefficient of variation": self.variation_}
        return [Finding.of("Noise among repeat scans", "spectrum", columns)]
