"""What follows in a state of the search for trap spaces: forwards from regulators, and backwards from needs.

A state has the rows that circuit.py describes, then one for each node of `Circuit.feedback` with the lanes in which
that node must be fixed, and last the live lanes.
"""

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, apply_rule
from pyinfer.dynamics.lanes import Lanes, Rows, any_lane, load, lowest_bit, no_lanes, store
from pyinfer.runtime.jit import inline

Dirty = NDArray[np.int64]  # (depth, words) the nodes whose rule must be applied again


@inline
def wake_in_sweep(circuit: Circuit, node: int, dirty: Dirty, depth: int, ahead: int, behind: int) -> tuple[int, int]:
    """A sweep keeps its word in registers, since each step waits for it: the nodes `ahead`, and those `behind`."""
    for t in range(circuit.target_start[node], circuit.target_start[np.uint32(node + 1)]):
        dirty[np.uint32(depth), np.uint64(circuit.targets[np.uint32(t), 0])] |= circuit.targets[np.uint32(t), 1]
    later = -2 << (np.int64(node) & 63)
    return ahead | circuit.near[node] & later, behind | circuit.near[node] & ~later


@inline
def wake_targets(circuit: Circuit, node: int, dirty: Dirty, depth: int) -> None:
    ahead, behind = wake_in_sweep(circuit, node, dirty, depth, 0, 0)
    dirty[depth, node >> 6] |= ahead | behind


@inline
def _rule_work(circuit: Circuit, node: int) -> int:
    """A wide rule counts as several."""
    return int(1 + (circuit.span[node, 1] - circuit.span[node, 0] >> 5))


@inline
def propagate(circuit: Circuit, clamped: Rows, first: int, state: Rows, dirty: Dirty, depth: int, live: Lanes) -> int:
    """Sweep the dirty nodes until nothing changes, and return how many rules were applied."""
    base = depth * state.shape[1]
    work, before = 0, -1
    while work != before:
        before = work
        for word in range(dirty.shape[1]):
            ahead, behind = dirty[np.uint32(depth), np.uint32(word)], 0
            while ahead:
                bit = lowest_bit(ahead)
                ahead &= ahead - 1
                node = np.uint32(64 * word + bit)
                on, off = apply_rule(circuit, node, state, base)  # type: ignore[arg-type]
                row = base + 2 * np.int64(node)
                loose = live & ~load(clamped, first + np.int64(node))  # type: ignore[arg-type]
                was_on, was_off = load(state, row), load(state, row + 1)
                lost_on, lost_off = was_on & loose & ~on, was_off & loose & ~off
                work += _rule_work(circuit, node)  # type: ignore[arg-type]
                if any_lane(lost_on | lost_off):
                    store(state, row, was_on ^ lost_on), store(state, row + 1, was_off ^ lost_off)
                    ahead, behind = wake_in_sweep(circuit, node, dirty, depth, ahead, behind)  # type: ignore[arg-type]
            dirty[np.uint32(depth), np.uint32(word)] = behind
    return work


@inline
def deduce(
    circuit: Circuit, clamped: Rows, first: int, state: Rows, dirty: Dirty, depth: int, places: NDArray[np.int32]
) -> tuple[bool, int]:
    """A value of a regulator without which a needed node cannot be fixed is needed too, which rules out the other.

    Lanes that have lost a needed node die. `places` has each node's place in `Circuit.feedback`.
    Returns whether a need was added, and the work.
    """
    nodes, base, last = len(circuit.span), depth * state.shape[1], (depth + 1) * state.shape[1] - 1
    needs, live, added, work = base + 2 * nodes + 2, load(state, last), False, nodes // 8
    for node in range(nodes - 1, -1, -1):
        needed = load(state, needs + places[node]) & live
        if not any_lane(needed):
            continue
        on, off = load(state, base + 2 * node), load(state, base + 2 * node + 1)
        live &= ~needed | on | off
        needed &= live & ~load(clamped, first + node)
        is_bdd = circuit.span[node, 2]
        for i in range(circuit.span[node, 0], circuit.span[node, 1], 1 + 2 * is_bdd):
            literal = circuit.code[i] >> (1 - is_bdd)
            for flip in range(2 * (literal < 2 * nodes)):
                row, need = base + (literal ^ flip), needs + places[literal >> 1]
                had = load(state, row)
                asked = (needed if is_bdd else needed & (off if flip else on)) & had & ~load(state, need)
                if not any_lane(asked):
                    continue
                store(state, row, no_lanes())
                still_on, still_off = apply_rule(circuit, node, state, base)
                store(state, row, had)
                work += _rule_work(circuit, node)
                new = asked & ~(on & still_on | off & still_off)
                if any_lane(new):
                    other = base + (literal ^ flip ^ 1)
                    store(state, need, load(state, need) | new), store(state, other, load(state, other) & ~new)
                    wake_targets(circuit, literal >> 1, dirty, depth)
                    added = True
    store(state, last, live)
    return added, work
