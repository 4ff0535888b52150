"""A study of steady states as a table to fill in, and the rules that follow from a filled one.

Rules exist when, for each node and any two states in which it is on and off, some regulator differs as its sign
allows. Where mechanisms ask more than that, a narrow node has its rules listed, and a wide one is checked afterwards.
"""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.model.learning import Columns, misses, short_rule
from pyinfer.model.listing import all_rules, functions
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import AnyStudy

BLANK = 2
LISTED_AT_ONCE, LISTED_AT_NEED, MOST_PINNED = 20, 300, 8  # rules of one node
Cells = NDArray[np.int8]  # (nodes, states) 0, 1 or BLANK


def is_tabular(study: AnyStudy) -> bool:
    """Whether a model's score depends only on the fixed points that it has, and not on those it lacks."""
    block = study.block(SteadyStates)
    on_graph = isinstance(study.space, ModelSpace) and not study.space.tissue
    return bool(on_graph and block and len(study.evidence) == 1 and not block.exclusive)


def is_plain(rules: RuleSpace) -> bool:
    """Whether pairs of states settle that it has a rule."""
    looped = (rules.node, 1) in rules.literals and not rules.may_be_input
    shaped = rules.required or rules.necessary or rules.groups or rules.canalising or looped
    return not shaped and bool(rules.literals)


class Built(NamedTuple):
    model: Network
    failed: Mapping[str, tuple[Rule, ...]]  # for the nodes whose values no rule was found to keep: some that come near


class StateTable:
    def __init__(self, study: AnyStudy) -> None:
        block = study.block(SteadyStates)
        assert block and isinstance(study.space, ModelSpace)
        self.study, self.space, self.states = study, study.space, list(block.states.values())
        self.nodes, self.index = self.space.nodes, {node: n for n, node in enumerate(self.space.nodes)}
        self.values = self._cells([state.values for state in self.states])
        self.clamps = self._cells([state.condition for state in self.states])
        self.stakes = [{self.index[node]: stake for node, stake in state.stakes().items()} for state in self.states]
        self.hard = [(n, s) for s, stakes in enumerate(self.stakes) for n, stake in stakes.items() if stake is None]
        # A node that regulates nothing needs no value where none was seen, nor where the one seen is missed.
        self.leaves = np.ones(len(self.nodes), np.bool_)
        self.leaves[[self.index[name] for names in self.space.regulators().values() for name in names]] = False
        self.listed = {
            node: all_rules(rules)
            for node, rules in self.space.items()
            if rules.choices is not None or (not is_plain(rules) and functions(rules) <= LISTED_AT_ONCE)
        }
        self.complete = True  # the lists leave out no rule
        draft = study.reference or {}
        self.drafted: dict[str, Rule] = {
            node: rule for node, rule in draft.items() if not self.space[node].fixed and self.space[node].allows(rule)
        }

    def _cells(self, states: Sequence[frozenset[tuple[str, int]]]) -> Cells:
        cells = np.full((len(self.nodes), len(states)), BLANK, np.int8)
        for s, values in enumerate(states):
            cells[[self.index[node] for node, _ in values], s] = [value for _, value in values]
        return cells

    def cells_of(self, points: Sequence[Mapping[str, int]]) -> Cells:
        """From a fixed point, or nothing, for each state."""
        cells = self._cells([frozenset(point.items()) for point in points])
        return np.where(self.leaves[:, None] & (cells != self.values), BLANK, cells).astype(np.int8)

    def loss(self, cells: Cells) -> float:
        missed = np.argwhere((cells != self.values) & (self.values != BLANK)).tolist()
        return math.fsum(math.inf if (stake := self.stakes[s][n]) is None else stake for n, s in missed)

    def pinned(self, failed: Mapping[str, tuple[Rule, ...]]) -> Self:
        """With lists of rules for more nodes."""
        table = copy(self)
        table.listed = self.listed | dict(failed)
        table.complete = self.complete and all(functions(self.space[node]) <= LISTED_AT_NEED for node in failed)
        return table

    def build(self, cells: Cells, rng: np.random.Generator | None = None) -> Built:
        """Short rules under which each column is a fixed point, where it is not blank. `rng` varies them."""
        columns, wanted = dict(zip(self.nodes, _masks(cells == 1))), self._wanted(cells)
        rules, failed = {}, {}
        for node in self.nodes:
            if (rule := self._rule(node, columns, *wanted[node], rng)) is None:
                failed[node] = self.listed.get(node) or self._near(node, columns, *wanted[node])
                rule = min(failed[node], key=lambda rule: misses(rule, columns, *wanted[node]).bit_count())
            rules[node] = rule
        return Built(Network(rules), failed)

    def has_rules(self, cells: Cells) -> bool:
        """For cells that keep to the pairs and lists: whether the other nodes were found to have rules too."""
        columns, wanted = dict(zip(self.nodes, _masks(cells == 1))), self._wanted(cells)
        doubtful = (node for node, rules in self.space.items() if node not in self.listed and not is_plain(rules))
        return all(self._rule(node, columns, *wanted[node], None) for node in doubtful)

    def _wanted(self, cells: Cells) -> dict[str, tuple[int, int]]:
        on, off = (_masks((cells == value) & (self.clamps == BLANK)) for value in (1, 0))
        return dict(zip(self.nodes, zip(on, off)))

    def _rule(self, node: str, columns: Columns, on: int, off: int, rng: np.random.Generator | None) -> Rule | None:
        space, own = self.space[node], self.drafted.get(node)
        if own and not misses(own, columns, on, off):
            return own
        if node in self.listed:
            fitting = [rule for rule in self.listed[node] if not misses(rule, columns, on, off)]
            fitting = [rule for rule in fitting if space.pool.isdisjoint(rule.literals)] or fitting
            return fitting[rng.integers(len(fitting)) if rng else 0] if fitting else None
        literals = [space.literals[i] for i in rng.permutation(len(space.literals))] if rng else space.literals
        # A node's own value would fit anything, and so explain nothing.
        order = sorted(literals, key=lambda x: (x[0] == node, not own or own.signs.get(x[0]) != x[1]))
        return short_rule(space, columns, on, off, order)

    def _near(self, node: str, columns: Columns, on: int, off: int) -> tuple[Rule, ...]:
        """All its rules or, if they are too many, some that keep most of the values."""
        if functions(space := self.space[node]) <= LISTED_AT_NEED:
            return all_rules(space)
        found = [self.study.first_model[node]]
        states = [1 << s for s in range(len(self.states)) if (on | off) >> s & 1]
        for start in range(0, len(states), 1 + len(states) // MOST_PINNED):
            left = on | off
            for state in states[start:] + states[:start]:
                left &= ~state
                if rule := self._rule(node, columns, on & left, off & left, None):
                    found.append(rule)
                    break
        return tuple(dict.fromkeys(found))


def _masks(bits: NDArray[np.bool_]) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(bits, axis=1, bitorder="little")]
