"""Many good models that differ: chains that are melted, refitted and left to wander among the good ones.

Which of the good models a chain prefers decides how well the ensemble predicts. It leans to rules that keep
the draft, use the edges of the graph, are short and are nested canalising, as most published rules are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.circuit import Circuit
from pyinfer.heuristics.annealing import TOLERANCE, Climate, anneal, new_chain
from pyinfer.heuristics.genetic import (
    CANDIDATE_WORK,
    SLICE_WORK,
    TASK_WORK,
    GeneticSearch,
    Habitat,
    Offspring,
    raise_offspring,
)
from pyinfer.heuristics.genome import CANALISING, POOL, SLOTS, Genome
from pyinfer.heuristics.mutation import new_bench
from pyinfer.model.network import Network
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.run import Round, Stage, Stop

MODEL_WORK = 6e7  # the most that one draw may take at effort 1
CHAINS = 8
PATIENCE = 6  # rounds in a row without a new model, after which there seems to be none
STEPS = 8  # of cooling


@dataclass(frozen=True)
class Sampling:
    """``--param`` settings. The costs of a rule are natural logarithms of prior odds."""

    edge_reward: float = 4.0  # for each edge of the graph that it uses
    size_cost: float = 0.5  # for each literal
    draft_cost: float = 2.0  # for differing from the draft
    sampling_temperature: float = 0.1  # in rows, if a model fits; a cost of 1 is worth this much score
    regularisation: float = 0.3  # the same if none fits
    melt: float = 1.0
    sweeps: float = 30.0
    nested: float = 0.5
    slack: float = 0.1

    def __post_init__(self) -> None:
        if not min(self.sampling_temperature, self.regularisation) > 0:
            raise InputError("sampling_temperature and regularisation must be positive")


class Plan(NamedTuple):
    """One draw."""

    melting: Climate
    cooling: list[Climate]
    resting: Climate
    work: float
    nested: float


def _wander(habitat: Habitat, genome: Genome, climate: Climate, work: float, seed: int, stop: Stop) -> Offspring:
    """Where a walk ends, as opposed to the best that it met. It is not scored."""
    circuit = Circuit(*(array.copy() for array in habitat.circuit))
    worksheet, bench, chain = habitat.objective.worksheet(), new_bench(), new_chain(genome, new_rng(seed))
    spent = 0
    while spent < work and not stop:
        share = math.ceil(min(work - spent, SLICE_WORK))
        spent += max(share, anneal(habitat.loci, worksheet, circuit, chain, bench, climate, share, CANDIDATE_WORK))
    return Offspring(chain.genome, -math.inf, 0, spent, int(chain.counts[1]), circuit.feedback)


def draw(habitat: Habitat, genome: Genome, plan: Plan, seed: int, stop: Stop) -> Offspring:
    facts = habitat.loci.facts.copy()
    facts[:, CANALISING] = 1
    nested = habitat._replace(loci=habitat.loci._replace(facts=facts))
    legs = [_wander(habitat, genome, plan.melting, 0.05 * plan.work, seed, stop)]
    legs.append(raise_offspring(habitat, legs[-1].genome, plan.cooling, 0.6 * plan.work, seed + 1, stop))
    if legs[-1].score < plan.cooling[0].target and plan.cooling[0].target < math.inf:
        legs[-1] = legs[-1]._replace(genome=genome)
    legs.append(_wander(habitat, legs[-1].genome, plan.resting, 0.35 * (1 - plan.nested) * plan.work, seed + 2, stop))
    legs.append(_wander(nested, legs[-1].genome, plan.resting, 0.35 * plan.nested * plan.work, seed + 3, stop))
    legs.append(raise_offspring(habitat, legs[-1].genome, plan.cooling[-1:], 0, seed, stop))
    return legs[-1]._replace(work=sum(leg.work for leg in legs), evaluations=sum(leg.evaluations for leg in legs))


class Sampler:
    def __init__(self, search: GeneticSearch, score: float, ceiling: float, fits: bool) -> None:
        """`score` is that of the best model. If it `fits`, so does every model drawn."""
        self.search, self.score, self.ceiling, self.fits = search, score, ceiling, fits
        self.settings = search.run.settings(Sampling())
        # The annealer charges for the edges marked as pool. Marking the others, at a negative price, rewards them.
        facts = search.habitat.loci.facts.copy()
        facts[:, POOL] = ((1 << facts[:, SLOTS]) - 1) & ~facts[:, POOL]
        self.habitat = search.habitat._replace(loci=search.habitat.loci._replace(facts=facts))

    def sample(self, best: Network, count: int, share: float) -> list[Network]:
        """Up to `count` models, all different from `best` and from each other."""
        search, genome = self.search, self.search.codec.encode(best)
        if not search.sweep:
            return []
        stage = search.run.stage("more models", 2 * MODEL_WORK * (count + CHAINS), share)
        state = {"chains": np.repeat(genome[None], CHAINS, 0), "found": _tidy(genome)[None], "idle": np.array(0)}
        state = stage.search(state | {"strength": np.array(1.0)}, partial(self._round, count=count + 1))
        return [search.codec.decode(genome) for genome in state["found"][1 : count + 1]]

    def _plan(self, strength: float, work: float, rng: np.random.Generator) -> Plan:
        settings, unit = self.settings, self.search.unit
        worth = unit * (settings.sampling_temperature if self.fits else settings.regularisation)
        resting = Climate(
            temperature=worth if self.fits else 0.1 * unit,
            smoothing=0.0,
            pool_cost=-strength * worth * settings.edge_reward,
            change_cost=strength * worth * settings.draft_cost,
            literal_cost=strength * worth * settings.size_cost,
            mutation=0.0,
            ceiling=self.ceiling + TOLERANCE * unit,
            target=math.inf,
            tolerance=TOLERANCE * unit,
        )
        hot = max(unit * settings.melt * 2 ** rng.uniform(-1, 1), resting.temperature)
        target = self.score - resting.tolerance if self.fits else math.inf
        cooling = [
            resting._replace(temperature=temperature, smoothing=smoothing, target=target)
            for temperature, smoothing in zip(
                np.geomspace(hot, resting.temperature, STEPS).tolist(), np.linspace(0.5, 0, STEPS).tolist()
            )
        ]
        if self.fits:
            resting = resting._replace(
                **{k: getattr(resting, k) * 1e-4 for k in ("temperature", "pool_cost", "change_cost", "literal_cost")}
            )
        return Plan(cooling[0]._replace(target=math.inf), cooling, resting, work, settings.nested * (strength == 1))

    def _round(self, state: Arrays, stage: Stage, count: int) -> Round:
        search, rng, found = self.search, stage.rng(), state["found"]
        usual = search.run.effort * min(self.settings.sweeps * search.sweep, MODEL_WORK)
        work = min(usual, stage.remaining / max(count - len(found), CHAINS))
        plans = [self._plan(float(state["strength"]), work, rng) for _ in range(CHAINS)]
        seeds = rng.integers(1 << 62, size=CHAINS).tolist()
        tasks = (repeat(self.habitat, CHAINS), state["chains"], plans, seeds, repeat(stage.stop))
        children = list(search.run.map(draw, *tasks))
        least = self.score - (TOLERANCE * search.unit if self.fits else self.settings.slack * self.ceiling)
        good = [child.score >= least for child in children]
        chains = np.array([c.genome if ok else old for c, ok, old in zip(children, good, state["chains"])])
        known = {genome.tobytes() for genome in found}
        new = {g.tobytes(): g for g in map(_tidy, chains) if g.tobytes() not in known}
        # Where the likely models are used up, the others must get their turn.
        strength = state["strength"] * (1 if 2 * len(new) >= CHAINS else 0.6)
        idle = np.array(0 if new else state["idle"] + 1)
        state = {"chains": chains, "found": np.array([*found, *new.values()]), "idle": idle, "strength": strength}
        spent, evaluations = sum(c.work + TASK_WORK for c in children), sum(c.evaluations for c in children)
        return Round(state, spent, evaluations, self.score, len(state["found"]) >= count or bool(idle >= PATIENCE))


def _tidy(genome: Genome) -> Genome:
    """Without what earlier rules left behind in the unused columns."""
    return np.where(np.arange(genome.shape[1]) <= np.maximum(genome[:, :1], 0), genome, 0)
