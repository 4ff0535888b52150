"""What a kind of evidence adds to a logic program. Each kind has a class `Encoder` in its module of asp/evidence/."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from pyinfer.asp.core.guess import Guess
from pyinfer.asp.core.program import Program
from pyinfer.dynamics.subspaces import Subspaces
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Evidence
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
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

    def export(self, exhaustive: bool) -> list[str]:
        """Add all that needs no refinement, and say what that leaves out."""
        raise InputError(f"{self.block.title} cannot be encoded for other solvers; use `infer` or `enumerate`")
