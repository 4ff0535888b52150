"""Attractors of multi-level models."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.attractors import AttractorKind
from pyinfer.dynamics.level_bounds import final_bounds
from pyinfer.model.findings import Claim
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.target import Range, table_size

State = tuple[int, ...]
MOST_CELLS = 1 << 24  # initial states times variables, if all are to be simulated
SAMPLES = 1024


@dataclass(frozen=True)
class LevelAttractors:
    """Fixed points and cycles of the synchronous dynamics."""

    nodes: tuple[str, ...]
    kind: AttractorKind
    cycles: tuple[tuple[State, ...], ...]  # a fixed point is a cycle of one state
    complete: bool  # proved to be all
    settled: Mapping[str, float]  # the mean levels that are reached from the lowest ones, as `score` uses them
    bounds: Mapping[str, Range]  # proved for every attractor
    claims: tuple[Claim, ...]

    @property
    def count(self) -> int:
        return len(self.cycles)

    @property
    def attractors(self) -> list[list[str]]:
        """Each state as one digit a variable; spaces separate them if a level may pass 9."""
        gap = " " if any(high > 9 for _, high in self.bounds.values()) else ""
        return [[gap.join(map(str, state)) for state in cycle] for cycle in self.cycles]


def level_attractors(model: MultilevelNetwork, condition: Mapping[str, int], kind: AttractorKind) -> LevelAttractors:
    """The attractors with `condition` held; the one reached from the lowest levels comes first."""
    from pyinfer.dynamics.multilevel import MAX_STEPS, LevelSimulator, held_levels  # numba is slow to load

    box, simulator, held = final_bounds(model, condition), LevelSimulator(model), held_levels(model, [condition])
    starts, complete = _initial_states(box)
    starts = np.vstack([simulator.code.low, starts])
    found = simulator.run(np.broadcast_to(held, starts.shape), starts)
    wanted = found.period == 1 if kind == "fixed" else found.period > 0
    ends = dict(zip(map(bytes, found.state[wanted]), found.period[wanted].tolist()))
    cycles = []
    seen: set[bytes] = set()
    for end, period in ends.items():
        if end not in seen:
            path = [np.frombuffer(end, np.int8)[None]]
            path += (simulator.step(held, path[-1]) for _ in range(period - 1))
            seen.update(state.tobytes() for state in path)
            states = [tuple(state[0].tolist()) for state in path]
            first = states.index(min(states))
            cycles.append((*states[first:], *states[:first]))
    claims = [_claim(box, complete)]
    if lost := int((found.period == 0).sum()):
        claims.append(Claim("note", f"From {lost:,} initial states no state recurred within {MAX_STEPS:,} steps."))
    settled, bounds = dict(zip(model.nodes, found.means[0].tolist())), dict(zip(model.nodes, box))
    return LevelAttractors(model.nodes, kind, tuple(cycles), complete and not lost, settled, bounds, tuple(claims))


def _initial_states(box: list[Range]) -> tuple[NDArray[np.int8], bool]:
    """All states within the bounds, or else a sample that includes their corners."""
    low, high = np.array(box, np.int8).T
    if (size := table_size(box)) * len(box) > MOST_CELLS:
        sample = np.random.default_rng(0).integers(low, high, (SAMPLES - 2, len(box)), np.int8, endpoint=True)
        return np.vstack([low, high, sample]), False
    states, free = np.tile(low, (size, 1)), np.flatnonzero(high > low)
    states[:, free] += np.indices(((high - low)[free] + 1).tolist(), np.int8).reshape(len(free), size).T
    return states, True


def _claim(box: list[Range], complete: bool) -> Claim:
    if not (free := sum(low < high for low, high in box)):
        return Claim("proved", "the model stabilises, reaching this fixed point from every initial state.")
    if complete:
        size = table_size(box)
        return Claim("proved", f"all but {free} variables settle, and all {size:,} states of these were simulated.")
    return Claim("sampled", f"the bounds leave {free} variables open, and {SAMPLES:,} of their states were simulated.")
