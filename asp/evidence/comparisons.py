"""Relative outcomes as facts for comparisons.lp and comparison_order.lp.

Once a candidate fails a row, its two conditions get a census each from the encoder of outcomes, and the means are
compared exactly. Where minimal trap spaces are too many for that, only their extremes are compared, and the
candidates that still fail are ruled out one by one.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Exclude, Facts
from pyinfer.asp.core.program import Program
from pyinfer.asp.evidence import outcomes
from pyinfer.asp.evidence.outcome_checks import Failure
from pyinfer.evidence.comparisons import Comparison, Comparisons, Side
from pyinfer.evidence.outcomes import Experiment, Outcomes
from pyinfer.model.network import Network
from pyinfer.runtime.driver import fact, quoted
from pyinfer.scoring.comparisons import agreements, new_pairs


class Encoder(encoder.Encoder[Comparisons]):
    programs, stepwise = ("evidence/comparison_order",), (*outcomes.Encoder.stepwise, "evidence/comparisons")
    limits_score, exact = True, False

    def __init__(self, block: Comparisons, facts: Facts) -> None:
        super().__init__(block, facts)
        self.rows, self.pairs = {row.id: row for row in block.rows}, new_pairs(block)
        self.means = outcomes.Encoder(block.sides, facts)
        held = [Side(block.sides.condition(row), row.node) for row in block.sides.rows]
        self.numbers = {side: number for number, side in enumerate(held)}
        self.sides = {row.id: [held[place] for place in block.places(row)] for row in block.rows}
        self.opened: dict[str, list[int | None]] = {}  # rows, with the censuses that were last compared for them
        self.extremes: dict[tuple[Side, bool], int] = {}

    def _orders(self, row: Comparison) -> list[tuple[Side, Side, int]]:
        """The upper side, the lower side, and 1 if they must differ."""
        own, other = self.sides[row.id]
        return [(own, other, abs(row.sign))] * (row.sign >= 0) + [(other, own, abs(row.sign))] * (row.sign <= 0)

    @cached_property
    def _plain(self) -> list[tuple[Experiment, int]]:
        """The study's plain outcomes that speak of a side, and its number."""
        if not (block := self.facts.study.block(Outcomes)):
            return []
        sides = ((row, Side(block.condition(row), row.node)) for row in block.rows)
        return [(row, self.numbers[side]) for row, side in sides if side in self.numbers]

    def given(self) -> Iterator[str]:
        for row in self.block.rows:
            for upper, lower, strict in self._orders(row):
                yield fact("exceeds", quoted(row.id), self.numbers[upper], self.numbers[lower], strict)
        for plain, side in self._plain:
            yield fact("spans", quoted(plain.id), side, *outcomes.thousandths(plain))

    def open_all(self) -> None:
        for row in self.block.rows:
            if row.id not in self.opened:
                self._open(row)
        self._compare_censuses()

    def _failed(self, candidate: Network) -> list[Comparison]:
        shares = agreements(self.pairs, self.means.checker.predictions(candidate))
        return [row for row, share in zip(self.block.rows, shares) if share < 1]

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        failed = [row for row in self._failed(candidate) if rows is None or row.id in rows]
        failed.sort(key=lambda row: row.id in self.opened)
        for row in failed[: outcomes.REFUTATIONS]:
            if self.facts.size > room:
                break
            if row.id not in self.opened:
                self._open(row)
            elif not self._probe(row) and exclude:
                own, other = (dict(side.condition).keys() for side in self.sides[row.id])
                exclude(set(self.facts.wiring.nodes) - (own & other), row.id)
        self._compare_censuses()
        return bool(failed)

    def assumptions(self, program: Program) -> list[int]:
        return self.means.assumptions(program)

    def loosen(self, core: Collection[int]) -> bool:
        loosened = self.means.loosen(core)
        self._compare_censuses()
        return loosened

    def tried(self) -> list[str]:
        """Their order binds from the start."""
        return [*self.rows, *(row.id for row, _ in self._plain)]

    def suspects(self) -> list[str]:
        failed = (row.id for row in self._failed(self.facts.study.first_model))
        return list(dict.fromkeys([*reversed(self.opened), *failed, *self.rows]))

    def views(self, rows: Sequence[str]) -> int:
        orders = (order for row in rows if row in self.rows for order in self._orders(self.rows[row]))
        return len({end for upper, lower, _ in orders for end in ((upper, True), (lower, False))})

    def relax(self, rows: Sequence[str], size: float) -> Iterator[Sequence[str]]:
        for name in dict.fromkeys(row for row in rows if row in self.rows):
            if self.facts.size >= size:
                break
            self._compare_extremes(self.rows[name])
            yield [name]

    def _open(self, row: Comparison) -> None:
        self.opened[row.id] = []
        self._compare_extremes(row)
        for side in self.sides[row.id]:
            self.means.open(side.condition)

    def _probe(self, row: Comparison) -> bool:
        """Show its censuses a trap space that they overlook. One census alone is of no use."""
        failures = (Failure(side.condition, []) for side in self.sides[row.id])
        return None not in self.opened[row.id] and bool(sum(map(self.means.probe, failures)))

    def _compare_extremes(self, row: Comparison) -> None:
        for upper, lower, strict in self._orders(row):
            ends = self._extreme(upper, True), quoted(upper.node), self._extreme(lower, False), quoted(lower.node)
            self.facts.add("tops", "step", quoted(row.id), *ends, strict)

    def _extreme(self, side: Side, highest: bool) -> int:
        """A witness for the minimal trap space in which the node is highest, or lowest. All rows can share it."""
        if (side, highest) not in self.extremes:
            self.extremes[side, highest] = self.facts.new("witness", self.facts.condition(side.condition, [side.node]))
        return self.extremes[side, highest]

    def _compare_censuses(self) -> None:
        """Of the rows that are new, or one of whose censuses was replaced by a larger one."""
        trials = self.means.trials
        for name, compared in self.opened.items():
            if (censuses := [trials[side.condition].census for side in self.sides[name]]) != compared:
                compared[:] = censuses
                for *sides, strict in self._orders(self.rows[name]) if None not in censuses else ():
                    ends = (part for side in sides for part in (trials[side.condition].census, quoted(side.node)))
                    self.facts.add("outweighs", "step", quoted(name), *ends, strict)
