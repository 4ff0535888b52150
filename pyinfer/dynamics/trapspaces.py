"""The minimal trap spaces of a network under 512 conditions at once.

Start with every node free to be fixed either way, and clear what the rules cannot sustain. A lane in
which no node keeps both bits is a trap space. Otherwise branch on the lane's first feedback node with
both: first "it is fixed on", then "it is not". In that order a trap space can contain only earlier
ones, so dropping those that do leaves exactly the minimal ones. Each lane picks its own node, so
lanes share the shape of the tree and little work is spent on idle lanes.

In a large tangle of loops most branches fail, and only far down. With a `Deduction` the search also reasons
backwards from the nodes that it has fixed, which costs several times more a step and may save nearly all steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, Conditions
from pyinfer.dynamics.lanes import Lanes, Rows, any_lane, load, new_rows, no_lanes, store
from pyinfer.dynamics.propagation import Dirty, deduce, propagate, wake_targets
from pyinfer.dynamics.wiring import Wiring
from pyinfer.runtime.jit import inline, kernel

MAX_DEPTH = 128
MAX_LEAVES = 4095
PLANES = MAX_LEAVES.bit_length()
LEAF_ROWS = 1 << 19  # 32 MB, touched only as far as it is used


class Exploration(NamedTuple):
    """The memory of `explore`, and its results for one block."""

    states: Rows  # (depth, 2 * nodes + 2 + feedback + 1) see propagation.py
    dirty: Dirty
    kept: NDArray[np.int32]  # the nodes stored in a leaf, feedback nodes first
    leaves: Rows  # (leaves, 2 * kept + 1) a minimal trap space in the lanes of the last row
    counted: NDArray[np.int32]  # the nodes that are tallied
    tally: Rows  # (PLANES, 2 * counted + 1) binary counters: each node fixed on and fixed off, then all trap spaces
    sizes: NDArray[np.int64]  # (2,) the leaves and the planes in use
    unfinished: Rows  # (1,) the lanes that ran out of work or memory


class Deduction(NamedTuple):
    order: NDArray[np.int32]  # all nodes, to take the place of `Circuit.feedback`
    places: NDArray[np.int32]  # of each node in that order
    depth: NDArray[np.int64]  # (1,) where the search goes on in the next call; -1 begins a new one


def new_exploration(wiring: Wiring, counted: Sequence[int] = (), keep_all: bool = False) -> Exploration:
    nodes, feedback = len(wiring.nodes), wiring.feedback
    depth = min(len(feedback), MAX_DEPTH) + 1
    kept = list(dict.fromkeys([*feedback, *range(nodes * keep_all)]))
    leaves = min(MAX_LEAVES, 3 ** min(len(feedback), 8) + 1, max(16, LEAF_ROWS // (2 * len(kept) + 1)))
    return Exploration(
        new_rows(depth, 2 * nodes + 3 + len(feedback)),
        np.zeros((depth, nodes // 64 + 1), np.int64),
        np.array(kept, np.int32),
        new_rows(leaves, 2 * len(kept) + 1),
        np.array(counted, np.int32),
        new_rows(PLANES, 2 * len(counted) + 1),
        np.zeros(2, np.int64),
        new_rows(1),
    )


def new_deduction(wiring: Wiring, counted: Sequence[int]) -> tuple[Exploration, Deduction]:
    """It may branch on any node, and takes those with most targets first."""
    nodes, order = len(wiring.nodes), np.argsort([-wiring.uses[node] for node in wiring.nodes], kind="stable")
    depth = min(nodes, MAX_DEPTH) + 1
    memory = new_exploration(wiring, counted)._replace(
        states=new_rows(depth, 3 * nodes + 3), dirty=np.zeros((depth, nodes // 64 + 1), np.int64)
    )
    return memory, Deduction(order.astype(np.int32), np.argsort(order).astype(np.int32), np.array([-1]))


@inline
def _drop_covering(memory: Exploration, feedback: int, base: int, lanes: Lanes) -> tuple[Lanes, int]:
    """The lanes whose trap space contains an earlier one, and the work of finding them."""
    state, leaves, width = memory.states, memory.leaves, memory.leaves.shape[1]
    covering, work = no_lanes(), 0
    for leaf in range(memory.sizes[0]):
        inside = lanes & ~covering & load(leaves, leaf * width + width - 1)
        for f in range(feedback):
            if not any_lane(inside):
                break
            row, stored = base + 2 * memory.kept[f], leaf * width + 2 * f
            inside &= (~load(state, row) | load(leaves, stored)) & (~load(state, row + 1) | load(leaves, stored + 1))
            work += 1
        covering |= inside
    return covering, (work + memory.sizes[0]) // 4


@inline
def _count(tally: Rows, counter: int, planes: int, carry: Lanes) -> Lanes:
    for plane in range(planes):
        digit = load(tally, plane * tally.shape[1] + counter)
        store(tally, plane * tally.shape[1] + counter, digit ^ carry)
        carry &= digit
    return carry


@inline
def _record(memory: Exploration, base: int, lanes: Lanes) -> None:
    state, leaves, tally = memory.states, memory.leaves, memory.tally
    first, planes, total = memory.sizes[0] * leaves.shape[1], memory.sizes[1], tally.shape[1] - 1
    memory.sizes[0] += 1
    for k in range(2 * len(memory.kept)):
        store(leaves, first + k, load(state, base + 2 * memory.kept[k >> 1] + (k & 1)))
    store(leaves, first + leaves.shape[1] - 1, lanes)
    carry = _count(tally, total, planes, lanes)
    if any_lane(carry):  # no counter exceeds the total, so only it can need a new plane
        for counter in range(total):
            store(tally, planes * tally.shape[1] + counter, no_lanes())
        store(tally, planes * tally.shape[1] + total, carry)
        planes = memory.sizes[1] = planes + 1
    for k in range(total):
        _count(tally, k, planes, lanes & load(state, base + 2 * memory.counted[k >> 1] + (k & 1)))


@inline
def _branch(circuit: Circuit, memory: Exploration, depth: int, lanes: Lanes) -> None:
    """Put "fixed on" one level deeper, and leave "not fixed on" at this level for later."""
    state, width = memory.states, memory.states.shape[1]
    here, deeper, needs = depth * width, depth * width + width, width - 1 - len(circuit.feedback)
    store(state, here + width - 1, lanes)
    for row in range(width):
        store(state, deeper + row, load(state, here + row))
    for f in range(len(circuit.feedback)):
        node = circuit.feedback[f]
        on, off = load(state, here + 2 * node), load(state, here + 2 * node + 1)
        picked = lanes & on & off
        if any_lane(picked):
            lanes ^= picked
            store(state, here + 2 * node, on ^ picked)
            store(state, deeper + 2 * node + 1, off ^ picked)
            store(state, deeper + needs + f, load(state, deeper + needs + f) | picked)
            wake_targets(circuit, node, memory.dirty, depth)
    for word in range(memory.dirty.shape[1]):
        memory.dirty[depth + 1, word] = memory.dirty[depth, word]


@inline
def _begin(conditions: Conditions, block: int, memory: Exploration) -> None:
    state, width, rows = memory.states, memory.states.shape[1], conditions.initial.shape[1]
    nodes = conditions.clamped.shape[1]
    for row in range(width - 1):
        store(state, row, load(conditions.initial, block * rows + row) if row < rows else no_lanes())
    store(state, width - 1, load(conditions.used, block))
    for word in range(memory.dirty.shape[1]):
        memory.dirty[0, word] = -1 if word < nodes >> 6 else (1 << (nodes & 63)) - 1
    memory.sizes[0] = memory.sizes[1] = 0


@kernel
def explore(
    circuit: Circuit,
    conditions: Conditions,
    block: int,
    memory: Exploration,
    budget: int,
    deduction: Deduction | None = None,
) -> int:
    """Fill `memory` with one block's minimal trap spaces, and return the work done, in rule applications."""
    state, dirty, width, clamped = memory.states, memory.dirty, memory.states.shape[1], conditions.clamped
    nodes, feedback, rows = len(circuit.span), len(circuit.feedback), conditions.initial.shape[1]
    depth, work = -1 if deduction is None else deduction.depth[0], 0
    if depth < 0:
        _begin(conditions, block, memory)
        depth = 0
    while depth >= 0 and work < budget and memory.sizes[0] < len(memory.leaves):
        base = depth * width
        changed = True
        while changed:
            live, changed = load(state, base + width - 1), False
            work += 1 + nodes // 8 + propagate(circuit, clamped, block * nodes, state, dirty, depth, live)
            if deduction is not None:
                changed, cost = deduce(circuit, clamped, block * nodes, state, dirty, depth, deduction.places)
                work += cost
        undecided, free = no_lanes(), no_lanes()
        for f in range(feedback):
            on, off = load(state, base + 2 * circuit.feedback[f]), load(state, base + 2 * circuit.feedback[f] + 1)
            live &= on | off | ~load(state, base + rows + f)
            undecided |= on & off
            free |= ~(on | off)
        undecided &= live
        if any_lane(undecided) and depth + 1 == len(state):
            break
        found = live & ~undecided
        if any_lane(found & free):
            covering, cost = _drop_covering(memory, min(feedback, len(memory.kept)), base, found & free)
            found ^= covering
            work += cost
        if any_lane(found):
            _record(memory, base, found)
            work += len(memory.counted) * memory.sizes[1] // 4
        if any_lane(undecided):
            _branch(circuit, memory, depth, undecided)
            depth += 1
        else:
            depth -= 1
    if deduction is not None:
        deduction.depth[0] = depth
    unfinished = no_lanes()
    for level in range(depth + 1):
        unfinished |= load(state, level * width + width - 1)
    store(memory.unfinished, 0, unfinished)
    return work
