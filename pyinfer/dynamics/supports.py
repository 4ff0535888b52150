"""Why a minimal trap space misses a target: a small part of it that sustains the miss by itself.

The miss survives any further clamps that leave this part alone, which is what keeps the search of `control` narrow.
"""

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.lanes import Rows, any_lane, load, no_lanes, store
from pyinfer.dynamics.propagation import propagate, wake_targets
from pyinfer.dynamics.trapspaces import Exploration
from pyinfer.runtime.jit import kernel


@kernel
def widen_need(space: Rows, needed: Rows, edges: NDArray[np.int64]) -> None:
    """A needed node that is free stays so only while its regulators stay as they are, so they are needed too.

    `space` has the rows of a state (see circuit.py), `needed` one per node, and `edges` a source and a target each.
    """
    grew = True
    while grew:
        grew = False
        for e in range(len(edges)):
            source, target = edges[e, 0], edges[e, 1]
            fixed = load(space, 2 * target) | load(space, 2 * target + 1)
            new = load(needed, target) & ~fixed & ~load(needed, source)
            if any_lane(new):
                store(needed, source, load(needed, source) | new)
                grew = True


@kernel
def shrink(
    circuit: Circuit, clamped: Rows, memory: Exploration, space: Rows, needed: Rows, order: NDArray[np.int64]
) -> None:
    """Free the nodes of `order` in turn, with all that depends on them, in the lanes where no needed node follows."""
    trial, nodes = memory.states, len(circuit.span)
    for row in range(len(space)):
        store(trial, row, load(space, row))
    for word in range(memory.dirty.shape[1]):
        memory.dirty[0, word] = 0
    for node in order:
        on, off = load(space, 2 * node), load(space, 2 * node + 1)
        lanes = (on | off) & ~load(needed, node)
        if not any_lane(lanes):
            continue
        store(trial, 2 * node, on & ~lanes), store(trial, 2 * node + 1, off & ~lanes)
        wake_targets(circuit, node, memory.dirty, 0)
        propagate(circuit, clamped, 0, trial, memory.dirty, 0, lanes)
        broken = no_lanes()
        for row in range(2 * nodes):
            broken |= load(needed, row >> 1) & (load(space, row) ^ load(trial, row))
        for row in range(2 * nodes):
            kept = load(trial, row) | (load(space, row) & broken)
            store(space, row, kept), store(trial, row, kept)
