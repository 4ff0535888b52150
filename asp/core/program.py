"""A logic program that grows step by step, and the solver behind it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import clingo
from clingo import Symbol

from pyinfer.runtime import driver
from pyinfer.runtime.driver import Answer
from pyinfer.runtime.stopping import Stop, Stopped

T = TypeVar("T")

SHOWN = (("term", 2), ("literal", 4), ("chosen", 2))
TIGHTENING_ROUNDS, TIGHTENING_CONFLICTS = 12, 200


Reader = Callable[[Sequence[Symbol]], Any]


class Reply(NamedTuple):
    answer: Answer
    models: list[Any]  # what was read of the shown atoms of each
    core: frozenset[int]  # if unsatisfiable, the assumptions to blame
    conflicts: int
    exhausted: bool  # there are no further models
    watched: Sequence[Collection[int]] = ()  # of each model, the literals of `Program.watched` that hold


class Bound(NamedTuple):
    cost: int
    conflicts: int


class Program:
    """`base` is ground once. `stepwise` is ground at each `grow`, with the constant `step` numbered."""

    def __init__(self, base: str, stepwise: str, facts: Iterable[str], arguments: Sequence[str] = ()) -> None:
        self._control: clingo.Control | None = driver.new_control(base, facts, arguments)
        self.control.add("stepwise", ["step"], stepwise)
        self.steps = 0
        self.watched: list[int] = []
        # With these the solver itself decides which answer sets come next.
        self._projects = not any(word.startswith(("--enum-mode", "--opt-strategy")) for word in arguments)
        self._prepare()
        self._drive(driver.ground)

    @property
    def control(self) -> clingo.Control:
        if self._control is None:
            raise Stopped
        return self._control

    def _drive(self, call: Callable[..., T], *arguments: Any) -> T:
        """A call that is abandoned goes on using the control, so it is gone until the call returns."""
        control, self._control = self.control, None
        result = call(control, *arguments)
        self._control = control
        return result

    def _prepare(self) -> None:
        """Called before anything is ground."""

    def grow(self, facts: Iterable[str]) -> None:
        self.steps += 1
        self._drive(driver.grow, self.steps, facts)

    def literal(self, atom: str) -> int:
        found = self.control.symbolic_atoms[clingo.parse_term(atom)]
        if found is None and self.control.is_conflicting:  # clingo grounds no more, and any assumption fails
            return self.new_switch()
        assert found is not None, atom
        literal: int = found.literal
        return literal

    def atoms(self, *signatures: tuple[str, int]) -> dict[Symbol, int]:
        """The atoms of these predicates that are neither facts nor known to be false, with their literals."""
        atoms = (atom for name, arity in signatures for atom in self.control.symbolic_atoms.by_signature(name, arity))
        return {atom.symbol: atom.literal for atom in atoms if not atom.is_fact and atom.literal}

    def new_switch(self) -> int:
        """A literal that may be assumed either way."""
        with self.control.backend() as backend:
            switch: int = backend.add_atom()
            backend.add_rule([switch], choice=True)
        return switch

    def forbid(self, nogoods: Iterable[Sequence[int]]) -> None:
        with self.control.backend() as backend:
            for nogood in nogoods:
                backend.add_rule([], nogood)

    def solve(
        self, assumptions: Sequence[int], conflicts: float, stop: Stop, most: int = 1, read: Reader = list
    ) -> Reply:
        """Up to `most` answer sets that differ in their shown atoms; all of them for 0."""
        models: list[Any] = []
        core: list[int] = []
        watched: list[tuple[int, ...]] = []  # mostly empty, and then no memory is spent on a million models

        def collect(model: clingo.Model) -> None:
            models.append(read(model.symbols(shown=True)))
            watched.append(tuple(filter(model.is_true, self.watched)))

        self._configure(most)
        result = self._drive(driver.solve, stop, collect, assumptions, conflicts, core.extend)
        spent = driver.conflicts_spent(self.control)
        return Reply(driver.answer(result), models, frozenset(core), spent, result.exhausted, watched)

    def tighten(self, assumptions: Sequence[int], core: frozenset[int], stop: Stop) -> frozenset[int]:
        """Clingo often blames every assumption up to the one that fails. Putting that one first shows the next."""
        needed: list[int] = []
        rest = [literal for literal in assumptions if literal in core]
        while rest and len(needed) < TIGHTENING_ROUNDS:
            needed.insert(0, rest.pop())
            if rest and (reply := self.solve([*needed, *rest], TIGHTENING_CONFLICTS, stop)).answer == "unsatisfiable":
                rest = [literal for literal in rest if literal in reply.core]
        return frozenset([*needed, *rest])

    def count(self, assumptions: Sequence[int], stop: Stop, most: int, conflicts: float = math.inf) -> tuple[int, bool]:
        """How many answer sets `solve` would give, and whether those are all."""
        self._configure(most)
        result = self._drive(driver.solve, stop, None, assumptions, conflicts)
        return int(self.control.statistics["summary"]["models"]["enumerated"]), result.exhausted

    def least_cost(self, costs: Mapping[int, int], conflicts: float, stop: Stop) -> Bound:
        """A lower bound on the summed costs of true literals. This is the last use of a program."""
        with self.control.backend() as backend:
            backend.add_minimize(0, list(costs.items()))
        self._projects = False
        self._configure(0)
        self.control.configuration.solver.opt_strategy = "usc,oll,disjoint,stratify"  # type: ignore[union-attr]
        self._drive(driver.solve, stop, None, (), conflicts)
        lower = self.control.statistics["summary"].get("lower") or [0]
        return Bound(int(max(0, lower[0])), driver.conflicts_spent(self.control))

    def _configure(self, most: int) -> None:
        settings: Any = self.control.configuration.solve
        settings.models, settings.project = most, "show" if self._projects and most != 1 else "no"
