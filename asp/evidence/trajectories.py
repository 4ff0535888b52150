"""Initial states and their attractors as facts for trajectories.lp.

The program unrolls a number of steps, its horizon, and so misses models that settle later. Without a horizon it
only asks that the attractors exist, which misses nothing.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Facts
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.tissue import NEIGHBOUR
from pyinfer.model.trajectories import State, state_matrix
from pyinfer.runtime.driver import fact, quoted


class Encoder(encoder.Encoder[Trajectories]):
    def __init__(self, block: Trajectories, facts: Facts) -> None:
        super().__init__(block, facts)
        self.programs, self.exact = ("evidence/trajectories", *facts.guess.stepping), facts.horizon is not None
        points = sum(len(trial.transitions) + len(set(trial.initial)) * (facts.horizon or 0) for trial in block.rows)
        pairs = sum(len(set(trial.initial)) * (1 + len(trial.transitions) * self.exact) for trial in block.rows)
        facts.size += points * len(block.tissue.cells) * facts.view_size + pairs * len(block.tissue.nodes)

    def given(self) -> Iterator[str]:
        """Conditions, species and cells are known by their numbers."""
        block, tissue, cells = self.block, self.block.tissue, len(self.block.tissue.cells)
        nodes = [f"({n // cells},{n % cells})" for n in range(len(tissue.nodes))]
        yield f"#const horizon = {-1 if self.facts.horizon is None else self.facts.horizon}."
        yield from (fact("cell", cell) for cell in range(cells))
        yield from (fact("sees", *pair) for pair in tissue.neighbours)
        for g, name in enumerate(tissue.species):
            yield fact("species", g, quoted(name)) + fact("signal", quoted(name + NEIGHBOUR), g)
        # Conditions with the same clamps have the same dynamics, so they share the numbers of states and attractors.
        states: dict[tuple[bytes, State], int] = {}
        cycles: dict[tuple[int, ...], int] = {}
        for k, (trial, held) in enumerate(zip(block.rows, block.held())):
            yield fact("trial", quoted(trial.id), k)
            yield from (fact("held", k, nodes[n], held[n]) for n in np.flatnonzero(held >= 0))
            clamps = held.tobytes()
            for state, times in Counter(trial.starts).items():
                yield fact("start", k, states.setdefault((clamps, state), len(states)), times)
            for cycle, count in trial.attractors.items():
                phases = tuple(states.setdefault((clamps, state), len(states)) for state in cycle)
                yield fact("reaches", k, number := cycles.setdefault(phases, len(cycles)), count)
                yield from (fact("phase", k, number, *pair) for pair in zip(phases, phases[1:] + phases[:1]))
        on = np.argwhere(state_matrix([state for _, state in states]))
        yield from (fact("given", x, nodes[n]) for x, n in on.tolist())
