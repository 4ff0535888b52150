"""The best score of a small study, proved by going through all its models.

A compiled objective gives each model a score that is not too low. The one scorer then looks at the highest, until
none is left that could beat the best so far.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pyinfer.heuristics.genetic.annealing import CHANGED_RULE, POOL_EDGE
from pyinfer.heuristics.genetic.exhaustion import score_all, summed
from pyinfer.heuristics.genetic.genome import Codec
from pyinfer.heuristics.objectives.total import hopeful_objective
from pyinfer.model.findings import ROUNDING
from pyinfer.model.listing import all_rules, functions
from pyinfer.model.network import Network
from pyinfer.model.results import Optimum
from pyinfer.model.rule import Rule
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import if_stopped
from pyinfer.scoring.study import score_candidate

MOST_MODELS = 4_000_000
SCORER_WORK = 200_000  # for one model and block, in the units of the genetic search


class Census:
    """Every model of a study, by its number."""

    def __init__(
        self, study: RuleStudy, rules: Mapping[str, Sequence[Rule]], hopes: NDArray[np.float64], stage: Stage
    ) -> None:
        self.study, self.rules, self.hopes, self.stage = study, rules, np.minimum(hopes, study.ceiling), stage
        first, draft = study.first_model, study.reference

        def burden(node: str, rule: Rule) -> int:
            pooled = len(study.space[node].pool.intersection(rule.literals))
            return pooled * POOL_EDGE + bool(draft and draft[node] != rule) * CHANGED_RULE + rule.size

        others = sum(burden(node, first[node]) for node in first if node not in rules)
        self.burdens = others + summed([[burden(node, rule) for rule in own] for node, own in rules.items()])
        self.changes = self.burdens % POOL_EDGE // CHANGED_RULE
        self._tolerance = ROUNDING * study.stiffened().max_score
        self._scores: dict[int, float] = {}

    def model(self, number: int) -> Network:
        digits = np.unravel_index(number, [len(own) for own in self.rules.values()] or [1])
        chosen = {node: own[int(digit)] for (node, own), digit in zip(self.rules.items(), digits)}
        return Network({**self.study.first_model, **chosen})

    def best(self, most_changes: float = math.inf) -> Optimum:
        """Among the best, the first in the order of ties."""
        best, record = None, -math.inf
        for hope, numbers in self._levels(np.flatnonzero(self.changes <= most_changes)):
            if hope < record - self._tolerance:
                break
            for number in numbers:
                if best is not None and hope <= record + self._tolerance and self.burdens[number] >= self.burdens[best]:
                    break
                if number not in self._scores and (self.stage.fraction >= 1 or self.stage.stop):
                    ceiling = record if hope <= record + self._tolerance else hope + self._tolerance
                    return Optimum(None if best is None else self.model(best), ceiling)
                gain = self._score(number) - record
                tied = best is not None and gain >= -self._tolerance and self.burdens[number] < self.burdens[best]
                if gain > self._tolerance or tied:
                    best, record = number, self._score(number)
        return Optimum(None if best is None else self.model(best), record, simplest=True)

    def _levels(self, numbers: NDArray[np.int64]) -> Iterator[tuple[float, list[int]]]:
        """Those of about one hope, from the highest down, each lot in the order of ties."""
        while len(numbers):
            # The first few nearly always suffice, and sorting millions would take longer than scoring them.
            hopes = self.hopes[numbers]
            near = hopes >= np.partition(hopes, place := max(0, len(hopes) - 1000))[place] - self._tolerance
            top, numbers = numbers[near][np.argsort(-hopes[near], kind="stable")], numbers[~near]
            while len(top):
                level = self.hopes[top] >= self.hopes[top[0]] - self._tolerance
                yield (
                    float(self.hopes[top[0]]),
                    top[level][np.argsort(self.burdens[top[level]], kind="stable")].tolist(),
                )
                top = top[~level]

    def _score(self, number: int) -> float:
        if number not in self._scores:
            score = score_candidate(self.model(number), self.study)
            self._scores[number] = -math.inf if score.broken else score.score
            self.stage.spent += SCORER_WORK * len(self.study.evidence)
        return self._scores[number]


@if_stopped(None)
def take_census(study: RuleStudy, stage: Stage) -> Census | None:
    """None if the models are too many."""
    most = min(MOST_MODELS * max(1, stage.run.effort), stage.affordable(per_second=1e8) / 50)
    # Mechanisms may leave a node far fewer rules than it has functions, so the count is taken twice.
    if math.prod(min(4, functions(rules)) for rules in study.space.values()) > 1e6 * most:
        return None
    objective, blind = hopeful_objective(study)
    counts = [functions(study.space[node]) for node in objective.wiring.nodes]
    if math.inf in counts or math.prod(counts) > 1000 * most:
        return None
    rules = {node: own for node in objective.wiring.nodes if len(own := all_rules(study.space[node])) > 1}
    if math.prod(map(len, rules.values())) > (stage.affordable(per_second=1e8) / SCORER_WORK if blind else most):
        return None
    codec = Codec(study.space, study.first_model, study.reference, objective.wiring)
    hopes = (
        np.full(math.prod(map(len, rules.values())), math.inf) if blind else score_all(codec, objective, rules, stage)
    )
    return None if hopes is None else Census(study, rules, hopes, stage)
