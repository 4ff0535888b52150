"""The attractors that some completion of a partly known state can reach.

Trap spaces and fixed points are reached by most permissive paths, and cycles by the synchronous update.
"""

import math
from collections.abc import Iterator, Mapping

from pyinfer.dynamics import attractor_solver
from pyinfer.dynamics.attractors import (
    Attractor,
    AttractorKind,
    Clamps,
    allowance_for,
    count_attractors,
    cycle_texts,
    iter_attractors,
)
from pyinfer.dynamics.counting import Allowance
from pyinfer.dynamics.cycles import Synchronous
from pyinfer.dynamics.residual import Reduction, Rules, independent_parts
from pyinfer.dynamics.subspaces import closure
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule


class Reachable:
    """A clamp holds in the first state too, unless `start` gives another value.

    >>> from pyinfer.formats.models.networks import read_network
    >>> list(Reachable(read_network({"Pulse": "0", "Memory": "Pulse | Memory"}), {}, {"Pulse": 1}, "sync"))
    [('01',)]
    """

    def __init__(self, network: Network, clamps: Clamps, start: Mapping[str, int], kind: AttractorKind) -> None:
        self.network = Network({**network, **{node: Rule.always(value) for node, value in clamps.items()}})
        self.kind, start = kind, {**clamps, **start}
        self.kept = closure(self.network, {}, start)
        self.reduction = reduction = Reduction(self.network, self.kept, settle=False)
        self.start = {reduction.index[node]: value for node, value in start.items() if node not in self.kept}
        # In any other part, each state of an attractor is a completion, so all are reached.
        parts = independent_parts(reduction.regulators(reduction.rules), ())
        self.bound = [part for part in parts if not self.start.keys().isdisjoint(part)]

    def __iter__(self) -> Iterator[Attractor]:
        if not self.bound:
            return iter_attractors(self.network, self.kept, self.kind)
        return self._solve(self.reduction.rules, Allowance(math.inf))

    def count(self, effort: float = 1.0) -> int:
        if not self.bound:
            return count_attractors(self.network, self.kept, self.kind, effort)
        rules = self.reduction.rules
        with allowance_for(self.network, self.kept, effort) as allowance:
            if self.kind == "sync":  # the start ties the phases of the parts together
                return sum(1 for _ in self._solve(rules, allowance))
            counts = [sum(1 for _ in self._solve({n: rules[n] for n in part}, allowance)) for part in self.bound]
        counted = {self.network.nodes[node]: 0 for part in self.bound for node in part}
        return math.prod(counts) * count_attractors(self.network, self.kept | counted, self.kind, effort)

    def _solve(self, rules: Rules, allowance: Allowance) -> Iterator[Attractor]:
        reduction, start = self.reduction, {node: value for node, value in self.start.items() if node in rules}
        if self.kind == "sync":
            update = Synchronous(reduction, rules)
            return cycle_texts(reduction, update, attractor_solver.cycles(reduction, rules, update, allowance, start))
        found = attractor_solver.trap_spaces(reduction, rules, self.kind == "fixed", allowance, start)
        return iter(reduction.texts(found))
