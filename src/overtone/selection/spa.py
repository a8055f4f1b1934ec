import numpy as np
from scipy.special import fdtri

from overtone.arrays import Indices
from overtone.engines.pls import AllFolds
from overtone.engines.projections import successive_projections
from overtone.errors import OvertoneError
from overtone.estimator import Finding, Selector, Training, Tuned
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole

MOST_POINTS = 8000


@with_settings
class SPA(Selector, Tuned):
    """The successive projections algorithm: a few points that are least alike.

    Every starting point is tried. It keeps the fewest points whose linear regression is not
    significantly worse, on held-out samples, than the best of any size.

    Parameters
    ----------
    max_variables : int
        The most points that are kept.
    p_value : float
        Of the F test between the two errors. At 0.5 the lowest error wins.

    Attributes
    ----------
    order_ : ndarray of shape (n_kept,)
        The kept columns in the order chosen, counted along the ascending axis.
    rmsecv_by_size_ : ndarray of shape (n_sizes,)
        The lowest error over all starts, from one point on.

    References
    ----------
    Araújo and others (2001), Chemometrics and Intelligent Laboratory Systems.
    """

    max_variables: int = setting(30, whole(1, 200))
    p_value: float = setting(0.25, positive(0.5))

    def memory(self, data: Training) -> int:
        return super().memory(data) + 8 * min(len(data.axis), MOST_POINTS) ** 2

    def _select(self, data: Training) -> Indices:
        if len(data.axis) > MOST_POINTS:
            raise OvertoneError(f"It takes up to {MOST_POINTS:,} points. Crop or resample first.")
        engine = AllFolds(data.X, data.Y, self._folds(data), data.samples)
        chains, errors = successive_projections(engine, self.max_variables)
        lowest = errors.min(axis=0)
        self.rmsecv_by_size_ = lowest[np.isfinite(lowest)]
        allowed = np.sqrt(fdtri(data.sample_count, data.sample_count, 1 - self.p_value))
        size = int(np.argmax(lowest <= max(allowed, 1) * lowest.min())) + 1
        # Constant spectra leave every chain empty, marked by −1.
        self.order_ = chains[errors[:, size - 1].argmin(), :size].clip(0)
        self.rmsecv_ = float(lowest[size - 1])
        return self.order_

    def findings(self) -> list[Finding]:
        errors = self.rmsecv_by_size_
        columns = {"Points": np.arange(len(errors)) + 1, "Inner RMSECV": errors}
        return [Finding.of("Error against the number of points", "line", columns)]
