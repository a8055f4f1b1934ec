"""What a fitted chain sees of a spectrum, and which parts of the axis it listens to."""

from itertools import takewhile

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.data.training import Training
from overtone.methods.building import build
from overtone.methods.chain import Chain, fit_steps
from overtone.runtime.fitting import Stage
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


def preprocessing(chain: Chain, data: Training) -> list[Stage]:
    """The fitted steps up to the last one that treats the spectra and leaves them spectra."""
    *steps, (_, model) = chain.fitted_steps()
    if leading := model.leading_preprocessing():
        for _, step in steps:
            data = step.pass_on(data)
        steps += fit_steps(build(leading).steps[:-1], data, [])
    steps = list(takewhile(lambda named: named[1].keeps_axis, steps))
    while steps and (steps[-1][1].supervised or not steps[-1][1].treats_spectra):
        steps.pop()
    return [Stage(text, step.operation_, step.axis_) for text, step in steps]


def kept_points(chain: Chain) -> Floats | None:
    """The positions that reach the model, if any step drops some."""
    kept = None
    for _, step in takewhile(lambda named: named[1].keeps_axis, chain.fitted_steps()):
        if len(step.axis_) < step.n_features_in_:
            kept = np.sort(step.axis_)
    return kept
