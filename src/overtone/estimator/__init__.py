"""All that a step is built from: base classes, its data and findings, and `settings`."""

from overtone.data.finding import Finding
from overtone.data.training import Training
from overtone.estimator.base import Step, Tuned, Weighted
from overtone.estimator.grid import GridTuned
from overtone.estimator.kinds import Classifier, Regressor, Selector, Transformer

__all__ = [
    "Classifier",
    "Finding",
    "GridTuned",
    "Regressor",
    "Selector",
    "Step",
    "Training",
    "Transformer",
    "Tuned",
    "Weighted",
]
