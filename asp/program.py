"""A logic program that grows step by step, and the solver behind it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import clingo
from clingo import Symbol

from pyinfer.asp import driver
from pyinfer.asp.driver import Answer
from pyinfer.runtime.run import Stop

SHOWN = (("term", 2), ("literal", 4), ("chosen", 2))


class Reply(NamedTuple):
    answer: Answer
    models: list[list[Symbol]]  # the shown atoms of each
    core: frozenset[int]  # if unsatisfiable, the assumptions to blame
    conflicts: int


class Program:
    """`base` is ground once. `stepwise` is ground at each `grow`, with the constant `step` numbered."""

    def __init__(self, base: str, stepwise: str, facts: Iterable[str], arguments: Sequence[str] = ()) -> None:
        self.control = driver.new_control(base, facts, arguments)
        self.control.add("stepwise", ["step"], stepwise)
        self.steps = 0
        self._prepare()
        self.control.ground([("base", [])])

    def _prepare(self) -> None:
        """Called before anything is ground."""

    def grow(self, facts: Iterable[str]) -> None:
        self.steps += 1
        name, step = f"facts{self.steps}", [clingo.Number(self.steps)]
        self.control.add(name, ["step"], "".join(facts))
        self.control.ground([(name, step), ("stepwise", step)])

    def literal(self, atom: str) -> int:
        found = self.control.symbolic_atoms[clingo.parse_term(atom)]
        assert found is not None, atom
        return found.literal

    def atoms(self, *signatures: tuple[str, int]) -> dict[Symbol, int]:
        """The atoms of these predicates that are neither facts nor known to be false, with their literals."""
        atoms = (atom for name, arity in signatures for atom in self.control.symbolic_atoms.by_signature(name, arity))
        return {atom.symbol: atom.literal for atom in atoms if not atom.is_fact and atom.literal}

    def new_switch(self) -> int:
        """A literal that may be assumed either way."""
        with self.control.backend() as backend:
            switch = backend.add_atom()
            backend.add_rule([switch], choice=True)
        return switch

    def forbid(self, nogoods: Iterable[Sequence[int]]) -> None:
        with self.control.backend() as backend:
            for nogood in nogoods:
                backend.add_rule([], nogood)

    def solve(self, assumptions: Sequence[int], conflicts: float, stop: Stop, most: int = 1) -> Reply:
        """Up to `most` answer sets that differ in their shown atoms."""
        models: list[list[Symbol]] = []
        core: list[int] = []
        settings = self.control.configuration.solve
        settings.models, settings.project = most, "show" if most != 1 else "no"  # type: ignore[union-attr]
        result = driver.solve(
            self.control,
            stop,
            lambda m: models.append(list(m.symbols(shown=True))),
            assumptions,
            conflicts,
            core.extend,
        )
        return Reply(driver.answer(result), models, frozenset(core), driver.conflicts_spent(self.control))
