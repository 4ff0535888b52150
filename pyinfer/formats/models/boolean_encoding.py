"""Between multi-level and Boolean models."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.formats.models.target_syntax import balanced, parse_target
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.multilevel import MAX_TABLE, MultilevelNetwork
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.target import Range
from pyinfer.runtime.errors import LimitError

Postfix = list[str | int]


def level_nodes(model: MultilevelNetwork, box: Sequence[Range] | None = None) -> list[list[str]]:
    """For each variable, a node X_bK for every level K above its lowest, meaning X >= K. With two levels, just X."""
    taken, nodes = set(model.nodes), []
    for variable, (low, high) in zip(model.variables, box or _ranges(model)):
        levels, mark = range(low + 1, high + 1), "_b"
        while any(f"{variable.name}{mark}{level}" in taken for level in levels):
            mark = f"_{mark}"
        nodes.append([f"{variable.name}{mark}{level}" for level in levels] if len(levels) > 1 else [variable.name])
        taken.update(nodes[-1])
    return nodes


def _ranges(model: MultilevelNetwork) -> list[Range]:
    return [variable.range for variable in model.variables]


def to_boolean(model: MultilevelNetwork, box: Sequence[Range] | None = None) -> dict[str, Rule]:
    """Van Ham's encoding. A synchronous step of the result is a step of the model, and it has no other attractors.

    Its trap spaces are the model's too. `box` is one of these, to which the model is narrowed.

    >>> from pyinfer.model.network import Edge
    >>> rules = to_boolean(MultilevelNetwork.from_graph("AB", [Edge("A", "B", 1)], levels=3))
    >>> str(rules["B_b1"]), str(rules["B_b2"])
    ('A_b1 | B_b2', 'A_b2 & B_b1')
    """
    box, rules = box or _ranges(model), {}
    nodes = level_nodes(model, box)
    for node, ((low, high), own) in enumerate(zip(box, nodes)):
        if low == high:  # a constant that says whether its level is above 0
            rules[own[0]] = Rule.always(low)
            continue
        table, varying = tabulated(model, node, box)
        for k, name in enumerate(own):
            part, axes = table > low + k, [nodes[i] for i in varying]
            if node in varying:  # only the levels on either side of this node matter, so it reads none of its others
                part, axes[varying.index(node)] = part.take([k, k + 1], varying.index(node)), [name]
            # A level is entered only from the one below, and left only when the one above is off.
            items = formula_of(part, axes)
            for lower in own[:k]:
                items = _join(items, [lower], AND)
            rules[name] = Rule.from_postfix(_join(items, [own[k + 1]], OR) if k + 1 < len(own) else items)
    return rules


def tabulated(model: MultilevelNetwork, node: int, box: Sequence[Range]) -> tuple[NDArray[np.int8], list[int]]:
    """A variable's target levels, and the input on each axis."""
    if (table := model.table(node, box)) is None:
        message = f"{model.nodes[node]!r} has over {MAX_TABLE:,} input combinations; split it over several variables"
        raise LimitError(message, model.source)
    # This order makes the rules the same, in states that encode no level too, however a file spells the function.
    varying = [i for i in model.inputs(node) if box[i][0] < box[i][1]]
    ordered = sorted(varying, key=lambda i: i if box[i][1] - box[i][0] > 1 else len(box))
    return table.transpose([varying.index(i) for i in ordered]), ordered


class LevelEncoding:
    """A model as a Boolean network, and the way between their conditions and states."""

    def __init__(self, model: MultilevelNetwork, box: Sequence[Range] | None = None) -> None:
        self.model, self.box = model, box or _ranges(model)
        self._nodes = level_nodes(model, self.box)
        # The lowest level of each variable, and the nodes that each add one to it.
        self.steps = {v: (a, own[: b - a]) for v, (a, b), own in zip(model.nodes, self.box, self._nodes)}

    @cached_property
    def network(self) -> Network:
        return Network(to_boolean(self.model, self.box))

    def clamps(self, held: Mapping[str, int]) -> dict[str, int]:
        pairs = ((self.steps[name], level) for name, level in held.items())
        return {node: int(level > k) for (low, own), level in pairs for k, node in enumerate(own, low)}

    def ranges(self, subspace: str) -> list[Range]:
        """The levels that a string over 0, 1 and * leaves to each variable."""
        found, first = [], 0
        for (low, high), own in zip(self.box, self._nodes):
            part, first = subspace[first : first + high - low], first + len(own)
            found.append((low + part.count("1"), high - part.count("0")))
        return found

    def nodes_of(self, variables: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(node for name in variables for node in self.steps[name][1]))

    def level(self, name: str, activity: Mapping[str, Any]) -> Any:
        """A variable's mean level from the means of its nodes, which may be arrays."""
        low, own = self.steps[name]
        return low + sum(activity[node] for node in own)


def _join(left: Postfix, right: Postfix, operator: int) -> Postfix:
    neutral, decisive = ([TRUE], [FALSE]) if operator == AND else ([FALSE], [TRUE])
    if decisive in (left, right):
        return [*decisive]
    return right if left == neutral else left if right == neutral else [*left, *right, operator]


def formula_of(table: NDArray[np.bool_], axes: list[list[str]]) -> Postfix:
    """Shannon expansion, with only those bounds on the first input that matter, so that signs are kept."""
    if table.all() or not table.any():
        return [TRUE if table.any() else FALSE]
    cuts = [0, *(k for k in range(1, len(table)) if (table[k] != table[k - 1]).any()), len(table)]
    items: Postfix = [FALSE]
    for first, end in pairwise(cuts):
        term: Postfix = [TRUE]
        if (table[first] & ~table[:first]).any():
            term = [axes[0][first - 1]]
        if (table[first] & ~table[end:]).any():
            term = _join(term, [axes[0][end - 1], NOT], AND)
        items = _join(items, _join(term, formula_of(table[first], axes[1:]), AND), OR)
    return items


def from_boolean(network: Network) -> MultilevelNetwork:
    """The same model with the levels 0 and 1.

    >>> from_boolean(Network({"A": Rule.from_terms([[("A", 1), ("B", -1)]])}))
    MultilevelNetwork({'A': 'min(var(A),(1-var(B)))', 'B': 'var(B)'})
    """
    bare = MultilevelNetwork.from_graph(network.nodes, network.edges(), 2)

    def spell(name: str) -> str:
        return f"var({bare.variable(name).id})"

    # BioModelAnalyzer refuses a var() without a relationship.
    targets = (parse_target(arithmetic(rule.without_idle(), spell)) for rule in network.values())
    return MultilevelNetwork(tuple(v._replace(target=t) for v, t in zip(bare.variables, targets)), bare.relationships)


def arithmetic(rule: Rule, spell: Callable[[str], str]) -> str:
    """A rule as a target formula with the values 0 and 1, given one for each name."""
    stack: list[tuple[int, list[str]]] = []  # an operator and the operands of a chain of it
    for item in rule.postfix():
        if isinstance(item, str) or item in (FALSE, TRUE):
            stack.append((NOT, [spell(item) if isinstance(item, str) else str(int(item == TRUE))]))
        elif item == NOT:
            stack[-1] = NOT, [f"(1-{_nested(*stack[-1])})"]
        else:
            sides = [parts if kind == item else [_nested(kind, parts)] for kind, parts in stack[-2:]]
            stack[-2:] = [(item, sides[0] + sides[1])]
    return _nested(*stack[0])


def _nested(operator: int, parts: list[str]) -> str:
    return balanced("min({0},{1})" if operator == AND else "max({0},{1})", parts)
