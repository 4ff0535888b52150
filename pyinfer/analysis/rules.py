"""The structure of each rule of a Boolean model."""

from typing import NamedTuple

from pyinfer.formats.models.networks import read_network
from pyinfer.model.canalising import Layer, canalising_layers, describe_layers
from pyinfer.model.options import Source


class RuleStructure(NamedTuple):
    formula: str
    signs: dict[str, int]  # the regulators that have an effect: +1 activates, -1 inhibits, 0 does both
    layers: tuple[Layer, ...]  # canalising layers, outermost first
    depth: int  # the regulators in those layers
    nested: bool  # all regulators are in them
    description: str


def rules(model: Source) -> dict[str, RuleStructure]:
    """Each node's rule with its signs, canalising layers and depth, decided from the function and not its text.

    >>> rule = rules({"A": "A", "B": "A & !B"})["B"]
    >>> rule.signs, rule.depth, rule.nested
    ({'A': 1, 'B': -1}, 2, True)
    """
    structures = {}
    for node, rule in read_network(model).items():
        found = canalising_layers(rule)
        structures[node] = RuleStructure(
            str(rule), dict(rule.signs), found.layers, found.depth, found.nested, describe_layers(rule)
        )
    return structures
