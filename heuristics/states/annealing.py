"""Annealing the values of the nodes that regulate others.

A set of states is a row of words. A node pays for the values that it would have to give up to have a rule: a leaf
what they are worth, and any other node a price, which rises until none gives up any.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.lanes import count_bits, lowest_bit
from pyinfer.runtime.jit import inline, kernel, subroutine
from pyinfer.runtime.rng import Rng, uniform

Sets = NDArray[np.int64]  # (..., words)
Floats = NDArray[np.float64]
Indices = NDArray[np.int32]

# The columns of `Wires.spans`: where a node's entries start, each kind ending where the next starts or at END.
DUAL, ONE_WAY, END, OPTIONS, OPTIONS_END, TARGETS, TARGETS_END = range(7)
CONSTANTS, LISTED = 7, 8  # bit v: it may be constant v; 1 if it must take one of its options
PRICED = -1.0  # as a worth


class Wires(NamedTuple):
    spans: Indices  # (nodes, 9)
    sources: Indices  # (edges, 2) a regulator, and -1 if it inhibits or else 0
    options: Indices  # (rules, 3) where its decisions start and end, and its constant or -1
    decisions: Indices  # (vertices, 3) a regulator, and the low and high child within its diagram
    targets: Indices
    ruled: Sets  # (nodes, words) the states in which its rule must give its value
    worth: Floats  # (nodes, states) of those values, or PRICED
    pull: Floats  # (nodes, states) what a regulator loses by being on and not off
    movable: Indices  # (cells, 2) node and state
    change_cost: float  # of leaving the draft's rule, which is the option of a node that is not LISTED


class Filling(NamedTuple):
    on: Sets  # (nodes, words)
    kept: Sets  # (nodes, words) of `ruled`, the states that were not given up when it was last assessed
    price: Floats  # (nodes,)
    cost: Floats  # (nodes,)
    broken: NDArray[np.bool_]  # (nodes,) it gives up a priced value; set by `assess`
    touched: Indices  # (nodes,) scratch: the nodes that a move reaches, and their new costs
    new: Floats
    sets: Sets  # (2, words) scratch
    vertices: Sets  # scratch
    rng: Rng


@inline
def _weight(wires: Wires, price: float, node: int, word: int, states: int) -> float:
    total = 0.0
    while states:
        worth = wires.worth[node, 64 * word + lowest_bit(states)]
        total += price if worth == PRICED else worth
        states &= states - 1
    return total


@inline
def _clashing(wires: Wires, on: Sets, node: int, state: int, word: int, among: int) -> int:
    """Of these states, those that have the other value of the node, though no regulator differs in that direction."""
    at, bit = state >> 6, state & 63
    own = -(on[node, at] >> bit & 1)
    among &= on[node, word] ^ own
    for edge in range(wires.spans[node, DUAL], wires.spans[node, END]):
        if not among:
            break
        source = wires.sources[edge, 0]
        there = -(on[source, at] >> bit & 1)
        if edge < wires.spans[node, ONE_WAY] or there ^ wires.sources[edge, 1] == own:
            among &= ~(on[source, word] ^ there)
    return int(among)


@subroutine
def _unstick(wires: Wires, filling: Filling, node: int, value: int) -> None:
    """Give up the cheapest states whose values would make every rule constant at this value."""
    on, kept, spans, cheapest = filling.on, filling.kept, wires.spans, math.inf
    # Past this many regulators that act both ways, some pattern of theirs is always left.
    duals = min(spans[node, ONE_WAY] - spans[node, DUAL], 16)
    for pattern in range(1 << duals):
        cost = 0.0
        for word in range(on.shape[1]):
            stuck = kept[node, word] & ~(on[node, word] ^ -value)
            for edge in range(spans[node, ONE_WAY], spans[node, END]):
                stuck &= on[wires.sources[edge, 0], word] ^ wires.sources[edge, 1] ^ -value
            for dual in range(duals):
                stuck &= on[wires.sources[spans[node, DUAL] + dual, 0], word] ^ -(pattern >> dual & 1)
            filling.sets[0, word] = stuck
            cost += _weight(wires, filling.price[node], node, word, stuck) + 1e-9 * count_bits(stuck)
        if cost == 0:
            return
        if cost < cheapest:
            cheapest = cost
            for word in range(on.shape[1]):
                filling.sets[1, word] = filling.sets[0, word]
    for word in range(on.shape[1]):
        kept[node, word] &= ~filling.sets[1, word]


@subroutine
def _separate(wires: Wires, filling: Filling, node: int) -> None:
    """Give up states until no two clash: greedily, the lighter side of each clash."""
    on, kept, price, words = filling.on, filling.kept, filling.price[node], filling.on.shape[1]
    for at in range(words):
        left = kept[node, at] & on[node, at]
        while left:
            state = 64 * at + lowest_bit(left)
            left &= left - 1
            against, rival = 0.0, -1
            for word in range(words):
                clash = filling.sets[0, word] = _clashing(wires, on, node, state, word, kept[node, word])
                if clash:
                    against += _weight(wires, price, node, word, clash)
                    rival = 64 * word + lowest_bit(clash)
            if rival >= 0:
                beside = 0.0
                for word in range(words):
                    beside += _weight(
                        wires, price, node, word, _clashing(wires, on, node, rival, word, kept[node, word])
                    )
                if against < beside:
                    for word in range(words):
                        kept[node, word] &= ~filling.sets[0, word]
                else:
                    kept[node, at] &= ~(1 << (state & 63))


@subroutine
def _excess(wires: Wires, filling: Filling, node: int) -> float:
    """What a node pays. Sets its row of `kept`."""
    on, kept, spans, price, least = filling.on, filling.kept, wires.spans, filling.price[node], math.inf
    if not spans[node, LISTED]:
        for word in range(on.shape[1]):
            kept[node, word] = wires.ruled[node, word]
        for value in range(2):
            if not spans[node, CONSTANTS] >> value & 1:
                _unstick(wires, filling, node, value)
        _separate(wires, filling, node)
        least = wires.change_cost * (spans[node, OPTIONS_END] - spans[node, OPTIONS])
        for word in range(on.shape[1]):
            least += _weight(wires, price, node, word, wires.ruled[node, word] & ~kept[node, word])
    for option in range(spans[node, OPTIONS], spans[node, OPTIONS_END]):
        first, last, constant = wires.options[option, 0], wires.options[option, 1], wires.options[option, 2]
        cost, vertices = 0.0, filling.vertices
        for word in range(on.shape[1]):
            vertices[0], vertices[1] = 0, -1
            for at in range(first, last):
                x = on[wires.decisions[at, 0], word]
                vertices[2 + at - first] = ~x & vertices[wires.decisions[at, 1]] | x & vertices[wires.decisions[at, 2]]
            wrong = vertices[1 + last - first if constant < 0 else constant] ^ on[node, word]
            filling.sets[0, word] = wrong
            cost += _weight(wires, price, node, word, wires.ruled[node, word] & wrong)
        if cost < least:
            least = cost
            for word in range(on.shape[1]):
                kept[node, word] = wires.ruled[node, word] & ~filling.sets[0, word]
            if cost == 0:
                break
    return least


@inline
def _is_calm(wires: Wires, on: Sets, node: int, state: int) -> bool:
    """For a node that paid nothing before a regulator changed in this state: whether it surely pays nothing still."""
    if wires.spans[node, OPTIONS_END] > wires.spans[node, OPTIONS]:
        return False
    own, others = on[node, state >> 6] >> (state & 63) & 1, 0
    for word in range(on.shape[1]):
        if _clashing(wires, on, node, state, word, wires.ruled[node, word]):
            return False
        others |= wires.ruled[node, word] & (on[node, word] ^ -own)
    return others != 0 or wires.spans[node, CONSTANTS] >> own & 1 == 1


@kernel
def assess(wires: Wires, filling: Filling) -> float:
    """Work out every node's cost afresh, and return the total with what the regulators lose."""
    total = 0.0
    for node in range(len(filling.cost)):
        filling.cost[node] = _excess(wires, filling, node)
        total, filling.broken[node] = total + filling.cost[node], False
        for state in range(wires.worth.shape[1]):
            word, bit = state >> 6, state & 63
            if (wires.ruled[node, word] & ~filling.kept[node, word]) >> bit & 1:
                filling.broken[node] |= wires.worth[node, state] == PRICED
            pull = wires.pull[node, state]
            total += max(0.0, pull if filling.on[node, word] >> bit & 1 else -pull)
    return total


@kernel
def sweep(wires: Wires, filling: Filling, temperature: float, times: int) -> int:
    """Offer each movable cell its other value. Returns the work, in nodes looked at."""
    on, cost, work = filling.on, filling.cost, 0
    for cell in range(times * len(wires.movable)):
        node, state = wires.movable[cell % len(wires.movable), 0], wires.movable[cell % len(wires.movable), 1]
        word, bit = state >> 6, 1 << (state & 63)
        on[node, word] ^= bit
        # A heat bath: Metropolis would flip a cell that costs nothing in every sweep, and all such cells in step.
        draw = uniform(filling.rng)
        room = temperature * math.log(draw / (1 - draw)) - wires.pull[node, state] * (1 if on[node, word] & bit else -1)
        changed = 0
        # Those that may gain come first, so that the others can be left out once the move is sure to fail.
        for paying in (True, False):
            for place in range(wires.spans[node, TARGETS], wires.spans[node, TARGETS_END]):
                target = wires.targets[place]
                if (cost[target] > 0) != paying or not wires.ruled[target, word] & bit:
                    continue
                if not paying and room < 0:
                    break
                work += 1
                if paying or target == node or not _is_calm(wires, on, target, state):
                    filling.touched[changed], filling.new[changed] = target, _excess(wires, filling, target)
                    room -= filling.new[changed] - cost[target]
                    changed, work = changed + 1, work + 3
        if room < 0:
            on[node, word] ^= bit
        else:
            for place in range(changed):
                cost[filling.touched[place]] = filling.new[place]
        work += 2 + (wires.spans[node, TARGETS_END] - wires.spans[node, TARGETS]) // 4
    return work
