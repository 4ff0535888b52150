"""The score of a model on a study: the sum over its blocks. Every reported score comes from here.

A kind of evidence is scored by the function `score(model, block)` of the module that bears its name.
"""

import math
from dataclasses import replace
from typing import Any

from pyinfer.model.findings import Model, Score
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.plugins import plugin


def score_evidence(model: Model, study: AnyStudy) -> Score:
    """Of a flat model, whatever the space allows."""
    parts: list[Score] = [plugin(__package__, block.kind).score(model, block) for block in study.evidence]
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


def fits_candidate(model: Model, study: AnyStudy) -> bool | None:
    """None if that was not settled. A kind whose misses are costly to weigh has a function `fits` of its own."""
    flat, settled = study.space.flatten(model), True
    for block in study.evidence:
        own = vars(plugin(__package__, block.kind))
        if (fits := own["fits"](flat, block) if "fits" in own else own["score"](flat, block).fits) is None:
            settled = False
        elif not fits:
            return False
    return settled or None


def score_model(model: Model, study: AnyStudy) -> Score:
    """With the mechanisms that a flat model breaks."""
    return replace(score_evidence(model, study), violations=tuple(study.space.violations(model)))
