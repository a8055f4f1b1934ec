"""Which rows are held out together."""

from typing import Any

import numpy as np

from overtone.arrays import Indices
from overtone.data.spectra import sample_means
from overtone.data.training import Training
from overtone.errors import OvertoneError

# From this many samples on, a fifth held out hardly changes the error, and halves the work.
_FIVE_FOLDS_FROM = 500


def make_folds(data: Training, cv: int | str | None = None, seed: Any = 0) -> Indices:
    """Each row's fold. `cv` is a count, "loo", or None for ten or five by the data's size.

    Groups stay whole, and each fold gets its share of every class, or of low and high values.
    """
    # Deep in a nested search a single batch may be left, and then its samples have to do.
    groups = data.groups if data.groups.max() > 0 else data.samples
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise OvertoneError("Cross-validation is not possible on 1 sample. Give more.")
    if cv is None:
        cv = 10 if data.sample_count < _FIVE_FOLDS_FROM else 5
    if cv == "loo" or int(cv) >= len(sizes):
        return groups
    count, random = int(cv), np.random.default_rng(seed)
    means = sample_means(data.Y, groups)
    shuffled = random.permutation(len(sizes))
    if data.is_classes:
        order = shuffled[np.argsort(means.argmax(axis=1)[shuffled], kind="stable")]
        dealt = np.arange(len(sizes)) % count
    else:
        order = shuffled[np.argsort(means[shuffled, 0], kind="stable")]
        rounds = np.tile(np.arange(count), (-(-len(sizes) // count), 1))
        dealt = random.permuted(rounds, axis=1).ravel()[: len(sizes)]
    return dealt[np.argsort(order)][groups]
