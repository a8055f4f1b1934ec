"""The operations of nonlinear models: activations, kernel expansions and sums of branches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import iadd

import numpy as np

from overtone.arrays import Floats, Mask, Values
from overtone.runtime.operations import (
    Affine,
    Composition,
    Filter,
    Operation,
    Scale,
    power_of_two,
    times,
)
from overtone.runtime.record import digest, encode

_CELLS = 2**16  # of a kernel matrix at a time, which then stays in the cache
_MANY_ROWS = 200  # from which it pays to multiply out a member's linear steps
_WIDEST = 3  # inputs for each output. With more, a filter's band beats a full matrix.


def softmax(scores: Floats) -> Floats:
    """Each row as shares. Taking off its largest score first, not all of them can underflow."""
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def _matern(squares: Floats) -> Floats:
    """(1 + d + d² / 3) exp(−d), where d² is five times the squares, which it overwrites."""
    distances = np.sqrt(squares)
    distances *= -math.sqrt(5)
    squares *= 5 / 3
    squares -= distances
    squares += 1
    squares *= np.exp(distances, out=distances)
    return squares


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "sigmoid": lambda values: 0.5 + 0.5 * np.tanh(0.5 * values),
    "relu": lambda values: np.maximum(values, 0),
    "softmax": softmax,
}
# Functions of the squared distance, measured in length scales. They may overwrite it.
KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "rbf": lambda squares: np.exp(-0.5 * squares),
    "matern": _matern,
    "nearness": lambda squares: softmax(-0.5 * squares),
}


def squared_distances(rows: Floats, others: Floats, other_norms: Floats | None = None) -> Floats:
    """Between every pair. Centre the rows first, or rounding swamps the small distances."""
    squares = rows @ others.T
    squares *= -2
    squares += np.vecdot(others, others) if other_norms is None else other_norms
    squares += np.vecdot(rows, rows)[:, None]
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True, eq=False)
class Activation(Operation):
    """One of `ACTIVATIONS`."""

    function: str

    def __call__(self, X: Floats) -> Floats:
        return ACTIVATIONS[self.function](X)


@dataclass(frozen=True, eq=False)
class Kernel(Operation):
    """A sum of kernels between each row and the centres, times `weights`, plus `offset`."""

    centres: Floats
    terms: tuple[tuple[str, float, float], ...]  # the kernel, its length scale and its share
    weights: Floats
    offset: Floats

    @cached_property
    def _expanded(self) -> Floats:
        """[x, x·x, 1] times this is the squared distance to each centre, on the last scale."""
        norms = np.vecdot(self.centres, self.centres)
        rows = np.vstack([-2 * self.centres.T, np.ones(len(norms)), norms])
        return np.ascontiguousarray(rows * self.terms[-1][1] ** -2)

    def matrix(self, X: Floats) -> Floats:
        """Of shape (rows, centres)."""
        return self._matrix(_with_norms(X))

    def _matrix(self, rows: Floats) -> Floats:
        squares = times(rows, self._expanded)
        np.abs(squares, out=squares)  # rounding can leave one just below 0
        *others, (name, unit, share) = self.terms
        terms = [part * KERNELS[kind](squares * (unit / own) ** 2) for kind, own, part in others]
        last = KERNELS[name](squares)
        return reduce(iadd, terms, last if share == 1 else share * last)

    def __call__(self, X: Floats) -> Floats:
        rows, step = _with_norms(X), max(16, power_of_two(_CELLS // max(len(self.centres), 1)))
        parts = [self._matrix(rows[at : at + step]) @ self.weights for at in range(0, len(X), step)]
        return np.vstack(parts) + self.offset


def _with_norms(X: Floats) -> Floats:
    return np.concatenate([X, np.vecdot(X, X)[:, None], np.ones((len(X), 1))], axis=1)


@dataclass(frozen=True, eq=False)
class Sum(Operation):
    """The weighted sum of branches, each of which starts from the same input."""

    branches: tuple[Operation, ...]
    shares: tuple[float, ...]

    @property
    def linear(self) -> bool:
        return all(branch.linear for branch in self.branches)

    def __call__(self, X: Floats) -> Floats:
        return self._weighted([branch(X) for branch in self.branches])

    def doubted(self, X: Floats) -> tuple[Floats, Floats]:
        """The doubt is the first branch's."""
        first, doubt = self.branches[0].doubted(X)
        return self._weighted([first, *(branch(X) for branch in self.branches[1:])]), doubt

    def _weighted(self, outputs: list[Floats]) -> Floats:
        return np.stack([s * own for s, own in zip(self.shares, outputs, strict=True)]).sum(axis=0)

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        return np.logical_or.reduce([branch.needs(wanted, example) for branch in self.branches])


@dataclass(frozen=True, eq=False)
class Leverage(Operation):
    """One column: a ridge model's predictive variance, over its `typical` value."""

    scale: Scale
    directions: Floats  # along which the training rows have removed the prior's variance
    typical: float

    def __call__(self, X: Floats) -> Floats:
        scaled = self.scale(X)
        known = scaled @ self.directions
        unknown = np.maximum(np.vecdot(scaled, scaled) - np.vecdot(known, known), 0)
        return (1 + unknown[:, None]) / self.typical


@dataclass(frozen=True, eq=False)
class Variance(Operation):
    """One column: a linear model's predictive variance, over its `typical` value."""

    root: Floats  # of the coefficients' covariance, in single precision to halve the file
    typical: float

    @cached_property
    def _panels(self) -> list[Floats]:
        """The root's columns, a few at a time, without the zeros below its diagonal."""
        width = self.root.shape[1]  # the narrow panel comes first, where it is also the shortest
        panels = np.split(self.root.astype(float), range(width % 32 or 32, width, 32), axis=1)
        return [own[: np.flatnonzero(own.any(axis=1)).max(initial=0) + 1].copy() for own in panels]

    def __call__(self, X: Floats) -> Floats:
        whitened = (times(X[:, : len(panel)], panel) for panel in self._panels)
        return (1 + reduce(iadd, (np.vecdot(own, own) for own in whitened))[:, None]) / self.typical


_View = Callable[[Floats], Floats]
_Member = tuple[_View, Operation, Operation]


def _multiplied_out(
    view: Operation, predictor: Operation, doubt: Operation, heads: dict[str, _View]
) -> _Member:
    """The same member, with the filters that end its view moved into the matrices after them.

    What is left of the view is often another member's too, and is shared through `heads`.
    """
    steps, filters = _flattened(view), list[Filter]()
    while steps and isinstance(last := steps[-1], Filter):
        filters.insert(0, last)
        steps.pop()
    if not filters or (width := filters[0].reach) > _WIDEST * len(filters[-1].starts):
        return view, predictor, doubt
    head, matrix = Composition(tuple(steps)), Composition(tuple(filters))(np.eye(width + 1, width))
    arrays: list[Values] = []
    key = digest(encode((head, width), arrays), arrays)
    shared = heads.setdefault(key, partial(_with_ones, head, width))
    return shared, _after(matrix, predictor), _after(matrix, doubt)


def _with_ones(head: Operation, width: int, X: Floats) -> Floats:
    return np.column_stack([head(X)[:, :width], np.ones(len(X))])


def _flattened(operation: Operation) -> list[Operation]:
    if not isinstance(operation, Composition):
        return [operation]
    return [step for part in operation.operations for step in _flattened(part)]


def _after(matrix: Floats, operation: Operation) -> Operation:
    """`operation(X @ matrix)` as an operation on X, whose last column is of ones."""
    first, *rest = _flattened(operation) or [operation]
    if isinstance(first, Scale | Affine):
        product = matrix * first.factor if isinstance(first, Scale) else matrix @ first.matrix
        product[-1] = first(matrix[-1:])
        return _after(product, Composition(tuple(rest)))
    if isinstance(first, Sum):
        branches = tuple(_after(matrix, branch) for branch in first.branches)
        return Composition((Sum(branches, first.shares), *rest))
    if isinstance(first, Variance):
        # A triangle with the same product is as good a root, and half the work.
        upper = np.asarray(np.linalg.qr((matrix @ first.root)[::-1].T, "r"))
        return Composition((Variance(upper.T[::-1, ::-1], first.typical), *rest))
    return Composition((Affine(matrix, np.zeros(1)), operation))


@dataclass(frozen=True, eq=False)
class Committee(Operation):
    """The weighted mean of members, where one in doubt about a row has less say on it.

    A member is its view of the input and, on that view, its prediction and its doubt.
    """

    members: tuple[tuple[Operation, Operation, Operation], ...]
    shares: tuple[float, ...]
    power: float  # of the doubt, by which a share is divided
    variance: float = np.inf  # of a usual row's error, against which disagreement is measured

    @cached_property
    def _shortened(self) -> list[_Member]:
        heads: dict[str, _View] = {}
        return [_multiplied_out(*member, heads) for member in self.members]

    def __call__(self, X: Floats) -> Floats:
        return self.doubted(X)[0]

    def doubted(self, X: Floats) -> tuple[Floats, Floats]:
        """The doubt is the variance of the members' mixture: their own, and their disagreement."""
        answers, seen = [], dict[_View, Floats]()
        for view, predictor, doubt in self.members if len(X) < _MANY_ROWS else self._shortened:
            if view not in seen:
                seen[view] = view(X)
            answers.append((predictor(seen[view]), doubt(seen[view])))
        outputs, doubts = (np.stack(part) for part in zip(*answers, strict=True))
        says = np.reshape(self.shares, (-1, 1, 1)) * doubts**-self.power
        total = says.sum(axis=0)
        mean = (says * outputs).sum(axis=0) / total
        doubts += np.square(outputs - mean).mean(axis=2, keepdims=True) / self.variance
        return mean, (says * doubts).sum(axis=0) / total


@dataclass(frozen=True, eq=False)
class WithDoubt(Operation):
    """An operation's outputs, and then its doubt."""

    operation: Operation

    def __call__(self, X: Floats) -> Floats:
        return np.hstack(self.operation.doubted(X))
