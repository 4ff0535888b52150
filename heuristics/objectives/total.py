"""The objective of a study: the sum over its blocks.

A kind of evidence has a module of its name here, with a class `Objective(block, study, wiring)`.
"""

import math
from functools import reduce
from typing import Any, NamedTuple

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.wiring import Wiring, wire
from pyinfer.evidence.outcomes import Outcomes
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, Hopeful, Objective, adopt, appraise, implement, suspect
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


class Constant(NamedTuple):
    points: float


class Flat(NamedTuple):
    """Gives every model the same points."""

    wiring: Wiring
    points: float
    unit: float = math.inf

    def worksheet(self) -> Constant:
        return Constant(self.points)


def objective_of(study: RuleStudy, everywhere: bool = False) -> Objective:
    """It leaves out the nodes that no row can see, unless `everywhere`. Missing a hard row costs more than all else."""
    if lacking := [block.title for block in study.evidence if not has_plugin(__package__, block.kind)]:
        raise InputError(f"the genetic search does not take {lacking[0]}; use --method exact")
    wiring = wire(study.space.regulators(), None if everywhere else study.observed)
    if not study.hard:
        return reduce(Sum, _parts(study, wiring))
    stiff, soft = study.stiffened(), study.without(study.hard)
    total = Sum(reduce(Sum, _parts(stiff, wiring)), Flat(wiring, study.max_score - stiff.max_score))
    total.unit = min(part.unit for part in _parts(soft if soft.evidence else stiff, wiring))
    return total


def hopeful_objective(study: RuleStudy) -> tuple[Objective, bool]:
    """One that is never below the score of a model that meets the hard rows; and whether it is the same for all.

    A block whose objective is not `Hopeful` counts as its ceiling.
    """
    outcomes, stiff = study.block(Outcomes), study.stiffened()
    everywhere = outcomes is not None and not outcomes.has_fixed_ranks(study.space)
    wiring = wire(study.space.regulators(), None if everywhere else study.observed)
    kinds = {b.kind: plugin(__package__, b.kind).Objective for b in study.evidence if has_plugin(__package__, b.kind)}
    hopeful = [block for block in stiff.evidence if issubclass(kinds.get(block.kind, object), Hopeful)]
    parts: list[Objective] = [kinds[block.kind].hopeful(block, stiff, wiring) for block in hopeful]
    points = math.fsum(b.ceiling for b in stiff.evidence if b not in hopeful) + (study.max_score - stiff.max_score)
    return reduce(Sum, parts + [Flat(wiring, points)] * bool(points or not parts)), not parts


def _parts(study: RuleStudy, wiring: Wiring) -> list[Objective]:
    return [plugin(__package__, block.kind).Objective(block, study, wiring) for block in study.evidence]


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
implement(
    Constant, lambda worksheet, circuit, budget: (worksheet.points, worksheet.points, 0), lambda worksheet, rng: -1
)
