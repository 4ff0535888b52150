"""The genetic algorithm: crossover by node, bitstring mutation, local refinement of offspring, and elitism."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat

import numpy as np

from pyinfer.heuristics.genetic.annealing import TOLERANCE, Climate
from pyinfer.heuristics.genetic.bitstring import MAX_BITSTRING_SLOTS
from pyinfer.heuristics.genetic.genome import Codec, Genome
from pyinfer.heuristics.genetic.offspring import TASK_WORK, Habitat, Offspring, raise_offspring
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, Objective
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import FEW_REGULATORS, ModelSpace
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.run import Round, Run, Stage
from pyinfer.runtime.stopping import tick

SEARCH_WORK, SIMPLIFYING_WORK, GLANCING_WORK = 3.6e9, 2e8, 1e8  # at effort 1
FIRST_REFINEMENT, LONGEST_REFINEMENT, SIMPLIFYING_SWEEPS = 30, 20_000, 100  # in sweeps
PRUNING_SWEEPS, SIMPLIFYING_ROUNDS = 20, 4
# The search ends after so many sweeps, and so many times the work that its last gain took.
# Measured numbers get less: unlike a fit, a lower error does not come all at once.
PATIENCE, BRIEF_PATIENCE = (50_000, 4), (1200, 2)
AFFORDABLE, TANGLED = 60, 1000  # work per node and candidate: always welcome, and too much to start from
REFINED_FLIPS = 4
COOLING_STEPS = 12


@dataclass(frozen=True)
class Genetics:
    """``--param`` settings. With refine=false, population=20 and offspring=100 this is the published algorithm."""

    population: int = 8  # the elite that survives a generation
    offspring: int = 8
    generations: int = 6  # the budget is spread over this many, once refinements have grown long enough
    crossover: float = 0.5  # the share of offspring with two parents
    mutation: float = 0.01  # the chance that a digit of a bitstring flips
    refine: bool = True  # anneal each offspring
    hot: float = 1.2  # the first temperature of a refinement, in rows
    warm: float = 0.8  # the same after a crossover
    cold: float = 0.13  # the last temperature
    smoothing: float = 0.5  # the share of the flat score at the first temperature
    literal_cost: float = 0.02  # in rows, of a literal, a changed rule and a pool edge

    def __post_init__(self) -> None:
        if min(self.population, self.offspring, self.generations, self.cold, self.hot, self.warm) <= 0:
            raise InputError("population, offspring, generations and temperatures must be positive")
        if not all(0 <= share <= 1 for share in (self.crossover, self.mutation, self.smoothing)):
            raise InputError("crossover, mutation and smoothing must lie between 0 and 1")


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
        # Before a refinement, a few flips in all are enough; the full rate would scramble every wide rule.
        digits = sum(1 << min(len(slots), MAX_BITSTRING_SLOTS) for slots in self.codec.slots)
        self._gentle_rate = REFINED_FLIPS / digits if self.settings.refine else 1.0
        self.branching = self.codec.circuit.feedback
        self.could_score = True  # whether `evolve` met a candidate within the limit of work
        # About the work of trying one change per edge.
        self.sweep = len(self.codec.loci.lottery) * (10 * len(objective.wiring.nodes) + 200)

    def evolve(self, start: Network, ceiling: float, share: float, noisy: bool = False) -> list[Network]:
        """The last population, best first. The search ends early if it reaches the ceiling."""
        stage = self.run.stage("genetic search", SEARCH_WORK, share)
        advance = partial(self._generation, ceiling=ceiling, patience=BRIEF_PATIENCE if noisy else PATIENCE)
        state = stage.search(self._founder(self.codec.encode(start)), advance)
        self.could_score, self.branching = bool(state["scores"][0] > TOO_COSTLY), state["branching"]
        return [self.codec.decode(genome) for genome in state["genomes"]]

    def glance(self, start: Network, ceiling: float, name: str = "first look") -> tuple[Network, bool]:
        """The best model of a very brief search, and whether it seems to reach the ceiling."""
        stage = self.run.stage(name, GLANCING_WORK, 0.05)
        state = stage.search(self._founder(self.codec.encode(start)), partial(self._glance, ceiling=ceiling))
        return self.codec.decode(state["genomes"][0]), state["scores"][0] >= ceiling - TOLERANCE * self.unit

    def _glance(self, state: Arrays, stage: Stage, ceiling: float) -> Round:
        settings, work = self.settings, GLANCING_WORK / 15 * 2**stage.round
        climates = self.cooling(settings.warm, settings.cold, settings.smoothing, settings.literal_cost, ceiling)
        return self._select(state, stage, [(state["genomes"][0], climates)], min(work, stage.remaining))

    def simplify(self, model: Network, ceiling: float, share: float, roaming: bool) -> Network:
        """A model that scores at least as well, after a brief search for fewer pool edges, changes and literals."""
        stage = self.run.stage("simplifying", SIMPLIFYING_WORK, share)
        state = stage.search(
            self._founder(self.codec.encode(model)), partial(self._simplification, ceiling=ceiling, roaming=roaming)
        )
        return self.codec.decode(state["genomes"][0])

    def cooling(self, hot: float, cold: float, smoothing: float, literal: float, ceiling: float) -> list[Climate]:
        """Arguments are in rows, but for the ceiling."""
        unit, tolerance = self.unit, TOLERANCE * self.unit
        return [
            Climate(
                temperature=unit * hot * (cold / hot) ** done,
                smoothing=smoothing * (1 - done),
                pool_cost=unit * literal,
                change_cost=unit * literal,
                literal_cost=unit * literal,
                mutation=0.0,
                ceiling=ceiling + tolerance,
                target=ceiling - tolerance,
                tolerance=tolerance,
            )
            for done in np.linspace(0, 1, COOLING_STEPS).tolist()
        ]

    def _generation(self, state: Arrays, stage: Stage, ceiling: float, patience: tuple[int, int]) -> Round:
        settings, rng, parents = self.settings, stage.rng(), state["genomes"]
        # Easy studies fit after a short refinement, so lengths grow until the budget allows only so many more.
        work = max(2 * float(state["work"]), FIRST_REFINEMENT * self.sweep)
        left = max(1, round(settings.generations * (1 - stage.fraction)))
        work = min(work, stage.remaining / settings.offspring / left, self.sweep * LONGEST_REFINEMENT)
        # Models with very many attractors are slow to score, and would leave a refinement too few steps.
        affordable = max(AFFORDABLE * len(parents[0]), work / (1 + len(self.codec.loci.lottery)) / 50)
        litter = []
        for _ in range(settings.offspring):
            one, other = (parents[int(len(parents) * rng.random() ** 2)] for _ in range(2))
            crossed = rng.random() < settings.crossover
            hot = settings.warm if crossed else settings.hot
            climates = self.cooling(hot, settings.cold, settings.smoothing, settings.literal_cost, ceiling)
            if stage.round == 0:  # only score the first model, so that nothing worse can replace it
                return self._select(state, stage, [(one, climates[:1])], 0.0)
            if stage.round == 1 and stage.spent > TANGLED * len(one) + TASK_WORK:
                one = other = self.codec.encode(self._untangled())
            climates = [climate._replace(affordable=affordable) for climate in climates]
            climates[0] = climates[0]._replace(mutation=min(settings.mutation, self._gentle_rate))
            litter.append((cross(one, other, rng) if crossed else one, climates if settings.refine else climates[:1]))
        result = self._select(state, stage, litter, work * settings.refine)
        # A small study needs only part of the default budget; under --time the user has offered all of it.
        gained = stage.spent + result.work if result.score > state["scores"][0] else float(state["gained"])
        enough = max(patience[0] * self.sweep * self.run.effort, patience[1] * gained)
        stalled = stage.spent + result.work > enough and not self.run.timed
        return result._replace(state=result.state | {"gained": np.array(gained)}, finished=result.finished or stalled)

    def _untangled(self) -> Network:
        """The first model without the edges that close its loops, as far as mechanisms allow: cheap to score.

        A rule that has no others takes some that it did not use.
        """
        rules, index = dict(self.codec.first), self.codec.wiring.index
        for node, place in index.items():
            tick()
            space = self.codec.space[node]
            for source in [name for name in rules[node].signs if index[name] >= place]:
                forms = (rules[node].substitute({source: Rule.always(value)}) for value in (0, 1))
                rules[node] = next(filter(space.allows, forms), rules[node])
            forward = tuple(x for x in space.literals if index[x[0]] < place and x not in space.pool)
            if forward and any(index[name] >= place for name in rules[node].signs):
                rules[node] = replace(space, literals=forward[:FEW_REGULATORS]).repair() or rules[node]
        return Network(rules)

    def _simplification(self, state: Arrays, stage: Stage, ceiling: float, roaming: bool) -> Round:
        """First take only steps that gain. If `roaming`, go on to search for other ways to the score."""
        litter = []
        for worth in (1e-5, 0.15, 0.15, 0.3) if stage.round else (1e-5,):  # of a literal, in rows
            climates = self.cooling(3 * worth, 0.2 * worth, 0.0, worth, ceiling)
            cost = worth * self.unit
            climates = [c._replace(pool_cost=12 * cost, change_cost=4 * cost, target=math.inf) for c in climates]
            greedy = [climates[0]._replace(temperature=-0.01 * worth * self.unit)]
            litter.append((state["genomes"][0], climates if stage.round else greedy))
        work = min((SIMPLIFYING_SWEEPS if stage.round else PRUNING_SWEEPS) * self.sweep, stage.remaining / len(litter))
        result = self._select(state, stage, litter, work)
        stalled = result.state["burdens"][0] == state["burdens"][0] if stage.round else not roaming
        return result._replace(finished=result.finished or stalled or stage.round == SIMPLIFYING_ROUNDS)

    def _select(self, state: Arrays, stage: Stage, litter: list[tuple[Genome, list[Climate]]], work: float) -> Round:
        """Raise the litter, and keep the best of parents and offspring."""
        genomes, climates = zip(*litter)
        seeds = stage.rng().integers(1 << 62, size=len(litter)).tolist()
        children: list[Offspring] = []
        finished = False
        habitat = self.habitat._replace(circuit=self.habitat.circuit._replace(feedback=state["branching"]))
        tasks = (repeat(habitat, len(litter)), genomes, climates, repeat(work), seeds, repeat(stage.stop))
        for child in self.run.map(raise_offspring, *tasks):
            children.append(child)
            if finished := child.score >= climates[0][0].target:
                break
        known = zip(state["genomes"], state["scores"].tolist(), state["burdens"].tolist())
        # Models that tie in score and burden are nearly always copies, and would crowd out the rest.
        ranks = {(-round(c[1] / self.unit, 8), c[2]): c for c in [*(child[:3] for child in children), *known]}
        elite = [ranks[rank] for rank in sorted(ranks)[: self.settings.population]]
        state = state | dict(zip(("genomes", "scores", "burdens"), map(np.array, zip(*elite))))
        state |= {"work": np.array(work), "branching": children[0].branching}
        spent = sum(child.work + TASK_WORK for child in children)
        evaluations = sum(child.evaluations for child in children)
        return Round(state, spent, evaluations, elite[0][1], finished or not self.sweep)

    def _founder(self, genome: Genome) -> Arrays:
        founder = {"genomes": genome[None], "scores": np.array([-math.inf]), "burdens": np.zeros(1, np.int64)}
        return founder | {"work": np.array(0.0), "gained": np.array(0.0), "branching": self.branching}
