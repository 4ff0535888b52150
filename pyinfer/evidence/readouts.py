"""Experiments that observe a weighted readout: its value, its order against another, or a drug pair's excess."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from pyinfer.evidence.comparisons import ANYTHING, Side
from pyinfer.evidence.outcomes import Experiment, Outcome, Outcomes
from pyinfer.model.evidence import Condition, Evidence, Must, describe, overlay
from pyinfer.model.readouts import Readout
from pyinfer.runtime.errors import Location

# Under "order" the sign compares two levels. The last two take a pair and its halves, and give the pair's excess.
Form = Literal["value", "order", "hsa", "bliss"]


class Level(NamedTuple):
    """A readout's prediction under a condition."""

    condition: Condition
    readout: Readout

    def __str__(self) -> str:
        return str(Side(self.condition, self.readout.name))


@dataclass(frozen=True)
class Reading:
    id: str
    levels: tuple[Level, ...]  # its own comes first
    outcome: Outcome
    form: Form = "value"
    sign: int = 0
    weight: float = 1.0
    note: str = ""
    where: Location | None = field(default=None, compare=False)
    flat: bool = True  # as for an `Experiment`; only values can stand above or below each other

    def __str__(self) -> str:
        (condition, readout), others = self.levels[0], self.levels[1:]
        if self.form == "order":
            return f"{self.levels[0]} is {('the same as', 'higher than', 'lower than')[self.sign]} {others[0]}"
        seen = f"{readout.name} {'has' if others else 'is'} {self.outcome.label}"
        return f"{seen} under {describe(condition) or 'no perturbation'}"


@dataclass(frozen=True)
class Readings(Evidence[Reading]):
    kind, title, row_type = "readouts", "readouts", Reading

    resting: Mapping[str, int] = field(default_factory=dict)

    def condition(self, row: Reading) -> Condition:
        return overlay(self.resting, row.levels[0].condition)

    @cached_property
    def levels(self) -> dict[Level, int]:
        """Numbered, each once."""
        return {level: i for i, level in enumerate(dict.fromkeys(x for row in self.rows for x in row.levels))}

    @cached_property
    def places(self) -> dict[Side, int]:
        """Among the rows of `sides`."""
        sides = dict.fromkeys(Side(condition, node) for condition, readout in self.levels for node in readout.nodes)
        return {side: place for place, side in enumerate(sides)}

    @cached_property
    def sides(self) -> Outcomes:
        """Each node of each level, as an experiment that any prediction meets."""
        return Outcomes(tuple(Experiment("", *side, ANYTHING, flat=True) for side in self.places), self.resting)

    @property
    def observed(self) -> list[str]:
        return self.sides.observed

    @property
    def noisy(self) -> list[str]:
        return [row.id for row in self.rows if row.outcome.noisy or row.form in ("hsa", "bliss")]

    def stiff(self, row: Reading, points: float) -> Reading:
        return replace(row, weight=Must(points), flat=True)

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return [(condition, readout.name) for condition, readout in self.levels]

    def above(self, inputs: Collection[str]) -> list[list[int]]:
        """The rows above each row, as if its readout were a node."""
        rows = (
            Experiment("", r.levels[0].condition, r.levels[0].readout.name, ANYTHING, flat=r.flat) for r in self.rows
        )
        ranks, above = Outcomes(tuple(rows), self.resting).ranks(inputs)
        members: list[list[int]] = [[] for _ in above]
        for position, rank in enumerate(ranks):
            members[rank].append(position)
        return [[position for other in above[rank] for position in members[other]] for rank in ranks]
