"""The number of nested canalising models, by formula."""

from collections import Counter
from functools import cache
from math import comb, prod

from pyinfer.model.space import ModelSpace, RuleSpace


def count_nested_models(space: ModelSpace) -> int | None:
    """The size of a space of nested canalising rules, by formula. None if its mechanisms are beyond that."""
    counts = []
    for rules in space.values():
        if rules.choices is None and (not rules.canalising or rules.groups or rules.necessary):
            return None
        counts.append(_count_rules(rules) if rules.choices is None else len(rules.choices))
    return prod(counts)


def _count_rules(rules: RuleSpace) -> int:
    signed = [1]  # the ways to choose k regulators and a sign for each
    for name, signs in Counter(name for name, _ in rules.literals).items():
        optional = name not in rules.required
        signed = [optional * without + signs * beside for without, beside in zip([*signed, 0], [0, *signed])]
    count = sum(ways * (nested_functions(k) if k else len(rules.constants)) for k, ways in enumerate(signed))
    copies_itself = (rules.node, 1) in rules.literals and rules.required <= {rules.node}
    return count - (copies_itself and not rules.may_be_input)


def nested_functions(inputs: int) -> int:
    """How many nested canalising functions there are of this many inputs, each with a given sign.

    Each is a sequence of layers, of which the last has two inputs or more, and the output of the first.

    >>> [nested_functions(k) for k in range(1, 7)]
    [1, 2, 8, 46, 332, 2874]
    """
    return 1 if inputs == 1 else 2 * (_layerings(inputs) - inputs * _layerings(inputs - 1))


@cache
def _layerings(inputs: int) -> int:
    return sum(comb(inputs, rest) * _layerings(rest) for rest in range(inputs)) if inputs else 1
