"""The one workflow of `infer`: the draft, the exact engine, a search, and the ranking of what they found."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeGuard

from pyinfer.asp.evidence import ENCODERS
from pyinfer.families import family_of
from pyinfer.inference.curve import point_claims
from pyinfer.inference.describing import describe
from pyinfer.inference.request import Request, Solving
from pyinfer.inference.searches.search import BaseSearch, wants_typical
from pyinfer.model.findings import Claim, Model
from pyinfer.model.results import Finding, Result, point_at
from pyinfer.model.study import AnyStudy, BooleanStudy
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.plugins import has_plugin, plugin
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import Stopped
from pyinfer.scoring.state_table import is_tabular
from pyinfer.scoring.study import fits_candidate

AnySearch = BaseSearch[Any, Any]
SIMPLICITY_DETAILS = ("simplicity", "minimal", "every_horizon", "settles_later")


def is_encodable(study: AnyStudy) -> TypeGuard[BooleanStudy]:
    """Whether the exact engine takes all its evidence."""
    return all(has_plugin(ENCODERS, block.kind) for block in study.evidence)


def encodable(study: AnyStudy, job: str, advice: str) -> BooleanStudy:
    if not is_encodable(study):
        lacking = next(block.title for block in study.evidence if not has_plugin(ENCODERS, block.kind))
        raise InputError(f"{job} needs the exact engine, which does not take {lacking}; {advice}")
    return study


def infer_study(study: AnyStudy, request: Request, run: Run) -> Result:
    search = _search_for(study, request, run)
    if study.draft is not None:
        search.before  # noqa: B018 (if the time is too short for this, no work should be lost)
    finding = (None if request.curve else _draft(search)) or (
        search.prover.refusal() if study.hard and search.prover else None
    )
    if not finding:
        found = [Finding[Any]((), "undecided", request.method)]
        with suppress(Stopped):
            found += _stages(search)
        finding = found[-1]
        if not finding.models and run.stop and (run.interrupted or request.method != "exact"):
            finding = replace(finding, models=search.admitted([study.first_model]))
    return _rank(finding, search)


def _stages(search: AnySearch) -> Iterator[Finding[Any]]:
    """What is known after each."""
    study, request, run = search.study, search.request, search.run
    yield (finding := _exact(search))
    if not finding.models and request.method != "exact":
        yield (finding := search.find(finding))
        if finding.models and search.prover and study.rounded and fits_candidate(finding.models[0], study.rounded):
            yield (finding := search.prover.accept(finding.models[0], finding.method))
    if len(finding.models) == 1 and not run.interrupted:
        yield (finding := _simplify(finding, search))
    if len(finding.models) == 1 and _needs_curve(finding.models[0], search):
        yield (finding := _within_changes(finding, search.trace(finding), request.max_changes))
    if len(finding.models) == 1 and request.models > 1 and not run.interrupted:
        yield search.more(finding)


def _search_for(study: AnyStudy, request: Request, run: Run) -> AnySearch:
    """What cannot be done is refused by name, before any work."""
    family = family_of(study)
    if request.method not in family.searches:
        raise InputError(
            f"--method {request.method} does not apply to {family.title}; use {', '.join(family.searches)}"
        )
    by_states = request.method == "auto" and is_tabular(study) and not request.constraints
    module = "states" if by_states else family.searches[request.method]
    kind: type[AnySearch] = plugin("pyinfer.inference.searches", module).Search
    for option in ("minimise", "constraints", "priorities", "max_changes"):
        if getattr(request, option) not in (None, ()) and option not in kind.takes:
            given = f"--{option.replace('_', '-')}"
            raise InputError(f"{given} does not apply to {family.title} under --method {request.method}; leave it out")
    if request.method == "exact" or request.minimise or request.constraints:
        space = encodable(study, "each of --method exact, --minimise and --constraints", "leave them out").space
        if request.minimise == "changes" and "changes" not in space.measures(study.draft is not None, "changes"):
            raise InputError("--minimise changes needs a draft; give one with --start")
    if request.max_changes is not None:
        if study.reference is None:
            raise InputError("--max-changes needs a draft; give one with --start")
        if len(forced := study.first_model.changed_from(study.reference)) > request.max_changes:
            reason = f"since the mechanisms change {listing(forced)}"
            raise InputError(f"--max-changes must be at least {len(forced)}, {reason}")
    run.check_parameters(*kind.settings)
    for defaults in kind.settings:  # a wrong value is refused even if the stage is never reached
        run.settings(defaults)
    if kind.leaves_space or not is_encodable(study):
        return kind(study, request, run, None)
    from pyinfer.inference.exact import Prover  # clingo takes a while to import

    return kind(study, request, run, Prover(study, request, run))


def _draft(search: AnySearch) -> Finding[Any] | None:
    """The draft, if nothing is left to do."""
    study, request = search.study, search.request
    if study.draft is None:
        return None
    if broken := study.space.violations(study.draft):
        notice(f"the draft is repaired, since {listing(broken)}")
        return None
    fits = search.before.fits or (study.completed and fits_candidate(study.first_model, study))
    if search.leaves_space or not fits:
        return None
    if request.models > 1 or request.minimise == "literals" or not search.admitted([study.first_model]):
        return None
    return Finding([study.first_model], "satisfiable", "draft", claims=(Claim("note", "The draft fits as it is."),))


def _exact(search: AnySearch) -> Finding[Any]:
    if search.prover and search.request.method in ("auto", "exact"):
        model = search.glance() if search.request.method == "auto" else None
        return search.prover.find() if model is None else search.prover.accept(model, "genetic")
    # Without an encoder, a block may still prove something by comparing its rows.
    if len(blocks := search.study.evidence) == 1 and (found := blocks[0].contradictions()):
        proofs = tuple(claim for claim in found.claims if claim.status == "proved")
        return Finding((), found.exact, search.request.method, found.ceiling, found.conflicts, proofs)
    return Finding((), "skipped", search.request.method)


def _simplify(finding: Finding[Any], search: AnySearch) -> Finding[Any]:
    """Spend a bounded effort on the order among ties, by proof and by search."""
    study, request, prover, model = search.study, search.request, search.prover, finding.models[0]
    if not (prover or search.simplifies) or not search.run.settings(Solving()).simplify:
        return finding
    typical = search.simplifies and wants_typical(study, request) and not search.run.stop
    if finding.settled and not typical:
        return finding
    if study.reference and not model.changed_from(study.reference) and request.minimise != "literals":
        return finding
    scored, auto = search.score(model), request.method == "auto"
    if search.simplifies and request.method != "exact" and not search.run.stop:
        if prover and scored.fits and auto and not typical and (settled := prover.settled_at_once(finding)):
            return settled
        simpler = search.simplify(finding, (1.0 if request.models == 1 else 0.5) * (0.5 if scored.fits else 1.0))
        # A search takes short cuts, and does not see a row of weight 0.
        again = scored if simpler == model else search.score(simpler)
        if again.score >= scored.score * (1 - 1e-12) and again.fits >= scored.fits and search.admitted([simpler]):
            finding, scored = replace(finding, models=[simpler]), again
    if typical:
        note = Claim("note", "This is a typical fit, not the smallest; for that, see --minimise literals")
        return finding.about(note) if scored.fits else finding
    promised = study.draft is not None or (study.horizons is not None and finding.method == "exact")
    best = scored.fits or bool(prover and prover.reached_ceiling)
    if prover and best and (request.minimise or request.method == "exact" or (auto and promised)):
        return prover.simplest(finding)
    claim = Claim("note", "Among fitting models, this one is not proved simplest; see --minimise")
    return finding.about(claim) if scored.fits else finding


def _needs_curve(model: Model, search: AnySearch) -> bool:
    draft, most = search.study.reference, search.request.max_changes
    if draft is None or "max_changes" not in search.takes:
        return False
    return (
        search.request.curve
        or not search.score(model).fits
        or (most is not None and len(model.changed_from(draft)) > most)
    )


def _within_changes(best: Finding[Any], traced: Finding[Any], most: int | None) -> Finding[Any]:
    """What was proved of the best model's simplicity does not hold for another."""
    if not traced.models or traced.models[0] is not best.models[0]:
        details = {key: value for key, value in traced.details.items() if key not in SIMPLICITY_DETAILS}
        traced = replace(traced, details=details, claims=tuple(c for c in traced.claims if c not in traced.about_model))
    if most is None or not traced.models:
        return traced
    return traced.telling(*point_claims(traced.curve, point_at(traced.curve, most)))


def _rank(finding: Finding[Any], search: AnySearch) -> Result:
    """Whatever a stage believes, the mechanisms and the hard rows are checked again."""
    study, run, wanted = search.study, search.run, search.request.models
    admitted = search.admitted(finding.models) if finding.models else []
    if 0 < len(admitted) < wanted and not run.interrupted:
        notice(f"found {len(admitted):,} of the {wanted:,} models asked for")
    if study.hard and not admitted and "hard_rows" not in finding.details and search.request.method != "exact":
        claim = Claim("undecided", "whether the hard rows can all hold; no model that meets them was found")
        finding = finding.telling(claim, hard_rows="undecided")
    before, after = study.draft and search.before, search.score(admitted[0]) if admitted else None
    return describe(replace(finding, models=admitted), study, run, before, after, not search.leaves_space)
