"""Checks a candidate against perturbation outcomes with the evaluator, and finds the trap spaces that refute it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.asp.core.encoder import Facts
from pyinfer.dynamics.circuit import build_circuit
from pyinfer.dynamics.lanes import LANES
from pyinfer.dynamics.trapspaces import new_exploration
from pyinfer.evidence.outcomes import Experiment, Outcomes
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime.stopping import tick
from pyinfer.scoring.outcomes import (
    add_up,
    build_outcomes,
    in_table_order,
    new_scoresheet,
    predict_block,
    predictions,
    score,
)

KERNEL_WORK = 20_000_000  # per block of lanes, after which the scorer decides
Subspace = NDArray[np.uint8]  # over `Checker.columns`: 0, 1, or 2 for free


class Failure(NamedTuple):
    """A condition with rows that the candidate does not meet."""

    condition: Condition
    rows: list[Experiment]


class Checker:
    def __init__(self, evidence: Outcomes, facts: Facts) -> None:
        self.evidence, self.facts, self.rows, wiring = evidence, facts, evidence.rows, facts.wiring
        self.clamps = list(map(evidence.condition, self.rows))
        self.lane = {condition: lane for lane, condition in enumerate(dict.fromkeys(self.clamps))}
        outcomes = build_outcomes(evidence, wiring, ())  # whether a row is met does not depend on the rows above it
        memory = new_exploration(wiring, outcomes.observed.tolist(), keep_all=True)
        self.sheet = new_scoresheet(outcomes, wiring)._replace(memory=memory)
        self.columns = {wiring.nodes[node]: column for column, node in enumerate(memory.kept.tolist())}

    def _fill(self, network: Network) -> bool:
        """False if some condition has too many trap spaces for the sheet."""
        self._circuit, unfinished = build_circuit(network, self.facts.wiring), False
        for block in range(len(self.sheet.planes)):
            self._explore(block)
            unfinished |= bool(self.sheet.memory.unfinished.any())
        return not unfinished

    def predictions(self, network: Network) -> list[float]:
        return in_table_order(self.sheet) if self._fill(network) else predictions(network, self.evidence)

    def failures(self, network: Network, active: Collection[str] | None) -> list[Failure]:
        if not self._fill(network):
            unmet = [position for position, row in enumerate(score(network, self.evidence).rows) if not row.met]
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
        tick()
        self.facts.checking += predict_block(self.sheet, self._circuit, block, KERNEL_WORK) / 400

    def trap_spaces(self, condition: Condition) -> Iterator[Subspace]:
        """Minimal trap spaces of the last candidate: all of them, unless there are thousands."""
        block, lane = divmod(self.lane[condition], LANES)
        if block != self._block:
            self._explore(block)
        memory = self.sheet.memory
        bits = (memory.leaves[: memory.sizes[0], :, lane // 64] >> np.uint64(lane % 64) & np.uint64(1)).astype(np.uint8)
        bits = bits[bits[:, -1] == 1]
        yield from 2 - bits[:, 0:-1:2] - 2 * bits[:, 1::2]
