"""Steps and paths from a state in each lane, towards values that are wished for.

States and subspaces have the rows of `circuit`: a node is on, off, or with neither bit free. `held` has the same
rows, for the lanes in which a clamp takes the place of a node's rule.
"""

from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.circuit import Circuit, apply_rule
from pyinfer.dynamics.lanes import Lanes, Rows, any_lane, load, lowest_bit, new_rows, no_lanes, store
from pyinfer.dynamics.propagation import Dirty, wake_in_sweep
from pyinfer.runtime.jit import inline, subroutine

DIGITS = 14  # of a number of steps
MOST_SWEEPS = 8


class PathWalker(NamedTuple):
    state: Rows  # (2 * nodes + 2,)
    held: Rows  # (2 * nodes + 2,)
    space: Rows  # (2 * nodes + 2,) the subspace that was last opened
    pull: Rows  # (2 * nodes + 2,) the lanes in which a rule is surely on, and surely off, in that subspace
    frozen: Rows  # (nodes,)
    dirty: Dirty  # of one depth
    steps: Rows  # (DIGITS + 1,) a binary counter of the steps left, and the lanes in which it is not 0


def new_walker(nodes: int) -> PathWalker:
    state, held, space, pull = (new_rows(2 * nodes + 2) for _ in range(4))
    state[-2] = space[-2] = ~np.uint64(0)
    return PathWalker(
        state, held, space, pull, new_rows(nodes), np.zeros((1, nodes // 64 + 1), np.int64), new_rows(DIGITS + 1)
    )


@inline
def put(state: Rows, node: int, on: Lanes) -> None:
    store(state, 2 * node, on), store(state, 2 * node + 1, ~on)


@inline
def choose(lanes: Lanes, inside: Lanes, outside: Lanes) -> Lanes:
    return outside ^ (lanes & (inside ^ outside))


@inline
def pull_on(circuit: Circuit, walker: PathWalker, node: int, state: Rows) -> tuple[Lanes, Lanes]:
    """The lanes in which the node's rule or clamp is surely on, and surely off."""
    on, off = apply_rule(circuit, node, state, 0)
    up, down = load(walker.held, 2 * node), load(walker.held, 2 * node + 1)
    return up | (on & ~down), down | (off & ~up)


@subroutine
def spread(circuit: Circuit, walker: PathWalker, afresh: bool) -> int:
    """Free each node that can leave its value and is not frozen; `afresh` thaws all first. Returns the work."""
    space, dirty, work, before = walker.space, walker.dirty, 0, -1
    for node in range(len(walker.frozen)):
        put(space, node, load(walker.state, 2 * node))
        dirty[0, node >> 6] |= 1 << (node & 63)
        if afresh:
            store(walker.frozen, node, no_lanes())
    while work != before:
        before = work
        for word in range(dirty.shape[1]):
            ahead, behind = dirty[0, word], 0
            while ahead:
                bit = lowest_bit(ahead)
                ahead, node, work = ahead & ahead - 1, 64 * word + bit, work + 1
                on, off = pull_on(circuit, walker, node, space)
                store(walker.pull, 2 * node, on), store(walker.pull, 2 * node + 1, off)
                was_on, was_off = load(space, 2 * node), load(space, 2 * node + 1)
                freed = ((was_on & ~on) | (was_off & ~off)) & ~load(walker.frozen, node)
                if any_lane(freed):
                    store(space, 2 * node, was_on & ~freed), store(space, 2 * node + 1, was_off & ~freed)
                    ahead, behind = wake_in_sweep(circuit, node, dirty, 0, ahead, behind)
            dirty[0, word] = behind
    return work + len(walker.frozen) // 4


@inline
def is_free(walker: PathWalker, node: int) -> Lanes:
    return ~(load(walker.space, 2 * node) | load(walker.space, 2 * node + 1))


@subroutine
def walk(circuit: Circuit, walker: PathWalker, wishes: Rows, base: int) -> int:
    """Take a most permissive path, which ends in the wished state if any does. Returns the work.

    From row `base` on, a node has a row for its wished value, and one for the lanes in which that is firm.
    Only for a firm wish is a node kept from moving.
    """
    state, pull, work, again = walker.state, walker.pull, 0, True
    while again:
        work += spread(circuit, walker, work == 0)
        again = False
        for node in range(len(walker.frozen)):
            want, firm = load(wishes, base + 2 * node), load(wishes, base + 2 * node + 1)
            denied = choose(want, load(pull, 2 * node + 1), load(pull, 2 * node))
            stuck = (
                is_free(walker, node) & firm & denied & ~(load(walker.held, 2 * node) | load(walker.held, 2 * node + 1))
            )
            store(walker.frozen, node, load(walker.frozen, node) | stuck)
            again |= any_lane(stuck)
    for node in range(len(walker.frozen)):
        nearest = choose(load(wishes, base + 2 * node), ~load(pull, 2 * node + 1), load(pull, 2 * node))
        put(state, node, choose(is_free(walker, node), nearest, load(state, 2 * node)))
    return work


@inline
def spend(walker: PathWalker, lanes: Lanes) -> None:
    """Count one step off in these lanes, which must have one left."""
    left = no_lanes()
    for digit in range(DIGITS):
        value = load(walker.steps, digit) ^ lanes
        store(walker.steps, digit, value)
        lanes, left = lanes & value, left | value
    store(walker.steps, DIGITS, left)


@subroutine
def step_together(circuit: Circuit, walker: PathWalker) -> int:
    """Take all the steps left, each of which updates every node. Returns the work."""
    work, nodes = 0, len(walker.frozen)
    while any_lane(load(walker.steps, DIGITS)):
        moving = load(walker.steps, DIGITS)
        for node in range(nodes):
            store(walker.pull, node, pull_on(circuit, walker, node, walker.state)[0])
        moved = no_lanes()
        for node in range(nodes):
            change = moving & (load(walker.pull, node) ^ load(walker.state, 2 * node))
            put(walker.state, node, load(walker.state, 2 * node) ^ change)
            moved |= change
        work += nodes
        if not any_lane(moved):
            break
        spend(walker, moving)
    return work


@subroutine
def step_singly(circuit: Circuit, walker: PathWalker, wishes: Rows, base: int, counted: bool) -> int:
    """Update one node at a time: first those with a firm wish, towards it, and then the others as their rules say.

    This happens in the lanes that have steps left, and uses these up if `counted`. Returns the work.
    """
    state, work = walker.state, 0
    for _ in range(MOST_SWEEPS):
        moved = False
        for turn in range(2):
            for node in range(len(walker.frozen)):
                value, firm = load(state, 2 * node), load(wishes, base + 2 * node + 1)
                willing = ~firm if turn else firm & (value ^ load(wishes, base + 2 * node))
                willing &= load(walker.steps, DIGITS)
                if any_lane(willing):
                    work += 1
                    change = willing & (value ^ pull_on(circuit, walker, node, state)[0])
                    if any_lane(change):
                        put(state, node, value ^ change)
                        moved = True
                        if counted:
                            spend(walker, change)
        work += len(walker.frozen) // 4
        if not (moved and any_lane(load(walker.steps, DIGITS))):
            break
    return work


@inline
def tally(counter: Rows, digit: int, lanes: Lanes) -> None:
    """Add a power of two to a binary counter in these lanes. What overflows is lost."""
    while digit < len(counter) and any_lane(lanes):
        value = load(counter, digit)
        store(counter, digit, value ^ lanes)
        lanes, digit = lanes & value, digit + 1


@inline
def lowest_lane(counter: Rows, word: int, lanes: int) -> int:
    """Of these lanes of one word, the first with the lowest count."""
    for digit in range(len(counter) - 1, -1, -1):
        lanes = (lanes & ~int(np.int64(counter[digit, word]))) or lanes
    return lowest_bit(lanes)


@inline
def count_in(counter: Rows, word: int, bit: int) -> int:
    total = 0
    for digit in range(len(counter)):
        total += int(np.int64(counter[digit, word]) >> bit & 1) << digit
    return total
