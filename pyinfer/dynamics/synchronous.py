"""Synchronous update of any network from given states. It needs no compilation, and has no cut-off but its limits."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyinfer.model.function import run_program
from pyinfer.model.network import Network
from pyinfer.model.trajectories import Attractor, Census, State, Trial, attractor_of, state_matrix
from pyinfer.runtime.errors import LimitError

MAX_STEPS = 100_000
MAX_VALUES = 500_000_000  # nodes x states visited


class Reached(NamedTuple):
    attractors: Census  # in the order in which the initial states first reach them
    steps: int  # until the last initial state is on its attractor


class Simulator:
    """Updates many states at once: a node is one integer with a bit per state.

    >>> from pyinfer.model.rule import Rule
    >>> swap = Simulator(Network({"A": Rule.copy_of("B"), "B": Rule.copy_of("A")}), ["A", "B"])
    >>> swap.run(Trial("free", {}, ("10", "01", "11"), {}))
    Reached(attractors={('01', '10'): 2, ('11',): 1}, steps=0)
    """

    def __init__(self, network: Network, nodes: Sequence[str]) -> None:
        index = {node: i for i, node in enumerate(nodes)}
        self._programs = [
            [index[rule.names[code]] if code >= 0 else code for code in rule.program]
            for rule in (network[node] for node in nodes)
        ]

    def step(self, states: Sequence[State], trial: Trial) -> list[State]:
        packed = np.packbits(state_matrix(states).T, axis=1, bitorder="little")
        size, everywhere = packed.shape[1], (1 << len(states)) - 1
        operands = [*(int.from_bytes(row.tobytes(), "little") for row in packed), everywhere, 0]
        after = [run_program(program, operands) & everywhere for program in self._programs]
        for node, value in trial.clamps.items():
            after[node] = value * everywhere
        packed = np.frombuffer(b"".join(value.to_bytes(size, "little") for value in after), np.uint8).reshape(-1, size)
        text = (np.unpackbits(packed, axis=1, count=len(states), bitorder="little").T + ord("0")).tobytes().decode()
        return [text[start : start + len(after)] for start in range(0, len(text), len(after))]

    def run(self, trial: Trial) -> Reached:
        """Follow the initial states until each meets a state seen before, so that shared paths are walked once."""
        successor: dict[State, State] = {}
        frontier = list(dict.fromkeys(trial.starts))
        for _ in range(MAX_STEPS):
            successor.update(zip(frontier, after := self.step(frontier, trial)))
            if not (frontier := [state for state in dict.fromkeys(after) if state not in successor]):
                return _reached(trial.starts, successor)
            if len(successor) * len(self._programs) > MAX_VALUES:
                break
        raise LimitError(
            f"under {trial.id} the model has not reached its attractors after {len(successor):,} states; the limits "
            f"are {MAX_STEPS:,} steps and {MAX_VALUES:,} values. Use fewer states or a model that settles sooner"
        )


def _reached(starts: Sequence[State], successor: dict[State, State]) -> Reached:
    attractors: list[Attractor] = []
    fate: dict[State, tuple[int, int]] = {}  # the number of its attractor, and the steps to it
    for state in starts:
        path: dict[State, int] = {}
        while state not in fate and state not in path:
            path[state] = len(path)
            state = successor[state]
        walked = list(path)
        if state not in fate:
            walked, cycle = walked[: path[state]], walked[path[state] :]
            fate |= dict.fromkeys(cycle, (len(attractors), 0))
            attractors.append(attractor_of(cycle))
        number, steps = fate[state]
        fate |= {earlier: (number, steps + back) for back, earlier in enumerate(reversed(walked), 1)}
    counts = Counter(fate[state][0] for state in starts)
    return Reached({attractors[n]: count for n, count in counts.items()}, max(fate[state][1] for state in starts))
