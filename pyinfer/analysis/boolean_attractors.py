"""The attractors of a Boolean model, found when they are asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pyinfer.dynamics.asynchronous import Asynchronous
from pyinfer.dynamics.attractors import Attractor, AttractorKind, count_attractors, iter_attractors
from pyinfer.model.network import Network

if TYPE_CHECKING:
    from pyinfer.dynamics.reachable import Reachable


@dataclass(frozen=True)
class Attractors:
    """Iterate to get them as they are found, or ask for their `count`, which does not list them.

    Each is a string over 0, 1 and * (free) in the order of `nodes`; a synchronous cycle is a tuple of states.
    An asynchronous attractor is given as the smallest subspace around it.
    """

    network: Network
    clamps: Mapping[str, int]
    kind: AttractorKind = "trap"
    effort: float = 1.0
    start: Mapping[str, int] | None = None  # only those that some completion of these values reaches

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.network.nodes

    @cached_property
    def count(self) -> int:
        """Exact; LimitError if it takes more than some seconds, times `effort`."""
        if self.kind == "async":
            return self._asynchronous.count
        if self.start:
            return self._reachable.count(self.effort)
        return count_attractors(self.network, self.clamps, self.kind, self.effort)

    def __iter__(self) -> Iterator[Attractor]:
        if self.kind == "async":
            return iter(self._asynchronous)
        return iter(self._reachable) if self.start else iter_attractors(self.network, self.clamps, self.kind)

    @cached_property
    def _asynchronous(self) -> Asynchronous:
        return Asynchronous(self.network, self.clamps, self.start or {}, self.effort)

    @property
    def _reachable(self) -> "Reachable":
        from pyinfer.dynamics.reachable import Reachable  # it loads clingo

        return Reachable(self.network, self.clamps, self.start or {}, self.kind)

    def __repr__(self) -> str:
        return f"<{self.kind} attractors of {len(self.nodes)} nodes; iterate, or see .count>"
