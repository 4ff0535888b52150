"""Random numbers for kernels (SplitMix64). The state is explicit, so threads never share it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.runtime.jit import inline

Rng = NDArray[np.uint64]  # (1,)


def new_rng(seed: int) -> Rng:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@inline
def bits(rng: Rng) -> np.uint64:
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    z: np.uint64 = rng[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def below(rng: Rng, bound: int) -> int:
    """An integer in [0, bound), for a bound under 2**31."""
    return np.int64(bits(rng) >> np.uint64(32)) * bound >> 32  # type: ignore[return-value]


@inline
def any_set(flags: NDArray[Any], rng: Rng) -> int:
    """The first place that is not 0, from a random one on; or -1."""
    offset = below(rng, len(flags))
    for step in range(len(flags)):
        if flags[(offset + step) % len(flags)]:
            return (offset + step) % len(flags)
    return -1


@inline
def uniform(rng: Rng) -> float:
    """A number in (0, 1)."""
    return (np.int64(bits(rng) >> np.uint64(12)) + 0.5) * 2.0**-52
