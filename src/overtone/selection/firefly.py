from dataclasses import KW_ONLY

import numpy as np

from overtone import progress
from overtone.arrays import Floats, Indices, Mask
from overtone.engines.pls import AllFolds
from overtone.estimator import Finding, Selector, Training, Tuned
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import FOLDS, one_of, positive, whole


@with_settings
class Firefly(Selector, Tuned):
    """A swarm search for the set of points with the lowest PLS error.

    A firefly has a position from 0 to 1 for each point, and keeps those above a half. It moves
    towards the sets of brighter ones, less so the more they differ from its own, and at random.

    Parameters
    ----------
    fireflies : int
        The size of the swarm.
    iterations : int
        How many times it moves.
    step : float
        The width of the random move.
    brightness : float
        The attraction at distance zero.
    max_components : int
        The highest rank of the PLS model that judges a set.
    error : {"cv", "calibration"}
        Which error dims a firefly. Calibration error rewards fitting noise.

    Attributes
    ----------
    history_ : ndarray of shape (iterations,)
        The lowest error so far, after each iteration.
    rmsecv_

    References
    ----------
    Goodarzi and dos Santos Coelho (2014), Analytica Chimica Acta 852, 20–27.
    """

    fireflies: int = setting(50, whole(2, 1000))
    iterations: int = setting(100, whole(1, 100_000))
    step: float = setting(0.7, positive(2))
    brightness: float = setting(1.0, positive(1))
    max_components: int = setting(15, whole(1, 200))
    error: str = setting("cv", one_of("cv", "calibration"))
    _: KW_ONLY
    cv: int | str = setting(5, FOLDS)

    def _select(self, data: Training) -> Indices:
        folds = self._folds(data) if self.error == "cv" else None
        engine = AllFolds(data.X, data.Y, folds, data.samples)
        random = np.random.default_rng(self.random_state)
        positions = random.random((self.fireflies, len(data.axis)))
        lowest, history, sizes = np.inf, [], []
        with progress.task("Fireflies", self.iterations) as advance:
            for _ in range(self.iterations):
                kept = positions > 0.5
                kept[np.arange(len(kept)), positions.argmax(axis=1)] = True
                errors = engine.subset_errors(self.max_components, kept)
                if errors.min() < lowest:
                    lowest, best = errors.min(), kept[errors.argmin()]
                history.append(lowest)
                sizes.append(best.sum())
                positions += self._attraction(positions, kept, errors)
                positions += self.step * (random.random(positions.shape) - 0.5)
                positions = positions.clip(0, 1)
                advance(1)
        self.history_, self._sizes = np.array(history), np.array(sizes)
        return np.flatnonzero(best)

    def _attraction(self, positions: Floats, kept: Mask, errors: Floats) -> Floats:
        sets = kept.astype(float)
        differing = sets @ (1 - sets).T
        brighter = errors < errors[:, None]
        distances = (differing + differing.T) / sets.shape[1]
        weights = np.where(brighter, self.brightness * np.exp(-distances), 0)
        # The mean over all that are brighter: their sum would overshoot.
        weights /= np.maximum(brighter.sum(axis=1, keepdims=True), 1)
        return weights @ sets - weights.sum(axis=1, keepdims=True) * positions

    def findings(self) -> list[Finding]:
        steps = {"Iteration": np.arange(len(self.history_)) + 1}
        return [
            Finding.of("Firefly convergence", "line", steps | {"Lowest error": self.history_}),
            Finding.of("Points kept by the best firefly", "line", steps | {"Points": self._sizes}),
        ]
