"""Time series as an objective. The runs that suit the current candidate ride along in the worksheet."""

from typing import Any

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.series import Series
from pyinfer.heuristics.objectives.protocol import implement
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.rng import Rng, below
from pyinfer.scoring.series_lanes import RunSheet, adopt_winners, appraise_runs, build_timetable, new_run_sheet


class Objective:
    def __init__(self, block: Series, study: RuleStudy, wiring: Wiring) -> None:
        self.wiring, self.table = wiring, build_timetable(block, wiring)
        costs = self.table.costs[..., :-1]
        self.unit = float(costs[costs > 0].mean()) if costs.any() else 1.0  # one wrong value

    def worksheet(self) -> RunSheet:
        return new_run_sheet(self.table)


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    return appraise_runs(worksheet, circuit)


def _suspect(worksheet: Any, rng: Rng) -> int:
    """A node, with a chance that grows with its errors."""
    draw = below(rng, worksheet.blame[-1])
    for node in range(len(worksheet.blame) - 1):
        draw -= worksheet.blame[node]
        if draw < 0:
            return node
    return -1


def _adopt(worksheet: Any) -> int:
    return adopt_winners(worksheet)


implement(RunSheet, _appraise, _suspect, _adopt)
