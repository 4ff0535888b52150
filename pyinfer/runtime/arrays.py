"""What kernels cannot ask of numpy, since they allocate nothing."""

from typing import Any

from numpy.typing import NDArray

from pyinfer.runtime.jit import inline


@inline
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for i in range(len(source)):
        target[i] = source[i]
