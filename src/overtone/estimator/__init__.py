"""What every step shares: the base classes, and the rules for its settings."""

from overtone.estimator.base import (
    Classifier,
    Regressor,
    Selector,
    Step,
    Transformer,
    Tuned,
)

__all__ = ["Classifier", "Regressor", "Selector", "Step", "Transformer", "Tuned"]
