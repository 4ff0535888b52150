"""Properties as facts for properties.lp, whether the rules are given or sought.

What a property says of all attractors is not stated at once. A completion is checked, and each attractor
that refutes it becomes a probe.
"""

from collections.abc import Mapping

from pyinfer.dynamics.attractors import iter_attractors
from pyinfer.dynamics.subspaces import Subspaces, closure
from pyinfer.evidence.properties import WITH_LIST, NamedState, Property
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime.driver import quoted
from pyinfer.runtime.errors import LimitError

UNIVERSAL = ("in_attractor", *WITH_LIST)
MOST_FIXED_POINTS = 1_000_000


class PropertyFacts:
    def __init__(self, facts: Subspaces) -> None:
        self.facts = facts
        self.states: dict[NamedState, int] = {}
        self.rounds: dict[str, int] = {}  # of each no_reach
        self._conditions: dict[Condition, int] = {}
        self._spreads: dict[str, int] = {}
        self._probed: set[tuple[str, tuple[int, ...]]] = set()

    def _condition(self, clamps: Condition) -> int:
        if clamps not in self._conditions:
            self._conditions[clamps] = self.facts.condition(clamps, self.facts.wiring.nodes)
        return self._conditions[clamps]

    def _state(self, state: NamedState) -> int:
        if state not in self.states:
            self.states[state] = self.facts.new("state", self._condition(frozenset()))
            self.facts.add_values("pinned", self.states[state], values=state.values)
        return self.states[state]

    def add(self, row: Property) -> None:
        facts, name, condition = self.facts, quoted(row.id), self._condition(row.condition)
        states = list(map(self._state, row.states))
        match row.kind:
            case "fixed_point":
                facts.add(row.kind, "step", name, facts.new("applied", *states, condition))
            case "reach":
                facts.add(row.kind, "step", name, facts.new("path", *states, condition))
            case "differ":
                facts.add(row.kind, "step", name, *states)
            case "no_reach":
                self.deepen(row)
            case "trap_space" | "in_attractor":
                self._spreads[row.id] = facts.new("spread", *states, condition)
                facts.add(row.kind, "step", name, self._spreads[row.id])
            case _:
                for state in states:
                    facts.add("from", name, facts.new("spread", state, condition))
                for number, end in enumerate(row.ends):
                    facts.add("pattern", name, number)
                    facts.add_values("listed", name, number, values=end.values)

    def deepen(self, row: Property) -> None:
        """Add a round to the test that there is no path."""
        start, end = map(self._state, row.states)
        self.rounds[row.id] = self.rounds.get(row.id, 0) + 1
        spread = self.facts.new("spread", start, self._condition(row.condition))
        self.facts.add("no_reach", "step", quoted(row.id), self.rounds[row.id], spread, end)

    def challenge(self, network: Network, row: Property, state: Mapping[str, int] | None) -> bool:
        """Whether a UNIVERSAL row fails, with `state` as the completion of its one state. If so, add a probe."""
        if (found := _counterexample(network, row, state)) is None:
            return False
        seed = tuple(int(found[node] == "1") for node in self.facts.feedback)
        if (row.id, seed) not in self._probed:
            self._probed.add((row.id, seed))
            probe = self.facts.probe(self._condition(row.condition), seed)
            if row.kind == "in_attractor":
                self.facts.add("minimal", "step", quoted(row.id), probe, self._spreads[row.id])
            else:
                self.facts.add("expected", "step", quoted(row.id), probe)
        return True


def _counterexample(network: Network, row: Property, state: Mapping[str, int] | None) -> dict[str, str] | None:
    """A smaller trap space than the state's, or a fixed point that is not listed."""
    clamps = dict(row.condition)
    kept = {} if state is None else closure(network, clamps, state)
    if row.kind == "in_attractor":
        space = next(iter_attractors(network, kept | clamps))
        return dict(zip(network.nodes, space)) if len(space) - space.count("*") > len(kept) else None
    for number, point in enumerate(iter_attractors(network, kept | clamps, "fixed")):
        values = dict(zip(network.nodes, point))
        if not any(all(values[node] == str(value) for node, value in end.values) for end in row.ends):
            return values
        if number > MOST_FIXED_POINTS:
            raise LimitError(f"over {MOST_FIXED_POINTS:,} fixed points are too many to match; set inputs", row.where)
    return None
