"""Steady states: fixed points, of which some values may be unknown."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pyinfer.model.evidence import Condition, Evidence, describe
from pyinfer.model.options import States, StudyOptions, Update
from pyinfer.runtime.errors import Location

CLAIMS = {"fixed": "", "only-fixed": "the only fixed points", "only": "the only attractors"}


@dataclass(frozen=True)
class SteadyState:
    """A fixed point of which some or all values were seen."""

    id: str
    values: Condition
    condition: Condition = frozenset()
    weight: float = 1.0
    where: Location | None = field(default=None, compare=False)

    def __str__(self) -> str:
        clamps = f" under {describe(self.condition)}" if self.condition else ""
        return f"{describe(self.values)} is a steady state{clamps}"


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
    def by_condition(self) -> dict[Condition, list[SteadyState]]:
        states: dict[Condition, list[SteadyState]] = {}
        for state in self.rows:
            states.setdefault(state.condition, []).append(state)
        return states

    def is_complete(self, condition: Condition) -> bool:
        """Whether no attractor may exist under it but its states."""
        return self.mode != "fixed" and condition not in self.incomplete

    @property
    def exclusive(self) -> str:
        return CLAIMS[self.mode] * any(map(self.is_complete, self.by_condition))

    @property
    def lapsed(self) -> str:
        return CLAIMS[self.mode] * (not self.incomplete.isdisjoint(self.by_condition))

    def loosened(self) -> Self:
        return replace(self, mode="fixed")

    def subset(self, rows: Iterable[SteadyState]) -> Self:
        kept = tuple(rows)
        dropped = (row.condition for row in set(self.rows).difference(kept) if self.mode != "fixed")
        return replace(self, rows=kept, incomplete=self.incomplete.union(dropped))

    def options(self) -> StudyOptions:
        return {"states": self.mode, "update": self.update}

    def group(self, row: SteadyState) -> Hashable:
        """A state without a perturbation is a condition of its own."""
        return row.condition if dict(row.condition).keys() - self.resting else (row.values,)
