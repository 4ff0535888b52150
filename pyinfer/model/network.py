"""Boolean networks."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from pyinfer.model.display import Displayed
from pyinfer.model.rule import Rule

MAX_NODES = 50_000
MAX_IN_DEGREE = 10_000  # in a graph; a rule may read far fewer


class Edge(NamedTuple):
    """A regulator that acts both ways has two edges."""

    source: str
    target: str
    sign: int  # +1 activates, -1 inhibits

    def __str__(self) -> str:
        return f"{self.source} {'->' if self.sign > 0 else '-|'} {self.target}"


class Network(Mapping[str, Rule], Displayed):
    """A rule for every node. A name that rules use but do not define becomes an input.

    >>> network = Network({"B": ~Rule.copy_of("A")})
    >>> network.nodes, network.inputs, [str(edge) for edge in network.edges()]
    (('B', 'A'), ('A',), ['A -| B', 'A -> A'])
    """

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        undefined = {name: Rule.copy_of(name) for rule in rules.values() for name in rule.names if name not in rules}
        self._rules = {**rules, **undefined}
        self.nodes = tuple(self._rules)

    def __getitem__(self, node: str) -> Rule:
        return self._rules[node]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        return f"Network({self.formulas()})"

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The nodes whose rule is the node itself."""
        return tuple(node for node, rule in self._rules.items() if rule.signs == {node: 1})

    def edges(self) -> list[Edge]:
        return [Edge(source, node, sign) for node, rule in self._rules.items() for source, sign in rule.literals]

    def formulas(self) -> dict[str, str]:
        return {node: str(rule) for node, rule in self._rules.items()}

    def changed_from(self, other: "Network") -> list[str]:
        return [node for node, rule in self._rules.items() if other.get(node) != rule]
