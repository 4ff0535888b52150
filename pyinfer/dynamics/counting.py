"""All minimal trap spaces or fixed points of a network in factored form, to count, average or list.

A trap space is minimal exactly if it is so on each strongly connected component, given the components
upstream. So settle one source component in each possible way, propagate, split what is left into
independent parts, and go on with each. A part that turns up again is solved once, as in model counting.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pyinfer.dynamics.residual import (
    FREE,
    OFF,
    ON,
    OPEN,
    SYMBOLS,
    Reduction,
    Rules,
    Values,
    independent_parts,
    source_component,
    targets_of,
)
from pyinfer.runtime.stopping import tick


class OutOfWork(Exception):
    """The allowance is used up."""


@dataclass
class Allowance:
    """Work left, in units of about one rule application."""

    left: float
    unticked: float = 0

    def spend(self, work: float) -> None:
        self.left -= work
        self.unticked += work
        if self.unticked > 10_000:
            tick(self.unticked / 2)
            self.unticked = 0
        if self.left < 0:
            raise OutOfWork


def share(part: int, whole: int) -> float:
    """It is 0 or 1 only if it is so exactly."""
    return min(max(part / whole, math.nextafter(0, 1)), math.nextafter(1, 0)) if 0 < part < whole else part / whole


ComponentSolver = Callable[[Rules], Iterable[Values]]
BRANCHING_WORK = 60_000  # on one component, before a solver that learns from conflicts is the faster


class Branch(NamedTuple):
    values: Values
    parts: list["Part"]

    def size(self) -> int:
        return math.prod(part.count for part in self.parts)


@dataclass(eq=False)
class Part:
    """Open nodes that interact. Its solutions are those of its branches."""

    rules: Rules
    branches: list[Branch] = field(default_factory=list)
    count: int = -1  # until it is solved


class Factored:
    """With `wanted`, only the count and the means of those nodes are right, and there is less to do.

    `solver` takes over the components that branching does not finish; without one they raise OutOfWork.
    """

    def __init__(
        self,
        reduction: Reduction,
        fixed: bool,
        allowance: Allowance,
        wanted: Collection[int] | None = None,
        solver: ComponentSolver | None = None,
    ) -> None:
        self._reduction, self._fixed, self._allowance = reduction, fixed, allowance
        self._wanted, self._solver = wanted, solver
        self._parts: dict[tuple[object, ...], Part] = {}
        self._components: dict[tuple[object, ...], list[Values]] = {}
        self._solved: list[Part] = []  # each after all that lie below it
        self._root = Branch(reduction.values, self._split(reduction.rules))
        for part in self._root.parts:
            stack = [self._solve(part)]
            while stack:
                if below := next(stack[-1], None):
                    stack.append(self._solve(below))
                else:
                    stack.pop()
            if not part.count:
                break
        self.count = self._root.size()

    def _split(self, rules: Rules) -> list[Part]:
        self._allowance.spend(4 * len(rules))
        parts = []
        for nodes in independent_parts(self._reduction.regulators(rules), self._wanted):
            own = {node: rules[node] for node in nodes}
            parts.append(self._parts.setdefault((*own, *own.values()), Part(own)))
        return sorted(parts, key=lambda part: len(part.rules))

    def _next_component(self, part: Part) -> list[int]:
        """Settling the node with the most targets soon is the likeliest way to split the rest."""
        self._allowance.spend(2 * len(part.rules))
        regulators = self._reduction.regulators(part.rules)
        targets = targets_of(regulators)
        return source_component(regulators, max(targets, key=lambda node: len(targets[node])))

    def _solve(self, part: Part) -> Iterator[Part]:
        """Yields the parts that must be solved first, in place of recursion."""
        nodes = self._next_component(part)
        inside = set(nodes)
        downstream = {node: rule for node, rule in part.rules.items() if node not in inside}
        for solution in self._solutions({node: part.rules[node] for node in nodes}):
            self._allowance.spend(10 + len(part.rules) if downstream else 1)
            rules, values = downstream.copy(), solution.copy() if downstream else solution
            if downstream:
                self._reduction.propagate(rules, values)
            branch = Branch(values, self._split(rules) if rules else [])
            for below in branch.parts:
                if below.count < 0:
                    yield below
                if not below.count:
                    break
            else:
                part.branches.append(branch)
        part.count = sum(branch.size() for branch in part.branches)
        self._solved.append(part)

    def _solutions(self, rules: Rules) -> list[Values]:
        if (key := (*rules, *rules.values())) not in self._components:
            trial = Allowance(granted := min(BRANCHING_WORK, self._allowance.left))
            try:
                self._components[key] = _branch_and_prune(self._reduction, rules, self._fixed, trial)
            except OutOfWork:
                if not self._solver:
                    raise
                self._components[key] = list(self._solver(rules))
            self._allowance.spend(granted - trial.left)
        return self._components[key]

    def means(self) -> dict[int, float]:
        """The mean of each wanted node, a free one counting a half."""
        halves = dict.fromkeys(self._wanted or (), 0)
        contexts = dict.fromkeys(self._solved, 0)  # the ways to complete a solution of the part

        def add(branch: Branch, ways: int) -> None:
            total = ways * branch.size()
            for node in halves.keys() & branch.values.keys():
                halves[node] += total * {OFF: 0, FREE: 1, ON: 2}[branch.values[node]]
            for below in branch.parts:
                contexts[below] += total // below.count

        add(self._root, 1)
        for part in reversed(self._solved):
            for branch in part.branches:
                add(branch, contexts[part])
        return {node: share(own, 2 * self.count) for node, own in halves.items()}

    def __iter__(self) -> Iterator[str]:
        text = self._reduction.template()
        # Each level holds the branches still to try, and the parts that wait behind them as a linked list.
        stack: list[tuple[Iterator[Branch], Waiting]] = [
            (iter([Branch({}, self._root.parts)] * bool(self.count)), None)
        ]
        while stack:
            branches, waiting = stack[-1]
            if (branch := next(branches, None)) is None:
                stack.pop()
                continue
            for node, value in branch.values.items():
                text[node] = SYMBOLS[value]
            for part in reversed(branch.parts):
                waiting = (part, waiting)
            if waiting:
                stack.append((iter(waiting[0].branches), waiting[1]))
            else:
                yield text.decode()


Waiting = tuple[Part, "Waiting"] | None


def _branch_and_prune(reduction: Reduction, rules: Rules, fixed: bool, allowance: Allowance) -> list[Values]:
    """The search of `trapspaces` for one small component, where preparing the kernel would cost more than it saves."""
    regulators, given = reduction.regulators(rules), reduction.given
    targets = targets_of(regulators)
    order = sorted(rules, key=lambda node: -len(targets[node]) * len(regulators[node]))
    found: list[Values] = []
    masks: list[int] = []
    # An entry: what each node may be fixed at, the nodes that must be fixed, and the rules to apply again.
    stack: list[tuple[Values, frozenset[int], list[int]]] = [(dict.fromkeys(rules, OPEN), frozenset(), order.copy())]
    while stack:
        state, needed, dirty = stack.pop()
        alive = True
        for node in dirty:
            rule = rules[node]
            for variable, regulator in regulators[node]:
                if (value := state[regulator]) != OPEN:
                    rule = rule.after.get(3 * variable + value) or given(rule, variable, value)
            if state[node] & ~rule.may:
                state[node] &= rule.may
                if not state[node] and (fixed or node in needed):
                    alive = False
                    break
                dirty += [target for target in targets[node] if state[target]]
        allowance.spend(4 + len(dirty) + len(state) // 16)
        if not alive:
            continue
        if (choice := next((node for node in order if state[node] == OPEN), None)) is not None:
            stack.append((state | {choice: OFF}, needed, targets[choice].copy()))
            stack.append((state | {choice: ON}, needed | {choice}, targets[choice].copy()))
            continue
        mask = int.from_bytes(bytes(state.values()))
        if FREE in state.values():
            allowance.spend(len(masks) // 8)
            if any(mask & earlier == mask for earlier in masks):
                continue
        found.append(state)
        masks.append(mask)
    return found
