"""Judging the networks of many launches by their attractors, with the meaning of `scoring.steady_states`."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.heuristics.pathways.launch import (
    FALLS,
    FORBIDDEN_RULE,
    MAY_BE_INPUT,
    RESOLVED,
    RISES,
    SPARES,
    WORD_NODES,
    Circuitry,
    Launch,
    Numbers,
    Words,
    effects,
    run_launch,
)
from pyinfer.model.evidence import Condition
from pyinfer.runtime.jit import inline, kernel, subroutine
from pyinfer.runtime.rng import bits

NOTHING, FIXED_POINTS, CYCLES, TRAP_SPACES = range(4)  # what counts as a surplus attractor
# The columns that describe a launch. Among equal scores, the lower ADDED, CHANGED and EDGES win, in that order.
NUMBER, END, FINGERPRINT, ADDED, CHANGED, EDGES = range(6)
COLUMNS = 6


class Validation(NamedTuple):
    """The steady states, and working memory. An assignment is a mask of nodes and a mask of those that are on."""

    clamps: Numbers  # (conditions, 3) an assignment, and the number of distinct states under it
    targets: Numbers  # (states, 3) an assignment, and its condition
    weights: NDArray[np.float64]  # (states,)
    surplus: int
    misses: Numbers  # (states,) the values that the nearest fixed point lacks
    successors: Numbers  # (2 ** nodes,)
    walks: Numbers  # (2 ** nodes,) the initial state whose walk first came here
    cycles: Numbers  # (2 ** nodes, 2) a state of each attractor, and the free nodes of the least trap space around it


def new_validation(nodes: Iterable[str], block: SteadyStates) -> Validation:
    index, states = {node: n for n, node in enumerate(nodes)}, list(block.states.values())

    def masks(assignment: Condition) -> tuple[int, int]:
        return sum(1 << index[node] for node, _ in assignment), sum(value << index[node] for node, value in assignment)

    conditions = {condition: c for c, condition in enumerate(block.by_condition)}
    clamps = [(*masks(c), len({state.values for state in block.by_condition[c]})) for c in conditions]
    only = CYCLES if block.update == "sync" else TRAP_SPACES
    size = 1 << len(index)
    return Validation(
        np.array(clamps, np.int64),
        np.array([(*masks(state.values), conditions[state.condition]) for state in states], np.int64),
        np.array([state.weight for state in states], np.float64),
        {"fixed": NOTHING, "only-fixed": FIXED_POINTS, "only": only}[block.mode],
        *(np.zeros(shape, np.int64) for shape in (len(states), size, size, (size, 2))),
    )


def own_memory(check: Validation) -> Validation:
    """A copy for one thread."""
    return Validation(*check[:4], *(np.empty_like(array) for array in check[4:]))


@inline
def _ones(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@subroutine
def _match_fixed_points(literals: Words, tables: Words, check: Validation, condition: int) -> int:
    """Fill in `misses`, and return the number of fixed points that match no state."""
    held, on, targets, unseen = check.clamps[condition, 0], check.clamps[condition, 1], check.targets, 0
    for word in range(tables.shape[1]):
        fixed = -1 if len(tables) >= WORD_NODES else (1 << (1 << len(tables))) - 1
        for node in range(len(tables)):
            fixed &= literals[node, 0, word] ^ (-(on >> node & 1) if held >> node & 1 else tables[node, word])
        while fixed:
            state, seen = word << WORD_NODES | _ones(~fixed & fixed - 1), False
            fixed &= fixed - 1
            for target in range(len(targets)):
                if targets[target, 2] == condition:
                    misses = _ones((state ^ targets[target, 1]) & targets[target, 0])
                    check.misses[target] = min(check.misses[target], misses)
                    seen |= misses == 0
            unseen += not seen
    return unseen


@subroutine
def _find_cycles(tables: Words, check: Validation, condition: int) -> int:
    """List the synchronous attractors, fixed points included, and return their number."""
    held, on, found = check.clamps[condition, 0], check.clamps[condition, 1], 0
    for state in range(len(check.successors)):
        successor = 0
        for node in range(len(tables)):
            successor |= (tables[node, state >> WORD_NODES] >> (state & 63) & 1) << node
        check.successors[state], check.walks[state] = successor & ~held | on, -1
    for start in range(len(check.successors)):
        state = start
        if check.walks[state] < 0:
            while check.walks[state] < 0:
                check.walks[state], state = start, check.successors[state]
            if check.walks[state] == start:
                check.cycles[found, 0] = state
                found += 1
    return found


@inline
def _free_nodes(successors: Numbers, state: int) -> int:
    """Grow a subspace around the state until no successor leaves it."""
    free, subset = 0, 0
    while True:
        leaving = (successors[state ^ subset] ^ state) & ~free
        if not leaving and subset == free:
            return free
        free |= leaving
        subset = 0 if leaving else subset - free & free


@subroutine
def _oscillations(tables: Words, check: Validation, condition: int) -> int:
    """The attractors that are not fixed points.

    Every trap space holds a synchronous attractor, so the minimal ones are among the least around those.
    """
    found, cycles, count = _find_cycles(tables, check, condition), check.cycles, 0
    for i in range(found):
        moves = check.successors[cycles[i, 0]] ^ cycles[i, 0]
        cycles[i, 1] = _free_nodes(check.successors, cycles[i, 0]) if check.surplus == TRAP_SPACES else moves
    for i in range(found):
        counts = cycles[i, 1] != 0
        for j in range(found if counts and check.surplus == TRAP_SPACES else 0):
            if not (cycles[i, 0] ^ cycles[j, 0]) & ~cycles[i, 1] and (j < i or cycles[j, 1] != cycles[i, 1]):
                counts = False
                break
        count += counts
    return count


@subroutine
def _score(literals: Words, launch: Launch, check: Validation) -> float:
    tables, total, nodes = launch.tables, 0.0, len(launch.tables)
    for target in range(len(check.targets)):
        check.misses[target] = nodes + 1
    for condition in range(len(check.clamps)):
        unseen, points = _match_fixed_points(literals, tables, check, condition), 0.0
        for target in range(len(check.targets)):
            if check.targets[target, 2] == condition and check.misses[target] <= nodes:
                points += check.weights[target] * (1 - check.misses[target] / max(1, _ones(check.targets[target, 0])))
        surplus = 0 if check.surplus == NOTHING else unseen
        if points and check.surplus > FIXED_POINTS:
            surplus += _oscillations(tables, check, condition)
            launch.tally[1] += nodes << nodes
        total += points * check.clamps[condition, 2] / (check.clamps[condition, 2] + surplus)
        launch.tally[1] += nodes * tables.shape[1] + (1 + unseen) * len(check.targets)
    return total


@subroutine
def _inspect(circuitry: Circuitry, launch: Launch, row: Numbers) -> bool:
    """Fill in the row's fingerprint and costs. False if a rule breaks a mechanism."""
    tables = launch.tables
    launch.rng[0] = 0
    for node in range(len(tables)):
        if circuitry.given[node]:
            continue
        inhibitors, activators, dispensable, changed = 0, 0, 0, False
        for source in range(len(tables)):
            found = effects(tables[node], circuitry.literals, source)
            inhibitors |= (found & FALLS != 0) << source
            activators |= (found & RISES != 0) << source
            dispensable |= (found & SPARES != 0) << source
        if circuitry.required[node, 0] & ~(inhibitors | activators) or circuitry.required[node, 1] & dispensable:
            return False
        if not inhibitors | activators and not circuitry.liberties[node] >> (tables[node, 0] & 1) & 1:
            return False
        if not inhibitors and activators == 1 << node and not circuitry.liberties[node] & MAY_BE_INPUT:
            return False
        for word in range(tables.shape[1]):
            changed |= tables[node, word] != circuitry.draft[node, word]
            launch.rng[0] = bits(launch.rng) ^ np.uint64(tables[node, word])
        row[ADDED] += _ones(inhibitors & ~circuitry.graph[node, 0]) + _ones(activators & ~circuitry.graph[node, 1])
        row[CHANGED] += changed and circuitry.compared
        row[EDGES] += _ones(inhibitors) + _ones(activators)
    row[FINGERPRINT] = np.int64(bits(launch.rng))
    launch.tally[1] += len(tables) ** 2 * (tables.shape[1] + 1)
    return True


@kernel
def launch_all(
    circuitry: Circuitry, launch: Launch, check: Validation, rows: Numbers, scores: NDArray[np.float64]
) -> None:
    """Run the launch whose NUMBER is in each row, and fill in the other columns, which start at 0, and its score."""
    for i in range(len(rows)):
        end = run_launch(circuitry, launch, rows[i, NUMBER])
        if end == RESOLVED and not _inspect(circuitry, launch, rows[i]):
            end = FORBIDDEN_RULE
        rows[i, END] = end
        scores[i] = _score(circuitry.literals, launch, check) if end == RESOLVED else -1.0
