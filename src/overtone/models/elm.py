from typing import Any

import numpy as np

from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.engines.ridge import nested_predictions
from overtone.estimator import Classifier, GridTuned, Regressor, Training
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import positive, whole
from overtone.parallel import spread
from overtone.runtime.expansions import Activation
from overtone.runtime.operations import Affine, Composition, Operation


@with_settings
class BaseELM(GridTuned):
    """It has a random sigmoid layer on whitened inputs, and output weights by ridge regression.

    Parameters
    ----------
    hidden : int or list of int, default=5 to 150 in steps of 5
        The size of the random layer. A list is chosen from.
    n_components : int or list of int
        How many principal components are whitened and kept. Later ones are mostly noise.
    alpha : float or list of float
        The ridge penalty.

    References
    ----------
    Huang, Zhu and Siew (2006), Neurocomputing 70, 489–501.
    """

    hidden: Any = setting(tuple(range(5, 151, 5)), several(whole(1, 5000)))
    n_components: Any = setting((5, 10, 20, 30), several(whole(1, 1000)))
    alpha: Any = setting((1e-4, 1e-2, 0.1, 1), several(positive()))

    def _learn(self, data: Training) -> Operation:
        pca = principal(data.X, max(each(self.n_components)))
        counts, sizes = pca.counts(each(self.n_components)), sorted(each(self.hidden))
        scores, folds, alphas = pca.scores(whiten=True)(data.X), self._folds(data), each(self.alpha)
        drawn = np.random.default_rng(self.random_state).normal(size=(max(counts) + 1, sizes[-1]))

        def layer(count: int, size: int) -> Composition:
            # Scaled so that each unit's input has a variance of about 1.
            weights = Affine(drawn[1 : count + 1, :size] / np.sqrt(count), drawn[0, :size].copy())
            return Composition((weights, Activation("sigmoid")))

        def errors_of(count: int) -> Floats:
            features = layer(count, sizes[-1])(scores[:, :count])
            predicted = np.empty((len(alphas), len(sizes), *data.Y.shape))
            for fold in range(folds.max() + 1):
                out = folds == fold
                predicted[:, :, out] = nested_predictions(
                    features[~out], data.Y[~out], features[out], np.array(alphas), np.array(sizes)
                )
            return data.rmse_of(predicted - data.Y)

        errors = np.array(spread(errors_of, counts))
        count, alpha, size = self._choose(errors, n_components=counts, alpha=alphas, hidden=sizes)
        features = layer(count, size)(scores[:, :count])
        centred = features - features.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + alpha * np.eye(size), centred.T @ data.Y)
        output = Affine.centred(features.mean(axis=0), weights, data.Y.mean(axis=0))
        return Composition((pca.scores(whiten=True, count=count), layer(count, size), output))


class ELM(Regressor, BaseELM):
    """The extreme learning machine."""


class ELMClassifier(Classifier, BaseELM):
    """The extreme learning machine, with one output for each class."""
