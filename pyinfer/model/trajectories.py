"""States and attractors under synchronous update, and runs from given states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pyinfer.runtime.errors import Location

State = str  # 0 or 1 for each of `Tissue.nodes`
Attractor = tuple[State, ...]  # in the order of time, from its smallest state; a fixed point has one
Census = Mapping[Attractor, int]  # how many initial states reach each attractor


def attractor_of(cycle: Sequence[State]) -> Attractor:
    """
    >>> attractor_of(["10", "01", "11"])
    ('01', '11', '10')
    """
    first = cycle.index(min(cycle))
    return (*cycle[first:], *cycle[:first])


def state_matrix(states: Sequence[State]) -> NDArray[np.bool_]:
    """(states, nodes), for one state or more."""
    return np.equal(np.frombuffer("".join(states).encode(), np.uint8), ord("1")).reshape(len(states), -1)


@dataclass(frozen=True)
class Trial:
    """One condition. Which initial state reaches which attractor is not known, only how many do."""

    weight: ClassVar[float] = 1.0

    id: str
    clamps: Mapping[int, int]  # position of a node: the value at which it is held, from the initial state on
    initial: tuple[State, ...]
    attractors: Census  # the counts add up to the number of initial states
    where: Location | None = field(default=None, compare=False)

    def __str__(self) -> str:
        ends = " and ".join(">".join(cycle) for cycle in self.attractors)
        told = f"{', '.join(self.initial)} must reach {ends}"
        return (
            told if len(told) < 80 else f"{len(self.initial):,} initial states to {len(self.attractors):,} attractors"
        )

    @cached_property
    def starts(self) -> list[State]:
        """The initial states with the clamps applied."""
        return [self.clamp(state) for state in self.initial]

    def clamp(self, state: State) -> State:
        if not self.clamps:
            return state
        values = list(state)
        for node, value in self.clamps.items():
            values[node] = str(value)
        return "".join(values)

    @cached_property
    def transitions(self) -> list[tuple[State, State]]:
        """Each state of an attractor with the one that follows it."""
        return [pair for cycle in self.attractors for pair in zip(cycle, cycle[1:] + cycle[:1])]
