"""A study of initial states and the attractors that they reach under synchronous update."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.interactions import InteractionSpace, Tissue
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace

State = str  # 0 or 1 for each of `Tissue.nodes`
Attractor = tuple[State, ...]  # in the order of time, from its smallest state; a fixed point has one
Census = Mapping[Attractor, int]  # how many initial states reach each attractor
Similarity = Literal["transport", "greedy"]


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

    name: str
    clamps: Mapping[int, int]  # position of a node: the value at which it is held, from the initial state on
    initial: tuple[State, ...]
    attractors: Census  # the counts add up to the number of initial states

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


@dataclass(frozen=True)
class TrajectoryStudy:
    kind: ClassVar[str] = "trajectories"
    max_score: ClassVar[float] = 1.0

    tissue: Tissue
    trials: tuple[Trial, ...]
    space: InteractionSpace | ModelSpace  # dominant inhibition, or a family of rules on a graph of the species
    draft: Network | None = None  # flat, as are all models
    similarity: Similarity = "transport"
    horizon: int | None = None  # the user's bound on the steps that the exact engine unrolls
    files: tuple[Path, ...] = ()  # read through keys of the study file, besides its network and evidence
    shared_draft: Network | None = None  # with a ModelSpace: the draft as one rule per species

    @property
    def runs(self) -> int:
        return sum(len(trial.initial) for trial in self.trials)

    def held(self) -> NDArray[np.int8]:
        """(trials, nodes): the value that a clamp or a constant gives the node, or -1."""
        tissue = self.tissue
        free = [-1] * len(tissue.cells)
        pattern = [int(value) for species in tissue.species for value in tissue.constants.get(species, free)]
        held = np.tile(np.array(pattern, np.int8), (len(self.trials), 1))
        for row, trial in zip(held, self.trials):
            row[list(trial.clamps)] = list(trial.clamps.values())
        return held
