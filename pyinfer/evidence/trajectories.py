"""Initial states, and the attractors that they reach under synchronous update."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.evidence import Condition, Evidence, Horizons
from pyinfer.model.network import Network
from pyinfer.model.tissue import Tissue
from pyinfer.model.trajectories import Trial

Similarity = Literal["transport", "greedy"]

HORIZONS = (4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Trajectories(Evidence[Trial]):
    kind, title, row_type = "trajectories", "initial states and attractors", Trial

    tissue: Tissue  # its nodes give the order of a state's characters
    similarity: Similarity = "transport"
    horizon: int | None = None  # the user's bound on the steps that the exact engine unrolls
    averaged: bool = True  # alone they score their mean; beside other evidence, each counts 1

    def condition(self, row: Trial) -> Condition:
        return frozenset((self.tissue.nodes[place], value) for place, value in row.clamps.items())

    @property
    def max_score(self) -> float:
        return 1.0 if self.averaged else float(len(self.rows))

    @property
    def horizons(self) -> Horizons:
        enough = 2 ** min(len(self.tissue.nodes), 30) - 1  # no path to an attractor is longer than the other states
        last = min(HORIZONS[-1] if self.horizon is None else self.horizon, enough)
        return Horizons((*(steps for steps in HORIZONS if steps < last), last), self.horizon is not None, enough)

    def group(self, row: Trial) -> Hashable:
        return self.condition(row), frozenset(row.starts)

    def measured(self) -> Iterable[tuple[Condition, str]]:
        """Beside other evidence, predictions are over trap spaces, which a run does not settle."""
        names = (*self.tissue.nodes, *self.tissue.species) if self.averaged else ()
        return [(self.condition(trial), name) for trial in self.rows for name in names]

    def backgrounds(self) -> Mapping[str, Condition]:
        return {trial.id: self.condition(trial) for trial in self.rows}

    @property
    def runs(self) -> int:
        return sum(len(trial.initial) for trial in self.rows)

    def settle_within(self, model: Network, steps: int) -> bool:
        """Whether, under a flat model, every run is on an observed attractor after so many steps."""
        nodes = self.tissue.nodes
        for trial, held in zip(self.rows, self.held().tolist()):
            ends = {tuple(map(int, state)) for cycle in trial.attractors for state in cycle}
            moving = {tuple(map(int, state)) for state in trial.starts} - ends
            for _ in range(steps):
                states = (dict(zip(nodes, state)) for state in moving)
                moving = {tuple(int(model[n](s)) if v < 0 else v for n, v in zip(nodes, held)) for s in states} - ends
            if moving:
                return False
        return True

    def held(self) -> NDArray[np.int8]:
        """(rows, nodes): the value that a clamp or a constant gives the node, or -1."""
        tissue = self.tissue
        free = [-1] * len(tissue.cells)
        pattern = [int(value) for species in tissue.species for value in tissue.constants.get(species, free)]
        held = np.tile(np.array(pattern, np.int8), (len(self.rows), 1))
        for row, trial in zip(held, self.rows):
            row[list(trial.clamps)] = list(trial.clamps.values())
        return held
