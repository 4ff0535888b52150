"""What a modeller knows before fitting: a graph or draft, and mechanisms."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Loaded
from pyinfer.model.rule import Rule, Term
from pyinfer.runtime.errors import Location


@dataclass(frozen=True)
class Knowledge:
    """Mechanisms, keyed by the node whose rule they restrict."""

    fixed: tuple[str, ...] = ()  # keep the draft's rule
    rules: Mapping[str, Rule] = field(default_factory=dict)  # the rule is given
    choices: Mapping[str, tuple[Rule, ...]] = field(default_factory=dict)  # the rule is one of these
    regulate: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # these must have an effect
    necessary: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # these are in every prime implicant
    group: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)  # these act only together
    gates: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)  # groups with signs, as AND nodes give them
    possible_constant: tuple[str, ...] = ()
    edge_pool: tuple[Edge, ...] = ()  # may be added to the graph, at a cost
    resting: Mapping[str, int] = field(default_factory=dict)  # an input's value in rows that leave it out
    # Keys are (field name, node), or (field name, "") for the whole entry.
    locations: Mapping[tuple[str, str], Location] = field(default_factory=dict, compare=False)

    def where(self, mechanism: str, node: str = "") -> Location | None:
        return self.locations.get((mechanism, node)) or self.locations.get((mechanism, ""))


@dataclass(frozen=True)
class _RuleEdges(Collection[Edge]):
    """The edges of a model, worked out only if asked for: signs cost a BDD per rule."""

    network: Network

    def __iter__(self) -> Iterator[Edge]:
        return iter(self.network.edges())

    def __len__(self) -> int:
        return len(self.network.edges())

    def __contains__(self, edge: object) -> bool:
        return edge in self.network.edges()


class Annotation(NamedTuple):
    """One of Sketchbook's lines. It keeps the file's names, which are aliases of any renamed nodes."""

    kind: str
    id: str
    fields: Mapping[str, Any]
    where: Location


@dataclass(frozen=True)
class Prior(Loaded):
    """All that a network file says: a signed graph, with rules for none, some or all of its nodes.

    A node without a rule is an input if no edge but an activating self-loop enters it and it is not
    in `unknown`; otherwise its rule is to be inferred.
    """

    nodes: tuple[str, ...]
    edges: Collection[Edge]
    rules: Mapping[str, Rule] = field(default_factory=dict)  # as written in the file
    knowledge: Knowledge = field(default_factory=Knowledge)  # mechanisms that the file itself states
    unknown: frozenset[str] = frozenset()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # other names, and the nodes that bear them
    source: str = "<network>"
    annotations: tuple[Annotation, ...] = ()

    @classmethod
    def from_rules(cls, rules: Mapping[str, Rule], source: str = "<network>") -> "Prior":
        network = Network(rules)
        return cls(network.nodes, _RuleEdges(network), rules, source=source)

    def undetermined(self) -> list[str]:
        """The nodes that have no rule and are not inputs."""
        if isinstance(self.edges, _RuleEdges):
            return []
        regulated = self.unknown | {target for source, target, sign in self.edges if source != target or sign < 0}
        return [node for node in self.nodes if node in regulated and node not in self.rules]

    def ruleless_inputs(self) -> list[str]:
        """The inputs for which the file gives no rule, not even `x, x`."""
        others = {*self.rules, *self.undetermined()}
        return [node for node in self.nodes if node not in others]

    def network(self) -> Network | None:
        """The model that the file holds, if it gives every rule."""
        if isinstance(self.edges, _RuleEdges):
            return self.edges.network
        if self.undetermined():
            return None
        return Network({node: self.rules.get(node) or Rule.copy_of(node) for node in self.nodes})
