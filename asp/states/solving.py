"""Questions about a `StateTable`: its best filling, and the values that contradict each other."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.solvers import Solver

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.maxsat import BACK_END, OutOfBudget, in_a_thread, least_cost, solve_in_slices
from pyinfer.asp.states.pairs import Pairs, size_of
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import Answer
from pyinfer.scoring.state_table import BLANK, Cells, StateTable

# In units of `Engine`: of a literal of the clauses, an assumption, a conflict and a propagation.
LITERAL_PRICE, ASSUMPTION_PRICE, CONFLICT_PRICE, PROPAGATION_PRICE = 2.0, 0.5, 20, 0.1
MOST_LITERALS = 4_000_000  # about a gigabyte
Cell = tuple[int, int]  # node and state


class Best(NamedTuple):
    ceiling: float  # no model scores higher
    model: Network | None = None  # that has the cells as fixed points
    missed: Sequence[Cell] = ()


def affordable_part(table: StateTable, engine: Engine) -> StateTable | None:
    """With as many of its states as the budget allows."""
    most = min(MOST_LITERALS, 0.6 * engine.stage.affordable(per_second=1e6) / LITERAL_PRICE)
    while (size := size_of(table)) > most:
        if (kept := int(0.95 * len(table.states) * math.sqrt(most / size))) < 2:
            return None
        table = StateTable(table.study.only(row.id for state in table.states[:kept] for row in state.rows))
    return table


class StateSolver:
    def __init__(self, table: StateTable, engine: Engine) -> None:
        self.table, self.engine, self.pairs = table, engine, Pairs(table)
        self._size = size_of(table)
        engine.stage.spent += LITERAL_PRICE / 2 * self._size

    @cached_property
    def _solver(self) -> Any:
        return Solver(BACK_END, self.pairs.clauses)

    def _solve(self, solver: Any, assumptions: Sequence[int]) -> bool:
        stage, before = self.engine.stage, solver.accum_stats()
        price = CONFLICT_PRICE + self._size / 2000
        try:
            return solve_in_slices(solver, assumptions, before["conflicts"] + stage.allowance / price, stage.stop)
        finally:
            done = {name: count - before[name] for name, count in solver.accum_stats().items()}
            stage.spent += 50 + ASSUMPTION_PRICE * len(assumptions) + PROPAGATION_PRICE * done["propagations"]
            stage.spent += CONFLICT_PRICE * done["conflicts"]
            stage.show()

    @in_a_thread
    def meet(self, cells: Sequence[Cell]) -> tuple[Answer, list[Cell]]:
        """Whether these values can hold together, and if not, those of them that are to blame."""
        met = self.pairs.met
        try:
            if self._solve(self._solver, [met[cell] for cell in cells]):
                return "satisfiable", []
        except OutOfBudget:
            return "undecided", []
        core = set(self._solver.get_core() or ())
        return "unsatisfiable", [cell for cell in cells if met[cell] in core]

    @property
    def cells(self) -> Cells:
        """After `meet` has succeeded."""
        return self.pairs.cells(set(self._solver.get_model()))

    def near(self, cells: Cells) -> Cells | None:
        """A filling that keeps the hard values, and of which the solver tries these cells first."""
        signs = np.where(np.where(self.table.leaves[:, None], self.table.values, cells) == 1, 1, -1).ravel()
        self._solver.set_phases((signs * (self.pairs.cell(0, 0) + np.arange(cells.size))).tolist() + self.pairs.alive)
        return self.cells if self.meet(self.table.hard)[0] == "satisfiable" else None

    def _cheapest(self, held: Sequence[list[int]] = (), price: float = 0.0) -> tuple[Fraction, frozenset[int] | None]:
        """The least loss while these clauses hold. Ties go to fewer changed rules, and then to states that exist."""
        table, pairs = self.table, self.pairs
        losses = dict.fromkeys([-alive for alive in pairs.alive], Fraction())
        for s, (state, stakes) in enumerate(zip(table.states, table.stakes)):
            losses[-pairs.alive[s]] += state.floor()
            losses |= {-pairs.met[n, s]: stake for n, stake in stakes.items() if stake}
        change = len(pairs.alive) + 1
        point = math.lcm(*{loss.denominator for loss in losses.values()}) * (tie := change * (len(pairs.unchanged) + 1))
        costs = {x: int(loss * point) + (-x in pairs.alive) for x, loss in losses.items()}
        costs |= {-x: change + int(Fraction(price) * point) for x in pairs.unchanged}
        units = ([pairs.met[cell]] for cell in table.hard)
        self.engine.stage.spent += LITERAL_PRICE / 2 * self._size
        cost, true = least_cost([*pairs.clauses, *held, *units], costs, self._solve)
        return Fraction(cost - cost % tie, point), true

    def between(self, fillings: Sequence[Cells]) -> Cells | None:
        """The best of those that have the regulators' values on which these all agree."""
        first, same = fillings[0], np.all([cells == fillings[0] for cells in fillings], axis=0)
        agreed = np.argwhere(same & (first != BLANK) & ~self.table.leaves[:, None]).tolist()
        true = self._cheapest([[self.pairs.cell(n, s) * (1 if first[n, s] else -1)] for n, s in agreed])[1]
        return None if true is None else self.pairs.cells(true)

    def at_price(self, price: float) -> Network | None:
        """The best model if each changed rule costs so many points."""
        true = self._cheapest(price=price)[1]
        return None if true is None else self.table.build(self.pairs.cells(true)).model

    def within(self, changes: int) -> Best:
        """The best model that changes at most so many of the draft's rules that it could keep."""
        table, pairs = self.table, self.pairs
        changed = [-x for x in pairs.unchanged]
        bound = CardEnc.atmost(changed, min(changes, len(changed)), pairs.fresh(), encoding=EncType.kmtotalizer).clauses
        self.engine.stage.spent += LITERAL_PRICE * len(bound)
        least, true = self._cheapest(bound)
        model = None if true is None else table.build(pairs.cells(true)).model
        return Best(table.study.ceiling - float(least) * table.complete, model)

    def best(self) -> Best:
        """Nodes that turn out to have no rule get lists of them, and the search starts again."""
        table, pairs = self.table, self.pairs
        least, true = self._cheapest()
        ceiling = table.study.ceiling - float(least) * table.complete
        if true is None:
            return Best(ceiling)
        model, failed = table.build(pairs.cells(true))
        if not failed:
            return Best(ceiling, model, [cell for cell, x in pairs.met.items() if x not in true])
        if self.engine.exhausted:
            return Best(ceiling)
        again = StateSolver(table.pinned(failed), self.engine).best()
        return again._replace(ceiling=min(ceiling, again.ceiling))


def fit_of(study: BooleanStudy, engine: Engine) -> tuple[Answer, Network | None]:
    whole = StateTable(study)
    table = affordable_part(whole, engine)
    while table and not engine.exhausted:
        solver = StateSolver(table, engine)
        if (answer := solver.meet(list(solver.pairs.met))[0]) == "unsatisfiable" and table.complete:
            return answer, None
        if answer != "satisfiable" or len(table.states) < len(whole.states):
            break
        if table.drafted and (model := (best := solver.best()).model) and not best.missed:
            return answer, model
        model, failed = table.build(solver.cells)
        if not failed:
            return answer, model
        table = table.pinned(failed)
    return "undecided", None
