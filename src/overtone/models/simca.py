from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, ndtr, stdtrit
from sklearn.base import OutlierMixin

from overtone.arrays import Floats, Indices
from overtone.assessment.domain import held_out_terms
from overtone.assessment.intervals import upper_quantile
from overtone.data.spectra import sample_means
from overtone.errors import counted
from overtone.estimator import Training, Tuned
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole
from overtone.runtime.domain import Conformity
from overtone.runtime.operations import Composition, Operation

_VARIANCE_KEPT = 0.99


@with_settings
class DDSIMCA(OutlierMixin, Tuned):
    """One-class screening: is a spectrum like the authentic ones?

    Its distance is Nh·h/h0 + Nq·q/q0, of the score distance h and the residual q, with the scales
    and degrees of freedom from their moments. Those and the limit come from held-out samples;
    for an `alpha` below one in their number, the limit is that of the chi-squared distribution.
    In a chain with classes, the first class is the authentic one.

    Parameters
    ----------
    n_components : int or None
        None takes 99% of the variance, with at most one for five samples, and ten in all.
    alpha : float
        The share of authentic samples that are rejected.
    """

    n_components: int | None = setting(None, whole(1, 200))
    alpha: float = setting(0.05, positive(0.5))
    supervised: ClassVar[bool] = False
    one_class: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        data = data.rows(data.y == 0)
        most = self.n_components or min(10, max(1, data.sample_count // 5))
        kept = np.inf if self.n_components else _VARIANCE_KEPT
        subspace, by_scan = held_out_terms(Composition(), data.X, self._folds(data), most, kept)
        terms = sample_means(by_scan, data.samples)
        means = np.maximum(terms.mean(axis=0), (1e-12, 1e-10 * subspace.variances.sum()))
        self.freedoms_ = (2 * means**2 / np.maximum(terms.var(axis=0, ddof=1), 1e-300)).clip(1, 250)
        weights, self.scales_ = self.freedoms_ / means, means
        self.n_components_, self.offset_ = len(subspace.axes), -1.0
        limit = upper_quantile(terms @ weights, 1 - self.alpha)
        if self.alpha * (len(terms) + 1) < 1:  # rarer than the farthest sample can show
            limit = self._far_limit(limit, len(terms))
        return Conformity(subspace, weights / (limit or 1))

    def _far_limit(self, farthest: float, count: int) -> float:
        """The chi-squared limit, raised in step if the farthest sample is beyond its own place."""
        # The scales are estimates, so the tail is that of Student's t, not the normal one.
        tail = ndtr(stdtrit(count - 1, self.alpha) * np.sqrt(1 + 1 / count))
        limit, expected = chdtri(self.freedoms_.sum(), [tail, 1 / (count + 1)])
        return limit * max(1, farthest / expected)

    def decision_function(self, X: ArrayLike) -> Floats:
        """1 less the distance over its limit: from zero up, a spectrum is accepted."""
        return self._apply(X)[:, 0]

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus the distance over its limit."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: ArrayLike) -> Indices:
        """1 for authentic, and −1 for other."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def summary(self) -> str:
        return counted(self.n_components_, "component")
