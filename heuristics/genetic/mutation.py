"""Changing one rule at random, within its signs and mechanisms."""

from typing import NamedTuple

import numpy as np

from pyinfer.dynamics.lanes import lowest_bit
from pyinfer.heuristics.genetic.bitstring import (
    BITSTRING_WORDS,
    MAX_BITSTRING_SLOTS,
    Bitstring,
    first_flip,
    flip_digits,
)
from pyinfer.heuristics.genetic.forms import OTHER, write_form
from pyinfer.heuristics.genetic.genome import (
    CANALISING,
    CHOICES,
    INHIBITORS,
    MAX_PRIMES,
    MAX_SLOTS,
    POOL,
    SLOTS,
    Loci,
    Masks,
    copy_rule,
    same_rule,
)
from pyinfer.heuristics.genetic.terms import nested_order, random_bit, settle
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, below, uniform

ATTEMPTS = 6
FORM_SHARE = 0.15


class Bench(NamedTuple):
    """Scratch memory for editing a rule."""

    terms: Masks
    order: Masks
    string: Bitstring


def new_bench() -> Bench:
    return Bench(*(np.zeros(size, np.int64) for size in (3 * MAX_PRIMES, MAX_SLOTS + 1, BITSTRING_WORDS)))


@inline
def _random_term(everything: int, rng: Rng) -> int:
    term = random_bit(everything, rng)
    while below(rng, 2):
        term |= random_bit(everything, rng)
    return term


@inline
def _edit_terms(terms: Masks, count: int, everything: int, used: int, rng: Rng) -> int:
    """Add or drop a term, a literal or a regulator. Each edit has a dual, so that neither ON nor OFF is favoured."""
    edit, one = below(rng, 12), below(rng, count)
    if edit == 0:  # a further condition in one term
        terms[one] |= random_bit(everything & ~terms[one], rng)
    elif edit == 1:
        terms[one] ^= random_bit(terms[one], rng)
    elif edit == 2:  # an alternative to one literal of one term
        terms[count] = terms[one] ^ random_bit(terms[one], rng) | random_bit(everything & ~terms[one], rng)
        count += 1
    elif edit == 3:
        count -= 1
        terms[one] = terms[count]
    elif edit == 4:  # OR with a term
        terms[count] = _random_term(everything, rng)
        count += 1
    elif edit == 5:  # AND with a clause of one or two literals
        first, second = random_bit(everything, rng), random_bit(everything, rng)
        second = second if below(rng, 2) else first
        for t in range(count):
            terms[count + t] = terms[t] | second
            terms[t] |= first
        count *= 2
    else:  # in place of one literal: true, false, another, or both joined by AND or by OR
        old, new = random_bit(used, rng), random_bit(everything, rng)
        for t in range(count - 1, -1, -1):
            if terms[t] & old:
                if edit == 6:
                    terms[t] ^= old
                elif edit == 7:
                    count -= 1
                    terms[t] = terms[count]
                elif edit <= 9:
                    terms[t] = terms[t] ^ old | new
                elif edit == 10:
                    terms[t] |= new
                else:
                    terms[count] = terms[t] ^ old | new
                    count += 1
    return count


@inline
def _edit_nesting(terms: Masks, order: Masks, depth: int, everything: int, rng: Rng) -> int:
    """Move a slot to a random place of a nested canalising rule, joined by AND or by OR."""
    slot, kept = lowest_bit(random_bit(everything, rng)), 0
    for d in range(depth):
        if order[d] >> 1 != slot:
            order[kept] = order[d]
            kept += 1
    if kept:
        order[kept - 1] = order[kept - 1] & ~1 | below(rng, 2)  # the innermost joint was arbitrary
    place = below(rng, kept + 1)
    for d in range(kept, place, -1):
        order[d] = order[d - 1]
    order[place] = 2 * slot + below(rng, 2)
    count, prefix = 0, 0
    for d in range(kept + 1):
        if order[d] & 1 or d == kept:
            terms[count] = prefix | 1 << (order[d] >> 1)
            count += 1
        else:
            prefix |= 1 << (order[d] >> 1)
    return count


@subroutine
def mutate(loci: Loci, node: int, old: Masks, new: Masks, rate: float, bench: Bench, rng: Rng) -> bool:
    """Make `new` an allowed rule other than `old`, or return False.

    With rate 0 this is one small step. Otherwise each digit of the bitstring flips with that chance, as in
    the paper; a pool edge that is not in use takes part only half of the time.
    """
    slots, terms = loci.facts[node, SLOTS], bench.terms
    if slots == 0:
        return False
    everything, has_string = (1 << slots) - 1, slots <= MAX_BITSTRING_SLOTS
    choices = loci.facts[node, CHOICES + 1] - loci.facts[node, CHOICES]
    flip = first_flip(rng, rate) if rate else 0
    if flip >> min(slots, MAX_BITSTRING_SLOTS):
        return False
    for _ in range(ATTEMPTS):
        count, used = max(old[0], 0), 0
        for t in range(count):
            terms[t] = old[t + 1]
            used |= terms[t]
        draw = uniform(rng)
        if choices or (draw < 0.03 and not rate):
            copy_rule(
                loci.choices[loci.facts[node, CHOICES] + below(rng, choices)] if choices else loci.first[node], new
            )
            if not same_rule(old, new):
                return True
            continue
        if has_string and (rate or draw > 0.95):
            first = flip if rate else below(rng, 1 << slots)
            count = flip_digits(terms, count, slots, first, rate or 0.5 / (1 << slots), bench.string, rng)
            if rate and below(rng, 2):
                for t in range(count):
                    terms[t] &= used | ~loci.facts[node, POOL]
            flip = below(rng, 1 << slots)
        elif used == 0 or draw < 0.10:
            count = below(rng, 8)  # a constant now and then, else a small rule from scratch
            terms[0], terms[1] = (count > 1) * _random_term(everything, rng), _random_term(everything, rng)
            count = min(count, 1) + (count > 4)
        elif draw < 0.10 + FORM_SHARE:  # a usual form, on the same regulators, one more or fewer, or all
            way = below(rng, 8)
            used = used if way < 2 else used ^ random_bit(everything, rng) if way < 7 else everything
            form = below(rng, 2) if below(rng, 3) else below(rng, OTHER)
            count = write_form(terms, form, used, loci.facts[node, INHIBITORS])
        elif (
            draw < FORM_SHARE + (0.6 if loci.facts[node, CANALISING] else 0.27)
            and nested_order(terms, count, bench.order) > 0
        ):
            count = _edit_nesting(terms, bench.order, nested_order(terms, count, bench.order), everything, rng)
        else:
            count = _edit_terms(terms, count, everything, used, rng)
        if count >= 0 and settle(loci, node, terms, count, bench.order, new, rng) and not same_rule(old, new):
            return True
    return False
