"""Properties for the exact engine. Each candidate is checked with the completion that the solver gave it."""

from collections.abc import Collection, Iterator, Sequence

from clingo import parse_term

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Exclude, Facts
from pyinfer.asp.core.program import Program
from pyinfer.dynamics.subspaces import PATHS
from pyinfer.evidence.properties import Properties, Property
from pyinfer.model.network import Network
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.property_facts import UNIVERSAL, PropertyFacts


class Encoder(encoder.Encoder[Properties]):
    stepwise, eager = (*PATHS, "evidence/properties"), True

    def __init__(self, block: Properties, facts: Facts) -> None:
        super().__init__(block, facts)
        self.stated, self.unstated = PropertyFacts(facts), {row.id: row for row in block.rows}
        self.universal = [row for row in block.rows if row.kind in UNIVERSAL]
        # Towards a fixed point no node is ever frozen, so the first round decides.
        fixed = {(row.ends, row.condition) for row in block.rows if row.kind == "fixed_point"}
        deep = any(row.kind == "no_reach" and (row.ends, row.condition) not in fixed for row in block.rows)
        self.exact = not (self.universal or deep)
        self.pending: dict[int, Property] = {}  # by the literal that says that its last round has not settled it
        self.deepened: set[int] = set()
        self.values: dict[str, dict[str, int]] = {}  # for a universal row, the literal of each node of its state

    def open_all(self) -> None:
        list(self.relax(list(self.unstated), float("inf")))

    def relax(self, rows: Sequence[str], size: float) -> Iterator[Sequence[str]]:
        for name in rows:
            if name in self.unstated and self.facts.size < size:
                self.stated.add(self.unstated.pop(name))
                yield [name]

    def views(self, rows: Sequence[str]) -> int:
        return len(self.unstated.keys() & rows)

    def assumptions(self, program: Program) -> list[int]:
        """None; but this is where the literals to watch become known."""
        for row in self.universal:
            if row.states and row.id not in self.values:
                number, given = self.stated.states[row.states[0]], dict(row.states[0].values)
                unknown = (node for node in self.facts.wiring.nodes if node not in given)
                self.values[row.id] = {node: program.literal(f"may({number},{quoted(node)},1)") for node in unknown}
        self.pending = {}
        for row in (row for row in self.block.rows if row.kind == "no_reach"):
            name = f"pending({quoted(row.id)},{self.stated.rounds[row.id]})"
            if (atom := program.control.symbolic_atoms[parse_term(name)]) is not None and atom.literal:
                self.pending[atom.literal] = row
        program.watched = [*self.pending, *(x for values in self.values.values() for x in values.values())]
        return []

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        if (true := self.facts.watched) is None:
            return False
        refuted = not self.pending.keys().isdisjoint(true)
        for literal in sorted(set(self.pending).intersection(true) - self.deepened):
            self.deepened.add(literal)
            self.stated.deepen(self.pending[literal])
        for row in self.universal:
            if rows is None or row.id in rows:
                guessed = {node: int(literal in true) for node, literal in self.values.get(row.id, {}).items()}
                state = guessed | dict(row.states[0].values) if row.states else None
                self.facts.checking += 10 * len(candidate)
                refuted |= self.stated.challenge(candidate, row, state)
        return refuted
