from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.estimator import Classifier, GridTuned, Regressor, Training
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import positive, whole
from overtone.parallel import spread
from overtone.runtime.expansions import Kernel
from overtone.runtime.operations import Composition, Operation

_CELLS = 2**18
_FAINTEST = -60  # a log weight; below it single precision slows down, and it adds nothing


@with_settings
class BaseGRNN(GridTuned):
    """It gives the mean of the training values, weighted by exp(−distance²/2σ²) in PCA scores.

    Parameters
    ----------
    n_components : int or list of int, default=1 to 10
        How many principal components the distance is in. A list is chosen from.
    sigma : float, list of float or None
        In standard deviations, since each score has unit variance. None tries 0.02 to 3.
        MATLAB's spread is 1.1774σ.

    References
    ----------
    Specht (1991), IEEE Transactions on Neural Networks.
    """

    n_components: Any = setting(tuple(range(1, 11)), several(whole(1, 100)))
    sigma: Any = setting(None, several(positive()))

    def _learn(self, data: Training) -> Operation:
        pca = principal(data.X, max(each(self.n_components)))
        counts = pca.counts(each(self.n_components))
        sigmas = np.geomspace(0.02, 3, 24).tolist() if self.sigma is None else each(self.sigma)
        scores, folds = pca.scores(whiten=True)(data.X), self._folds(data)
        centre, spread_of_y = data.Y.mean(axis=0), data.Y.std() or 1
        values = np.column_stack([(data.Y - centre) / spread_of_y, np.ones(len(scores))])
        values, rates = values.astype(np.float32), (-0.5 / np.square(sigmas)).astype(np.float32)

        def predict(rows: slice) -> Floats:
            squares = np.where(folds[rows, None] == folds, np.inf, 0)
            logs, sums = np.empty((len(sigmas), *squares.shape), np.float32), []
            for count in range(1, max(counts) + 1):
                squares += (scores[rows, count - 1, None] - scores[:, count - 1]) ** 2
                if count in counts:
                    # Against the nearest, whose weight is then 1, so that not all can underflow.
                    further = (squares - squares.min(axis=1, keepdims=True)).astype(np.float32)
                    np.multiply(rates[:, None, None], further, out=logs)
                    np.exp(np.maximum(logs, _FAINTEST, out=logs), out=logs)
                    sums.append(np.tensordot(logs, values, 1))
            return np.array(sums)

        step = max(1, _CELLS // (len(sigmas) * len(scores)))
        chunks = [slice(at, at + step) for at in range(0, len(scores), step)]
        sums = np.concatenate(spread(predict, chunks), axis=2).astype(float)
        residuals = spread_of_y * sums[..., :-1] / sums[..., -1:] + centre - data.Y
        count, sigma = self._choose(data.rmse_of(residuals), n_components=counts, sigma=sigmas)
        terms = (("nearness", float(sigma), 1.0),)
        mean = Kernel(scores[:, :count].copy(), terms, data.Y - centre, centre)
        return Composition((pca.scores(whiten=True, count=count), mean))


class GRNN(Regressor, BaseGRNN):
    """The general regression neural network."""


class GRNNClassifier(Classifier, BaseGRNN):
    """GRNN on class codes, which is the probabilistic neural network."""
