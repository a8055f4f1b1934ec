"""Splitters in a study. Some test a sample twice, or never, and so make no plain folds."""

from copy import copy
from typing import Any

from overtone.arrays import Indices
from overtone.assessment.folds import as_folds, as_uses, make_folds, make_splits, splitter_name
from overtone.data.training import Training
from overtone.errors import TooLittleError, counted, listed
from overtone.notes import note
from overtone.options.rules import is_splitter

_FEWEST_TESTED = 3


def folds_and_uses(data: Training, cv: Any, seed: int) -> tuple[Indices, Indices | None]:
    """Each row's fold and, if `cv` makes none, the default folds beside its own splits."""
    if not is_splitter(cv):
        return make_folds(data, cv, seed), None
    if getattr(cv, "random_state", 0) is None:  # else no run could be repeated
        cv = copy(cv)
        cv.random_state = seed
    splits = make_splits(data, cv)
    if (folds := as_folds(splits, len(data.X))) is not None:
        return folds, None
    return make_folds(data, None, seed), as_uses(splits, len(data.X))


def check_tested(data: Training, uses: Indices | None) -> None:
    """Refuses splits from which the figures of merit cannot be had."""
    if uses is None:
        return
    rows = (uses < 0).any(axis=0)
    if (count := len(set(data.samples[rows]))) < _FEWEST_TESTED:
        raise TooLittleError(f"The splits test only {counted(count, 'sample')}. Test more.")
    tested = set(data.y[rows])
    if missed := [label for code, label in enumerate(data.classes) if code in set(data.y) - tested]:
        raise TooLittleError(f"The splits test no sample of {listed(missed)}. Test every class.")


def note_splitter(cv: object, data: Training, uses: Indices | None) -> None:
    if uses is None:
        note(f"{splitter_name(cv)} made the folds. The record keeps only their number.")
        return
    tested = len(set(data.samples[(uses < 0).any(axis=0)]))
    note(
        f"{splitter_name(cv)} tests {tested:,} of the {data.sample_count:,} samples in "
        f"{counted(len(uses), 'split')}, and the cross-validation's figures pool all its tests. "
        "The verdict counts each tested sample once, and no other. What needs one prediction of "
        "every sample, such as the search for suspects, uses the default folds."
    )
