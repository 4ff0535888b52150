"""Initial states and their attractors as an objective of the genetic search."""

from typing import Any

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.trajectory_lanes import build_plan
from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.mcts.rollout import NEAR_MISS
from pyinfer.heuristics.objectives.protocol import implement
from pyinfer.model.interactions import NEIGHBOUR
from pyinfer.model.space import ModelSpace
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime.rng import Rng, below
from pyinfer.scoring.lane_similarity import Tally, all_slips, appraise_circuit, build_goal, new_tally

UNIT = 0.002
SLIP_COST = 8 * UNIT


class TrajectoryObjective:
    unit = UNIT

    def __init__(self, space: ModelSpace, study: TrajectoryStudy) -> None:
        self.wiring = wire(space.regulators())
        signals = {name + NEIGHBOUR: [(name, 1)] for name in study.tissue.species if name + NEIGHBOUR in space}
        self.plan = build_plan(study, self.wiring.nodes, signals)
        self.goal = build_goal(study, self.plan)

    def worksheet(self) -> Tally:
        return new_tally(self.plan, self.goal)


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    """The smooth score rewards rules that keep the observed attractors, even while no initial state gets there."""
    result = appraise_circuit(worksheet, circuit)
    score = 1.0 if result.fits else result.similarity - NEAR_MISS
    return score, score - SLIP_COST * all_slips(worksheet, circuit), result.work


def _suspect(worksheet: Any, rng: Rng) -> int:
    """The first species that leaves an observed attractor, from a random one on."""
    count = len(worksheet.errors)
    offset = below(rng, count)
    for step in range(count):
        if worksheet.errors[(offset + step) % count]:
            return int(worksheet.plan.species[(offset + step) % count])
    return -1


implement(Tally, _appraise, _suspect)
