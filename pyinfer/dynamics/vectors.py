"""Vectors of 32 small integers for kernels.

numba's own vectoriser widens int16 arithmetic and guards every loop, which costs more than a short sum itself.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types

from pyinfer.dynamics.simd import Vector, primitive

WIDTH = 32
# Casts for kernels. An unsigned index needs no check for being negative; differences need a signed one.
unsigned = cast(Callable[[Any], int], np.uint32)
signed = cast(Callable[[Any], int], np.int64)
_SHORT = ir.IntType(16)
_vector = Vector(16, WIDTH)
_VECTOR = _vector.llvm


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """A function of two vectors for kernels. An integer stands for itself in every lane."""

    def spread(builder: Any, value: Any) -> Any:
        if value.type == _VECTOR:
            return value
        first = builder.insert_element(_VECTOR(None), builder.trunc(value, _SHORT), _SHORT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return primitive(result, 2, lambda builder, a, b: emit(builder, spread(builder, a), spread(builder, b)))


# Of a row of a contiguous int16 array of shape (rows, WIDTH).
load = primitive(_vector, 2, _vector.load)
store = primitive(_vector, 3, _vector.store)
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
