from overtone.estimator import Training, Transformer
from overtone.runtime.operations import Operation, Scale


class Autoscale(Transformer):
    """Gives each column a mean of 0 and a standard deviation of 1. It also magnifies noise."""

    def _learn(self, data: Training) -> Operation:
        return Scale.standardising(data.X)
