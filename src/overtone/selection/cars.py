import numpy as np

from overtone.arrays import Indices
from overtone.engines.pls import AllFolds
from overtone.estimator import Finding, Selector, Training, Tuned
from overtone.estimator.settings import setting, whole, with_settings


@with_settings
class CARS(Selector, Tuned):
    """Competitive adaptive reweighted sampling.

    Each run fits PLS without one fold, keeps an exponentially falling number of the points with
    the largest coefficients, and draws from those by size. The run with the lowest error wins.

    Parameters
    ----------
    runs : int
        How many runs lead from all the points to two.
    max_components : int
        The highest rank of PLS in a run.

    Attributes
    ----------
    sizes_ : ndarray of shape (n_runs,)
        How many points each run had.
    rmsecv_by_run_ : ndarray of shape (n_runs,)
        The cross-validated error of each run.

    References
    ----------
    Li, Liang, Xu and Cao (2009), Analytica Chimica Acta.
    """

    runs: int = setting(50, whole(2, 10_000))
    max_components: int = setting(15, whole(1, 200))

    def _select(self, data: Training) -> Indices:
        engine = AllFolds(data.X, data.Y, self._folds(data), data.samples)
        random = np.random.default_rng(self.random_state)
        columns, subsets, errors = np.arange(engine.width), [], []
        for quota in np.geomspace(engine.width, min(2, engine.width), self.runs).round():
            by_rank = engine.paths(self.max_components, columns).rmsecv
            subsets.append(columns)
            errors.append(by_rank.min())
            fold = random.integers(engine.folds, size=1)
            (coefficients,) = engine.fold_coefficients(int(by_rank.argmin()) + 1, columns, fold)
            sizes = np.linalg.norm(coefficients, axis=1)
            if not sizes.any():
                break
            strongest = np.argsort(-sizes, kind="stable")[: int(quota)]
            chances = sizes[strongest] / sizes[strongest].sum()
            columns = np.unique(random.choice(columns[strongest], engine.width, p=chances))
        self.sizes_, self.rmsecv_by_run_ = np.array(list(map(len, subsets))), np.array(errors)
        self.rmsecv_ = float(min(errors))
        return subsets[np.argmin(errors)]

    def findings(self) -> list[Finding]:
        columns = {"Points": self.sizes_, "Inner RMSECV": self.rmsecv_by_run_}
        return [Finding.of("Error against the points that remain", "line", columns)]
