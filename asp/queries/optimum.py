"""The best score, where no model fits.

Each encoder says what a model is sure to lose. The solver lists the models that may lose less than the best so far,
and the one scorer judges them; when none is left, that best is proved.
"""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import clingo

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.core.program import Program
from pyinfer.asp.encoding import Encoding, widest
from pyinfer.dynamics.subspaces import TOTAL_COST
from pyinfer.model.findings import ROUNDING
from pyinfer.model.network import Network
from pyinfer.model.results import Optimum
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime import driver
from pyinfer.runtime.driver import fact
from pyinfer.runtime.stopping import Stopped
from pyinfer.scoring.study import score_candidate

SCORER_WORK = 2000  # for one model and block


class Bounder:
    def __init__(self, study: BooleanStudy, most_changes: int | None = None) -> None:
        self.study, self.most_changes = study, most_changes
        self.encoding = Encoding(study.stiffened(), Scope(widest(study)))

    def applies(self, engine: Engine, loosely: bool) -> bool:
        """Unless `loosely`, the items must be all that a model can lose. Ask once."""
        encoding = self.encoding
        if not encoding.guess.distinct or encoding.whole_size > engine.groundable / 2:
            return False
        tight = [encoder.stake() for encoder in encoding.encoders]
        return (loosely or all(tight)) and bool(encoding.facts.stakes) and encoding.is_affordable(engine)

    def improve(self, model: Network, engine: Engine) -> Optimum:
        """From a model that meets the hard rows."""
        self.best = model
        with suppress(Stopped):
            return self._improve(engine)
        return Optimum(self.best, self.study.ceiling)

    def _improve(self, engine: Engine) -> Optimum:
        encoding, facts, self.engine = self.encoding, self.encoding.facts, engine
        own = [*encoding.begin(selectable=True, compare=self.most_changes is not None), engine.constraints]
        if self.most_changes is not None:
            facts.add("at_most", "step", "changes", self.most_changes)
            own.append(fact("bounded", "changes", self.most_changes))
        # Only clingo can be held to a bound while it lists.
        clingo_engine = Engine(engine.stage, Program)
        self.program = encoding.program(clingo_engine, own, ("queries/optimum", "queries/simplicity"), ())
        self.program.grow(facts.take())
        engine.charge_grounding(facts.size)
        self._price_items()
        self.record = score_candidate(self.best, self.study).score
        # Cores are soon found where all items are worth about the same, and else hardly ever end.
        least = self._least_loss() if self.unit == self.exact_unit else Fraction()
        proved = self._slack() <= least or self._list_rivals()
        return Optimum(self.best, self.record if proved else self.study.ceiling - float(self.certain + least))

    def _price_items(self) -> None:
        self.worth: dict[int, Fraction] = {}
        self.certain = -Fraction(self.encoding.facts.surplus)
        for atom in self.program.control.symbolic_atoms.by_signature("lose", 1):
            points = self.encoding.facts.stakes[atom.symbol.arguments[0].number]
            if atom.is_fact:
                self.certain += points
            elif atom.literal:
                self.worth[atom.literal] = self.worth.get(atom.literal, Fraction()) + points
        self.exact_unit = Fraction(1, math.lcm(*(points.denominator for points in self.worth.values())))
        self.unit = max(self.exact_unit, sum(self.worth.values(), Fraction()) / int(TOTAL_COST))
        with self.program.control.backend() as backend:  # rounded down, which leaves out no rival
            backend.add_minimize(0, [(literal, points // self.unit) for literal, points in self.worth.items()])

    def _slack(self) -> Fraction:
        """A better model loses less than this on the items."""
        return Fraction(self.study.ceiling - self.record - ROUNDING * self.encoding.study.max_score) - self.certain

    def _judge(self, atoms: list[clingo.Symbol]) -> bool:
        """Whether it is the best so far."""
        score = score_candidate(model := self.encoding.guess.decode(atoms), self.study)
        self.engine.stage.spent += SCORER_WORK * len(self.study.evidence)
        self.engine.stage.run.evaluations += 1
        if better := score.score > self.record + ROUNDING * self.study.max_score and not score.broken:
            self.best, self.record = model, score.score
        return better

    def _solve(self, engine: Engine, mode: str, strategy: str, on_model: Any) -> clingo.SolveResult:
        settings: Any = self.program.control.configuration
        settings.solve.models, settings.solve.opt_mode, settings.solver.opt_strategy = 0, mode, strategy
        settings.solve.project = "no" if mode == "opt" else "show"
        price = engine.conflict_price(self.encoding.facts.size)
        result = driver.solve(self.program.control, engine.stage.stop, on_model, (), engine.stage.allowance / price)
        engine.stage.spent += 500 + price * driver.conflicts_spent(self.program.control)
        engine.stage.show()
        return result

    def _least_loss(self) -> Fraction:
        found: list[list[clingo.Symbol]] = []
        with self.engine.share(0.5) as engine:
            self._solve(engine, "opt", "usc,oll,stratify", lambda model: found.append([*model.symbols(shown=True)]))
        for atoms in found[-1:]:
            self._judge(atoms)
        return self.unit * int(max([0, *self.program.control.statistics["summary"].get("lower", ())]))

    def _list_rivals(self) -> bool:
        """Whether none is left."""

        def consider(model: clingo.Model) -> bool:
            lost = [literal for literal in self.worth if model.is_true(literal)]
            if sum(map(self.worth.__getitem__, lost)) >= self._slack():  # only rounding let it in
                model.context.add_nogood(lost)
                return True
            return not self._judge([*model.symbols(shown=True)]) and not self.engine.exhausted

        while not self.engine.exhausted and (slack := self._slack()) > 0:
            record, bound = self.record, math.ceil(slack / self.unit) - 1
            if self._solve(self.engine, f"enum,{bound}", "bb,lin", consider).exhausted:
                return True
            if self.record == record:
                return False
        return self._slack() <= 0
