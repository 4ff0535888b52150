"""Properties as an objective. Each lane tries another completion, and the best one rides along in the worksheet.

Unknown values are first moved to where their rows want them: along a path, or to rest. Only the first MOST_LEAVES
minimal trap spaces of a condition are looked at.
"""

from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, Conditions, build_conditions
from pyinfer.dynamics.lanes import LANES, WORDS, Lanes, Rows, load, new_rows, no_lanes, store
from pyinfer.dynamics.paths import (
    DIGITS,
    PathWalker,
    choose,
    is_free,
    new_walker,
    pull_on,
    put,
    spread,
    step_singly,
    walk,
)
from pyinfer.dynamics.trapspaces import Exploration, explore, new_exploration
from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.properties import Properties, PropertyKind
from pyinfer.heuristics.objectives.protocol import BLANK, implement, value_table
from pyinfer.model.evidence import Condition
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, any_set, bits, new_rng

FIXED, TRAPPED, IN_ATTRACTOR, REACH, NO_REACH, DIFFER, ALL_FIXED, ALL_REACHABLE = range(8)
KIND, START, END, CONDITION, FIRST_PATTERN, LAST_PATTERN = range(6)
MOST_LEAVES, PATIENCE = 256, 6
TRIED = 64  # lanes, which fill one word; the first keeps the best completion, and the second half is not moved
MOVED = 0xFFFFFFFE


class Demands(NamedTuple):
    rows: NDArray[np.int64]  # (rows, 6)
    weights: NDArray[np.float64]
    states: NDArray[np.uint8]  # (states, nodes) 0, 1 or BLANK
    patterns: NDArray[np.uint8]  # the same, for the states that rows list
    clamps: NDArray[np.uint8]  # the same, for each condition
    conditions: Conditions  # a lane for each


class PropertySheet(NamedTuple):
    demands: Demands
    walker: PathWalker
    memory: Exploration
    column: NDArray[np.int64]  # (nodes,) a node's place in a leaf
    wishes: Rows  # (states, 2 * nodes) each value, and the lanes in which it is given
    tried: Rows  # the same, once the unknown values have been moved
    faults: NDArray[np.float64]  # (TRIED,) of the row at hand
    scores: NDArray[np.float64]  # (2, TRIED) and the smooth ones
    scratch: Rows  # (1,)
    blame: NDArray[np.bool_]  # (nodes,) in the first lane
    status: NDArray[np.int64]  # (3,) the best lane, the block that was explored, and whether any model was appraised
    rng: Rng


class Objective:
    def __init__(self, block: Properties, study: RuleStudy, wiring: Wiring) -> None:
        states = list(dict.fromkeys(state for row in block.rows for state in row.states))
        conditions = list(dict.fromkeys(row.condition for row in block.rows))
        number, place = ({key: i for i, key in enumerate(keys)} for keys in (states, conditions))
        rows = []
        patterns: list[Condition] = []
        for row in block.rows:
            own = [number[state] for state in row.states] or [0]
            span = len(patterns), len(patterns) + len(row.ends)
            rows.append((get_args(PropertyKind).index(row.kind), own[0], own[-1], place[row.condition], *span))
            patterns += [end.values for end in row.ends]

        weights = np.array([row.weight for row in block.rows], np.float64)
        given, listed, clamps = (value_table(x, wiring) for x in ([s.values for s in states], patterns, conditions))
        self.demands = Demands(
            np.array(rows, np.int64), weights, given, listed, clamps, build_conditions(conditions, wiring)
        )
        self.wiring, self.unit = wiring, block.typical_weight / 8

    def worksheet(self) -> PropertySheet:
        states, nodes = self.demands.states, len(self.wiring.nodes)
        wishes, memory = new_rows(len(states), 2 * nodes), new_exploration(self.wiring, keep_all=True)
        wishes[:, 0::2][states == 1] = wishes[:, 1::2][states != BLANK] = ~np.uint64(0)
        rows = wishes, new_rows(len(states), 2 * nodes), np.zeros(TRIED), np.zeros((2, TRIED)), new_rows(1)
        rest = np.zeros(nodes, np.bool_), np.zeros(3, np.int64), new_rng(0)
        return PropertySheet(self.demands, new_walker(nodes), memory, np.argsort(memory.kept), *rows, *rest)


@inline
def _every(condition: bool) -> Lanes:
    return ~no_lanes() if condition else no_lanes()


@inline
def _value(sheet: PropertySheet, state: int, node: int) -> Lanes:
    return load(sheet.tried, 2 * (state * len(sheet.blame) + node))


@subroutine
def _enter(sheet: PropertySheet, row: int) -> None:
    """Stand in the row's first state, under its clamps."""
    clamps = sheet.demands.clamps[sheet.demands.rows[row, CONDITION]]
    for node in range(len(clamps)):
        put(sheet.walker.state, node, _value(sheet, sheet.demands.rows[row, START], node))
        store(sheet.walker.held, 2 * node, _every(clamps[node] == 1))
        store(sheet.walker.held, 2 * node + 1, _every(clamps[node] == 0))


@inline
def _fault(sheet: PropertySheet, lanes: Lanes, node: int) -> None:
    store(sheet.scratch, 0, lanes)
    word = int(np.int64(sheet.scratch[0, 0]))
    if word:
        for lane in range(TRIED):
            sheet.faults[lane] += word >> lane & 1
        if word & 1 and node >= 0:
            sheet.blame[node] = True


@subroutine
def _move_unknowns(sheet: PropertySheet, circuit: Circuit) -> int:
    rows, walker, nodes, work = sheet.demands.rows, sheet.walker, len(sheet.blame), 0
    for word in range(WORDS):
        sheet.scratch[0, word] = 0 if word else MOVED
    moved = load(sheet.scratch, 0)
    for resting in (False, True):
        for row in range(len(rows)):
            if rows[row, KIND] <= IN_ATTRACTOR if resting else rows[row, KIND] == REACH:
                _enter(sheet, row)
                base = 2 * nodes * rows[row, END]
                store(walker.steps, DIGITS, moved)
                if resting:
                    work += step_singly(circuit, walker, sheet.tried, base, False)
                else:
                    work += walk(circuit, walker, sheet.tried, base)
                for node in range(nodes):
                    loose, old = moved & ~load(sheet.tried, base + 2 * node + 1), load(sheet.tried, base + 2 * node)
                    store(sheet.tried, base + 2 * node, choose(loose, load(walker.state, 2 * node), old))
    for row in range(len(sheet.tried) * nodes):  # from here on a state is wished for as a whole
        store(sheet.tried, 2 * row + 1, ~no_lanes())
    return work


@subroutine
def _among_attractors(sheet: PropertySheet, circuit: Circuit, row: int, budget: int) -> int:
    """Hold the subspace that was last opened against the minimal trap spaces."""
    demands, memory, leaves, nodes = sheet.demands, sheet.memory, sheet.memory.leaves, len(sheet.blame)
    kind, (block, lane), work = demands.rows[row, KIND], divmod(demands.rows[row, CONDITION], LANES), 0
    if sheet.status[1] != block:
        sheet.status[1], work = block, explore(circuit, demands.conditions, block, memory, budget)
    word, bit, outside = lane >> 6, np.uint64(1) << np.uint64(lane & 63), ~no_lanes()
    for leaf in range(min(memory.sizes[0], MOST_LEAVES)):
        if leaves[leaf, -1, word] & bit:
            holds_state, in_reach, point = ~no_lanes(), ~no_lanes(), True
            for node in range(nodes):
                on, off = (
                    leaves[leaf, 2 * sheet.column[node], word] & bit,
                    leaves[leaf, 2 * sheet.column[node] + 1, word] & bit,
                )
                if on or off:
                    holds_state &= load(sheet.walker.state, 2 * node + (not on))
                    in_reach &= ~load(sheet.walker.space, 2 * node + (not off))
                point &= bool(on or off)
            for pattern in range(demands.rows[row, FIRST_PATTERN], demands.rows[row, LAST_PATTERN]):
                differs = False
                for node in range(nodes):
                    value = demands.patterns[pattern, node]
                    differs |= value != BLANK and not leaves[leaf, 2 * sheet.column[node] + (value == 0), word] & bit
                point &= differs
            outside &= ~holds_state
            if point and kind != IN_ATTRACTOR:
                _fault(sheet, in_reach | _every(kind == ALL_FIXED), -1)
            work += nodes // 2
    _fault(sheet, outside & _every(kind == IN_ATTRACTOR), -1)
    return work


@subroutine
def _find_faults(sheet: PropertySheet, circuit: Circuit, row: int, budget: int) -> int:
    """In each lane, a number that is 0 only if the row holds."""
    walker, nodes, work = sheet.walker, len(sheet.blame), len(sheet.blame)
    kind, end = sheet.demands.rows[row, KIND], sheet.demands.rows[row, END]
    if kind != ALL_FIXED:
        _enter(sheet, row)
    if kind in (REACH, NO_REACH):
        work += walk(circuit, walker, sheet.tried, 2 * nodes * end)
    elif kind in (TRAPPED, ALL_REACHABLE):
        work += spread(circuit, walker, True)
    if kind in (IN_ATTRACTOR, ALL_FIXED, ALL_REACHABLE):
        return work + _among_attractors(sheet, circuit, row, budget)
    anywhere = no_lanes()
    for node in range(nodes):
        if kind == FIXED:
            amiss = pull_on(circuit, walker, node, walker.state)[0] ^ _value(sheet, end, node)
        elif kind == TRAPPED:
            amiss = is_free(walker, node) & _every(sheet.demands.states[end, node] != BLANK)
        else:
            amiss = load(walker.state, 2 * node) ^ _value(sheet, end, node)
        anywhere |= amiss
        if kind <= REACH:
            _fault(sheet, amiss, node)
    _fault(sheet, ~anywhere & _every(kind > REACH), -1)
    return work


@subroutine
def _keep_best(sheet: PropertySheet) -> int:
    """Give all lanes the best completion, and then all but the first some other unknown values."""
    states, wishes = sheet.demands.states, sheet.wishes
    for state in range(len(states)):
        for node in range(states.shape[1]):
            if states[state, node] == BLANK:
                flips = bits(sheet.rng) & bits(sheet.rng) & bits(sheet.rng) & (bits(sheet.rng) | np.uint64(0xFF00))
                on = sheet.tried[state, 2 * node, 0] >> np.uint64(sheet.status[0]) & np.uint64(1)
                for word in range(WORDS):
                    wishes[state, 2 * node, word] = ~np.uint64(0) * on ^ flips & ~np.uint64(1)
    return states.size // 2


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    """The smooth score gives a row that fails a share of its weight, the less the more nodes are at fault."""
    sheet, work, idle, most = worksheet, 0, 0, -1.0
    scores, weights, sheet.status[1] = sheet.scores, sheet.demands.weights, -1
    while True:
        for row in range(len(sheet.tried) * sheet.tried.shape[1]):
            store(sheet.tried, row, load(sheet.wishes, row))
        for lane in range(TRIED):
            scores[0, lane], scores[1, lane] = 0.0, 0.0
        for node in range(len(sheet.blame)):
            sheet.blame[node] = False
        work += _move_unknowns(sheet, circuit)
        for row in range(len(weights)):
            for lane in range(TRIED):
                sheet.faults[lane] = 0.0
            work += _find_faults(sheet, circuit, row, budget)
            for lane in range(TRIED):
                scores[0, lane] += weights[row] * (sheet.faults[lane] == 0)
                scores[1, lane] += weights[row] * (1 - sheet.faults[lane] / len(sheet.blame) ** 0.5)
        best = 0
        for lane in range(TRIED):
            best = lane if scores[0, lane] + scores[1, lane] > scores[0, best] + scores[1, best] else best
        merit, sheet.status[0] = scores[0, best] + scores[1, best], best
        idle, most = 0 if merit > most else idle + 1, max(merit, most)
        if sheet.status[2] or idle > PATIENCE:
            sheet.status[2] = 1
            return scores[0, best], scores[1, best], work
        work += _keep_best(sheet)


def _suspect(worksheet: Any, rng: Rng) -> int:
    return any_set(worksheet.blame, rng)


def _adopt(worksheet: Any) -> int:
    return _keep_best(worksheet)


implement(PropertySheet, _appraise, _suspect, _adopt)
