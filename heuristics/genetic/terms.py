"""Bringing an edited list of terms back to a canonical rule that keeps every mechanism."""

from pyinfer.dynamics.lanes import count_bits, lowest_bit
from pyinfer.heuristics.genetic.genome import (
    CANALISING,
    CONSTANTS,
    GROUPED,
    GROUPS,
    INPUT,
    NECESSARY,
    PAIRS,
    REQUIRED,
    Loci,
    Masks,
)
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, below


@subroutine
def random_bit(mask: int, rng: Rng) -> int:
    """One of the set bits, as a mask; 0 if there is none."""
    for _ in range(below(rng, count_bits(mask))):
        mask &= mask - 1
    return mask & -mask


@inline
def _regulators(term: int, pairs: int) -> int:
    return term & ~(pairs << 1) | term >> 1 & pairs


@inline
def _loose(loci: Loci, node: int, term: int) -> int:
    """The grouped slots of a term that are in none of the groups it holds whole."""
    loose = term & loci.facts[node, GROUPED]
    for g in range(loci.facts[node, GROUPS], loci.facts[node, GROUPS + 1]):
        if loci.groups[g] & ~term == 0:
            loose &= ~loci.groups[g]
    return loose  # type: ignore[no-any-return]


@inline
def _complete(loci: Loci, node: int, term: int, rng: Rng) -> int:
    """Add what is necessary. Fill up a split group, or drop what is left of it."""
    pairs = loci.facts[node, PAIRS]
    missing = loci.facts[node, NECESSARY] & ~_regulators(term, pairs)
    if missing:
        term |= missing & ~pairs | (missing & pairs) << below(rng, 2)
    start, groups = loci.facts[node, GROUPS], loci.facts[node, GROUPS + 1] - loci.facts[node, GROUPS]
    if _loose(loci, node, term):
        offset = below(rng, groups)
        for g in range(groups):
            group = loci.groups[start + (g + offset) % groups]
            if group & _loose(loci, node, term) and below(rng, 3):
                term |= group
        term &= ~_loose(loci, node, term)
    return term


@subroutine
def _insert(terms: Masks, count: int, term: int) -> int:
    """Add a term to a sorted list in which none contains another. Returns the count, or -1 if it is implied."""
    for t in range(count):
        if terms[t] & ~term == 0:
            return -1
    kept = 0
    for t in range(count):
        if term & ~terms[t]:
            terms[kept] = terms[t]
            kept += 1
    place = kept
    while place and terms[place - 1] > term:
        terms[place] = terms[place - 1]
        place -= 1
    terms[place] = term
    return kept + 1


@inline
def _add_consensus(terms: Masks, count: int, pairs: int) -> int:
    """Where a regulator acts both ways, two terms can imply a third. Returns -1 if the list overflows."""
    t = 0
    while t < count * count:
        one, other = terms[t // count], terms[t % count]
        clash = (one | other) & (one | other) >> 1 & pairs
        t += 1
        if count_bits(clash) == 1:
            if count == len(terms):
                return -1
            grown = _insert(terms, count, (one | other) & ~(3 * clash))
            if grown >= 0:
                count, t = grown, 0
    return count


@subroutine
def nested_order(terms: Masks, count: int, order: Masks) -> int:
    """Write a nested canalising rule as slots from the outside in, each times 2, plus 1 if it is ORed.

    Returns their number, or -1 if the rule is not nested canalising.
    """
    depth, anded, ored = 0, 0, 0
    while True:
        common, single, left = -1, 0, 0
        for t in range(count):
            if not terms[t] & ored:
                rest = terms[t] & ~anded
                common &= rest
                single |= rest if count_bits(rest) == 1 else 0
                left += rest != 0
        if left == 0:
            return depth
        layer = common if common else single
        if layer == 0:
            return -1
        anded, ored = anded | common, ored | (0 if common else single)
        while layer:
            order[depth] = 2 * lowest_bit(layer) + (common == 0)
            depth += 1
            layer &= layer - 1


@subroutine
def settle(loci: Loci, node: int, terms: Masks, count: int, order: Masks, row: Masks, rng: Rng) -> bool:
    """Make `row` the rule with these terms, mended where that is easy. False if it is not allowed."""
    facts = loci.facts
    pairs, primes = facts[node, PAIRS], 0
    for t in range(count):
        term = _complete(loci, node, terms[t], rng)
        if not term & term >> 1 & pairs:
            grown = _insert(terms, primes, term)
            primes = grown if grown >= 0 else primes
    if pairs:
        primes = _add_consensus(terms, primes, pairs)
    if primes < 0 or primes >= len(row):
        return False
    used = 0
    for t in range(primes):
        used |= terms[t]
        # Dropping the rest of a group may have taken a necessary regulator with it, and a consensus may do either.
        if facts[node, NECESSARY] & ~_regulators(terms[t], pairs) or (pairs and _loose(loci, node, terms[t])):
            return False
        row[t + 1] = terms[t]
    row[0] = primes
    if facts[node, REQUIRED] & ~_regulators(used, pairs) or (primes == 1 and used == facts[node, INPUT]):
        return False
    if used == 0:
        return bool(facts[node, CONSTANTS] >> primes & 1)
    return not facts[node, CANALISING] or (not used & used >> 1 & pairs and nested_order(terms, primes, order) >= 0)
