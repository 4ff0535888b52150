"""What every kind of evidence offers. The kinds themselves are in `pyinfer.evidence`."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from pyinfer.model.findings import Explanation, RowScore
from pyinfer.model.options import StudyOptions

Condition = frozenset[tuple[str, int]]  # nodes clamped to a level
Values = tuple[tuple[str, float], ...]  # each is 0, 1 or a measured number between them


class Must(float):
    """The weight of a row that every model has to meet. It is 0, but in a study that is `stiffened` for a search."""

    def __str__(self) -> str:
        return "must"


MUST = Must()


def describe(condition: Condition) -> str:
    return ", ".join(f"{node}={value}" for node, value in sorted(condition))


def overlay(background: Condition | Mapping[str, int], perturbation: Condition) -> Condition:
    """Where both clamp a node, the perturbation wins."""
    return frozenset((dict(background) | dict(perturbation)).items()) if background else perturbation


@lru_cache(maxsize=1024)
def value_points(weight: float, values: int, seen: float) -> tuple[Fraction, Fraction]:
    """Of one of a row's values, exactly: what it earns at worst, and how much more at best.

    >>> value_points(2.0, 4, 0.25)
    (Fraction(7, 32), Fraction(1, 4))
    """
    share, level = Fraction(repr(weight)) / values, Fraction(repr(seen))
    return share * (1 - max(level, 1 - level) ** 2), share * abs(2 * level - 1)


class Observation(Protocol):
    """What was seen under one condition. Its `str` tells it in words, and its ID is unique in the study."""

    @property
    def id(self) -> str: ...

    @property
    def weight(self) -> float: ...


class Horizons(NamedTuple):
    """The numbers of steps that the exact engine may unroll."""

    ladder: tuple[int, ...]
    given: bool  # the user set the last, so models that settle later are not wanted
    enough: int  # no model settles later


Row = TypeVar("Row", bound=Observation)


@dataclass(frozen=True)
class Evidence(Generic[Row]):
    """A study's observations of one kind. The defaults suit rows that stand alone and may depend on any node."""

    kind: ClassVar[str]  # names its reader, scorer, encoder and objective
    title: ClassVar[str]  # for messages
    row_type: ClassVar[type]
    completed: ClassVar[bool] = False  # its score is that of a best completion, which a search only estimates
    rows: tuple[Row, ...]

    def condition(self, row: Row) -> Condition:
        """All the clamps under which a row was seen."""
        raise NotImplementedError

    @property
    def max_score(self) -> float:
        return math.fsum(row.weight for row in self.rows)

    @property
    def observed(self) -> Sequence[str] | None:
        """The nodes on which the score depends, with those that lead to them; None for all."""
        return None

    @property
    def noisy(self) -> Collection[str]:
        """The rows that no model is expected to meet exactly."""
        return ()

    @property
    def ceiling(self) -> float:
        """A score that no model exceeds, whatever its rules."""
        return self.max_score

    def least_loss(self, row: Row) -> float:
        """The points that are sure to be lost if a row is not met."""
        return 0.0

    def rounded(self) -> Self:
        """Itself or, if no model can fit it, rows that the models meet which reach its `ceiling`."""
        return self

    @property
    def hard(self) -> list[Row]:
        return [row for row in self.rows if isinstance(row.weight, Must)]

    @property
    def typical_weight(self) -> float:
        weights = [row.weight for row in self.rows if row.weight and not isinstance(row.weight, Must)]
        return sum(weights) / len(weights) if weights else 1.0

    def stiff(self, row: Any, points: float) -> Row:
        """A hard row that loses about this much, at least, if it is missed."""
        stiffer: Row = replace(row, weight=Must(points))
        return stiffer

    def stiffened(self, points: float) -> Self:
        return self.subset(self.stiff(row, points) if isinstance(row.weight, Must) else row for row in self.rows)

    def split(self) -> Self:
        """With a row for each value, where rows have several; conflicts then name only those at fault."""
        return self

    def origin(self, row: Row) -> tuple[str, str, float] | None:
        """Of a row that is one value: its state, node and value."""
        return None

    @property
    def horizons(self) -> Horizons | None:
        """If rows speak of runs, which an encoding must cut off somewhere."""
        return None

    @property
    def exclusive(self) -> str:
        """What some rows claim together, such as being "the only attractors". It lapses if one of them is dropped."""
        return ""

    @property
    def lapsed(self) -> str:
        """That claim, if some of these rows no longer make it."""
        return ""

    def loosened(self) -> Self:
        """Without that claim."""
        return self

    def subset(self, rows: Iterable[Row]) -> Self:
        return replace(self, rows=tuple(rows))

    def options(self) -> StudyOptions:
        """Those under which another table is scored as this block is."""
        return {}

    def group(self, row: Row) -> Hashable:
        """Cross-validation holds out together the rows that have the same."""
        return self.condition(row)

    def wild_types(self, inputs: Collection[str]) -> Iterable[Row]:
        """The rows on whose being met most others hang, which cross-validation never holds out."""
        return ()

    def scored_ids(self, row: Row) -> Sequence[str]:
        """The IDs of the lines that a row has in a score."""
        return [row.id]

    def measured(self) -> Iterable[tuple[Condition, str]]:
        """Each condition and node whose prediction the rows settle."""
        return ()

    def backgrounds(self) -> Mapping[str, Condition]:
        """Conditions that have names."""
        return {}

    def consensus(self, votes: Sequence[Sequence[RowScore]], inputs: Collection[str]) -> list[RowScore]:
        """From each line's scores under an odd number of models, that of the middle one."""
        return [sorted(scores, key=lambda row: row.score)[len(scores) // 2] for scores in votes]

    def quality(self, rows: Sequence[RowScore]) -> float:
        """The score over these lines, on a scale that ends at 1."""
        return sum(row.score for row in rows) / (sum(row.weight for row in rows) or 1)

    def contradictions(self) -> Explanation | None:
        """For a kind that has no encoder: what comparing its rows proves."""
        return None
