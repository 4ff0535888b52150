"""The canalising structure of a rule, and the number of nested canalising rules."""

from collections import Counter
from functools import cache
from math import comb, prod
from typing import TYPE_CHECKING, NamedTuple

from pyinfer.model.rule import Rule

if TYPE_CHECKING:
    from pyinfer.model.space import ModelSpace, RuleSpace


class Layer(NamedTuple):
    """Regulators of which any one, at its canalising value, sets the rule to `output`."""

    inputs: tuple[tuple[str, int], ...]  # regulator and canalising value
    output: int


class Canalisation(NamedTuple):
    layers: tuple[Layer, ...]  # outermost first
    core: tuple[str, ...]  # the regulators left over, none of them canalising

    @property
    def depth(self) -> int:
        return sum(len(layer.inputs) for layer in self.layers)

    @property
    def nested(self) -> bool:
        return not self.core


def canalising_layers(rule: Rule) -> Canalisation:
    """Peel off the layers, which are unique.

    >>> canalising_layers(Rule.from_terms([[("A", 1)], [("B", 1), ("C", -1)]])).layers
    (Layer(inputs=(('A', 1),), output=1), Layer(inputs=(('B', 0), ('C', 1)), output=0))
    """
    layers = []
    while rule.signs:
        for output in (1, 0):
            found = [
                (name, value)
                for name in rule.signs
                for value in (0, 1)
                if rule.substitute({name: Rule.always(value)}).constant == output
            ]
            if found:
                break
        else:
            break
        layers.append(Layer(tuple(found), output))
        rule = rule.substitute({name: Rule.always(1 - value) for name, value in found})
    return Canalisation(tuple(layers), tuple(rule.signs))


def describe_layers(rule: Rule) -> str:
    """One line; a layer lists the values of which any one decides the rule.

    >>> describe_layers(Rule.from_terms([[("A", 1)], [("B", 1), ("C", -1)]]))
    'nested canalising, depth 3: A=1 gives 1; else B=0 or C=1 gives 0; else 1'
    """
    if rule.constant is not None:
        return f"constant {rule.constant}"
    found = canalising_layers(rule)
    if not found.layers:
        return "not canalising, depth 0"
    steps = [f"{' or '.join(f'{n}={v}' for n, v in inputs)} gives {output}" for inputs, output in found.layers]
    if found.nested:
        return f"nested canalising, depth {found.depth}: {'; else '.join([*steps, str(1 - found.layers[-1].output)])}"
    rest = f"it depends on {', '.join(found.core)}"
    return f"canalising, depth {found.depth} of {len(rule.signs)}: {'; else '.join([*steps, rest])}"


def count_nested_models(space: "ModelSpace") -> int | None:
    """The size of a space of nested canalising rules, by formula. None if its mechanisms are beyond that."""
    counts = []
    for rules in space.values():
        if rules.choices is None and (not rules.canalising or rules.groups or rules.necessary):
            return None
        counts.append(_count_rules(rules) if rules.choices is None else len(rules.choices))
    return prod(counts)


def _count_rules(rules: "RuleSpace") -> int:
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
