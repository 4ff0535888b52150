"""Cycles of the synchronous update. A state is an integer with a bit for each open node."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from pyinfer.dynamics.residual import OFF, ON, Reduction, Rules, Values
from pyinfer.model.function import Function
from pyinfer.runtime.errors import LimitError

MAX_TABLE_NODES = 20
MAX_ORBIT = 1 << 20  # states from any state to the end of its cycle


class Synchronous:
    """The update of open nodes that no other open node regulates."""

    def __init__(self, reduction: Reduction, rules: Rules) -> None:
        self.nodes = list(rules)
        bit = {node: i for i, node in enumerate(rules)}
        self._diagrams = [
            [(bit[reduction.wires[node][variable]], low, high) for variable, low, high in Function(rule.on).diagram]
            or [(0, int(rule.on.valid()), int(rule.on.valid()))]
            for node, rule in rules.items()
        ]

    def step(self, state: int) -> int:
        following = 0
        for i, diagram in enumerate(self._diagrams):
            at = len(diagram) + 1
            while at > 1:
                bit, low, high = diagram[at - 2]
                at = high if state >> bit & 1 else low
            following |= at << i
        return following

    def state(self, values: Values) -> int:
        return sum(1 << i for i, node in enumerate(self.nodes) if values[node] == ON)

    def values(self, state: int) -> Values:
        return {node: ON if state >> i & 1 else OFF for i, node in enumerate(self.nodes)}

    def orbit(self, state: int, seen: set[int]) -> tuple[int, list[int]]:
        """Follow a state until one repeats: the steps before a cycle, and the cycle if it is not in `seen`."""
        path: dict[int, int] = {}
        while state not in path and state not in seen:
            if len(path) >= MAX_ORBIT:
                raise LimitError(f"a synchronous orbit has over {MAX_ORBIT:,} states; look for trap spaces instead")
            path[state] = len(path)
            state = self.step(state)
        transient = path.get(state, len(path))
        seen.update(path)
        return transient, list(path)[transient:]

    def tabulated_cycles(self) -> Iterator[list[int]]:
        """From the successor of every state; for up to MAX_TABLE_NODES nodes."""
        states = np.arange(1 << len(self.nodes), dtype=np.int32)
        # Eight states to a byte, since a diagram may need thousands of these columns at once.
        columns = [np.packbits((states >> i & 1).astype(np.uint8)) for i in range(len(self.nodes))]
        successors = np.zeros_like(states)
        for i, diagram in enumerate(self._diagrams):
            results = [np.zeros_like(columns[0]), ~np.zeros_like(columns[0])]
            for bit, low, high in diagram:
                results.append(columns[bit] & results[high] | ~columns[bit] & results[low])
            successors |= np.unpackbits(results[-1], count=len(states)).astype(np.int32) << i
        far = successors
        for _ in self.nodes:  # after as many steps as there are states, only cycles are left
            far = far[far]
        cyclic = np.flatnonzero(np.bincount(far))
        following = dict(zip(cyclic.tolist(), successors[cyclic].tolist()))
        for state in cyclic.tolist():
            cycle = []
            while state in following:
                cycle.append(state)
                state = following.pop(state)
            if cycle:
                yield cycle


def count_combined(parts: Iterable[Counter[int]]) -> int:
    """The cycles of independent parts together, from the number of each length in each.

    >>> count_combined([Counter({2: 1}), Counter({1: 1, 4: 1})])
    3
    """
    combined = Counter({1: 1})
    for lengths in parts:
        before, combined = combined, Counter()
        for a, first in before.items():
            for b, second in lengths.items():
                combined[math.lcm(a, b)] += first * second * math.gcd(a, b)
    return combined.total()
