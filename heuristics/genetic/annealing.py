"""Refining one candidate by simulated annealing."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.lanes import count_bits
from pyinfer.heuristics.genetic.forms import OTHER, form_of
from pyinfer.heuristics.genetic.genome import (
    CHOICES,
    DRAFTED,
    FIRST_SIZE,
    INHIBITORS,
    POOL,
    SLOTS,
    WIDE,
    Genome,
    Loci,
    Masks,
    copy_rule,
    express,
    same_rule,
)
from pyinfer.heuristics.genetic.mutation import Bench, mutate
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, adopt, appraise, suspect
from pyinfer.runtime.jit import inline, kernel, subroutine
from pyinfer.runtime.rng import Rng, below, uniform

TOLERANCE = 1e-9  # scores that differ by less, in units of a row, are a tie
MOST_MOVES = 3
DOUBLING_COST = 50
REORDERING_STEPS = 50
STEP_WORK = 40  # what a step costs besides scoring

# A model's burden is one integer that orders ties: pool edges, then changed rules, then literals.
POOL_EDGE, CHANGED_RULE = 1 << 44, 1 << 26
Genomes = NDArray[np.int64]  # (models, nodes, 1 + most primes)


class Climate(NamedTuple):
    """What a step is judged by. Costs are in points of score."""

    temperature: float  # below 0, only gains are accepted
    smoothing: float  # the share of the smooth score
    pool_cost: float
    change_cost: float
    literal_cost: float
    mutation: float  # before the first step, flip each digit of each bitstring with this chance
    ceiling: float  # no candidate scores higher
    target: float  # stop at this score
    tolerance: float
    affordable: float = math.inf  # work per candidate; each doubling past it costs as much as DOUBLING_COST literals
    allowed_changes: float = 0.0  # each further changed rule costs `excess_cost` more
    excess_cost: float = 0.0
    grafting: float = 0.0  # the share of moves that take a rule from a donor

    def as_floats(self) -> "Climate":
        """For the kernel, which would be compiled anew for each mix of whole numbers and floats."""
        return Climate(*map(float, self))


class Front(NamedTuple):
    """The best candidate for each number of changed rules, from 0 up to as many as it has room for."""

    genomes: Genomes
    scores: NDArray[np.float64]
    burdens: NDArray[np.int64]


def new_front(points: int, genome: Genome) -> Front:
    return Front(np.zeros((points, *genome.shape), np.int64), np.full(points, -math.inf), np.zeros(points, np.int64))


class Chain(NamedTuple):
    """The state of one annealing run."""

    genome: Genome
    best: Genome
    record: NDArray[np.float64]  # (1,) the best one's score
    counts: NDArray[np.int64]  # (2,) its burden, and the candidates scored
    undo: Genome  # (MOST_MOVES + 1,) the rules that the last step replaced, and room for a new one
    moved: NDArray[np.int64]  # (MOST_MOVES,) their nodes
    rng: Rng
    front: Front
    donors: Genomes


def new_chain(genome: Genome, rng: Rng, front: Front | None = None, donors: Genomes | None = None) -> Chain:
    undo = np.zeros((MOST_MOVES + 1, genome.shape[1]), np.int64)
    record, counts = np.array([-math.inf]), np.zeros(2, np.int64)
    front, donors = front or new_front(0, genome), genome[None] if donors is None else donors
    return Chain(genome.copy(), genome.copy(), record, counts, undo, np.zeros(MOST_MOVES, np.int64), rng, front, donors)


@subroutine
def _burden(loci: Loci, node: int, row: Masks) -> int:
    used, literals = 0, loci.facts[node, FIRST_SIZE] if row[0] == WIDE else 0
    common, singles = -1, 0
    changed = loci.facts[node, DRAFTED] != 0 and not same_rule(row, loci.first[node])
    for t in range(1, row[0] + 1):
        used, common, literals = used | row[t], common & row[t], literals + count_bits(row[t])
        singles |= row[t] if row[t] & row[t] - 1 == 0 else 0
    if len(loci.rarity) and row[0] != WIDE:
        form = form_of(row[0], literals, used, common, singles, loci.facts[node, INHIBITORS])
        width = min(count_bits(used), len(loci.rarity) - 1)
        repeats = (form == OTHER) * (literals - count_bits(used))
        idle = count_bits((1 << loci.facts[node, SLOTS]) - 1 & ~loci.facts[node, POOL] & ~used)
        literals = loci.rarity[max(1, width), form] + repeats * loci.rarity[width, -1] + idle * loci.rarity[0, 0]
        listed = loci.facts[node, CHOICES] < loci.facts[node, CHOICES + 1]  # its rules are equally likely
        literals *= not listed and (changed or not loci.facts[node, DRAFTED])
    return int(count_bits(used & loci.facts[node, POOL]) * POOL_EDGE + changed * CHANGED_RULE + literals)


@inline
def _cost(burden: int, climate: Climate) -> float:
    pool, changed, literals = burden // POOL_EDGE, burden % POOL_EDGE // CHANGED_RULE, burden % CHANGED_RULE
    excess = max(0, changed - climate.allowed_changes) * climate.excess_cost
    return pool * climate.pool_cost + changed * climate.change_cost + literals * climate.literal_cost + excess


@inline
def _is_better(score: float, burden: int, record: float, lightest: int, climate: Climate) -> bool:
    return score > record + climate.tolerance or (score >= record - climate.tolerance and burden < lightest)


@subroutine
def _copy_genome(source: Genome, target: Genome) -> None:
    for node in range(len(source)):
        copy_rule(source[node], target[node])


@inline
def _upstream(loci: Loci, node: int, rng: Rng) -> int:
    """A random regulator; the node itself if its rule cannot change."""
    slots = loci.facts[node, SLOTS]
    return int(loci.rows[node, below(rng, slots)] >> 1) if slots else node


@inline
def _pick_node(loci: Loci, worksheet: Any, last: int, rng: Rng) -> int:
    """Next to the node that just moved, upstream of a failing row, or anywhere."""
    node = -1
    if last >= 0 and below(rng, 4):
        node = _upstream(loci, last, rng) if below(rng, 3) else last
    elif below(rng, 2):
        node = suspect(worksheet, rng)
        while node >= 0 and below(rng, 2):
            node = _upstream(loci, node, rng)
    return node if node >= 0 and loci.facts[node, SLOTS] else loci.lottery[below(rng, len(loci.lottery))]


@inline
def _graft(donors: Genomes, genome: Genome, fresh: Masks, rng: Rng) -> int:
    """Take a rule of another model into `fresh`, and return its node; or -1. The first donor is asked most."""
    donor, node, differing = below(rng, len(donors)) * (below(rng, 4) > 0), -1, 0
    for place in range(len(genome)):
        if not same_rule(genome[place], donors[donor, place]):
            differing += 1
            node = place if below(rng, differing) == 0 else node
    if node >= 0:
        copy_rule(donors[donor, node], fresh)
    return node


@subroutine
def _replace(loci: Loci, node: int, row: Masks, genome: Genome, circuit: Circuit) -> int:
    """Give a node a new rule, and return the change in burden."""
    change = _burden(loci, node, row) - _burden(loci, node, genome[node])
    copy_rule(row, genome[node])
    express(loci, node, row, circuit)
    return change


@subroutine
def _move(order: NDArray[np.int32], source: int, target: int) -> None:
    step = 1 if target > source else -1
    for place in range(source, target, step):
        order[place], order[place + step] = order[place + step], order[place]


@kernel
def anneal(
    loci: Loci, worksheet: Any, circuit: Circuit, chain: Chain, bench: Bench, climate: Climate, work: int, limit: int
) -> int:
    """Score the chain's genome, then take Metropolis steps for about this much work. Returns the work done.

    No candidate may take more than `limit`.
    """
    genome, rng, front, fresh = chain.genome, chain.rng, chain.front, chain.undo[MOST_MOVES]
    burden = 0
    for node in range(len(genome)):
        if climate.mutation and mutate(loci, node, genome[node], fresh, climate.mutation, bench, rng):
            copy_rule(fresh, genome[node])
        express(loci, node, genome[node], circuit)
        burden += _burden(loci, node, genome[node])
    spent, moves, budget, threshold, merit = 0, 0, limit, -math.inf, -math.inf
    usual, promoted = 0, 0  # the work of scoring the current genome, and a feedback node on trial at the front
    while True:
        # With the threshold drawn beforehand, a step that even the ceiling could not pay for needs no scoring.
        accepted = False
        hopeful = climate.smoothing or climate.ceiling - _cost(burden, climate) >= threshold
        if hopeful or promoted or burden < chain.counts[0]:
            score, smooth, used = appraise(worksheet, circuit, budget)
            spent += used
            chain.counts[1] += not promoted
            if promoted and used >= usual:
                _move(circuit.feedback, 0, promoted)
            if _is_better(score, burden, chain.record[0], chain.counts[0], climate):
                chain.record[0], chain.counts[0] = score, burden
                _copy_genome(genome, chain.best)
            point = burden % POOL_EDGE // CHANGED_RULE
            if point < len(front.scores) and _is_better(
                score, burden, front.scores[point], front.burdens[point], climate
            ):
                front.scores[point], front.burdens[point] = score, burden
                _copy_genome(genome, front.genomes[point])
            candidate = score + climate.smoothing * (smooth - score) - _cost(burden, climate)
            if used > climate.affordable and not promoted:
                candidate -= DOUBLING_COST * climate.literal_cost * math.log2(used / climate.affordable)
            accepted = candidate >= threshold and (score > TOO_COSTLY or merit <= TOO_COSTLY)
            if accepted:
                spent += adopt(worksheet)
                merit, usual = (merit, min(used, usual)) if promoted else (candidate, used)
                budget = int(min(limit, 8 * usual + 200 * len(genome), max(4 * climate.affordable, usual + 1)))
        if not accepted:
            for move in range(moves - 1, -1, -1):
                burden += _replace(loci, chain.moved[move], chain.undo[move], genome, circuit)
        moves, promoted = 0, 0
        # The order of branching changes no score, but can save most of the work; so it evolves too.
        if usual > 12 * len(genome) and below(rng, REORDERING_STEPS) == 0:
            promoted, threshold = below(rng, len(circuit.feedback)), -math.inf
            _move(circuit.feedback, promoted, 0)
        while moves == 0 and not promoted:
            if spent >= work or chain.record[0] >= climate.target or len(loci.lottery) == 0:
                return spent
            spent += STEP_WORK
            node, draw = -1, uniform(rng)
            for _ in range(1 + (draw < 0.3) + (draw < 0.05)):
                grafted = _graft(chain.donors, genome, fresh, rng) if uniform(rng) < climate.grafting else -1
                node = grafted if grafted >= 0 else _pick_node(loci, worksheet, node, rng)
                if grafted >= 0 or mutate(loci, node, genome[node], fresh, 0.0, bench, rng):
                    copy_rule(genome[node], chain.undo[moves])
                    chain.moved[moves] = node
                    moves += 1
                    burden += _replace(loci, node, fresh, genome, circuit)
        if moves:
            threshold = merit + climate.temperature * math.log(uniform(rng))
