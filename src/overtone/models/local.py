from dataclasses import replace
from typing import Any

import numpy as np

from overtone import progress
from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.engines.pls import AllFolds
from overtone.estimator import GridTuned, Regressor, Training
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import one_of, whole
from overtone.parallel import spread
from overtone.runtime.expansions import squared_distances
from overtone.runtime.local import LocalRegression
from overtone.runtime.operations import Composition, Operation

_MOST_TUNING_SAMPLES = 1000  # more would hardly change the choice


@with_settings
class LocalPLS(Regressor, GridTuned):
    """Locally weighted PLS: each new spectrum gets its own model, on its nearest neighbours.

    It suits large and varied sets. The neighbours are training rows, and nearness is the
    Mahalanobis distance in the scores of one PLS model of them all.

    Parameters
    ----------
    n_neighbors : int or list of int
        How many rows each model is fitted to, or all if there are fewer. A list is chosen from.
    n_components : int or list of int, default=1 to 20
        The rank of the local models. A list is chosen from.
    distance_components : int
        The rank of the model in whose scores distances are measured.
    weights : {"tricube", "uniform"}
        Tricube weights fall smoothly to zero at the nearest row that is left out, so that a
        prediction does not jump when the neighbours change.
    dimensions : int
        The local models see this many principal components of the training spectra. Later ones
        are noise, and would only cost time.

    References
    ----------
    Næs, Isaksson and Kowalski (1990), Analytical Chemistry.

    Lesnoff, Metz and Roger (2020), Journal of Chemometrics.
    """

    n_neighbors: Any = setting((50, 100, 200, 400), several(whole(2)))
    n_components: Any = setting(tuple(range(1, 21)), several(whole(1, 200)))
    distance_components: int = setting(10, whole(1, 200))
    weights: str = setting("tricube", one_of("tricube", "uniform"))
    dimensions: int = setting(60, whole(1, 1000))

    def _learn(self, data: Training) -> Operation:
        compress = principal(data.X, self.dimensions).scores()
        data = replace(data, X=compress(data.X))
        counts = sorted({min(int(count), len(data.X)) for count in each(self.n_neighbors)})
        most = min(data.X.shape[1], max(counts) - 1)
        ranks = sorted({min(int(rank), most) for rank in each(self.n_components)})
        metric, tapered = self._metric(data.X, data.Y), self.weights == "tricube"
        model = LocalRegression(data.X, data.y.copy(), metric, counts[-1], ranks[-1], tapered)
        errors = np.full(1, np.nan)
        if len(counts) * len(ranks) > 1:
            errors = self._errors_of(model, data, counts)[:, np.array(ranks) - 1]
        count, rank = self._choose(errors, n_neighbors=counts, n_components=ranks)
        return Composition((compress, replace(model, neighbours=count, rank=rank)))

    def _metric(self, X: Floats, Y: Floats) -> Floats:
        return AllFolds(X, Y).paths(self.distance_components).fit.rotations.T.copy()

    def _errors_of(self, model: LocalRegression, data: Training, counts: list[int]) -> Floats:
        """Of shape (counts, ranks). The distance is learned anew for each fold."""
        folds = self._folds(data)
        scored = data.samples % -(-data.sample_count // _MOST_TUNING_SAMPLES) == 0
        predicted = np.empty((len(counts), model.rank, len(folds)))

        def predict(fold: int) -> None:
            known, rows = folds != fold, np.flatnonzero((folds == fold) & scored)
            places = model.rows @ self._metric(data.X[known], data.Y[known])
            squares = squared_distances(places[rows], places)
            # Held-out rows lie just beyond the farthest known one, and so are no one's neighbours.
            squares[:, ~known] = squares[:, known].max(axis=1, keepdims=True) * (1 + 1e-9) + 1e-300
            for own, count in zip(predicted, counts, strict=True):
                progress.checkpoint()
                own[:, rows] = model.by_rank(model.rows[rows], squares, min(count, known.sum())).T

        spread(predict, np.unique(folds[scored]).tolist())
        return data.rows(scored).rmse_of((predicted - data.y)[..., scored, None])
