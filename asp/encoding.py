"""A study as a logic program: the guess of its family, and the encoder of each block."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pyinfer.asp.core.encoder import Encoder, Facts
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Guess, Scope, Width
from pyinfer.asp.core.interactions import InteractionGuess
from pyinfer.asp.core.program import Program
from pyinfer.asp.core.rules import MAX_TABLE, RuleGuess
from pyinfer.asp.evidence import ENCODERS
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import encoding, fact, quoted
from pyinfer.runtime.plugins import plugin
from pyinfer.runtime.stopping import Stopped

NARROW = (Width(64, 3), Width(64, 6))
WIDEST, UNROLLED = Width(MAX_TABLE, 12), Width(729, 4)
USUAL_HORIZON = 16  # minimising, listing and explaining start here
MOST_RULES = 1_500_000  # at effort 1, before the first step; grounding can be abandoned, but not ended


def guess_of(study: BooleanStudy, width: Width) -> Guess:
    if isinstance(study.space, InteractionSpace):
        return InteractionGuess(study.space)
    assert isinstance(study.space, ModelSpace)
    return RuleGuess(study.space, width)


class Encoding:
    """Nothing is ground until `program` is called."""

    def __init__(self, study: BooleanStudy, scope: Scope) -> None:
        self.study, self.scope, self.guess = study, scope, guess_of(study, scope.width)
        self.facts = Facts(study, self.guess, scope.horizon)
        self.encoders: list[Encoder[Any]] = [plugin(ENCODERS, b.kind).Encoder(b, self.facts) for b in study.evidence]
        horizons = study.horizons
        self.loose = bool(horizons) and scope.horizon is None  # runs are not followed
        self.cut_off = scope.horizon if horizons and scope.horizon != horizons.enough else None  # some may be longer
        self.complete = self.guess.complete and self.cut_off is None  # so "unsatisfiable" is a proof
        self.exact = all(encoder.exact for encoder in self.encoders)

    @property
    def eager_size(self) -> int:
        """The ground rules that eager encoders have yet to add."""
        return self.facts.view_size * sum(e.views(list(self.study.rows)) for e in self.encoders if e.eager)

    @property
    def whole_size(self) -> int:
        """The ground rules of one look at the model under each condition."""
        return self.facts.view_size * len({block.condition(row) for block in self.study.evidence for row in block.rows})

    def is_affordable(self, engine: Engine) -> bool:
        """Whether the budget covers the rules and the first few conditions."""
        first = self.facts.size + self.eager_size
        size = 12 * self.guess.size(self.guess.regulators) + first
        small = first <= MOST_RULES * max(1, engine.stage.run.effort)
        return small and size < engine.groundable and not engine.exhausted

    def begin(self, selectable: bool, compare: bool) -> Iterator[str]:
        """The facts of the base. With `selectable` rows can be switched off, and `compare` lets changes be counted."""
        yield from self.guess.facts(self.study.reference if compare else None)
        yield from (fact("selectable" if selectable else "active", quoted(row)) for row in self.study.rows)
        for encoder in self.encoders:
            yield from encoder.given()
            if not self.facts.stakes:
                encoder.begin()

    def program(
        self, engine: Engine, facts: Iterable[str], queries: Sequence[str], arguments: Sequence[str]
    ) -> Program:
        """`queries` are ground at each step, like the encoders' own stepwise files."""
        if engine.stage.stop:
            raise Stopped
        base = [*self.guess.programs, "queries/selection", *(name for e in self.encoders for name in e.programs)]
        stepwise = dict.fromkeys(name for encoder in self.encoders for name in encoder.stepwise)
        return engine.program(encoding(*base), encoding(*stepwise, *queries), facts, arguments)


def widest(study: BooleanStudy) -> Width:
    return UNROLLED if study.horizons else WIDEST


def scopes(study: BooleanStudy) -> Iterator[Scope]:
    """Real rules have few terms and real runs are short, so small programs find fits soonest."""
    if horizons := study.horizons:
        yield from (Scope(UNROLLED, horizon) for horizon in horizons.ladder)
        return
    for width in (*NARROW, WIDEST):
        yield Scope(width)
        if guess_of(study, width).complete:
            return


def wide_encodings(study: BooleanStudy, engine: Engine, least: int | None = None) -> Iterator[Encoding]:
    """For questions about all fits, while they are affordable: from the usual horizon on, or the user's alone."""
    steps: Sequence[int | None] = [None]
    if horizons := study.horizons:
        usual = [h for h in horizons.ladder if horizons.given or h <= USUAL_HORIZON]
        first = max([least or 0, *(h for h in usual if Encoding(study, Scope(UNROLLED, h)).is_affordable(engine))])
        steps = [horizon for horizon in horizons.ladder if horizon >= first]
    for horizon in steps:
        if not (encoded := Encoding(study, Scope(widest(study), horizon))).is_affordable(engine):
            return
        yield encoded
