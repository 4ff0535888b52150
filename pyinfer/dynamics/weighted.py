"""The dynamics of weighted rules in integers, WIDTH conditions at a time.

Levels are counted from each variable's lowest. A target is ``(bias + activation - inhibition) / 2**shift``,
rounded half up, where inhibition is a weighted sum, and activation a weighted sum, minimum or maximum.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.lanes import lowest_bit
from pyinfer.dynamics.simd import aligned_zeros
from pyinfer.dynamics.vectors import (
    WIDTH,
    add,
    differing,
    load,
    maximum,
    minimum,
    multiply,
    override,
    shift_right,
    signed,
    store,
    subtract,
    unsigned,
)
from pyinfer.runtime.jit import inline, kernel

SUM, MAX, MIN, TABLE = range(4)  # forms of a rule; TABLE keeps a given formula
FIRST_MARK, HORIZON = 32, 256  # steps
ALL_LANES = (1 << WIDTH) - 1
Rows = NDArray[np.int16]  # (nodes * blocks, WIDTH): row node * blocks + block
Indices = NDArray[np.uint32]


class Topology(NamedTuple):
    """A graph, with nodes ordered so that few edges lead backwards."""

    start: Indices  # (nodes + 1,) node n owns edges start[n]:start[n + 1], activators first
    split: Indices  # (nodes,) its first edge that is no activator
    source: Indices  # (edges,)
    reader_start: Indices  # (nodes + 1,) into `reader`
    reader: Indices  # (edges,) targets by source
    span: NDArray[np.int16]  # (nodes,) highest level minus lowest
    shift: NDArray[np.int16]  # (nodes,)
    table_start: NDArray[np.int64]  # (nodes,) into `table`; -1 if the node cannot take the form TABLE
    stride: NDArray[np.int32]  # (edges,) in its target's table
    table: NDArray[np.int8]


class Weights(NamedTuple):
    weight: NDArray[np.int16]  # (edges,) never negative
    bias: NDArray[np.int16]  # (nodes,)
    form: NDArray[np.int16]  # (nodes,)


class Plate(NamedTuple):
    """Conditions, the levels that they settle at, and room to work."""

    blocks: int
    held: Rows  # negative where the node is free
    level: Rows
    cycling: NDArray[np.int64]  # (blocks,) a bit for each lane without a fixed point
    state: NDArray[np.int16]  # (nodes, WIDTH) of one block, as are the next three
    goal: NDArray[np.int16]
    mark: NDArray[np.int16]
    total: NDArray[np.int16]
    stale: NDArray[np.bool_]  # (nodes,)
    entry: NDArray[np.int32]  # (WIDTH,) of a table
    looked_up: NDArray[np.int16]  # (1, WIDTH)


def aligned_rows(rows: int) -> Rows:
    """Zeros whose rows do not straddle cache lines."""
    return aligned_zeros((rows, WIDTH), np.int16)


def new_bench(held: NDArray[Any]) -> Plate:
    """`held` is (nodes, conditions). Spare lanes repeat the last condition."""
    size, count = held.shape
    blocks = -(-count // WIDTH)
    rows, level = aligned_rows(size * blocks), aligned_rows(size * blocks)
    rows[:] = np.pad(held, ((0, 0), (0, -count % WIDTH)), "edge").reshape(rows.shape)
    state, goal, mark, total, looked_up = map(aligned_rows, (size, size, size, size, 1))
    cycling, stale, entry = np.zeros(blocks, np.int64), np.zeros(size, np.bool_), np.zeros(WIDTH, np.int32)
    return Plate(blocks, rows, level, cycling, state, goal, mark, total, stale, entry, looked_up)


@inline
def target(wiring: Topology, rules: Weights, bench: Plate, node: int, levels: Rows, blocks: int, block: int) -> Any:
    """A node's target in one block of `levels`, were it free."""
    first, split, end, form = wiring.start[node], wiring.split[node], wiring.start[node + 1], rules.form[node]
    if form == TABLE:
        for lane in range(WIDTH):
            bench.entry[lane] = wiring.table_start[node]
        for edge in range(first, end):
            row, stride = unsigned(wiring.source[edge] * blocks + block), wiring.stride[edge]
            for lane in range(WIDTH):
                bench.entry[lane] += levels[row, lane] * stride
        for lane in range(WIDTH):
            bench.looked_up[0, lane] = wiring.table[unsigned(bench.entry[lane])]
        return load(bench.looked_up, 0)
    total, found = add(0, 0), False
    for edge in range(first, split):
        term = multiply(load(levels, wiring.source[edge] * blocks + block), rules.weight[edge])
        if form == SUM:
            total = add(total, term)
        elif rules.weight[edge]:
            total = minimum(total, term) if found and form == MIN else maximum(total, term)
            found = True
    for edge in range(split, end):
        total = subtract(total, multiply(load(levels, wiring.source[edge] * blocks + block), rules.weight[edge]))
    shift = wiring.shift[node]
    total = shift_right(add(total, rules.bias[node] + (1 << shift >> 1)), shift)
    return minimum(maximum(total, 0), wiring.span[node])


@kernel
def simulate(wiring: Topology, rules: Weights, bench: Plate) -> int:
    """Fill `level` and `cycling` by synchronous steps from the lowest levels, and return the work done.

    A lane in which no state recurs within HORIZON steps gets its mean over the later half.
    """
    size, blocks, work = unsigned(len(bench.stale)), bench.blocks, 0
    for block in range(blocks):
        for node in range(size):
            store(bench.state, node, add(0, 0))
            bench.stale[node] = True
        pending, marked, moving = ALL_LANES, 0, 0  # pending: lanes whose cycle has not closed
        for step in range(1, HORIZON + 1):
            for node in range(size):
                if bench.stale[node]:
                    bench.stale[node] = False
                    goal = target(wiring, rules, bench, node, bench.state, 1, 0)
                    store(bench.goal, node, override(load(bench.held, node * blocks + block), goal))
                    work += 8 + 2 * signed(wiring.start[node + 1] - wiring.start[node])
            moving, work = 0, work + 2 * size
            for node in range(size):
                old, goal = load(bench.state, node), load(bench.goal, node)
                moved = differing(old, goal)
                if moved:
                    store(bench.state, node, minimum(maximum(goal, subtract(old, 1)), add(old, 1)))
                    moving |= moved
                    for at in range(wiring.reader_start[node], wiring.reader_start[node + 1]):
                        bench.stale[wiring.reader[at]] = True
            if marked and moving & pending:  # Brent's cycle search
                away, work = 0, work + 2 * size
                for node in range(size):
                    away |= differing(load(bench.state, node), load(bench.mark, node))
                    store(bench.total, node, add(load(bench.total, node), load(bench.state, node)))
                closed = moving & pending & (~away if step < HORIZON else ALL_LANES)
                pending &= ~closed
                while closed:
                    lane, closed, period = lowest_bit(closed), closed & (closed - 1), step - marked
                    work += 2 * size
                    for node in range(size):
                        bench.level[node * blocks + block, lane] = (bench.total[node, lane] + period / 2) / period
            if not moving & pending:
                break
            if step >= FIRST_MARK and step & (step - 1) == 0:
                marked = step
                for node in range(size):
                    store(bench.mark, node, load(bench.state, node))
                    store(bench.total, node, add(0, 0))
        bench.cycling[block] = moving
        for lane in range(WIDTH):
            bench.looked_up[0, lane] = -(moving >> lane & 1) << 14  # negative whatever level is added
        for node in range(size):
            row = node * blocks + block
            store(
                bench.level,
                row,
                override(add(load(bench.state, node), load(bench.looked_up, 0)), load(bench.level, row)),
            )
    return work
