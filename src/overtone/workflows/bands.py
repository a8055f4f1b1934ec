"""Which parts of the axis a model listens to, found in the same way for every model."""

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.runtime.operations import Operation

_BANDS = 48
_FEWEST_POINTS = 10  # to tell a spectrum's offset and gain from its bands


def band_effects(predict: Operation, X: Floats, mean: Floats) -> tuple[Indices, Floats]:
    """The centre of each band, and how far predictions move when X is made average there.

    The bands overlap and taper, since a derivative would magnify a sharp edge. A spectrum keeps
    its offset and gain, which are large in every band and say nothing of any one.
    """
    points, own = len(mean), X - mean
    if points >= _FEWEST_POINTS:
        scatter = np.column_stack([np.ones(points), mean])
        own -= (scatter @ np.linalg.lstsq(scatter, own.T)[0]).T
    step = -(-points // _BANDS)
    centres = np.arange((points - 1) % step // 2, points, step)
    away = np.minimum(np.abs(np.arange(points) - centres[:, None]) / step, 1)
    changed = X - np.cos(np.pi / 2 * away)[:, None] ** 2 * own
    moves = predict(changed.reshape(-1, points)).reshape(len(centres), len(X), -1) - predict(X)
    return centres, np.sqrt(np.square(moves).mean(axis=(1, 2)))
