"""Random runs of one network, as a time course would sample them."""

from collections.abc import Mapping

import numpy as np

from pyinfer.model.network import Network
from pyinfer.model.options import Steps

State = dict[str, int]


def random_run(
    network: Network, clamps: Mapping[str, int], times: int, steps: Steps, rng: np.random.Generator
) -> list[State]:
    """From a random state: one step apart or, for `any`, spread evenly over an asynchronous run."""
    state = dict(zip(network, rng.integers(2, size=len(network)).tolist())) | dict(clamps)
    run = [dict(state)]
    if steps == "sync":
        while len(run) < times:
            run.append({node: rule(run[-1]) for node, rule in network.items()} | dict(clamps))
        return run
    flips = _walk(network, clamps, dict(state), times - 1 if steps == "async" else max(times, 2 * len(network)), rng)
    stride = max(1.0, len(flips) / (times - 1))
    for number in range(1, times):
        for node in flips[round((number - 1) * stride) : round(number * stride)]:
            state[node] ^= 1
        run.append(dict(state))
    return run


def _walk(network: Network, clamps: Mapping[str, int], state: State, most: int, rng: np.random.Generator) -> list[str]:
    """The nodes that change, one at a time, until none can."""
    affected = {node: [node] for node in network}
    for node, rule in network.items():
        for name in rule.names:
            affected[name].append(node)
    restless: dict[str, None] = {}  # a set would make the run depend on the hashes of the names
    flips: list[str] = []
    while len(flips) < most:
        for node in affected[flips[-1]] if flips else network:
            restless.pop(node, None)
            if node not in clamps and network[node](state) != state[node]:
                restless[node] = None
        if not restless:
            break
        flips.append(list(restless)[rng.integers(len(restless))])
        state[flips[-1]] ^= 1
    return flips
