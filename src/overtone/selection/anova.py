import numpy as np
from scipy.special import fdtrc

from overtone.arrays import Indices
from overtone.estimator import Selector
from overtone.estimator.settings import positive, setting, whole, with_settings
from overtone.finding import Finding
from overtone.spectra import numbered, sample_means
from overtone.validation.training import Training


@with_settings
class ANOVA(Selector):
    """Keeps the points that differ between classes, or between samples above the median and not.

    The test is on sample means, since repeat scans are no independent evidence.

    Parameters
    ----------
    p_value : float
    max_variables : int
        Those with the highest F are kept.

    Attributes
    ----------
    f_, p_values_ : arrays
    """

    p_value: float = setting(0.05, positive(1))
    max_variables: int = setting(100, whole(1))
    supervised = True

    def _select(self, data: Training) -> Indices:
        data = data.per_sample()
        y = data.y
        if not data.is_classes:
            y = y > np.median(y) if y.max() > np.median(y) else y == y.max()
        groups = numbered(y)
        means, sizes = sample_means(data.X, groups), np.bincount(groups)
        spread = data.X - means[groups]
        freedoms = len(sizes) - 1, len(y) - len(sizes)
        with np.errstate(divide="ignore", invalid="ignore"):
            between = sizes @ (means - sizes @ means / len(y)) ** 2 / freedoms[0]
            ratios = between / (np.einsum("ij,ij->j", spread, spread) / freedoms[1])
        varies = (data.X[0] != data.X).any(axis=0)
        self.f_ = np.where(varies & ~np.isnan(ratios), ratios, 0)
        self.p_values_, self._input_axis = fdtrc(*freedoms, self.f_), data.axis
        passed = self._passing(self.p_values_ < self.p_value, self.f_)
        return passed[np.argsort(-self.f_[passed], kind="stable")[: self.max_variables]]

    def findings(self) -> list[Finding]:
        return [Finding.of("ANOVA", "spectrum", {"Axis": self._input_axis, "F": self.f_})]
