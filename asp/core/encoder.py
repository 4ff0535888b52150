"""What a kind of evidence adds to a logic program. Each kind has a class `Encoder` in its module of asp/evidence/."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, ClassVar, Generic, TypeVar

from pyinfer.asp.core.guess import Guess
from pyinfer.asp.core.program import Program
from pyinfer.dynamics.subspaces import Subspaces
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Evidence, Values, value_points
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import quoted
from pyinfer.runtime.errors import InputError

Block = TypeVar("Block", bound=Evidence[Any])
# Rules out the candidate's rules at these nodes together, for as long as that row counts.
Exclude = Callable[[Collection[str], str], None]


class Facts(Subspaces):
    """What the encoders of one program share."""

    def __init__(self, study: BooleanStudy, guess: Guess, horizon: int | None) -> None:
        wiring = wire(guess.regulators, study.observed)
        super().__init__(wiring, guess.size(wiring.nodes) + 4 * len(wiring.nodes))
        self.study, self.guess, self.horizon = study, guess, horizon
        self.checking = 0.0  # the evaluator's work since it was last charged, in ground rules
        self.watched: Collection[int] | None = None  # those of `Program.watched` that hold in the candidate's answer
        self.stakes: list[Fraction] = []  # what each item of optimum.lp is worth
        self.surplus = 0.0  # by how much a model that lost none would exceed the study's ceiling

    def stake(self, row: str, points: Fraction) -> int:
        """A new item, which is lost if the row scores nothing."""
        self.add("stake", "step", item := len(self.stakes), quoted(row))
        self.stakes.append(points)
        self.size += 4
        return item

    def stake_values(self, row: str, weight: float, values: Values, state: object) -> None:
        """The items of a row that scores its mean agreement with a state."""
        for node, value in values:
            worst, more = value_points(weight, len(values), value)
            self.add("wants", self.stake(row, more), state, quoted(node), int(value > 0.5))
            if worst:
                self.stake(row, worst)


class Encoder(Generic[Block]):
    """All that it adds must hold of every fit, but for its `assumptions` and the horizon. Row E binds if active(E)."""

    programs: Sequence[str] = ()  # ground once
    stepwise: Sequence[str] = ()  # ground at each step
    limits_score: ClassVar[bool] = False  # `relax` gives what ceiling.lp needs
    eager: ClassVar[bool] = False  # `open_all` comes before the first candidate
    exact = True  # every answer set meets its rows, with no call of `refute`
    pointwise = False  # and each node's rule does so whatever the others are

    def __init__(self, block: Block, facts: Facts) -> None:
        self.block, self.facts = block, facts

    def given(self) -> Iterable[str]:
        """The facts for `programs`."""
        return ()

    def begin(self) -> None:
        """Add the facts of the first step."""

    def open_all(self) -> None:
        """Add now what would otherwise wait until a candidate fails."""

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        """Add facts against what a candidate gets wrong in these rows, up to about `room`. False if that is nothing."""
        return False

    def assumptions(self, program: Program) -> list[int]:
        """Literals that keep the program small, at the price of some fits."""
        return []

    def loosen(self, core: Collection[int]) -> bool:
        """Weaken those of them that are to blame; False if none is."""
        return False

    def tried(self) -> list[str]:
        """The rows that the program speaks of so far."""
        return [row.id for row in self.block.rows]

    def suspects(self) -> list[str]:
        """The rows, those first that are likeliest to be in a contradiction."""
        return self.tried()

    def views(self, rows: Sequence[str]) -> int:
        """How many subspaces `relax` would take."""
        return 0

    def relax(self, rows: Sequence[str], size: float) -> Iterator[Sequence[str]]:
        """Add what these rows need, in order and up to a size of the facts, and give the rows as they are covered."""
        yield self.tried()

    def stake(self) -> bool:
        """In place of all else, add the items of optimum.lp: what a model is sure to lose of the block's `ceiling`.

        True if it never loses more.
        """
        losses = {row.id: Fraction(repr(self.block.least_loss(row))) for row in self.block.rows}
        if any(losses.values()):
            self.begin()
            self.open_all()
        for row in filter(losses.get, losses):
            self.facts.add("needed", "step", quoted(row))
            self.facts.stake(row, losses[row])
        return self.exact and all(losses[row.id] == Fraction(repr(row.weight)) for row in self.block.rows)

    def export(self, exhaustive: bool) -> list[str]:
        """Add all that needs no refinement, and say what that leaves out."""
        raise InputError(f"{self.block.title} cannot be encoded for other solvers; use `infer` or `enumerate`")
