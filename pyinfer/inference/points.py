"""The result at another point of a run's curve."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pyinfer.families import family_of
from pyinfer.formats.results.stored import StoredResult, point_file, read_stored
from pyinfer.inference.curve import point_claims
from pyinfer.inference.describing import describe
from pyinfer.inference.folder import reload_study
from pyinfer.inference.loading import File, load
from pyinfer.model.options import Source
from pyinfer.model.results import Finding, Result, point_at
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.folders import was_edited
from pyinfer.runtime.run import Run
from pyinfer.scoring.study import score_evidence


def at(source: Result | File, max_changes: int, *, study: Source | None = None) -> Result:
    """Of a result or its folder: the best model with at most so many changed rules, as a result of its own."""
    folder = None if isinstance(source, Result) else Path(source)
    if not isinstance(source, Result):
        if not isinstance(stored := read_stored(Path(source)), StoredResult):
            raise InputError("holds models that all fit, and so none by number of changes", str(folder))
        source = stored.with_models([])
    point = point_at(source.tradeoff, max_changes, str(folder) if folder else None)
    known = load(study) if study is not None else reload_study(folder) if folder else source.study
    if known is None:
        raise InputError("this result has no study; pass it as `study`")
    if folder and was_edited(folder, name := point_file(point)):
        raise InputError("was edited, so the curve is not about it; give it as a model file", str(folder / name))
    model = family_of(known).read(folder / point_file(point)) if folder else point.model
    claims = point_claims(source.tradeoff, point)
    finding = Finding[Any](
        [known.space.shared(model)], source.exact, source.method, source.ceiling, source.conflicts, claims
    )
    facts = {name: getattr(source, name) for name in ("evaluations", "seed", "seconds", "interrupted", "tradeoff")}
    before, after = known.draft and score_evidence(known.draft, known), score_evidence(model, known)
    return replace(describe(finding, known, Run(), before, after), **facts)
