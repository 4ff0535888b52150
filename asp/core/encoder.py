"""What a kind of evidence adds to a logic program. Each kind has a class `Encoder` in its module of asp/evidence/."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, ClassVar, Generic, TypeVar

from pyinfer.asp.core.guess import Guess
from pyinfer.asp.core.program import Program
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Condition, Evidence
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import fact, quoted
from pyinfer.runtime.errors import InputError

Block = TypeVar("Block", bound=Evidence[Any])
# Rules out the candidate's rules at these nodes together, for as long as that row counts.
Exclude = Callable[[Collection[str], str], None]

SUBSPACES = ("dynamics/evaluation", "dynamics/trap_spaces")


class Facts:
    """Numbers the conditions and subspaces of trap_spaces.lp, and collects the facts of the next step."""

    def __init__(self, study: BooleanStudy, guess: Guess, horizon: int | None) -> None:
        self.study, self.guess, self.horizon = study, guess, horizon
        self.wiring = wire(guess.regulators, study.observed)
        self.feedback = [self.wiring.nodes[n] for n in self.wiring.feedback]
        self.view_size = guess.size(self.wiring.nodes) + 4 * len(self.wiring.nodes)
        self.size = 0  # about how many ground rules the facts so far stand for
        self.checking = 0.0  # the evaluator's work since it was last charged, in ground rules
        self._pending = [fact("feedback", quoted(node)) for node in self.feedback]
        self._numbers = count()

    def take(self) -> list[str]:
        pending, self._pending = self._pending, []
        return pending

    def add(self, predicate: str, *arguments: object) -> None:
        self._pending.append(fact(predicate, *arguments))

    def new(self, predicate: str, *arguments: object) -> int:
        """Add predicate(step, a fresh number, ...), and return the number."""
        self.add(predicate, "step", number := next(self._numbers), *arguments)
        self.size += self.view_size * (predicate in ("witness", "probe"))
        return number

    def add_values(self, predicate: str, *owner: object, values: Iterable[tuple[str, int]]) -> None:
        self._pending += (fact(predicate, *owner, quoted(node), value) for node, value in sorted(values))

    def condition(self, clamps: Condition, nodes: Iterable[str]) -> int:
        number = self.new("condition")
        self.add_values("clamp", number, values=clamps)
        self._pending += (fact("matters", number, quoted(node)) for node in dict.fromkeys(nodes))
        return number

    def probe(self, condition: int, seed: Sequence[int]) -> int:
        self.add_values("seed", number := self.new("probe", condition), values=zip(self.feedback, seed))
        return number


class Encoder(Generic[Block]):
    """All that it adds must hold of every fit, but for its `assumptions` and the horizon. Row E binds if active(E)."""

    programs: Sequence[str] = ()  # ground once
    stepwise: Sequence[str] = ()  # ground at each step
    limits_score: ClassVar[bool] = False  # `relax` gives what ceiling.lp needs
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
