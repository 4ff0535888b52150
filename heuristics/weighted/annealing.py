"""The discrete search for weighted rules.

Many models meet a specification equally well and disagree about everything else, and their mean predicts unseen
experiments better than any one of them. So chains first sample such models, and record what they predict for
experiments that were never done. The result is then annealed to meet the readings and to agree with that mean.
"""

import math
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.vectors import WIDTH
from pyinfer.dynamics.weighted import MAX, MIN, TABLE, Topology, Weights, aligned_rows, new_bench, simulate
from pyinfer.heuristics.weighted.fit import ReadingArrays, Settings, full_pass, levels_under
from pyinfer.heuristics.weighted.moves import Costs, Losses, Memory, wander
from pyinfer.heuristics.weighted.space import Lattice
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.run import Round, Run, Stage
from pyinfer.runtime.stopping import Stop

PASSES, AMPLE_WORK, MOST_WORK, MENDING_WORK = 30_000, 1.6e10, 2e11, 2e10
ROUNDS = 30
SHORTEST_ROUND, LONGEST_ROUND, SLICE = 1e7, 2e9, 1e8  # in work for one chain
WARM = 0.4  # the share of the sampling after which predictions are recorded
PROBES = 256
FINALISTS = 2
SPREAD_BONUS = 0.15  # kappa rewards predictions that vary; this is its gain near a kappa of 0.85
MISS_COST = 0.3  # for a wrong level, however near

# Trust in the readings and strictness of the costs, at even intervals of a stage. They are inverse temperatures.
Schedule = tuple[tuple[float, float], ...]
SAMPLING: Schedule = ((0.3, 1), (2, 1), (10, 1), (30, 1.5), (200, 6))
AGREEING: Schedule = ((20, 1.5), (300, 7))
MENDING: Schedule = ((100, 20), (500, 50))


class ChainJob(NamedTuple):
    """What all chains of one stage share."""

    wiring: Topology
    costs: Costs
    losses: Losses
    readings: ReadingArrays
    held: NDArray[np.int16]  # the conditions of the readings come first
    probes: NDArray[np.int16] | None = None  # conditions to predict after each round


class Walk(NamedTuple):
    rules: Weights
    batch: float
    energy: float
    quality: tuple[float, float]
    work: int
    moves: int
    predicted: NDArray[np.int16] | None


def walk(
    job: ChainJob, start: Weights, batch: float, heat: tuple[float, float], budget: float, seed: int, stop: Stop
) -> Walk:
    rules, move, saved = (Weights(*(array.copy() for array in start)) for _ in range(3))
    bench, rng, size = new_bench(job.held), new_rng(seed), len(job.held)
    memory = Memory(
        move=move,
        batch=saved,
        move_level=aligned_rows(len(bench.level)),
        batch_level=aligned_rows(len(bench.level)),
        batch_cycling=bench.cycling.copy(),
        touched=np.zeros(size, np.uint32),
        saved=np.zeros(size, np.bool_),
        dirty=np.zeros(size // 64 + 1, np.int64),
        restless=bench.cycling.copy(),
    )
    work, moves, energy = simulate(job.wiring, rules, bench), 0, math.inf
    budget += work
    while work < budget and not stop:
        allowed = math.ceil(min(SLICE, budget - work))
        tally = wander(
            job.wiring, job.costs, job.losses, rules, bench, memory, rng, float(heat[0]), float(heat[1]), batch, allowed
        )
        work, moves, batch = work + tally.work, moves + tally.moves, tally.batch
        energy = heat[0] * tally.loss + heat[1] * tally.cost
    predicted = None if job.probes is None or stop else levels_under(job.wiring, rules, job.probes)
    return Walk(rules, batch, energy, job.readings.quality(bench.level.reshape(size, -1)), work, moves, predicted)


class Chains:
    """Independent chains that follow one schedule. Their state holds each array of `Weights` with a row per chain."""

    def __init__(self, job: ChainJob, schedule: Schedule, work: float) -> None:
        self.job, self.schedule, self.work = job, schedule, work

    def run(self, starts: list[Weights], run: Run, name: str, share: float) -> Arrays:
        count, probes = len(starts), self.job.probes
        state = {field: np.array(arrays) for field, arrays in zip(Weights._fields, zip(*starts))}
        state |= {
            "batch": np.full(count, 8.0),
            "energy": np.full(count, math.inf),
            "quality": np.full((count, 2), -1.0),
        }
        state |= {"votes": np.zeros(() if probes is None else probes.shape, np.float32), "voters": np.array(0)}
        return run.stage(name, self.work, share).search(state, self.advance)

    def advance(self, state: Arrays, stage: Stage) -> Round:
        count, done = len(state["batch"]), stage.fraction
        budget = stage.remaining / max(1 - done, 1e-6) / ROUNDS / count
        if stage.run.timed:  # the pace is unknown at first, and rounds that are too short measure only their overhead
            budget = max(budget, SHORTEST_ROUND) if budget < math.inf else SHORTEST_ROUND
        budget = min(budget, LONGEST_ROUND)
        seeds = stage.rng().integers(1 << 62, size=count).tolist()
        knots = np.linspace(0, 1 - 2 / ROUNDS, len(self.schedule))
        heat = tuple(math.exp(np.interp(done, knots, column)) for column in np.log(self.schedule).T)
        shared = repeat(heat), repeat(budget), seeds, repeat(stage.stop)
        walks = list(stage.run.map(walk, repeat(self.job, count), rules_in(state), state["batch"].tolist(), *shared))
        state = state | {
            field: np.array(arrays) for field, arrays in zip(Weights._fields, zip(*(w.rules for w in walks)))
        }
        state |= {field: np.array([getattr(w, field) for w in walks]) for field in ("batch", "energy", "quality")}
        if done >= WARM and (votes := [w.predicted for w in walks if w.predicted is not None]):
            state |= {"votes": state["votes"] + np.sum(votes, 0), "voters": state["voters"] + len(votes)}
        return Round(state, sum(w.work for w in walks), sum(w.moves for w in walks), max(w.quality[0] for w in walks))


def rules_in(state: Arrays) -> list[Weights]:
    return [Weights(*arrays) for arrays in zip(*(state[field] for field in Weights._fields))]


def search(
    space: Lattice, readings: ReadingArrays, plain: Weights, start: Weights, settings: Settings, models: int, run: Run
) -> list[Weights]:
    """The consensus model first, and then the others if more `models` are wanted or the search was cut short."""
    costs, work = _costs(space, plain, settings), PASSES * full_pass(space, readings.held)
    if not len(costs.picks):
        return [plain]
    job = ChainJob(space.wiring, costs, _losses(space, readings, settings), readings, readings.held)
    if work > MOST_WORK:
        # Chains could not forget their start. So the gradient's model, or the draft, is changed as little as can be.
        start = plain if space.repairing else start
        job = job._replace(costs=costs._replace(centre=start))
        mending = Chains(job, MENDING, MENDING_WORK * max(1, models / FINALISTS))
        return _ranked(mending.run([start] * max(FINALISTS, models), run, "annealing", 0.9))[:models]
    work = max(work, min(len(readings.level) / 80, 1) ** 2 * AMPLE_WORK)  # many readings are hard even on a small graph
    probes = probe_conditions(space, readings.held, np.random.default_rng(run.seed))
    # Half begin with the plain model: it keeps the formulas of a draft, which the gradient's model has lost.
    chains = math.ceil(settings.chains * min(1, run.effort) ** 0.5)  # with little effort, fewer chains go further
    starts = [start if k % 2 else plain for k in range(max(chains, models))]
    sampling = Chains(job._replace(probes=probes), SAMPLING, work * len(starts) / chains)
    sampled = sampling.run(starts, run, "sampling", 0.7)
    samples = _ranked(sampled)
    if run.stop or not sampled["voters"]:
        return samples
    losses = _losses(space, readings, settings, sampled["votes"] / sampled["voters"])
    job = job._replace(held=np.hstack([readings.held, probes]), losses=losses)
    energy = [walk(job, rules, 1.0, AGREEING[0], 1, 0, Stop()).energy for rules in samples]
    finalists = [samples[k] for k in np.argsort(energy, kind="stable")[:FINALISTS]]
    best = _ranked(Chains(job, AGREEING, work / 2).run(finalists, run, "agreeing", 0.95))[0]
    return [best, *samples] if models > 1 or run.interrupted else [best]


def _ranked(state: Arrays) -> list[Weights]:
    found = rules_in(state)
    return [found[k] for k in np.argsort(state["energy"], kind="stable")]


def probe_conditions(space: Lattice, held: NDArray[np.int16], rng: np.random.Generator) -> NDArray[np.int16]:
    """Experiments like those done: one of them with a perturbation dropped, borrowed or new, or a blend of two."""
    size, count = held.shape
    probes = held[:, rng.integers(count, size=PROBES)]
    for probe, other, kind in zip(probes.T, held.T[rng.integers(count, size=PROBES)], rng.random(PROBES)):
        unlike = np.flatnonzero(probe != other)
        swapped = unlike[rng.random(len(unlike)) < (0.5 if kind < 0.4 else 1 / max(len(unlike), 1))]
        probe[swapped] = other[swapped]
        if kind > 0.6 or not len(swapped):
            node = rng.integers(size)
            probe[node] = space.span[node] * (rng.random() < 0.3)
    return probes


def _costs(space: Lattice, plain: Weights, settings: Settings) -> Costs:
    free = ~np.array([space.frozen[i] for i in space.order])
    form = np.zeros((len(free), 4))
    form[:, [MAX, MIN]] = settings.form_cost if settings.min_max else math.inf
    form[space.wiring.table_start >= 0, :TABLE] += settings.change_cost
    form[~free, :TABLE] = math.inf
    chances = ((np.diff(space.start) + 1) * free)[: space.relevant]
    return Costs(
        centre=plain,
        heaviest=space.heaviest,
        weight=settings.weight_cost / np.maximum(space.unit, 1e-9),
        bias=settings.bias_cost * 2 / np.maximum(space.span << space.shift, 1),
        form=form,
        prune=float(settings.prune_cost),
        picks=np.repeat(np.arange(space.relevant, dtype=np.uint32), chances),
    )


def _losses(space: Lattice, readings: ReadingArrays, settings: Settings, mean: NDArray[Any] | None = None) -> Losses:
    """Squared error in units of the readings' variance. `mean` adds the probes, after the readings' conditions."""
    size, count = readings.held.shape
    levels, variance = np.arange(space.span.max() + 1), max(readings.level.var(), 0.2)

    def squares(low: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.float64]:
        level = low[:, None] + levels
        loss: NDArray[np.float64] = (level - wanted[:, None]) ** 2 - SPREAD_BONUS * (level - readings.level.mean()) ** 2
        return loss / variance

    node, lane = readings.node, readings.lane
    table = squares(readings.low, readings.level) + MISS_COST * (levels != (readings.level - readings.low)[:, None])
    if mean is not None:
        # Together the probes weigh `consensus` times as much as the readings, shared among nodes as those are.
        uses = np.bincount(node, minlength=size)
        nodes = np.repeat(np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), 1000)], PROBES)
        lanes = np.resize(np.arange(PROBES), len(nodes))
        guessed = squares(space.low[nodes], mean[nodes, lanes] + space.low[nodes])
        table = np.vstack([table, guessed * (settings.consensus * uses[nodes] / PROBES)[:, None]])
        node, lane, count = np.concatenate([node, nodes]), np.concatenate([lane, count + lanes]), count + PROBES
    blocks = -(-count // WIDTH)
    cells, slots = np.unique(node * blocks * WIDTH + lane, return_inverse=True)
    loss, slot, seen = (
        np.zeros((len(cells), len(levels))),
        np.zeros((size * blocks, WIDTH), np.uint32),
        np.zeros(size * blocks, np.int64),
    )
    np.add.at(loss, slots, table)
    slot.flat[cells] = np.arange(len(cells))
    np.bitwise_or.at(seen, cells // WIDTH, 1 << cells % WIDTH)
    cycle = settings.cycle_cost * readings.held.shape[1] / count
    return Losses(seen, slot, loss, float(cycle))
