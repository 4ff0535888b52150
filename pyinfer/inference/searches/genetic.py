"""The genetic search over rules, and the chains that sample more models."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, takewhile

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.encoding import WIDEST, Encoding, scopes
from pyinfer.asp.queries.fitting import find_fit
from pyinfer.asp.queries.optimum import Bounder
from pyinfer.asp.queries.shared import shared_by
from pyinfer.asp.refinement import Refiner
from pyinfer.heuristics.genetic.prior import MOST_TRUST, RulePrior
from pyinfer.heuristics.genetic.repair import Repair
from pyinfer.heuristics.genetic.sampling import Sampler, Sampling, least_score
from pyinfer.heuristics.genetic.search import Genetics, GeneticSearch
from pyinfer.heuristics.genetic.tradeoff import Tracing
from pyinfer.heuristics.genetic.typical import typical
from pyinfer.heuristics.objectives.total import objective_of
from pyinfer.inference.curve import Candidate, corners, points_of
from pyinfer.inference.exact import BOUNDING, DIAGNOSING
from pyinfer.inference.exhausting import MOST_MODELS, Census, take_census
from pyinfer.inference.request import Solving
from pyinfer.inference.searches.search import BaseSearch, wants_typical
from pyinfer.model.findings import Claim, Score
from pyinfer.model.listing import functions
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Finding, Optimum
from pyinfer.model.space import ModelSpace, RuleStudy
from pyinfer.runtime.errors import InputError, LimitError
from pyinfer.runtime.stopping import Stopped
from pyinfer.scoring.study import fits_candidate

SLOW_TO_GROUND = 100_000  # ground rules
CLIMBING_SHARE = 0.6  # of the time for a search from a draft; the rest is for the curve
CENSUS_WORK = 6e8
SAMPLING_SHARE = 0.8  # of the time left; the rest is for scoring the models again


class Search(BaseSearch[ModelSpace, Network]):
    settings, takes, simplifies = (
        (Genetics(), Solving(), Sampling(), RulePrior()),
        ("minimise", "constraints", "max_changes"),
        True,
    )

    _trust = MOST_TRUST  # in the graph's edges, until the study has shown otherwise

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
            if (model := (fit := find_fit(bare, engine)).model) is None:
                if fit.answer == "undecided" and engine.stage.stop:
                    raise self.run.cut_short("a model was found that obeys the constraints")
                raise InputError("no model was found that obeys the constraints, even without evidence; loosen them")
            shared, either_way = None, set()
            with suppress(Stopped):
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
    def _repair(self) -> Repair:
        return Repair(self._search)

    @cached_property
    def _census(self) -> Census | None:
        if self.request.method == "genetic" or self._constraints or self.run.stop:
            return None
        with self.run.stage("trying every model", CENSUS_WORK, 0.4) as stage:
            return take_census(self.study, stage)

    def settle(self, finding: Finding[Network]) -> Finding[Network]:
        """With what going through all models proves, if they are few enough."""
        return self._with(finding, self._census.best()) if self._census else finding

    def _with(self, finding: Finding[Network], found: Optimum) -> Finding[Network]:
        models = [*filter(None, [found.model]), *finding.models]
        best = sorted(models, key=lambda model: _rank(self.score(model)))[:1]
        ceiling = min(self._ceiling(finding), max(0.0, found.ceiling))
        return replace(finding, models=best, ceiling=ceiling, method="exact", settled=found.simplest and bool(best))

    def _is_best(self, finding: Finding[Network]) -> bool:
        return bool(finding.models) and self.score(finding.models[0]).reaches(self._ceiling(finding))

    def _start(self, finding: Finding[Network]) -> Network:
        """The best model so far or, if there are hard rows, one that meets them."""
        first = self._narrowed[1]
        if finding.models or not self.prover or not self.prover.hard_fit or not self.score(first).broken:
            return next(iter(finding.models), first)
        return self.prover.hard_fit

    def _bounded(self, finding: Finding[Network]) -> Finding[Network]:
        """With what the solver proves, if it can tell what each model loses."""
        if not self.prover or self.request.method != "auto" or self.run.stop:
            return finding
        with suppress(Stopped), self.prover.engine("proving the best score", BOUNDING) as engine:
            if (bounder := Bounder(self.study)).applies(engine, loosely=self._is_small):
                start = self._start(finding)
                known = self.admitted([self._search.glance(start, self._ceiling(finding), "second look")[0], start])
                finding = self._with(finding, bounder.improve(known[0], engine)) if known else finding
        return finding

    def find(self, finding: Finding[Network]) -> Finding[Network]:
        if self._is_best(finding := self.settle(finding)) or self._is_best(finding := self._bounded(finding)):
            return finding
        start, share = self._start(finding), 0.93 if self.request.models == 1 else 0.465
        if self.study.reference is None:
            noisy = 2 * len(self.study.noisy) > len(self.study.rows) and not self.study.completed
            population = self._search.evolve(start, self._ceiling(finding), share, noisy)
        elif self._repair.suits_lines and not self.run.resumes("genetic search"):
            population = self._repair.climb(start, self._ceiling(finding), share * CLIMBING_SHARE)
            finding = replace(finding, peers=self._repair.ensemble)
        else:
            population = self._search.evolve(start, self._ceiling(finding), share * CLIMBING_SHARE)
        population.append(start)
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
        rivals = obeying[1:] if self.study.horizons else obeying[1 : 3 * self.study.completed]
        in_time = takewhile(lambda _: not self.run.stop, rivals)
        best = min(chain(obeying[:1], in_time, finding.models), key=lambda model: _rank(self.score(model)))
        return replace(finding, models=[best], method="genetic")

    def glance(self) -> Network | None:
        study = self.study
        if not self.prover or Encoding(study, next(scopes(study))).eager_size < SLOW_TO_GROUND:
            return None
        model, promising = self._search.glance(self._narrowed[1], study.ceiling)
        return model if promising and self.admitted([model]) and fits_candidate(model, study.rounded or study) else None

    def _ceiling(self, finding: Finding[Network]) -> float:
        return self.study.ceiling if finding.ceiling is None else min(finding.ceiling, self.study.ceiling)

    def simplify(self, finding: Finding[Network], share: float) -> Network:
        if wants_typical(self.study, self.request):
            model, self._trust = typical(self._search, finding.models[0], self._ceiling(finding), min(1.0, share))
            return model
        # Without a fit, `trace` seeks fewer changes.
        roaming = self.study.reference is not None and self.score(finding.models[0]).fits
        return self._search.simplify(
            finding.models[0], self._ceiling(finding), share * (1 if roaming else 0.2), roaming
        )

    def trace(self, finding: Finding[Network]) -> Finding[Network]:
        best, draft, most = finding.models[0], self.study.reference, self.request.max_changes
        assert draft is not None
        models, ceilings = self._along(finding)
        everything = [best, *self.admitted([self._narrowed[1], *models])]
        found = corners(Candidate(model, len(model.changed_from(draft)), self.score(model)) for model in everything)
        curve = points_of(found, {0: self.before.score, **ceilings, len(draft): self._ceiling(finding)})
        within = [point.model for point in curve if most is None or point.changes <= most]
        finding = replace(finding, models=within[-1:], curve=curve)
        if within or most is None:
            return finding
        demands = " and ".join(
            ["the hard rows"] * bool(self.study.hard) + ["the constraints"] * bool(self._constraints)
        )
        text = f"model with at most {most} changed rules meets {demands}; one with {curve[0].changes} does"
        if ceilings.get(most) == -math.inf:
            return finding.telling(Claim("proved", f"no {text}"), hard_rows="unsatisfiable", max_changes=most)
        return finding.telling(Claim("undecided", f"whether a {text}"), hard_rows="undecided")

    def _along(self, finding: Finding[Network]) -> tuple[list[Network], dict[int, float]]:
        """Good models with fewer changes than the best, and the ceilings that were proved for some numbers of them."""
        best, draft, most = finding.models[0], self.study.reference, self.request.max_changes
        assert draft is not None
        counts, ceiling = (
            range(len(self._narrowed[1].changed_from(draft)), len(best.changed_from(draft))),
            self._ceiling(finding),
        )
        optima = {count: self._census.best(count) for count in counts} if self._census else {}
        models = [optimum.model for optimum in optima.values() if optimum.model]
        if len(counts) > 1 and not self.run.stop and not (optima and all(o.simplest for o in optima.values())):
            repaired = None if most is None else most - counts.start
            models += Tracing(self._repair, best, ceiling, repaired).models(0.8 if self.request.models == 1 else 0.4)
            if self.prover and self.request.method != "genetic":
                optima |= self._proved_along(self.admitted(models), [k for k in counts if most in (None, k)])
                models += [optimum.model for optimum in optima.values() if optimum.model]
        return models, {count: optimum.ceiling for count, optimum in optima.items()}

    def _proved_along(self, models: Sequence[Network], counts: Sequence[int]) -> dict[int, Optimum]:
        draft, optima = self.study.reference, {}
        assert self.prover and draft
        with suppress(Stopped), self.prover.engine("proving the curve", BOUNDING) as engine:
            for count in counts:
                within = [model for model in models if len(model.changed_from(draft)) <= count]
                if not (bounder := Bounder(self.study, count)).applies(engine, loosely=self._is_small):
                    break
                if within:
                    optima[count] = bounder.improve(max(within, key=lambda model: self.score(model).score), engine)
        return optima

    @cached_property
    def _is_small(self) -> bool:
        return math.prod(map(functions, self.study.space.values())) <= MOST_MODELS

    def others(self, best: Network, first: Score, finding: Finding[Network]) -> Iterator[Network]:
        """Candidates for `more`."""
        study = self.study
        # The search leaves out nodes that no row can see. Here they must vary, or they would pass for certain.
        search = self._search if len(self._search.codec.wiring.nodes) == len(study.space) else self._search_of(True)
        most, draft = self.request.max_changes, study.reference
        most = None if most is None or draft is None else most - len(search.codec.first.changed_from(draft))
        sampler = Sampler(
            search, first, self._ceiling(finding), self._obeys if self._constraints else None, most, self._trust
        )
        if not (study.completed and first.fits) or sampler.recognises(best):
            yield from sampler.sample(best, self.request.models - 1, SAMPLING_SHARE)
        # The solver's fits are much alike, so they only make up for those that sampling does not find.
        if self.prover and (first.fits or self._constraints) and not self.run.stop:
            yield from self.prover.more_fits(study.without(row.id for row in first.rows if not row.met), best)

    def more(self, finding: Finding[Network]) -> Finding[Network]:
        """If the best model fits, they all do."""
        first = self.score(best := finding.models[0])
        least = least_score(first, min(block.typical_weight for block in self.study.evidence))
        most, draft = self.request.max_changes, self.study.reference
        scored = {tuple(best.values()): (first, best)}
        for model in self.others(best, first, finding):
            if self.run.stop:
                break
            if most is not None and draft is not None and len(model.changed_from(draft)) > most:
                continue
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
