"""The DNF bitstring of Park et al.: digit m is 1 if the term with mask m is in the rule.

Every string is a rule with the right signs, and many strings are the same rule. The max form has every
implicant, so it is the truth table; the min form has only the prime ones.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.lanes import lowest_bit
from pyinfer.heuristics.genetic.genome import Masks
from pyinfer.runtime.jit import inline, subroutine
from pyinfer.runtime.rng import Rng, below, uniform

MAX_BITSTRING_SLOTS = 12
BITSTRING_WORDS = 1 << MAX_BITSTRING_SLOTS - 6

Bitstring = NDArray[np.int64]  # (BITSTRING_WORDS,) digit m is bit m % 64 of word m // 64

# Within a word, the digits whose term lacks slot 0, 1, ... 5.
WITHOUT = np.array([sum(1 << m for m in range(64) if not m >> slot & 1) for slot in range(6)], np.int64)


@inline
def _words(slots: int) -> int:
    return 1 << max(slots - 6, 0)


@subroutine
def to_max_form(string: Bitstring, slots: int) -> None:
    for slot in range(slots):
        for word in range(_words(slots)):
            if slot < 6:
                string[word] |= (string[word] & WITHOUT[slot]) << (1 << slot)
            elif word >> slot - 6 & 1:
                string[word] |= string[word ^ 1 << slot - 6]


@subroutine
def to_min_form(string: Bitstring, slots: int) -> None:
    """From the max form: drop each term that has a shorter one."""
    for word in range(_words(slots) - 1, -1, -1):
        implied = 0
        for slot in range(slots):
            if slot < 6:
                implied |= (string[word] & WITHOUT[slot]) << (1 << slot)
            elif word >> slot - 6 & 1:
                implied |= string[word ^ 1 << slot - 6]
        string[word] &= ~implied


@subroutine
def negate(string: Bitstring, slots: int) -> None:
    """From a rule's max form to that of its negation over the negated literals: reversed and inverted."""
    words = _words(slots)
    for word in range(words):
        digits = ~string[word]
        for slot in range(min(slots, 6)):
            digits = (digits & WITHOUT[slot]) << (1 << slot) | digits >> (1 << slot) & WITHOUT[slot]
        string[word] = digits if slots >= 6 else digits & (1 << (1 << slots)) - 1
    for word in range(words // 2):
        string[word], string[words - 1 - word] = string[words - 1 - word], string[word]


@inline
def first_flip(rng: Rng, rate: float) -> int:
    """How many digits pass unchanged before one flips."""
    return int(min(math.log(uniform(rng)) / math.log1p(-min(rate, 0.999)), 1e9))


@subroutine
def flip_digits(terms: Masks, count: int, slots: int, first: int, rate: float, string: Bitstring, rng: Rng) -> int:
    """Flip digit `first`, and each later one with chance `rate`, in the rule or (half the time) its negation.

    Returns the new number of terms, or -1 if `terms` cannot hold them.
    """
    for word in range(_words(slots)):
        string[word] = 0
    for t in range(count):
        string[terms[t] >> 6] |= 1 << (terms[t] & 63)
    negated = below(rng, 2)
    if negated:
        to_max_form(string, slots)
        negate(string, slots)
        to_min_form(string, slots)
    digit = first
    while digit < 1 << slots:
        string[digit >> 6] ^= 1 << (digit & 63)
        digit += 1 + first_flip(rng, rate)
    to_max_form(string, slots)
    if negated:
        negate(string, slots)
    to_min_form(string, slots)
    count = 0
    for word in range(_words(slots)):
        while string[word]:
            if count == len(terms):
                return -1
            terms[count] = 64 * word + lowest_bit(string[word])
            string[word] &= string[word] - 1
            count += 1
    return count
