"""The hierarchical score of perturbation outcomes, as arrays and kernels.

Searches and the final report use these same kernels. A scoresheet remembers the last model's tallies,
so the next one costs only the rows whose prediction differs.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, Conditions, build_circuit, build_conditions
from pyinfer.dynamics.lanes import LANES, Rows, any_lane, load, new_rows, no_lanes, pack, store, unpack
from pyinfer.dynamics.means import TrapMeans, plain_work
from pyinfer.dynamics.trapspaces import PLANES, Exploration, explore, new_exploration
from pyinfer.dynamics.wiring import Wiring, shared_wiring, wire
from pyinfer.evidence.outcomes import Experiment, Outcomes, agreement_of
from pyinfer.model.evidence import Condition
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.runtime.jit import inline, kernel

Indices = NDArray[np.uint32]
Floats = NDArray[np.float64]


class OutcomeArrays(NamedTuple):
    """Experiments, sorted by observed node and then by lane. Ranks are those of `Outcomes.ranks`."""

    conditions: Conditions
    observed: NDArray[np.int32]  # (readouts,) the nodes that rows observe
    readout_lanes: Rows  # (blocks, readouts) the lanes that hold a row
    row_start: Indices  # (readouts * blocks + 1,) the rows of each readout in each block
    position: Indices  # (rows,) in the table
    lane: Indices  # (rows,) within its block
    rank: Indices  # (rows,)
    bounds: Floats  # (rows, 4) low, high, 1 if measured, weight
    rank_start: Indices  # (readouts + 1,)
    above_start: Indices  # (ranks + 1,)
    above: Indices  # the ranks above each rank


class Scoresheet(NamedTuple):
    outcomes: OutcomeArrays
    memory: Exploration
    tally: Rows  # (blocks, PLANES, 2 * readouts + 1) of the last model
    planes: NDArray[np.int64]  # (blocks,)
    changed: Rows  # (1,) scratch
    stale: NDArray[np.bool_]  # (readouts,) a prediction has changed since the last sum
    predicted: Floats  # (rows,)
    agreement: Floats  # (rows,)
    ranks: Floats  # (ranks, 3) the product of its agreements, their weighted sum, the product of the ranks above
    sums: Floats  # (readouts, 3) the hierarchical score, the flat score, the rows not met


def build_outcomes(evidence: Outcomes, wiring: Wiring, inputs: Collection[str]) -> OutcomeArrays:
    rows = evidence.rows
    lanes: dict[Condition, int] = {}
    lane = [lanes.setdefault(evidence.condition(row), len(lanes)) for row in rows]
    blocks = -(-len(lanes) // LANES)
    by_node: dict[str, list[int]] = {row.node: [] for row in rows}
    for position in sorted(range(len(rows)), key=lane.__getitem__):
        by_node[rows[position].node].append(position)
    order = [position for positions in by_node.values() for position in positions]
    rank, above = evidence.ranks(inputs)
    rank_start = [*(min(rank[position] for position in positions) for positions in by_node.values()), len(above)]
    readout = np.repeat(np.arange(len(by_node)), [len(positions) for positions in by_node.values()]).astype(np.int64)
    block, within = np.divmod(np.array(lane, np.int64)[order], LANES)
    holds = np.zeros((blocks, len(by_node), LANES), np.bool_)
    holds[block, readout, within] = True
    return OutcomeArrays(
        build_conditions(list(lanes), wiring),
        np.array([wiring.index[node] for node in by_node], np.int32),
        pack(holds),
        np.searchsorted(readout * blocks + block, np.arange(len(by_node) * blocks + 1)).astype(np.uint32),
        np.array(order, np.uint32),
        within.astype(np.uint32),
        np.array(rank, np.uint32)[order],
        np.array([_bounds(rows[position]) for position in order], np.float64).reshape(-1, 4),
        np.array(rank_start, np.uint32),
        np.cumsum([0, *map(len, above)], dtype=np.uint32),
        np.array([other for others in above for other in others], np.uint32),
    )


def _bounds(row: Experiment) -> tuple[float, ...]:
    return row.outcome.low, row.outcome.high, row.outcome.measured, row.weight


def new_scoresheet(outcomes: OutcomeArrays, wiring: Wiring) -> Scoresheet:
    blocks, readouts, rows = len(outcomes.conditions.used), len(outcomes.observed), len(outcomes.lane)
    return Scoresheet(
        outcomes,
        new_exploration(wiring, outcomes.observed.tolist()),
        new_rows(blocks, PLANES, 2 * readouts + 1),
        np.zeros(blocks, np.int64),
        new_rows(1),
        np.ones(readouts, np.bool_),
        np.zeros(rows),
        np.zeros(rows),
        np.zeros((len(outcomes.above_start) - 1, 3)),
        np.zeros((readouts, 3)),
    )


agreement = inline(agreement_of)


@inline
def _refresh(sheet: Scoresheet, block: int, counter: int, planes: int) -> None:
    """Copy a counter from the new tally to the remembered one, and add the lanes that differ to `changed`."""
    new, width = sheet.memory.tally, sheet.tally.shape[2]
    changed = load(sheet.changed, 0)
    for plane in range(planes):
        value = load(new, plane * width + counter) if plane < sheet.memory.sizes[1] else no_lanes()
        changed |= value ^ load(sheet.tally, (block * PLANES + plane) * width + counter)
        store(sheet.tally, (block * PLANES + plane) * width + counter, value)
    store(sheet.changed, 0, changed)


@kernel
def predict_block(sheet: Scoresheet, circuit: Circuit, block: int, budget: int) -> int:
    """Bring one block's predictions up to date and return the work. They are wrong in unfinished lanes."""
    outcomes, tally, readouts = sheet.outcomes, sheet.memory.tally, len(sheet.stale)
    work = explore(circuit, outcomes.conditions, block, sheet.memory, budget)
    planes = max(sheet.planes[block], sheet.memory.sizes[1])
    sheet.planes[block] = sheet.memory.sizes[1]
    store(sheet.changed, 0, no_lanes())
    _refresh(sheet, block, 2 * readouts, planes)
    recounted = load(sheet.changed, 0)
    for readout in range(readouts):
        store(sheet.changed, 0, recounted)
        _refresh(sheet, block, 2 * readout, planes)
        _refresh(sheet, block, 2 * readout + 1, planes)
        if not any_lane(load(sheet.changed, 0) & load(outcomes.readout_lanes, block * readouts + readout)):
            continue
        group = readout * len(sheet.planes) + block
        for row in range(outcomes.row_start[group], outcomes.row_start[group + 1]):
            word, bit = outcomes.lane[row] >> np.uint32(6), np.uint64(outcomes.lane[row] & 63)
            if np.int64(sheet.changed[0, word] >> bit) & 1:
                spaces, lead = 0, 0
                for plane in range(sheet.memory.sizes[1]):
                    spaces += int(np.int64(tally[plane, 2 * readouts, word] >> bit) & 1) << plane
                    lead += int(np.int64(tally[plane, 2 * readout, word] >> bit) & 1) << plane
                    lead -= int(np.int64(tally[plane, 2 * readout + 1, word] >> bit) & 1) << plane
                predicted = (spaces + lead) / (2 * max(spaces, 1))
                sheet.stale[readout] |= predicted != sheet.predicted[row]
                sheet.predicted[row] = predicted
                work += 1
    return work + readouts


@kernel
def add_up(sheet: Scoresheet) -> tuple[float, float]:
    """The hierarchical and the flat score of the predictions on the sheet."""
    outcomes, ranks, bounds, blocks = sheet.outcomes, sheet.ranks, sheet.outcomes.bounds, len(sheet.planes)
    score, flat = 0.0, 0.0
    for readout in range(len(sheet.stale)):
        if sheet.stale[readout]:
            sheet.stale[readout] = False
            first, last = outcomes.rank_start[readout], outcomes.rank_start[readout + 1]
            unmet = 0
            for rank in range(first, last):
                ranks[rank, 0], ranks[rank, 1] = 1.0, 0.0
            for row in range(outcomes.row_start[readout * blocks], outcomes.row_start[(readout + 1) * blocks]):
                agreed = agreement(sheet.predicted[row], bounds[row, 0], bounds[row, 1], bounds[row, 2])
                sheet.agreement[row] = agreed
                unmet += agreed < 1
                ranks[outcomes.rank[row], 0] *= agreed
                ranks[outcomes.rank[row], 1] += agreed * bounds[row, 3]
            own, own_flat = 0.0, 0.0
            for rank in range(first, last):
                support = 1.0
                for i in range(outcomes.above_start[rank], outcomes.above_start[rank + np.uint32(1)]):
                    support *= ranks[outcomes.above[i], 0]
                ranks[rank, 2] = support
                own += support * ranks[rank, 1]
                own_flat += ranks[rank, 1]
            sheet.sums[readout, 0], sheet.sums[readout, 1], sheet.sums[readout, 2] = own, own_flat, unmet
        score += sheet.sums[readout, 0]
        flat += sheet.sums[readout, 1]
    return score, flat


def score(network: Network, evidence: Outcomes) -> Score:
    experiments, sheet = evidence.rows, _filled_sheet(network, evidence)
    outcomes, agreed = sheet.outcomes, sheet.agreement.tolist()
    positions, ranks, above, starts = (
        array.tolist() for array in (outcomes.position, outcomes.rank, outcomes.above, outcomes.above_start)
    )
    short = defaultdict(list)
    for position, rank, share in zip(positions, ranks, agreed):
        if share < 1:
            short[rank].append(experiments[position].id)
    scored = {}
    for position, rank, share, predicted in zip(positions, ranks, agreed, sheet.predicted.tolist()):
        row = experiments[position]
        limits = tuple(name for other in above[starts[rank] : starts[rank + 1]] for name in short.get(other, ()))
        points = row.weight * share * float(sheet.ranks[rank, 2])
        labels = (row.id, evidence.labels[row.condition], row.node, row.outcome.label)
        scored[position] = RowScore(
            *labels, predicted, row.weight, share, points, limits, row.note, evidence.kind, share == 1
        )
    rows = [scored[position] for position in range(len(experiments))]
    errors = [(row.weight, 1 - row.agreement) for row, given in zip(rows, experiments) if given.outcome.measured]
    weight = sum(weight for weight, _ in errors)
    return Score.of(rows, {"mse": math.fsum(w * error for w, error in errors) / weight} if weight else {})


def points(networks: Sequence[Network], evidence: Outcomes) -> Iterator[float]:
    wiring = shared_wiring(networks, networks[0].nodes, evidence.observed)
    arrays = cache(partial(build_outcomes, evidence, wiring))
    for network in networks:
        yield add_up(_sheet_on(wiring, arrays(frozenset(network.inputs)), network, evidence))[0]


def fits(network: Network, evidence: Outcomes) -> bool:
    return bool((_filled_sheet(network, evidence).agreement == 1).all())


def predictions(network: Network, evidence: Outcomes) -> list[float]:
    return in_table_order(_filled_sheet(network, evidence))


def in_table_order(sheet: Scoresheet) -> list[float]:
    """Its predictions."""
    return list(map(float, sheet.predicted[np.argsort(sheet.outcomes.position)]))


def _filled_sheet(network: Network, evidence: Outcomes) -> Scoresheet:
    wiring = wire({node: rule.signs for node, rule in network.items()}, evidence.observed)
    return _sheet_on(wiring, build_outcomes(evidence, wiring, network.inputs), network, evidence)


def _sheet_on(wiring: Wiring, outcomes: OutcomeArrays, network: Network, evidence: Outcomes) -> Scoresheet:
    sheet = new_scoresheet(outcomes, wiring)
    circuit, blocks = build_circuit(network, wiring), len(sheet.planes)
    hard: dict[Condition, dict[int, str]] = defaultdict(dict)
    for block in range(blocks):
        predict_block(sheet, circuit, block, plain_work(wiring))
        if (unfinished := unpack(sheet.memory.unfinished[0])).any():
            for first, last in zip(outcomes.row_start[block::blocks], outcomes.row_start[block + 1 :: blocks]):
                for row in range(first, last):
                    if unfinished[outcomes.lane[row]]:
                        experiment = evidence.rows[outcomes.position[row]]
                        hard[evidence.condition(experiment)][row] = experiment.node
    if hard:
        column = {node: i for i, node in enumerate(dict.fromkeys(x for own in hard.values() for x in own.values()))}
        for nodes, means in zip(hard.values(), TrapMeans(wiring, list(hard), list(column), tangled=True)(network)):
            sheet.predicted[list(nodes)] = means[[column[node] for node in nodes.values()]]
    add_up(sheet)
    return sheet
