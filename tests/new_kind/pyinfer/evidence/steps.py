"""Single updates: in a state, a node's rule gives a value."""

from dataclasses import dataclass, field

from pyinfer.model.evidence import Condition, Evidence, describe
from pyinfer.runtime.errors import Location


@dataclass(frozen=True)
class Step:
    id: str
    state: Condition
    node: str
    value: int
    weight: float = 1.0
    where: Location | None = field(default=None, compare=False)

    def __str__(self):
        return f"{self.node} becomes {self.value} at {describe(self.state)}"


@dataclass(frozen=True)
class Steps(Evidence[Step]):
    kind, title, row_type = "steps", "single updates", Step

    def condition(self, row):
        return row.state
