import numpy as np

from overtone.estimator import Training, Transformer, Weighted
from overtone.runtime.operations import Operation, Scale


class Autoscale(Transformer, Weighted):
    """Gives each column a mean of 0 and a standard deviation of 1. It also magnifies noise."""

    def _learn(self, data: Training) -> Operation:
        if data.weights is None:
            return Scale.standardising(data.X)
        mean, freedom = data.mean(data.X), max(data.weights.sum() - 1, 1)
        return Scale.by_deviation(mean, np.sqrt(data.weights @ (data.X - mean) ** 2 / freedom))
