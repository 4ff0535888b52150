"""BioModelAnalyzer's synchronous dynamics for any target functions, many conditions at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.levels import Held
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.target import Op, conversion
from pyinfer.runtime.jit import kernel, subroutine

LANES = 64
FREE = -1  # in an array of held levels
MAX_STEPS = 1 << 15
NUMBER, VAR, ADD, SUB, MUL, DIV, MIN, MAX, CEIL, FLOOR, ABS = map(int, Op)
Levels = NDArray[np.int8]  # (conditions, variables)


class Code(NamedTuple):
    """All target functions as programs of a stack machine."""

    start: NDArray[np.int64]  # (variables + 1,) variable n owns steps start[n]:start[n + 1]
    op: NDArray[np.int64]  # (steps,)
    source: NDArray[np.int64]  # (steps,) the variable that VAR reads
    factor: NDArray[np.float64]  # (steps,) VAR pushes (level - low) * factor + value
    value: NDArray[np.float64]  # (steps,)
    low: NDArray[np.int8]  # (variables,)
    high: NDArray[np.int8]


class Block(NamedTuple):
    """One block of conditions. Arrays are (variables, LANES) unless noted."""

    held: NDArray[np.int8]
    state: NDArray[np.int8]
    goal: NDArray[np.int8]
    mark: NDArray[np.int8]  # the state whose return ends a cycle
    total: NDArray[np.int32]  # levels summed since the mark
    period: NDArray[np.int32]  # (LANES,) 0 until a state recurs
    moved: NDArray[np.bool_]  # (variables,) in the last step
    moving: NDArray[np.int8]  # (LANES,)
    away: NDArray[np.int8]  # (LANES,) from the mark
    stack: NDArray[np.float64]  # (depth, LANES)


class Settled(NamedTuple):
    """Where each condition ends up."""

    means: NDArray[np.float64]  # (conditions, variables) over the fixed point or cycle
    period: NDArray[np.int32]  # (conditions,) 1 for a fixed point; 0 if no state recurred, and the means are estimates
    state: Levels  # one state of the attractor

    @property
    def levels(self) -> Levels:
        """The means, rounded half up."""
        return np.floor(self.means + 0.5).astype(np.int8)


def settle(model: MultilevelNetwork, conditions: Sequence[Held] | Levels, start: Levels | None = None) -> Settled:
    """Run each condition until a state recurs, from the lowest levels or from its row of `start`.

    A condition maps names to the levels they are held at, or is a row of `held_levels`.

    >>> from pyinfer.model.network import Edge
    >>> model = MultilevelNetwork.from_graph("AB", [Edge("A", "B", 1)], levels=3)
    >>> settle(model, [{}, {"A": 2}]).levels.tolist()
    [[0, 0], [2, 2]]
    """
    return LevelSimulator(model).run(
        conditions if isinstance(conditions, np.ndarray) else held_levels(model, conditions), start
    )


def held_levels(model: MultilevelNetwork, conditions: Sequence[Held]) -> Levels:
    """Conditions as an array, with FREE for each variable that is not perturbed."""
    held = np.full((len(conditions), len(model.variables)), FREE, np.int8)
    for row, condition in zip(held, conditions):
        for name, level in condition.items():
            variable = model.variable(name)
            row[model.index[name]] = variable.clamp(level)
    return held


class LevelSimulator:
    def __init__(self, model: MultilevelNetwork) -> None:
        self.model = model
        steps: list[tuple[float, ...]] = []
        start, height, depth = [0], 0, 1
        for owner, target in zip(model.variables, model.targets):
            for op, value in target.program:
                source = model.position[int(value)] if op == VAR else 0
                scale = conversion(model.variables[source].range, owner.range) if op == VAR else (0, value)
                steps.append((op, source, *scale))
                height += 1 if op <= VAR else -1 if op <= MAX else 0
                depth = max(depth, height)
            start.append(len(steps))
            height = 0
        op_, source_, factor, value_ = np.array(steps, np.float64).T.copy()
        low, high = np.array([variable.range for variable in model.variables], np.int8).T.copy()
        self.code = Code(np.array(start), op_.astype(np.int64), source_.astype(np.int64), factor, value_, low, high)
        self.depth = depth

    def run(self, held: Levels, start: Levels | None = None, steps: int = MAX_STEPS) -> Settled:
        """Stop each condition when a state recurs, or after `steps`."""
        count, size = held.shape
        start = np.broadcast_to(self.code.low, held.shape) if start is None else start
        found = Settled(np.empty((count, size)), np.empty(count, np.int32), np.empty((count, size), np.int8))
        blocks, flags = np.zeros((4, size, LANES), np.int8), np.zeros((2, LANES), np.int8)
        counts = np.zeros((size, LANES), np.int32), np.zeros(LANES, np.int32)
        lanes = Block(*blocks, *counts, np.zeros(size, np.bool_), *flags, np.zeros((self.depth, LANES)))  # type: ignore[call-arg]
        for first in range(0, count, LANES):
            rows = np.minimum(np.arange(first, first + LANES), count - 1)  # spare lanes repeat the last row
            lanes.held[:], lanes.state[:] = held[rows].T, start[rows].T
            window = _settle(self.code, lanes, steps)
            if window < 0:
                raise self.model.division_error(-window - 1)
            means = np.where(lanes.period == 1, lanes.state, lanes.total / np.where(lanes.period, lanes.period, window))
            found.means[rows], found.period[rows], found.state[rows] = means.T, lanes.period, lanes.state.T
        return found

    def step(self, held: Levels, states: Levels) -> Levels:
        return self.run(held, states, 1).state


@subroutine
def _aim(code: Code, lanes: Block, node: int) -> bool:
    """Set a variable's goal from the present state. False if it divides by zero where it is not held."""
    stack, top, zeros = lanes.stack, -1, 0
    for step in range(code.start[node], code.start[node + 1]):
        op, value = code.op[step], code.value[step]
        top += 1 if op <= VAR else -1 if op <= MAX else 0
        x = stack[top]
        if op == NUMBER:
            for i in range(LANES):
                x[i] = value
        elif op == VAR:
            level, low, factor = lanes.state[code.source[step]], code.low[code.source[step]], code.factor[step]
            for i in range(LANES):
                x[i] = (level[i] - low) * factor + value
        elif op > MAX:
            for i in range(LANES):
                x[i] = np.ceil(x[i]) if op == CEIL else np.floor(x[i]) if op == FLOOR else abs(x[i])
        elif op == DIV:
            y = stack[top + 1]
            for i in range(LANES):
                zeros += (y[i] == 0) & (lanes.held[node, i] == FREE)
                x[i] /= y[i]
        else:
            y = stack[top + 1]
            for i in range(LANES):
                a, b = x[i], y[i]
                x[i] = (
                    a + b
                    if op == ADD
                    else a - b
                    if op == SUB
                    else a * b
                    if op == MUL
                    else a
                    if (a < b) == (op == MIN)
                    else b
                )
    lowest, highest = float(code.low[node]), float(code.high[node])
    for i in range(LANES):
        level_ = stack[0, i] + 0.5
        level_ = highest if level_ > highest else level_ if level_ > lowest else lowest
        lanes.goal[node, i] = int(level_) if lanes.held[node, i] == FREE else lanes.held[node, i]
    return zeros == 0


@kernel
def _settle(code: Code, lanes: Block, steps: int) -> int:
    """Brent's cycle search in every lane. Returns the steps since the last mark, or -1 - n if n divides by zero."""
    size, marked, step = len(code.low), 0, 0
    period, moving, away = lanes.period, lanes.moving, lanes.away
    for i in range(LANES):
        period[i] = 0
    while step < steps:
        for node in range(size):
            stale = step == 0
            for at in range(code.start[node], code.start[node + 1]):
                stale |= (code.op[at] == VAR) & lanes.moved[code.source[at]]
            if stale and not _aim(code, lanes, node):
                return -1 - node
        if step & (step - 1) == 0:
            marked = step
            for node in range(size):
                for i in range(LANES):
                    lanes.mark[node, i] = lanes.state[node, i]
                    lanes.total[node, i] *= period[i] > 0
        step += 1
        for i in range(LANES):
            moving[i] = away[i] = 0
        for node in range(size):
            state, goal, mark, total, moved = (
                lanes.state[node],
                lanes.goal[node],
                lanes.mark[node],
                lanes.total[node],
                False,
            )
            for i in range(LANES):
                moved |= goal[i] != state[i]
                moving[i] |= goal[i] != state[i]
                state[i] += int(goal[i] > state[i]) - int(goal[i] < state[i])
            for i in range(LANES):
                away[i] |= state[i] != mark[i]
            for i in range(LANES):
                total[i] += state[i] * (period[i] == 0)
            lanes.moved[node] = moved
        unfinished = 0
        for i in range(LANES):
            if period[i] == 0:
                period[i] = 1 if not moving[i] else 0 if away[i] else step - marked
                unfinished += period[i] == 0
        if not unfinished:
            break
    return step - marked
