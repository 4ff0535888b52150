"""Perturbation outcomes as an objective."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.lanes import any_lane, load
from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.outcomes import Outcomes
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, appraise, implement
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.rng import Rng, any_set
from pyinfer.scoring.outcomes import Scoresheet, add_up, build_outcomes, new_scoresheet, predict_block


class Objective:
    def __init__(self, block: Outcomes, study: RuleStudy, wiring: Wiring) -> None:
        self.wiring = wiring
        self.outcomes = build_outcomes(block, wiring, study.first_model.inputs)
        self.unit = block.typical_weight

    @classmethod
    def hopeful(cls, block: Outcomes, study: RuleStudy, wiring: Wiring) -> Self:
        flat = block.subset(replace(row, flat=True) for row in block.rows)
        return cls(block if block.has_fixed_ranks(study.space) else flat, study, wiring)

    def worksheet(self) -> Scoresheet:
        return new_scoresheet(self.outcomes, self.wiring)


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    """The flat score is the smooth one: it rewards a row even while the rows above it fail."""
    work = 0
    for block in range(len(worksheet.planes)):
        work += predict_block(worksheet, circuit, block, budget - work)
        if any_lane(load(worksheet.memory.unfinished, 0)):
            return TOO_COSTLY, TOO_COSTLY, work
    score, flat = add_up(worksheet)
    return score, flat, work + len(worksheet.predicted) // 8


def appraiser_of_sides(judge: Callable[..., tuple[float, float]]) -> Callable[..., tuple[float, float, int]]:
    """For a worksheet whose `rows` are about the predictions on its scoresheet `sides`; a kernel judges them."""

    def appraise_sides(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
        predicted, _, work = appraise(worksheet.sides, circuit, budget)
        if predicted <= TOO_COSTLY:
            return TOO_COSTLY, TOO_COSTLY, work
        score, smooth = judge(worksheet.rows, worksheet.sides.predicted)
        return score, smooth, work + len(worksheet.nodes) // 4

    return appraise_sides


def _suspect(worksheet: Any, rng: Rng) -> int:
    """The first readout that loses points, from a random one on."""
    readout = any_set(worksheet.sums[:, 2], rng)
    return int(worksheet.outcomes.observed[readout]) if readout >= 0 else -1


implement(Scoresheet, _appraise, _suspect)
