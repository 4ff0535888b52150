"""Perturbation outcomes, and which of them stand above which."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from pyinfer.model.evidence import Condition, Evidence, Must, describe, overlay
from pyinfer.model.findings import RowScore
from pyinfer.model.options import StudyOptions
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.errors import Location


def agreement_of(predicted: float, low: float, high: float, measured: float) -> float:
    """The scorer has numba compile it; the exact engine calls it as it is, and so starts sooner."""
    if low <= predicted <= high:
        return 1.0
    if measured:
        return 1 - max(low - predicted, predicted - high) ** 2
    return predicted / low if predicted < low else (1 - predicted) / (1 - high)


class Outcome(NamedTuple):
    """The range in which a node's mean activity was seen."""

    low: float
    high: float
    label: str
    measured: bool = False  # a number or range, judged by squared distance, and not a category

    @property
    def noisy(self) -> bool:
        """A measurement that a model is expected to come near, not to hit."""
        ends = (0, 1) if self.low == self.high else (0, 0.5, 1)
        return self.measured and not any(self.low <= value <= self.high for value in ends)


CATEGORIES = {
    outcome.label: outcome
    for outcome in (
        Outcome(0.0, 0.0, "OFF"),
        Outcome(0.0, 0.5, "OFF/Some"),
        Outcome(0.25, 0.75, "Some"),
        Outcome(0.5, 1.0, "Some/ON"),
        Outcome(1.0, 1.0, "ON"),
    )
}


@dataclass(frozen=True)
class Experiment:
    """One row of an experiment table."""

    id: str
    condition: Condition
    node: str
    outcome: Outcome
    weight: float = 1.0
    note: str = ""
    where: Location | None = field(default=None, compare=False)
    flat: bool = False  # its table has no hierarchy: it stands neither above nor below another row

    def __str__(self) -> str:
        return f"{self.node} is {self.outcome.label} under {describe(self.condition) or 'no perturbation'}"


@dataclass(frozen=True)
class Outcomes(Evidence[Experiment]):
    kind, title, row_type = "outcomes", "perturbation outcomes", Experiment

    resting: Mapping[str, int] = field(default_factory=dict)

    def condition(self, row: Experiment) -> Condition:
        return overlay(self.resting, row.condition)

    @property
    def observed(self) -> list[str]:
        return [row.node for row in self.rows]

    @property
    def noisy(self) -> list[str]:
        return [row.id for row in self.rows if row.outcome.noisy]

    def stiff(self, row: Experiment, points: float) -> Experiment:
        """It is met whatever the rows above it do, and then costs those below it nothing."""
        return replace(row, weight=Must(points), flat=True)

    def options(self) -> StudyOptions:
        return {"flat": all(row.flat for row in self.rows)}

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return [(row.condition, row.node) for row in self.rows]

    def ranks(self, inputs: Collection[str]) -> tuple[list[int], list[list[int]]]:
        """The rank of each row, and the ranks above each rank.

        A rank is a node's rows with one condition, inputs at rest aside; its flat rows make one more. A node's
        ranks are consecutive, and nodes come in the order of their first rows.
        """
        resting = frozenset((self.resting or dict.fromkeys(inputs, 0)).items())
        if resting not in self._ranks:
            self._ranks[resting] = self._rank(resting)
        return self._ranks[resting]

    @cached_property
    def _ranks(self) -> dict[Condition, tuple[list[int], list[list[int]]]]:
        """Every scoring asks for them."""
        return {}

    @cached_property
    def labels(self) -> dict[Condition, str]:
        return {condition: describe(condition) for condition in {row.condition for row in self.rows}}

    def _rank(self, resting: Condition) -> tuple[list[int], list[list[int]]]:
        by_node: dict[str, dict[Condition | None, int]] = defaultdict(dict)
        keys = (None if row.flat else row.condition - resting for row in self.rows)
        own = [by_node[row.node].setdefault(key, len(by_node[row.node])) for row, key in zip(self.rows, keys)]
        first: dict[str, int] = {}
        above: list[list[int]] = []
        for node, places in by_node.items():
            first[node] = len(above)
            ranked = [key for key in places if key is not None]
            subsets = dict(zip(ranked, strict_subsets(ranked)))
            above += [[] if key is None else [first[node] + places[ranked[i]] for i in subsets[key]] for key in places]
        return [first[row.node] + rank for row, rank in zip(self.rows, own)], above

    def wild_types(self, inputs: Collection[str]) -> Iterable[Experiment]:
        """Those that perturb nothing, and those that set only inputs and stand above a mutant."""
        ranks, above = self.ranks(inputs)
        signals = {*inputs, *self.resting}
        plain = [signals.issuperset(dict(row.condition)) for row in self.rows]
        upper = {other for rank, is_plain in zip(ranks, plain) if not is_plain for other in above[rank]}
        return (
            row
            for row, rank, is_plain in zip(self.rows, ranks, plain)
            if is_plain and (rank in upper or not row.condition)
        )

    def has_fixed_ranks(self, space: ModelSpace) -> bool:
        """Should a node become an input, or cease to be one, knocking it out would move a row to another rank."""
        free = (rules for rules in space.values() if rules.may_be_input and not rules.fixed)
        movable = {(rules.node, 0) for rules in free if (rules.node, 1) in rules.literals}
        return bool(self.resting) or all(row.flat or movable.isdisjoint(row.condition) for row in self.rows)

    def consensus(self, votes: Sequence[Sequence[RowScore]], inputs: Collection[str]) -> list[RowScore]:
        """A row's score depends on the rows above it, so it is worked out from all the median predictions."""
        rows = [sorted(scores, key=lambda row: row.predicted)[len(scores) // 2] for scores in votes]
        ranks, above = self.ranks(inputs)
        agreed = [1.0] * len(above)
        for row, rank in zip(rows, ranks):
            agreed[rank] *= row.agreement
        return [
            row._replace(score=row.weight * row.agreement * prod(agreed[i] for i in above[rank]), limited_by=())
            for row, rank in zip(rows, ranks)
        ]


def strict_subsets(conditions: Sequence[Condition]) -> list[list[int]]:
    """For each of these distinct conditions, the positions of those that it strictly contains.

    >>> strict_subsets([frozenset(), frozenset([("A", 0)]), frozenset([("A", 0), ("B", 1)])])
    [[], [0], [0, 1]]
    """
    # Filing each condition under its rarest clamp leaves few to compare.
    uses = Counter(clamp for condition in conditions for clamp in condition)
    filed = defaultdict(list)
    for position, condition in enumerate(conditions):
        filed[min(condition, key=uses.__getitem__, default=None)].append(position)
    return [
        sorted(other for clamp in (None, *condition) for other in filed.get(clamp, ()) if conditions[other] < condition)
        for condition in conditions
    ]
