"""A spectrum by which other software can prove that it applies an exported model rightly."""

import numpy as np

from overtone.arrays import Floats
from overtone.runtime.model import Model

_COMPONENTS = 5


def check_spectrum(model: Model) -> Floats:
    """Within the calibration, but not its mean: that gives the mean value with any coefficients."""
    usual = model.targets[0].domain.subspaces[0]
    move = np.sqrt(usual.variances[:_COMPONENTS]) @ usual.axes[:_COMPONENTS]
    if move.shape != model.probe.shape:  # it was transferred to another axis
        move = 1e-3 * model.probe
    tried = model.probe + np.outer(0.5 ** np.arange(1, 9), move)
    distances = np.max([own[:, -1] for own in model.measure(tried, None)], axis=0)
    return tried[np.maximum(distances, 1).argmin()]
