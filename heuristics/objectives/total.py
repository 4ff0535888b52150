"""The objective of a study: the sum over its blocks.

A kind of evidence has a module of its name here, with a class `Objective(block, study, wiring)`.
"""

from functools import reduce
from typing import Any, NamedTuple

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, Objective, adopt, appraise, implement, suspect
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.plugins import has_plugin, plugin
from pyinfer.runtime.rng import Rng, below


class Sheets(NamedTuple):
    one: Any
    other: Any


class Sum:
    def __init__(self, one: Objective, other: Objective) -> None:
        self.one, self.other, self.wiring, self.unit = one, other, one.wiring, min(one.unit, other.unit)

    def worksheet(self) -> Sheets:
        return Sheets(self.one.worksheet(), self.other.worksheet())


def objective_of(study: RuleStudy, everywhere: bool = False) -> Objective:
    """It leaves out the nodes that no row can see, unless `everywhere`."""
    if lacking := [block.title for block in study.evidence if not has_plugin(__package__, block.kind)]:
        raise InputError(f"the genetic search does not take {lacking[0]}; use --method exact")
    wiring = wire(study.space.regulators(), None if everywhere else study.observed)
    parts: list[Objective] = [plugin(__package__, b.kind).Objective(b, study, wiring) for b in study.evidence]
    return reduce(Sum, parts)


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    one = appraise(worksheet.one, circuit, budget)
    other = appraise(worksheet.other, circuit, budget)
    if min(one[0], other[0]) <= TOO_COSTLY:
        return TOO_COSTLY, TOO_COSTLY, one[2] + other[2]
    return one[0] + other[0], one[1] + other[1], one[2] + other[2]


def _suspect(worksheet: Any, rng: Rng) -> int:
    return suspect(worksheet.one, rng) if below(rng, 2) else suspect(worksheet.other, rng)


def _adopt(worksheet: Any) -> int:
    return adopt(worksheet.one) + adopt(worksheet.other)


implement(Sheets, _appraise, _suspect, _adopt)
