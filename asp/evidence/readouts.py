"""Rows that observe readouts, as facts for outcomes.lp and readouts.lp.

A readout is 0 or 1 only if each of its nodes is ON or OFF, which the encoder of outcomes knows how to ask. Any other
value or order is an inequality on the censuses of its conditions. What is left, such as an excess, rules out the
candidates that fail it one by one.
"""

import math
from collections.abc import Collection, Iterator
from fractions import Fraction

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Exclude, Facts
from pyinfer.asp.core.program import Program
from pyinfer.asp.evidence import outcomes
from pyinfer.asp.evidence.outcome_checks import Failure
from pyinfer.evidence.outcomes import CATEGORIES, Experiment, Outcomes
from pyinfer.evidence.readouts import Reading, Readings
from pyinfer.model.evidence import Condition, overlay
from pyinfer.model.network import Network
from pyinfer.model.readouts import Readout
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.readouts import agreements, new_tally

MAX_SUM = 1_000_000  # of an inequality's whole numbers; the solver adds up to 72 times that in 32 bits


def _end(row: Reading) -> int | None:
    """0 or 1, if the row says that its readout is just that."""
    return {(0, 0): 0, (1, 1): 1}.get(row.outcome[:2]) if row.form == "value" else None  # type: ignore[arg-type]


def _scaled(readout: Readout) -> tuple[dict[str, Fraction], Fraction]:
    """Its weights and its constant, on the scale 0..1."""
    weights = {node: Fraction(repr(weight)) for node, weight in readout.weights}
    width = sum(map(abs, weights.values()), Fraction())
    return {node: w / width for node, w in weights.items()}, -sum(w for w in weights.values() if w < 0) / width


def _inequalities(row: Reading) -> Iterator[tuple[int, Fraction, int]]:
    """A sign, a bound, and 1 if strict: the sign times the first level less any second is at least the bound."""
    if row.form == "value":
        yield 1, Fraction(repr(row.outcome.low)), 0
        yield -1, -Fraction(repr(row.outcome.high)), 0
    elif row.form == "order":
        yield from ((sign, Fraction(), abs(row.sign)) for sign in ((row.sign,) if row.sign else (1, -1)))


class Encoder(encoder.Encoder[Readings]):
    stepwise, exact = (*outcomes.Encoder.stepwise, "evidence/readouts"), False

    def __init__(self, block: Readings, facts: Facts) -> None:
        super().__init__(block, facts)
        ends = (
            Experiment(row.id, row.levels[0].condition, node, CATEGORIES["ON" if value else "OFF"], flat=True)
            for row in block.rows
            if (end := _end(row)) is not None
            for node, value in sorted(row.levels[0].readout.extreme(end))
        )
        self.ends = outcomes.Encoder(Outcomes(tuple(ends), block.resting), facts)
        self.between = block.subset(row for row in block.rows if _end(row) is None)
        self.means = outcomes.Encoder(self.between.sides, facts)
        self.opened: dict[Reading, list[int | None]] = {}  # with the censuses that were last weighed for each

    def _conditions(self, row: Reading) -> list[Condition]:
        return [overlay(self.block.resting, level.condition) for level in row.levels]

    def open_all(self) -> None:
        self.ends.open_all()
        for row in self.between.rows:
            self._open(row)
        self._weigh()

    def _open(self, row: Reading) -> None:
        self.opened.setdefault(row, [])
        for condition in self._conditions(row):
            self.means.open(condition)

    def _failed(self, candidate: Network) -> list[Reading]:
        if not self.between.rows:
            return []
        shares = agreements(new_tally(self.between, ()), self.means.checker.predictions(candidate))
        return [row for row, share in zip(self.between.rows, shares) if share < 1]

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        refuted = bool(self.ends.block.rows) and self.ends.refute(candidate, rows, exclude, room)
        failed = [row for row in self._failed(candidate) if rows is None or row.id in rows]
        for row in sorted(failed, key=self.opened.__contains__)[: outcomes.REFUTATIONS]:
            if self.facts.size > room:
                break
            if row not in self.opened and any(_inequalities(row)):
                self._open(row)
                continue
            overlooked = (self.means.probe(Failure(condition, [])) for condition in self._conditions(row))
            if not (None not in self.opened.get(row, [None]) and sum(overlooked)) and exclude:
                exclude(set(self.facts.wiring.nodes), row.id)
        self._weigh()
        return refuted or bool(failed)

    def assumptions(self, program: Program) -> list[int]:
        return self.means.assumptions(program)

    def loosen(self, core: Collection[int]) -> bool:
        loosened = self.means.loosen(core)
        self._weigh()
        return loosened

    def _weigh(self) -> None:
        """The rows that are new, or one of whose censuses was replaced by a larger one."""
        for row, weighed in self.opened.items():
            if (censuses := [self.means.trials[condition].census for condition in self._conditions(row)]) != weighed:
                weighed[:] = censuses
                for sign, bound, strict in _inequalities(row) if None not in censuses else ():
                    self._add(row, censuses, sign, bound, strict)

    def _add(self, row: Reading, censuses: list[int | None], sign: int, bound: Fraction, strict: int) -> None:
        terms: dict[tuple[int, str], Fraction] = {}
        for side, (level, way) in enumerate(zip(row.levels, (sign, -sign))):
            weights, constant = _scaled(level.readout)
            terms |= {(side, node): way * weight for node, weight in weights.items()}
            bound -= way * constant
        unit = math.lcm(bound.denominator, *(weight.denominator for weight in terms.values()))
        if unit * (abs(bound) + 2) <= MAX_SUM:
            number = self.facts.new("inequality")
            self.facts.add("reaches", "step", quoted(row.id), number, censuses[0], censuses[-1], bound * unit, strict)
            for (side, node), weight in terms.items():
                self.facts.add("weight", number, side, quoted(node), weight * unit)
