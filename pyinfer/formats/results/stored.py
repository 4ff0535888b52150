"""What a result folder keeps of a run: result.json or enumeration.json, and experiments.tsv."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pyinfer.formats.results.records import decode, format_record, read_record
from pyinfer.formats.table import format_tsv
from pyinfer.model.findings import ROW_COLUMNS, Claim, Conflict, Model, RowScore, Score, Verdict
from pyinfer.model.network import Edge
from pyinfer.model.results import Change, Changes, Enumeration, Point, Result
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import reading

RESULT, ENUMERATION, EXPERIMENTS, CHECKPOINT = "result.json", "enumeration.json", "experiments.tsv", "checkpoint.npz"
TRADEOFF, CHANGES, POINT_FILES = "tradeoff.tsv", "changes.tsv", "tradeoff/*.bnet"
Count = Annotated[int, msgspec.Meta(ge=0)]


class Stored(msgspec.Struct, kw_only=True):
    """What result.json and enumeration.json have in common."""

    version: str
    kind: str  # "multilevel" keeps its model in model.json, and any other in model.bnet
    title: str | None = None
    inputs: dict[str, str]  # file: its hash
    settings: dict[str, Any]
    directory: str  # where the paths start, seen from the folder
    claims: tuple[Claim, ...]
    details: dict[str, Any]

    @property
    def source(self) -> str:
        """The study file or the network that the command named first."""
        is_study = "study" in self.settings and "knowledge" not in self.settings
        return str(self.settings.get("study" if is_study else "network"))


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
    added: tuple[Edge, ...]
    pruned: tuple[Edge, ...]
    tradeoff: tuple[Point, ...] = ()

    def with_models(self, models: Sequence[Model]) -> Result:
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
        "changes": result.changes and asdict(result.changes) | {"ranked": [c._asdict() for c in result.changes.ranked]},
        "tradeoff": [point._replace(model=point_file(point))._asdict() for point in result.tradeoff],
        "models": len(result.models),
    }


def format_result(result: Result, provenance: Mapping[str, Any]) -> str:
    before, after = (score and score_fields(score) for score in (result.before, result.after))
    fields = {**summary_fields(result), **provenance, "history": result.history, "before": before, "after": after}
    return format_record(fields | {"added": result.added, "pruned": result.pruned})


def format_enumeration(found: Enumeration, study_digest: str, provenance: Mapping[str, Any]) -> str:
    fields = {"count": found.count, "complete": found.complete, "claims": found.claims, "details": found.details}
    return format_record({**fields, "study": study_digest, **provenance})


def stored_path(folder: Path) -> Path:
    for path in (folder / ENUMERATION, folder / RESULT):
        if path.is_file():
            return path
    raise InputError(f"holds no result (it has no {RESULT}); give the --out of `infer` or `enumerate`", str(folder))


def read_stored(folder: Path) -> StoredResult | StoredEnumeration:
    fields = read_record(path := stored_path(folder))
    with reading(path):
        if path.name == ENUMERATION:
            return decode(fields, StoredEnumeration)
        # Named tuples are stored as objects, but msgspec checks them only as plain tuples. Metrics lie beside a score.
        fields["conflicts"] = [tuple(Conflict(**conflict)) for conflict in fields["conflicts"]]
        fields["tradeoff"] = [tuple(Point(**point))[:-1] for point in fields.get("tradeoff", ())]
        if fields["changes"]:
            fields["changes"]["ranked"] = [tuple(Change(**change)) for change in fields["changes"].get("ranked", ())]
        for score in filter(None, (fields["before"], fields["after"])):
            score["metrics"] = {name: value for name, value in score.items() if name not in Score.__annotations__}
            score["rows"] = [tuple(RowScore(**row)) for row in score["rows"]]
        return decode(fields, StoredResult)


def point_file(point: Point) -> str:
    return POINT_FILES.replace("*", str(point.changes))


def format_tradeoff(curve: Sequence[Point]) -> str:
    rows = ((p.changes, p.score, point_file(p), p.rows_met, "yes" if p.proved else "no") for p in curve)
    return format_tsv(("changes", "score", "model", "rows_met", "proved"), rows)


def format_changes(changes: Sequence[Change]) -> str:
    header = ("node", "points", "rows", "words", "old", "new", "breaks", "works_with", "support", "needed_for")
    cells = ([getattr(change, name) for name in header] for change in changes)
    return format_tsv(header, ([" ".join(cell) if isinstance(cell, tuple) else cell for cell in row] for row in cells))


def format_rows(after: Score, before: Score | None = None) -> str:
    """The evidence row by row, with the draft's values beside the model's if there is a draft."""
    rows = [
        row._replace(limited_by=" ".join(row.limited_by), weight="must" if row.must else row.weight)[: len(ROW_COLUMNS)]  # type: ignore[arg-type]
        for row in after.rows
    ]
    if before is None:
        return format_tsv(ROW_COLUMNS, rows)
    header = [*ROW_COLUMNS, "predicted_before", "score_before"]
    return format_tsv(header, ([*row, old.predicted, old.score] for row, old in zip(rows, before.rows)))
