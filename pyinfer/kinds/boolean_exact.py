"""The exact engine's answers about a Boolean study, with what each of them proves."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, repeat
from typing import Any

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.program import Program
from pyinfer.asp.queries.conflicts import Diagnosis, diagnose
from pyinfer.asp.queries.enumeration import MOST_LISTED, FittingModels, fitting_models, split
from pyinfer.asp.queries.fitting import WIDEST, find_fit, is_exact
from pyinfer.asp.queries.missing_edges import describe, fewest_edges
from pyinfer.asp.queries.simplest import MEASURES, Shared, restore_draft, shared_features, simplest
from pyinfer.asp.refinement import Refiner
from pyinfer.dynamics import attractors
from pyinfer.model.network import Network
from pyinfer.model.results import Enumeration, Explanation
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import Study
from pyinfer.runtime.errors import InputError, listing
from pyinfer.runtime.run import Run, Stage, Stop

EXPLAINING_WORK, UNSPLIT_WORK, ENUMERATING_WORK = 7.4e6, 4e6, 1e8  # at effort 1, in about microseconds


@dataclass(frozen=True)
class Solving:
    """``--param`` settings besides those of the genetic search."""

    solver: str = "clingo"  # or sat
    simplify: bool = True  # after the best score is found, work on the order among ties

    def __post_init__(self) -> None:
        if self.solver not in ("clingo", "sat"):
            raise InputError(f"parameter solver must be clingo or sat, got {self.solver!r}")


def new_engine(stage: Stage, constraints: str = "") -> Engine:
    if stage.run.settings(Solving()).solver == "clingo":
        return Engine(stage, attractors, Program, constraints)
    if constraints:
        raise InputError("--constraints needs solver=clingo")
    from pyinfer.asp.core.sat import SatProgram

    return Engine(stage, attractors, SatProgram)


def prove_simplest(
    study: Study, model: Network, engine: Engine, first: str | None, narrow: Refiner | None = None
) -> tuple[Network, list[str], dict[str, Any]]:
    """The simplest fitting model found, with claims and details. `narrow` is a refiner to improve it with first."""
    measures = sorted(MEASURES, key=lambda measure: measure != first)
    if narrow:
        with engine.share(0.5) as narrow.engine:
            model = simplest(narrow, restore_draft(narrow, model), measures).model
    proved: dict[str, int] = {}
    if is_exact(study.space, WIDEST) and engine.can_ground(study, WIDEST):
        model, proved = simplest(Refiner(study, WIDEST, engine, compare=True), model, measures)
    values = dict(zip(MEASURES, study.space.tie_break(model, study.draft)))
    nouns = {"pool": "pool edges", "changes": "changed rules", "literals": "literals"}
    applies = {"pool": any(rules.pool for rules in study.space.values()), "changes": study.draft, "literals": True}
    told = [
        f"{values[measure]} {nouns[measure]} ({'proved minimal' if measure in proved else 'not proved minimal'})"
        for measure in measures
        if applies[measure]
    ]
    details = {"simplicity": {m: {"value": values[m], "proved": m in proved} for m in measures if applies[m]}}
    return model, [f"Among fitting models: {', then '.join(told)}"], details


def explain(study: Study, run: Run) -> Explanation:
    with run.stage("explaining", EXPLAINING_WORK) as stage:
        engine = new_engine(stage)
        with engine.share(0.8) as part:
            fit = find_fit(study, part, relax_first=0.65)
        if fit.model is not None:
            return _explain_fits(study, fit.model, engine)
        if fit.answer == "undecided":
            claim = "Neither a fit nor a contradiction was found; a higher --effort or --time may settle it"
            return Explanation("undecided", study.max_score, study.max_score, claims=(claim,))
        found = diagnose(study, fit, engine)
        # Edges are cheap to find for steady states; for experiments the search seldom ends, so it gets little.
        with engine.share(0.15 if study.evidence.experiments else 1.0) as part:
            missing = fewest_edges(study.firm, part) if found.conflicts else None
    proved = found.cured and study.without(found.drop).states == study.states
    claims, details = describe(missing) if missing else ([], {})
    claims, details = [*_drop_claims(study, found), *claims], details | {"drop_proved": proved}
    return Explanation(
        "unsatisfiable",
        study.max_score,
        found.ceiling,
        tuple(found.conflicts),
        tuple(found.drop),
        tuple(claims),
        details,
    )


def noise_claims(study: Study) -> list[str]:
    noisy = len(study.rows) - len(study.firm.rows)
    return [f"Measured numbers ({noisy:,}) are expected to carry noise, so missing them is no contradiction"] * bool(
        noisy
    )


def _drop_claims(study: Study, found: Diagnosis) -> list[str]:
    noise = noise_claims(study)
    if not found.conflicts:
        return [*noise, f"{'Proved: ' * found.cured or 'Undecided: whether '}a model fits all other rows"]
    if found.cured and noise:
        return [*noise, "Proved: a model fits all other rows but those numbers, and no rows of less weight would do"]
    if found.cured and study.without(found.drop).states != study.states:
        return ["Without these rows a model has the other states as fixed points, though perhaps not as the only ones"]
    if found.cured:
        return ["Proved: a model fits all other rows, and no rows of less weight would do"]
    return ["Dropping these rows ends the conflicts found; the rest may hold more"] if found.drop else []


def _explain_fits(study: Study, model: Network, engine: Engine) -> Explanation:
    fitting = Explanation("satisfiable", study.max_score, study.max_score)
    shared = what_fits_share(study, model, engine)
    if shared is None or not shared.proved:
        claim = "What all fitting models share was not settled; a higher --effort may do it, unless rules are very wide"
        return replace(fitting, claims=(claim,), details={"proved": False})
    rules = {node: str(model[node].simplified()) for node in shared.forced}
    claims = (
        f"Proved: every fitting model has the edges {listing(shared.required, 100) or '(none)'}",
        f"Proved: no fitting model has the edges {listing(shared.impossible, 100) or '(none)'}",
        *(f"Proved: every fitting model has the rule {node} = {rule}" for node, rule in rules.items()),
    )
    edges = {"required_edges": shared.required, "impossible_edges": shared.impossible}
    details = {name: [edge._asdict() for edge in listed] for name, listed in edges.items()}
    return replace(fitting, claims=claims, details=details | {"forced_rules": rules, "proved": True})


def what_fits_share(study: Study, model: Network, engine: Engine) -> Shared | None:
    if not is_exact(study.space, WIDEST) or not engine.can_ground(study, WIDEST):
        return None
    return shared_features(Refiner(study, WIDEST, engine), model)


def constrained_space(study: Study, engine: Engine) -> tuple[ModelSpace, Network]:
    """The edges that the user's constraints forbid and require, for a heuristic; and a model that obeys them."""
    bare = study.without(study.rows)
    if (model := find_fit(bare, engine).model) is None:
        raise InputError("no model was found that obeys the constraints, even without evidence; loosen them")
    shared = shared_features(Refiner(bare, WIDEST, engine), model, rules=False)
    spaces = dict(study.space)
    for source, node, sign in shared.impossible if shared.proved else ():
        spaces[node] = replace(spaces[node], literals=tuple(x for x in spaces[node].literals if x != (source, sign)))
    for source, node, _ in shared.required if shared.proved else ():
        spaces[node] = replace(spaces[node], required=spaces[node].required | {source})
    return ModelSpace(spaces), model


def enumerate_models(study: Study, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    if diverse:
        raise InputError("--diverse applies to studies of initial states; here, use `infer --models N`")
    # What is not done at once is split into parts that workers can share; the parts do not depend on the workers.
    parts = [] if limit or not study.rows else split(study)
    with run.stage("enumerating", *((UNSPLIT_WORK, 0.1) if len(parts) > 1 else (ENUMERATING_WORK, 1.0))) as stage:
        found = [fitting_models(study, new_engine(stage), limit, keep=not count)]
    if len(parts) > 1 and not found[0].complete and (count or found[0].count < MOST_LISTED) and not run.stop:
        with run.stage("enumerating in parts", ENUMERATING_WORK) as stage:
            shared = (repeat(x) for x in (2 * stage.work / len(parts), run.settings(Solving()), not count, stage.stop))
            by_part = []
            for models in run.map(_enumerate_part, parts, *shared):
                by_part.append(models)
                stage.spent += ENUMERATING_WORK * run.effort / len(parts)
                stage.show()
        found = max(by_part, found, key=lambda lists: sum(part.count for part in lists))
    total, complete = sum(models.count for models in found), all(models.complete for models in found)
    claims = []
    if not complete and total != limit:
        advice = "raise --effort or --time" if is_exact(study.space, WIDEST) else "some rules are too wide to list"
        capped = not count and any(models.count == MOST_LISTED for models in found)
        claims = [f"Not complete: {'use --count, or a higher --limit' if capped else advice}"]
    return Enumeration(total, complete, () if count else _Chained(found), tuple(claims))


def _enumerate_part(study: Study, work: float, solving: Solving, keep: bool, stop: Stop) -> FittingModels:
    run = Run({"parameters": asdict(solving)})
    stage = run.stage("enumerating", work)
    stage.stop = stop
    return fitting_models(study, new_engine(stage), None, keep)


@dataclass(frozen=True)
class _Chained:
    parts: list[FittingModels]

    def __iter__(self) -> Iterator[Network]:
        return chain.from_iterable(self.parts)
