"""The multi-level models that a study allows."""

from collections.abc import Iterator
from dataclasses import dataclass

from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.study import Space, Study
from pyinfer.runtime.errors import InputError

SIGNS_TABLE = 1 << 16  # a function with more input combinations is taken to act as its relationships say


@dataclass(frozen=True)
class WeightedSpace(Space[MultilevelNetwork]):
    family = "weighted"

    network: MultilevelNetwork  # its ranges, signs and constants bind every model
    fixed: frozenset[str] = frozenset()  # variables that keep the target function
    kept: MultilevelNetwork | None = None  # that they have in this model

    def violations(self, model: MultilevelNetwork) -> list[str]:
        lost = [(node, level) for node, level in self.network.constants.items() if model.constants.get(node) != level]
        changed = model.changed_from(self.kept) if self.fixed and self.kept else ()
        return [
            *(f"{edge} goes against the signs of the network" for edge in wrong_signs(model, self.network)),
            *(f"{node} is not the constant {level}" for node, level in lost),
            *(f"the target function of {node} is fixed" for node in changed if node in self.fixed),
        ]

    def first_model(self, reference: MultilevelNetwork | None) -> MultilevelNetwork:
        """The search repairs a draft itself, as far as that pays."""
        return reference or self.network


WeightedStudy = Study[WeightedSpace, MultilevelNetwork]


def wrong_signs(model: MultilevelNetwork, network: MultilevelNetwork) -> Iterator[Edge]:
    """Where a target function acts with a sign that the network gives only the other way round."""
    known = set(network.edges())
    for node, name in enumerate(model.nodes):
        try:
            effects = model.effects(node, SIGNS_TABLE) if model.variables[node].target else None
        except InputError:  # it divides by zero at levels that no experiment reaches
            effects = None
        for source, sign in model.regulators[node] if effects is None else sorted(effects):
            edge = Edge(model.nodes[source], name, sign)
            if edge not in known and edge._replace(sign=-sign) in known:
                yield edge
