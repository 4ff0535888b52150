"""The means of nodes over the minimal trap spaces, under many conditions, by the cheapest method that finishes."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.attractors import mean_activity
from pyinfer.dynamics.circuit import Circuit, Conditions, build_circuit, build_conditions
from pyinfer.dynamics.lanes import LANES, unpack
from pyinfer.dynamics.racing import Race
from pyinfer.dynamics.symbolic import Symbolic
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
MANY_INPUTS = 10  # that are free; from here on, one diagram is mostly sooner built than the parts are counted


def plain_work(wiring: Wiring) -> int:
    return PLAIN_WORK + PLAIN_WORK_PER_NODE * len(wiring.nodes)


class _Counting:
    """For the conditions in which a model has too many trap spaces to list."""

    def __init__(self, model: Network, wiring: Wiring, nodes: Sequence[str]) -> None:
        self._model, self._wiring, self._nodes = model, wiring, nodes

    @cached_property
    def _part(self) -> Network:
        return Network({node: rule.without_idle() for node, rule in self._model.items() if node in self._wiring.index})

    @cached_property
    def _symbolic(self) -> Symbolic:
        return Symbolic(self._part, self._nodes)

    def __call__(self, condition: Condition) -> list[float]:
        tick(10 * len(self._wiring.nodes))
        clamps = dict(condition)
        if len(set(self._part.inputs) - clamps.keys()) >= MANY_INPUTS and (means := self._symbolic.means(clamps)):
            return means
        exact = mean_activity(self._part, clamps, self._nodes)
        return [exact[node] for node in self._nodes]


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
        counted = cache(_Counting(model, self._wiring, self._nodes))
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
