"""Attractors by clingo, for what branching alone does not finish."""

import math
from collections.abc import Iterator, Mapping, Sequence

import clingo

from pyinfer.dynamics.counting import Allowance, OutOfWork
from pyinfer.dynamics.cycles import Synchronous
from pyinfer.dynamics.residual import FREE, OFF, ON, Reduction, Rules, Values
from pyinfer.dynamics.subspaces import costs_of
from pyinfer.model.function import Function
from pyinfer.runtime.driver import conflicts_spent, encoding, fact, ground, new_control
from pyinfer.runtime.stopping import POLL_SECONDS, abandonable, tick

Start = Mapping[int, int] | None  # values of open nodes; only what some completion of them reaches is wanted

MINIMAL = ("--heuristic=Domain", "--enum-mode=domRec", "--dom-mod=true,show")
MAX_REMEMBERED = 1 << 21  # states from which the cycle is known


class _Solver:
    """One ground program whose answers are values of the open nodes."""

    def __init__(
        self,
        reduction: Reduction,
        rules: Rules,
        allowance: Allowance,
        files: Sequence[str],
        arguments: Sequence[str],
        more: Sequence[str] = (),
        copies: int = 1,
    ) -> None:
        facts = [*trap_facts(reduction, rules), *more]
        allowance.spend(2000 + 20 * len(facts) * copies)
        self.allowance, self.conflict_work = allowance, 20 + len(facts) * copies / 200
        self.control = new_control(encoding(*files), facts, ["0", *arguments])
        ground(self.control)
        self._blank = dict.fromkeys(rules, FREE)
        self.literals: dict[tuple[int, int], int] = {}
        self._meanings: dict[clingo.Symbol, tuple[int, int]] = {}
        for atom in self.control.symbolic_atoms.by_signature("fixed", 2):
            node, on = (argument.number for argument in atom.symbol.arguments)
            self._meanings[atom.symbol] = meaning = (node, ON if on else OFF)
            self.literals[meaning] = atom.literal

    def models(self) -> Iterator[clingo.Model]:
        """One by one, waiting in short spells so that Ctrl-C gets through."""
        conflicts = self.allowance.left / self.conflict_work
        if conflicts < 2**32 - 1:
            self.control.configuration.solve.solve_limit = str(int(conflicts) + 1)  # type: ignore[union-attr]
        with abandonable(lambda: self.control.solve(yield_=True, async_=True)) as handle:
            while True:
                handle.resume()
                while not handle.wait(POLL_SECONDS):
                    tick()
                if (model := handle.model()) is None:
                    break
                self.allowance.spend(50 + 2 * len(self._blank))
                yield model
            if not handle.get().exhausted:
                raise OutOfWork
        self.allowance.left -= self.conflict_work * conflicts_spent(self.control)

    def values(self, model: clingo.Model) -> Values:
        return self._blank | dict(map(self._meanings.__getitem__, model.symbols(shown=True)))


def trap_facts(reduction: Reduction, rules: Rules) -> Iterator[str]:
    offset = 0
    for node, rule in rules.items():
        yield fact("node", node)
        for value, bdd in enumerate((rule.off, rule.on)):
            diagram = Function(bdd).diagram
            for at, (variable, *children) in enumerate(diagram, offset + 2):
                for way, child in enumerate(children):
                    yield fact("decision", at, reduction.wires[node][variable], way, child + offset * (child > 1))
            offset += len(diagram)
            yield fact("forces", node, value, offset + 1 if diagram else int(bdd.valid()))


def _start_facts(start: Start) -> list[str]:
    return [fact("start", node, value) for node, value in (start or {}).items()]


def trap_spaces(
    reduction: Reduction, rules: Rules, fixed: bool, allowance: Allowance, start: Start = None
) -> Iterator[Values]:
    """The minimal trap spaces, or only the fixed points, of open nodes that no other open node regulates."""
    files = ["dynamics/attractors_trap", "dynamics/attractors_fixed"][: 1 + fixed]
    arguments: Sequence[str] = () if fixed else MINIMAL
    if start:
        files.append("dynamics/attractors_reached")
        arguments = arguments or ["--project"]
    solver = _Solver(reduction, rules, allowance, files, arguments, _start_facts(start))
    return map(solver.values, solver.models())


def nearest_point(
    reduction: Reduction, observed: Mapping[int, tuple[int, float]], allowance: Allowance
) -> Values | None:
    """Each observed node has a value and what it costs to miss it."""
    open_nodes = {node: pair for node, pair in observed.items() if node in reduction.rules}
    soft = {node: stake for node, (_, stake) in open_nodes.items() if stake < math.inf}
    costs = dict(zip(soft, costs_of(list(soft.values()))))
    seen = [fact("observed", n, value, costs.get(n, 1), int(n not in soft)) for n, (value, _) in open_nodes.items()]
    files = ["dynamics/attractors_trap", "dynamics/attractors_fixed"]
    solver = _Solver(reduction, reduction.rules, allowance, files, ["--opt-strategy=usc,oll,stratify"], seen)
    best = None
    for model in solver.models():
        best = solver.values(model)
        if not any(model.cost):
            break
    return best


def cycles(
    reduction: Reduction, rules: Rules, update: Synchronous, allowance: Allowance, start: Start = None
) -> Iterator[list[int]]:
    """Follow each state that some number of steps can reach; if too many are transient, take more steps.

    All cycles are known once no such state is left outside them (after Dubrova and Teslenko, 2011).
    """
    cyclic: set[int] = set()
    seen: set[int] = set()
    steps = 4
    while True:
        arguments = ["--project", "-c", f"steps={steps}"]
        files = ["dynamics/attractors_image"]
        solver = _Solver(reduction, rules, allowance, files, arguments, _start_facts(start), copies=steps)
        wasted = 0
        for model in solver.models():
            if len(seen) > len(cyclic) + MAX_REMEMBERED:
                seen = cyclic.copy()
            state = update.state(solver.values(model))
            transient, cycle = update.orbit(state, seen)
            allowance.spend((transient + len(cycle)) * len(rules))
            if cycle:
                cyclic.update(cycle)
                yield cycle
            if state not in cyclic:
                if (wasted := wasted + 1) > 8 * steps:
                    break
                continue
            for known in cycle or update.orbit(state, set())[1]:  # spare the solver finding each of them
                if known != state:
                    model.context.add_nogood([solver.literals[pair] for pair in update.values(known).items()])
        else:
            return
        steps *= 2
