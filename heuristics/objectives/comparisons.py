"""Relative outcomes as an objective."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.wiring import Wiring
from pyinfer.evidence.comparisons import Comparisons
from pyinfer.heuristics.objectives import outcomes
from pyinfer.heuristics.objectives.protocol import implement
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.rng import Rng, below
from pyinfer.scoring.comparisons import ComparedPairs, compare, new_pairs
from pyinfer.scoring.outcomes import Scoresheet


class ComparisonSheet(NamedTuple):
    sides: Scoresheet
    rows: ComparedPairs  # they point at the rows of that sheet
    nodes: NDArray[np.int64]  # (rows, 2) those that a row compares


class Objective:
    def __init__(self, block: Comparisons, study: RuleStudy, wiring: Wiring) -> None:
        self.wiring, self.unit = wiring, block.typical_weight
        self.sides, pairs = outcomes.Objective(block.sides, study, wiring), new_pairs(block)
        self.nodes = np.array([wiring.index[node] for node in block.observed], np.int64)[pairs.sides]
        self.pairs = pairs._replace(sides=np.argsort(self.sides.outcomes.position)[pairs.sides])

    @classmethod
    def hopeful(cls, block: Comparisons, study: RuleStudy, wiring: Wiring) -> Self:
        return cls(block, study, wiring)

    def worksheet(self) -> ComparisonSheet:
        pairs = self.pairs._replace(agreement=self.pairs.agreement.copy())
        return ComparisonSheet(self.sides.worksheet(), pairs, self.nodes)


def _suspect(worksheet: Any, rng: Rng) -> int:
    """Either node of the first row that fails, from a random one on."""
    rows = len(worksheet.nodes)
    offset = below(rng, rows)
    for step in range(rows):
        row = (offset + step) % rows
        if worksheet.rows.agreement[row] < 1:
            return int(worksheet.nodes[row, below(rng, 2)])
    return -1


implement(ComparisonSheet, outcomes.appraiser_of_sides(compare), _suspect)
