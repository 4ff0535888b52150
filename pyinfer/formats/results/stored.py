"""The files of a result folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pyinfer.formats.table import format_tsv
from pyinfer.formats.text import read_bytes
from pyinfer.model.results import Changes, Conflict, Model, Result, RowScore, Score, Verdict
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import check_format, reading

RESULT_FORMAT = 1
RESULT, ENUMERATION, EXPERIMENTS, CHECKPOINT = "result.json", "enumeration.json", "experiments.tsv", "checkpoint.npz"
Count = Annotated[int, msgspec.Meta(ge=0)]


class Stored(msgspec.Struct, kw_only=True):
    """What result.json and enumeration.json have in common."""

    version: str
    kind: Literal["boolean", "trajectories", "multilevel"]
    title: str | None = None
    inputs: dict[str, str]  # file: its hash
    settings: dict[str, Any]
    directory: str  # where the paths start, seen from the folder
    claims: tuple[str, ...]
    details: dict[str, Any]


class StoredEnumeration(Stored):
    count: Count
    complete: bool
    study: str = ""  # the digest of the study of which that was proved


class StoredResult(Stored):
    models: Count
    exact: Verdict
    method: str
    max_score: float
    ceiling: float | None
    evaluations: int
    seed: int
    seconds: float
    interrupted: bool
    history: tuple[tuple[float, float], ...]
    changes: Changes | None
    conflicts: tuple[Conflict, ...]
    before: Score | None
    after: Score | None

    def with_models(self, models: list[Model]) -> Result:
        shared = {name: getattr(self, name) for name in self.__struct_fields__ if name in Result.__annotations__}
        shared.update(model=models[0] if models else None, models=models)
        return Result(**shared)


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


def read_json(path: Path, version: int) -> dict[str, Any]:
    """The fields of a file that pyinfer stored in this version of its format."""
    with reading(path, "expected a result of pyinfer, so run the command that wrote it again"):
        fields = msgspec.convert(json.loads(read_bytes(path)), dict[str, Any])
        check_format(fields["format"], version, path)
    return fields


def stored_path(folder: Path) -> Path:
    for path in (folder / ENUMERATION, folder / RESULT):
        if path.is_file():
            return path
    raise InputError(f"holds no result (it has no {RESULT}); give the --out of `infer` or `enumerate`", str(folder))


def read_stored(folder: Path) -> StoredResult | StoredEnumeration:
    fields = read_json(path := stored_path(folder), RESULT_FORMAT)
    with reading(path):
        if path.name == ENUMERATION:
            return msgspec.convert(fields, StoredEnumeration)
        # Named tuples are stored as objects, and a score's metrics beside its fields.
        fields["conflicts"] = [Conflict(**conflict) for conflict in fields["conflicts"]]
        for score in filter(None, (fields["before"], fields["after"])):
            score["metrics"] = {name: value for name, value in score.items() if name not in Score.__annotations__}
            score["rows"] = [RowScore(**row) for row in score["rows"]]
        return msgspec.convert(fields, StoredResult)


def format_rows(after: Score, before: Score | None = None) -> str:
    """The evidence row by row, with the draft's values beside the model's if there is a draft."""
    rows = [list(row._replace(limited_by=" ".join(row.limited_by))) for row in after.rows]  # type: ignore[arg-type]
    if before is None:
        return format_tsv(RowScore._fields, rows)
    header = [*RowScore._fields, "predicted_before", "score_before"]
    return format_tsv(header, ([*row, old.predicted, old.score] for row, old in zip(rows, before.rows)))
