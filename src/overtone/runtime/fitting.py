"""A fitted chain, as a model keeps it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from overtone.arrays import Floats, Mask, Values
from overtone.runtime.operations import Affine, Composition, Operation
from overtone.runtime.record import Record

NONE_OF_THESE = "none of these"


@dataclass(frozen=True, eq=False)
class Stage(Record):
    """One fitted step of a chain, frozen."""

    step: str  # as it is written in a chain
    operation: Operation
    axis: Floats  # of its output


@dataclass(frozen=True)
class StepAccount(Record):
    """What one step did."""

    step: str
    name: str
    chose: str
    caveat: str
    variables: int | None  # how many points it kept, if it selects


@dataclass(frozen=True)
class StepTable(Record):
    """A table that a step supplies, such as SiPLS's best of each split."""

    title: str
    headings: tuple[str, ...]
    rows: tuple[tuple[str | float, ...], ...]


@dataclass(frozen=True)
class Account(Record):
    """What a chain's steps chose and found."""

    steps: tuple[StepAccount, ...]
    tables: tuple[StepTable, ...]
    single_band: bool  # it is a line on one band, and so has a detection limit


def composed(stages: Iterable[Stage]) -> Composition:
    return Composition(tuple(stage.operation for stage in stages))


def line_stage(step: str, slope: float, intercept: float) -> Stage:
    """slope × prediction + intercept."""
    return Stage(step, Affine(np.full((1, 1), slope), np.full(1, intercept)), np.zeros(1))


def decided(outputs: Floats, classes: Sequence[str]) -> Values:
    """Values, or the labels with the highest scores."""
    if not classes:
        return outputs[:, 0]
    places = np.where(are_unplaced(outputs), len(classes), outputs.argmax(axis=1))
    return np.take_along_axis(np.array([*classes, NONE_OF_THESE], dtype=object), places, axis=0)


def are_unplaced(scores: Floats) -> Mask:
    """Class scores aim at 1 and 0. A model that can reject a row puts them all below 0."""
    return scores.max(axis=1) < 0


def output_error(reference: Floats, outputs: Floats) -> float:
    """The root mean square error of a quantity, or of class scores against 0 and 1."""
    truth = reference[:, None]
    if outputs.shape[1] > 1:
        truth = truth == np.arange(outputs.shape[1])
    return float(np.sqrt(np.mean((outputs - truth) ** 2)))
