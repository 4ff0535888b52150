from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.circuit import Conditions, apply_rule, build_conditions
from pyinfer.dynamics.lanes import any_lane, load
from pyinfer.heuristics.objectives.protocol import implement


class StepSheet(NamedTuple):
    states: np.ndarray  # a block of lanes for each row
    used: np.ndarray
    wanted: np.ndarray  # (rows, 2) node and value


class Objective:
    unit = 1.0

    def __init__(self, block, study, wiring):
        self.wiring, each = wiring, [build_conditions([row.state], wiring) for row in block.rows]
        self.packed = Conditions(*map(np.concatenate, zip(*each)))
        self.wanted = np.array([(wiring.index[row.node], row.value) for row in block.rows])

    def worksheet(self):
        return StepSheet(self.packed.initial, self.packed.used, self.wanted)


def _appraise(worksheet, circuit, budget):
    score, wanted = 0.0, worksheet.wanted
    for row in range(len(wanted)):
        on, off = apply_rule(circuit, wanted[row, 0], worksheet.states, row * worksheet.states.shape[1])
        score += any_lane((on if wanted[row, 1] else off) & load(worksheet.used, row))
    return score, score, len(wanted)


implement(StepSheet, _appraise, lambda worksheet, rng: -1)
