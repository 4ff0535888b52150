"""Checks a candidate against the evidence with the evaluator, and finds the trap spaces that refute it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import build_circuit
from pyinfer.dynamics.lanes import LANES
from pyinfer.dynamics.trapspaces import new_exploration
from pyinfer.dynamics.wiring import Wiring
from pyinfer.model.evidence import Condition, Experiment
from pyinfer.model.network import Network
from pyinfer.model.study import Study
from pyinfer.scoring.boolean import KERNEL_WORK, Solver, score_experiments
from pyinfer.scoring.outcomes import add_up, build_outcomes, new_scoresheet, predict_block

Subspace = NDArray[np.uint8]  # over `Checker.columns`: 0, 1, or 2 for free


class Failure(NamedTuple):
    """A condition with rows that the candidate does not meet."""

    condition: Condition
    rows: list[Experiment]


class Checker:
    def __init__(self, study: Study, wiring: Wiring, solver: Solver) -> None:
        self.study, self.wiring, self.solver = study, wiring, solver
        self.rows = study.evidence.experiments
        self.clamps = [study.clamps(row.condition) for row in self.rows]
        self.lane = {condition: lane for lane, condition in enumerate(dict.fromkeys(self.clamps))}
        outcomes = build_outcomes(study, wiring, study.space.inputs)
        memory = new_exploration(wiring, outcomes.observed.tolist(), keep_all=True)
        self.sheet = new_scoresheet(outcomes, wiring)._replace(memory=memory)
        self.columns = {wiring.nodes[node]: column for column, node in enumerate(memory.kept.tolist())}
        self.work = 0

    def failures(self, network: Network, active: Collection[str] | None) -> list[Failure]:
        if not self.rows:
            return []
        self._circuit, unfinished = build_circuit(network, self.wiring), False
        for block in range(len(self.sheet.planes)):
            self._explore(block)
            unfinished |= bool(self.sheet.memory.unfinished.any())
        if unfinished:
            scored = score_experiments(network, self.study, self.solver)
            unmet = [position for position, row in enumerate(scored) if row.agreement < 1]
        else:
            add_up(self.sheet)
            unmet = sorted(self.sheet.outcomes.position[self.sheet.agreement < 1].tolist())
        failed = defaultdict(list)
        for position in unmet:
            if active is None or self.rows[position].id in active:
                failed[self.clamps[position]].append(self.rows[position])
        return [Failure(*pair) for pair in failed.items()]

    def _explore(self, block: int) -> None:
        self._block = block
        self.work += predict_block(self.sheet, self._circuit, block, KERNEL_WORK)

    def trap_spaces(self, condition: Condition) -> Iterator[Subspace]:
        """Minimal trap spaces of the last candidate: all of them, unless there are thousands."""
        block, lane = divmod(self.lane[condition], LANES)
        if block != self._block:
            self._explore(block)
        memory = self.sheet.memory
        bits = (memory.leaves[: memory.sizes[0], :, lane // 64] >> np.uint64(lane % 64) & np.uint64(1)).astype(np.uint8)
        bits = bits[bits[:, -1] == 1]
        yield from 2 - bits[:, 0:-1:2] - 2 * bits[:, 1::2]
