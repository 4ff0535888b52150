"""Networks given as Python objects: dicts of formulas, sympy expressions or primes, graphs and tables."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pyinfer.formats.formula import parse_rule, refuse_disguised
from pyinfer.formats.models.edge_table import read_edges
from pyinfer.formats.models.graphs import Influence, build_graph, parse_sign
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.knowledge import Prior
from pyinfer.model.options import Frame, NetworkxGraph
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, listing

SOURCE = "<network>"


def prior_of(source: Any) -> Prior:
    if isinstance(source, Prior):
        return source
    if isinstance(source, Mapping) and source:
        rules = {str(node): rule_of(rule, f"the rule of {node}") for node, rule in source.items()}
        refuse_disguised(rules, "the rule of {}".format)
        return Prior.from_rules(rules)
    if isinstance(source, NetworkxGraph):
        return _from_networkx(source)
    if isinstance(source, Frame):
        return _from_pandas(source)
    raise InputError(
        f"expected a file, a Network, a dict of rules, a networkx graph or a pandas table, got {source!r:.60}"
    )


def _from_pandas(table: Any) -> Prior:
    if (influences := read_edges(table)) is not None:
        return build_graph(influences, SOURCE)
    if table.shape[1] != 2:
        raise InputError("expected a table with the columns source, sign and target, or node and rule")
    if twice := [node for node, count in Counter(table.iloc[:, 0]).items() if count > 1]:
        raise InputError(f"{listing(twice)} is defined twice; keep one rule, or join them with |", SOURCE)
    return prior_of(dict(table.itertuples(index=False, name=None)))


def rule_of(value: Any, where: Any) -> Rule:
    """From a formula, 0 or 1, a sympy expression, or pyboolnet's pair of prime lists."""
    match value:
        case Rule():
            return value
        case str():
            return parse_rule(value, where)
        case [[*_], [*primes]] if all(isinstance(prime, Mapping) for prime in primes):
            return Rule.from_terms([(name, 1 if on else -1) for name, on in prime.items()] for prime in primes)
        case _ if hasattr(value, "free_symbols"):
            return _from_sympy(value, where)
        case 0 | 1:
            return Rule.always(int(value))
    raise InputError(f"expected a formula such as 'A & !B', got {value!r:.60}", where)


def _from_sympy(expression: Any, where: Any) -> Rule:
    from sympy import Symbol
    from sympy.logic import boolalg

    items: list[str | int] = []
    pending = [expression]
    while pending:
        match part := pending.pop():
            case int():
                items.append(part)
            case Symbol():
                items.append(part.name)
            case boolalg.BooleanAtom():
                items.append(TRUE if part else FALSE)
            case boolalg.Not():
                pending += [NOT, part.args[0]]
            case boolalg.And() | boolalg.Or():
                pending += [AND if isinstance(part, boolalg.And) else OR] * (len(part.args) - 1)
                pending += reversed(part.args)
            case boolalg.Xor() | boolalg.Implies() | boolalg.Equivalent() | boolalg.ITE():
                pending.append(part.to_nnf(simplify=False))
            case _:
                raise InputError(f"expected a Boolean expression, got {part!r:.60}", where)
    return Rule.from_postfix(items)


def _from_networkx(graph: Any) -> Prior:
    if not graph.is_directed():
        raise InputError("expected a directed graph, with an attribute `sign` on each edge")
    influences = []
    for source, target, data in graph.edges(data=True):
        where = f"the edge from {source} to {target}"
        if "sign" not in data:
            raise InputError("has no attribute `sign`; give it 1, -1, or 0 for either", where)
        # pyboolnet gives a set of signs, and BoNesis 0 for an unknown one.
        signs = data["sign"] if isinstance(data["sign"], set | frozenset | list | tuple) else [data["sign"]]
        influences += [Influence(str(source), "?" if sign == 0 else str(sign), str(target), where) for sign in signs]
    for influence in influences:
        parse_sign(influence.sign, influence.where)
    return build_graph(influences, SOURCE, map(str, graph))
