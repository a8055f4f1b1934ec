"""A SIMD vector for Numba, with one cross-validation fold in each lane.

Folds differ only in which rows they mask, so one instruction can serve them all. Left alone,
the compiler does not keep such short loops in registers; with this type it has to.
"""

import operator
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

from overtone.arrays import Floats

_features = os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features())
LANES = 8 if "+avx512f" in _features else 4
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_CACHE_LINE = 64
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("[!.]*.py")))
_BUILD = f"{LANES}_lanes_{sha256(_SOURCES).hexdigest()[:12]}"

intrinsic: Callable[..., Any] = extending.intrinsic  # callers do not pass its first argument
# Kernels allocate nothing, so they need no reference counts, and a slice of an array is free.
_compile = partial(njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
inner: Callable[..., Any] = partial(_compile, no_cpython_wrapper=True, forceinline=True)


def kernel(function: Callable[..., Any], liberties: tuple[str, ...] = ("contract",)) -> Any:
    """Compiled once and kept: beside the source or, if that is read-only, in the user's cache."""
    # Numba watches only a kernel's own file, but names its cache files after the kernel. With the
    # build in that name, a change anywhere in this folder renews them. Kernels use nothing beyond.
    function.__qualname__ += f"_{_BUILD}"
    compiled: Any = _compile(function, fastmath=set(liberties))
    with suppress(RuntimeError):  # nowhere can be written, so each run compiles
        compiled.enable_caching()
    return compiled


# Free to add in any order, the compiler turns a long plain sum into vectors by itself.
summing_kernel = partial(kernel, liberties=("contract", "reassoc"))


def plain_zeros(*shape: int) -> Floats:
    """An array that starts on a cache line, since a vector that straddles two loads slowly."""
    memory = np.zeros(prod(shape) + _CACHE_LINE // 8)
    start = -memory.ctypes.data % _CACHE_LINE // 8
    return memory[start : start + prod(shape)].reshape(shape)


def zeros(*shape: int) -> Floats:
    """An array of vectors."""
    return plain_zeros(*shape, LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [builder.mul(arguments[1], arguments[1].type(width))], inbounds=True)


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def fetch(typing: Any, array: Any, index: Any) -> Any:
    """Vector number `index` of a contiguous array, with no bounds check."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, LANES)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _lanes(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `fetch`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, LANES)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.void(array, types.intp, _lanes), build


@intrinsic
def broadcast(typing: Any, array: Any, index: Any) -> Any:
    """Number `index` of a contiguous array in every lane, with no bounds check."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, builder.load(_address(context, builder, signature, arguments, 1)))

    return _lanes(array, types.intp), build


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float64), lambda context, builder, _, given: _repeat(builder, given[0])


def _define(function: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            # `contract` lets a product and a sum fuse into one instruction.
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _lanes(_lanes, _lanes), build

    @overload(function, strict=False)
    def on_lanes(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
