"""A value that follows from a model's targets by a formula, such as protein on dry matter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import ClassVar

import numpy as np

from overtone.arrays import Columns, Floats, Mask, Values
from overtone.runtime.cases import by_cases
from overtone.runtime.flags import are_trusted, with_reason, worst_flags
from overtone.runtime.formula import Program
from overtone.runtime.limits import Specification
from overtone.runtime.record import Record
from overtone.runtime.target import Target

_UNDEFINED = "the formula has no value, as its divisor may be zero"


@by_cases
def _marked_undefined(flags: Values, rows: Mask) -> Values:
    flags[rows] = [with_reason(flag, _UNDEFINED) for flag in flags[rows]]
    return flags


@dataclass(frozen=True, eq=False, kw_only=True)
class Derived(Record):
    """It has no evidence of its own, so it follows whatever is done to its inputs."""

    name: str
    unit: str | None
    formula: str
    program: Program
    inputs: tuple[str, ...]  # the names of targets
    correlation: Floats  # of their held-out errors
    samples: int = 0  # on which that was measured; 0 if too few have all the inputs
    specification: Specification = field(default_factory=Specification)

    classes: ClassVar[tuple[str, ...]] = ()

    @property
    def text(self) -> str:
        """As `--derive` takes it."""
        unit = f" [{self.unit}]" if self.unit else ""
        return f"{self.name}{unit} = {self.formula}"

    def known_shares(self, inputs: Sequence[Target]) -> Floats:
        """Of each input's error variance, the share for which the correlation holds.

        What a transfer, a correction or other periods add to it may go either way.
        """
        if not self.samples:
            return np.zeros(len(inputs))
        errors = np.array([(t.error, t.evidence.expected.rmse) for t in inputs])
        return (errors.min(axis=1) / np.maximum(errors[:, 1], 1e-300)) ** 2

    def assess(self, inputs: Sequence[Target], results: Sequence[Columns]) -> Columns:
        """The columns that a target has, from those of the inputs."""
        values, lower, upper = (
            np.column_stack([one[key] for one in results]) for key in ("", "lower", "upper")
        )
        columns = self.answers(values, (upper - lower) / 2, self.known_shares(inputs))
        flags = worst_flags([one["flag"] for one in results])
        undefined = np.isnan(columns[""]) & ~np.isnan(values).any(axis=1)
        flags = _marked_undefined(flags, undefined)
        if self.specification:
            is_trusted = reduce(np.bitwise_and, (are_trusted(one["flag"]) for one in results))
            columns["specification"] = self.specification.marks(
                columns["lower"], columns["upper"], is_trusted
            )
        distances = np.stack([one["distance"] for one in results]).max(axis=0)
        return columns | {"flag": flags, "distance": distances}

    @np.errstate(all="ignore")  # what overflows gets no value
    def answers(self, values: Floats, halves: Floats, shares: Floats) -> Columns:
        """The value and its 95% interval, from the inputs' own: a row a sample, a column an input.

        The ends are the formula's values at two points of the inputs' joint interval: those
        at which its tangent is highest and lowest. That keeps the skew of a ratio.
        """
        value, moves, is_defined = self._run(values, halves, shares)
        pulls, half = self._spread(moves, shares)
        step = halves * pulls / np.maximum(half, 1e-300)[:, None]
        ends = [self._run(values + sign * step, halves, shares)[0] for sign in (-1, 1)]
        points = np.stack([value, *ends])
        is_defined &= np.isfinite(points).all(axis=0) & np.isfinite(half)
        found = np.where(is_defined, np.stack([value, points.min(0), points.max(0)]), np.nan)
        return dict(zip(("", "lower", "upper"), found, strict=True))

    def _run(self, values: Floats, halves: Floats, shares: Floats) -> tuple[Floats, Floats, Mask]:
        """The formula's value; how far each input's half-width moves it, by the chain rule; and
        whether every divisor's own interval is clear of zero.
        """
        stack: list[tuple[Floats, Floats]] = []
        is_defined, places = np.ones(len(values), dtype=bool), np.arange(len(self.inputs))
        for step in self.program:
            if isinstance(step, float):
                stack.append((np.full((len(values), 1), step), np.zeros_like(halves)))
            elif isinstance(step, int):
                stack.append((values[:, [step]], halves * (places == step)))
            else:
                (b, b_moves), (a, a_moves) = stack.pop(), stack.pop()
                if step == "+":
                    stack.append((a + b, a_moves + b_moves))
                elif step == "-":
                    stack.append((a - b, a_moves - b_moves))
                elif step == "*":
                    stack.append((a * b, a_moves * b + a * b_moves))
                else:
                    is_defined &= abs(b[:, 0]) > self._spread(b_moves, shares)[1]
                    stack.append((a / b, (a_moves - a / b * b_moves) / b))
        value, moves = stack.pop()
        return value[:, 0], moves, is_defined

    def _spread(self, moves: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """Each input's covariance with the sum of these moves, and that sum's half-width.

        The errors of unknown correlation are taken to add up in the worst way.
        """
        known, unknown = np.sqrt(shares), np.sqrt(1 - shares)
        pulls = (moves * known) @ self.correlation * known
        pulls += np.sign(moves) * unknown * (abs(moves) @ unknown)[:, None]
        return pulls, np.sqrt(np.maximum((pulls * moves).sum(axis=1), 0))
