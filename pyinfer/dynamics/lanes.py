"""512 bits as one value in a kernel: a lane per condition.

LLVM maps the value to whatever vector registers the machine has. In memory it is a row of a
C-contiguous uint64 array whose last axis has `WORDS` entries.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

WORDS = 8
LANES = 64 * WORDS
Rows = NDArray[np.uint64]  # (..., WORDS)
F = TypeVar("F")

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class Lanes(Protocol):
    def __and__(self, other: Self) -> Self: ...
    def __or__(self, other: Self) -> Self: ...
    def __xor__(self, other: Self) -> Self: ...
    def __invert__(self) -> Self: ...


def new_rows(*shape: int) -> Rows:
    """Zeroed rows, each within one cache line."""
    size = int(np.prod(shape)) * WORDS
    memory = np.zeros(size + WORDS, np.uint64)
    offset = -memory.ctypes.data // 8 % WORDS
    return memory[offset : offset + size].reshape(*shape, WORDS)


def pack(bits: NDArray[np.bool_]) -> Rows:
    """From (..., LANES) truth values to (..., WORDS) words."""
    rows = new_rows(*bits.shape[:-1])
    rows[...] = np.packbits(bits, axis=-1, bitorder="little").view("<u8")
    return rows


def unpack(rows: Rows) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(rows, "<u8").view(np.uint8), axis=-1, bitorder="little")


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()


def _primitive(result: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Give a Python stub its meaning in kernels: `emit(builder, *values)`, with arrays as data pointers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            if isinstance(kind, types.Integer)
            else value
            for kind, value in zip(signature.args, values)
        ]
        return emit(builder, *operands)

    typers = (
        lambda context: (result(), generate),
        lambda context, a: (result(a), generate),
        lambda context, a, b: (result(a, b), generate),
        lambda context, a, b, c: (result(a, b, c), generate),
    )

    def define(stub: Any) -> Any:
        return intrinsic(typers[stub.__code__.co_argcount])

    return define


def _address(builder: Any, data: Any, row: Any) -> Any:
    return builder.bitcast(builder.gep(data, [builder.mul(row, _WORD(WORDS))]), _VECTOR.as_pointer())


def _store(builder: Any, data: Any, row: Any, value: Any) -> Any:
    builder.store(value, _address(builder, data, row), align=8)
    return value


def _any(builder: Any, value: Any) -> Any:
    filled = builder.bitcast(builder.icmp_unsigned("!=", value, _VECTOR(None)), ir.IntType(WORDS))
    return builder.icmp_unsigned("!=", filled, ir.IntType(WORDS)(0))


@_primitive(_LANES, lambda builder, data, row: builder.load(_address(builder, data, row), align=8))
def load(rows: Rows, row: int) -> Lanes:
    """`row` counts over all axes but the last, and is not checked."""
    raise NotImplementedError


@_primitive(_LANES, _store)
def store(rows: Rows, row: int, value: Lanes) -> Lanes:
    raise NotImplementedError


@_primitive(_LANES, lambda builder: _VECTOR(None))
def no_lanes() -> Lanes:
    raise NotImplementedError


@_primitive(types.boolean, _any)
def any_lane(value: Lanes) -> bool:
    raise NotImplementedError


@_primitive(types.int64, lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a 64-bit integer."""
    raise NotImplementedError


@_primitive(types.int64, lambda builder, word: builder.ctpop(word))
def count_bits(word: int) -> int:
    raise NotImplementedError


def _overload_binary(plain: Any, in_place: Any, instruction: str) -> None:
    apply: Any = _primitive(_LANES, lambda builder, a, b: getattr(builder, instruction)(a, b))(lambda a, b: a)
    for function in (plain, in_place):
        overload(function, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply(a, b)) if a == _LANES == b else None
        )


_overload_binary(operator.and_, operator.iand, "and_")
_overload_binary(operator.or_, operator.ior, "or_")
_overload_binary(operator.xor, operator.ixor, "xor")
_negate: Any = _primitive(_LANES, lambda builder, a: builder.xor(a, _VECTOR([-1] * WORDS)))(lambda a: a)
overload(operator.invert, jit_options={"forceinline": True})(lambda a: (lambda a: _negate(a)) if a == _LANES else None)
