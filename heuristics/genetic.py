"""The genetic algorithm: crossover by node, bitstring mutation, local refinement of offspring, and elitism."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.circuit import Circuit
from pyinfer.heuristics.annealing import TOLERANCE, Climate, anneal, new_chain
from pyinfer.heuristics.genome import Codec, Genome, Loci
from pyinfer.heuristics.mutation import new_bench
from pyinfer.heuristics.objective import Objective
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.run import Round, Run, Stage, Stop

SEARCH_WORK = 5e9  # at effort 1, in rule applications
SLICE_WORK = 10_000_000  # between two looks at the clock
CANDIDATE_WORK = 5_000_000  # a candidate that needs more is discarded
COOLING_STEPS = 12
FIRST_REFINEMENT = 300  # steps per edge in the first generation


@dataclass(frozen=True)
class Genetics:
    """``--param`` settings. With refine=false, population=20 and offspring=100 this is the published algorithm."""

    population: int = 8  # the elite that survives a generation
    offspring: int = 4
    crossover: float = 0.5  # the share of offspring with two parents
    mutation: float = 0.01  # the chance that a digit of a bitstring flips
    refine: bool = True  # anneal each offspring
    hot: float = 3.0  # its first and last temperature, in rows
    cold: float = 0.1
    warm: float = 0.7
    smoothing: float = 0.5
    literal_cost: float = 0.02
    generations: int = 8

    def __post_init__(self) -> None:
        if min(self.population, self.offspring, self.generations, self.cold, self.hot, self.warm) <= 0:
            raise InputError("population, offspring, generations and temperatures must be positive")
        if not all(0 <= share <= 1 for share in (self.crossover, self.mutation, self.smoothing)):
            raise InputError("crossover, mutation and smoothing must lie between 0 and 1")


class Habitat(NamedTuple):
    """All that a task needs besides its genome."""

    loci: Loci
    circuit: Circuit
    objective: Objective


class Offspring(NamedTuple):
    genome: Genome
    score: float
    burden: int
    work: int
    evaluations: int


def raise_offspring(
    habitat: Habitat, genome: Genome, climates: Sequence[Climate], work: float, seed: int, stop: Stop
) -> Offspring:
    """Anneal a genome through the climates, with an equal share of the work in each, and return its best form."""
    circuit = habitat.circuit
    circuit = circuit._replace(span=circuit.span.copy(), code=circuit.code.copy(), decisions=circuit.decisions.copy())
    worksheet, bench, chain = habitat.objective.worksheet(), new_bench(), new_chain(genome, new_rng(seed))
    slices = max(1, math.ceil(work / len(climates) / SLICE_WORK))
    share, spent = int(work / len(climates) / slices), 0
    for climate in (c if part == 0 else c._replace(mutation=0.0) for c in climates for part in range(slices)):
        spent += anneal(habitat.loci, worksheet, circuit, chain, bench, climate, share, CANDIDATE_WORK)
        if stop or chain.record[0] >= climate.target:
            break
    return Offspring(chain.best, float(chain.record[0]), int(chain.counts[0]), spent, int(chain.counts[1]))


def cross(one: Genome, other: Genome, rng: np.random.Generator) -> Genome:
    """Each node takes its whole rule from either parent, so signs and mechanisms hold."""
    return np.where(rng.random((len(one), 1)) < 0.5, one, other)


class GeneticSearch:
    def __init__(
        self, space: ModelSpace, first: Network, draft: Network | None, objective: Objective, run: Run
    ) -> None:
        self.codec = Codec(space, first, draft, objective.wiring)
        self.habitat = Habitat(self.codec.loci, self.codec.circuit, objective)
        self.settings, self.run, self.unit = run.settings(Genetics()), run, objective.unit

    def evolve(
        self, ceiling: float, share: float = 1.0, work: float = SEARCH_WORK, name: str = "genetic search"
    ) -> list[Network]:
        """The last population, best first. The search ends early if it reaches the ceiling."""
        self._ceiling = ceiling
        state = self.run.stage(name, work, share).search(self._founders(self.codec.loci.first), self._generation)
        return [self.codec.decode(genome) for genome in state["genomes"]]

    def _founders(self, genome: Genome) -> Arrays:
        return {
            "genomes": genome[None],
            "scores": np.array([-math.inf]),
            "burdens": np.zeros(1, np.int64),
            "work": np.array(0.0),
        }

    def _climates(self, hot: float, mutation: float) -> list[Climate]:
        settings, unit = self.settings, self.unit
        tolerance, literal = TOLERANCE * unit, settings.literal_cost * unit
        steps = COOLING_STEPS if settings.refine else 1
        return [
            Climate(
                temperature=unit * hot * (settings.cold / hot) ** done,
                smoothing=settings.smoothing * (1 - done),
                pool_cost=literal,
                change_cost=literal,
                literal_cost=literal,
                mutation=mutation * (done == 0),
                ceiling=self._ceiling + tolerance,
                target=self._ceiling - tolerance,
                tolerance=tolerance,
            )
            for done in np.linspace(0, 1, steps).tolist()
        ]

    def _generation(self, state: Arrays, stage: Stage) -> Round:
        settings, rng, parents = self.settings, stage.rng(), state["genomes"]
        if stage.round == 0:
            return self._select(state, stage, [(parents[0], self._climates(1.0, 0.0)[:1])], 0.0)
        # Easy studies fit after a short refinement, so lengths grow until the budget allows only some more.
        nodes = len(parents[0])
        work = max(2 * float(state["work"]), FIRST_REFINEMENT * len(self.codec.loci.lottery) * nodes)
        left = max(1.0, round(settings.generations * (1 - stage.fraction)))
        work = min(work, stage.remaining / settings.offspring / left) * settings.refine
        litter = []
        for _ in range(settings.offspring):
            one, other = (parents[int(len(parents) * rng.random() ** 2)] for _ in range(2))
            crossed = rng.random() < settings.crossover
            hot = settings.warm if crossed else settings.hot
            litter.append((cross(one, other, rng) if crossed else one, self._climates(hot, settings.mutation)))
        return self._select(state, stage, litter, work)

    def _select(self, state: Arrays, stage: Stage, litter: list[tuple[Genome, list[Climate]]], work: float) -> Round:
        """Raise the litter, and keep the best of parents and offspring."""
        genomes, climates = zip(*litter)
        seeds = stage.rng().integers(1 << 62, size=len(litter)).tolist()
        children: list[Offspring] = []
        tasks = (repeat(self.habitat, len(litter)), genomes, climates, repeat(work), seeds, repeat(stage.stop))
        for child in self.run.map(raise_offspring, *tasks):
            children.append(child)
            if finished := child.score >= climates[0][0].target:
                break
        known = zip(state["genomes"], state["scores"].tolist(), state["burdens"].tolist())
        ranked = sorted([*known, *(child[:3] for child in children)], key=lambda c: (-round(c[1] / self.unit, 8), c[2]))
        elite = list({(round(score, 8), burden): (genome, score, burden) for genome, score, burden in ranked}.values())
        columns = map(np.array, zip(*elite[: self.settings.population]))
        state = dict(zip(("genomes", "scores", "burdens"), columns)) | {"work": np.array(work)}
        spent, evaluations = sum(c.work for c in children), sum(c.evaluations for c in children)
        return Round(state, spent, evaluations, elite[0][1], finished or len(self.codec.loci.lottery) == 0)
