"""What `infer` and `enumerate_models` return."""

from bisect import bisect, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Self

from pyinfer.model.display import Displayed
from pyinfer.model.findings import Claim, Conflict, Model, Score, Verdict
from pyinfer.model.network import Edge, Network
from pyinfer.model.study import AnyStudy, M
from pyinfer.runtime.errors import InputError


class Optimum(NamedTuple):
    """What a proof of the best score came to."""

    model: Network | None  # the best that it met
    ceiling: float  # the score of that model, if the proof is complete
    simplest: bool = False  # no model of that score comes before it in the order of ties


class Point(NamedTuple):
    """The best model found with at most so many changed rules."""

    changes: int
    score: float
    rows_met: int
    proved: bool  # no such model scores higher
    model: Any = None  # None where it was not loaded


class Change(NamedTuple):
    """A changed rule, and what is lost if it alone is undone."""

    node: str
    old: str
    new: str
    words: str
    points: float | None  # None if hard rows need it, or the run ended before it was weighed
    rows: tuple[str, ...]  # that would no longer be met
    breaks: tuple[str, ...]  # rows that the draft met, and that this change made wrong
    works_with: tuple[str, ...]  # the changes without which it earns much less
    support: float | None  # the share of other good models that change this rule too
    optional: bool  # False if the draft's rule breaks a mechanism
    needed_for: tuple[str, ...]  # the hard rows that break if it is undone


@dataclass(frozen=True)
class Finding(Generic[M]):
    """What the stages of `infer` hand on. Its models are as searches see them, and are scored again at the end."""

    models: Sequence[M]  # best first; empty if `--method exact` has none
    exact: Verdict
    method: str  # the one that found the best model
    ceiling: float | None = None
    conflicts: tuple[Conflict, ...] = ()
    claims: tuple[Claim, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # as JSON values
    settled: bool = False  # no other model scores higher, or as high and wins the tie
    curve: tuple[Point, ...] = ()
    peers: Sequence[M] = ()  # other good models that the search met
    about_model: tuple[Claim, ...] = ()  # those of the claims that lapse if another model is returned

    def about(self, claim: Claim, **details: Any) -> Self:
        return replace(self.telling(claim, **details), about_model=(*self.about_model, claim))

    def telling(self, *claims: Claim, **details: Any) -> Self:
        return replace(self, claims=(*self.claims, *claims), details={**self.details, **details})


@dataclass(frozen=True)
class Changes:
    """From the draft to the result."""

    rules: Mapping[str, tuple[str, str]]  # node: old and new formula
    edges_added: tuple[Edge, ...]
    edges_removed: tuple[Edge, ...]
    rows_gained: tuple[str, ...]
    rows_lost: tuple[str, ...]  # these two go by points, which also move with the rows above
    newly_right: tuple[str, ...] = ()
    newly_wrong: tuple[str, ...] = ()
    ranked: tuple[Change, ...] = ()  # for models of rules; the most valuable first


@dataclass(frozen=True)
class Result(Displayed):
    """The outcome of `infer`. `model` and `after` are None only if ``method="exact"`` found no model."""

    model: Model | None = field(repr=False)
    exact: Verdict
    method: str
    max_score: float
    after: Score | None = field(repr=False)
    before: Score | None = field(repr=False)  # the draft's
    changes: Changes | None = field(repr=False)
    ceiling: float | None
    conflicts: tuple[Conflict, ...] = field(repr=False)
    claims: tuple[Claim, ...]
    evaluations: int
    seed: int
    seconds: float
    interrupted: bool = False
    models: Sequence[Model] = field(default=(), repr=False)  # all that were asked for, `model` first
    history: tuple[tuple[float, float], ...] = field(default=(), repr=False)  # (seconds, best score)
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)
    added: tuple[Edge, ...] = field(default=(), repr=False)  # edges that the prior only offered, or lacks
    pruned: tuple[Edge, ...] = field(default=(), repr=False)  # edges of the graph that have no effect
    tradeoff: tuple[Point, ...] = field(default=(), repr=False)  # with a draft and no fit
    study: AnyStudy | None = field(default=None, repr=False, compare=False)  # that it answers

    @property
    def score(self) -> float | None:
        return self.after.score if self.after else None

    @property
    def fits(self) -> bool:
        return bool(self.after and self.after.fits)


def point_at(curve: Sequence[Point], changes: int, where: str | None = None) -> Point:
    if not curve:
        raise InputError("has no models by number of changes, which come from `infer` with a draft and no fit", where)
    if changes < curve[0].changes:
        raise InputError(f"has no model with at most {changes} changed rules; the fewest are {curve[0].changes}", where)
    return curve[sum(point.changes <= changes for point in curve) - 1]


def share_of_gain(curve: Sequence[Point], point: Point) -> float:
    return (point.score - curve[0].score) / (curve[-1].score - curve[0].score or 1)


def useful_points(curve: Sequence[Point], most: int = 5) -> list[Point]:
    """Its ends, and the points that stand out most from a straight line between those chosen so far.

    >>> curve = [Point(k, score, 0, False) for k, score in enumerate([0, 5, 20, 21, 22, 30, 31, 32])]
    >>> [point.changes for point in useful_points(curve, 4)]
    [0, 2, 5, 7]
    """
    chosen = sorted({0, len(curve) - 1}) if curve else []

    def height(place: int) -> float:
        left, right = (curve[chosen[bisect(chosen, place) - side]] for side in (1, 0))
        share = (curve[place].changes - left.changes) / (right.changes - left.changes)
        return curve[place].score - left.score - share * (right.score - left.score)

    while len(chosen) < min(most, len(curve)):
        insort(chosen, max((place for place in range(len(curve)) if place not in chosen), key=height))
    return [curve[place] for place in chosen]


@dataclass(frozen=True)
class Enumeration:
    count: int
    complete: bool  # False: there may be more
    models: Iterable[Model] = field(default=(), repr=False)  # empty if they were only counted
    claims: tuple[Claim, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # as JSON values
    study: AnyStudy | None = field(default=None, repr=False, compare=False)  # that it answers
