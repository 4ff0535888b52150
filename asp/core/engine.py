"""What every part of the exact engine works with: its budget, its solver and the user's constraints."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pyinfer.asp.core.program import Program, Reply
from pyinfer.asp.core.rules import Width, rule_size
from pyinfer.model.study import Study
from pyinfer.runtime.run import Stage
from pyinfer.scoring.boolean import Solver

GROUNDING_SLICE = 100_000  # ground rules between two looks at the clock
GROUNDING_PRICE = 4.5  # per ground rule


@dataclass(frozen=True)
class Engine:
    """Work is estimated from ground rules and conflicts, so it is repeatable; a unit is about a microsecond."""

    stage: Stage
    attractors: Solver
    program: type[Program] = Program
    constraints: str = ""  # ASP on the rules

    @property
    def exhausted(self) -> bool:
        return self.stage.fraction >= 1 or bool(self.stage.stop)

    @property
    def groundable(self) -> float:
        """About how many ground rules the rest of the budget would pay for."""
        return self.stage.affordable(per_second=1e6) / GROUNDING_PRICE

    def can_ground(self, study: Study, width: Width) -> bool:
        """Whether the budget covers the rules and the first few conditions."""
        return (
            not self.exhausted and 12 * sum(rule_size(rules, width) for rules in study.space.values()) < self.groundable
        )

    @contextmanager
    def share(self, share: float) -> Iterator["Engine"]:
        """An engine that may use only this share of what is left."""
        with self.stage.part(share) as stage:
            yield Engine(stage, self.attractors, self.program, self.constraints)

    def charge_grounding(self, size: float) -> None:
        self.stage.spent += GROUNDING_PRICE * size

    def conflict_price(self, size: int) -> float:
        return 25 + size / 1000

    def solve(
        self, program: Program, assumptions: Sequence[int], size: int, most: int = 1, conflicts: float = math.inf
    ) -> Reply:
        price = self.conflict_price(size)
        reply = program.solve(assumptions, min(conflicts, self.stage.allowance / price), self.stage.stop, most)
        self.stage.spent += 500 + size / 20 + reply.conflicts * price + 100 * len(reply.models)
        if len(reply.core) > 1:
            reply = reply._replace(core=program.tighten(assumptions, reply.core, self.stage.stop))
            self.stage.spent += len(reply.core) * (500 + size / 20)
        self.stage.show()
        return reply
