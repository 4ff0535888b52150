"""Clauses that hold when the states of a `StateTable` are fixed points of some model."""

from collections.abc import Collection, Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np

from pyinfer.model.rule import Rule, Term
from pyinfer.model.space import RuleSpace
from pyinfer.scoring.state_table import BLANK, Cells, StateTable

TRUE = 1  # a variable that always holds


class Sample(NamedTuple):
    """Some values of the regulators, at which a rule is on, or off, unless one of the literals beside them holds."""

    state: int | dict[str, int]  # its number, or a literal for each regulator
    unless: tuple[int, ...]


def size_of(table: StateTable) -> int:
    """About how many literals `Pairs` takes."""
    states, seen = len(table.states), [(table.values == value).sum(axis=1) for value in (0, 1)]
    pairs = np.where(table.leaves, seen[0] * seen[1], states * (states - 1)) + 2 * states
    widths = np.array([3 + len(rules.literals) for rules in table.space.values()])
    return int(pairs @ widths)


class Pairs:
    """Variable `cell(n, s)` is the value of node n in state s. Nothing is left out but what `is_plain` leaves out."""

    def __init__(self, table: StateTable) -> None:
        self.table, self.width = table, len(table.states)
        self.clauses: list[list[int]] = [[TRUE]]
        self._fresh = count(self.cell(len(table.nodes), 0))
        self._gates: dict[tuple[int, ...], int] = {}
        conditions = {state.condition: self.fresh() for state in table.states}
        self.alive = [conditions[state.condition] for state in table.states]  # its condition has a fixed point
        self.met: dict[tuple[int, int], int] = {}  # the literal of each value seen, by node and state
        self.unchanged: list[int] = []  # one for each node that may keep the draft's rule
        for n, (node, values, clamps) in enumerate(zip(table.nodes, table.values.tolist(), table.clamps.tolist())):
            samples: tuple[list[Sample], list[Sample]] = [], []
            for s, (value, clamp) in enumerate(zip(values, clamps)):
                x, alive = self.cell(n, s), self.alive[s]
                if value != BLANK:
                    self.met[n, s] = x if value else -x
                    self.clauses.append([alive, -self.met[n, s]])
                if clamp != BLANK:
                    self.clauses.append([-alive, x if clamp else -x])
                    continue
                for output in [value] * (value != BLANK) if table.leaves[n] else (0, 1):
                    samples[output].append(Sample(s, (-alive, -x if output else x)))
            self._add_node(node, *samples)

    def fresh(self) -> int:
        """A variable above all that the clauses have."""
        return next(self._fresh)

    def cell(self, node: int, state: int) -> int:
        return 2 + node * self.width + state

    def cells(self, true: Collection[int]) -> Cells:
        """Of a solution, given its true literals."""
        table = self.table
        bits = np.zeros(self.cell(len(table.nodes), 0), np.int8)
        bits[[literal for literal in true if 0 < literal < len(bits)]] = 1
        cells = bits[2:].reshape(-1, self.width)
        cells[table.leaves[:, None] & (cells != table.values)] = BLANK
        cells[:, [alive not in true for alive in self.alive]] = BLANK
        return cells

    def _add_node(self, node: str, off: list[Sample], on: list[Sample]) -> None:
        table = self.table
        if node in table.drafted:
            self.unchanged.append(self._option(table.drafted[node], off, on))
        if node in table.listed:
            self.clauses.append([self._option(rule, off, on) for rule in table.listed[node]])
            return
        space = table.space[node]
        for name in sorted(space.necessary):
            if sign := space.signs[name]:
                self.clauses += ([*sample.unless, sign * self._value(sample, name)] for sample in on)
        off = off + [self._corner(space, 0)] * (1 not in space.constants)
        on = on + [self._corner(space, 1)] * (0 not in space.constants)
        grouped = frozenset().union(*space.groups)
        # The prime implicants of a rule that reads a regulator both ways need not be unions of its groups.
        unate = len(space.literals) == len(space.regulators)
        blocks = [*(frozenset([x]) for x in space.literals if x not in grouped or not unate), *space.groups * unate]
        highs, lows = ([(s, [self._holds(s, block) for block in blocks]) for s in side] for side in (on, off))
        for (high, above), (low, below) in product(highs, lows):
            if high.state != low.state or not isinstance(high.state, int):
                differing = (self._all(*sorted((x, -y))) for x, y in zip(above, below))
                self.clauses.append([*high.unless, *low.unless, *differing])

    def _corner(self, space: RuleSpace, value: int) -> Sample:
        """A rule that is not constant has each value somewhere."""
        ways = space.signs.items()
        return Sample({name: TRUE * sign * (2 * value - 1) or self.fresh() for name, sign in ways}, ())

    def _value(self, sample: Sample, name: str) -> int:
        state = sample.state
        return self.cell(self.table.index[name], state) if isinstance(state, int) else state[name]

    def _holds(self, sample: Sample, term: Term) -> int:
        literals = [sign * self._value(sample, name) for name, sign in term]
        if len(literals) == 1:
            return literals[0]
        self.clauses.append([gate := self._all(*sorted(literals)), *(-x for x in literals)])
        return gate

    def _all(self, *literals: int) -> int:
        """A variable that implies them."""
        if (gate := self._gates.get(literals)) is None:
            gate = self._gates[literals] = self.fresh()
            self.clauses += ([-gate, literal] for literal in literals)
        return gate

    def _option(self, rule: Rule, off: Sequence[Sample], on: Sequence[Sample]) -> int:
        """A variable under which the node has this rule."""
        chosen = self.fresh()
        for sign, samples in ((-1, off), (1, on)):
            for sample in samples:
                reaches = [-sign * TRUE, sign * TRUE]  # from each vertex of its diagram, the wanted value
                for variable, low, high in rule.function.diagram:
                    x, vertex = self._value(sample, rule.names[variable]), self.fresh()
                    self.clauses += ([-vertex, x, reaches[low]], [-vertex, -x, reaches[high]])
                    reaches.append(vertex)
                self.clauses.append([-chosen, *sample.unless, reaches[-1 if rule.constant is None else rule.constant]])
        return chosen
