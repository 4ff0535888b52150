"""Metropolis moves on weighted rules.

Stepping every condition from its lowest levels for each move would be slow. So a move is judged by following
its effect from the settled levels, through only the nodes that it changes. That shortcut is wrong where the
path decides the attractor, so each batch of moves is then simulated in full and accepted or undone as a whole.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.lanes import count_bits, lowest_bit
from pyinfer.dynamics.vectors import differing, load, override, signed, store, unsigned
from pyinfer.dynamics.weighted import SUM, TABLE, Indices, Plate, Rows, Topology, Weights, simulate, target
from pyinfer.runtime.jit import inline, kernel, subroutine
from pyinfer.runtime.rng import Rng, below, uniform

MOST_SWEEPS = 5
LONGEST_BATCH = 4096


class Costs(NamedTuple):
    """The regulariser: what each departure from a plain model costs."""

    centre: Weights
    heaviest: NDArray[np.int16]  # (edges,) the largest weight
    weight: NDArray[np.float64]  # (edges,) for each unit away from the centre
    bias: NDArray[np.float64]  # (nodes,) likewise
    form: NDArray[np.float64]  # (nodes, 4)
    prune: float  # for a weight of zero
    picks: Indices  # the nodes that may change, each as often as it should be tried


class Losses(NamedTuple):
    """What each level costs where a node is observed."""

    seen: NDArray[np.int64]  # (nodes * blocks,) a bit for each lane with a loss
    slot: NDArray[np.uint32]  # (nodes * blocks, WIDTH) its row of `loss`
    loss: NDArray[np.float64]  # (slots, levels)
    cycle: float  # for each condition without a fixed point


class Memory(NamedTuple):
    """What is needed to undo a move or a batch."""

    move: Weights
    batch: Weights
    move_level: Rows
    batch_level: Rows
    batch_cycling: NDArray[np.int64]
    touched: Indices  # (nodes,) those whose levels a move changed
    saved: NDArray[np.bool_]  # (nodes,)
    dirty: NDArray[np.int64]  # (nodes / 64,) bits
    restless: NDArray[np.int64]  # (blocks,) lanes that changed in the last sweep


class Stretch(NamedTuple):
    work: int
    moves: int
    batch: float  # the length that batches have adapted to
    loss: float
    cost: float


@inline
def _copy_rule(wiring: Topology, origin: Weights, copy: Weights, node: int) -> None:
    copy.bias[node], copy.form[node] = origin.bias[node], origin.form[node]
    for edge in range(wiring.start[node], wiring.start[node + 1]):
        copy.weight[edge] = origin.weight[edge]


@inline
def _cost(wiring: Topology, costs: Costs, rules: Weights, node: int) -> float:
    total: float = costs.form[node, rules.form[node]]
    if rules.form[node] != TABLE:
        total += costs.bias[node] * abs(rules.bias[node] - costs.centre.bias[node])
        for edge in range(wiring.start[node], wiring.start[node + 1]):
            weight = rules.weight[edge]
            total += costs.weight[edge] * abs(weight - costs.centre.weight[edge]) + costs.prune * (weight == 0)
    return total


@subroutine
def _mutate(wiring: Topology, costs: Costs, rules: Weights, node: int, rng: Rng) -> None:
    first, split, end = signed(wiring.start[node]), signed(wiring.split[node]), signed(wiring.start[node + 1])
    unit, bias, choice = 1 << wiring.shift[node], signed(rules.bias[node]), below(rng, 20)
    if choice == 0:
        _copy_rule(wiring, costs.centre, rules, node)
        rules.form[node] = TABLE if wiring.table_start[node] >= 0 else SUM
        return
    if rules.form[node] == TABLE:
        rules.form[node] = SUM
    if choice < 6 or first == end:
        bias += (2 * below(rng, 2) - 1) * (1 + below(rng, unit if below(rng, 2) else unit * wiring.span[node] // 2 + 1))
    elif choice < 8 and split - first > 1:
        # A sum of n like terms is n times their minimum or maximum.
        was_sum, rules.form[node] = rules.form[node] == SUM, below(rng, 3)
        if was_sum != (rules.form[node] == SUM) and below(rng, 2):
            factor = (split - first) ** (1.0 if was_sum else -1.0)
            for edge in range(first, split):
                rules.weight[edge] = min(costs.heaviest[edge], int(rules.weight[edge] * factor + 0.5))
    else:
        for _ in range(1 + (choice > 16)):
            edge = first + below(rng, end - first)
            old, usual, way = signed(rules.weight[edge]), signed(costs.centre.weight[edge]), below(rng, 8)
            reach = costs.heaviest[edge] // (4 if way & 1 else 16) + 1
            new = old + (2 * below(rng, 2) - 1) * (1 + below(rng, reach))
            new = (usual if old != usual else 0) if way == 0 else (0 if old else usual) if way == 1 else new
            rules.weight[edge] = new = max(0, min(new, costs.heaviest[edge]))
            # The bias makes up for it at one level of the regulator, so that some conditions are undisturbed.
            bias += (old - new if edge < split else new - old) * below(rng, wiring.span[wiring.source[edge]] + 1)
    rules.bias[node] = max(-15_000, min(bias, 15_000))


@inline
def _follow(wiring: Topology, rules: Weights, bench: Plate, losses: Losses, memory: Memory) -> tuple[float, int, int]:
    """Update the dirty nodes and all that they reach. Returns the rise in loss, the nodes changed and the work."""
    blocks, dirty, rise, touched, work = bench.blocks, memory.dirty, 0.0, 0, 0
    for _ in range(MOST_SWEEPS):
        for block in range(blocks):
            memory.restless[block] = 0
        for word in range(len(dirty)):
            ahead = -1
            while dirty[word] & ahead:
                bit = lowest_bit(dirty[word] & ahead)
                dirty[word] ^= 1 << bit
                node, ahead, changed = unsigned(word * 64 + bit), -2 << bit, 0
                work += 20 + blocks * (6 + 2 * signed(wiring.start[node + 1] - wiring.start[node]))
                for block in range(blocks):
                    row = unsigned(node * blocks + block)
                    old = load(bench.level, row)
                    new = override(
                        load(bench.held, row), target(wiring, rules, bench, node, bench.level, blocks, block)
                    )
                    if not memory.saved[node]:
                        store(memory.move_level, row, old)
                    moved = differing(old, new)
                    changed |= moved
                    memory.restless[block] |= moved
                    observed = moved & losses.seen[row]
                    if observed:
                        store(bench.looked_up, 0, new)
                        while observed:
                            lane, observed, work = unsigned(lowest_bit(observed)), observed & (observed - 1), work + 3
                            slot, now = losses.slot[row, lane], unsigned(bench.looked_up[0, lane])
                            rise += losses.loss[slot, now] - losses.loss[slot, unsigned(bench.level[row, lane])]
                    store(bench.level, row, new)
                if changed:
                    if not memory.saved[node]:
                        memory.saved[node], memory.touched[touched] = True, node
                        touched += 1
                    for at in range(wiring.reader_start[node], wiring.reader_start[node + 1]):
                        dirty[wiring.reader[at] >> 6] |= 1 << (wiring.reader[at] & 63)
        left = 0
        for word in range(len(dirty)):
            left |= dirty[word]
        if not left:
            return rise, touched, work
    for word in range(len(dirty)):
        dirty[word] = 0
    for block in range(blocks):
        rise += losses.cycle * count_bits(memory.restless[block] & ~bench.cycling[block])
    return rise, touched, work


@inline
def _loss(bench: Plate, losses: Losses) -> float:
    total = 0.0
    for row in range(len(losses.seen)):
        observed = losses.seen[row]
        while observed:
            lane, observed = lowest_bit(observed), observed & (observed - 1)
            total += losses.loss[losses.slot[row, lane], bench.level[row, lane]]
    for block in range(bench.blocks):
        total += losses.cycle * count_bits(bench.cycling[block])
    return total


@subroutine
def _copy_all(origin: Weights, copy: Weights, level: Rows, level_copy: Rows) -> None:
    for edge in range(len(origin.weight)):
        copy.weight[edge] = origin.weight[edge]
    for node in range(len(origin.bias)):
        copy.bias[node], copy.form[node] = origin.bias[node], origin.form[node]
    for row in range(len(level)):
        store(level_copy, row, load(level, row))


@kernel
def wander(
    wiring: Topology,
    costs: Costs,
    losses: Losses,
    rules: Weights,
    bench: Plate,
    memory: Memory,
    rng: Rng,
    trust: float,
    strictness: float,
    batch: float,
    budget: int,
) -> Stretch:
    """Sample `rules` with the energy trust * loss + strictness * cost. `bench` must hold their simulation."""
    work, moves, blocks, loss = 0, 0, bench.blocks, _loss(bench, losses)
    while work < budget:
        _copy_all(rules, memory.batch, bench.level, memory.batch_level)
        for block in range(blocks):
            memory.batch_cycling[block] = bench.cycling[block]
        expected, accepted = loss, 0
        while accepted < batch and work < budget:
            node = other = signed(costs.picks[below(rng, len(costs.picks))])
            readers = wiring.reader_start[node + 1] - wiring.reader_start[node]
            if readers and below(rng, 5) == 0:
                reader = signed(wiring.reader[wiring.reader_start[node] + below(rng, signed(readers))])
                other = reader if costs.form[reader, SUM] < math.inf else node
            dearer = 0.0
            for turn in range(1 + (other != node)):
                one = other if turn else node
                _copy_rule(wiring, rules, memory.move, one)
                _mutate(wiring, costs, rules, one, rng)
                dearer += _cost(wiring, costs, rules, one) - _cost(wiring, costs, memory.move, one)
                memory.dirty[one >> 6] |= 1 << (one & 63)
            rise, touched, spent = _follow(wiring, rules, bench, losses, memory)
            work, moves = work + spent + 150, moves + 1
            keep = trust * rise + strictness * dearer < -math.log(uniform(rng))
            for one in memory.touched[:touched]:
                memory.saved[one] = False
                for row in range(one * blocks, (one + (not keep)) * blocks):
                    store(bench.level, row, load(memory.move_level, row))
            if keep:
                expected, accepted = expected + rise, accepted + 1
            else:
                _copy_rule(wiring, memory.move, rules, node)
                _copy_rule(wiring, memory.move, rules, other)
        work += simulate(wiring, rules, bench) + 3 * len(bench.level)
        found = _loss(bench, losses)
        if trust * (found - max(expected, loss)) < -math.log(uniform(rng)):
            loss, batch = found, min(batch * 1.1, LONGEST_BATCH)
        else:
            batch = max(batch * 0.75, 1.0)
            _copy_all(memory.batch, rules, memory.batch_level, bench.level)
            for block in range(blocks):
                bench.cycling[block] = memory.batch_cycling[block]
    cost = 0.0
    for node in range(len(bench.stale)):
        cost += _cost(wiring, costs, rules, node)
    return Stretch(work, moves, batch, loss, cost)
