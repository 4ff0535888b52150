"""The forms that most published rules have, as terms over slots."""

from pyinfer.dynamics.lanes import count_bits
from pyinfer.heuristics.genetic.genome import Masks
from pyinfer.runtime.jit import inline

# Any activator and no inhibitor; all literals; any activator, or no inhibitor; any literal; and all other rules.
VETOED, ALL, UNOPPOSED, ANY, OTHER = range(5)


@inline
def write_form(terms: Masks, form: int, used: int, inhibitors: int) -> int:
    """Returns the number of terms."""
    together = used if form == ALL else 0 if form == ANY else used & inhibitors
    count, left = 0, used & ~together
    while left:
        terms[count] = left & -left | (together if form == VETOED else 0)
        count, left = count + 1, left & left - 1
    if count == 0 or (form == UNOPPOSED and together):
        terms[count] = together
        count += 1
    return count


@inline
def form_of(count: int, literals: int, used: int, common: int, singles: int, inhibitors: int) -> int:
    """From a rule's terms: their number and length, the slots in any and in all, and those that are a term alone."""
    vetoes, activators = used & inhibitors, count_bits(used & ~inhibitors)
    if (
        count == max(1, activators)
        and common & vetoes == vetoes
        and literals == activators + count * count_bits(vetoes)
    ):
        return VETOED
    if count == 1:
        return ALL
    if count == activators + 1 and singles | vetoes == used and literals == count_bits(used):
        return UNOPPOSED
    return ANY if singles == used else OTHER
