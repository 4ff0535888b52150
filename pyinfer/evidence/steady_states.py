"""Steady states: fixed points, of which some values may be unknown."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

from pyinfer.model.evidence import Condition, Evidence, Must, Values, describe, value_points
from pyinfer.model.options import States, StudyOptions, Update
from pyinfer.runtime.errors import Location

CLAIMS = {"fixed": "", "only-fixed": "the only fixed points", "only": "the only attractors"}
TOLD_VALUES = 12


@dataclass(frozen=True)
class SteadyState:
    """A fixed point of which some or all values were seen, or one of those values."""

    id: str
    values: Condition
    condition: Condition = frozenset()
    weight: float = 1.0
    where: Location | None = field(default=None, compare=False)
    numbers: Values = ()  # measured between 0 and 1
    part_of: str = ""  # if it is one value: the name of its state

    @property
    def state(self) -> str:
        return self.part_of or self.id

    @cached_property
    def seen(self) -> Values:
        return tuple(sorted([*self.values, *self.numbers]))

    def __str__(self) -> str:
        clamps = f" under {describe(self.condition)}" if self.condition else ""
        told = ", ".join(f"{node}={value:g}" for node, value in self.seen[: TOLD_VALUES + 1])
        if self.part_of:
            return f"{told} in the steady state {self.part_of}{clamps}"
        return f"{told if len(self.seen) <= TOLD_VALUES else f'{len(self.seen):,} values'} is a steady state{clamps}"

    def agreement(self, point: Mapping[str, int]) -> float:
        return 1 - math.fsum((point[node] - value) ** 2 for node, value in self.seen) / (len(self.seen) or 1)

    def value(self, node: str, seen: float, weight: float) -> "SteadyState":
        """One of its values as a row of its own."""
        bits, numbers = (frozenset([(node, int(seen))]), ()) if seen in (0, 1) else (frozenset(), ((node, seen),))
        return SteadyState(f"{self.id}:{node}", bits, self.condition, weight, self.where, numbers, self.id)

    def split(self) -> list["SteadyState"]:
        """A row for each value; their scores add up to its own."""
        if self.part_of or not self.seen:
            return [self]
        share = self.weight if isinstance(self.weight, Must) else self.weight / len(self.seen)
        return [self.value(node, seen, share) for node, seen in self.seen]


class State(NamedTuple):
    """The rows that one fixed point has to serve."""

    name: str
    rows: Sequence[SteadyState]
    values: Condition  # rounded, and without those that lie halfway
    condition: Condition

    @property
    def weight(self) -> float:
        return math.fsum(row.weight for row in self.rows)

    def stakes(self) -> dict[str, Fraction | None]:
        """The points that hang on each of its values; None if it must hold."""
        return {
            node: None if isinstance(row.weight, Must) else value_points(row.weight, len(row.seen), value)[1]
            for row in self.rows
            for node, value in row.seen
            if value != 0.5
        }

    def floor(self) -> Fraction:
        """What any fixed point earns for its measured numbers."""
        return sum((value_points(r.weight, len(r.seen), v)[0] for r in self.rows for _, v in r.numbers), Fraction())


def _rounded(seen: Iterable[tuple[str, float]]) -> Condition:
    return frozenset((node, int(value > 0.5)) for node, value in seen if value != 0.5)


@dataclass(frozen=True)
class SteadyStates(Evidence[SteadyState]):
    kind, title, row_type = "steady_states", "steady states", SteadyState

    mode: States = "fixed"
    update: Update = "trap"  # what an attractor is, if the states are the only ones
    resting: frozenset[str] = frozenset()  # inputs that the rows' conditions hold although nobody perturbed them
    incomplete: frozenset[Condition] = frozenset()  # some of their states were dropped

    def condition(self, row: SteadyState) -> Condition:
        return row.condition

    @cached_property
    def states(self) -> dict[str, State]:
        parts = defaultdict(list)
        for row in self.rows:
            parts[row.state].append(row)
        return {
            name: State(name, rows, _rounded(pair for row in rows for pair in row.seen), rows[0].condition)
            for name, rows in parts.items()
        }

    @cached_property
    def by_condition(self) -> dict[Condition, list[State]]:
        states: dict[Condition, list[State]] = {}
        for state in self.states.values():
            states.setdefault(state.condition, []).append(state)
        return states

    @cached_property
    def noisy(self) -> list[str]:
        return [row.id for row in self.rows if row.numbers]

    @cached_property
    def ceiling(self) -> float:
        noise = (row.weight * min(v, 1 - v) ** 2 / len(row.seen) for row in self.rows for _, v in row.numbers)
        return self.max_score - math.fsum(noise)

    def least_loss(self, row: SteadyState) -> float:
        return 0.0 if self.exclusive else row.weight / max(1, len(row.seen))

    def rounded(self) -> Self:
        if not self.noisy:
            return self
        return replace(self, rows=tuple(replace(row, values=_rounded(row.seen), numbers=()) for row in self.rows))

    def split(self) -> Self:
        """What states claim together lapses with any one value, so then they stay whole."""
        return self if self.exclusive else replace(self, rows=tuple(part for row in self.rows for part in row.split()))

    def origin(self, row: SteadyState) -> tuple[str, str, float] | None:
        return (row.part_of, *row.seen[0]) if row.part_of and row.seen else None

    def stiff(self, row: SteadyState, points: float) -> SteadyState:
        return replace(row, weight=Must(points * len(row.seen)))

    def is_complete(self, condition: Condition) -> bool:
        """Whether no attractor may exist under it but its states."""
        return self.mode != "fixed" and condition not in self.incomplete

    @cached_property
    def exclusive(self) -> str:
        return CLAIMS[self.mode] * any(self.is_complete(row.condition) for row in self.rows)

    @property
    def lapsed(self) -> str:
        return CLAIMS[self.mode] * (not self.incomplete.isdisjoint(self.by_condition))

    def loosened(self) -> Self:
        return replace(self, mode="fixed")

    def subset(self, rows: Iterable[SteadyState]) -> Self:
        kept = tuple(rows)
        names = {row.id for row in kept}
        dropped = (row.condition for row in self.rows if self.mode != "fixed" and row.id not in names)
        return replace(self, rows=kept, incomplete=self.incomplete.union(dropped))

    def options(self) -> StudyOptions:
        return {"states": self.mode, "update": self.update}

    def group(self, row: SteadyState) -> Hashable:
        """A state without a perturbation is a condition of its own."""
        return row.condition if dict(row.condition).keys() - self.resting else (self.states[row.state].values,)
