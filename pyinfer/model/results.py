"""What `infer` and `enumerate_models` return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from pyinfer.model.display import Displayed
from pyinfer.model.findings import Claim, Conflict, Model, Score, Verdict
from pyinfer.model.network import Edge, Network
from pyinfer.model.study import AnyStudy


class Optimum(NamedTuple):
    """What a proof of the best score came to."""

    model: Network | None  # the best that it met
    ceiling: float  # the score of that model, if the proof is complete
    simplest: bool = False  # no model of that score comes before it in the order of ties


@dataclass(frozen=True)
class Finding:
    """What the stages of `infer` hand on. Its models are as searches see them, and are scored again at the end."""

    models: Sequence[Any]  # best first; empty if `--method exact` has none
    exact: Verdict
    method: str  # the one that found the best model
    ceiling: float | None = None
    conflicts: tuple[Conflict, ...] = ()
    claims: tuple[Claim, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # as JSON values
    settled: bool = False  # no other model scores higher, or as high and wins the tie

    def telling(self, *claims: Claim, **details: Any) -> Self:
        return replace(self, claims=(*self.claims, *claims), details={**self.details, **details})


@dataclass(frozen=True)
class Changes:
    """From the draft to the result."""

    rules: Mapping[str, tuple[str, str]]  # node: old and new formula
    edges_added: tuple[Edge, ...]
    edges_removed: tuple[Edge, ...]
    rows_gained: tuple[str, ...]
    rows_lost: tuple[str, ...]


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
    study: AnyStudy | None = field(default=None, repr=False, compare=False)  # that it answers

    @property
    def score(self) -> float | None:
        return self.after.score if self.after else None

    @property
    def fits(self) -> bool:
        return bool(self.after and self.after.fits)


@dataclass(frozen=True)
class Enumeration:
    count: int
    complete: bool  # False: there may be more
    models: Iterable[Model] = field(default=(), repr=False)  # empty if they were only counted
    claims: tuple[Claim, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # as JSON values
    study: AnyStudy | None = field(default=None, repr=False, compare=False)  # that it answers
