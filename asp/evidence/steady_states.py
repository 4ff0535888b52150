"""Steady states as facts for steady_states.lp. Surplus attractors are ruled out as candidates show them."""

from collections.abc import Collection, Mapping, Sequence

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Exclude, Facts
from pyinfer.dynamics.subspaces import SUBSPACES
from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime.driver import quoted
from pyinfer.runtime.errors import InputError
from pyinfer.scoring.steady_states import surplus_attractors


class Encoder(encoder.Encoder[SteadyStates]):
    stepwise = (*SUBSPACES, "evidence/steady_states")

    def __init__(self, block: SteadyStates, facts: Facts) -> None:
        super().__init__(block, facts)
        self.exact = not block.exclusive
        self.pointwise = all(len(state.values) == len(facts.wiring.nodes) for state in block.states.values())
        self.numbers: dict[Condition, int] = {}

    def begin(self) -> None:
        facts = self.facts
        for clamps, states in self.block.by_condition.items():
            number = self.numbers[clamps] = facts.condition(clamps, facts.wiring.nodes)
            for state in states:
                witness = facts.new("witness", number)
                for row in state.rows:
                    facts.add("steady", name := quoted(row.id), number)
                    facts.add_values("measured", name, values=row.values)
                    facts.add("realises", "step", witness, name)
                    # No state has a measured number, so it is asked for both ways.
                    facts.add_values("measured", name, values=((n, v) for n, _ in row.numbers for v in (0, 1)))
                    if row.part_of:
                        facts.add("part", name, quoted(row.part_of))

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        refuted = False
        for clamps, states in self.block.by_condition.items():
            counting = self.block.is_complete(clamps) and (
                rows is None or all(r.id in rows for s in states for r in s.rows)
            )
            if counting and (cycle := next(surplus_attractors(candidate, self.block, clamps), None)):
                values = [dict(zip(candidate.nodes, (int(c == "1") for c in state))) for state in cycle]
                (self._settle if "*" in cycle[0] else self._forbid_orbit)(self.numbers[clamps], values)
                refuted = True
        return refuted

    def _settle(self, condition: int, states: Sequence[Mapping[str, int]]) -> None:
        """The smallest trap space around a state must hold a steady state."""
        facts = self.facts
        probe = facts.probe(condition, [states[0][node] for node in facts.feedback])
        facts.add("inside", "step", witness := facts.new("witness", condition), probe)
        facts.add("settles", "step", witness, condition)

    def _forbid_orbit(self, condition: int, states: Sequence[Mapping[str, int]]) -> None:
        number = self.facts.new("orbit", condition)
        for time, state in enumerate(states):
            self.facts.add_values("visit", number, time, values=state.items())
            self.facts.add("follows", number, time, (time + 1) % len(states))
            self.facts.size += self.facts.view_size // 2

    def stake(self) -> bool:
        facts = self.facts
        for clamps, states in self.block.by_condition.items():
            number = facts.condition(clamps, facts.wiring.nodes)
            for state in states:
                name = quoted(first := state.rows[0].id)  # it stands for the state, and is active if that exists
                facts.add("steady", name, number)
                facts.add("needed", "step", name)
                facts.add("realises", "step", witness := facts.new("witness", number), name)
                for row in state.rows:
                    facts.stake_values(first, row.weight, row.seen, witness)
        return self.exact

    def views(self, rows: Sequence[str]) -> int:
        return len(self.block.states)

    def export(self, exhaustive: bool) -> list[str]:
        if any(row.part_of or row.numbers for row in self.block.rows):
            raise InputError("confidences and measured numbers of steady states cannot be encoded; leave them out")
        self.facts.add("attractors", quoted(self.block.mode), quoted(self.block.update))
        return [] if self.exact else ["surplus attractors are not excluded"]
