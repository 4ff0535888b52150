"""512 bits as one value in a kernel: a lane per condition.

In memory it is a row of a C-contiguous uint64 array whose last axis has `WORDS` entries.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from pyinfer.dynamics.simd import Vector, aligned_zeros, primitive

WORDS = 8
LANES = 64 * WORDS
Rows = NDArray[np.uint64]  # (..., WORDS)
_LANES = Vector(64, WORDS)
_VECTOR = _LANES.llvm


class Lanes(Protocol):
    def __and__(self, other: Self) -> Self: ...
    def __or__(self, other: Self) -> Self: ...
    def __xor__(self, other: Self) -> Self: ...
    def __invert__(self) -> Self: ...


def new_rows(*shape: int) -> Rows:
    """Zeroed rows, each within one cache line."""
    return aligned_zeros((*shape, WORDS), np.uint64)


def pack(bits: NDArray[np.bool_]) -> Rows:
    """From (..., LANES) truth values to (..., WORDS) words."""
    rows = new_rows(*bits.shape[:-1])
    rows[...] = np.packbits(bits, axis=-1, bitorder="little").view("<u8")
    return rows


def unpack(rows: Rows) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(rows, "<u8").view(np.uint8), axis=-1, bitorder="little")


def _any(builder: Any, value: Any) -> Any:
    filled = builder.bitcast(builder.icmp_unsigned("!=", value, _VECTOR(None)), ir.IntType(WORDS))
    return builder.icmp_unsigned("!=", filled, ir.IntType(WORDS)(0))


# A row counts over all axes but the last, and is not checked.
load: Callable[[Rows, int], Lanes] = primitive(_LANES, 2, _LANES.load)
store: Callable[[Rows, int, Lanes], Lanes] = primitive(_LANES, 3, _LANES.store)
no_lanes: Callable[[], Lanes] = primitive(_LANES, 0, lambda builder: _VECTOR(None))
any_lane: Callable[[Lanes], bool] = primitive(types.boolean, 1, _any)
# The position of the lowest set bit of a 64-bit integer.
lowest_bit: Callable[[int], int] = primitive(types.int64, 1, lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
count_bits: Callable[[int], int] = primitive(types.int64, 1, lambda builder, word: builder.ctpop(word))


def _define(emit: Callable[..., Any], *operators: Any) -> None:
    for function in operators:
        type_callable(function)(lambda context: lambda a, b=_LANES: _LANES if a == _LANES == b else None)
        lower_builtin(function, types.VarArg(_LANES))(lambda context, builder, signature, given: emit(builder, *given))


_define(ir.IRBuilder.and_, operator.and_, operator.iand)
_define(ir.IRBuilder.or_, operator.or_, operator.ior)
_define(ir.IRBuilder.xor, operator.xor, operator.ixor)
_define(lambda builder, a: builder.xor(a, _VECTOR([-1] * WORDS)), operator.invert)
