"""The array operations that a fitted chain freezes into. Each maps rows to rows.

These classes and their fields are part of the model file's format.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from overtone.arrays import Floats, Indices, Mask
from overtone.parallel import cores, spread
from overtone.runtime.record import Record

CHUNK_CELLS = 2**18
_SMALL_PRODUCT = 10**6  # multiplications


def power_of_two(most: int) -> int:
    """The largest up to `most`. Runs of rows of such lengths divide one another."""
    return 1 << max(most.bit_length() - 1, 0)


def times(X: Floats, matrix: Floats) -> Floats:
    """X @ matrix, as a stack of small products, which BLAS makes without copying them first."""
    rows = power_of_two(_SMALL_PRODUCT // max(matrix.size, 1))
    if not 32 <= rows <= len(X) // 2:
        return X @ matrix
    result, count = np.empty((len(X), matrix.shape[1])), len(X) // rows
    whole = count * rows
    stack = result[:whole].reshape(count, rows, -1)
    np.matmul(X[:whole].reshape(count, rows, -1), matrix, out=stack)
    if whole < len(X):
        np.matmul(X[whole:], matrix, out=result[whole:])
    return result


class Operation(Record, ABC):
    """A function of spectra that holds only data."""

    @property
    def linear(self) -> bool:
        """Whether it is a matrix product plus a constant."""
        return False

    @abstractmethod
    def __call__(self, X: Floats) -> Floats:
        """New rows. X is left as it is."""

    def doubted(self, X: Floats) -> tuple[Floats, Floats]:
        """The new rows, and a column of their variance over a usual row's: 1 if it cannot tell."""
        return self(X), np.ones((len(X), 1))

    def in_chunks(self, X: Floats) -> Floats:
        """The same result, from a few rows at a time, which stay in the cache between steps."""
        step = max(64, CHUNK_CELLS // X.shape[1])
        if len(X) <= step:
            return self(X)
        result = np.empty((len(X), self(X[:1]).shape[1]))

        def fill(starts: Indices) -> None:
            for at in starts:
                self._into(X[at : at + step], result[at : at + step])

        spread(fill, np.array_split(np.arange(0, len(X), step), cores()))
        return result

    def _into(self, X: Floats, out: Floats) -> None:
        out[:] = self(X)

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        """The input columns on which the wanted outputs depend. `example` is one input row."""
        return np.full(example.shape[1], wanted.any())


class _Pointwise(Operation):
    def needs(self, wanted: Mask, example: Floats) -> Mask:
        return wanted


@dataclass(frozen=True, eq=False)
class Composition(Operation):
    """One operation after another."""

    operations: tuple[Operation, ...] = ()

    @property
    def linear(self) -> bool:
        return all(operation.linear for operation in self.operations)

    def __call__(self, X: Floats) -> Floats:
        for operation in self.operations:
            X = operation(X)
        return X

    def doubted(self, X: Floats) -> tuple[Floats, Floats]:
        doubt = np.ones((len(X), 1))
        for operation in self.operations:
            X, own = operation.doubted(X)
            doubt *= own
        return X, doubt

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        if not self.operations:
            return wanted
        first, rest = self.operations[0], Composition(self.operations[1:])
        return first.needs(rest.needs(wanted, first(example)), example)


@dataclass(frozen=True, eq=False)
class Pick(Operation):
    """Keeps some columns."""

    columns: Indices
    linear: ClassVar[bool] = True

    def __call__(self, X: Floats) -> Floats:
        return X.take(self.columns, axis=1)

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        return np.isin(np.arange(example.shape[1]), self.columns[wanted])


@dataclass(frozen=True, eq=False)
class Filter(Operation):
    """Output i is `weights[i]` times the inputs from `starts[i]` on."""

    starts: Indices
    weights: Floats
    linear: ClassVar[bool] = True

    @cached_property
    def reach(self) -> int:
        """How many columns there are, up to the last that it uses."""
        return int(self.starts.max()) + self.weights.shape[1]

    @cached_property
    def _inputs(self) -> Indices:
        return self.starts[:, None] + np.arange(self.weights.shape[1])

    @cached_property
    def _tiles(self) -> list[tuple[slice, slice, Floats]]:
        """The band as small dense matrices: BLAS outruns a convolution despite their zeros.

        Where the window slides a point at a time, they are narrow, and stacked for one call.
        """
        if self.starts.min() < 0:
            raise ValueError("a filter starts before the first column")
        size = 16 if np.mean(np.diff(self.starts, prepend=0) == 1) > 0.5 else 32
        found: list[tuple[int, int, Floats]] = []
        for at in range(0, len(self.starts), size):
            inputs = self._inputs[at : at + size]
            first, last = int(inputs.min()), int(inputs.max()) + 1
            tile = np.zeros((last - first, len(inputs)))
            tile[inputs - first, np.arange(len(inputs))[:, None]] = self.weights[at : at + size]
            found.append((first, at, tile))
        stacks = []
        for (_, (height, _)), alike in groupby(found, lambda one: (one[0] - one[1], one[2].shape)):
            firsts, ats, tiles = zip(*alike, strict=True)
            taken, given = slice(firsts[0], firsts[-1] + height), slice(ats[0], ats[-1] + size)
            stacks.append((taken, given, np.stack(tiles)))
        return stacks

    def __call__(self, X: Floats) -> Floats:
        if len(X) <= 4:
            return np.vecdot(X.take(self._inputs, axis=1), self.weights)
        result = np.empty((len(X), len(self.starts)))
        self._into(X, result)
        return result

    def _into(self, X: Floats, out: Floats) -> None:
        if X.shape[1] < self.reach:  # the views below are not checked
            raise ValueError(f"a filter needs {self.reach} columns, and was given {X.shape[1]}")
        for inputs, outputs, tiles in self._tiles:
            (count, height, size), (down, along) = tiles.shape, X.strides
            if count == 1:
                np.matmul(X[:, inputs], tiles[0], out=out[:, outputs])
                continue
            windows = as_strided(X[:, inputs], (count, len(X), height), (size * along, down, along))
            parts = out[:, outputs].reshape(len(X), count, size).swapaxes(0, 1)
            np.matmul(windows, tiles, out=parts)

    def then(self, affine: "Affine", width: int) -> "Affine":
        """Both as one product, for rows of this width."""
        matrix = np.zeros((width, affine.matrix.shape[1]))
        np.add.at(matrix, self._inputs, self.weights[:, :, None] * affine.matrix[:, None])
        return Affine(matrix, affine.offset)

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        reached = self.weights[wanted] != 0
        reached[:, 1:-1] |= reached[:, :-2] & reached[:, 2:]  # a slope's centre weighs 0, or nearly
        used = self._inputs[wanted][reached]
        return np.isin(np.arange(example.shape[1]), used)


@dataclass(frozen=True, eq=False)
class Scale(_Pointwise):
    """(X − centre) × factor, column by column."""

    centre: Floats
    factor: Floats
    linear: ClassVar[bool] = True

    @classmethod
    def standardising(cls, X: Floats) -> "Scale":
        """To mean 0 and standard deviation 1, but for columns that vary by rounding alone."""
        mean = X.mean(axis=0)
        slabs = (X[at : at + 128] - mean for at in range(0, len(X), 128))
        squares = sum(np.einsum("ij,ij->j", slab, slab) for slab in slabs)
        return cls.by_deviation(mean, np.sqrt(squares / max(len(X) - 1, 1)))

    @classmethod
    def by_deviation(cls, mean: Floats, deviation: Floats) -> "Scale":
        return cls(mean, 1 / np.where(deviation > 1e-12 * abs(mean), deviation, 1))

    def __call__(self, X: Floats) -> Floats:
        result = X - self.centre
        result *= self.factor
        return result


@dataclass(frozen=True, eq=False)
class Affine(Operation):
    """X @ matrix + offset."""

    matrix: Floats
    offset: Floats
    linear: ClassVar[bool] = True

    @classmethod
    def centred(cls, centre: Floats, matrix: Floats, offset: Floats | float = 0.0) -> "Affine":
        """(X − centre) @ matrix + offset."""
        return cls(np.ascontiguousarray(matrix), offset - centre @ matrix)

    def __call__(self, X: Floats) -> Floats:
        result = times(X, self.matrix)
        result += self.offset
        return result

    def needs(self, wanted: Mask, example: Floats) -> Mask:
        return (self.matrix[:, wanted] != 0).any(axis=1)


@dataclass(frozen=True, eq=False)
class Absorb(_Pointwise):
    """log10(white / X), with X held above `floor`: no light at all has no logarithm."""

    white: float
    floor: float

    def __call__(self, X: Floats) -> Floats:
        result = np.maximum(X, self.floor)
        np.log10(result, out=result)
        return np.subtract(np.log10(self.white), result, out=result)


@dataclass(frozen=True, eq=False)
class Normalise(Operation):
    """Divides each row by its size. `snv` and `range` first take off its mean or minimum."""

    norm: str

    def __call__(self, X: Floats) -> Floats:
        if self.norm in ("snv", "range"):
            lowest = X.sum(axis=1) / X.shape[1] if self.norm == "snv" else X.min(axis=1)
            X = X - lowest[:, None]
        if self.norm in ("snv", "length"):
            freedom = max(X.shape[1] - 1, 1) if self.norm == "snv" else 1
            size = np.sqrt(np.vecdot(X, X) / freedom)
        else:
            size = abs(X).sum(axis=1) if self.norm == "area" else abs(X).max(axis=1)
        return np.multiply(X, _inverse(size), out=X if self.norm in ("snv", "range") else None)


@dataclass(frozen=True, eq=False)
class Unmix(Operation):
    """Fits each row as gain × reference + a mix of trends, and takes out the mix and the gain."""

    trends: Floats
    reference: Floats | None

    @cached_property
    def _solver(self) -> Floats:
        shapes = self.trends if self.reference is None else np.vstack([self.trends, self.reference])
        lengths = _inverse(np.sqrt(np.vecdot(shapes, shapes)))
        # The pseudoinverse. NumPy's own takes longer than the correction of a hundred spectra.
        left, sizes, right = np.linalg.svd((shapes * lengths).T, full_matrices=False)
        return left @ (
            right * lengths.T / np.where(sizes > 1e-15 * sizes[0], sizes, np.inf)[:, None]
        )

    @cached_property
    def _shapes(self) -> Floats:
        """The trends, or only their first column if they are flat."""
        return self.trends[:, :1] if (self.trends == self.trends[:, :1]).all() else self.trends

    def __call__(self, X: Floats, out: Floats | None = None) -> Floats:
        shares = X @ self._solver
        with np.errstate():  # which restores the buffer's size
            np.setbufsize(256)  # with room for several rows, NumPy would copy them all through it
            result = np.subtract(X, np.dot(shares[:, : len(self.trends)], self._shapes), out=out)
            if self.reference is not None:
                result *= _inverse(shares[:, -1])
        return result

    def _into(self, X: Floats, out: Floats) -> None:
        self(X, out)


def _inverse(sizes: Floats) -> Floats:
    """As a column. A row of size zero, such as a flat line after centring, is left as it is."""
    return (1 / (sizes + (sizes == 0)))[:, None]
