"""The levels at which a multi-level model should settle, and the best that any model could do on them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from pyinfer.model.evidence import Condition, Evidence
from pyinfer.model.findings import Claim, Conflict, Explanation, RowScore
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.ordinal import kappa

Held = Mapping[str, int]  # a condition: the variables that are perturbed, and their levels


class LevelReading(NamedTuple):
    """The level at which a variable should settle."""

    id: str  # its line, after the file's name if there are several tables
    node: str
    level: int


class Assay(NamedTuple):
    """One experiment of a specification."""

    name: str  # cell_line|source|experiment_particular
    held: Held
    readings: tuple[LevelReading, ...]

    @property
    def id(self) -> str:
        return self.name

    @property
    def weight(self) -> float:
        return float(len(self.readings))


@dataclass(frozen=True)
class Levels(Evidence[Assay]):
    kind, title, row_type = "levels", "multi-level specifications", Assay

    network: MultilevelNetwork  # for its ranges and constants
    notes: tuple[str, ...] = field(default=(), compare=False)  # on rows that are repeated, contradictory or unusable

    def condition(self, row: Assay) -> Condition:
        return frozenset(self.network.condition(row.held))

    @property
    def max_score(self) -> float:
        """The score is kappa."""
        return 1.0

    def subset(self, rows: Iterable[Assay]) -> Self:
        return replace(self, rows=tuple(rows), notes=())

    def scored_ids(self, row: Assay) -> list[str]:
        return [reading.id for reading in row.readings]

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return [(frozenset(assay.held.items()), reading.node) for assay in self.rows for reading in assay.readings]

    def backgrounds(self) -> Mapping[str, Condition]:
        """A cell line is what all its experiments hold alike."""
        lines: dict[str, Condition] = {}
        for assay in self.rows:
            if name := assay.name.split("|")[0]:
                lines[name] = lines.get(name, held := frozenset(assay.held.items())) & held
        return lines

    def consensus(self, votes: Sequence[Sequence[RowScore]], inputs: Collection[str]) -> list[RowScore]:
        return [sorted(scores, key=lambda row: row.predicted)[len(scores) // 2] for scores in votes]

    def quality(self, rows: Sequence[RowScore]) -> float:
        value = kappa([int(row.observed) for row in rows], [int(row.predicted) for row in rows])
        return 1.0 if value is None else value

    def contradictions(self) -> Explanation:
        return _contradictions(self)


class _Group(NamedTuple):
    """Readings of one variable under one condition, for which any model predicts a single level."""

    readings: list[LevelReading]
    levels: range  # that it can take
    reason: str


def _contradictions(block: Levels) -> Explanation:
    """What contradictory rows prove, whatever the target functions are."""
    groups = _groups(block)
    conflicts: list[Conflict] = []
    drop: list[str] = []
    for readings, levels, reason in groups:
        possible: dict[int, list[str]] = {}
        for row, node, level in readings:
            if level in levels:
                possible.setdefault(level, []).append(row)
            else:
                conflicts.append(Conflict((row,), (reason,), f"row {row} expects {node} at {level}, but {reason}"))
                drop.append(row)
        ranked = sorted(possible.items(), key=lambda item: -len(item[1]))
        for level, rows in ranked[1:]:
            common, (other, *_) = ranked[0]
            expect = f"expect {readings[0].node} at {common} and at {level} under the same perturbations"
            conflicts += [Conflict((other, row), (), f"rows {other} and {row} {expect}") for row in rows]
            drop += rows
    total = sum(len(group.readings) for group in groups)
    met, compared = total - len(drop), "Rows were compared with each other, with ranges and with constants"
    claims = (Claim("note", f"{compared}; what the edges rule out is not proved."),)
    details = {"most_rows_met": met, "rows": total, "notes": list(block.notes)}
    if not drop:
        return Explanation("skipped", 1.0, 1.0, claims=claims, details=details)
    proof = Claim("proved", f"no model can meet over {met} of the {total} rows.")
    return Explanation(
        "unsatisfiable", 1.0, _best_kappa(groups), tuple(conflicts), tuple(drop), (proof, *claims), details
    )


def _groups(block: Levels) -> list[_Group]:
    network, groups = block.network, {}
    for assay in block.rows:
        condition = network.condition(assay.held)
        for reading in assay.readings:
            node, variable = reading.node, network.variable(reading.node)
            if (condition, node) not in groups:
                (low, high), reason = variable.range, f"it ranges from {variable.low} to {variable.high}"
                if node in assay.held:
                    low = high = assay.held[node]
                    reason = f"its experiment holds it at {low}"
                elif node in network.constants:
                    low = high = network.constants[node]
                    reason = f"its target function is the constant {low}"
                groups[condition, node] = _Group([], range(low, high + 1), reason)
            groups[condition, node].readings.append(reading)
    return list(groups.values())


def _best_kappa(groups: list[_Group]) -> float:
    """Dinkelbach's iteration: both the error and its value by chance are sums over groups, so this is exact."""
    wanted = np.array([reading.level for group in groups for reading in group.readings])
    sizes = [len(group.readings) for group in groups]
    means = np.array([sum(reading.level for reading in group.readings) for group in groups]) / sizes
    levels = np.arange(max(group.levels.stop for group in groups))
    allowed = np.array([[level in group.levels for level in levels] for group in groups])
    best, ratio = -np.inf, 0.0
    while True:
        cost = (levels - means[:, None]) ** 2 - ratio * (levels - wanted.mean()) ** 2
        value = kappa(wanted, np.repeat(np.where(allowed, cost, np.inf).argmin(1), sizes))
        if value is None or value <= best:
            return 1.0 if value is None else best
        best, ratio = value, 1 - value
