"""The best score for each number of changed rules. Each chain is allowed some number, and pays ever more for others."""

import math

import numpy as np
from numpy.typing import NDArray

from pyinfer.heuristics.genetic.annealing import Front
from pyinfer.heuristics.genetic.genome import SLOTS, tidy
from pyinfer.heuristics.genetic.offspring import Habitat
from pyinfer.heuristics.genetic.repair import LEAST_WORK, Repair, Task, front_in, round_of
from pyinfer.model.network import Network
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.run import Round, Stage

TRACING_WORK = 7e8  # at effort 1
MOST_SWEEPS, CHAIN_SWEEPS = 6000, 40  # in all, however much work is left; and of one chain
FEW, CONFINED = 6, 0.85  # up to so many changes, this share of the chains may change only a few nodes
Nodes = NDArray[np.bool_]


class Tracing:
    def __init__(self, repair: Repair, best: Network, ceiling: float, most: int | None) -> None:
        """With `most`, the work goes to that many changes or a few less."""
        self.repair, self.search, self.draft, self.unit = repair, repair.search, repair.draft, repair.unit
        self.best, self.ceiling, self.most = repair.codec.encode(best), ceiling, most

    def models(self, share: float) -> list[Network]:
        """Of ever more changes and higher scores."""
        repair = self.repair
        work = min(TRACING_WORK, max(LEAST_WORK, MOST_SWEEPS * self.search.sweep))
        stage = repair.run.stage("weighing changes", work, share)
        state = {key: repair.state[key] for key in (*Front._fields, "branching")}
        front = front_in(stage.search(state | {"lines": np.array([self.best, *repair.state["lines"]])}, self._round))
        return [repair.codec.decode(front.genomes[point]) for point in repair.corners(front)]

    def _round(self, state: Arrays, stage: Stage) -> Round:
        habitat, rng = self.repair.habitat(state), stage.rng()
        if stage.round == 0:
            scoring = self.search.cooling(1, 1, 0, 0, math.inf)[:1]
            tasks, work = [Task(habitat, genome, scoring) for genome in (self.draft, self.best)], 0
        else:
            tasks, work = (
                [self._task(habitat, front_in(state), rng) for _ in range(self.search.settings.offspring)],
                CHAIN_SWEEPS,
            )
        children, state = self.repair.raise_all(state, stage, tasks, work * self.search.sweep)
        return round_of(state, children, float(state["scores"].max()), not self.search.sweep)

    def _task(self, habitat: Habitat, front: Front, rng: np.random.Generator) -> Task:
        """A chain for one number of changes, whose temperature and costs suit what a change is worth there."""
        genomes = np.array([*front.genomes[self.repair.corners(front)], self.best])
        changed = (tidy(genomes) != self.draft).any(axis=-1)
        counts = changed.sum(axis=1)
        top = max(1, min(int(counts[-1]), len(front.scores) - 1))
        if self.most is None:  # few changes are the hardest to choose
            allowed = max(1, math.ceil(0.9 + top * rng.random() ** 2.3))
        else:
            allowed = max(1, min(self.most, top) + 1 - int(rng.geometric(0.7)))
        genome = genomes[np.abs(counts - allowed + 1.5 * rng.normal(size=len(genomes))).argmin()]
        if allowed <= FEW and rng.random() < CONFINED:
            # Two rules may pay only together, and be found only by a chain that has few others to try.
            appeal = ((changed / (1 + counts[:, None]) ** 1.5).sum(axis=0) + 1e-3) * (habitat.loci.facts[:, SLOTS] > 0)
            lots = np.argsort(-appeal / rng.exponential(size=len(appeal)))[: allowed + rng.integers(4)]
            free = np.isin(np.arange(len(appeal)), lots) & (appeal > 0)
            habitat, genome = self._confined(habitat, free), np.where(free[:, None], genome, self.draft)
        slope = self._slope(front, allowed)
        hot = max(0.6, 0.25 * slope * 2 ** rng.uniform(-0.7, 0.7))
        climates = self.search.cooling(hot, hot / 4, rng.choice([0, 0.7]), 0.01 * slope, self.ceiling)
        worth, rising = self.unit * slope, np.linspace(0.1, 1.2, len(climates)).tolist()
        climates = [c._replace(change_cost=0.15 * worth, grafting=0.3, target=math.inf) for c in climates]
        return Task(
            habitat,
            genome,
            [c._replace(allowed_changes=allowed, excess_cost=worth * x) for c, x in zip(climates, rising)],
        )

    def _slope(self, front: Front, point: int) -> float:
        """What a change earns around there, in rows. A score below 0 breaks a hard row."""
        scores = np.maximum.accumulate(np.maximum(front.scores, 0))
        low, high = max(0, min(point, len(scores)) - 2), min(len(scores) - 1, point + 2)
        return max(0.3, float(scores[high] - scores[low]) / max(1, high - low) / self.unit)

    def _confined(self, habitat: Habitat, free: Nodes) -> Habitat:
        assert habitat.donors is not None
        loci, donors = habitat.loci, np.where(free[:, None], habitat.donors, self.draft)
        habitat = habitat._replace(loci=loci._replace(lottery=loci.lottery[free[loci.lottery]]), donors=donors)
        return habitat.with_fact(SLOTS, loci.facts[:, SLOTS] * free)
