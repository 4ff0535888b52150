"""Time series for the exact engine. Each is stated whole, so no candidate needs a check."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Facts
from pyinfer.dynamics.subspaces import PATHS
from pyinfer.evidence.series import Series
from pyinfer.model.evidence import value_points
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.series_facts import add_course


class Encoder(encoder.Encoder[Series]):
    stepwise, eager = (*PATHS, "evidence/series"), True

    def __init__(self, block: Series, facts: Facts) -> None:
        super().__init__(block, facts)
        self.unstated, self.series = dict(block.courses), {row.id: row.series for row in block.rows}

    def _named(self, rows: Sequence[str]) -> list[str]:
        return [name for name in dict.fromkeys(map(self.series.get, rows)) if name in self.unstated]

    def open_all(self) -> None:
        list(self.relax(list(self.series), float("inf")))

    def relax(self, rows: Sequence[str], size: float) -> Iterator[Sequence[str]]:
        for name in self._named(rows):
            if self.facts.size + self.facts.view_size * self.unstated[name].ticks[-1] < size:
                add_course(self.facts, course := self.unstated.pop(name), self.block.steps)
                yield [point.id for point in course.points]

    def stake(self) -> bool:
        facts, block = self.facts, self.block
        while self.unstated:
            number = add_course(facts, course := self.unstated.popitem()[1], block.steps)
            for tick, point in (
                (tick, point) for tick, moment in zip(course.ticks, course.moments) for point in moment
            ):
                for flag in ("active", "lenient"):
                    facts.add(flag, quoted(point.id))
                facts.stake_values(point.id, point.weight, point.values, f"({number},{tick})")
                if not point.values:
                    facts.stake(point.id, Fraction(repr(point.weight)))
        # The ceiling knows that replicates share a state, and that clamps hold; the items know only each value.
        best = (sum(value_points(row.weight, len(row.values), v)) for row in block.rows for _, v in row.values)
        facts.surplus += float(sum(best)) + sum(row.weight for row in block.rows if not row.values) - block.ceiling
        return not any(row.fixed for row in block.rows)

    def views(self, rows: Sequence[str]) -> int:
        return sum(self.unstated[name].ticks[-1] + 1 for name in self._named(rows))
