"""Facts about states and subspaces for the files of encodings/dynamics/, and solving them for one given model."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

import clingo

from pyinfer.dynamics.wiring import Wiring, wire
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime import driver
from pyinfer.runtime.driver import fact, quoted

SUBSPACES = ("dynamics/evaluation", "dynamics/trap_spaces")
PATHS = (*SUBSPACES, "dynamics/paths")
TOTAL_COST = 2e9  # clingo adds the costs of equivalent atoms in 32 bits


class Subspaces:
    """Numbers the conditions and subspaces of trap_spaces.lp, and collects the facts of the next step."""

    def __init__(self, wiring: Wiring, view_size: int) -> None:
        self.wiring, self.view_size = wiring, view_size
        self.feedback = [wiring.nodes[n] for n in wiring.feedback]
        self.size = 0  # about how many ground rules the facts so far stand for
        self._pending = [fact("feedback", quoted(node)) for node in self.feedback]
        self._numbers = count()

    def take(self) -> list[str]:
        pending, self._pending = self._pending, []
        return pending

    def add(self, predicate: str, *arguments: object) -> None:
        self._pending.append(fact(predicate, *arguments))

    def new(self, predicate: str, *arguments: object) -> int:
        """Add predicate(step, a fresh number, ...), and return the number."""
        self.add(predicate, "step", number := next(self._numbers), *arguments)
        self.size += self.view_size * (predicate in ("witness", "probe", "applied", "spread", "path"))
        return number

    def add_values(self, predicate: str, *owner: object, values: Iterable[tuple[str, int]]) -> None:
        self._pending += (fact(predicate, *owner, quoted(node), value) for node, value in sorted(values))

    def condition(self, clamps: Condition, nodes: Iterable[str]) -> int:
        number = self.new("condition")
        self.add_values("clamp", number, values=clamps)
        self._pending += (fact("matters", number, quoted(node)) for node in dict.fromkeys(nodes))
        return number

    def probe(self, condition: int, seed: Sequence[int]) -> int:
        self.add_values("seed", number := self.new("probe", condition), values=zip(self.feedback, seed))
        return number


class GivenModel:
    """Looks for the completion of some evidence that costs one model least; see queries/completion.lp."""

    def __init__(self, network: Network, evidence: str) -> None:
        self.wiring = wire({node: rule.signs for node, rule in network.items()})
        self._rules, self._evidence = list(_rule_facts(network)), evidence
        self.restart()

    def restart(self) -> None:
        """Forget the evidence so far."""
        self.facts, self._steps = Subspaces(self.wiring, 0), 0

    def solve(self, conflicts: float = math.inf) -> tuple[Sequence[clingo.Symbol] | None, bool]:
        """The shown atoms of the best answer set found, and whether no better one exists."""
        if not self._steps:
            self._control = driver.new_control("", self._rules, ["--opt-strategy=usc,k,0,stratify"])
            self._control.add("stepwise", ["step"], driver.encoding(*PATHS, self._evidence, "queries/completion"))
            driver.ground(self._control)
        self._steps += 1
        driver.grow(self._control, self._steps, self.facts.take())
        best: list[tuple[Sequence[clingo.Symbol], bool]] = []

        def keep(model: clingo.Model) -> bool:
            best[:] = [(model.symbols(shown=True), not any(model.cost))]
            return not best[0][1]

        exhausted = driver.solve(self._control, None, keep, conflicts=conflicts).exhausted
        return (best[0][0], best[0][1] or exhausted) if best else (None, exhausted)


def costs_of(weights: Sequence[float]) -> list[int]:
    """In proportion, as whole numbers above 0."""
    unit = math.fsum(weights) / TOTAL_COST or 1
    return [max(1, round(weight / unit)) for weight in weights]


def _rule_facts(network: Network) -> Iterator[str]:
    """Each rule as the branching program of evaluation.lp."""
    for node, rule in network.items():
        name, diagram = quoted(node), rule.function.diagram
        yield from (fact("edge", quoted(source), name, int(sign > 0)) for source, sign in rule.literals)
        if rule.constant is not None:
            yield fact("arc", name, rule.constant, "start", 0)
        for vertex, (variable, *children) in enumerate(diagram, 2):
            here, source = "start" if vertex == len(diagram) + 1 else vertex, quoted(rule.names[variable])
            for value, child in enumerate(children):
                for result in (0, 1) if child > 1 else (child,):
                    yield fact("arc", name, result, here, child * (child > 1), source, value)


def closure(network: Network, clamps: Mapping[str, int], state: Mapping[str, int]) -> dict[str, int]:
    """The values that can never change from a state on: the smallest trap space around it.

    >>> from pyinfer.formats.models.networks import read_network
    >>> closure(read_network({"A": "A", "B": "A", "C": "B & !A"}), {}, {"A": 1, "B": 0, "C": 0})
    {'A': 1, 'C': 0}
    """

    def may_leave(node: str, value: int) -> bool:
        if node in clamps or (rule := network[node]).constant is not None:
            return clamps.get(node, network[node].constant) != value
        below = [value == 1, value == 0]
        for variable, low, high in rule.function.diagram:
            known = kept.get(rule.names[variable])
            below.append((known != 1 and below[low]) or (known != 0 and below[high]))
        return below[-1]

    kept = dict(state)
    while freed := [node for node, value in kept.items() if may_leave(node, value)]:
        for node in freed:
            del kept[node]
    return kept
