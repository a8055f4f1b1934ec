"""The permutation test: does a whole chain do better than it does on shuffled lab values?"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.data.spectra import first_rows, numbered
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.resources import together


@dataclass(frozen=True, eq=False)
class Permutation:
    """A chain's cross-validated score, and its scores with the lab values shuffled.

    Attributes
    ----------
    observed : float
        The RMSECV or, for classes, the accuracy.
    shuffled : ndarray of shape (permutations,)
        The same after each shuffle. NaN where the chain could not run.
    is_accuracy : bool
        Whether a higher score is better.
    """

    observed: float
    shuffled: Floats
    is_accuracy: bool

    @property
    def p_value(self) -> float:
        """(1 + the shuffles that did no worse) / (1 + all). One that failed counts among them."""
        gains = (self.shuffled - self.observed) * (1 if self.is_accuracy else -1)
        worse = np.count_nonzero(gains < -1e-9 * self.observed)
        return (1 + len(gains) - int(worse)) / (1 + len(gains))


class Shuffler:
    """Exchanges lab values among whole samples, so that scans of one sample still agree.

    Shuffling across `batches` would break their likeness, and pass it off as skill. They are
    exchanged whole if each has one lab value, and otherwise a sample stays in its own.
    """

    def __init__(self, data: Training, samples: Indices, batches: Indices | None) -> None:
        if batches is not None and _pairs(batches, data.y).max() == batches.max():
            samples, batches = batches, None
        self.data, self.cells = data, _pairs(samples, data.y)
        first = first_rows(self.cells)
        self.values, self.owners = data.y[first], samples[first]
        # A sample with several lab values trades with one that has as many.
        counts = np.bincount(self.owners)[self.owners]
        self.pools = counts if batches is None else _pairs(batches[first], counts)

    def __call__(self, random: np.random.Generator) -> Training:
        turns = random.permutation(self.owners.max() + 1)[self.owners]
        values = np.empty_like(self.values)
        values[np.lexsort((self.owners, self.pools))] = self.values[np.lexsort((turns, self.pools))]
        return replace(self.data, y=values[self.cells])


def shuffled_scores(
    score: Callable[[Training], float], shuffler: Shuffler, count: int, seed: int, memory: int = 0
) -> Floats:
    def shuffled(start: np.random.Generator) -> float:
        try:
            return score(shuffler(start))
        except OvertoneError:
            return np.nan

    # Each shuffle's place in the one stream is kept, which is smaller than its lab values.
    random, starts = np.random.default_rng([seed, 1]), []
    for _ in range(count):
        starts.append(deepcopy(random))
        shuffler(random)
    return np.array(together(shuffled, starts, "Shuffling lab values", memory))


def _pairs(first: Indices, second: Floats | Indices) -> Indices:
    return numbered(first * len(first) + numbered(second))
