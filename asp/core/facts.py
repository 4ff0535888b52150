"""Evidence as facts for trap_spaces.lp, outcomes.lp and steady_states.lp."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from pyinfer.asp.core.rules import Width, rule_size
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Condition, Experiment, SteadyState
from pyinfer.model.study import Study
from pyinfer.runtime.driver import fact, quoted

BASE = ("rules/rules", "rules/mechanisms", "queries/selection", "rules/show")
STEPWISE = (
    "dynamics/evaluation",
    "dynamics/trap_spaces",
    "evidence/outcomes",
    "evidence/steady_states",
    "queries/simplicity",
)


def is_definite(row: Experiment) -> bool:
    """ON and OFF hold in each minimal trap space; other outcomes only on average."""
    return row.outcome.low == 1 or row.outcome.high == 0


class EvidenceFacts:
    """Numbers conditions and subspaces, and collects the facts of the next step.

    Experiments and steady states under the same clamps are different conditions here.
    """

    def __init__(self, study: Study, width: Width) -> None:
        self.study = study
        regulators = study.space.regulators()
        self.experiments: dict[Condition, list[Experiment]] = defaultdict(list)
        for row in study.evidence.experiments:
            self.experiments[study.clamps(row.condition)].append(row)
        self.states: dict[Condition, list[SteadyState]] = defaultdict(list)
        for state in study.evidence.states:
            self.states[state.condition].append(state)
        self.wiring = wire(regulators, None if self.states else (row.node for row in study.evidence.experiments))
        self.feedback = [self.wiring.nodes[n] for n in self.wiring.feedback]
        self.names = {node: quoted(node) for node in study.space}
        self.view_size = sum(rule_size(study.space[node], width) + 4 for node in self.wiring.nodes)
        self.size = 0  # about how many ground rules the facts so far stand for
        self._pending = [fact("feedback", self.names[node]) for node in self.feedback]
        self._numbers = count()

    def take(self) -> list[str]:
        pending, self._pending = self._pending, []
        return pending

    def add(self, predicate: str, *arguments: object) -> None:
        self._pending.append(fact(predicate, *arguments))

    def new(self, predicate: str, *arguments: object) -> int:
        """Add predicate(step, a fresh number, ...), and return the number."""
        self.add(predicate, "step", number := next(self._numbers), *arguments)
        self.size += self.view_size * (predicate in ("witness", "probe"))
        return number

    def add_values(self, predicate: str, *owner: object, values: Iterable[tuple[str, int]]) -> None:
        self._pending += (fact(predicate, *owner, self.names[node], value) for node, value in sorted(values))

    def _condition(self, clamps: Condition, nodes: Iterable[str]) -> int:
        number = self.new("condition")
        self.add_values("clamp", number, values=clamps)
        self._pending += (fact("matters", number, self.names[node]) for node in dict.fromkeys(nodes))
        return number

    def experiment_condition(self, clamps: Condition, whole: bool) -> int:
        """Whether a node is ON or OFF depends on what is upstream of it; its mean depends on the `whole` network."""
        rows = self.experiments[clamps]
        number = self._condition(clamps, self.wiring.nodes if whole else (row.node for row in rows))
        for row in rows:
            low, high = math.floor(1000 * row.outcome.low), math.ceil(1000 * row.outcome.high)
            self.add("observed", quoted(row.id), number, self.names[row.node], low, high)
        return number

    def state_condition(self, clamps: Condition) -> int:
        number = self._condition(clamps, self.wiring.nodes)
        for state in self.states[clamps]:
            self.add("steady", quoted(state.id), number)
            self.add_values("measured", quoted(state.id), values=state.values)
            self.add("realises", "step", self.new("witness", number), quoted(state.id))
        return number

    def witness(self, condition: int) -> int:
        """A minimal trap space that shows the ON and OFF rows."""
        self.add("shows", "step", number := self.new("witness", condition), condition)
        return number

    def probe(self, condition: int, seed: Sequence[int]) -> int:
        self.add_values("seed", number := self.new("probe", condition), values=zip(self.feedback, seed))
        return number

    def team(self, predicate: str, condition: int, witnesses: Iterable[int]) -> int:
        number = self.new(predicate, condition)
        self._pending += (fact("member", number, witness) for witness in witnesses)
        return number

    def orbit(self, condition: int, states: Sequence[Mapping[str, int]]) -> None:
        number = self.new("orbit", condition)
        for time, state in enumerate(states):
            self.add_values("visit", number, time, values=state.items())
            self.add("follows", number, time, (time + 1) % len(states))
            self.size += self.view_size // 2
