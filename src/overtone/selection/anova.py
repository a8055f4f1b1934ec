import numpy as np
from scipy.special import fdtrc, fdtri

from overtone.arrays import Floats, Indices
from overtone.estimator import Finding, Selector, Training
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole


@with_settings
class ANOVA(Selector):
    """Keeps the points that differ between classes, or between samples above the median and not.

    The test is on sample means, since repeat scans are not independent.

    Parameters
    ----------
    p_value : float
        The level of each point's F test.
    max_variables : int
        The most that are kept: those with the highest F.

    Attributes
    ----------
    f_ : ndarray of shape (n_features,)
        The F ratios, along the ascending axis.
    p_values_ : ndarray of shape (n_features,)
        Their p-values.

    References
    ----------
    Martínez Gila and others (2018): the olive oil paper, of `compare(paper="olive-oil")`.
    """

    p_value: float = setting(0.05, positive(1))
    max_variables: int = setting(100, whole(1))
    supervised = True

    def _select(self, data: Training) -> Indices:
        data = data.per_sample()
        y = data.y
        if not data.is_classes:
            above = y > np.median(y)
            y = above if above.any() else y == y.max()
        members = np.eye(int(y.max()) + 1)[y.astype(int)]
        members = members[:, members.any(axis=0)]
        sizes, shifted = members.sum(axis=0), data.X - data.X[0]  # which keeps the sums precise
        sums, total = members.T @ shifted, np.einsum("ij,ij->j", shifted, shifted)
        of_means = (1 / sizes) @ sums**2
        between = of_means - sums.sum(axis=0) ** 2 / len(y)
        within = np.maximum(total - of_means, 0)
        self._freedoms = len(sizes) - 1, len(y) - len(sizes)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = between / self._freedoms[0] / (within / self._freedoms[1])
        self.f_ = np.where(ratios > 0, ratios, 0)
        passed = self._passing(self.f_ > fdtri(*self._freedoms, 1 - self.p_value), self.f_)
        return passed[np.argsort(-self.f_[passed], kind="stable")[: self.max_variables]]

    @property
    def p_values_(self) -> Floats:
        return fdtrc(*self._freedoms, self.f_)

    def findings(self) -> list[Finding]:
        return [Finding.of("ANOVA", "spectrum", {"Axis": self._input_axis, "F": self.f_})]
