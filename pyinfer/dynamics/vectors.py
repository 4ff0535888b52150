"""Vectors of 32 small integers for kernels. LLVM maps them to the widest registers that the processor has.

numba's own vectoriser widens int16 arithmetic and guards every loop, which costs more than a short sum itself.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 32
# Casts for kernels. An unsigned index needs no check for being negative; differences need a signed one.
unsigned = cast(Callable[[Any], int], np.uint32)
signed = cast(Callable[[Any], int], np.int64)
_SHORT = ir.IntType(16)
_VECTOR = ir.VectorType(_SHORT, WIDTH)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Int16Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_vector = _VectorType()


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """A function for kernels. Where `emit` wants a vector, an integer stands for itself in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lanes(value: Any, kind: Any) -> Any:
            if kind == _vector:
                return value
            first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.int16), _SHORT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

        return emit(builder, *map(lanes, values, signature.args))

    def binary(_: Any, a: Any, b: Any) -> Any:
        return result(a, b), generate

    return intrinsic(binary)


add = _operation(_vector, lambda builder, a, b: builder.add(a, b))
subtract = _operation(_vector, lambda builder, a, b: builder.sub(a, b))
multiply = _operation(_vector, lambda builder, a, b: builder.mul(a, b))
shift_right = _operation(_vector, lambda builder, a, b: builder.ashr(a, b))
minimum = _operation(_vector, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
maximum = _operation(_vector, lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
# The first operand where it is not negative, and elsewhere the second.
override = _operation(_vector, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, _VECTOR(None)), b, a))
# One bit for each lane in which the operands differ.
differing = _operation(
    types.int64,
    lambda builder, a, b: builder.zext(
        builder.bitcast(builder.icmp_signed("!=", a, b), ir.IntType(WIDTH)), ir.IntType(64)
    ),
)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(WIDTH))]), _VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous int16 array of shape (rows, WIDTH)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _vector(array, row), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.none(array, row, vector), generate
