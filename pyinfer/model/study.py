"""A study of a Boolean network from perturbation outcomes and steady states."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from pyinfer.model.evidence import Condition, Evidence, Experiment, SteadyState
from pyinfer.model.network import Network
from pyinfer.model.options import States, Update
from pyinfer.model.space import ModelSpace


@dataclass(frozen=True)
class Study:
    kind: ClassVar[str] = "boolean"

    space: ModelSpace
    evidence: Evidence
    draft: Network | None = None  # as given; it may break mechanisms
    resting: Mapping[str, int] = field(default_factory=dict)
    states: States = "fixed"
    update: Update = "trap"

    @cached_property
    def rows(self) -> dict[str, Experiment | SteadyState]:
        """All the evidence, by ID."""
        rows: list[Experiment | SteadyState] = [*self.evidence.experiments, *self.evidence.states]
        return {row.id: row for row in rows}

    @property
    def max_score(self) -> float:
        return math.fsum(row.weight for row in self.rows.values())

    @property
    def weights(self) -> dict[str, Fraction]:
        """As they were typed, for proofs that rounding must not touch."""
        return {name: Fraction(repr(row.weight)) for name, row in self.rows.items()}

    def without(self, ids: Iterable[str]) -> "Study":
        """The study without these rows. Once a steady state is gone, the others are no longer the only ones."""
        dropped = set(ids)
        experiments = tuple(row for row in self.evidence.experiments if row.id not in dropped)
        states = tuple(row for row in self.evidence.states if row.id not in dropped)
        evidence = replace(self.evidence, experiments=experiments, states=states)
        part = replace(self, evidence=evidence, states=self.states if states == self.evidence.states else "fixed")
        vars(part)["first_model"] = self.first_model
        return part

    @property
    def firm(self) -> "Study":
        """Without the noisy measurements, which no model is expected to meet exactly."""
        noisy = [row.id for row in self.evidence.experiments if row.outcome.noisy]
        return self.without(noisy) if noisy else self

    def clamps(self, condition: Condition) -> Condition:
        """An experiment's condition, with the inputs it leaves out at their resting values."""
        return frozenset((dict(self.resting) | dict(condition)).items()) if self.resting else condition

    @cached_property
    def first_model(self) -> Network:
        """The draft with its mechanisms repaired or, without one, a plain guess."""
        rules = {node: space.repair(self.draft[node] if self.draft else None) for node, space in self.space.items()}
        return Network({node: rule for node, rule in rules.items() if rule})
