"""Under which of many sets of clamps some minimal trap space of a network misses a target.

One miss settles a set, and most sets have many. So the lanes first look briefly, with the free inputs at guessed
values. Only the sets that survive are explored in full or, where the trap spaces are too many, go to the solver.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Conditions, build_circuit
from pyinfer.dynamics.lanes import LANES, WORDS, Rows, new_rows, pack, unpack
from pyinfer.dynamics.miss_solver import MissSolver
from pyinfer.dynamics.racing import Race
from pyinfer.dynamics.supports import shrink, widen_need
from pyinfer.dynamics.trapspaces import new_exploration
from pyinfer.dynamics.wiring import upstream, wire
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.runtime.stopping import Stop, Stopped

Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

GLANCE, LOOK, FULL_LOOK = 60, 2000, 5000  # rule applications per node, for one block
MOST_LISTED_INPUTS = 10
REMEMBERED_INPUTS = 24  # settings under which the solver found a miss
WORTHWHILE = 3  # sets that a miss must settle to repay the search for its support
SMALL_GAIN = 1 / 8  # of the open sets; guessing ends when it settles fewer


class Misses:
    """For one network in one background. A set is a row of positions in `moves`, whose clamps override the background.

    Only what leads to the target matters, since the minimal trap spaces of that part are those of the whole, cut down.
    """

    def __init__(self, network: Network, target: Condition, background: Mapping[str, int], moves: Sequence[Condition]):
        self._given = network, target, background, moves
        regulators = {node: rule.signs for node, rule in network.items()}
        wiring = wire({node: regulators[node] for node in upstream(regulators, sorted(dict(target)))})
        self._network, self._wiring, self._circuit = network, wiring, build_circuit(network, wiring)
        self._memory, index = new_exploration(wiring, keep_all=True), wiring.index
        self._rows = 2 * len(index)  # also the row that stands for no clamp

        def rows(clamps: Condition) -> list[int]:
            return sorted(2 * index[node] + 1 - value for node, value in clamps if node in index)

        self._target, self._background = np.array(rows(target)), rows(frozenset(background.items()))
        self._moves = np.full((len(moves), max(map(len, moves), default=1)), self._rows)
        for own, move in zip(self._moves, map(rows, moves)):
            own[: len(move)] = move
        self._movable = np.unique(self._moves[self._moves < self._rows] >> 1)
        self._inputs = np.array([index[x] for x in network.inputs if x in index and x not in background], np.int64)
        self._in_leaf = (2 * np.argsort(self._memory.kept)[:, None] + [0, 1]).ravel()  # where a leaf has each row
        self._edges = np.array([(index[r], index[n]) for n in index for r in regulators[n]], np.int64).reshape(-1, 2)
        self._race = Race(wiring)
        self._rng = np.random.default_rng(0)  # it decides the speed, and no answer
        self._telling: list[Flags] = []

    def __reduce__(self) -> tuple[object, ...]:
        """Its memory and its solver stay behind."""
        return Misses, self._given

    def works(self, sets: Indices, stop: Stop) -> Flags:
        return self._settle(self._clamps(sets), None, stop)

    def remedies(self, sets: Indices, stop: Stop) -> tuple[Flags, Flags]:
        """Whether each set works and, as (sets, moves), some moves of which a larger set needs one in order to."""
        clamps, spaces = self._clamps(sets), np.zeros((len(sets), self._rows), np.bool_)
        works, breaking = self._settle(clamps, spaces, stop), np.zeros((len(sets), self._rows + 1), np.bool_)
        failing = np.flatnonzero(~works)
        for first in range(0, len(failing), LANES):
            if stop:
                raise Stopped
            block = failing[first : first + LANES]
            breaking[block, :-1] = self._breaking(clamps[block], spaces[block])
        return works, np.logical_or.reduce(breaking[:, self._moves], axis=-1)

    def _clamps(self, sets: Indices) -> Indices:
        return self._moves[sets].reshape(len(sets), sets.shape[1] * self._moves.shape[1])

    def _settle(self, clamps: Indices, spaces: Flags | None, stop: Stop) -> Flags:
        """`spaces` gets a miss of each set that has one."""
        works, pending = np.zeros(len(clamps), np.bool_), np.arange(len(clamps))

        def look(inputs: Flags | None, work: int) -> None:
            nonlocal pending
            if not len(pending):
                return
            missed, finished, found = self._look(clamps[pending], inputs, work, spaces is not None, stop)
            if spaces is not None:
                spaces[pending[missed]] = found[missed]
            works[pending] = finished & ~missed & (inputs is None)
            pending = pending[~missed & ~works[pending]]

        inputs = len(self._inputs)
        for work in (GLANCE, LOOK) if inputs else ():
            before = np.inf
            while len(pending) < before * (1 - SMALL_GAIN):
                before = len(pending)
                look(self._rng.random((inputs, LANES)) < 0.5, work)
        for work in (GLANCE, FULL_LOOK) if not inputs else (FULL_LOOK,) * (inputs <= MOST_LISTED_INPUTS):
            look(None, work)
        for setting in self._telling:
            look(setting, LOOK)
        solved = rounds = 0
        while len(pending):
            first, pending = pending[0], pending[1:]
            held = {row >> 1: row for row in [*self._background, *clamps[first].tolist()] if row < self._rows}
            solver = self._solver
            del self._solver  # a call that is abandoned goes on using it
            space, self._solver = solver.miss(list(held.values()), stop), solver
            if space is None:
                works[first] = True
                continue
            if spaces is not None:
                spaces[first, space] = True
            # What defeats one set may defeat others. While it does not, that is tried ever more rarely.
            if (before := len(pending)) and (solved := solved + 1).bit_count() == 1:
                miss = np.isin(np.arange(self._rows), space)
                if spaces is None:
                    pending = pending[~self._persists(miss, clamps[first], clamps[pending])]
                if inputs and (left := len(pending)) and (rounds := rounds + 1).bit_count() == 1:
                    look(setting := miss[2 * self._inputs, None].repeat(LANES, 1), LOOK)
                    if len(pending) < left:
                        self._telling, rounds = [setting, *self._telling[: REMEMBERED_INPUTS - 1]], 0
                solved *= len(pending) > before - WORTHWHILE
        return works

    def _persists(self, miss: Flags, own: Indices, others: Indices) -> Flags:
        """The other sets that have the clamps on which a miss of `own` rests, and none that could break it."""
        breaking = np.append(self._breaking(own[None], miss[None], spare_own=False)[0], False)
        persists: Flags = ~np.logical_or.reduce(breaking[others], axis=1)
        for row in own[own < self._rows]:
            if breaking[row ^ 1]:
                persists &= (others == row).any(1)
        return persists

    @cached_property
    def _solver(self) -> MissSolver:
        part = Network({node: self._network[node].without_idle() for node in self._wiring.nodes})
        return MissSolver(part, self._target.tolist())

    def _held(self, clamps: Indices) -> Rows:
        """(blocks, rows) the lanes in which a set holds each value."""
        held, lane = new_rows(-(-len(clamps) // LANES), self._rows + 2), np.arange(len(clamps))
        place, bit = lane // LANES * held[0].size + lane % LANES // 64, np.uint64(1) << (lane % 64).astype(np.uint64)
        for column in clamps.T:
            np.bitwise_or.at(held.reshape(-1), place + WORDS * column, bit)
        return held

    def _conditions(self, clamps: Indices, inputs: Flags | None) -> Conditions:
        held, base = self._held(clamps), new_rows(self._rows + 2)
        base[self._background] = ~np.uint64(0)
        if inputs is not None:
            base[2 * self._inputs], base[2 * self._inputs + 1] = pack(inputs), pack(~inputs)
        held |= base & ~(held[:, 0::2] | held[:, 1::2]).repeat(2, axis=1)
        initial, clamped = new_rows(*held.shape[:2]), new_rows(len(held), self._rows // 2)
        initial[:, 0::2], initial[:, 1::2] = ~held[:, 1::2], ~held[:, 0::2]
        initial[:, -1], clamped[:] = 0, held[:, 0:-2:2] | held[:, 1:-2:2]
        return Conditions(initial, clamped, pack((np.arange(len(held) * LANES) < len(clamps)).reshape(-1, LANES)))

    def _look(
        self, clamps: Indices, inputs: Flags | None, work: int, keep: bool, stop: Stop
    ) -> tuple[Flags, Flags, Flags]:
        """Where a miss was met, where all minimal trap spaces were seen and, with `keep`, the misses."""
        conditions, memory = self._conditions(clamps, inputs), self._memory
        blocks, wanted, opposite = len(conditions.used), self._in_leaf[self._target], self._in_leaf[self._target ^ 1]
        missed, finished, spaces = new_rows(blocks), new_rows(blocks), new_rows(blocks, self._rows * keep)
        for block in range(blocks):
            if stop:
                raise Stopped
            self._race.explore(self._circuit, conditions, block, memory, work * (self._rows // 2 + 8))
            leaves, finished[block] = memory.leaves[: memory.sizes[0]], ~memory.unfinished[0]
            misses = leaves[:, -1] & ~np.bitwise_and.reduce(leaves[:, wanted], axis=1)
            missed[block] = np.bitwise_or.reduce(misses)
            if keep:  # a node that is fixed the wrong way has fewer remedies than one that keeps changing
                ranked = np.concatenate([misses & np.bitwise_or.reduce(leaves[:, opposite], axis=1), misses])
                ranked[1:] &= ~np.bitwise_or.accumulate(ranked)[:-1]
                chosen = ranked[: len(leaves)] | ranked[len(leaves) :]
                used = chosen.any(1)
                spaces[block] = np.bitwise_or.reduce(leaves[used] & chosen[used, None])[self._in_leaf]
        found = unpack(spaces).transpose(0, 2, 1).reshape(blocks * LANES, self._rows * keep)
        return tuple(x[: len(clamps)] > 0 for x in (unpack(missed).ravel(), unpack(finished).ravel(), found))  # type: ignore[return-value]

    def _breaking(self, clamps: Indices, spaces: Flags, spare_own: bool = True) -> Flags:
        """For one block, as (sets, rows): the clamps without one of which a miss remains."""
        state = np.zeros((self._rows + 2, LANES), np.bool_)
        state[:-2, : len(spaces)], state[-2] = spaces.T, True
        blame = 2 * state[self._target ^ 1] + ~state[self._target]
        blamed = np.zeros((self._rows // 2, LANES), np.bool_)
        blamed[self._target[blame.argmax(0)] >> 1, np.arange(LANES)] = True
        space, needed, own = pack(state), pack(blamed), self._held(clamps)[0]
        widen_need(space, needed, self._edges)
        changing = needed & ~(space[0:-2:2] | space[1:-2:2])
        order = self._movable
        if spare_own:  # what no further move can touch costs nothing to keep
            needed |= own[0:-2:2] | own[1:-2:2]
        else:
            order = np.concatenate([clamps[clamps < self._rows] >> 1, order])
        shrink(self._circuit, self._conditions(clamps, None).clamped, self._memory, space, needed, order)
        return unpack(space[np.arange(self._rows) ^ 1] | changing.repeat(2, axis=0)).T[: len(spaces)] > 0
