"""Relative outcomes: one experiment's readout is higher than another's, lower, or the same."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pyinfer.evidence.outcomes import Experiment, Outcome, Outcomes
from pyinfer.model.evidence import Condition, Evidence, describe
from pyinfer.runtime.errors import Location

RELATIONS = {1: "higher than", -1: "lower than", 0: "same as"}  # by the sign of the difference
ANYTHING = Outcome(0.0, 1.0, "")


class Side(NamedTuple):
    """What is compared: a node's prediction under a condition."""

    condition: Condition
    node: str

    def __str__(self) -> str:
        return f"{self.node} under {describe(self.condition) or 'no perturbation'}"


@dataclass(frozen=True)
class Comparison:
    """It has a copy of the other row's side, so it keeps its meaning when that row is dropped or held out."""

    id: str
    own: Side
    sign: int  # see `RELATIONS`
    other: Side
    label: str  # such as "higher than wt"
    weight: float = 1.0
    note: str = ""
    where: Location | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.own} is {'' if self.sign else 'the '}{RELATIONS[self.sign]} {self.other}"


@dataclass(frozen=True)
class Comparisons(Evidence[Comparison]):
    kind, title, row_type = "comparisons", "relative outcomes", Comparison

    resting: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def sides(self) -> Outcomes:
        """Each side once, as an experiment that any prediction meets; so what predicts outcomes serves here too."""
        return Outcomes(tuple(Experiment("", *side, ANYTHING, flat=True) for side in self._places), self.resting)

    @cached_property
    def _places(self) -> dict[Side, int]:
        distinct = dict.fromkeys(side for row in self.rows for side in (row.own, row.other))
        return {side: place for place, side in enumerate(distinct)}

    def places(self, row: Comparison) -> tuple[int, int]:
        """Of its own side and the other, among the rows of `sides`."""
        return self._places[row.own], self._places[row.other]

    def condition(self, row: Comparison) -> Condition:
        return self.sides.condition(self.sides.rows[self._places[row.own]])

    @property
    def observed(self) -> list[str]:
        return self.sides.observed

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return self.sides.measured()
