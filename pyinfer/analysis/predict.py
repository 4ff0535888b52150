"""What an ensemble predicts for any node under any condition, and how far its models agree."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pyinfer.analysis.committee import Committee, voters
from pyinfer.analysis.sources import Models, open_models
from pyinfer.analysis.surplus import surplus_claims
from pyinfer.formats.evidence.designs import read_design
from pyinfer.formats.results.stored import format_rows
from pyinfer.formats.study.reader import with_tables
from pyinfer.formats.table import format_tsv
from pyinfer.inference.loading import Tables, new_run
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.findings import Claim, RowScore, Score
from pyinfer.model.options import Source, several
from pyinfer.runtime.errors import InputError, Interrupted, LimitError
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import Stopped

MAX_VALUES = 50_000_000  # models x rows, and conditions x nodes
PREDICTING_SHARE = 0.85  # of --time


class Prediction(NamedTuple):
    condition: str
    node: str
    outcome: str  # the consensus, as an experiment would report it
    consensus: float  # the median over the models
    agreement: float  # the share of models that predict this outcome
    mean: float
    spread: float  # the standard deviation
    low: float
    high: float


@dataclass(frozen=True)
class Predictions:
    models: int
    rows: list[Prediction] = field(repr=False)
    claims: list[Claim]
    quality: float | None = None  # with `against`: the consensus's share of the best score, or its kappa
    scored: Sequence[RowScore] = field(default=(), repr=False)

    def table(self) -> str:
        """Its first three columns make it an experiment table. Evidence that names no node is shown as scored."""
        if self.scored and not self.rows:
            return format_rows(Score.of(self.scored))
        header = ("Perturbation", "Observed node", "Outcome", *map(str.title, Prediction._fields[3:]))
        return format_tsv(header, self.rows)


def predict(
    source: Models,
    conditions: str | Mapping[str, int] | Iterable[str | Mapping[str, int]] | None = None,
    nodes: str | Iterable[str] | None = None,
    *,
    table: Source | None = None,
    against: Tables = None,
    drugs: Source | None = None,
    readouts: Source | None = None,
    study: Source | None = None,
    models: int | None = None,
    time: float | None = None,
    progress: bool = False,
) -> Predictions:
    """Predict `nodes` (by default all) under each condition.

    `source` is a result folder, a result, one model or a list of them, or a study to infer models for. `table`
    lists conditions and, if it likes, nodes. `against` is evidence: its rows are predicted, and scored too.
    A condition may name `drugs` of a panel, and a node may be a named readout.

    >>> either = [{"A": "A", "B": "B", "C": rule} for rule in ("A | B", "A & B", "A")]
    >>> predict(either, "A OE, B KO", "C").rows[0][:5]
    ('A=1, B=0', 'C', 'ON', 1.0, 0.666667)

    Raises
    ------
    Interrupted
        On Ctrl-C; its `result` holds the predictions of the models that were asked so far.
    """
    if against is not None and (conditions or nodes or table is not None):
        raise InputError("--against names its own conditions and nodes; leave out --set, --node and --table")
    run = new_run(time=time, progress=progress, jobs=1)
    ensemble, _, complete, claims = open_models(source, study, models, run)
    ensemble.define(readouts, drugs)
    claims += surplus_claims(ensemble, run.stop)
    scored: Sequence[RowScore] = ()
    if against is not None:
        named = replace(ensemble.study, readouts=ensemble.dynamics.names.readouts)
        ensemble = Committee(ensemble.models, with_tables(named, several(against), ensemble.drugs))
        with run.needing("the models were scored"):
            asked, scored = ensemble.measured(), ensemble.consensus()
    else:
        watched = ensemble.read_observed(nodes, "--node")
        given = [conditions] if isinstance(conditions, str | Mapping) else list(conditions or [""] * (table is None))
        texts = (c if isinstance(c, str) else ", ".join(f"{node}={level}" for node, level in c.items()) for c in given)
        asked = [
            (condition, node)
            for text in texts
            for condition in [ensemble.read_background(text, "--set")[1]]
            for node in watched
        ]
        for where, cells, node in () if table is None else read_design(table):
            condition = ensemble.read_condition(cells, where)
            asked += [(condition, name) for name in (ensemble.read_observed(node, where) if node else watched)]
    with run, run.stage("predicting", 1, PREDICTING_SHARE) as stage:
        used, rows = _rows(ensemble, asked, stage) if asked else (len(ensemble.models), [])
    if used < len(ensemble.models):
        claims.append(
            Claim("sampled", f"only {used:,} of the {len(ensemble.models):,} models were asked ({run.cause}).")
        )
    claims.append(spread_claim(used, complete and used == len(ensemble.models)))
    found = Predictions(used, rows, claims, ensemble.quality(scored) if scored else None, scored)
    if run.interrupted:
        raise Interrupted(found)
    return found


def spread_claim(models: int, complete: bool) -> Claim:
    if complete:
        return Claim("proved", f"these {models:,} are all the models that fit, so no other can disagree.")
    if models == 1:
        return Claim("note", "One model has no spread; `infer --models N` shows how sure a prediction is.")
    return Claim("sampled", f"the spread is over {models:,} models, and others may fit too.")


def _rows(ensemble: Committee, asked: list[tuple[Condition, str]], stage: Stage) -> tuple[int, list[Prediction]]:
    """With the number of models that there was time for."""
    conditions, nodes = ({key: i for i, key in enumerate(dict.fromkeys(keys))} for keys in zip(*asked))
    if max(len(asked) * len(ensemble.models), len(conditions) * len(nodes)) > MAX_VALUES:
        raise LimitError(f"that is over {MAX_VALUES:,} predictions; use fewer conditions, nodes or --models")
    cells = tuple(np.array([(conditions[condition], nodes[node]) for condition, node in asked]).T)
    ensemble.caution(list(conditions), list(nodes))
    each = []
    with suppress(Stopped):
        for found in ensemble.predict(list(conditions), list(nodes)):
            each.append(found[cells])
            stage.spent += 1 / len(ensemble.models)
            stage.show()
    if not each:
        raise stage.run.cut_short("one model was asked")
    values = np.array(each)
    consensus = np.median(voters(values), axis=0)
    outcomes = ensemble.dynamics.outcomes(consensus)
    agreement = np.mean([ensemble.dynamics.outcomes(own) == outcomes for own in values], axis=0)
    figures = np.round([consensus, agreement, values.mean(0), values.std(0), values.min(0), values.max(0)], 6)
    spelt = {condition: describe(condition) for condition in conditions}
    return len(each), [
        Prediction(spelt[condition], node, ensemble.dynamics.label(outcome), *numbers)
        for (condition, node), outcome, numbers in zip(asked, outcomes.tolist(), figures.T.tolist())
    ]
