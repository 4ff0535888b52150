"""The search from a draft for the best score, and the front of best scores by number of changes that it leaves.

Short chains from the draft end in different valleys, and how deep one is shows only after some more work. So each
founds a line that only its own offspring can replace, and ever fewer go on. They borrow single rules from each other.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pyinfer.heuristics.genetic.annealing import TOLERANCE, Climate, Front, Genomes, new_front
from pyinfer.heuristics.genetic.genome import Genome, tidy
from pyinfer.heuristics.genetic.offspring import TASK_WORK, Habitat, Offspring, raise_offspring
from pyinfer.heuristics.genetic.search import FIRST_REFINEMENT, GeneticSearch
from pyinfer.model.network import Network
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.run import Round, Stage

CLIMBING_WORK, LEAST_WORK = 1.1e9, 2e7  # at effort 1; however small the study
MOST_SWEEPS, FOUNDING_SWEEPS, REFINING_SWEEPS = 12_000, 110, 90  # in all, however much work is left; and of one chain
FOUNDING, HALVING = 0.5, 0.15  # shares of the work: that founds lines, and after which half of them end
FEWEST_LINES = 8
GRAFTING = 0.6
MOST_LINES = 64
MOST_POINTS, MOST_CELLS = 64, 2_000_000  # of the front: its numbers of changes, and the entries of its genomes
AFFORDABLE = 10  # work per node and candidate that is always welcome


class Task(NamedTuple):
    habitat: Habitat
    genome: Genome
    climates: Sequence[Climate]


def front_in(state: Arrays) -> Front:
    return Front(*(state[name] for name in Front._fields))


def round_of(state: Arrays, children: Sequence[Offspring], score: float, finished: bool) -> Round:
    spent = sum(child.work + TASK_WORK for child in children)
    return Round(state, spent, sum(child.evaluations for child in children), score, finished)


class Repair:
    def __init__(self, search: GeneticSearch) -> None:
        self.search, self.run, self.unit, self.codec = search, search.run, search.unit, search.codec
        self.draft = tidy(self.codec.loci.first)
        changeable = len(set(self.codec.loci.lottery.tolist()))
        self._blank = new_front(1 + min(changeable, MOST_POINTS, max(8, MOST_CELLS // self.draft.size)), self.draft)
        self.state: Arrays = {**self._blank._asdict(), "lines": self.draft[None][:0], "branching": search.branching}

    @property
    def _work(self) -> float:
        return min(CLIMBING_WORK, max(LEAST_WORK, MOST_SWEEPS * self.search.sweep))

    @property
    def suits_lines(self) -> bool:
        """Whether the effort pays for enough of them. If not, it is better spent on one population."""
        work = self.run.stage("repairing", self._work).affordable(per_second=8e7)
        line = FOUNDING_SWEEPS * self.search.sweep + TASK_WORK
        return self.search.settings.refine and self.search.sweep > 0 and FEWEST_LINES * line < FOUNDING * work

    def climb(self, start: Network, ceiling: float, share: float) -> list[Network]:
        """The best lines, best first. The search ends early if it reaches the ceiling."""
        stage, first = self.run.stage("repairing", self._work, share), self.codec.encode(start)
        state = self.state | {"lines": first[None], "ranks": np.array([[-math.inf, 0, 0]])}
        self.state = stage.search(state, partial(self._climb, first=first, ceiling=ceiling))
        return [self.codec.decode(genome) for genome in self.state["lines"][: self.search.settings.population]]

    def _climb(self, state: Arrays, stage: Stage, first: Genome, ceiling: float) -> Round:
        """A line's rank is its score, its burden and how often it was refined."""
        settings, lines, ranks = self.search.settings, list(state["lines"]), state["ranks"].tolist()
        litter = max(1, settings.offspring // 2)
        founding = stage.fraction < FOUNDING
        work = self.search.sweep * (FOUNDING_SWEEPS if founding else REFINING_SWEEPS)
        climates = self.search.cooling(
            (settings.hot + settings.warm) / 2 if founding else settings.warm, settings.cold, 0.0, 0.015, ceiling
        )
        cost, grafting = (0.2 * self.unit, 0.0) if founding else (0.05 * self.unit, GRAFTING)
        affordable = AFFORDABLE * len(self.draft)
        climates = [c._replace(change_cost=cost, grafting=grafting, affordable=affordable) for c in climates]
        if stage.round == 0:  # only score the start, so that nothing worse can replace it
            chosen, work, climates = [0], 0, climates[:1]
        elif founding:  # an easy study is done after a few short chains
            chosen, work = [], min(work, FIRST_REFINEMENT * self.search.sweep * 3 ** (stage.round - 1))
        else:
            living = max(litter, round(len(lines) * 0.5 ** ((stage.fraction - FOUNDING) / HALVING)))
            chosen = sorted(range(min(living, len(lines))), key=lambda line: ranks[line][2])[:litter]
        starts, habitat = [lines[line] for line in chosen] or [first] * litter, self.habitat(state)
        children, state = self.raise_all(state, stage, [Task(habitat, genome, climates) for genome in starts], work)
        for line, child in zip(chosen, children):
            lines[line], ranks[line] = child.genome, [child.score, child.burden, ranks[line][2] + 1]
        for child in () if chosen else children:
            lines, ranks = [*lines, child.genome], [*ranks, [child.score, child.burden, 1]]
        order = sorted(range(len(lines)), key=lambda n: (-round(ranks[n][0] / self.unit, 8), ranks[n][1]))[:MOST_LINES]
        state |= {"lines": np.array(lines)[order], "ranks": np.array(ranks, np.float64)[order]}
        best = ranks[order[0]][0]
        return round_of(state, children, best, best >= ceiling - TOLERANCE * self.unit)

    @property
    def ensemble(self) -> list[Network]:
        """The lines that score about as well as the best; they were found apart."""
        scores = self.state.get("ranks", np.zeros((0, 3)))[:, 0]
        good = scores >= scores.max(initial=0) - 0.1 * (scores.max(initial=0) - max(0, self.state["scores"][0]))
        return [self.codec.decode(genome) for genome in self.state["lines"][: len(scores)][good]]

    def corners(self, front: Front) -> list[int]:
        """The numbers of changes that score higher than any smaller."""
        before = np.maximum.accumulate([-math.inf, *front.scores[:-1]])
        return list(map(int, np.flatnonzero(front.scores > before + TOLERANCE * self.unit)))

    def habitat(self, state: Arrays) -> Habitat:
        habitat, front = self.search.habitat, front_in(state)
        donors: Genomes = np.array([self.draft, *state["lines"], *front.genomes[self.corners(front)]])
        circuit = habitat.circuit._replace(feedback=state["branching"])
        return habitat._replace(circuit=circuit, front=self._blank, donors=donors)

    def raise_all(self, state: Arrays, stage: Stage, tasks: list[Task], work: float) -> tuple[list[Offspring], Arrays]:
        """The offspring, and the state with the best of their fronts."""
        work, seeds = min(work, stage.remaining / len(tasks)), stage.rng().integers(1 << 62, size=len(tasks)).tolist()
        children = list(self.run.map(raise_offspring, *zip(*tasks), repeat(work), seeds, repeat(stage.stop)))
        fronts = [front_in(state), *(child.front for child in children if child.front)]
        ranks = [front.burdens for front in fronts], [-np.round(front.scores / self.unit, 8) for front in fronts]
        winners = np.lexsort(ranks, axis=0)[0]
        merged = Front(*(np.array([fronts[n][field][point] for point, n in enumerate(winners)]) for field in range(3)))
        return children, state | merged._asdict() | {"branching": children[0].branching}
