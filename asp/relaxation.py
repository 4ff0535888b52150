"""What every fitting model must meet, ground at once: quick proofs, conflicts and the ceiling on the score."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from pyinfer.asp.core.engine import GROUNDING_SLICE, Engine
from pyinfer.asp.core.guess import Scope, Width
from pyinfer.asp.core.rules import MAX_TABLE
from pyinfer.asp.encoding import Encoding
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import quoted

# Conflicts times ground rules. Cores come within a few conflicts, while finding that none is left takes very many.
CORE_WORK, CEILING_WORK = 5e7, 5e8
COST_SCALE = 1000  # the largest cost of half a row


class Relaxation:
    """Covers as many rows as `size` ground rules allow, in the order given; other rows count as met."""

    def __init__(self, study: BooleanStudy, engine: Engine, rows: Sequence[str], size: float) -> None:
        self.study, self.engine = study, engine
        # Small tables for all conditions prove more than large tables for a few.
        for table in (MAX_TABLE, 256, 64, 32, 16):
            encoding = Encoding(study, Scope(Width(table)))
            facts, encoders = encoding.facts, encoding.encoders
            if facts.size + facts.view_size * sum(encoder.views(rows) for encoder in encoders) <= size:
                break
        self.program = encoding.program(engine, encoding.begin(selectable=True, compare=False), ["queries/ceiling"], ())
        self.rows: list[str] = []
        ground = 0
        for covered in (covered for encoder in encoders for covered in encoder.relax(rows, size)):
            self.rows += covered
            if engine.stage.stop:
                break
            if facts.size > ground + GROUNDING_SLICE:
                ground = facts.size
                self.program.grow(facts.take())
        self.program.grow(facts.take())
        self.size = max(facts.size, 1)
        self.first_core: list[str] = []
        engine.charge_grounding(self.size)
        self._switches = {self.program.literal(f"active({quoted(row)})"): row for row in self.rows}

    def core(self, without: Iterable[str] = ()) -> list[str] | None:
        """Rows that no model meets together, or None if none were found quickly."""
        dropped = set(without)
        if not dropped and self.first_core:
            return self.first_core
        if self.engine.exhausted:
            return None
        assumed = [switch for switch, row in self._switches.items() if row not in dropped]
        reply = self.engine.solve(self.program, assumed, self.size, conflicts=CORE_WORK / self.size)
        if reply.answer != "unsatisfiable":
            return None
        core = [self._switches[switch] for switch in assumed if switch in reply.core]
        self.first_core = self.first_core or core
        return core

    def ceiling(self) -> float:
        """A score that no model exceeds. This is the last use of the relaxation."""
        study, engine = self.study, self.engine
        weights = study.weights
        unit = max(weights.values(), default=Fraction()) / 2 / COST_SCALE
        costs: dict[int, int] = {}
        certain = 0
        for atom in self.program.control.symbolic_atoms.by_signature("short", 2) if unit else ():
            cost = int(weights[atom.symbol.arguments[0].string] / 2 / unit)  # rounded down, which keeps the bound true
            if atom.is_fact:
                certain += cost
            elif cost and atom.literal:
                costs[atom.literal] = costs.get(atom.literal, 0) + cost
        if costs and not engine.exhausted:
            self.program.forbid([switch] for switch in self._switches)
            price = engine.conflict_price(self.size)
            conflicts = min(engine.stage.allowance / price, CEILING_WORK / self.size)
            bound = self.program.least_cost(costs, conflicts, engine.stage.stop)
            engine.stage.spent += bound.conflicts * price
            certain += bound.cost
        return float(sum(weights.values()) - certain * unit) if certain else study.max_score
