"""Exact attractors of multi-level models, through their Boolean encoding."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from pyinfer.analysis.boolean_attractors import Attractors
from pyinfer.dynamics.attractors import AttractorKind
from pyinfer.formats.models.boolean_encoding import LevelEncoding
from pyinfer.model.findings import Claim
from pyinfer.model.target import Range

MOST_SORTED = 1000  # the rest come as they are found
Cell = int | str  # a level, * for the variable's whole range, or a part of it such as [1-2]


@dataclass(frozen=True)
class LevelSpaces:
    """Fixed points, minimal trap spaces, or the subspaces around asynchronous attractors.

    It has the fields of `LevelAttractors`; each attractor is a cycle of one state, and `count` does not list them.
    """

    encoding: LevelEncoding
    held: Mapping[str, int]
    encoded: Attractors
    complete = True
    claims = (Claim("proved", "the Boolean encoding was solved exactly, so there are no others."),)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.encoding.model.nodes

    @property
    def kind(self) -> AttractorKind:
        return self.encoded.kind

    @property
    def count(self) -> int:
        return self.encoded.count

    @property
    def bounds(self) -> dict[str, Range]:
        return dict(zip(self.nodes, self.encoding.box))

    @cached_property
    def settled(self) -> dict[str, float]:
        """The mean levels of the synchronous run from the lowest ones."""
        from pyinfer.dynamics.multilevel import settle  # compiled code is slow to load

        return dict(zip(self.nodes, settle(self.encoding.model, [self.held]).means[0].tolist()))

    def __iter__(self) -> Iterator[tuple[tuple[Cell, ...]]]:
        variables, found = self.encoding.model.variables, map(str, self.encoded)
        for text in chain(sorted(islice(found, MOST_SORTED)), found):
            spans = zip(self.encoding.ranges(text), variables)
            yield (tuple(a if a == b else "*" if (a, b) == v.range else f"[{a}-{b}]" for (a, b), v in spans),)

    @cached_property
    def cycles(self) -> tuple[tuple[tuple[Cell, ...]], ...]:
        return tuple(self)

    def texts(self) -> Iterator[list[str]]:
        """Spaces separate the variables if a level may pass 9."""
        gap = " " if any(high > 9 for _, high in self.encoding.box) else ""
        return ([gap.join(map(str, state))] for (state,) in self)

    @property
    def attractors(self) -> list[list[str]]:
        return list(self.texts())

    def __repr__(self) -> str:
        return f"<{self.kind} attractors of {len(self.nodes)} variables; iterate, or see .count>"
