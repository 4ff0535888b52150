"""One launch of the conflicts strategy: pathways laid over a nested canalising network, and their conflicts.

A set of states is a row of bits, and state s has node n on if bit n of s is set. A pathway sends a set
of states, its region, to one value of one node.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.runtime.arrays import copy
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, below, bits, uniform

Words = NDArray[np.int64]
Numbers = NDArray[np.int64]

WORD_NODES = 6  # these vary within a word; with fewer nodes, the word repeats itself
MAX_SWEEPS = 100
DELAYS_PER_EDGE = 2  # delays breed conflicts, so each launch draws a limit on them, of at most this
RESOLVED, RECURRING, NO_TERM, GIVEN_RULE, ENDLESS, FORBIDDEN_RULE = range(6)  # how a launch ends
RISES, FALLS, SPARES = 1, 2, 4  # a regulator can switch a rule on; off; leave it on at both of its values
MAY_BE_INPUT = 4  # beside the bits 1 and 2 for the constants 0 and 1


class Circuitry(NamedTuple):
    """What all launches share. Masks have a bit per node."""

    literals: Words  # (nodes, 2, words) the states in which a node has a value
    edges: Numbers  # (edges, 3) source, target, and 1 if it activates; none enters a given rule
    given: NDArray[np.bool_]  # (nodes,) its rule must stay
    draft: Words  # (nodes, words) the draft's rules, and the given ones
    compared: bool  # there is a draft, so changes to it count
    draft_share: float  # of the launches, which start from the draft
    trigger: int  # the value at which sources act, or -1 for a random one per edge
    abandon: bool  # a launch ends at the first effect that cannot be delayed
    ranked: Numbers  # (2 ** nodes,) the row of a set of nodes in `priorities`, or -1
    priorities: NDArray[np.float64]  # NaN where none is given
    graph: Numbers  # (nodes, 2) masks of the inhibitors and activators that the study allows
    required: Numbers  # (nodes, 2) masks of the regulators that must have an effect, and that are necessary
    liberties: Numbers  # (nodes,)


class Launch(NamedTuple):
    """The working memory of a launch, and afterwards its result."""

    rng: Rng
    tables: Words  # (nodes, words) the states in which each rule is on
    prenetwork: Words  # (nodes, words)
    triggers: Numbers  # (edges,)
    regions: Words  # (nodes, 2, slots, words) the pathways to each value of each node
    filled: Numbers  # (nodes, 2) slots in use
    conflicts: Numbers  # (most, 5) node, winning value, the delaying term's mask and a state of it, obstacle
    rivals: Words  # (most, 2, words) the regions of the pathways to 0 and to 1 before each conflict
    shared: Words  # (words,) the states of the conflict at hand
    order: Numbers  # (2 * nodes,)
    tally: Numbers  # (3,) conflicts of this launch; work of all launches; conflicts that may be delayed


def new_launch(circuitry: Circuitry) -> Launch:
    nodes, words = circuitry.draft.shape
    edges = len(circuitry.edges)
    most = 32 + 8 * edges
    shapes = [(nodes, words), (nodes, words), edges, (nodes, 2, nodes + most, words), (nodes, 2)]
    shapes += [(most, 5), (most, 2, words), words, 2 * nodes, 3]
    return Launch(np.zeros(1, np.uint64), *(np.zeros(shape, np.int64) for shape in shapes))


@inline
def effects(states: Words, literals: Words, node: int) -> int:
    """How membership of `states` depends on a node, as RISES | FALLS | SPARES."""
    rises, falls, spares, step = 0, 0, 0, 1 << node
    for word in range(len(states)):
        low = states[word] & literals[node, 0, word]
        high = states[word ^ step >> WORD_NODES] >> (step & 63) & literals[node, 0, word]
        rises |= high & ~low
        falls |= low & ~high
        spares |= low & high
    return RISES * (rises != 0) | FALLS * (falls != 0) | SPARES * (spares != 0)


@subroutine
def _sources(states: Words, literals: Words) -> int:
    mask = 0
    for node in range(len(literals)):
        if effects(states, literals, node) & (RISES | FALLS):
            mask |= 1 << node
    return mask


@inline
def _impose(table: Words, region: Words, value: int) -> None:
    for word in range(len(table)):
        table[word] = table[word] | region[word] if value else table[word] & ~region[word]


@inline
def _meet(one: Words, other: Words, flip: int) -> bool:
    """Whether `one` shares a state with `other` or, if `flip` is -1, with its complement."""
    found = 0
    for word in range(len(one)):
        found |= one[word] & (other[word] ^ flip)
    return found != 0


@inline
def _shuffle(order: Numbers, count: int, rng: Rng) -> None:
    for i in range(1, count):
        j = below(rng, i + 1)
        order[i], order[j] = order[j], order[i]


@subroutine
def _draw_rule(circuitry: Circuitry, launch: Launch, node: int) -> None:
    """A nested canalising rule of all the node's regulators, built from the innermost outwards."""
    edges, table, count, used = circuitry.edges, launch.tables[node], 0, 0
    for edge in range(len(edges)):
        if edges[edge, 1] == node:
            launch.order[count] = edge
            count += 1
    _shuffle(launch.order, count, launch.rng)
    for position in range(count):
        source, activates = edges[launch.order[position], 0], edges[launch.order[position], 2]
        if not used:
            copy(circuitry.literals[source, activates], table)
        elif not used >> source & 1:  # of an edge with both signs, the first counts
            output = below(launch.rng, 2)
            _impose(table, circuitry.literals[source, int(output == activates)], output)
        used |= 1 << source


@subroutine
def _winner(circuitry: Circuitry, rivals: Words, salt: int, rng: Rng) -> int:
    """The value of the pathway with priority. Where none is given, `salt` decides, alike for all of a launch."""
    off, on = _sources(rivals[0], circuitry.literals), _sources(rivals[1], circuitry.literals)
    row, column = circuitry.ranked[on], circuitry.ranked[off]
    if row >= 0 and column >= 0:
        lead = circuitry.priorities[row, column] - circuitry.priorities[column, row]
        if not np.isnan(lead):
            return int(lead >= 0)
    held = rng[0]
    rng[0] = np.uint64(salt ^ (min(on, off) << 20 | max(on, off)))
    larger_wins = below(rng, 2) == 1
    rng[0] = held
    return int(on == off or larger_wins == (on > off))


@inline
def _implies(table: Words, value: int, literals: Words, mask: int, state: int) -> bool:
    """Whether the rule has `value` wherever the nodes of `mask` are as in `state`."""
    within, wrong = -1, 0
    for node in range(min(len(literals), WORD_NODES)):
        if mask >> node & 1:
            within &= literals[node, state >> node & 1, 0]
    for word in range(len(table)):
        if not (word ^ state >> WORD_NODES) & mask >> WORD_NODES:
            wrong |= within & (table[word] ^ -value)
    return not wrong


@subroutine
def _draw_term(literals: Words, launch: Launch, node: int, value: int) -> tuple[int, int]:
    """A random prime implicant of "the rule gives `value`", as a mask and a state; the mask is 0 if there is none."""
    table, nodes = launch.tables[node], len(literals)
    mask = (1 << nodes) - 1
    state, stride = below(launch.rng, mask + 1), 2 * below(launch.rng, mask + 1) + 1
    for _ in range(mask + 1):  # an odd stride visits every state
        if table[state >> WORD_NODES] >> (state & 63) & 1 == value:
            break
        state = state + stride & mask
    else:
        return 0, 0
    for position in range(nodes):
        launch.order[position] = position
    _shuffle(launch.order, nodes, launch.rng)
    for position in range(nodes):
        if _implies(table, value, literals, mask ^ 1 << launch.order[position], state):
            mask ^= 1 << launch.order[position]
    return mask, state


@subroutine
def _add_pathway(launch: Launch, region: Words, node: int, value: int) -> None:
    """A pathway that another one covers would only repeat that one's conflicts."""
    slots = launch.filled[node, value]
    for slot in range(slots):
        if not _meet(region, launch.regions[node, value, slot], -1):
            return
    copy(region, launch.regions[node, value, slots])
    launch.filled[node, value] += 1


@subroutine
def _recurs(launch: Launch, number: int) -> bool:
    for earlier in range(number):
        if launch.conflicts[earlier, 0] == launch.conflicts[number, 0]:
            differing = 0
            for value in range(2):
                for word in range(len(launch.shared)):
                    differing |= launch.rivals[earlier, value, word] ^ launch.rivals[number, value, word]
            if not differing:
                return True
    return False


@subroutine
def _delay(circuitry: Circuitry, launch: Launch, number: int) -> int:
    """Lead the shared states to where the rule gives the loser's value. Returns RESOLVED, or what prevents it."""
    conflict, shared = launch.conflicts[number], launch.shared
    if _recurs(launch, number):
        return RECURRING
    if not circuitry.abandon and number >= launch.tally[2]:
        return ENDLESS
    mask, state = _draw_term(circuitry.literals, launch, conflict[0], 1 - conflict[1])
    for node in range(len(launch.tables)):
        if mask >> node & 1 and circuitry.given[node] and _meet(shared, launch.tables[node], -(state >> node & 1)):
            return GIVEN_RULE
    for node in range(len(launch.tables)):
        if mask >> node & 1 and not circuitry.given[node]:
            _add_pathway(launch, shared, node, state >> node & 1)
    conflict[2], conflict[3] = mask, state
    return RESOLVED if mask else NO_TERM


@subroutine
def _resolve(circuitry: Circuitry, launch: Launch, node: int, off: Words, on: Words, salt: int) -> int:
    """The loser gives up the shared states, and its effect there is delayed by a step if it can be."""
    number, shared = launch.tally[0], launch.shared
    if number == len(launch.conflicts):
        return ENDLESS
    launch.tally[0] += 1
    launch.tally[1] += (4 * len(launch.tables) + number // 8) * (len(shared) + 2)
    copy(off, launch.rivals[number, 0])
    copy(on, launch.rivals[number, 1])
    value, conflict = _winner(circuitry, launch.rivals[number], salt, launch.rng), launch.conflicts[number]
    for word in range(len(shared)):
        shared[word] = off[word] & on[word]
    _impose(off if value else on, shared, 0)
    _impose(launch.tables[node], off, 0)
    _impose(launch.tables[node], on, 1)
    conflict[0], conflict[1], conflict[2] = node, value, 0
    obstacle = _delay(circuitry, launch, number)
    conflict[4] = obstacle
    return obstacle if circuitry.abandon else RESOLVED


@subroutine
def _start(circuitry: Circuitry, launch: Launch) -> None:
    from_draft = uniform(launch.rng) < circuitry.draft_share
    for node in range(len(launch.tables)):
        copy(circuitry.draft[node], launch.tables[node])
        if not from_draft:
            _draw_rule(circuitry, launch, node)
        copy(launch.tables[node], launch.prenetwork[node])
        launch.filled[node, 0], launch.filled[node, 1] = 0, 0
    for edge in range(len(circuitry.edges)):
        source, target, activates = circuitry.edges[edge, 0], circuitry.edges[edge, 1], circuitry.edges[edge, 2]
        trigger = below(launch.rng, 2) if circuitry.trigger < 0 else circuitry.trigger
        launch.triggers[edge] = trigger
        _add_pathway(launch, circuitry.literals[source, trigger], target, int(trigger == activates))
    launch.tally[0] = 0
    launch.tally[2] = 1 + int(DELAYS_PER_EDGE * len(circuitry.edges) * uniform(launch.rng) ** 2)
    launch.tally[1] += 2 * (len(launch.tables) + len(circuitry.edges)) * (len(launch.shared) + 2)


@subroutine
def run_launch(circuitry: Circuitry, launch: Launch, number: int) -> int:
    """Everything random follows from `number`, so a launch can be played again to read its trace."""
    launch.rng[0] = np.uint64(number)
    launch.rng[0] = bits(launch.rng)
    salt, regions, filled = int(np.int64(bits(launch.rng))), launch.regions, launch.filled
    _start(circuitry, launch)
    for _ in range(MAX_SWEEPS):
        before = launch.tally[0]
        for node in range(len(filled)):
            launch.tally[1] += filled[node, 0] * filled[node, 1] * len(launch.shared)
            for i in range(filled[node, 1]):
                for j in range(filled[node, 0]):
                    off, on = regions[node, 0, j], regions[node, 1, i]
                    end = _resolve(circuitry, launch, node, off, on, salt) if _meet(off, on, 0) else RESOLVED
                    if end != RESOLVED:
                        return end
        if launch.tally[0] == before:
            for node in range(len(filled)):
                for value in range(2):
                    for slot in range(filled[node, value]):
                        _impose(launch.tables[node], regions[node, value, slot], value)
            return RESOLVED
    return ENDLESS
