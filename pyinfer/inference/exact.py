"""The exact engine's stages of `infer`, with what each of them proves."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from pyinfer.asp.core.constraints import read_constraints
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.program import Program
from pyinfer.asp.encoding import Encoding, guess_of, scopes, widest
from pyinfer.asp.queries.conflicts import diagnose
from pyinfer.asp.queries.enumeration import list_fits
from pyinfer.asp.queries.fitting import Fit, find_fit, suits_pairs
from pyinfer.asp.queries.simplest import burden, descend, minimum, restore_draft
from pyinfer.asp.refinement import Refiner
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.inference.request import Request, Solving
from pyinfer.model.findings import Claim
from pyinfer.model.network import Network
from pyinfer.model.results import Finding
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.run import Run, Stage
from pyinfer.runtime.stopping import Stopped, obeying

Budget = tuple[float, float]  # work at effort 1 in about microseconds, and the share of the time left under --time


class Budgets(NamedTuple):
    first: Budget  # when a search can take over
    proof: Budget  # of the simplest fit
    listing: Budget  # of more models
    explaining: float


PLAIN = Budgets((2.2e6, 0.2), (1e6, 0.1), (1e6, 0.5), 7.4e6)
UNROLLED = Budgets((4e6, 0.3), (6e6, 0.9), (6e7, 0.9), 6e7)  # runs make much larger programs
ON_REQUEST, QUICK_PROOF = (6e7, 0.95), (2.5e5, 0.03)
DIAGNOSING = (2e6, 0.15)  # kept short, as it uses one core; `explain` proves more
PAIRS = 1e7  # for steady states that are too large to encode with their rules
BOUNDING, HARD_ROWS = (4e6, 0.4), (1e7, 0.5)
COUNTING_SHARE = 2  # of a stage's work
FIRST_CONFLICTS, WORK_PER_MODEL = 3, 100
HARD_ROWS_FAIL = Claim("proved", "the hard rows cannot all hold, so no model is allowed; give some of them a weight")


def budgets_of(study: BooleanStudy) -> Budgets:
    return UNROLLED if study.horizons else PLAIN


def new_engine(study: BooleanStudy, stage: Stage, constraints: str = "") -> Engine:
    if stage.run.settings(Solving()).solver == "clingo":
        return Engine(stage, Program, constraints, bool(study.horizons))
    if constraints or study.horizons:
        raise InputError("--constraints and initial states need solver=clingo")
    from pyinfer.asp.core.sat import SatProgram

    return Engine(stage, SatProgram)


@contextmanager
def engine_stage(study: BooleanStudy, stage: Stage, constraints: str = "") -> Iterator[Engine]:
    """A candidate may have attractors that take minutes to count, so that work has a limit of its own."""
    with stage, obeying(stage.stop, work=COUNTING_SHARE * stage.work):
        yield new_engine(study, stage, constraints)


def within(horizon: int | None) -> str:
    return "at any horizon" if horizon is None else f"within a horizon of {horizon} steps"


def verdict_claims(study: BooleanStudy, fit: Fit) -> Iterator[Claim]:
    """What the verdict alone does not say."""
    if fit.answer == "unsatisfiable" and study.noisy:
        noisy = f"Measured numbers ({len(study.noisy):,})"
        yield Claim("note", f"{noisy} are expected to carry noise, so missing them is no contradiction")
    if not study.horizons:
        return
    if fit.answer == "unsatisfiable" or fit.ruled_out is not None:
        horizon = None if fit.answer == "unsatisfiable" else fit.ruled_out
        yield Claim("proved", f"no model fits {within(horizon)}.", horizon)
    if fit.answer == "undecided":
        later = " that settles later" * (fit.ruled_out is not None)
        wide = " Only short rules were tried for the nodes with most regulators." * (
            not guess_of(study, widest(study)).complete
        )
        yield Claim("undecided", f"whether a model fits{later}. A larger --horizon or --effort may tell.{wide}")


def least_error(study: BooleanStudy) -> Claim:
    """For when a model fits the rounded study."""
    noisy = next(block for block in study.evidence if block.rounded() is not block)
    error = max(0.0, 1 - noisy.ceiling / (noisy.max_score or 1)) ** 0.5
    return Claim("proved", f"the least error on the {noisy.title} is a root mean square of {error:.4g}")


def horizon_details(study: BooleanStudy, fit: Fit) -> dict[str, int | None]:
    horizon = fit.ruled_out if fit.horizon is None else fit.horizon
    return {"horizon": horizon, "no_fit_within": fit.ruled_out} if study.horizons else {}


class Prover:
    def __init__(self, study: BooleanStudy, request: Request, run: Run) -> None:
        self.study, self.request, self.run, self.budgets = study, request, run, budgets_of(study)
        self.constraints = read_constraints(request.constraints, study.space) if request.constraints else ""
        self.thorough = bool(study.horizons and (study.horizons.given or request.minimise or request.method == "exact"))
        self.fit, self.by_pairs = Fit("undecided"), not self.constraints and suits_pairs(study)
        self.hard_fit: Network | None = None  # a model that meets the hard rows
        self.reached_ceiling = False  # by a fit of the rounded study, which then takes the place of the study
        new_engine(study, run.stage("checking the solver", 0), self.constraints)

    def engine(self, name: str, budget: Budget, study: BooleanStudy | None = None) -> AbstractContextManager[Engine]:
        return engine_stage(study or self.study, self.run.stage(name, *budget), self.constraints)

    def refusal(self) -> Finding[Network] | None:
        """If the hard rows cannot all hold."""
        hard = self.study.only(self.study.hard)
        with self.engine("checking the hard rows", HARD_ROWS, hard) as engine:
            if (fit := find_fit(hard, engine)).answer != "unsatisfiable":
                self.hard_fit = fit.model and restore_draft(hard, fit.model, engine)
                return None
            if self.constraints and find_fit(hard.subset(()), engine).answer == "unsatisfiable":
                raise InputError("no model obeys the constraints, even without evidence; loosen them")
            conflicts = tuple(diagnose(hard, fit, engine, most=FIRST_CONFLICTS).conflicts)
        return Finding((), fit.answer, "exact", conflicts=conflicts).telling(HARD_ROWS_FAIL, hard_rows=fit.answer)

    def find(self) -> Finding[Network]:
        study, alone = self.study, self.request.method == "exact"
        work, share = self.budgets.first
        first = (ON_REQUEST[0] if self.thorough else PAIRS if self.by_pairs else work), share
        with self.engine("exact search", ON_REQUEST if alone else first) as engine:
            if study.rounded and (model := find_fit(study.rounded, engine).model):
                return self.accept(model, "exact")
            # A draft comes with curated experiments, and those nearly always contradict each other somewhere.
            fit = find_fit(study, engine, relax_first=0.5 if study.draft and not alone else 0.0)
        finding = Finding([fit.model] if fit.model else (), fit.answer, "exact")
        finding = finding.telling(*verdict_claims(study, fit), **horizon_details(study, fit))
        if fit.answer != "unsatisfiable":
            self.fit = fit if alone else fit._replace(refiner=None)  # memory is dear
            return finding
        with self.engine("finding conflicts", (PAIRS, DIAGNOSING[1]) if self.by_pairs else DIAGNOSING) as engine:
            found = diagnose(study, fit, engine, most=FIRST_CONFLICTS)
        return replace(finding, conflicts=tuple(found.conflicts), ceiling=found.ceiling)

    def accept(self, model: Network, method: str) -> Finding[Network]:
        """A model that is known to fit the study or, if that has measured numbers, the rounded one."""
        if not (rounded := (study := self.study).rounded):
            return Finding([model], "satisfiable", method)
        self.study, self.reached_ceiling = rounded, True
        claims = (*verdict_claims(study, Fit("unsatisfiable")), least_error(study))
        return Finding([model], "unsatisfiable", method, study.ceiling, claims=claims)

    def settled_at_once(self, finding: Finding[Network]) -> Finding[Network] | None:
        """A small study is, and then the search need not even be compiled."""
        proved, settled = self._simplest(finding, "minimising", QUICK_PROOF)
        return proved if settled else None

    def simplest(self, finding: Finding[Network]) -> Finding[Network]:
        work, share = ON_REQUEST if self.request.minimise or self.thorough else self.budgets.proof
        return self._simplest(finding, "proving", (work, share if self.request.models == 1 else min(share, 0.3)))[0]

    def _simplest(self, finding: Finding[Network], name: str, budget: Budget) -> tuple[Finding[Network], bool]:
        study, model = self.study, finding.models[0]
        nouns = study.space.measures(study.reference is not None, self.request.minimise)
        with self.engine(name, budget) as engine:
            if self.request.method == "exact" and not study.horizons:  # no search has simplified it
                with suppress(Stopped):
                    narrow = self.fit.refiner or Refiner(Encoding(study, next(scopes(study))), engine, compare=True)
                    with engine.share(0.5) as narrow.engine:
                        model = descend(narrow, restore_draft(study, model, narrow.engine), list(nouns)).model
            model, proved, horizon = minimum(study, model, engine, list(nouns), self.fit.horizon)
        values = dict(zip(nouns, burden(model, study, list(nouns))))
        told = (f"{values[m]} {nouns[m]} ({'proved' if m in proved else 'not proved'} minimal)" for m in nouns)
        among = "fitting models" if horizon is None or not proved else f"models that fit {within(horizon)}"
        among = among.replace("fitting models", "models of the least error") if self.reached_ceiling else among
        claim, whole = Claim("note", f"Among {among}: {', then '.join(told)}", horizon), len(proved) == len(nouns)
        runs = study.block(Trajectories)
        if proved and runs and horizon is not None and not runs.settle_within(study.space.flatten(model), horizon):
            # It is not one of those models, and may be simpler than them all.
            sizes = ", then ".join(f"{values[m]} {nouns[m]}" for m in nouns if m in proved)
            text = f"This model settles later, but none that fits {within(horizon)} is simpler than its {sizes}"
            claim, finding = Claim("note", text, horizon), finding.telling(settles_later=True)
        simplicity = {m: {"value": values[m], "proved": m in proved and horizon is None} for m in nouns}
        finding = replace(finding, models=[model]).about(claim, simplicity=simplicity)
        if study.horizons:
            steps = self.fit.horizon if horizon is None else horizon
            finding = finding.telling(horizon=steps, minimal=whole, every_horizon=whole and horizon is None)
        return finding, whole and horizon is None

    def more_fits(self, study: BooleanStudy, first: Network) -> Iterable[Network]:
        """Of this study or a part of it, as many as were asked for."""
        work, share = self.budgets.listing
        with self.engine("listing models", (work + WORK_PER_MODEL * self.request.models, share), study) as engine:
            return list_fits(study, engine, self.request.models, True, study.completed, [first]).models
