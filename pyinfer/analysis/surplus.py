"""Attractors that nobody observed. A prediction is a mean over all attractors, so they weigh on it."""

from collections.abc import Iterator

import numpy as np

from pyinfer.analysis.committee import Committee, grouped
from pyinfer.analysis.dynamics import TrapSpaces
from pyinfer.dynamics.circuit import build_circuit, build_conditions
from pyinfer.dynamics.lanes import LANES, unpack
from pyinfer.dynamics.racing import Race
from pyinfer.dynamics.trapspaces import new_exploration
from pyinfer.dynamics.wiring import shared_wiring
from pyinfer.evidence.steady_states import State, SteadyStates
from pyinfer.model.evidence import Condition, overlay
from pyinfer.model.findings import Claim
from pyinfer.runtime.stopping import Stop

WORK = 1_000_000  # for each model: a few milliseconds
MOST_LEAVES = 64  # beyond the observed states


def surplus_claims(ensemble: Committee, stop: Stop) -> Iterator[Claim]:
    """How many models have a minimal trap space that matches no state seen under the same clamps and inputs."""
    if not (block := ensemble.study.block(SteadyStates)) or not isinstance(dynamics := ensemble.dynamics, TrapSpaces):
        return

    def setting(state: State) -> Condition:
        return overlay({node: value for node, value in state.values if node in dynamics.inputs}, state.condition)

    observed = list(grouped(block.states.values(), setting).items())
    wiring = shared_wiring(ensemble.models, dynamics.nodes, [node for row in block.rows for node, _ in row.seen])
    conditions, memory = (
        build_conditions([held for held, _ in observed[:LANES]], wiring),
        new_exploration(wiring, keep_all=True),
    )
    memory = memory._replace(leaves=memory.leaves[: MOST_LEAVES + len(block.states)])
    place = {wiring.nodes[node]: 2 * k for k, node in enumerate(memory.kept.tolist())}
    rows = [[[place[node] + 1 - value for node, value in state.values] for state in own] for _, own in observed[:LANES]]
    count, exact, one = 0, len(observed) <= LANES, np.uint64(1)
    race = Race(wiring)
    for model in ensemble.models:
        if stop:
            exact = False
            break
        race.explore(build_circuit(model, wiring), conditions, 0, memory, WORK)
        leaves = memory.leaves[: memory.sizes[0]]
        for lane, states in enumerate(rows):
            spaces = leaves[:, :, lane // 64] >> np.uint64(lane % 64) & one
            spaces = spaces[spaces[:, -1] > 0]
            if not np.any([spaces[:, state].all(1) for state in states], axis=0).all():
                count += 1
                break
        else:
            exact &= not unpack(memory.unfinished[0]).any()
    if count:
        some = f"{count:,} of the {len(ensemble.models):,} models {'have' if count > 1 else 'has'}"
        some = some if exact else f"At least {some}"
        yield Claim(
            "note",
            f"{some if len(ensemble.models) > 1 else 'The model has'} attractors beyond the observed steady states. "
            "Predictions average over those too; `infer --states only` rules them out.",
        )
