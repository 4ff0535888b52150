"""What is left of a network once some nodes are settled.

A settled node is OFF, ON, or FREE: it keeps changing, so a rule that reads it is fixed only if it holds either way.
The codes are bit sets of the values at which a node may be fixed.
"""

from collections.abc import Collection, Iterable, Mapping

from oxidd.bdd import BDDFunction
from oxidd.util import DDMemoryError

from pyinfer.model.function import variable_bdd
from pyinfer.model.network import Network
from pyinfer.runtime.errors import LimitError

FREE, OFF, ON, OPEN = 0, 1, 2, 3
SYMBOLS = b"*01"

Values = dict[int, int]  # settled nodes, by their position in the network


class Residual:
    """A rule with some regulators settled: where the others make it surely on, and where surely off."""

    __slots__ = ("after", "may", "off", "on", "support", "value")

    def __init__(self, on: BDDFunction, off: BDDFunction) -> None:
        self.on, self.off = on, off
        self.may = ON * on.satisfiable() | OFF * off.satisfiable()
        self.value = self.may if not self.may or on.valid() or off.valid() else OPEN
        self.after: dict[int, Residual] = {}  # by 3 * variable + value
        self.support: tuple[int, ...] | None = None


Rules = dict[int, Residual]  # the open nodes
Regulators = dict[int, list[tuple[int, int]]]  # for each open node, its open regulators as (variable, node)


class Reduction:
    """A network under clamps, with constants propagated. Equal residuals are one object.

    Without `settle`, a node whose rule is or becomes constant stays open, since a run may start at its other value.
    """

    def __init__(self, network: Network, clamps: Mapping[str, int], settle: bool = True) -> None:
        self._settle = settle
        self.index = index = {node: i for i, node in enumerate(network.nodes)}
        self.wires = [[index[name] for name in rule.names] for rule in network.values()]
        self.targets: list[list[tuple[int, int]]] = [[] for _ in index]
        self._residuals: dict[tuple[BDDFunction, BDDFunction], Residual] = {}
        self._supports: dict[BDDFunction, int] = {}
        self.values = {index[node]: ON if value else OFF for node, value in clamps.items()}
        self.rules: Rules = {}
        for node, (name, rule) in enumerate(network.items()):
            if name in clamps:
                continue
            if (function := rule.function).constant is None or not settle:
                self.rules[node] = self._residual(function.bdd, ~function.bdd)
                for variable, regulator in enumerate(self.wires[node]):
                    self.targets[regulator].append((variable, node))
            else:
                self.values[node] = ON if function.constant else OFF
        self.propagate(self.rules, self.values)

    def _residual(self, on: BDDFunction, off: BDDFunction) -> Residual:
        return self._residuals.get((on, off)) or self._residuals.setdefault((on, off), Residual(on, off))

    def given(self, rule: Residual, variable: int, value: int) -> Residual:
        if (known := rule.after.get(3 * variable + value)) is None:
            x = variable_bdd(variable)
            try:
                if value == FREE:
                    known = self._residual(rule.on.forall(x), rule.off.forall(x))
                else:
                    literal = x if value == ON else ~x
                    known = self._residual((rule.on & literal).exists(x), (rule.off & literal).exists(x))
            except DDMemoryError:
                raise LimitError("the widest rules outgrow the memory for decision diagrams; split them") from None
            rule.after[3 * variable + value] = known
        return known

    def propagate(self, rules: Rules, values: Values) -> None:
        """Move the nodes that `values` settle, directly or not, from `rules` to `values`."""
        pending = list(values)
        for regulator in pending:
            value = values[regulator]
            for variable, node in self.targets[regulator]:
                if rule := rules.get(node):
                    rule = rules[node] = self.given(rule, variable, value)
                    if rule.value != OPEN and self._settle:
                        values[node] = rule.value
                        del rules[node]
                        pending.append(node)

    def regulators(self, rules: Rules) -> Regulators:
        found = {}
        for node, rule in rules.items():
            if rule.support is None:
                mask = self._support(rule.on) | self._support(rule.off)
                rule.support = tuple(variable for variable in range(mask.bit_length()) if mask >> variable & 1)
            wires = self.wires[node]
            found[node] = [(variable, wires[variable]) for variable in rule.support]
        return found

    def _support(self, bdd: BDDFunction) -> int:
        if (mask := self._supports.get(bdd)) is None:
            children = bdd.cofactors()
            mask = (
                1 << (bdd.node_var() or 0) | self._support(children[0]) | self._support(children[1]) if children else 0
            )
            self._supports[bdd] = mask
        return mask

    def template(self) -> bytearray:
        """The text of an attractor, with the settled nodes filled in."""
        return bytearray(SYMBOLS[self.values.get(node, FREE)] for node in range(len(self.wires)))

    def texts(self, completions: Iterable[Values]) -> Iterable[str]:
        """Each completion gives all open nodes a value."""
        text = self.template()
        for values in completions:
            for node, value in values.items():
                text[node] = SYMBOLS[value]
            yield text.decode()


def targets_of(regulators: Regulators) -> dict[int, list[int]]:
    targets: dict[int, list[int]] = {node: [] for node in regulators}
    for node, entering in regulators.items():
        for _, regulator in entering:
            targets[regulator].append(node)
    return targets


def independent_parts(regulators: Regulators, wanted: Collection[int] | None) -> list[list[int]]:
    """The groups of open nodes between which no edge runs.

    Unless `wanted` is None, nodes that reach neither a cycle nor a wanted node are left out: they follow
    the others in one way only, so they change no count.
    """
    targets = targets_of(regulators)
    done = set()
    if wanted is not None:
        readers = {node: len(found) + (node in wanted) for node, found in targets.items()}
        outputs = [node for node, count in readers.items() if not count]
        for node in outputs:
            for _, regulator in regulators[node]:
                readers[regulator] -= 1
                if not readers[regulator]:
                    outputs.append(regulator)
        done.update(outputs)
    parts = []
    for first in regulators:
        if first not in done:
            done.add(first)
            part = [first]
            for node in part:
                for neighbour in targets[node] + [regulator for _, regulator in regulators[node]]:
                    if neighbour not in done:
                        done.add(neighbour)
                        part.append(neighbour)
            parts.append(sorted(part))
    return parts


def source_component(regulators: Regulators, start: int) -> list[int]:
    """A strongly connected component upstream of `start` that nothing else regulates: the first of Gabow's search."""
    order, roots, path = {start: 0}, [0], [(start, iter(regulators[start]))]
    while True:
        node, remaining = path[-1]
        for _, regulator in remaining:
            if regulator not in order:
                roots.append(order.setdefault(regulator, len(order)))
                path.append((regulator, iter(regulators[regulator])))
                break
            while roots[-1] > order[regulator]:
                roots.pop()
        else:
            if roots[-1] == order[node]:
                return sorted(list(order)[roots[-1] :])
            path.pop()
