"""LLVM's vectors as values in kernels. LLVM maps them to whatever vector registers the machine has."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line, so that no vector in it straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    offset = -memory.ctypes.data % CACHE_LINE
    return memory[offset : offset + size].view(dtype).reshape(shape)


class Vector(types.Type):  # type: ignore[misc]
    """The type of `count` integers of `bits` bits. In memory it is a row of a C-contiguous array of them."""

    def __init__(self, bits: int, count: int) -> None:
        super().__init__(f"Int{bits}x{count}")
        self.llvm, self._alignment = ir.VectorType(ir.IntType(bits), count), bits // 8

    def load(self, builder: Any, data: Any, row: Any) -> Any:
        return builder.load(self._address(builder, data, row), align=self._alignment)

    def store(self, builder: Any, data: Any, row: Any, value: Any) -> Any:
        builder.store(value, self._address(builder, data, row), align=self._alignment)
        return value

    def _address(self, builder: Any, data: Any, row: Any) -> Any:
        first = builder.gep(data, [builder.mul(row, row.type(self.llvm.count))])
        return builder.bitcast(first, self.llvm.as_pointer())


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def primitive(result: Any, operands: int, emit: Callable[..., Any]) -> Any:
    """A function for kernels: `emit(builder, *values)`, with arrays as data pointers and integers in 64 bits."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lower(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            return context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value

        return emit(builder, *map(lower, signature.args, values))

    typers = (
        lambda context: (result(), generate),
        lambda context, a: (result(a), generate),
        lambda context, a, b: (result(a, b), generate),
        lambda context, a, b, c: (result(a, b, c), generate),
    )
    return intrinsic(typers[operands])
