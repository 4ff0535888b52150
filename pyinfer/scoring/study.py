"""The score of a model on a study: the sum over its blocks. Every reported score comes from here.

A kind of evidence is scored by the function `score(model, block)` of the module that bears its name.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pyinfer.model.evidence import Evidence
from pyinfer.model.findings import Model, Score
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.errors import listing
from pyinfer.runtime.plugins import plugin
from pyinfer.runtime.stopping import ticking


def _score_block(model: Model, block: Evidence[Any], study: AnyStudy) -> Score:
    """A completion serves the hard rows first. They earn nothing, unless a search has `stiffened` them."""
    hard = {row.id: float(row.weight) for row in block.hard}
    stiff = block.stiffened(study.stiff_points) if hard and block.completed else block
    part: Score = plugin(__package__, block.kind).score(model, stiff)
    if not hard:
        return part
    rows = [
        row._replace(weight=hard[row.id], score=hard[row.id] * row.agreement, must=True) if row.id in hard else row
        for row in part.rows
    ]
    return Score.of(rows, part.metrics)


def score_evidence(model: Model, study: AnyStudy) -> Score:
    """Of a flat model, whatever the space allows."""
    parts: list[Score] = [_score_block(model, block, study) for block in study.evidence]
    metrics: dict[str, Any] = {}
    for block, part in zip(study.evidence, parts):
        metrics |= {f"{block.kind}_{name}" if name in metrics else name: value for name, value in part.metrics.items()}
    return Score(
        score=math.fsum(part.score for part in parts),
        max_score=study.max_score,
        fits=all(part.fits for part in parts),
        rows=tuple(row for part in parts for row in part.rows),
        metrics=metrics,
    )


def score_candidate(model: Model, study: AnyStudy) -> Score:
    """Of a model as searches see it."""
    return score_evidence(study.space.flatten(model), study)


def points_of(models: Sequence[Model], study: AnyStudy) -> Iterator[float]:
    """The scores alone of flat models that are much alike, which a kind that has a function `points` gives sooner."""

    def of_block(block: Evidence[Any]) -> Iterable[float]:
        quick = None if block.hard else vars(plugin(__package__, block.kind)).get("points")
        return quick(models, block) if quick else (_score_block(model, block, study).score for model in models)

    return map(math.fsum, ticking(zip(*map(of_block, study.evidence)), every=1)) if models else iter(())


def fits_candidate(model: Model, study: AnyStudy) -> bool | None:
    return fits_flat(study.space.flatten(model), study)


def fits_flat(flat: Model, study: AnyStudy) -> bool | None:
    """None if that was not settled. A kind whose misses are costly to weigh has a function `fits` of its own."""
    settled = True
    for block in study.evidence:
        own = vars(plugin(__package__, block.kind))
        if (fits := own["fits"](flat, block) if "fits" in own else own["score"](flat, block).fits) is None:
            settled = False
        elif not fits:
            return False
    return settled or None


def score_model(model: Model, study: AnyStudy) -> Score:
    return with_violations(score_evidence(model, study), model, study)


def with_violations(score: Score, model: Model, study: AnyStudy) -> Score:
    """A flat model's score, with the mechanisms and hard rows that it breaks."""
    hard = [f"the hard rows must hold, but these do not: {listing(score.broken, 30)}"] * bool(score.broken)
    return replace(score, violations=(*study.space.violations(model), *hard))
