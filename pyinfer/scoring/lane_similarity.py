"""The greedy similarity of a circuit, in kernels. It guides searches; `trajectories.py` has the last word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.lanes import (
    LANES,
    WORDS,
    Lanes,
    Rows,
    count_bits,
    load,
    lowest_bit,
    new_rows,
    no_lanes,
    pack,
    store,
)
from pyinfer.dynamics.trajectory_lanes import Plan, Words, frames_of, next_value, sense, settle, state_frames
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.trajectories import Attractor, state_matrix
from pyinfer.runtime.jit import inline, subroutine

SPARE_ATTRACTORS = 24  # beyond twice as many as observed; initial states in further ones count as wholly wrong
BASE_STEPS, HISTORY_ROWS = 64, 1 << 21
_SHIFT = np.uint64(29)
MOVING, LEFT, COUNTED = range(3)  # rows of `Tally.lanes`


class Goal(NamedTuple):
    """The evidence in lanes. It never changes."""

    initial: Words  # a frame per block
    held: Rows  # (blocks, frame) the lanes held on, and in the next row those held off
    used: Rows  # (blocks,)
    parts: NDArray[np.int64]  # (parts, 2) a trial and a block in which it has lanes, in the order of lanes
    part_lanes: Rows  # (parts,)
    first: NDArray[np.int64]  # (trials + 1,) trial t observed the attractors first[t]:first[t + 1]
    means: NDArray[np.float64]  # (attractors, nodes)
    counts: NDArray[np.int64]  # (attractors,)
    prints: NDArray[np.uint64]  # (attractors,) a hash of its states and their order
    keys: NDArray[np.uint64]  # (nodes,) from which hashes are made
    before: Words  # one block of states of observed attractors
    after: Rows  # (1, frame) what must follow them, in the nodes that are not held
    steps: int  # a search follows no initial state for longer


class Tally(NamedTuple):
    """A goal with the memory of one task."""

    plan: Plan
    goal: Goal
    before: Words  # the goal's, with its signals
    history: Words  # a frame per step
    lanes: Rows  # (3,)
    mean: NDArray[np.float64]  # (nodes,)
    prints: NDArray[np.uint64]  # (most,) of the attractors reached in one trial
    have: NDArray[np.int64]  # (most,) their counts
    nearest: NDArray[np.int64]  # (most,) the closest observed attractor with a count left
    distance: NDArray[np.float64]  # (most, observed)
    want: NDArray[np.int64]  # (observed,)
    errors: NDArray[np.int64]  # (species,) for the caller: what `slips` gave last


class Appraisal(NamedTuple):
    similarity: float
    fits: bool
    exact: bool  # every initial state was followed to its attractor, and no matching was a choice
    work: int  # rule applications


def build_goal(evidence: Trajectories, plan: Plan) -> Goal:
    trials, held, lanes = evidence.rows, evidence.held(), 64 * plan.width
    owner = np.repeat(np.arange(len(trials)), [len(trial.initial) for trial in trials])
    blocks = -(-len(owner) // LANES)
    owners = np.pad(owner, (0, blocks * LANES - len(owner)), constant_values=-1).reshape(blocks, LANES)
    parts = [(trial, block) for block in range(blocks) for trial in np.unique(owners[block]).tolist() if trial >= 0]
    cycles = [cycle for trial in trials for cycle in trial.attractors]
    keys = np.random.default_rng(0).integers(1 << 64, size=len(plan.places), dtype=np.uint64)
    owned, before, later = zip(*[(t, *pair) for t, trial in enumerate(trials) for pair in trial.transitions][:lanes])
    after, free = state_matrix(later), held[list(owned)] < 0
    steps = min(BASE_STEPS + len(plan.places), HISTORY_ROWS // (plan.tiles * plan.stride))
    return Goal(
        state_frames(plan, [state for trial in trials for state in trial.starts]),
        frames_of(plan, (held == 1)[owner], (held == 0)[owner]),
        pack(owners >= 0),
        np.array(parts, np.int64),
        pack(np.array([owners[block] == trial for trial, block in parts])),
        np.cumsum([0, *(len(trial.attractors) for trial in trials)]),
        np.array([state_matrix(cycle).mean(axis=0) for cycle in cycles]),
        np.array([count for trial in trials for count in trial.attractors.values()], np.int64),
        np.array([_fingerprint(cycle, keys) for cycle in cycles], np.uint64),
        keys,
        state_frames(plan, before),
        frames_of(plan, after & free, ~after & free),
        steps + 4 * max(map(len, cycles)),
    )


def _fingerprint(cycle: Attractor, keys: NDArray[np.uint64]) -> np.uint64:
    sums = (state_matrix(cycle) * keys).sum(axis=1, dtype=np.uint64) + np.uint64(1)
    return np.uint64(((sums ^ (sums >> _SHIFT)) * np.roll(sums, -1)).sum(dtype=np.uint64))


def new_tally(plan: Plan, goal: Goal) -> Tally:
    observed, frame = int(np.diff(goal.first).max()), plan.tiles * plan.stride
    most = 2 * observed + SPARE_ATTRACTORS
    return Tally(
        plan,
        goal,
        goal.before.copy(),
        new_rows(goal.steps, frame).ravel(),
        new_rows(3),
        np.zeros(len(plan.places)),
        np.zeros(most, np.uint64),
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
        np.zeros((most, observed)),
        np.zeros(observed, np.int64),
        np.zeros(len(plan.species), np.int64),
    )


@inline
def _count(scratch: Rows, lanes: Lanes) -> int:
    store(scratch, COUNTED, lanes)
    total = 0
    for word in range(WORDS):
        total += count_bits(scratch[COUNTED, word])
    return total


@subroutine
def slips(tally: Tally, circuit: Circuit, species: int) -> int:
    """How often the species' rule leaves an observed attractor. It needs no simulation, and is 0 in any fit."""
    plan, after, total = tally.plan, tally.goal.after, 0
    node = plan.species[species]
    for base in range(0, plan.tiles * plan.stride, plan.stride):
        value, row = next_value(plan, circuit, node, tally.before, base), base + 2 * node
        total += _count(tally.lanes, (load(after, row) & ~value) | (load(after, row + 1) & value))
    return total


@subroutine
def all_slips(tally: Tally, circuit: Circuit) -> int:
    """Call this before `slips` is first used on a tally."""
    sense(tally.plan, tally.before)
    total = 0
    for species in range(len(tally.errors)):
        tally.errors[species] = slips(tally, circuit, species)
        total += tally.errors[species]
    return total


@inline
def _cycle(tally: Tally, last: int, word: int, bit: np.uint64) -> tuple[np.uint64, Lanes, int]:
    """Walk one lane's cycle backwards. Returns its hash, all lanes that are on it, and its period."""
    places, history, mean, one = tally.plan.places, tally.history, tally.mean, np.uint64(1)
    size = tally.plan.tiles * tally.plan.stride * WORDS
    mean[:] = 0.0
    members, step, fingerprint, first, later = no_lanes(), last, np.uint64(0), np.uint64(0), np.uint64(0)
    while step >= 0:
        total, then = one, history[step * size + word :]
        for n in range(len(places)):
            total += (then[np.uint32(places[n])] >> bit & one) * tally.goal.keys[n]
        fingerprint += (total ^ (total >> _SHIFT)) * later
        if step == last:
            first = total
        elif total == first:
            break
        same = ~no_lanes()
        for n in range(len(places)):
            value = np.int64(then[np.uint32(places[n])] >> bit & one)
            mean[n] += value
            # Where a cell has one word, the words read after it belong to no lane in use.
            same &= load(history[np.uint32(last * size + places[n]) :], 1 - value)  # type: ignore[arg-type]
        members, step, later = members | same, step - 1, total
    return fingerprint, members, last - step


@inline
def _collect(tally: Tally, trial: int, last: int, found: int) -> tuple[int, int]:
    """Add the attractors of the lanes in row LEFT to the `found` ones. Returns their number, and the work."""
    goal, lanes, work = tally.goal, tally.lanes, 0
    for word in range(WORDS):
        while lanes[LEFT, word] and found < len(tally.have):
            fingerprint, members, period = _cycle(tally, last, word, np.uint64(lowest_bit(lanes[LEFT, word])))
            count = _count(lanes, members & load(lanes, LEFT))
            store(lanes, LEFT, load(lanes, LEFT) & ~members)
            work += period * len(tally.mean) // 2
            i = 0
            while i < found and tally.prints[i] != fingerprint:
                i += 1
            if i == found:
                found += 1
                tally.prints[i], tally.have[i] = fingerprint, 0
                for j in range(goal.first[trial + 1] - goal.first[trial]):
                    observed, apart = np.uint32(goal.first[trial] + j), 0.0
                    for n in range(len(tally.mean)):
                        apart += abs(tally.mean[n] - period * goal.means[observed, n])
                    tally.distance[i, j] = apart / period
                    work += len(tally.mean) // 4
            tally.have[i] += count
    return found, work


@inline
def _match(tally: Tally, trial: int, found: int) -> tuple[float, bool, bool]:
    """The trial's greedy similarity, whether it fits, and whether that is its similarity under any matching."""
    goal, have, want, nearest, distance = tally.goal, tally.have, tally.want, tally.nearest, tally.distance
    first, observed = goal.first[trial], goal.first[trial + 1] - goal.first[trial]
    total, met = 0, 0
    for j in range(observed):
        want[j] = goal.counts[first + j]
        total += want[j]
        for i in range(found):
            met += tally.prints[i] == goal.prints[first + j] and have[i] == want[j]
    if met == observed:
        return 1.0, True, True
    nearest[:found] = -1
    cost, left = 0.0, total
    while True:
        best = -1
        for i in range(found):
            if have[i]:
                if nearest[i] < 0 or want[nearest[i]] == 0:
                    nearest[i] = -1
                    for j in range(observed):
                        if want[j] and (nearest[i] < 0 or distance[i, j] < distance[i, nearest[i]] - 1e-9):
                            nearest[i] = j
                if best < 0 or distance[i, nearest[i]] < distance[best, nearest[best]] - 1e-9:
                    best = i
        if best < 0:
            return 1 - (cost / len(tally.mean) + left) / total, False, left == 0 and min(found, observed) == 1
        moved = min(have[best], want[nearest[best]])
        have[best] -= moved
        want[nearest[best]] -= moved
        cost, left = cost + moved * distance[best, nearest[best]], left - moved


@subroutine
def appraise_circuit(tally: Tally, circuit: Circuit) -> Appraisal:
    goal, lanes = tally.goal, tally.lanes
    score, fits, exact, work, found, block, last = 0.0, True, True, 0, 0, -1, 0
    for part in range(len(goal.parts)):
        trial = goal.parts[part, 0]
        if goal.parts[part, 1] != block:
            block = goal.parts[part, 1]
            store(lanes, MOVING, load(goal.used, block))
            last = settle(tally.plan, circuit, goal.initial, goal.held, block, tally.history, lanes)
            work += (last + 1) * tally.plan.tiles * tally.plan.stride // 2
        store(lanes, LEFT, load(goal.part_lanes, part) & ~load(lanes, MOVING))
        found, spent = _collect(tally, trial, last, found)
        work += spent
        if part + 1 == len(goal.parts) or goal.parts[part + 1, 0] != trial:
            similarity, met, certain = _match(tally, trial, found)
            score, fits, exact, found = score + similarity, fits and met, exact and certain, 0
    return Appraisal(score / (len(goal.first) - 1), fits, exact, work)
