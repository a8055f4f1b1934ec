"""Selectors that score each point from one PLS model."""

import numpy as np

from overtone.arrays import Indices
from overtone.engines.pls import AllFolds, Components
from overtone.estimator import Finding, Selector, Training, Tuned
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole


@with_settings
class _Importance(Selector, Tuned):
    """A selector that judges points by one PLS model.

    Parameters
    ----------
    n_components : int or None
        The rank of that PLS model. None takes the one with the lowest cross-validated error.
    max_components : int
        The highest rank that is tried.

    Attributes
    ----------
    n_components_ : int
        The rank in use.
    rmsecv_
    """

    n_components: int | None = setting(None, whole(1, 200))
    max_components: int = setting(15, whole(1, 200))

    def _fit_pls(self, data: Training) -> Components:
        folds = None if self.n_components else self._folds(data)
        engine = AllFolds(data.X, data.Y, folds, data.samples)
        paths = engine.paths(self.n_components or self.max_components)
        self.n_components_ = len(paths.rmsecv) if folds is None else int(paths.rmsecv.argmin()) + 1
        return paths.fit

    def findings(self) -> list[Finding]:
        name = type(self).__name__
        return [
            Finding.of(f"{name} scores", "spectrum", {"Axis": self._input_axis, name: self.scores_})
        ]


@with_settings
class VIP(_Importance):
    """Keeps the points whose variable importance in projection to one PLS model is high.

    The weights are those that act on X itself, as in SIMPLS and R's mdatools. `PLS.vip_` has those
    of NIPALS.

    Parameters
    ----------
    threshold : float
        Points above it are kept.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The importances, along the ascending axis. Their mean square is 1.

    References
    ----------
    Chong and Jun (2005), Chemometrics and Intelligent Laboratory Systems.
    """

    threshold: float = setting(1.0, positive())

    def _select(self, data: Training) -> Indices:
        fit, rank = self._fit_pls(data), self.n_components_
        explained = (fit.y_loadings[:rank] ** 2).sum(axis=1)
        squares = fit.rotations[:rank] ** 2
        squares /= np.where(explained > 0, squares.sum(axis=1), 1)[:, None]
        shares = explained @ squares / (explained.sum() or 1)
        self.scores_ = np.sqrt(len(data.axis) * shares)
        return self._passing(self.scores_ > self.threshold, self.scores_)


@with_settings
class UVE(_Importance):
    """Uninformative variable elimination: keeps the points that are more stable than noise.

    Stability is a PLS coefficient's mean over its spread among the folds. As many columns of faint
    noise are added to the spectra, and theirs sets the limit.

    Parameters
    ----------
    quantile : float
        The limit is this quantile of the noise's stability.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The stabilities, along the ascending axis.
    limit_ : float
        Points above it are kept.

    References
    ----------
    Centner and others (1996), Analytical Chemistry.
    """

    quantile: float = setting(0.99, positive(1))

    def memory(self, data: Training) -> int:
        return 3 * super().memory(data)

    def _select(self, data: Training) -> Indices:
        self._fit_pls(data)
        noise = np.random.default_rng(self.random_state).normal(size=data.X.shape)
        # Too faint to change the model.
        widened = np.hstack([data.X, 1e-10 * data.X.std(axis=0).max() * noise])
        engine = AllFolds(widened, data.Y, self._folds(data), data.samples)
        columns, folds = np.arange(engine.width), np.arange(engine.folds)
        coefficients = engine.fold_coefficients(self.n_components_, columns, folds)
        spread = coefficients.std(axis=0, ddof=1)
        stability = (abs(coefficients.mean(axis=0)) / np.where(spread > 0, spread, np.inf)).max(1)
        self.scores_, of_noise = np.split(stability, 2)
        self.limit_ = float(np.quantile(of_noise, self.quantile))
        return self._passing(self.scores_ > self.limit_, self.scores_)
