"""What is said of a model or a study: scores, conflicts and claims."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self

from pyinfer.model.display import Displayed
from pyinfer.model.network import Edge

Verdict = Literal["satisfiable", "unsatisfiable", "undecided", "skipped"]
ROUNDING = 1e-13  # of full marks: what sums of floating-point numbers may be off by

Status = Literal["proved", "not proved", "sampled", "undecided", "note", "step"]


class Claim(str):
    """A finding and its standing. It reads as its sentence; a step is a detail of the claim before it.

    >>> claim = Claim("proved", "no model fits")
    >>> claim, claim.status, claim.text
    ('Proved: no model fits', 'proved', 'no model fits')
    """

    status: Status
    text: str
    scope: int | None  # it speaks only of the models that settle within this many steps

    def __new__(cls, status: Status, text: str, scope: int | None = None) -> Self:
        claim = super().__new__(cls, {"note": "", "step": "  "}.get(status, f"{status.capitalize()}: ") + text)
        claim.status, claim.text, claim.scope = status, text, scope
        return claim

    def __getnewargs__(self) -> tuple[Status, str, int | None]:  # type: ignore[override]
        return self.status, self.text, self.scope


class Model(Protocol):
    """What Boolean and multi-level models have in common."""

    @property
    def nodes(self) -> Sequence[str]: ...

    def edges(self) -> Sequence[Edge]: ...

    def formulas(self) -> Mapping[str, str]: ...

    def changed_from(self, other: Self) -> Sequence[str]: ...


class RowScore(NamedTuple):
    """One row of evidence against one model."""

    id: str
    condition: str
    node: str
    observed: str
    predicted: float | str
    weight: float
    agreement: float
    score: float
    limited_by: tuple[str, ...] = ()  # rows above it that cost it points
    note: str = ""
    kind: str = "outcomes"  # of its evidence
    met: bool = False  # in full; two cycles with one mean agree, and yet differ
    values: tuple[tuple[str, float, float | None], ...] = ()  # of a state: each node, observed and predicted
    must: bool = False  # a hard row
    state: str = ""  # if the row is one value: the name of its steady state


ROW_COLUMNS = RowScore._fields[: RowScore._fields.index("kind")]  # those that tables show


@dataclass(frozen=True)
class Score(Displayed):
    score: float
    max_score: float
    fits: bool
    rows: tuple[RowScore, ...] = field(repr=False)
    metrics: Mapping[str, Any] = field(default_factory=dict)  # such as mse, accuracy, qwk; as JSON values
    violations: tuple[str, ...] = ()  # signs and mechanisms that the model breaks

    @property
    def rows_met(self) -> int:
        return sum(row.met for row in self.rows)

    def reaches(self, ceiling: float) -> bool:
        return self.score >= ceiling - ROUNDING * self.max_score

    @property
    def broken(self) -> list[str]:
        """The hard rows that are not met."""
        return [row.id for row in self.rows if row.must and not row.met]

    def newly_met(self, before: "Score") -> list[str]:
        """The rows that are met here, and were not before."""
        return [now.id for then, now in zip(before.rows, self.rows) if now.met > then.met]

    @property
    def kinds(self) -> list[str]:
        """Of its evidence, in the order of the rows."""
        return list(dict.fromkeys(row.kind for row in self.rows))

    @classmethod
    def of(cls, rows: Sequence[RowScore], metrics: Mapping[str, Any] | None = None) -> Self:
        """The sum of some rows."""
        score, most = math.fsum(row.score for row in rows), math.fsum(row.weight for row in rows)
        return cls(score, most, all(row.met for row in rows), tuple(rows), metrics or {})


class Conflict(NamedTuple):
    """Rows and mechanisms that no model meets together."""

    rows: tuple[str, ...]
    mechanisms: tuple[str, ...]
    text: str
    minimal: bool = True  # proved to be so
    values: tuple[tuple[str, str, float], ...] = ()  # of steady states, those at fault: each state, node and value


@dataclass(frozen=True)
class Explanation(Displayed):
    exact: Verdict
    max_score: float
    ceiling: float  # no model scores higher
    conflicts: tuple[Conflict, ...] = ()
    drop: tuple[str, ...] = ()  # the cheapest rows or values found whose removal ends every known contradiction
    claims: tuple[Claim, ...] = ()  # sentences that say what was proved, and what was only tried
    details: Mapping[str, Any] = field(default_factory=dict)  # as JSON values
