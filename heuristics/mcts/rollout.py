"""Rollouts: from the interactions that a branch of the tree has fixed, to a finished model."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.runtime.arrays import copy
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, below, uniform
from pyinfer.scoring.interaction_circuit import Menu, write_model, write_species
from pyinfer.scoring.lane_similarity import Tally, all_slips, appraise_circuit, slips

Chosen = NDArray[np.bool_]  # (candidates,)

NEAR_MISS = 1e-7  # taken off a model that does not fit, so that only a fit is worth 1
STEP_WORK = 20  # what a step costs besides scoring, in rule applications
ROLLOUT_WORK = 20_000_000  # a walk ends here, so that the clock is looked at often enough
MOST_FLIPS = 6


class Policy(NamedTuple):
    """How a rollout goes on. Temperature and costs are in units of the log of the distance from the data."""

    steps: int  # of the walk; 0 for uniformly random additions, as published
    temperature: float
    slip_cost: float  # for each value with which a rule leaves an observed attractor
    size_cost: float  # for each interaction
    floor: float  # added to the distance, so that the log stays finite
    least: int  # uniform rollouts may stop from this many interactions on ...
    stop: float  # ... with this chance at each


class Walker(NamedTuple):
    chosen: Chosen  # the model at hand
    fixed: Chosen  # the interactions of the branch
    best: Chosen  # the rollout's result
    flips: NDArray[np.int64]  # (MOST_FLIPS,) the candidates that the last step changed
    finds: NDArray[np.bool_]  # (room, candidates) models that fit, in the order met
    counts: NDArray[np.int64]  # (3,) finds, models scored, work
    rng: Rng


FINDS, SCORED, WORK = range(3)


@inline
def may_add(menu: Menu, chosen: Chosen, candidate: int) -> bool:
    return not chosen[candidate] and (menu.opposite[candidate] < 0 or not chosen[menu.opposite[candidate]])


@subroutine
def _value(tally: Tally, circuit: Circuit, walker: Walker) -> float:
    result = appraise_circuit(tally, circuit)
    walker.counts[SCORED] += 1
    walker.counts[WORK] += result.work
    if not result.fits:
        return result.similarity - NEAR_MISS
    if walker.counts[FINDS] < len(walker.finds):
        copy(walker.chosen, walker.finds[walker.counts[FINDS]])
        walker.counts[FINDS] += 1
    return 1.0


@inline
def _pick_chosen(menu: Menu, walker: Walker, species: int) -> int:
    """A random interaction of the species that the walk may drop, or -1."""
    picked, seen = -1, 0
    for member in range(menu.group_start[2 * species], menu.group_start[2 * species + 2]):
        i = menu.members[np.uint32(member)]
        if i < menu.candidates and walker.chosen[np.uint32(i)] and not walker.fixed[i]:
            seen += 1
            if below(walker.rng, seen) == 0:
                picked = i
    return picked


@inline
def _pick_other(menu: Menu, walker: Walker, species: int) -> int:
    """A random candidate of the species if the walk may add it, else -1."""
    start, end = menu.group_start[2 * species], menu.group_start[2 * species + 2]
    i: int = menu.members[start + below(walker.rng, end - start)]
    return i if i < menu.candidates and not walker.chosen[i] and may_add(menu, walker.fixed, i) else -1


@inline
def _propose(menu: Menu, walker: Walker, species: int) -> tuple[int, int]:
    """Add, drop or swap one or two interactions of a species. Returns the flips made, and the change in size."""
    chosen, flips, count, growth = walker.chosen, walker.flips, 0, 0
    for _ in range(1 + (below(walker.rng, 4) == 0)):
        kind = below(walker.rng, 3)
        dropped = _pick_chosen(menu, walker, species) if kind != 0 else -1
        added = _pick_other(menu, walker, species) if kind != 1 else -1
        for i in (dropped, added, np.int64(menu.opposite[added]) if added >= 0 else -1):
            if i >= 0 and (i == added or chosen[i]):
                chosen[i] = not chosen[i]
                flips[count] = i
                count, growth = count + 1, growth + (1 if chosen[i] else -1)
    return count, growth


@subroutine
def walk(menu: Menu, tally: Tally, circuit: Circuit, walker: Walker, policy: Policy) -> float:
    """Metropolis steps on the interactions that are not fixed. Returns the best value, and leaves the model in `best`.

    A step that makes a rule leave the observed attractors is mostly refused before it is simulated.
    """
    chosen, rng = walker.chosen, walker.rng
    write_model(menu, chosen, circuit)
    all_slips(tally, circuit)
    value = record = _value(tally, circuit, walker)
    copy(chosen, walker.best)
    limit = walker.counts[WORK] + ROLLOUT_WORK
    for _ in range(policy.steps):
        if walker.counts[FINDS] == len(walker.finds) or walker.counts[WORK] > limit:
            break
        walker.counts[WORK] += STEP_WORK
        species = menu.target[below(rng, menu.candidates)]
        count, growth = _propose(menu, walker, species)
        if count == 0:
            continue
        write_species(menu, chosen, species, circuit)
        errors = slips(tally, circuit, species)
        cost = policy.slip_cost * (errors - tally.errors[species]) + policy.size_cost * growth
        if cost <= 0 or cost < -policy.temperature * math.log(uniform(rng)):
            new = _value(tally, circuit, walker)
            if new > record:
                record = new
                copy(chosen, walker.best)
            loss = math.log((1 - new + policy.floor) / (1 - value + policy.floor)) + min(cost, 0.0)
            if loss <= 0 or loss < -policy.temperature * math.log(uniform(rng)):
                value, tally.errors[species] = new, errors
                continue
        for flip in range(count):
            chosen[walker.flips[flip]] = not chosen[walker.flips[flip]]
        write_species(menu, chosen, species, circuit)
    return record


@inline
def roll_out(menu: Menu, tally: Tally, circuit: Circuit, walker: Walker, policy: Policy) -> float:
    """Finish the branch: by a walk from where the last one ended, or by uniformly random additions."""
    chosen, size = walker.chosen, 0
    for i in range(menu.candidates):
        chosen[i] = walker.fixed[i] or (chosen[i] and policy.steps > 0 and may_add(menu, walker.fixed, i))
        size += chosen[i]
    for _ in range(menu.candidates if policy.steps == 0 else 0):
        if size >= policy.least and uniform(walker.rng) < policy.stop:
            break
        added = below(walker.rng, menu.candidates)
        if may_add(menu, chosen, added):
            chosen[added], size = True, size + 1
    return walk(menu, tally, circuit, walker, policy)


@inline
def tidy(menu: Menu, tally: Tally, circuit: Circuit, walker: Walker, model: Chosen, draft: Chosen) -> float:
    """Undo each difference from the draft that the value does not need, and return the value."""
    chosen, finds = walker.chosen, walker.counts[FINDS]
    copy(model, chosen)
    write_model(menu, chosen, circuit)
    value, limit = _value(tally, circuit, walker), walker.counts[WORK] + 4 * ROLLOUT_WORK
    for attempt in range(2 * len(chosen)):  # twice, since dropping one interaction can free another
        i = attempt % len(chosen)
        if chosen[i] != draft[i] and (chosen[i] or may_add(menu, chosen, i)) and walker.counts[WORK] < limit:
            chosen[i] = draft[i]
            write_species(menu, chosen, menu.target[i], circuit)
            new = _value(tally, circuit, walker)
            if new < value:
                chosen[i] = not draft[i]
                write_species(menu, chosen, menu.target[i], circuit)
            value = max(value, new)
    copy(chosen, model)
    walker.counts[FINDS] = finds
    return value
