"""Rows that observe readouts as an objective."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.readouts import Readings
from pyinfer.heuristics.objectives import outcomes
from pyinfer.heuristics.objectives.protocol import implement
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.rng import Rng, below
from pyinfer.scoring.outcomes import Scoresheet
from pyinfer.scoring.readouts import ReadoutTally, new_tally, weigh


class ReadoutSheet(NamedTuple):
    sides: Scoresheet
    rows: ReadoutTally  # its terms point at the rows of that sheet
    nodes: NDArray[np.int64]  # (terms,)


class Objective:
    def __init__(self, block: Readings, study: RuleStudy, wiring: Wiring) -> None:
        self.wiring, self.unit = wiring, block.typical_weight
        self.sides, tally = outcomes.Objective(block.sides, study, wiring), new_tally(block, study.first_model.inputs)
        self.nodes = np.array([wiring.index[node] for node in block.observed], np.int64)[tally.term_side]
        self.tally = tally._replace(term_side=np.argsort(self.sides.outcomes.position)[tally.term_side])

    @classmethod
    def hopeful(cls, block: Readings, study: RuleStudy, wiring: Wiring) -> Self:
        return cls(block.subset(replace(row, flat=True) for row in block.rows), study, wiring)

    def worksheet(self) -> ReadoutSheet:
        return ReadoutSheet(self.sides.worksheet(), deepcopy(self.tally), self.nodes)


def _suspect(worksheet: Any, rng: Rng) -> int:
    """Any node of the first row that fails, from a random one on."""
    tally = worksheet.rows
    offset = below(rng, len(tally.rows))
    for step in range(len(tally.rows)):
        row = (offset + step) % len(tally.rows)
        if tally.rows[row, 1] < 1:
            level = tally.reads[row, below(rng, 2)]
            first = tally.term_start[level]
            return int(worksheet.nodes[first + below(rng, tally.term_start[level + 1] - first)])
    return -1


implement(ReadoutSheet, outcomes.appraiser_of_sides(weigh), _suspect)
