"""The minimal sets of moves that work in a group of models, smallest first.

A set that fails has a few remedies, one of which every larger set needs in order to work. So sets grow only by
remedies, and a branch leaves out those of its earlier siblings, which makes each set turn up once. Success is not
monotone: a further clamp may undo it. A set is minimal if none of its subsets works.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.misses import Flags, Indices, Misses
from pyinfer.model.evidence import Condition
from pyinfer.runtime.stopping import Stop, Stopped

Moves = tuple[int, ...]  # ascending positions

MOST_SETS, MOST_CELLS = 1 << 15, 1 << 22  # that are tried at once: sets, and sets x nodes


def compatible(moves: Sequence[Condition]) -> Flags:
    """(moves, moves) whether the two hold no node at different values."""
    users, both = defaultdict(list), np.ones((len(moves), len(moves)), np.bool_)
    for position, move in enumerate(moves):
        for clamp in move:
            users[clamp].append(position)
    for (node, value), own in users.items():
        both[np.ix_(own, users.get((node, 1 - value), []))] = False
    return both


class Sized(NamedTuple):
    """The minimal sets of one size."""

    found: list[Moves]
    complete: bool
    last: bool  # no larger set is minimal


class MinimalSets:
    def __init__(self, models: Sequence[Misses], needed: int, pairs: Flags, nodes: int) -> None:
        """A set works if it does so in `needed` of the models; `pairs` is from `compatible`."""
        self.models, self.spare, self.pairs = models, len(models) - needed, pairs
        self.exhausted = False  # no larger set is minimal
        self._batch = min(MOST_SETS, max(512, MOST_CELLS // max(nodes, len(pairs))))
        self._completions: dict[Moves, list[int]] = defaultdict(list)  # the moves that make a known set of each

    def of_size(self, size: int, stop: Stop, most: int, advance: Callable[[float], object] = bool) -> Sized:
        """Ask for each size in turn, from 0, and `learn` each answer. `advance` is told each share of the work.

        The smaller sets are tried again on the way, which costs little and spares the memory for them.
        """
        found: list[Moves] = []
        root, anything, tried = np.zeros((1, 0), np.int64), np.ones((1, len(self.pairs)), np.bool_), False
        with suppress(Stopped):
            for sets, share in self._grow(root, anything, size, 1.0, stop):
                tried |= bool(len(sets))
                found += map(tuple, np.sort(sets[self._try(sets, None, stop)]).tolist())
                advance(share)
                if len(found) > most:
                    raise Stopped
            return Sized(found, True, not tried or () in found)
        return Sized(found, False, False)

    def learn(self, sized: Sized) -> None:
        self.exhausted = sized.last
        for moves in sized.found:
            for i, move in enumerate(moves):
                self._completions[moves[:i] + moves[i + 1 :]].append(move)

    def _try(self, sets: Indices, remedies: Flags | None, stop: Stop) -> Flags:
        """Of any models that are too many to fail together, one must be remedied."""
        failures = np.zeros(len(sets), np.int64)
        for model in self.models:
            if not len(pending := np.flatnonzero(failures <= self.spare)):
                break
            if remedies is None:
                works = model.works(sets[pending], stop)
            else:
                works, own = model.remedies(sets[pending], stop)
                remedies[pending] |= own
            failures[pending] += ~works
        return failures <= self.spare

    def _grow(
        self, sets: Indices, allowed: Flags, more: int, share: float, stop: Stop
    ) -> Iterator[tuple[Indices, float]]:
        """The candidates with `more` moves than these sets, in batches, each with its share of the work."""
        if not more:
            yield sets, share
            return
        for own, moves in zip(allowed, np.sort(sets).tolist()) if self._completions else ():
            for part in (part for size in range(len(moves) + 1) for part in combinations(moves, size)):
                if completions := self._completions.get(part):
                    own[completions] = False
        self._try(sets, remedies := np.zeros_like(allowed), stop)
        parents, added = np.nonzero(remedies & allowed)
        if not len(parents):
            yield sets[:0], share
        for first in range(0, len(parents), self._batch):
            parent, move = parents[first : first + self._batch], added[first : first + self._batch]
            left = allowed[:0]
            if more > 1:
                earlier = remedies[parent] & (np.arange(len(self.pairs)) <= move[:, None])
                left = allowed[parent] & ~earlier & self.pairs[move]
            portion = share * len(parent) / len(parents)
            yield from self._grow(np.column_stack([sets[parent], move]), left, more - 1, portion, stop)
