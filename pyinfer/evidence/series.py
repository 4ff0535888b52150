"""Time series: runs of which some values were seen at some times."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pyinfer.model.evidence import Condition, Evidence, Must, Values, describe
from pyinfer.model.options import Steps, StudyOptions
from pyinfer.runtime.errors import Location

WEIGHTLESS = 1e-12  # of the heaviest row: a row of weight 0 still decides between runs that tie


@dataclass(frozen=True)
class TimePoint:
    id: str
    series: str
    time: float
    values: Values
    condition: Condition = frozenset()  # the same throughout a series
    fixed: bool = False  # the state is a fixed point
    weight: float = 1.0
    where: Location | None = field(default=None, compare=False)

    def __str__(self) -> str:
        seen = ", ".join(f"{node}={value:g}" for node, value in self.values)
        seen = seen if 0 < len(seen) < 60 else f"{len(self.values)} values"
        clamps = f" under {describe(self.condition)}" if self.condition else ""
        return f"{seen} at time {self.time:g}{', a fixed point' * self.fixed}{clamps}"

    @property
    def noisy(self) -> bool:
        return any(0 < value < 1 for _, value in self.values)

    @property
    def defied(self) -> set[str]:
        """The clamped nodes for which it gives another value. In the first state of a run, their clamps wait."""
        clamps = dict(self.condition)
        return {node for node, value in self.values if abs(value - clamps.get(node, value)) >= 0.5}

    def agreement(self, state: Mapping[str, int]) -> float:
        errors = [(state[node] - value) ** 2 for node, value in self.values]
        return 1 - math.fsum(errors) / len(errors) if errors else 1.0


@dataclass(frozen=True)
class Course:
    """One series. Its moments are its distinct times; replicates share one."""

    moments: tuple[tuple[TimePoint, ...], ...]
    ticks: tuple[int, ...]  # of each moment: the steps since the first or, for paths of any length, its number
    pulls: tuple[Mapping[str, float], ...]  # of each moment: the points that a node earns by being on and not off

    @property
    def condition(self) -> Condition:
        return self.moments[0][0].condition

    @property
    def points(self) -> list[TimePoint]:
        return [point for moment in self.moments for point in moment]

    def clamps(self, moment: int) -> dict[str, int]:
        waiting = () if moment else set.intersection(*(point.defied for point in self.moments[0]))
        return {node: value for node, value in self.condition if node not in waiting}

    def nearest(self, moment: int) -> dict[str, int]:
        """The values that would earn most if the rules allowed anything."""
        return {node: int(pull > 0) for node, pull in self.pulls[moment].items() if pull} | self.clamps(moment)


@dataclass(frozen=True)
class Series(Evidence[TimePoint]):
    kind, title, row_type = "series", "time series", TimePoint
    completed = True

    steps: Steps = "any"

    def condition(self, row: TimePoint) -> Condition:
        return row.condition

    @cached_property
    def courses(self) -> dict[str, Course]:
        grouped: dict[str, dict[float, list[TimePoint]]] = defaultdict(lambda: defaultdict(list))
        for row in self.rows:
            grouped[row.series][row.time].append(row)
        least = WEIGHTLESS * (max((row.weight for row in self.rows), default=0) or 1)
        courses = {}
        for name, by_time in grouped.items():
            times = sorted(by_time)
            moments = tuple(tuple(by_time[time]) for time in times)
            ticks = range(len(times)) if self.steps == "any" else (round(time - times[0]) for time in times)
            courses[name] = Course(moments, tuple(ticks), tuple(_pulls(moment, least) for moment in moments))
        return courses

    @cached_property
    def noisy(self) -> list[str]:
        return [row.id for row in self.rows if row.noisy]

    def _nearest(self) -> Iterable[tuple[TimePoint, dict[str, int]]]:
        for course in self.courses.values():
            for number, moment in enumerate(course.moments):
                yield from zip(moment, [course.nearest(number)] * len(moment))

    @cached_property
    def ceiling(self) -> float:
        return math.fsum(row.weight * row.agreement(defaultdict(int, state)) for row, state in self._nearest())

    def least_loss(self, row: TimePoint) -> float:
        return row.weight / max(1, len(row.values))

    def stiff(self, row: TimePoint, points: float) -> TimePoint:
        return replace(row, weight=Must(points * max(1, len(row.values))))

    def rounded(self) -> Self:
        if not self.noisy:
            return self
        rows = (
            replace(row, values=tuple((node, state[node]) for node, _ in row.values if node in state))
            for row, state in self._nearest()
        )
        return self.subset(rows)

    def options(self) -> StudyOptions:
        return {"steps": self.steps}

    def group(self, row: TimePoint) -> Hashable:
        return row.series


def _pulls(points: Iterable[TimePoint], least: float) -> dict[str, float]:
    pulls: dict[str, float] = defaultdict(float)
    for point in points:
        for node, value in point.values:
            pulls[node] += max(point.weight, least) / len(point.values) * (2 * value - 1)
    return dict(pulls)
