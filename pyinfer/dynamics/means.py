"""The means of nodes over the minimal trap spaces, under many conditions, by the cheapest method that finishes."""

from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.attractors import mean_activity
from pyinfer.dynamics.circuit import Circuit, Conditions, build_circuit, build_conditions
from pyinfer.dynamics.lanes import LANES, unpack
from pyinfer.dynamics.racing import Race
from pyinfer.dynamics.trapspaces import Deduction, Exploration, explore, new_deduction, new_exploration
from pyinfer.dynamics.wiring import Wiring
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime.stopping import tick

Floats = NDArray[np.float64]

# In rule applications, of which a microsecond holds about RULES_PER_TICK.
RULES_PER_TICK, SLICE_WORK = 70, 5_000_000
PLAIN_WORK, PLAIN_WORK_PER_NODE = 1_000_000, 1000  # for a block, before deduction takes over
DEDUCING_WORK, DEDUCING_WORK_PER_LANE = 20_000_000, 2_000_000  # before the solver does


def plain_work(wiring: Wiring) -> int:
    return PLAIN_WORK + PLAIN_WORK_PER_NODE * len(wiring.nodes)


class TrapMeans:
    """For any models on one wiring. If `tangled`, plain branching is known not to finish."""

    def __init__(
        self, wiring: Wiring, conditions: Sequence[Condition], nodes: Sequence[str], tangled: bool = False
    ) -> None:
        self._wiring, self._conditions, self._nodes, self._tangled = wiring, conditions, nodes, tangled
        self._counted = [wiring.index[node] for node in nodes]
        self._packed, self._race = build_conditions(conditions, wiring), Race(wiring)
        self._memory = new_exploration(wiring, self._counted)

    @cached_property
    def _deduction(self) -> tuple[Exploration, Deduction]:
        return new_deduction(self._wiring, self._counted)

    def __call__(self, model: Network) -> Floats:
        """(conditions, nodes)"""
        circuit = build_circuit(model, self._wiring)
        values = np.empty((len(self._packed.used), LANES, len(self._nodes)))
        counted = cache(partial(self._count, model))
        for block, means in enumerate(values):
            memory = self._explore(circuit, self._packed, block)
            planes = memory.sizes[1]
            counts = np.einsum("p,pcl->lc", 1 << np.arange(planes), unpack(memory.tally[:planes]))
            spaces = counts[:, -1:]
            means[:] = (spaces + counts[:, 0:-1:2] - counts[:, 1:-1:2]) / (2 * np.maximum(spaces, 1))
            for lane in np.flatnonzero(unpack(memory.unfinished[0])).tolist():
                condition = self._conditions[block * LANES + lane]
                means[lane] = counted(frozenset(clamp for clamp in condition if clamp[0] in self._wiring.index))
        return values.reshape(-1, len(self._nodes))[: len(self._conditions)]

    def _count(self, model: Network, condition: Condition) -> list[float]:
        tick(10 * len(self._wiring.nodes))
        part = Network({node: rule.without_idle() for node, rule in model.items() if node in self._wiring.index})
        exact = mean_activity(part, dict(condition), self._nodes)
        return [exact[node] for node in self._nodes]

    def _explore(self, circuit: Circuit, conditions: Conditions, block: int) -> Exploration:
        """The memory that holds the block's tallies."""
        tick()
        if not self._tangled:
            self._race.explore(circuit, conditions, block, self._memory, plain_work(self._wiring))
            if not self._memory.unfinished.any() or self._memory.sizes[0] == len(self._memory.leaves):
                return self._memory
        memory, deduction = self._deduction
        circuit, spent = circuit._replace(feedback=deduction.order), 0
        budget = DEDUCING_WORK + DEDUCING_WORK_PER_LANE * int(unpack(conditions.used[block]).sum())
        deduction.depth[0] = -1
        while spent < budget:
            work = explore(circuit, conditions, block, memory, SLICE_WORK, deduction)
            tick(work / RULES_PER_TICK)
            spent += work
            if work < SLICE_WORK or not memory.unfinished.any():
                break
        self._tangled = spent > plain_work(self._wiring) // 10
        return memory
