"""An array that records what NumPy does to it as ONNX nodes.

It is run on one row, and the graph then serves any number. So the code must treat all rows alike:
it may not branch on values or loop over rows. Only operators that ONNX Runtime has in double
precision are used.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial, partialmethod, reduce
from operator import mul
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from overtone.arrays import Values
from overtone.portable.graph import SECOND, Graph, element_type

Array = Any  # traced, or NumPy's own, or a number


class Traced(NDArrayOperatorsMixin):
    """A value in a graph, with what it is for the one row."""

    def __init__(self, graph: Graph, name: str, example: Values) -> None:
        self.graph, self.name, self.example = graph, name, np.asarray(example)
        self.shape, self.ndim, self.dtype = example.shape, example.ndim, example.dtype
        self.cases = np.array([False, True])  # all that a mask, or a looked-up text, can be

    def then(self, operator: str, example: Array, *others: Array, **attributes: Any) -> "Traced":
        """An operator's result on this value and others."""
        return _node(operator, example, [self, *others], **attributes)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Array, out: Sequence[Array] = ()
    ) -> "Traced":
        if method != "__call__":
            return NotImplemented
        result = _COMPOSED[ufunc](*inputs) if ufunc in _COMPOSED else _elementwise(ufunc, *inputs)
        if out and isinstance(out[0], Traced):
            out[0].become(result)
        return result

    def __array_function__(self, function: Callable, _: object, given: Any, named: Any) -> "Traced":
        return _COMPOSED[function](*given, **named)

    def __array__(self, *_: object, **__: object) -> Values:
        raise TypeError("a traced array has no values of its own")

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[place] for place in range(len(self)))

    def __getitem__(self, key: Any) -> "Traced":
        """A traced mask keeps every row: it takes effect when the result is assigned through it."""
        result, axis = self, 0
        for part in () if isinstance(key, Traced) else np.index_exp[key]:
            if part is None:
                result = result.then("Unsqueeze", np.expand_dims(result.example, axis), [axis])
            elif not (isinstance(part, slice) and part == slice(None)):
                result = result.take(np.arange(result.shape[axis])[part], axis)
            axis += not isinstance(part, int)
        return result

    def __setitem__(self, rows: "Traced", value: Array) -> None:
        self.become(_where(rows[:, None] if self.ndim == 2 else rows, value, self))

    def become(self, other: "Traced") -> None:
        vars(self).update(vars(other))

    def copy(self) -> "Traced":
        return copy(self)

    def astype(self, kind: Any) -> "Traced":
        example = self.example.astype(kind)
        if element_type(example.dtype) == element_type(self.dtype):
            return Traced(self.graph, self.name, example)
        return self.then("Cast", example, to=element_type(example.dtype))

    def take(self, places: Array, axis: int) -> "Traced":
        return self.then("Gather", self.example.take(places, axis), places, axis=axis)

    def tabulated(self, function: Callable[..., Values], given: Sequence[Array]) -> "Traced":
        """A function of masks and flags, as a table of what it gives for every case."""
        columns = {at: one for at, one in enumerate(given) if isinstance(one, Traced)}
        grids = np.meshgrid(*(one.cases for one in columns.values()), indexing="ij")
        cases = {at: grid.ravel() for at, grid in zip(columns, grids, strict=True)}
        constants = [x.repeat(grids[0].size) if isinstance(x, np.ndarray) else x for x in given]
        table = function(*(cases.get(at, one) for at, one in enumerate(constants)))
        place: Array = 0
        for one in columns.values():
            own = (one[:, None] == one.cases).astype(float).argmax(axis=1)
            place = place * len(one.cases) + own
        result = looked_up(table, place)
        result.cases = np.unique(table)
        return result

    @property
    def mT(self) -> "Traced":
        # Older runtimes would fuse a Transpose into a product that they lack in double precision.
        return self.then("Einsum", self.example.mT, equation="...ij->...ji")

    T = mT

    def argmax(self, axis: int) -> "Traced":
        return self.then("ArgMax", self.example.argmax(axis), axis=axis, keepdims=0)

    def _reduced(self, how: str, axis: int, keepdims: bool = False) -> "Traced":
        example = getattr(self.example, how)(axis, keepdims=keepdims)
        return self.then(f"Reduce{how.title()}", example, [axis], keepdims=int(keepdims))

    sum, mean = partialmethod(_reduced, "sum"), partialmethod(_reduced, "mean")
    min, max = partialmethod(_reduced, "min"), partialmethod(_reduced, "max")

    def prod(self, axis: int) -> "Traced":
        return reduce(mul, (self.take(at, axis) for at in range(self.shape[axis])))

    def any(self, axis: int) -> "Traced":
        return self.astype(float).sum(axis) > 0

    def all(self, axis: int) -> "Traced":
        return ~(~self).any(axis)


def _example(value: Array) -> Array:
    return value.example if isinstance(value, Traced) else value


def _node(operator: str, example: Array, inputs: Sequence[Array], **attributes: Any) -> Traced:
    graph = next(one.graph for one in inputs if isinstance(one, Traced))
    names = [x.name if isinstance(x, Traced) else graph.constant(np.asarray(x)) for x in inputs]
    return Traced(graph, graph.node(operator, *names, **attributes), np.asarray(example))


def _alike(values: Sequence[Array], kind: np.dtype, dimensions: int) -> list[Array]:
    # ONNX Runtime folds a lone number into a matrix product, in single precision. One that has
    # two dimensions it leaves alone.
    return [
        one.astype(kind) if isinstance(one, Traced) else np.array(one, kind, ndmin=dimensions)
        for one in values
    ]


def _elementwise(ufunc: np.ufunc, *inputs: Array) -> Traced:
    examples = list(map(_example, inputs))
    example = ufunc(*examples)
    kind = np.result_type(*examples) if example.dtype == bool else example.dtype
    return _node(_OPERATORS[ufunc], example, _alike(inputs, kind, example.ndim))


def _where(mask: Array, first: Array, second: Array) -> Traced:
    example = np.where(*map(_example, (mask, first, second)))
    return _node("Where", example, [mask, *_alike([first, second], example.dtype, 0)])


def _matmul(left: Traced, right: Array) -> Traced:
    if right.ndim == 1:  # no MatMul, for the reason given in `_alike`
        return (left * right).sum(-1)
    return left.then("MatMul", left.example @ _example(right), right.astype(float))


def _zeros_like(like: Traced) -> Traced:
    shape = like.then("Shape", like.shape)
    return _node("Expand", np.zeros(like.shape), [0.0, shape])


def _concatenate(parts: Sequence[Array], axis: int = 0) -> Traced:
    """A constant part was made for one row, and is repeated for all."""
    zeros = _zeros_like(next(one for one in parts if isinstance(one, Traced)).take([0], axis))
    parts = [one if isinstance(one, Traced) else one + zeros for one in parts]
    example = np.concatenate([one.example for one in parts], axis)
    return _node("Concat", example, parts, axis=axis)


def _select(cases: Sequence[Array], choices: Sequence[Array], default: Array) -> Traced:
    for case, choice in zip(reversed(cases), reversed(choices), strict=True):
        default = _where(case, choice, default)
    return default


def looked_up(table: Values, places: Array) -> Array:
    """`table[places]`, which NumPy does not pass on to a traced index."""
    return _node("Gather", table[places.example], [table, places], axis=0)


def _sort(values: Traced, axis: int) -> Traced:
    example, count = np.sort(values.example, axis), values.shape[axis]
    return values.then("TopK", example, [count], outputs=2, axis=axis, largest=0)


def _argsort(values: Traced, axis: int) -> Traced:
    return Traced(values.graph, _sort(values, axis).name + SECOND, values.example.argsort(axis))


def _median(values: Traced, axis: int) -> Traced:
    count = values.shape[axis]
    return _sort(values, axis).take([(count - 1) // 2, count // 2], axis).mean(axis)


def _searchsorted(ordered: Values, values: Traced, side: str) -> Traced:
    before = np.less_equal if side == "right" else np.less
    return before(ordered, values[:, None]).astype(float).sum(1)


def _nan_to_num(values: Traced, nan: float) -> Traced:
    most = np.finfo(float).max
    return _where(np.isnan(values), nan, np.maximum(np.minimum(values, most), -most))


_OPERATORS: dict[np.ufunc, str] = {
    np.absolute: "Abs",
    np.add: "Add",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.divide: "Div",
    np.equal: "Equal",
    np.exp: "Exp",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.invert: "Not",
    np.isnan: "IsNaN",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.log: "Log",
    np.maximum: "Max",
    np.minimum: "Min",
    np.multiply: "Mul",
    np.negative: "Neg",
    np.power: "Pow",
    np.sign: "Sign",
    np.sqrt: "Sqrt",
    np.subtract: "Sub",
    np.tanh: "Tanh",
}
_COMPOSED: dict[Callable, Callable[..., Array]] = {
    np.argsort: _argsort,
    np.column_stack: lambda parts: _concatenate(
        [x[:, None] if x.ndim < 2 else x for x in parts], 1
    ),
    np.concatenate: _concatenate,
    np.dot: _matmul,
    np.fmin: lambda x, most: _where(x < most, x, most),
    np.hstack: partial(_concatenate, axis=1),
    np.isfinite: lambda x: abs(x) < np.inf,
    np.isin: lambda x, members: reduce(np.bitwise_or, (x == one for one in members[:, None])),
    np.log10: lambda x: np.log(x) / np.log(10),
    np.matmul: _matmul,
    np.median: _median,
    np.nan_to_num: _nan_to_num,
    np.searchsorted: _searchsorted,
    np.select: _select,
    np.sort: _sort,
    np.square: lambda x: x * x,
    np.stack: lambda parts: _concatenate([one[None] for one in parts]),
    np.take_along_axis: lambda table, x, axis: looked_up(table, x if x.ndim == 1 else x[:, 0]),
    np.vecdot: lambda x, y: (x * y).sum(-1),
    np.where: _where,
    np.zeros_like: _zeros_like,
}
