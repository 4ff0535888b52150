"""The canalising structure of a rule."""

from typing import NamedTuple

from pyinfer.model.rule import Rule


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
