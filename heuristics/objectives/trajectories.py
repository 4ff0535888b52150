"""Initial states and their attractors as an objective of the genetic search."""

from typing import Any, NamedTuple, Self

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.trajectory_lanes import build_plan
from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.heuristics.mcts.rollout import NEAR_MISS
from pyinfer.heuristics.objectives.protocol import implement
from pyinfer.model.space import RuleStudy
from pyinfer.model.tissue import NEIGHBOUR
from pyinfer.runtime.rng import Rng, any_set
from pyinfer.scoring.lane_similarity import Tally, all_slips, appraise_circuit, build_goal, new_tally

UNIT = 0.002
SLIP_COST = 8 * UNIT


class TrajectorySheet(NamedTuple):
    tally: Tally
    weight: float  # of the mean similarity
    hopeful: bool  # a similarity that may be too low counts as 1


class Objective:
    def __init__(self, evidence: Trajectories, study: RuleStudy, wiring: Wiring, hopeful: bool = False) -> None:
        self._hopeful = hopeful
        species = evidence.tissue.species
        # Beside rows that are worth 1, the unit is a wrong value in one condition, as for a steady state.
        self.wiring, self.weight, self.unit = (
            wiring,
            evidence.max_score,
            UNIT if evidence.averaged else 1 / len(species),
        )
        signals = {name + NEIGHBOUR: [(name, 1)] for name in species if name + NEIGHBOUR in study.space}
        self.plan = build_plan(evidence, self.wiring.nodes, signals)
        self.goal = build_goal(evidence, self.plan)

    @classmethod
    def hopeful(cls, block: Trajectories, study: RuleStudy, wiring: Wiring) -> Self:
        return cls(block, study, wiring, hopeful=True)

    def worksheet(self) -> TrajectorySheet:
        return TrajectorySheet(new_tally(self.plan, self.goal), self.weight, self._hopeful)


def _appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    """The smooth score rewards rules that keep the observed attractors, even while no initial state gets there."""
    result = appraise_circuit(worksheet.tally, circuit)
    score = 1.0 if result.fits else result.similarity - NEAR_MISS
    if worksheet.hopeful:
        score = result.similarity if result.exact else 1.0
    smooth = score - SLIP_COST * all_slips(worksheet.tally, circuit)
    return worksheet.weight * score, worksheet.weight * smooth, result.work


def _suspect(worksheet: Any, rng: Rng) -> int:
    """The first species that leaves an observed attractor, from a random one on."""
    place = any_set(worksheet.tally.errors, rng)
    return int(worksheet.tally.plan.species[place]) if place >= 0 else -1


implement(TrajectorySheet, _appraise, _suspect)
