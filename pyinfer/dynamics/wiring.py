"""The order in which kernels visit nodes, and the nodes on which they branch."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pyinfer.model.network import Network

Regulators = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Wiring:
    """Nodes in near-topological order. It serves every network whose edges are among `regulators`."""

    nodes: tuple[str, ...]
    regulators: Regulators

    @cached_property
    def index(self) -> dict[str, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def feedback(self) -> list[int]:
        """The sources of edges that do not point forward: every cycle passes through one."""
        index = self.index
        return sorted({index[r] for node in self.nodes for r in self.regulators[node] if index[r] >= index[node]})

    @cached_property
    def uses(self) -> Counter[str]:
        """How many targets each node has."""
        return Counter(source for node in self.nodes for source in self.regulators[node])

    @cached_property
    def hubs_first(self) -> list[int]:
        """The feedback nodes in a good order to branch on: a hub settles most others, and so keeps the tree small."""
        return sorted(self.feedback, key=lambda i: -self.uses[self.nodes[i]] * len(self.regulators[self.nodes[i]]))


def wire(regulators: Regulators, observed: Iterable[str] | None = None) -> Wiring:
    """Order the nodes. With `observed`, leave out those that cannot change a mean of these over trap spaces.

    A node that feeds no loop and no observed node just follows its regulators, and an unconnected
    part multiplies all counts alike.

    >>> wire({"out": ["B"], "B": ["A"], "A": ["A"], "apart": ["apart"]}, observed=["B"]).nodes
    ('A', 'B')
    """
    # Starting at the most used nodes makes them the ones that cut loops, which keeps that set small.
    uses = dict.fromkeys(regulators, 0)
    for sources in regulators.values():
        for source in sources:
            uses[source] += 1
    whole = Wiring(upstream(regulators, sorted(regulators, key=lambda n: -uses[n] * len(regulators[n]))), regulators)
    if observed is None:
        return whole
    observed = list(observed)
    feeding = upstream(regulators, [*observed, *(whole.nodes[i] for i in whole.feedback)])
    neighbours = {node: list(regulators[node]) for node in feeding}
    for node in feeding:
        for source in regulators[node]:
            neighbours[source].append(node)
    kept = set(upstream(neighbours, observed))
    return Wiring(tuple(node for node in whole.nodes if node in kept), regulators)


def shared_wiring(models: Sequence[Network], nodes: Sequence[str], watched: Sequence[str]) -> Wiring:
    """One serves all models, so that conditions are packed once."""
    return wire({node: sorted({x for m in models for x in m[node].signs}) for node in nodes}, watched)


def upstream(regulators: Regulators, roots: Iterable[str]) -> tuple[str, ...]:
    """The roots and all that leads to them, in depth-first postorder: regulators first, except on loops."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [("", iter(roots))]
    while stack:
        for source in stack[-1][1]:
            if source not in seen:
                seen.add(source)
                stack.append((source, iter(regulators[source])))
                break
        else:
            order.append(stack.pop()[0])
    return tuple(order[:-1])
