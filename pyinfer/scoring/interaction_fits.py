"""Checks many dominant-inhibition models at once, with a bit per model. The exact engine relies on it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.interactions import InteractionSpace, Packed
from pyinfer.model.trajectories import State, Trial, state_matrix
from pyinfer.runtime.stopping import Stop

Bits = NDArray[np.uint8]  # the last axis has a bit per model
STEPS = (24, 96, 768)  # models that have not settled get the next, longer try
BATCH_BYTES = 1 << 21


def check_fits(
    space: InteractionSpace, packed: Packed, evidence: Trajectories, stop: Stop, tries: Sequence[int] = STEPS
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which models fit, and which are undecided because they had not settled in time."""
    fits, undecided = np.ones(len(packed), bool), np.zeros(len(packed), bool)
    for trial, held in zip(evidence.rows, evidence.held()):
        size = 8 * max(1, BATCH_BYTES // (len(held) * (len(trial.initial) + len(trial.transitions))))
        pending = np.flatnonzero(fits)
        for steps in tries:
            settled = np.zeros(len(pending), bool)
            for start in range(0, len(pending), size):
                if not stop:
                    models = pending[start : start + size]
                    good, settled[start : start + size] = _Batch(space, packed[models], held).judge(trial, steps)
                    fits[models] = good | ~settled[start : start + size]
            pending = pending[~settled]
        undecided[pending] = True
    return fits & ~undecided, fits & undecided


class _Batch:
    """Values have the shape (species, cells, states, bytes)."""

    def __init__(self, space: InteractionSpace, packed: Packed, held: NDArray[np.int8]) -> None:
        self.tissue, self.models = space.tissue, len(packed)
        self.index = {species: s for s, species in enumerate(self.tissue.species)}
        self.held = held.reshape(len(self.index), -1)
        chosen = np.packbits(np.ascontiguousarray(space.unpack(packed).T), axis=1)
        self.everywhere = np.full(chosen.shape[1], 255, np.uint8)
        masks = [*chosen, *[self.everywhere] * len(space.prespecified)]
        self.used = [(interaction, mask) for interaction, mask in zip(space.interactions, masks) if mask.any()]
        signed = np.zeros((2, len(self.index), 1, 1, len(self.everywhere)), np.uint8)
        for interaction, mask in self.used:
            signed[int(interaction.sign < 0), self.index[interaction.target]] |= mask
        self.on_by_default = signed[1] & ~signed[0]

    def spread(self, states: list[State]) -> Bits:
        return state_matrix(states).T.reshape(*self.held.shape, -1, 1) * self.everywhere

    def step(self, values: Bits) -> Bits:
        literals = {1: values, -1: ~values}
        signed = {1: np.zeros_like(values) | self.on_by_default, -1: np.zeros_like(values)}
        terms = {}
        for (target, sign, term), mask in self.used:
            if term not in terms:
                here, there = (
                    [literals[f.sign][self.index[f.species]] for f in term if f.neighbour == n] for n in (0, 1)
                )
                if there:
                    joint, seen = np.bitwise_and.reduce(there), np.zeros_like(there[0])
                    for cell, other in self.tissue.neighbours:
                        seen[cell] |= joint[other]
                    here.append(seen)
                terms[term] = np.bitwise_and.reduce(here)
            signed[sign][self.index[target]] |= terms[term] & mask
        after: Bits = signed[1] & ~signed[-1]
        after[self.held == 0], after[self.held == 1] = 0, 255
        return after

    def judge(self, trial: Trial, steps: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether each model fits the trial, and whether that is certain."""
        before, after = zip(*trial.transitions)
        closed = np.bitwise_and.reduce(_same(self.step(self.spread(list(before))), self.spread(list(after))))
        values = earlier = self.spread(trial.starts)
        cycling = np.zeros_like(values[0, 0])
        for step in range(1, steps + 1):
            values = self.step(values)
            cycling |= _same(values, earlier)
            if step & (step - 1) == 0:
                earlier = values
        good = self._bits(closed)
        for cycle, count in trial.attractors.items():
            arrived = np.bitwise_or.reduce([_same(values, self.spread([state])) for state in cycle])
            good &= self._bits(arrived).sum(axis=0) == count
        return good, good | self._bits(~closed | np.bitwise_and.reduce(cycling))

    def _bits(self, bits: Bits) -> NDArray[np.bool_]:
        return np.unpackbits(bits, axis=-1, count=self.models).view(bool)


def _same(first: Bits, second: Bits) -> Bits:
    same: Bits = ~np.bitwise_or.reduce(first ^ second, axis=(0, 1))
    return same
