"""Between multi-level and Boolean models."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pyinfer.formats.models.target_syntax import balanced, parse_target
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.multilevel import MAX_TABLE, MultilevelNetwork
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import LimitError

Postfix = list[str | int]


def level_nodes(model: MultilevelNetwork) -> list[list[str]]:
    """For each variable, a node X_bK for every level K above its lowest, meaning X >= K. With two levels, just X."""
    taken, nodes = set(model.nodes), []
    for variable in model.variables:
        levels, mark = range(variable.low + 1, variable.high + 1), "_b"
        while any(f"{variable.name}{mark}{level}" in taken for level in levels):
            mark = f"_{mark}"
        nodes.append([f"{variable.name}{mark}{level}" for level in levels] if len(levels) > 1 else [variable.name])
        taken.update(nodes[-1])
    return nodes


def to_boolean(model: MultilevelNetwork) -> dict[str, Rule]:
    """Van Ham's encoding. A synchronous step of the result is a step of the model, and it has no other attractors.

    >>> from pyinfer.model.network import Edge
    >>> rules = to_boolean(MultilevelNetwork.from_graph("AB", [Edge("A", "B", 1)], levels=3))
    >>> str(rules["B_b1"]), str(rules["B_b2"])
    ('A_b1 | B_b2', 'A_b2 & B_b1')
    """
    nodes, rules = level_nodes(model), {}
    for node, (variable, own) in enumerate(zip(model.variables, nodes)):
        if (table := model.table(node)) is None:
            raise LimitError(
                f"{variable.name!r} has over {MAX_TABLE:,} input combinations; split it over several variables",
                model.source,
            )
        axes = [nodes[i] for i in model.inputs(node) if model.variables[i].low < model.variables[i].high]
        for k, name in enumerate(own):
            # A level is entered only from the one below, and left only when the one above is off.
            # A variable with a single level becomes a constant that says whether this is above 0.
            items = _formula(table > (variable.low + k if variable.low < variable.high else 0), axes)
            for lower in own[:k]:
                items = _join(items, [lower], AND)
            rules[name] = Rule.from_postfix(_join(items, [own[k + 1]], OR) if k + 1 < len(own) else items)
    return rules


def _join(left: Postfix, right: Postfix, operator: int) -> Postfix:
    neutral, decisive = ([TRUE], [FALSE]) if operator == AND else ([FALSE], [TRUE])
    if decisive in (left, right):
        return [*decisive]
    return right if left == neutral else left if right == neutral else [*left, *right, operator]


def _formula(table: NDArray[np.bool_], axes: list[list[str]]) -> Postfix:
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
        items = _join(items, _join(term, _formula(table[first], axes[1:]), AND), OR)
    return items


def from_boolean(network: Network) -> MultilevelNetwork:
    """The same model with the levels 0 and 1.

    >>> from_boolean(Network({"A": Rule.from_terms([[("A", 1), ("B", -1)]])}))
    MultilevelNetwork({'A': 'min(var(A),(1-var(B)))', 'B': 'var(B)'})
    """
    bare = MultilevelNetwork.from_graph(network.nodes, network.edges(), 2)
    variables = []
    for variable, rule in zip(bare.variables, network.values()):
        stack: list[tuple[int, list[str]]] = []  # an operator and the operands of a chain of it
        for item in rule.postfix():
            if isinstance(item, str) or item in (FALSE, TRUE):
                stack.append(
                    (NOT, [f"var({bare.variable(item).id})" if isinstance(item, str) else str(int(item == TRUE))])
                )
            elif item == NOT:
                stack[-1] = NOT, [f"(1-{_nested(*stack[-1])})"]
            else:
                sides = [parts if kind == item else [_nested(kind, parts)] for kind, parts in stack[-2:]]
                stack[-2:] = [(item, sides[0] + sides[1])]
        variables.append(variable._replace(target=parse_target(_nested(*stack[0]))))
    return MultilevelNetwork(tuple(variables), bare.relationships)


def _nested(operator: int, parts: list[str]) -> str:
    return balanced("min({0},{1})" if operator == AND else "max({0},{1})", parts)
