"""Runs the exact engine on a study of trajectories, and words what it proved."""

import math
from collections.abc import Sequence
from typing import Any

from pyinfer.asp.trajectories import RELAXED, Engine, Minimum, Search
from pyinfer.asp.trajectory_ensembles import find_conflicts, forced_atoms, list_fits
from pyinfer.asp.trajectory_families import Family, Interactions, Row, Rules
from pyinfer.kinds import Request
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.network import Network
from pyinfer.model.results import Conflict, Enumeration, Explanation, Finding
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime.errors import listing
from pyinfer.runtime.run import Run

# At effort 1, in about microseconds: when a heuristic can take over, and when the exact answer is what was asked for.
FIRST_WORK, FULL_WORK = 4e6, 6e7
MINIMISING_WORK, WORK_PER_MODEL = 6e6, 100
FIRST_SHARE = 0.3  # of --time
UNLIMITED_MODELS = 100_000  # listed without --limit, at effort 1


def _family(study: TrajectoryStudy, start: Sequence[int] = (), literals: bool = False) -> Family:
    if isinstance(study.space, InteractionSpace):
        return Interactions(study.space, study, () if literals else start, literals)
    return Rules(study.space, study, literals)


def _within(horizon: int | None) -> str:
    return "at any horizon" if horizon is None else f"within a horizon of {horizon} steps"


def _search_claims(search: Search, engine: Engine) -> list[str]:
    if search.answer == "unsatisfiable":
        return ["Proved: no model fits, at any horizon."]
    claims = [] if search.ruled_out is None else [f"Proved: no model fits {_within(search.ruled_out)}."]
    if search.answer == "undecided":
        beyond = "whether a model fits" + (" that settles later" if claims else "")
        claims.append(f"Undecided: {beyond}. A larger --horizon or --effort may tell.")
        if not engine.family.complete:
            claims.append("Some nodes have too many regulators to try all their rules; only short ones were tried.")
    return claims


def _minimum_claim(minimum: Minimum, study: TrajectoryStudy, literals: bool) -> str:
    if literals:
        lighter = "has fewer literals"
    elif isinstance(study.space, InteractionSpace):
        lighter = "is nearer to the draft" if study.draft else "adds fewer interactions"
    else:
        lighter = "is simpler"
    if minimum.always:
        return f"Proved: no fitting model {lighter}, at any horizon."
    if minimum.horizon is None:
        return f"Undecided: whether some fitting model {lighter}. Use --minimise or more --effort."
    return f"Proved: no model that fits {_within(minimum.horizon)} {lighter}. One that settles later may."


def _checked(engine: Engine, rows: list[Row]) -> Sequence[Network]:
    """The solver's models, after simulation has confirmed them."""
    fits, undecided = engine.family.check(rows, engine.stage.run.stop)
    if not (fits | undecided).all():
        raise RuntimeError("the solver and the simulator disagree on a model; please report this with the study")
    return engine.family.models(rows)


def infer(study: TrajectoryStudy, request: Request, start: Sequence[int], run: Run) -> Finding:
    alone, literals = request.method == "exact", request.minimise == "literals"
    family, thorough = _family(study, start, literals), alone or request.minimise or study.horizon is not None
    with run.stage("exact search", FULL_WORK if thorough else FIRST_WORK, 1.0 if alone else FIRST_SHARE) as stage:
        search = (engine := Engine(study, family, stage)).find()
        conflicts = _conflicts(engine, search) if search.answer == "unsatisfiable" else ()
    details: dict[str, Any] = {"horizon": search.horizon or search.ruled_out, "no_fit_within": search.ruled_out}
    claims = _search_claims(search, engine)
    if search.row is None:
        return Finding([], search.answer, "exact", conflicts=conflicts, claims=tuple(claims), details=details)
    minimum, share = Minimum(search.row, None, True), 0.9 if request.models == 1 else FIRST_SHARE
    if search.horizon is not None:
        with run.stage("minimising", FULL_WORK if thorough else MINIMISING_WORK, share) as engine.stage:
            minimum = engine.minimise(search.row, search.horizon)
    claims.append(_minimum_claim(minimum, study, literals))
    details |= {"horizon": minimum.horizon or search.horizon, "minimal": minimum.horizon is not None or minimum.always}
    details["every_horizon"], rows = minimum.always, [minimum.row]
    if request.models > 1:
        with run.stage("more models", FULL_WORK + WORK_PER_MODEL * request.models, 0.9) as engine.stage:
            rows = list_fits(engine, request.models, first=rows).rows
    return Finding(_checked(engine, rows), "satisfiable", "exact", claims=tuple(claims), details=details)


def _conflicts(engine: Engine, search: Search) -> tuple[Conflict, ...]:
    """Conditions that clash at every horizon if there are any, else those that clash within the one ruled out."""
    trials = engine.study.trials
    horizon, found = None, find_conflicts(engine, RELAXED)
    reason = "no model meets {}, however many steps it takes"
    if not found and search.ruled_out is not None:
        horizon = None if search.ruled_out == engine.enough else search.ruled_out
        found = find_conflicts(engine, search.ruled_out)
        reason = f"no model reaches the attractors of {{}} from the initial states {_within(horizon)}"
    named = [(tuple(trials[k].name for k in core), minimal) for core, minimal in found]
    return tuple(Conflict(rows, (), reason.format(listing(rows)), minimal) for rows, minimal in named)


def explain(study: TrajectoryStudy, run: Run) -> Explanation:
    with run.stage("exact search", FULL_WORK) as stage:
        return _explain(Engine(study, _family(study), stage))


def _explain(engine: Engine) -> Explanation:
    search = engine.find()
    claims, details = _search_claims(search, engine), {"horizon": search.horizon, "no_fit_within": search.ruled_out}
    if search.row is None:
        conflicts = _conflicts(engine, search)
        drop = tuple(conflict.rows[-1] for conflict in conflicts)
        return Explanation(search.answer, 1.0, 1.0, conflicts, drop, tuple(claims), details)
    _checked(engine, [search.row])
    claims.append("A model fits" + ("." if search.horizon is None else f" {_within(search.horizon)}."))
    if not isinstance(engine.study.space, InteractionSpace):
        return Explanation("satisfiable", 1.0, 1.0, claims=tuple(claims), details=details)
    forced = _forced(engine, search.horizon or 0)
    if forced["forced"] is None:
        claims.append("Undecided: which interactions every fit needs. More --effort may tell.")
    else:
        within = _within(forced["forced_horizon"])
        claims.append(
            f"Proved: every model that fits {within} has {listing(forced['forced'], 60) or 'no one candidate'}."
        )
    if forced["always_forced"]:
        claims.append(f"Proved: every model that fits at any horizon has {listing(forced['always_forced'], 60)}.")
    return Explanation("satisfiable", 1.0, 1.0, claims=tuple(claims), details=details | forced)


def forced_interactions(study: TrajectoryStudy, run: Run) -> dict[str, Any]:
    """For a dominant-inhibition study, by cautious reasoning, as JSON values.

    `forced` names the candidates of every model that fits within `forced_horizon` steps, and is None if
    that is undecided. `always_forced` names some that are proved needed at any horizon.
    """
    with run.stage("forced interactions", FULL_WORK) as stage:
        return _forced(Engine(study, _family(study), stage), 0)


def _forced(engine: Engine, least: int) -> dict[str, Any]:
    space = engine.study.space
    assert isinstance(space, InteractionSpace)
    always = forced_atoms(engine, RELAXED)
    bounded = next(filter(None, (forced_atoms(engine, horizon) for horizon in engine.usual_horizons(least))), None)
    return {
        "forced": bounded and [str(space.candidates[i]) for i in bounded.atoms],
        "forced_horizon": bounded and bounded.horizon,
        "always_forced": [str(space.candidates[i]) for i in always.atoms] if always else [],
    }


def enumerate_models(study: TrajectoryStudy, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    most = limit or (math.inf if count else math.ceil(UNLIMITED_MODELS * run.effort))
    with run.stage("listing models", FULL_WORK + WORK_PER_MODEL * (limit or 0), 0.9) as stage:
        found = list_fits(engine := Engine(study, _family(study), stage), most, count, diverse)
    if found.always:
        claim = "Proved: there is no other fitting model, at any horizon."
    elif found.exhausted is not None:
        claim = f"Proved: no other model fits {_within(found.exhausted)}. Some that settle later may; see --horizon."
    elif found.horizon is None:
        claim = "Undecided: the study is too large to unroll. Use more --effort, or `infer --models N`."
    else:
        cause = "the limit" if found.total == most else "the end of the effort or time"
        claim = f"Sampled: models that fit {_within(found.horizon)}, up to {cause}."
    details = {"horizon": found.horizon, "complete_within": found.exhausted}
    return Enumeration(found.total, found.always, _checked(engine, found.rows), (claim,), details)
