"""Observations of a Boolean system: perturbation outcomes and steady states."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pyinfer.runtime.errors import Location

Condition = frozenset[tuple[str, int]]  # nodes clamped to 0 or 1


def describe(condition: Condition) -> str:
    return ", ".join(f"{node}={value}" for node, value in sorted(condition))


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
class Evidence:
    """Row IDs are unique over both kinds."""

    experiments: tuple[Experiment, ...] = ()
    states: tuple[SteadyState, ...] = ()
    flat: bool = False  # score each row alone, without the rows above it
