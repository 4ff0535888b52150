"""Many good models that differ: chains that are melted, refitted and left to wander among the good ones.

Which of the good models a chain prefers decides how well the ensemble predicts; see `prior`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.circuit import own_copy
from pyinfer.heuristics.genetic.annealing import TOLERANCE, Climate, anneal, new_chain
from pyinfer.heuristics.genetic.genome import Genome, tidy
from pyinfer.heuristics.genetic.mutation import new_bench
from pyinfer.heuristics.genetic.offspring import (
    CANDIDATE_WORK,
    SLICE_WORK,
    TASK_WORK,
    Habitat,
    Offspring,
    raise_offspring,
)
from pyinfer.heuristics.genetic.prior import NAT, RulePrior
from pyinfer.heuristics.genetic.search import GeneticSearch
from pyinfer.model.findings import Score
from pyinfer.model.network import Network
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.run import Round, Stage
from pyinfer.runtime.stopping import Stop

SWEEPS, MOST_WORK = 100, 6e7  # of one draw at effort 1: whichever is less
MELTING, COOLING, RESTING = 0.05, 0.6, 0.35  # their shares of it
COOLING_STEPS = 8
MELTED, COLD, COLDEST = 1.0, 0.1, 0.02  # temperatures, in rows
PLATEAU = 1e-4  # scales a climate down until no step gives up any score
SLACK = 0.25  # without a fit, a model may miss this much more than the best does, and one row
CHAINS = 8
PATIENCE = 6  # rounds in a row without a new model, after which there seems to be none


@dataclass(frozen=True)
class Sampling:
    """``--param`` settings."""

    regularisation: float = (
        2.0  # without a fit: the rows that a prior cost of 1 is worth, over the share of rows missed
    )

    def __post_init__(self) -> None:
        if not 0 <= self.regularisation < math.inf:
            raise InputError("regularisation must be 0 or more")


class Draw(NamedTuple):
    """One draw."""

    cooling: list[Climate]
    resting: Climate
    work: float


def _wander(habitat: Habitat, genome: Genome, climate: Climate, work: float, seed: int, stop: Stop) -> Offspring:
    """Where a walk ends, as opposed to the best that it met. It is not scored."""
    circuit = own_copy(habitat.circuit)
    worksheet, bench, chain = habitat.objective.worksheet(), new_bench(), new_chain(genome, new_rng(seed))
    climate, spent = climate._replace(target=math.inf).as_floats(), 0
    while spent < work and not stop:
        share = math.ceil(min(work - spent, SLICE_WORK))
        spent += max(share, anneal(habitat.loci, worksheet, circuit, chain, bench, climate, share, CANDIDATE_WORK))
    return Offspring(chain.genome, -math.inf, 0, spent, int(chain.counts[1]), circuit.feedback)


def draw(habitat: Habitat, genome: Genome, plan: Draw, seed: int, stop: Stop) -> Offspring:
    """The next model of a chain. One that does not cool back to a fit rests from where it started."""
    legs = [_wander(habitat, genome, plan.cooling[0], MELTING * plan.work, seed, stop)]
    legs.append(raise_offspring(habitat, legs[-1].genome, plan.cooling, COOLING * plan.work, seed + 1, stop))
    if legs[-1].score < plan.cooling[0].target < math.inf:
        legs[-1] = legs[-1]._replace(genome=genome)
    legs.append(_wander(habitat, legs[-1].genome, plan.resting, RESTING * plan.work, seed + 2, stop))
    legs.append(raise_offspring(habitat, legs[-1].genome, [plan.resting], 0, seed, stop))
    return legs[-1]._replace(work=sum(leg.work for leg in legs), evaluations=sum(leg.evaluations for leg in legs))


def least_score(best: Score, unit: float) -> float:
    """That a model of the ensemble may have."""
    return best.score - (TOLERANCE * unit if best.fits else SLACK * (best.max_score - best.score) + unit)


class Sampler:
    def __init__(
        self,
        search: GeneticSearch,
        best: Score,
        ceiling: float,
        admits: Callable[[Network], bool] | None,
        most_changes: int | None,
        trust: float,
    ) -> None:
        """If the `best` model fits, so does every one drawn. Otherwise they may trade score for the prior."""
        self.search, self.best, self.ceiling, self.admits = search, best, ceiling, admits
        self.most_changes = most_changes
        self.settings, missed = search.run.settings(Sampling()), best.max_score - best.score
        # The noisier the evidence, the less a row counts against the prior.
        noise = missed / (best.max_score or 1)
        self.worth = search.unit * (COLD if best.fits else max(COLDEST, self.settings.regularisation * noise))
        self.least = least_score(best, search.unit)
        self.prior = search.run.settings(RulePrior())
        self.habitat = self.prior.on(search.habitat, trust)

    def recognises(self, model: Network) -> bool:
        """Whether the objective, which may only estimate, takes this model for good enough."""
        climates = [self._climate(self.worth, self.worth)]
        return (
            raise_offspring(self.habitat, self.search.codec.encode(model), climates, 0, 0, Stop()).score >= self.least
        )

    def sample(self, best: Network, count: int, share: float) -> list[Network]:
        """Up to `count` models, all different from `best` and from each other."""
        search, genome = self.search, self.search.codec.encode(best)
        if not search.sweep:
            return []
        stage = search.run.stage("more models", 2 * MOST_WORK * (count + CHAINS), share)
        state = {"chains": np.repeat(genome[None], CHAINS, 0), "found": tidy(genome)[None], "idle": np.array(0)}
        state = stage.search(state | {"strength": np.array(1.0)}, partial(self._round, count=count + 1))
        return [search.codec.decode(genome) for genome in state["found"][1 : count + 1]]

    def _climate(self, temperature: float, worth: float, smoothing: float = 0.0) -> Climate:
        tolerance = TOLERANCE * self.search.unit
        return Climate(
            temperature=temperature,
            smoothing=smoothing,
            pool_cost=0.0,
            change_cost=worth * self.prior.draft_cost,
            literal_cost=worth / NAT,
            mutation=0.0,
            ceiling=self.ceiling + tolerance,
            target=self.least if self.best.fits else math.inf,
            tolerance=tolerance,
            allowed_changes=self.most_changes or 0,
            excess_cost=0.0 if self.most_changes is None else self.best.max_score,
        )

    def _plan(self, strength: float, work: float, rng: np.random.Generator) -> Draw:
        worth, cold = strength * self.worth, min(self.worth, COLD * self.search.unit)
        hot, scale = MELTED * self.search.unit * 2 ** rng.uniform(-1, 1), PLATEAU if self.best.fits else 1
        steps = zip(np.geomspace(hot, cold, COOLING_STEPS).tolist(), np.linspace(0.5, 0, COOLING_STEPS).tolist())
        cooling = [self._climate(temperature, worth, smoothing) for temperature, smoothing in steps]
        return Draw(cooling, self._climate(scale * cold, scale * worth), work)

    def _round(self, state: Arrays, stage: Stage, count: int) -> Round:
        search, rng, found = self.search, stage.rng(), state["found"]
        usual = search.run.effort * min(SWEEPS * search.sweep, MOST_WORK)
        # Under --time the pace is unknown at first, so the first round is short.
        work = min(
            usual / (10 if search.run.timed and not stage.round else 1),
            stage.remaining / max(count - len(found), CHAINS),
        )
        plans = [self._plan(float(state["strength"]), work, rng) for _ in range(CHAINS)]
        seeds = rng.integers(1 << 62, size=CHAINS).tolist()
        tasks = (repeat(self.habitat, CHAINS), state["chains"], plans, seeds, repeat(stage.stop))
        children = list(search.run.map(draw, *tasks))
        chains = np.array([c.genome if c.score >= self.least else old for c, old in zip(children, state["chains"])])
        known = {genome.tobytes() for genome in found}
        new = {genome.tobytes(): genome for genome in map(tidy, chains) if genome.tobytes() not in known}
        if self.admits:  # the user's constraints, which the chains cannot see
            new = {key: genome for key, genome in new.items() if self.admits(search.codec.decode(genome))}
        # Where the likely models are used up, or cost too much score, the prior gives way.
        strength = np.array(state["strength"] * (1 if 2 * len(new) >= CHAINS else 0.6))
        idle = np.array(0 if new else state["idle"] + 1)
        state = {"chains": chains, "found": np.array([*found, *new.values()]), "idle": idle, "strength": strength}
        spent, evaluations = sum(c.work + TASK_WORK for c in children), sum(c.evaluations for c in children)
        return Round(state, spent, evaluations, self.best.score, len(state["found"]) >= count or bool(idle >= PATIENCE))
