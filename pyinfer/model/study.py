"""A study of a Boolean network from perturbation outcomes and steady states."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from pyinfer.model.evidence import Condition, Evidence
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

    @property
    def max_score(self) -> float:
        return sum(row.weight for row in self.evidence.experiments) + sum(row.weight for row in self.evidence.states)

    def clamps(self, condition: Condition) -> Condition:
        """An experiment's condition, with the inputs it leaves out at their resting values."""
        return frozenset((dict(self.resting) | dict(condition)).items()) if self.resting else condition

    @cached_property
    def first_model(self) -> Network:
        """The draft with its mechanisms repaired or, without one, a plain guess."""
        rules = {node: space.repair(self.draft[node] if self.draft else None) for node, space in self.space.items()}
        return Network({node: rule for node, rule in rules.items() if rule})
