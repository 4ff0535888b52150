"""Gradient descent on weights, through the dynamics unrolled in time (MAGELLAN's method)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.vectors import WIDTH
from pyinfer.dynamics.weighted import SUM, TABLE, Weights
from pyinfer.heuristics.weighted.fit import ReadingArrays, Settings, levels_under
from pyinfer.heuristics.weighted.space import Lattice
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.jit import kernel
from pyinfer.runtime.run import Round, Run, Stage

Reals = NDArray[np.float32]
LEAK = 0.1  # of the gradient passes a clamp, or a variable stuck at its lowest level could never be raised
STEEPEST = 8.0  # feedback multiplies the gradient at every step
BETAS = 0.9, 0.999
MOST_EPOCH_WORK = 4e8  # a larger network gets fewer epochs, each of which has more updates
DAMPING = 0.1  # Adam's epsilon; a tiny one moves weights that the readings barely touch as far as any other
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Unrolled(NamedTuple):
    """One batch of WIDTH conditions."""

    start: NDArray[np.uint32]  # (nodes + 1,)
    source: NDArray[np.uint32]  # (edges,)
    span: Reals  # (nodes,)
    weight: Reals  # (edges,) signed
    bias: Reals  # (nodes,)
    held: Reals  # (nodes, WIDTH) negative where free
    level: Reals  # (steps + 1, nodes, WIDTH)
    drive: Reals  # (steps, nodes, WIDTH) the weighted sums
    pull: Reals  # (2, nodes, WIDTH) the loss's gradient by the levels of this step and of the one before
    push: Reals  # (WIDTH,) and by one node's drive
    weight_slope: Reals  # (edges, WIDTH)
    bias_slope: Reals  # (nodes, WIDTH)


@kernel
def forward(net: Unrolled, rounding: bool, settled: int) -> int:
    """Pass messages until nothing moves, then `settled` steps more. Returns the number of steps."""
    for step in range(len(net.drive)):
        moved = False
        for node in range(len(net.span)):
            drive, old, new, held = (
                net.drive[step, node],
                net.level[step, node],
                net.level[step + 1, node],
                net.held[node],
            )
            for i in range(WIDTH):
                drive[i] = net.bias[node]
            for edge in range(net.start[node], net.start[node + 1]):
                weight, message = net.weight[edge], net.level[step, net.source[edge]]
                for i in range(WIDTH):
                    drive[i] += weight * message[i]
            for i in range(WIDTH):
                goal = min(max(np.floor(drive[i] + HALF) if rounding else drive[i], ZERO), net.span[node])
                new[i] = min(max(goal if held[i] < 0 else held[i], old[i] - ONE), old[i] + ONE)
                moved |= abs(new[i] - old[i]) > np.float32(1e-3)
        settled -= not moved
        if settled < 0:
            return step + 1
    return len(net.drive)


@kernel
def backward(net: Unrolled, steps: int, leak: np.float32) -> None:
    """Carry `pull[steps % 2]` back to the slopes. Rounding is passed straight through."""
    push, steepest = net.push, np.float32(STEEPEST)
    for step in range(steps - 1, -1, -1):
        later, earlier = net.pull[1 - step % 2], net.pull[step % 2]
        for node in range(len(net.span)):
            for i in range(WIDTH):
                earlier[node, i] = 0
        for node in range(len(net.span)):
            drive, old, span = net.drive[step, node], net.level[step, node], net.span[node]
            for i in range(WIDTH):
                pull = min(max(later[node, i], -steepest), steepest) if net.held[node, i] < 0 else ZERO
                goal = min(max(drive[i], ZERO), span)
                limited = abs(goal - old[i]) > ONE  # it moved by one level, whatever the drive
                push[i] = ZERO if limited else pull if goal == drive[i] else pull * leak
                earlier[node, i] += pull if limited else ZERO
                net.bias_slope[node, i] += push[i]
            for edge in range(net.start[node], net.start[node + 1]):
                source, weight = net.source[edge], net.weight[edge]
                for i in range(WIDTH):
                    net.weight_slope[edge, i] += push[i] * net.level[step, source, i]
                for i in range(WIDTH):
                    earlier[source, i] += push[i] * weight


class Descent:
    """Parameters are the weights, with regulators read in their target's range, and then the biases in levels."""

    def __init__(self, space: Lattice, readings: ReadingArrays, plain: Weights, settings: Settings) -> None:
        self.space, self.readings, self.settings = space, readings, settings
        self.size, self.edges = size, edges = space.relevant, int(space.start[space.relevant])
        self.frozen = np.array([space.frozen[i] for i in space.order[:size]])
        self.plain = plain._replace(
            form=np.concatenate([np.where(self.frozen, TABLE, SUM).astype(np.int16), plain.form[size:]])
        )
        scale = 2.0 ** space.shift[:size]
        self.unit = np.concatenate([np.maximum(space.unit[:edges], 1e-9), scale])
        self.to_drive = np.concatenate(
            [(space.sign * space.unit / 2.0 ** space.shift[space.owner])[:edges], np.ones(size)]
        )
        reach = 4.0 * space.span[:size]
        self.least = np.concatenate([np.zeros(edges), -reach])
        self.most = np.concatenate([space.heaviest[:edges] / self.unit[:edges], np.minimum(reach, 15_000 / scale)])
        self.least = np.maximum(self.least, -self.most)
        self.first = np.concatenate([plain.weight[:edges], plain.bias[:size]]) / self.unit
        shapes = [edges, size, (size, WIDTH), (settings.steps + 1, size, WIDTH), (settings.steps, size, WIDTH)]
        shapes += [(2, size, WIDTH), WIDTH, (edges, WIDTH), (size, WIDTH)]
        wiring = space.wiring
        span = space.span[:size].astype(np.float32)
        self.net = Unrolled(wiring.start, wiring.source, span, *(np.zeros(shape, np.float32) for shape in shapes))
        self.epoch_work = (edges + 4 * size) * -(-readings.held.shape[1] // WIDTH) * settings.steps * 20 + 500_000

    def rules(self, values: NDArray[np.float64]) -> Weights:
        whole, plain = np.rint(values * self.unit).astype(np.int16), self.plain
        weight = np.concatenate([whole[: self.edges], plain.weight[self.edges :]])
        return Weights(weight, np.concatenate([whole[self.edges :], plain.bias[self.size :]]), plain.form)

    def slope(
        self, values: NDArray[np.float64], held: NDArray[np.int16], lanes: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """The gradient of half the squared error over at most WIDTH conditions."""
        net, readings = self.net, self.readings
        net.weight[:], net.bias[:] = np.split(values * self.to_drive, [self.edges])
        net.held[:] = held[:, np.resize(lanes, WIDTH)]
        steps = forward(net, self.settings.rounding, 8)
        place = np.full(held.shape[1], -1)
        place[lanes] = np.arange(len(lanes))
        rows = place[readings.lane] >= 0
        at = readings.node[rows], place[readings.lane[rows]]
        for array in (net.pull, net.weight_slope, net.bias_slope):
            array.fill(0)
        np.add.at(net.pull[steps % 2], at, net.level[steps][at] - (readings.level - readings.low)[rows])
        backward(net, steps, np.float32(LEAK))
        slope: NDArray[np.float64] = np.concatenate([net.weight_slope.sum(1), net.bias_slope.sum(1)]) * self.to_drive
        return slope

    def advance(self, state: Arrays, stage: Stage) -> Round:
        """One epoch of AdamW. The best epoch is chosen by the true dynamics of the weights as they will be written."""
        values, mean, square, updates = state["values"], state["mean"], state["square"], int(state["updates"])
        levels = levels_under(self.space.wiring, self.rules(values), self.readings.held)
        quality = self.readings.quality(levels)
        if quality > tuple(state["quality"]):
            state = state | {"best": values, "quality": np.array(quality)}
        # No gradient passes a given formula: its variable is held where the true dynamics put it.
        held = np.where(self.frozen[:, None], levels, self.readings.held)
        rate = self.settings.rate * min(1, 0.1 + 20 * stage.fraction) * (1.05 - stage.fraction)
        rng = stage.rng()
        for lanes in np.array_split(rng.permutation(held.shape[1]), -(-held.shape[1] // WIDTH)):
            if stage.stop:
                break
            shaken = values.copy()
            shaken[: self.edges] *= 1 + self.settings.noise * rng.uniform(-1, 1, self.edges)
            slope, updates = self.slope(shaken, held, lanes), updates + 1
            mean = BETAS[0] * mean + (1 - BETAS[0]) * slope
            square = BETAS[1] * square + (1 - BETAS[1]) * slope**2
            change = mean / (1 - BETAS[0] ** updates) / (np.sqrt(square / (1 - BETAS[1] ** updates)) + DAMPING)
            values = np.clip(
                values - rate * (change + self.settings.decay * (values - self.first)), self.least, self.most
            )
        state = state | {"values": values, "mean": mean, "square": square, "updates": np.array(updates)}
        return Round(state, self.epoch_work, 1, float(state["quality"][0]), finished=quality[1] == 1)


def descend(
    space: Lattice, readings: ReadingArrays, plain: Weights, settings: Settings, run: Run, epochs: int, share: float
) -> Weights:
    descent = Descent(space, readings, plain, settings)
    first, zeros = descent.first, np.zeros_like(descent.first)
    state = {"values": first, "best": first, "mean": zeros, "square": zeros, "updates": np.array(0)}
    stage = run.stage("gradient", min(epochs * descent.epoch_work, epochs * MOST_EPOCH_WORK), share)
    return descent.rules(stage.search(state | {"quality": np.full(2, -np.inf)}, descent.advance)["best"])
