"""Which rows are held out together."""

from typing import Any

import numpy as np

from overtone.arrays import Indices
from overtone.data.spectra import first_rows, sample_means
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.notes import note
from overtone.options.rules import is_splitter

# From this many samples on, a fifth held out hardly changes the error, and halves the work.
_FIVE_FOLDS_FROM = 500

Splits = list[tuple[Indices, Indices]]  # the rows that are fitted, and those that are tested


def make_folds(data: Training, cv: Any = None, seed: Any = 0) -> Indices:
    """Each row's fold. `cv` is a count, "loo", a splitter, or None for ten or five by the size.

    Groups stay whole, and each fold gets its share of every class, or of low and high values.
    """
    if is_splitter(cv):
        if (folds := as_folds(make_splits(data, cv), len(data.X))) is None:
            raise OvertoneError(
                f"{splitter_name(cv)} does not test each row once against all the other folds, "
                "which is needed here. Give a splitter that does, such as KFold or GroupKFold."
            )
        return folds
    groups = _groups(data)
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


def make_splits(data: Training, cv: Any = None, seed: Any = 0) -> Splits:
    """As `make_folds`, for those who can also score rows that are tested twice, or never."""
    if not is_splitter(cv):
        folds = make_folds(data, cv, seed)
        return [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(folds.max() + 1)
        ]
    groups, name = _groups(data), splitter_name(cv)
    splits = _split(cv, data, np.arange(len(groups)))
    if not any(np.isin(groups[tested], groups[fitted]).any() for fitted, tested in splits):
        return splits
    if groups.max() == len(groups) - 1:
        raise OvertoneError(f"{name} tests rows that it also fits, which would flatter the error.")
    if not hasattr(cv, "split") or hasattr(cv, "test_fold"):  # it names rows, and knows no others
        raise OvertoneError(
            f"{name} parts the scans of a sample, copies of a spectrum or a group, which would "
            "flatter the error. Keep each on one side."
        )
    note(f"{name} would part the scans of a sample, or a group, so it divides whole ones instead.")
    return [
        (np.flatnonzero(np.isin(groups, fitted)), np.flatnonzero(np.isin(groups, tested)))
        for fitted, tested in _split(cv, data, first_rows(groups))
    ]


def as_folds(splits: Splits, rows: int) -> Indices | None:
    """Each row's fold, if the splits are those of a plain cross-validation."""
    tested = np.concatenate([own for _, own in splits])
    is_plain = np.array_equal(np.sort(tested), np.arange(rows)) and all(
        np.array_equal(np.sort(np.concatenate(split)), np.arange(rows)) for split in splits
    )
    folds = np.repeat(np.arange(len(splits)), [len(own) for _, own in splits])
    return folds[np.argsort(tested)] if is_plain else None


def as_uses(splits: Splits, rows: int) -> Indices:
    """Of shape (splits, rows): how often a split fits a row, or −1 if it tests it."""
    uses = np.array([np.bincount(fitted, minlength=rows) for fitted, _ in splits])
    for own, (_, tested) in zip(uses, splits, strict=True):
        own[tested] = -1
    return uses


def splitter_name(cv: Any) -> str:
    return type(cv).__name__ if hasattr(cv, "split") else "The list of splits"


def splits_by_group(splitter: Any) -> bool:
    """Whether it says that it takes groups."""
    has_routing = hasattr(splitter, "get_metadata_routing")
    return has_routing and bool(splitter.get_metadata_routing().consumes("split", ["groups"]))


def _groups(data: Training) -> Indices:
    # Deep in a nested search a single batch may be left, and then its samples have to do.
    return data.groups if data.groups.max() > 0 else data.samples


def _split(cv: Any, data: Training, rows: Indices) -> Splits:
    """The splitter's own answer for those rows, as positions among them."""
    places = np.arange(len(rows))
    try:
        if hasattr(cv, "split"):
            # scikit-learn's others warn of groups that they do not use.
            takes_groups = splits_by_group(cv) or not type(cv).__module__.startswith("sklearn.")
            groups = _groups(data)[rows] if takes_groups else None
            given = cv.split(data.X[rows], data.y[rows], groups)
        else:
            given = cv
        splits = [(places[np.asarray(fitted)], places[np.asarray(own)]) for fitted, own in given]
        if not splits or not all(len(side) for split in splits for side in split):
            raise ValueError("A side of a split is empty.")
    except (ValueError, IndexError) as error:
        raise OvertoneError(
            f"{splitter_name(cv)} cannot divide {len(rows)} rows. {error}"
        ) from None
    return splits
