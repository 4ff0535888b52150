"""What every part of the exact engine works with: its budget, its solver and the user's constraints."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pyinfer.asp.core.program import Program, Reader, Reply
from pyinfer.runtime.run import Stage

GROUNDING_SLICE = 100_000  # ground rules between two looks at the clock


@dataclass(frozen=True)
class Engine:
    """Work is estimated from ground rules and conflicts, so it is repeatable; a unit is about a microsecond."""

    stage: Stage
    program: type[Program] = Program
    constraints: str = ""  # ASP on the rules
    unrolled: bool = False  # programs that follow runs are cheaper to ground and dearer to solve, as measured

    @property
    def exhausted(self) -> bool:
        return self.stage.fraction >= 1 or bool(self.stage.stop)

    @property
    def _rule_price(self) -> float:
        return 2.5 if self.unrolled else 4.5

    @property
    def groundable(self) -> float:
        """About how many ground rules the rest of the budget would pay for."""
        return self.stage.affordable(per_second=5e5 if self.unrolled else 1e6) / self._rule_price

    @contextmanager
    def share(self, share: float) -> Iterator["Engine"]:
        """An engine that may use only this share of what is left."""
        with self.stage.part(share) as stage:
            yield replace(self, stage=stage)

    def charge_grounding(self, size: float) -> None:
        self.stage.spent += self._rule_price * size

    def conflict_price(self, size: int) -> float:
        return 20 + math.pow(size / 3000, 1.7) if self.unrolled else 25 + size / 1000

    def solve(
        self,
        program: Program,
        assumptions: Sequence[int],
        size: int,
        most: int = 1,
        conflicts: float = math.inf,
        read: Reader = list,
    ) -> Reply:
        price = self.conflict_price(size)
        reply = program.solve(assumptions, min(conflicts, self.stage.allowance / price), self.stage.stop, most, read)
        self.stage.spent += 500 + size / 20 + reply.conflicts * price + 100 * len(reply.models)
        if len(reply.core) > 1:
            reply = reply._replace(core=program.tighten(assumptions, reply.core, self.stage.stop))
            self.stage.spent += len(reply.core) * (500 + size / 20)
        self.stage.show()
        return reply
