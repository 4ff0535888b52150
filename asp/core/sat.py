"""The python-sat back end: clingo grounds, and CaDiCaL solves."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from clingo import Symbol
from pysat.solvers import Solver

from pyinfer.asp.core.clauses import Completion
from pyinfer.asp.core.maxsat import BACK_END, OutOfBudget, in_a_thread, least_cost, solve_in_slices
from pyinfer.asp.core.program import SHOWN, Bound, Program, Reader, Reply
from pyinfer.runtime.driver import Answer
from pyinfer.runtime.stopping import Stop

CHECK_PRICE = 1000  # in conflicts, of a model that turns out to have unfounded atoms


class SatProgram(Program):
    def _prepare(self) -> None:
        self.completion = Completion()
        self.control.register_observer(self.completion, replace=True)
        self.clauses: list[list[int]] = []
        self._solver, self._loaded = Solver(BACK_END), 0
        self._shown: dict[Symbol, int] = {}

    def translate(self) -> list[list[int]]:
        """All clauses so far."""
        if not self._shown:
            atoms = (atom for signature in SHOWN for atom in self.control.symbolic_atoms.by_signature(*signature))
            self._shown = {atom.symbol: self.completion.variable(atom.literal) for atom in atoms if atom.literal}
        self.clauses += self.completion.flush()
        return self.clauses

    def forbid(self, nogoods: Iterable[Sequence[int]]) -> None:
        for nogood in nogoods:
            self.completion.rule(False, [], nogood)

    @in_a_thread
    def solve(
        self, assumptions: Sequence[int], conflicts: float, stop: Stop, most: int = 1, read: Reader = list
    ) -> Reply:
        solver, assumed = self._solver, {self.completion.variable(literal): literal for literal in assumptions}
        solver.append_formula(self.translate()[self._loaded :])
        self._loaded, began = len(self.clauses), solver.accum_stats()["conflicts"]
        listing = self.completion.fresh()  # switches on the clauses against repeats, for this call only
        models: list[list[Symbol]] = []
        answer: Answer = "undecided"
        checks, watched = 0, []
        try:
            while not most or len(models) < most:
                if not solve_in_slices(
                    solver, [*assumed, listing], began + conflicts - (checks - len(models)) * CHECK_PRICE, stop
                ):
                    answer = "unsatisfiable"
                    break
                checks += 1
                true = set(solver.get_model())
                if loops := list(self.completion.unfounded(true)):
                    solver.append_formula(loops)
                    continue
                models.append(read([atom for atom, variable in self._shown.items() if variable in true]))
                watched.append({x for x in self.watched if self.completion.variable(x) in true})
                solver.add_clause([-listing, *(-v if v in true else v for v in self._shown.values())])
        except OutOfBudget:
            pass
        blamed = solver.get_core() if answer == "unsatisfiable" else None
        core = frozenset(assumed[variable] for variable in blamed or () if variable in assumed)
        solver.add_clause([-listing])
        spent = solver.accum_stats()["conflicts"] - began + (checks - len(models)) * CHECK_PRICE
        return Reply("satisfiable" if models else answer, models, core, spent, answer == "unsatisfiable", watched)

    def tighten(self, assumptions: Sequence[int], core: frozenset[int], stop: Stop) -> frozenset[int]:
        return core

    def count(self, assumptions: Sequence[int], stop: Stop, most: int, conflicts: float = math.inf) -> tuple[int, bool]:
        reply = self.solve(assumptions, conflicts, stop, most)
        return len(reply.models), reply.exhausted

    def least_cost(self, costs: Mapping[int, int], conflicts: float, stop: Stop) -> Bound:
        """Loops go unchecked here, which can only lower the bound."""
        spent = 0

        def solve(solver: Any, assumptions: Sequence[int]) -> bool:
            nonlocal spent
            try:
                return solve_in_slices(solver, assumptions, conflicts, stop)
            finally:
                spent = solver.accum_stats()["conflicts"]

        costs = {self.completion.variable(literal): cost for literal, cost in costs.items()}
        return Bound(least_cost(self.translate(), costs, solve).cost, spent)
