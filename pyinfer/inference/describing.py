"""From the models that the stages found to a `Result`. The one scorer has the last word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from pyinfer.families import family_of
from pyinfer.families.family import Remarks
from pyinfer.inference.changes import WEIGHING_WORK, like_draft, summarise, weigh
from pyinfer.model.findings import Score
from pyinfer.model.network import Network
from pyinfer.model.results import Finding, Result
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.run import Run
from pyinfer.scoring.study import with_violations


def describe(
    finding: Finding[Any],
    study: AnyStudy,
    run: Run,
    before: Score | None,
    after: Score | None,
    within_space: bool = True,
) -> Result:
    """`before` and `after` are the scores of the draft and of the first model found."""
    found, curve = finding.models, finding.curve
    draft = study.reference if isinstance(study.space, ModelSpace) else None
    if isinstance(draft, Network):
        found = [*(like_draft(model, draft) for model in found[:1]), *found[1:]]
        curve = tuple(point._replace(model=study.space.flatten(like_draft(point.model, draft))) for point in curve)
    models = cast(Sequence[Any], study.space.flatten_all(found))
    model = models[0] if models else None
    before = before and study.draft and with_violations(before, study.draft, study)
    after = after and model and with_violations(after, model, study)
    changes = summarise(study.draft, before, model, after) if study.draft and before and model and after else None
    if changes and changes.rules and draft and after:
        ensemble = found if len(found) > 1 else finding.peers
        with run.closing("weighing", WEIGHING_WORK) as stage:
            ranked = weigh(found[0], after, study, ensemble, changes.newly_wrong, stage)
        changes = replace(changes, ranked=tuple(ranked))
    ceiling = finding.ceiling
    if after and not after.fits and after.reaches(study.ceiling if ceiling is None else ceiling):
        ceiling = after.score  # the two differ by rounding alone
    remarks = Remarks() if model is None else family_of(study).remarks(model)
    finding = finding.telling(*remarks.claims if within_space else (), *study.caveats, **remarks.details)
    return Result(
        model=model,
        models=models,
        exact=finding.exact,
        method=finding.method,
        max_score=study.max_score,
        after=after,
        before=before,
        changes=changes,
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
        tradeoff=curve,
        study=study,
    )
