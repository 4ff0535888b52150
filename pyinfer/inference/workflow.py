"""The one workflow of `infer`: the draft, the exact engine, a search, and the ranking of what they found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeGuard, cast

from pyinfer.asp.evidence import ENCODERS
from pyinfer.families import family_of
from pyinfer.families.family import Remarks
from pyinfer.inference.request import Request, Solving
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.model.findings import Claim, Model, Score
from pyinfer.model.results import Changes, Finding, Result
from pyinfer.model.study import AnyStudy, BooleanStudy
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.plugins import has_plugin, plugin
from pyinfer.runtime.run import Run
from pyinfer.scoring.state_table import is_tabular
from pyinfer.scoring.study import fits_candidate, score_model

AnySearch = BaseSearch[Any, Any]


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
    if not (finding := _draft(search) or (search.prover.refusal() if study.hard and search.prover else None)):
        finding = _exact(search)
        if not finding.models and request.method != "exact":
            finding = search.find(finding)
            if finding.models and search.prover and study.rounded and fits_candidate(finding.models[0], study.rounded):
                finding = search.prover.accept(finding.models[0], finding.method)
        elif not finding.models and run.interrupted:
            finding = replace(finding, models=search.admitted([study.first_model]))
        if len(finding.models) == 1 and not run.interrupted:
            finding = finding if finding.settled else _simplify(finding, search)
            finding = search.more(finding) if request.models > 1 and not run.interrupted else finding
    return _rank(finding, search)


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
    for option in ("minimise", "constraints", "priorities"):
        if getattr(request, option) and option not in kind.takes:
            raise InputError(
                f"--{option} does not apply to {family.title} under --method {request.method}; leave it out"
            )
    if request.method == "exact" or request.minimise or request.constraints:
        space = encodable(study, "each of --method exact, --minimise and --constraints", "leave them out").space
        if request.minimise == "changes" and "changes" not in space.measures(study.draft is not None, "changes"):
            raise InputError("--minimise changes needs a draft; give one with --start")
    run.check_parameters(*kind.settings)
    for defaults in kind.settings:  # a wrong value is refused even if the stage is never reached
        run.settings(defaults)
    if kind.leaves_space or not is_encodable(study):
        return kind(study, request, run, None)
    from pyinfer.inference.exact import Prover  # clingo takes a while to import

    return kind(study, request, run, Prover(study, request, run))


def _draft(search: AnySearch) -> Finding | None:
    """The draft, if nothing is left to do. Scoring it here loads the kernels outside any stage's time."""
    study, request = search.study, search.request
    if study.draft is not None and (broken := study.space.violations(study.draft)):
        notice(f"the draft is repaired, since {listing(broken)}")
        return None
    if study.draft is None and (study.completed or is_tabular(study)):
        return None
    if not fits_candidate(study.first_model, study) or study.draft is None or search.leaves_space:
        return None
    if request.models > 1 or request.minimise == "literals" or not search.admitted([study.first_model]):
        return None
    return Finding([study.first_model], "satisfiable", "draft", claims=(Claim("note", "The draft fits as it is."),))


def _exact(search: AnySearch) -> Finding:
    if search.prover and search.request.method in ("auto", "exact"):
        model = search.glance() if search.request.method == "auto" else None
        return search.prover.find() if model is None else search.prover.accept(model, "genetic")
    # Without an encoder, a block may still prove something by comparing its rows.
    if len(blocks := search.study.evidence) == 1 and (found := blocks[0].contradictions()):
        proofs = tuple(claim for claim in found.claims if claim.status == "proved")
        return Finding((), found.exact, search.request.method, found.ceiling, found.conflicts, proofs)
    return Finding((), "skipped", search.request.method)


def _simplify(finding: Finding, search: AnySearch) -> Finding:
    """Spend a bounded effort on the order among ties, by proof and by search."""
    study, request, prover, model = search.study, search.request, search.prover, finding.models[0]
    if not (prover or search.simplifies) or not search.run.settings(Solving()).simplify:
        return finding
    if study.reference and not model.changed_from(study.reference) and request.minimise != "literals":
        return finding
    scored, auto = search.score(model), request.method == "auto"
    if search.simplifies and request.method != "exact":
        if prover and scored.fits and auto and (settled := prover.settled_at_once(finding)):
            return settled
        simpler = search.simplify(finding, (1.0 if request.models == 1 else 0.5) * (0.5 if scored.fits else 1.0))
        # A search takes short cuts, and does not see a row of weight 0.
        again = search.score(simpler)
        if again.score >= scored.score * (1 - 1e-12) and again.fits >= scored.fits and search.admitted([simpler]):
            finding, scored = replace(finding, models=[simpler]), again
    # Without a draft, a model pared to the last literal predicts worse; runs leave far less to choose.
    promised = study.draft is not None or (study.horizons is not None and finding.method == "exact")
    best = scored.fits or bool(prover and prover.reached_ceiling)
    if prover and best and (request.minimise or request.method == "exact" or (auto and promised)):
        return prover.simplest(finding)
    claim = Claim("note", "Among fitting models, this one is not proved simplest; see --minimise")
    return finding.telling(claim) if scored.fits else finding


def _rank(finding: Finding, search: AnySearch) -> Result:
    """Whatever a stage believes, the mechanisms and the one scorer have the last word."""
    study, run, wanted = search.study, search.run, search.request.models
    admitted = search.admitted(finding.models) if finding.models else []
    models = cast(Sequence[Any], study.space.flatten_all(admitted))
    if 0 < len(models) < wanted and not run.interrupted:
        notice(f"found {len(models):,} of the {wanted:,} models asked for")
    model = models[0] if models else None
    before = None if study.draft is None else score_model(study.draft, study)
    after = None if model is None else score_model(model, study)
    ceiling = finding.ceiling
    if after and not after.fits and after.reaches(study.ceiling if ceiling is None else ceiling):
        ceiling = after.score  # the two differ by rounding alone
    if study.hard and model is None and "hard_rows" not in finding.details and search.request.method != "exact":
        claim = Claim("undecided", "whether the hard rows can all hold; no model that meets them was found")
        finding = finding.telling(claim, hard_rows="undecided")
    remarks = Remarks() if model is None else family_of(study).remarks(model)
    finding = finding.telling(*() if search.leaves_space else remarks.claims, *study.caveats, **remarks.details)
    return Result(
        model=model,
        models=models,
        exact=finding.exact,
        method=finding.method,
        max_score=study.max_score,
        after=after,
        before=before,
        changes=_changes(study.draft, before, model, after) if study.draft and before and model and after else None,
        ceiling=ceiling,
        conflicts=finding.conflicts,
        claims=tuple(c for c in finding.claims if c.status != "undecided" or not (after and after.fits)),
        evaluations=run.evaluations,
        seed=run.seed,
        seconds=round(run.elapsed, 3),
        interrupted=run.interrupted,
        history=tuple(run.history),
        details=finding.details,
        added=tuple(remarks.added),
        pruned=tuple(remarks.pruned),
        study=study,
    )


def _changes(draft: Model, before: Score, model: Model, after: Score) -> Changes:
    old, new = draft.formulas(), model.formulas()
    old_edges, new_edges = set(draft.edges()), set(model.edges())
    shifts = [(now.id, (now.score - then.score) / (now.weight or 1)) for then, now in zip(before.rows, after.rows)]
    return Changes(
        rules={node: (old.get(node, ""), new[node]) for node in model.changed_from(draft)},
        edges_added=tuple(sorted(new_edges - old_edges)),
        edges_removed=tuple(sorted(old_edges - new_edges)),
        rows_gained=tuple(row for row, shift in shifts if shift > 1e-12),
        rows_lost=tuple(row for row, shift in shifts if shift < -1e-12),
    )
