"""How well inference predicts conditions that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from pyinfer.analysis.committee import Committee, grouped
from pyinfer.formats.table import format_tsv
from pyinfer.inference.jobs import new_request
from pyinfer.inference.loading import File, Options, Tables, begin
from pyinfer.inference.workflow import infer_study
from pyinfer.model.findings import RowScore
from pyinfer.model.options import Method, Source
from pyinfer.model.results import point_at
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.errors import InputError, notice
from pyinfer.runtime.run import Run

CURVE = (1, 2, 3, 4, 6, 9, 12, 16, 24, 32, 48)  # numbers of changes


class Fold(NamedTuple):
    """Scores end at 1: they are shares of the best possible score, or kappa for a multi-level study."""

    fold: str  # its number, or "all"
    predictor: (
        str  # "draft", "best" (the model that `infer` returns), "ensemble" (the consensus) or such as "2 changes"
    )
    conditions: int  # held out
    rows: int
    seen: float  # on the other rows
    unseen: float


@dataclass(frozen=True)
class CrossValidation:
    folds: list[Fold]
    overall: list[Fold]  # `unseen` is over all rows, each predicted in the fold that held it out

    def table(self) -> str:
        return format_tsv(Fold._fields, [*self.folds, *self.overall])


def cross_validate(
    source: Source,
    evidence: Tables = None,
    *,
    folds: int = 5,
    models: int = 1,
    method: Method = "auto",
    constraints: File | Sequence[File] = (),
    **options: Unpack[Options],
) -> CrossValidation:
    """Split the conditions into folds, and score each fold with what `infer` makes of the others.

    `effort` applies to each fold, and `time` to all together. With several `models` their consensus is scored too.
    """
    run, study, _ = begin(source, evidence, options)
    run_options = run.options.copy()
    if any(block.exclusive for block in study.evidence):
        notice("a fold's steady states are not the only ones, so --states fixed is used")
        study = study.with_evidence(block.loosened() for block in study.evidence)
    members = ((block, row) for block in study.evidence for row in block.rows)
    by_condition = grouped(members, lambda pair: pair[0].group(pair[1]))
    inputs, hard = study.space.inputs if isinstance(study.space, ModelSpace) else (), set(study.hard)
    wild = {block.group(row) for block in study.evidence for row in block.wild_types(inputs)}
    soft = {key: [pair for pair in pairs if pair[1].id not in hard] for key, pairs in by_condition.items()}
    by_condition = {key: pairs for key, pairs in soft.items() if pairs and key not in wild}
    if kept := len(study.rows) - sum(map(len, by_condition.values())):
        notice(f"{kept:,} wild-type or hard rows stay in the training of every fold")
    lines = {name: row.id for pairs in by_condition.values() for block, row in pairs for name in block.scored_ids(row)}
    groups: list[Sequence[str]] = [
        [name for b, row in pairs for name in b.scored_ids(row)] for pairs in by_condition.values()
    ]
    if folds < 2:
        raise InputError(f"--folds must be at least 2, got {folds}")
    if len(groups) < 2:
        raise InputError(
            f"cross-validation holds out whole conditions, wild types aside, and needs two or more; found {len(groups)}"
        )
    if len(groups) < folds:
        notice(f"there are only {len(groups)} conditions, so each is a fold")
    parts = _deal(groups, min(folds, len(groups)), np.random.default_rng(run.seed))
    found: list[Fold] = []
    pooled: dict[str, list[RowScore]] = {}
    curve = study.reference is not None and isinstance(study.space, ModelSpace) and method in ("auto", "genetic")
    request, most = new_request(method, models, constraints=constraints, curve=curve), 0
    for number, part in enumerate(parts, 1):
        held = {row for group in part for row in group}
        if run.timed:
            run_options["time"] = max(1e-3, 0.9 * run.stop.seconds_left / (len(parts) - number + 1))
        with Run(run_options, label=f"fold {number} of {len(parts)}: ") as fold_run:
            result = infer_study(study.without(lines[name] for name in held), request, fold_run)
        if result.interrupted:
            raise KeyboardInterrupt  # a fold's model is no result of this job
        if result.model is None:
            advice = "see `pyinfer explain`" if "hard_rows" in result.details else "use --method auto"
            raise InputError(f"no model was found without fold {number}; {advice}")
        predictors: dict[str, Any] = {"draft": study.draft and [study.draft], "best": [result.model]}
        predictors["ensemble"] = models > 1 and result.models
        if result.tradeoff:
            most = max(most, result.tradeoff[-1].changes)
            sizes = (size for size in CURVE if size >= result.tradeoff[0].changes)
            predictors |= {_named(size): [point_at(result.tradeoff, size).model] for size in sizes}
        for name, voting in predictors.items():
            if voting:
                rows = (committee := Committee(voting, study)).consensus()
                seen, unseen = ([row for row in rows if (row.id in held) == side] for side in (False, True))
                found.append(Fold(str(number), name, len(part), len(unseen), *map(committee.quality, (seen, unseen))))
                pooled.setdefault(name, []).extend(unseen)
    # Past the most changes of any fold, the curve only repeats the best model.
    beyond = {_named(size) for size in CURVE if size >= most}
    found = [fold for fold in found if fold.predictor not in beyond]
    pooled = {name: rows for name, rows in pooled.items() if name not in beyond and len(rows) == len(pooled["best"])}
    seen_by = {name: float(np.mean([fold.seen for fold in found if fold.predictor == name])) for name in pooled}
    overall = [
        Fold("all", n, len(groups), len(rows), seen_by[n], committee.quality(rows)) for n, rows in pooled.items()
    ]
    return CrossValidation(found, overall)


def _named(changes: int) -> str:
    return f"{changes} change{'s' * (changes > 1)}"


def _deal(groups: list[Sequence[str]], folds: int, rng: np.random.Generator) -> list[list[Sequence[str]]]:
    """Large conditions are dealt first, each to the fold with the fewest rows."""
    parts: list[list[Sequence[str]]] = [[] for _ in range(folds)]
    sizes = np.zeros(folds, int)
    for group in sorted((groups[i] for i in rng.permutation(len(groups))), key=len, reverse=True):
        parts[lightest := sizes.argmin()].append(group)
        sizes[lightest] += len(group)
    return parts
