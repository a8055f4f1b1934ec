"""The operations of nonlinear models: activations, kernel expansions and sums of branches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.runtime.operations import Operation, Scale

_CELLS = 2**15  # of a kernel matrix at a time, which then stays in the cache


def softmax(scores: Floats) -> Floats:
    """Each row as shares. Taking off its largest score first, not all of them can underflow."""
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def _matern(squares: Floats) -> Floats:
    distances = np.sqrt(5 * squares)
    return (1 + distances + 5 / 3 * squares) * np.exp(-distances)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "sigmoid": lambda values: 0.5 + 0.5 * np.tanh(0.5 * values),
    "relu": lambda values: np.maximum(values, 0),
    "softmax": softmax,
}
# Functions of the squared distance, measured in length scales.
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
    def _norms(self) -> Floats:
        return np.vecdot(self.centres, self.centres)

    def matrix(self, X: Floats) -> Floats:
        """Of shape (rows, centres)."""
        squares = squared_distances(X, self.centres, self._norms)
        total = np.zeros_like(squares)
        for name, length, share in self.terms:
            total += share * KERNELS[name](squares * length**-2)
        return total

    def __call__(self, X: Floats) -> Floats:
        step = max(16, _CELLS // max(len(self.centres), 1))
        parts = [self.matrix(X[at : at + step]) @ self.weights for at in range(0, len(X), step)]
        return np.vstack(parts) + self.offset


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
    def _root(self) -> Floats:
        return self.root.astype(float)

    def __call__(self, X: Floats) -> Floats:
        whitened = X @ self._root
        return (1 + np.vecdot(whitened, whitened)[:, None]) / self.typical


@dataclass(frozen=True, eq=False)
class Committee(Operation):
    """The weighted mean of members, where one in doubt about a row has less say on it.

    A member is its view of the input and, on that view, its prediction and its doubt.
    """

    members: tuple[tuple[Operation, Operation, Operation], ...]
    shares: tuple[float, ...]
    power: float  # of the doubt, by which a share is divided
    variance: float = np.inf  # of a usual row's error, against which disagreement is measured

    def __call__(self, X: Floats) -> Floats:
        return self.doubted(X)[0]

    def doubted(self, X: Floats) -> tuple[Floats, Floats]:
        """The doubt is the variance of the members' mixture: their own, and their disagreement."""
        answers = []
        for view, predictor, doubt in self.members:
            seen = view(X)
            answers.append((predictor(seen), doubt(seen)))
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
