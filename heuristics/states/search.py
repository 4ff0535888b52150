"""The schedule of the annealer, and a `StateTable` as its arrays."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.heuristics.states.annealing import PRICED, Filling, Sets, Wires, assess, sweep
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring.state_table import BLANK, Cells, StateTable

# Costs are in typical values.
HOT, WARM, COLD = 0.6, 0.3, 0.06
FIRST_PRICE, LAST_PRICE, MENDING_PRICE, MOST_PRICE = (
    0.6,
    1.0,
    5.0,
    1e6,
)  # the least that a value is priced at, and the most
RISE, RELIEF, MENDING_RISE = 1.03, 0.99, 1.15  # of the price at a node that gives up a value, and at the others
CHANGE_COST = 0.05
STEPS, MENDING_STEPS = 500, 200
SLICE_WORK = 5e6  # between two looks at the clock


class Annealed(NamedTuple):
    cells: Cells
    cost: float  # infinite if some nodes still break their pairs or lists
    work: float


def typical_stake(table: StateTable) -> float:
    stakes = [float(stake) for own in table.stakes for stake in own.values() if stake]
    return math.fsum(stakes) / len(stakes) if stakes else 1.0


def _sets(bits: NDArray[np.bool_]) -> Sets:
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view("<i8").astype(np.int64)


def _bits(sets: Sets, states: int) -> NDArray[np.int8]:
    return np.unpackbits(sets.astype("<i8").view(np.uint8), axis=1, count=states, bitorder="little").astype(np.int8)


class Board(NamedTuple):
    wires: Wires
    leaves: NDArray[np.bool_]
    first: Cells  # the values seen and the clamps


def board_of(table: StateTable) -> Board:
    index, leaves, unit = table.index, table.leaves[:, None], typical_stake(table)
    targets = [[n] for n in range(len(index))]
    for node, names in table.space.regulators().items():
        for name in set(names) - {node}:
            targets[index[name]].append(index[node])
    spans: list[tuple[int, ...]] = []
    sources: list[tuple[int, int]] = []
    options: list[tuple[int, int, int]] = []
    decisions: list[tuple[int, int, int]] = []
    first_target = 0
    for (node, rules), own in zip(table.space.items(), targets):
        signs = rules.signs
        edges = len(sources), len(sources) + list(signs.values()).count(0), len(sources) + len(signs)
        sources += ((index[name], min(sign, 0)) for name, sign in sorted(signs.items(), key=lambda x: x[1] != 0))
        listed = table.listed.get(node) or ([table.drafted[node]] if node in table.drafted else [])
        for rule in listed:
            diagram = rule.function.diagram
            options.append((len(decisions), len(decisions) + len(diagram), -1 if diagram else rule.constant or 0))
            decisions += ((index[rule.names[variable]], low, high) for variable, low, high in diagram)
        flags = sum(1 << value for value in rules.constants), node in table.listed
        spans.append((*edges, len(options) - len(listed), len(options), first_target, first_target + len(own), *flags))
        first_target += len(own)
    worth = np.zeros(table.values.shape)
    for s, stakes in enumerate(table.stakes):
        worth[list(stakes), s] = [PRICED if stake is None else stake / unit for stake in stakes.values()]
    free = table.clamps == BLANK
    movable = ~leaves & free & (worth != PRICED)
    wires = Wires(
        np.array(spans, np.int32),
        np.array(sources, np.int32).reshape(-1, 2),
        np.array(options, np.int32).reshape(-1, 3),
        np.array(decisions, np.int32).reshape(-1, 3),
        np.array([target for own in targets for target in own], np.int32),
        _sets(free & (~leaves | (table.values != BLANK))),
        np.where(leaves, worth, PRICED),
        np.where(table.values == 1, -worth, worth) * movable,
        np.ascontiguousarray(np.argwhere(movable), np.int32),
        CHANGE_COST,
    )
    return Board(wires, table.leaves, np.where(free, table.values, table.clamps))


def anneal(board: Board, start: Cells | None, work: float, seed: int, stop: Stop) -> Annealed:
    """From the values seen or, more gently, from an earlier filling. Cooling is followed by mending."""
    wires, (nodes, states) = board.wires, board.first.shape
    cells = board.first if start is None else np.where(board.leaves[:, None] | (start == BLANK), board.first, start)
    on = _sets(cells == 1)
    depth = 2 + int(np.diff(wires.options[:, :2]).max(initial=0))
    filling = Filling(
        on,
        kept=on.copy(),
        price=np.full(nodes, FIRST_PRICE),
        cost=np.zeros(nodes),
        broken=np.zeros(nodes, np.bool_),
        touched=np.zeros(nodes, np.int32),
        new=np.zeros(nodes),
        sets=np.zeros((2, on.shape[1]), np.int64),
        vertices=np.zeros(depth, np.int64),
        rng=new_rng(seed),
    )
    hot, spent, pace = HOT if start is None else WARM, 0.0, math.inf
    steps = int(np.clip(work / (20 * len(wires.targets) + 1), STEPS / 5, STEPS))
    best, least = None, math.inf
    for step in range(steps + MENDING_STEPS):
        total = assess(wires, filling)
        if total < least and not filling.broken.any():
            best, least = _cells(board, filling, states), total
        if stop or least == 0 or (step >= steps and best is not None and not filling.broken.any()):
            break
        cooled, rise = min(1, step / steps), RISE ** (STEPS / steps) if step < steps else MENDING_RISE
        floor = FIRST_PRICE * (LAST_PRICE / FIRST_PRICE) ** cooled * MENDING_RISE ** max(0, step - steps)
        prices = filling.price * np.where(filling.broken, rise, RELIEF)
        filling.price[:] = np.clip(prices, min(floor, MENDING_PRICE), MOST_PRICE)
        assess(wires, filling)
        temperature, spent = hot * (COLD / hot) ** cooled, spent + 8 * nodes + 1000
        until = spent + (step < steps) * (work * (step + 1) / steps - spent)
        while not stop:
            times = max(1, int(min(until - spent, SLICE_WORK) / pace))
            pace = max(1, sweep(wires, filling, temperature, times)) / times
            if (spent := spent + pace * times) >= until or not len(wires.movable):
                break
    assess(wires, filling)
    return Annealed(_cells(board, filling, states) if best is None else best, least, spent)


def _cells(board: Board, filling: Filling, states: int) -> Cells:
    given_up = board.leaves[:, None] & (_bits(filling.kept, states) == 0)
    return np.where(given_up, BLANK, _bits(filling.on, states)).astype(np.int8)
