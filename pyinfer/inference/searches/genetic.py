"""The genetic search over rules, and the chains that sample more models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.encoding import WIDEST, Encoding, scopes
from pyinfer.asp.queries.fitting import find_fit
from pyinfer.asp.queries.optimum import Bounder
from pyinfer.asp.queries.shared import shared_by
from pyinfer.asp.refinement import Refiner
from pyinfer.heuristics.genetic.sampling import Sampler, Sampling, least_score
from pyinfer.heuristics.genetic.search import Genetics, GeneticSearch
from pyinfer.heuristics.objectives.total import objective_of
from pyinfer.inference.exact import BOUNDING, DIAGNOSING
from pyinfer.inference.exhausting import MOST_MODELS, Census, take_census
from pyinfer.inference.request import Solving
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.model.findings import Claim, Score
from pyinfer.model.listing import functions
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Finding, Optimum
from pyinfer.model.space import ModelSpace, RuleStudy
from pyinfer.runtime.errors import InputError, LimitError
from pyinfer.scoring.study import fits_candidate

SLOW_TO_GROUND = 100_000  # ground rules
CENSUS_WORK = 6e8
SAMPLING_SHARE = 0.8  # of the time left; the rest is for scoring the models again


class Search(BaseSearch[ModelSpace, Network]):
    settings, takes, simplifies = (Genetics(), Solving(), Sampling()), ("minimise", "constraints"), True

    @property
    def _constraints(self) -> str:
        return self.prover.constraints if self.prover else ""

    def _obeys(self, model: Network) -> bool:
        return obeys(model, self.study.space, self._constraints)

    @cached_property
    def _narrowed(self) -> tuple[RuleStudy, Network]:
        """The study with the edges that the user's constraints forbid and require, and a model that obeys them."""
        study = self.study
        if not (self.prover and self._constraints):
            return study, study.first_model
        with self.prover.engine("applying constraints", DIAGNOSING, bare := study.subset(())) as engine:
            if (model := find_fit(bare, engine).model) is None:
                raise InputError("no model was found that obeys the constraints, even without evidence; loosen them")
            shared = shared_by(Refiner(Encoding(bare, Scope(WIDEST)), engine), model, rules=False)
            either_way = _needed_by_either_sign(bare, engine, model)
        spaces = dict(study.space)
        impossible, required = (set(shared.impossible), set(shared.required)) if shared else (set(), set())
        for node, rules in study.space.items():
            kept = tuple(x for x in rules.literals if Edge(x[0], node, x[1]) not in impossible)
            needed = {name for name, sign in kept if Edge(name, node, sign) in required or (name, node) in either_way}
            spaces[node] = replace(rules, literals=kept, required=rules.required | needed)
        study = replace(study, space=study.space.changed(spaces))
        return study, study.first_model if self._obeys(study.first_model) else model

    def _search_of(self, everywhere: bool) -> GeneticSearch:
        study, first = self._narrowed
        return GeneticSearch(study.space, first, self.study.reference, objective_of(study, everywhere), self.run)

    @cached_property
    def _search(self) -> GeneticSearch:
        return self._search_of(everywhere=False)

    @cached_property
    def _census(self) -> Census | None:
        if self.request.method != "auto" or self._constraints or self.run.stop:
            return None
        with self.run.stage("trying every model", CENSUS_WORK, 0.4) as stage:
            return take_census(self.study, stage)

    def settle(self, finding: Finding) -> Finding:
        """With what going through all models proves, if they are few enough."""
        return self._with(finding, self._census.best()) if self._census else finding

    def _with(self, finding: Finding, found: Optimum) -> Finding:
        models = [*filter(None, [found.model]), *finding.models]
        best = sorted(models, key=lambda model: _rank(self.score(model)))[:1]
        ceiling = min(self._ceiling(finding), max(0.0, found.ceiling))
        return replace(finding, models=best, ceiling=ceiling, method="exact", settled=found.simplest and bool(best))

    def _is_best(self, finding: Finding) -> bool:
        return bool(finding.models) and self.score(finding.models[0]).reaches(self._ceiling(finding))

    def _start(self, finding: Finding) -> Network:
        """The best model so far or, if there are hard rows, one that meets them."""
        first = self._narrowed[1]
        if finding.models or not self.prover or not self.prover.hard_fit or not self.score(first).broken:
            return next(iter(finding.models), first)
        return self.prover.hard_fit

    def _bounded(self, finding: Finding) -> Finding:
        """With what the solver proves, if it can tell what each model loses."""
        if not self.prover or self.request.method != "auto" or self.run.stop:
            return finding
        with self.prover.engine("proving the best score", BOUNDING) as engine:
            small = math.prod(map(functions, self.study.space.values())) <= MOST_MODELS
            if not (bounder := Bounder(self.study)).applies(engine, loosely=small):
                return finding
            start = self._start(finding)
            known = self.admitted([self._search.glance(start, self._ceiling(finding), "second look")[0], start])
            return self._with(finding, bounder.improve(known[0], engine)) if known else finding

    def find(self, finding: Finding) -> Finding:
        if self._is_best(finding := self.settle(finding)) or self._is_best(finding := self._bounded(finding)):
            return finding
        start, share = self._start(finding), 0.93 if self.request.models == 1 else 0.465
        population = [*self._search.evolve(start, self._ceiling(finding), share), start]
        if not self._search.could_score and not self.run.stop:
            raise LimitError(
                "every candidate has too many attractors for the genetic search; set the free inputs in the rows or "
                "under [resting], or use --method exact"
            )
        if not (obeying := self.admitted(population)) and self.study.hard:
            return replace(finding, method="genetic")
        if not obeying:
            raise InputError(
                "no exact fit was found, and the genetic search honours only constraints that forbid or require "
                "edges; simplify them, or use --method exact with a higher --effort"
            )
        # Where the search cuts long runs short or guesses unknown values, the scorer picks the best.
        rivals = () if self.run.stop else obeying if self.study.horizons else obeying[: 3 * self.study.completed]
        best = min([*(rivals or obeying[:1]), *finding.models], key=lambda model: _rank(self.score(model)))
        return replace(finding, models=[best], method="genetic")

    def glance(self) -> Network | None:
        study = self.study
        if not self.prover or Encoding(study, next(scopes(study))).eager_size < SLOW_TO_GROUND:
            return None
        model, promising = self._search.glance(self._narrowed[1], study.ceiling)
        return model if promising and self.admitted([model]) and fits_candidate(model, study.rounded or study) else None

    def _ceiling(self, finding: Finding) -> float:
        return self.study.ceiling if finding.ceiling is None else min(finding.ceiling, self.study.ceiling)

    def simplify(self, finding: Finding, share: float) -> Network:
        return self._search.simplify(finding.models[0], self._ceiling(finding), share)

    def others(self, best: Network, first: Score, finding: Finding) -> Iterator[Network]:
        """Candidates for `more`."""
        study = self.study
        # The search leaves out nodes that no row can see. Here they must vary, or they would pass for certain.
        search = self._search if len(self._search.codec.wiring.nodes) == len(study.space) else self._search_of(True)
        sampler = Sampler(search, first, self._ceiling(finding), self._obeys if self._constraints else None)
        if not (study.completed and first.fits) or sampler.recognises(best):
            yield from sampler.sample(best, self.request.models - 1, SAMPLING_SHARE)
        # The solver's fits are much alike, so they only make up for those that sampling does not find.
        if self.prover and (first.fits or self._constraints) and not self.run.stop:
            yield from self.prover.more_fits(study.without(row.id for row in first.rows if not row.met), best)

    def more(self, finding: Finding) -> Finding:
        """If the best model fits, they all do."""
        first = self.score(best := finding.models[0])
        least = least_score(first, min(block.typical_weight for block in self.study.evidence))
        scored = {tuple(best.values()): (first, best)}
        for model in self.others(best, first, finding):
            if self.run.stop:
                break
            if (rules := tuple(model[node] for node in best)) not in scored:
                if (score := self.score(model)).fits >= first.fits and score.score >= least and not score.broken:
                    scored[rules] = score, model
                if len(scored) == self.request.models:
                    break
        models = [model for _, model in sorted(scored.values(), key=lambda pair: _rank(pair[0]))]
        claim = Claim("sampled", "the other models are good ones drawn at random, not all that exist")
        return replace(finding, models=models).telling(claim)

    def admitted(self, models: Sequence[Network]) -> Sequence[Network]:
        allowed = (m for m in models if all(rules.allows(m[node]) for node, rules in self.study.space.items()))
        return [m for m in allowed if self._obeys(m) and not (self.study.hard and self.score(m).broken)]


def _needed_by_either_sign(study: RuleStudy, engine: Engine, model: Network) -> set[tuple[str, str]]:
    """The regulators of both signs that no model lacks, each with its target. `model` is one of them."""
    if not (
        pairs := {(name, node) for name, node, sign in model.edges() if (name, -sign) in study.space[node].literals}
    ):
        return set()
    refiner = Refiner(Encoding(study, Scope(WIDEST)), engine)
    # Solving turns the atoms that always hold into facts, so they are looked up first.
    uses = {
        (atom.arguments[1].string, atom.arguments[0].string): x
        for atom, x in refiner.program.atoms(("uses", 2)).items()
    }
    return {
        pair for pair in sorted(pairs & uses.keys()) if refiner.solve(assume=[-uses[pair]]).answer == "unsatisfiable"
    }


def _rank(score: Score) -> tuple[bool, float]:
    return not score.fits, -round(score.score, 9)
