"""What every step shares: the base classes, and the rules for its settings."""

from overtone.estimator.base import (
    Classifier,
    Regressor,
    Selector,
    Step,
    Transformer,
    Tuned,
)
from overtone.estimator.grid import GridTuned

__all__ = ["Classifier", "GridTuned", "Regressor", "Selector", "Step", "Transformer", "Tuned"]
