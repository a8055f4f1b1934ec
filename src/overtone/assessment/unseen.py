"""Fitting the check for a class never seen. Its limit comes from held-out samples alone."""

from dataclasses import replace

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.assessment.domain import FALSE_ALARMS, MOST_COMPONENTS, MOST_ROWS, spectral_views
from overtone.data.training import Training
from overtone.engines.pca import principal
from overtone.parallel import spread
from overtone.runtime.operations import Composition, Operation
from overtone.runtime.unseen import ClassCheck, ClassSpread, class_distances

_SPREAD_PER_MAD = 1.4826  # in a normal distribution


def fit_class_check(data: Training, folds: Indices, scores: Floats) -> ClassCheck:
    """From each scan's fold and its scores out of fold."""
    level, *shapes = spectral_views(data.axis)
    named = scores.argmax(axis=1)
    fits = spread(lambda view: _held_out(view, data, folds, named), [level, *shapes[-1:]])
    distances = class_distances(np.array([squares for _, squares in fits]), scores)
    return ClassCheck(tuple(own for own, _ in fits), _limit(distances))


def widened(check: ClassCheck, before: Floats, after: Floats) -> ClassCheck:
    """For another instrument, from its standards' distances on the first and, held out, on it."""
    growth = float(np.quantile(after / np.maximum(before, 1e-12), 0.75))
    return replace(check, limit=check.limit * max(growth, 1))


def _limit(distances: Floats) -> float:
    """Half way between two estimates of what few members pass.

    In a small set, one bad scan sets the quantile. The robust normal estimate has no such fault,
    but is blind to a long tail.
    """
    logs = np.log(np.maximum(distances, 1e-12))
    centre = np.median(logs)
    normal = centre + 2 * _SPREAD_PER_MAD * np.median(abs(logs - centre))
    return float(np.exp((normal + np.quantile(logs, 1 - FALSE_ALARMS)) / 2))


def _held_out(
    view: Operation, data: Training, folds: Indices, named: Indices
) -> tuple[ClassSpread, Floats]:
    """A view's spread, and each row's square against one that was fitted without its fold."""
    viewed, squares = data.with_columns(view.in_chunks(data.X), data.axis), np.empty(len(folds))
    for fold in np.unique(folds):
        rows = folds == fold
        others = _spread(viewed, np.flatnonzero(~rows))
        squares[rows] = others.squares(viewed.X[rows], named[rows])
    return replace(_spread(viewed, np.arange(len(folds))), view=view), squares


def _spread(data: Training, rows: Indices) -> ClassSpread:
    members = np.zeros_like(data.Y)
    members[rows] = data.Y[rows]
    means = (members / np.maximum(members.sum(axis=0), 1)).T @ data.X
    some = rows[:: -(-len(rows) // MOST_ROWS)]
    pca = principal(data.X[some] - means[data.y[some]], 2 * MOST_COMPONENTS, precise=False)
    # The fainter half of the components are too uncertain to be trusted over the noise.
    noise = max(float(np.median(pca.variances)), 1e-9 * pca.total_variance) or 1.0
    axes = pca.axes.T * np.sqrt(pca.variances / (pca.variances + noise))
    return ClassSpread(Composition(), means, axes, noise)
