"""Properties of partly known states: where they rest, and what they reach under most permissive dynamics."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pyinfer.model.evidence import Condition, Evidence, describe
from pyinfer.runtime.errors import Location

PropertyKind = Literal[
    "fixed_point",
    "trap_space",
    "in_attractor",
    "reach",
    "no_reach",
    "differ",
    "all_fixed_points",
    "all_reachable_fixed_points",
]
WORDING: dict[PropertyKind, str] = {
    "fixed_point": "{to} is a fixed point",
    "trap_space": "the values of {to} can never change",
    "in_attractor": "{to} lies in a minimal trap space",
    "reach": "{start} reaches {to}",
    "no_reach": "{start} does not reach {to}",
    "differ": "{start} differs from {to}",
    "all_fixed_points": "every fixed point is {to}",
    "all_reachable_fixed_points": "every fixed point that {start} reaches is {to}",
}
WITH_START = ("reach", "no_reach", "differ", "all_reachable_fixed_points")
WITH_LIST = ("all_fixed_points", "all_reachable_fixed_points")


class NamedState(NamedTuple):
    """It stands for one full state with these values, the same in every property."""

    name: str
    values: Condition


@dataclass(frozen=True)
class Property:
    id: str
    kind: PropertyKind
    start: NamedState | None  # given for the kinds WITH_START
    ends: tuple[NamedState, ...]  # one, but for the kinds WITH_LIST, which need only their given values
    condition: Condition = frozenset()  # a clamp takes the place of its node's rule
    weight: float = 1.0
    where: Location | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        ends = " or ".join(state.name for state in self.ends)
        return WORDING[self.kind].format(start=self.start and self.start.name, to=ends)

    def __str__(self) -> str:
        return self.text + (f" under {describe(self.condition)}" if self.condition else "")

    @property
    def states(self) -> list[NamedState]:
        """Those whose unknown values matter to it, the start first."""
        return [*filter(None, [self.start]), *(() if self.kind in WITH_LIST else self.ends)]


@dataclass(frozen=True)
class Properties(Evidence[Property]):
    kind, title, row_type = "properties", "properties of named states", Property
    completed = True

    def condition(self, row: Property) -> Condition:
        return row.condition

    def least_loss(self, row: Property) -> float:
        return row.weight

    def group(self, row: Property) -> Hashable:
        return row.id
