"""What experiments read and give besides single nodes: weighted readouts, and drugs."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pyinfer.model.evidence import Condition

Drugs = Mapping[str, Condition]  # a target is held at 0 if it is inhibited, and at 1 if it is activated
DIGITS = 12  # of a readout, so that equal sums compare equal


@dataclass(frozen=True)
class Readout:
    """A weighted sum of nodes. One that has a name of its own is scaled to 0..1.

    >>> growth = Readout("growth", (("MYC", 1.0), ("CASP8", -2.0)))
    >>> growth.span(), sorted(growth.extreme(1))
    ((-2.0, 1.0), [('CASP8', 0), ('MYC', 1)])
    """

    name: str
    weights: tuple[tuple[str, float], ...]  # none is 0
    scaled: bool = True

    @classmethod
    def of_node(cls, node: str) -> "Readout":
        return cls(node, ((node, 1.0),), scaled=False)

    @property
    def nodes(self) -> list[str]:
        return [node for node, _ in self.weights]

    def span(self, levels: Callable[[str], range] = lambda _: range(2)) -> tuple[float, float]:
        """The least and the greatest sum."""
        ends = [(weight * levels(node)[0], weight * levels(node)[-1]) for node, weight in self.weights]
        return math.fsum(map(min, ends)), math.fsum(map(max, ends))

    def extreme(self, end: int) -> Condition:
        """The Boolean values at which it is lowest (0) or highest (1)."""
        return frozenset((node, end ^ (weight < 0)) for node, weight in self.weights)
