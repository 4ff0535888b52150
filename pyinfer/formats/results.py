"""The files of a result folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pyinfer.formats.table import format_tsv
from pyinfer.formats.text import read_text
from pyinfer.model.network import Edge
from pyinfer.model.results import Changes, Conflict, Model, Result, RowScore, Score
from pyinfer.runtime.errors import InputError

RESULT_FORMAT = 1
RESULT, EXPERIMENTS, CHECKPOINT = "result.json", "experiments.tsv", "checkpoint.npz"


def score_fields(score: Score) -> dict[str, Any]:
    return {
        "score": score.score,
        "max_score": score.max_score,
        "fits": score.fits,
        **score.metrics,
        "violations": list(score.violations),
        "rows": [row._asdict() for row in score.rows],
    }


def summary_fields(result: Result) -> dict[str, Any]:
    """What ``infer --json`` prints."""
    plain = ("score", "max_score", "fits", "exact", "method", "evaluations", "seed", "seconds", "interrupted")
    return {
        **(result.after.metrics if result.after else {}),
        **{name: getattr(result, name) for name in (*plain, "ceiling", "claims", "details")},
        "score_before": result.before and result.before.score,
        "conflicts": [conflict._asdict() for conflict in result.conflicts],
        "changes": result.changes and asdict(result.changes),
        "models": len(result.models),
    }


def format_result(result: Result, provenance: dict[str, Any]) -> str:
    fields = {"format": RESULT_FORMAT, **summary_fields(result), **provenance, "history": result.history}
    scores = {
        name: score and score_fields(score) for name, score in (("before", result.before), ("after", result.after))
    }
    return json.dumps(fields | scores, allow_nan=False, ensure_ascii=False) + "\n"


def read_fields(folder: Path, name: str = RESULT) -> dict[str, Any]:
    path = folder / name
    try:
        fields: dict[str, Any] = json.loads(text := read_text(path))
        version = fields["format"]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"expected a result of `pyinfer infer`, got {text[:40]!r}", str(path)) from None
    if version != RESULT_FORMAT:
        raise InputError(f"has format {version}, and this release reads {RESULT_FORMAT}; upgrade pyinfer", str(path))
    return fields


def result_from(fields: dict[str, Any], models: list[Model]) -> Result:
    changes = fields["changes"] and Changes(
        {node: (old, new) for node, (old, new) in fields["changes"]["rules"].items()},
        tuple(Edge(*edge) for edge in fields["changes"]["edges_added"]),
        tuple(Edge(*edge) for edge in fields["changes"]["edges_removed"]),
        tuple(fields["changes"]["rows_gained"]),
        tuple(fields["changes"]["rows_lost"]),
    )
    plain = ("exact", "method", "max_score", "ceiling", "evaluations", "seed", "seconds", "interrupted", "details")
    return Result(
        model=models[0] if models else None,
        models=models,
        after=fields["after"] and _score_from(fields["after"]),
        before=fields["before"] and _score_from(fields["before"]),
        changes=changes,
        conflicts=tuple(Conflict(**_frozen(conflict)) for conflict in fields["conflicts"]),
        claims=tuple(fields["claims"]),
        history=tuple(map(tuple, fields["history"])),
        **{name: fields[name] for name in plain},
    )


def _frozen(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _score_from(fields: dict[str, Any]) -> Score:
    metrics = dict(fields)
    score, max_score, fits, rows, violations = map(metrics.pop, ("score", "max_score", "fits", "rows", "violations"))
    return Score(score, max_score, fits, tuple(RowScore(**_frozen(row)) for row in rows), metrics, tuple(violations))


def format_rows(after: Score, before: Score | None = None) -> str:
    """The evidence row by row, with the draft's values beside the model's if there is a draft."""
    rows = [list(row._replace(limited_by=" ".join(row.limited_by))) for row in after.rows]  # type: ignore[arg-type]
    if before is None:
        return format_tsv(RowScore._fields, rows)
    header = [*RowScore._fields, "predicted_before", "score_before"]
    return format_tsv(header, ([*row, old.predicted, old.score] for row, old in zip(rows, before.rows)))
