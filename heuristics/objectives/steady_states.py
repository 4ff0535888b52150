"""Steady states as an objective.

Two shortcuts make it fast, and the final score takes neither. The nearest fixed point is sought only among
those that agree with the state's inputs. Synchronous cycles are detected from a sample of initial states
once there are over 12 nodes, and count as one surplus attractor however many there are.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, Conditions, apply_rule, build_conditions
from pyinfer.dynamics.lanes import LANES, Rows, any_lane, load, new_rows, no_lanes, pack, store
from pyinfer.dynamics.trapspaces import Exploration, explore, new_exploration
from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.heuristics.objectives.protocol import BLANK, TOO_COSTLY, implement, value_table
from pyinfer.model.evidence import value_points
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, any_set

SIMULATED_NODES = 12


class Targets(NamedTuple):
    """Lane s holds state s. If attractors must not be in surplus, a lane per distinct condition follows."""

    conditions: Conditions
    patterns: Conditions  # each state's values and clamps, as if all were clamps
    values: NDArray[np.uint8]  # (states, nodes) 0, 1 or BLANK
    weights: NDArray[np.float64]  # (states,) the most that it can earn
    stakes: NDArray[np.float64]  # (states, nodes) the share of that which hangs on each value
    groups: NDArray[np.int64]  # (states,) the number of its condition
    clamps: NDArray[np.uint8]  # (conditions, nodes) 0, 1 or BLANK; empty under `--states fixed`
    only: bool  # attractors other than fixed points are surplus too
    starts: Rows  # (blocks, nodes) initial states for synchronous update; empty if that does not apply


class StateSheet(NamedTuple):
    targets: Targets
    memory: Exploration
    column: NDArray[np.int64]  # (nodes,) a node's place in a leaf
    shares: NDArray[np.float64]  # (states, 2) values that the nearest fixed point has, and that the rules keep
    scales: NDArray[np.float64]  # (conditions, 2) for the score and for the smooth score
    broken: NDArray[np.bool_]  # (nodes,) its rule leaves some state
    trajectory: Rows  # (2, 2 * nodes + 2)


class Objective:
    def __init__(self, block: SteadyStates, study: RuleStudy, wiring: Wiring, hopeful: bool = False) -> None:
        self.wiring = wiring
        states, nodes, inputs = list(block.states.values()), wiring.nodes, set(() if hopeful else study.space.inputs)
        weights, stakes = np.zeros(len(states)), np.zeros((len(states), len(nodes)))
        for s, row in ((s, row) for s, state in enumerate(states) for row in state.rows):
            weights[s] += row.weight * (not row.seen)
            for node, value in row.seen:
                worst, more = value_points(row.weight, len(row.seen), value)
                weights[s], stakes[s, wiring.index[node]] = weights[s] + float(worst + more), more
        # A single wrong value costs only a share of a state's weight.
        self.unit = float(np.mean([state.weight / max(1, len(state.values)) for state in states])) or 1.0
        exclusive = list(filter(block.is_complete, block.by_condition))
        groups = {condition: g for g, condition in enumerate(dict.fromkeys([*exclusive, *block.by_condition]))}
        lanes = [({n: v for n, v in state.values if n in inputs} | dict(state.condition)).items() for state in states]

        self.targets = Targets(
            build_conditions([*lanes, *exclusive], wiring),
            build_conditions([(dict(state.values) | dict(state.condition)).items() for state in states], wiring),
            value_table((state.values for state in states), wiring),
            weights,
            stakes / np.where(weights, weights, 1)[:, None],
            np.array([groups[state.condition] for state in states], np.int64),
            value_table(exclusive, wiring),
            block.mode == "only",
            _initial_states(len(nodes))
            if (block.mode, block.update) == ("only", "sync") and not hopeful
            else new_rows(0, 0),
        )

    @classmethod
    def hopeful(cls, block: SteadyStates, study: RuleStudy, wiring: Wiring) -> Self:
        """It seeks fixed points under all values of the inputs, and no synchronous cycles."""
        return cls(block, study, wiring, hopeful=True)

    def worksheet(self) -> StateSheet:
        memory, nodes, targets = new_exploration(self.wiring, keep_all=True), len(self.wiring.nodes), self.targets
        shares, scales = np.zeros((len(targets.values), 2)), np.ones((targets.groups.max() + 1, 2))
        scratch = (np.zeros(nodes, np.bool_), new_rows(2, 2 * nodes + 2))
        return StateSheet(targets, memory, np.argsort(memory.kept), shares, scales, *scratch)


def _initial_states(nodes: int) -> Rows:
    if nodes <= SIMULATED_NODES:
        bits = np.arange(max(LANES, 1 << nodes))[:, None] >> np.arange(nodes) & 1
    else:
        bits = np.random.default_rng(0).integers(2, size=(1 << SIMULATED_NODES, nodes))
    return pack(bits.reshape(-1, LANES, nodes).transpose(0, 2, 1).astype(np.bool_, order="C"))


@inline
def _bit(rows: Rows, first: int, row: int, lane: int) -> int:
    return int(np.int64(rows[first, row, lane >> 6]) >> (lane & 63) & 1)


@subroutine
def _matched(sheet: StateSheet, leaf: int, lane: int, state: int, weighed: bool) -> float:
    """The share of a state's values, or of its points, that a leaf has; -1 if it is no fixed point in this lane."""
    leaves, values = sheet.memory.leaves, sheet.targets.values
    given, equal, lost = 0, 0, 0.0
    for node in range(values.shape[1]):
        on = _bit(leaves, leaf, 2 * sheet.column[node], lane)
        if not on and not _bit(leaves, leaf, 2 * sheet.column[node] + 1, lane):
            return -1.0
        given += values[state, node] != BLANK
        equal += values[state, node] == on
        lost += sheet.targets.stakes[state, node] * (values[state, node] != on)
    return max(0.0, 1 - lost) if weighed else equal / given if given else 1.0


@subroutine
def _cycling(sheet: StateSheet, circuit: Circuit, group: int) -> tuple[float, int]:
    """The share of the blocks of initial states in which some do not come to rest, and the work."""
    starts, clamps, state = sheet.targets.starts, sheet.targets.clamps, sheet.trajectory
    nodes, width = len(circuit.span), state.shape[1]
    restless, work = 0, 0
    for block in range(len(starts)):
        moved = no_lanes()
        for time in range(4 * nodes + 16):
            now, before, moved = (time & 1) * width, (~time & 1) * width, no_lanes()
            store(state, now + width - 2, ~no_lanes())
            for node in range(nodes):
                on = apply_rule(circuit, node, state, before)[0] if time else load(starts, block * nodes + node)
                if clamps[group, node] != BLANK:
                    on = ~no_lanes() if clamps[group, node] else no_lanes()
                moved |= on ^ load(state, before + 2 * node)
                store(state, now + 2 * node, on), store(state, now + 2 * node + 1, ~on)
            work += nodes
            if time and not any_lane(moved):
                break
        restless += any_lane(moved)
    return restless / max(1, len(starts)), work


@subroutine
def _scale(sheet: StateSheet, circuit: Circuit, group: int, lane: int) -> int:
    """Count the surplus attractors of one condition, and return the work."""
    targets, leaves = sheet.targets, sheet.memory.leaves
    seen, surplus, oscillating = 0, 0, 0
    for state in range(len(targets.groups)):
        seen += targets.groups[state] == group
    for leaf in range(sheet.memory.sizes[0]):
        if _bit(leaves, leaf, leaves.shape[1] - 1, lane):
            best = -1.0
            for state in range(len(targets.groups)):
                best = max(best, _matched(sheet, leaf, lane, state, False)) if targets.groups[state] == group else best
            surplus += 0 <= best < 1
            oscillating += best < 0 and targets.only
    restless, work = _cycling(sheet, circuit, group)
    sheet.scales[group, 0] = seen / (seen + surplus + max(oscillating, int(restless > 0)))
    sheet.scales[group, 1] = seen / (seen + surplus + oscillating + restless)
    return work + int(sheet.memory.sizes[0]) * seen * len(circuit.span) // 4


@subroutine
def _kept_values(sheet: StateSheet, circuit: Circuit) -> None:
    """A smooth measure: whether each rule, applied to a state, can give back the state's value."""
    patterns, values, result = sheet.targets.patterns, sheet.targets.values, sheet.trajectory
    for state in range(len(values)):
        sheet.shares[state, 0], sheet.shares[state, 1] = 0.0, 1.0
    for node in range(len(circuit.span)):
        sheet.broken[node] = False
        for block in range(len(patterns.used)):
            on, off = apply_rule(circuit, node, patterns.initial, block * patterns.initial.shape[1])
            store(result, 0, off), store(result, 1, on)
            for state in range(block * LANES, min(len(values), block * LANES + LANES)):
                value = values[state, node]
                if value != BLANK and not _bit(result, 0, value, state % LANES):
                    sheet.shares[state, 1] -= 1 / len(circuit.span)
                    sheet.broken[node] = True


def _appraise_states(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    targets, memory, states = worksheet.targets, worksheet.memory, len(worksheet.shares)
    _kept_values(worksheet, circuit)
    work = len(circuit.span) * (1 + states // 4)
    for block in range(len(targets.conditions.used)):
        work += explore(circuit, targets.conditions, block, memory, budget - work)
        if len(targets.clamps) and any_lane(load(memory.unfinished, 0)):
            return TOO_COSTLY, TOO_COSTLY, work
        for index in range(block * LANES, min(states + len(targets.clamps), block * LANES + LANES)):
            if index >= states:
                work += _scale(worksheet, circuit, index - states, index % LANES)
                continue
            for leaf in range(memory.sizes[0]):
                if _bit(memory.leaves, leaf, memory.leaves.shape[1] - 1, index % LANES):
                    share = _matched(worksheet, leaf, index % LANES, index, True)
                    worksheet.shares[index, 0] = max(worksheet.shares[index, 0], share)
                    work += len(circuit.span) // 4
    score, smooth = 0.0, 0.0
    for state in range(states):
        score += targets.weights[state] * worksheet.shares[state, 0] * worksheet.scales[targets.groups[state], 0]
        smooth += targets.weights[state] * worksheet.shares[state, 1] * worksheet.scales[targets.groups[state], 1]
    return score, smooth, work


def _suspect_states(worksheet: Any, rng: Rng) -> int:
    return any_set(worksheet.broken, rng)


implement(StateSheet, _appraise_states, _suspect_states)
