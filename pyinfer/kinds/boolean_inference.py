"""Inferring a Boolean model: exact first, and the genetic search where that fails."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from pyinfer.asp.core.constraints import obeys, read_constraints
from pyinfer.asp.queries.conflicts import diagnose
from pyinfer.asp.queries.fitting import Fit, find_fit
from pyinfer.asp.refinement import Refiner
from pyinfer.dynamics import attractors
from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.genetic.sampling import Sampling
from pyinfer.heuristics.genetic.search import Genetics, GeneticSearch
from pyinfer.heuristics.objectives.outcomes import OutcomeObjective
from pyinfer.heuristics.objectives.protocol import Objective
from pyinfer.kinds import Request
from pyinfer.kinds.boolean_exact import Solving, constrained_space, new_engine, noise_claims, prove_simplest
from pyinfer.model.network import Network
from pyinfer.model.results import Finding, Score
from pyinfer.model.study import Study
from pyinfer.runtime.errors import InputError, LimitError, listing, notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import score_network

# Work at effort 1, in about microseconds, and the share of the time left under --time.
EXACT_ALONE, EXACT_FIRST = (6e7, 0.95), (2.2e6, 0.2)
DIAGNOSING = (2e6, 0.15)  # kept short, as it uses one core; `explain` proves more
QUICK_PROOF, PROOF, PROOF_ON_REQUEST = (2.5e5, 0.03), (1e6, 0.1), (6e7, 0.95)
FIRST_CONFLICTS = 3


def infer(study: Study, request: Request, run: Run) -> Finding:
    if request.method not in ("auto", "exact", "genetic"):
        raise InputError(f"--method {request.method} does not apply to this evidence; use auto, exact or genetic")
    if request.priorities:
        raise InputError("--priorities goes with --method conflicts")
    if request.minimise == "changes" and study.draft is None:
        raise InputError("--minimise changes needs a draft; give one with --start")
    run.check_parameters(Genetics(), Solving(), Sampling())
    if study.draft and (broken := study.space.violations(study.draft)):
        notice(f"the draft was repaired, since {listing(broken)}")
    inference = _Inference(study, request, run)
    finding = inference.find()
    # Whatever an engine believes, no model leaves here that breaks a mechanism or a constraint.
    models = cast(Sequence[Network], finding.models)
    kept = [model for model in models if not study.space.violations(model) and inference._obeys(model)]
    noise = noise_claims(study) if finding.exact == "unsatisfiable" else []
    return replace(finding, models=kept, claims=(*noise, *finding.claims))


def objective_of(study: Study) -> Objective:
    regulators = study.space.regulators()
    if not study.evidence.states:
        return OutcomeObjective(study, wire(regulators, (row.node for row in study.evidence.experiments)))
    from pyinfer.heuristics.objectives.steady_states import StateObjective

    return StateObjective(study, wire(regulators))


class _Inference:
    def __init__(self, study: Study, request: Request, run: Run) -> None:
        self.study, self.request, self.run = study, request, run
        self.constraints = read_constraints(request.constraints, study.space)

    def find(self) -> Finding:
        study, method = self.study, self.request.method
        finding, fit = Finding((), "skipped", "genetic"), None
        self._score(study.first_model)  # loads the kernels, which should not eat a stage's share of --time
        if method != "genetic":
            with self.run.stage("exact search", *(EXACT_ALONE if method == "exact" else EXACT_FIRST)) as stage:
                # A draft comes with curated experiments, and those nearly always contradict each other somewhere.
                relax_first = 0.5 if study.draft and method == "auto" else 0.0
                fit = find_fit(study, new_engine(stage, self.constraints), relax_first)
            finding = Finding([fit.model] if fit.model else (), fit.answer, "exact")
            if fit.answer == "unsatisfiable":
                with self.run.stage("finding conflicts", *DIAGNOSING) as stage:
                    found = diagnose(study, fit, new_engine(stage, self.constraints), most=FIRST_CONFLICTS)
                finding, fit = replace(finding, conflicts=tuple(found.conflicts), ceiling=found.ceiling), None
        ceiling = study.max_score if finding.ceiling is None else finding.ceiling
        share = 1.0 if self.request.models == 1 else 0.5  # of --time, for the best model
        if not finding.models:
            if method == "exact":
                return replace(finding, models=[study.first_model]) if self.run.interrupted else finding
            finding = replace(finding, models=[self._evolve(ceiling, 0.93 * share)], method="genetic")
        model = cast(Network, finding.models[0])
        if self.run.settings(Solving()).simplify and (model != study.draft or self.request.minimise == "literals"):
            finding = self._simplify(finding, model, fit, ceiling, share)
        return finding if self.request.models == 1 or self.run.interrupted else self._diversify(finding, ceiling)

    @cached_property
    def _search(self) -> GeneticSearch:
        study, first = self.study, self.study.first_model
        if self.constraints:
            with self.run.stage("applying constraints", *DIAGNOSING) as stage:
                space, first = constrained_space(study, new_engine(stage, self.constraints))
            study = replace(study, space=space)
            first = study.first_model if self._obeys(study.first_model) else first
        return GeneticSearch(study.space, first, study.draft, objective_of(study), self.run)

    def _obeys(self, model: Network) -> bool:
        return obeys(model, self.study.space, self.constraints)

    def _score(self, model: Network) -> Score:
        return score_network(model, self.study, attractors)

    def _evolve(self, ceiling: float, share: float) -> Network:
        population = self._search.evolve(ceiling, share)
        if not self._search.could_score and not self.run.stop:
            raise LimitError(
                "every candidate has too many attractors for the genetic search; set the free inputs in the rows or "
                "under [resting], or use --method exact"
            )
        if (best := next(filter(self._obeys, population), None)) is None:
            raise InputError(
                "no exact fit was found, and the genetic search honours only constraints that forbid or require "
                "edges; simplify them, or use --method exact with a higher --effort"
            )
        return best

    def _simplify(self, finding: Finding, model: Network, fit: Fit | None, ceiling: float, share: float) -> Finding:
        """Spend a bounded effort on the order among ties, by proof and by search."""
        request, scored = self.request, self._score(model)
        if self.run.interrupted:
            return finding
        if scored.fits and request.method == "auto":
            # A small study is settled at once, and then the search need not even be compiled.
            proved = self._prove(finding, model, None, "minimising", QUICK_PROOF)
            if all(measure["proved"] for measure in proved.details["simplicity"].values()):
                return proved
        if request.method != "exact":
            simpler = self._search.simplify(model, ceiling, share * (0.5 if scored.fits else 1.0))
            # The search takes short cuts, and does not see a row of weight 0.
            again = self._score(simpler)
            if again.score > scored.score - 1e-9 and again.fits >= scored.fits and self._obeys(simpler):
                model, scored = simpler, again
        exactly = request.method == "exact"
        if scored.fits and (request.minimise or exactly or (self.study.draft and request.method == "auto")):
            budget = PROOF_ON_REQUEST if request.minimise else PROOF
            return self._prove(finding, model, fit.refiner if fit and exactly else None, "proving", budget)
        claims = ("Among fitting models, this one is not proved simplest; see --minimise",) * scored.fits
        return replace(finding, models=[model], claims=claims)

    def _prove(
        self, finding: Finding, model: Network, narrow: Refiner | None, name: str, budget: tuple[float, float]
    ) -> Finding:
        with self.run.stage(name, *budget) as stage:
            engine = new_engine(stage, self.constraints)
            model, claims, details = prove_simplest(self.study, model, engine, self.request.minimise, narrow)
        return replace(finding, models=[model], claims=tuple(claims), details=details)

    def _diversify(self, finding: Finding, ceiling: float) -> Finding:
        from pyinfer.kinds.boolean_ensemble import diversify

        best = cast(Network, finding.models[0])
        models = diversify(self.study, self._search, best, self.request.models, ceiling, self.constraints, self.run)
        claim = "Sampled: the other models are good ones drawn at random, not all that exist"
        return replace(finding, models=models, claims=(*finding.claims, claim))
