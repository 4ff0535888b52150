"""Models and results as the objects of other libraries. Each of these is also accepted wherever a model is."""

from typing import TYPE_CHECKING, Any

from pyinfer.analysis.attractors import Attractors
from pyinfer.formats.models.networks import read_network, read_prior
from pyinfer.model.findings import ROW_COLUMNS, Score
from pyinfer.model.function import run_program
from pyinfer.model.options import Source
from pyinfer.model.results import Result
from pyinfer.runtime.errors import InputError, LimitError

if TYPE_CHECKING:
    import networkx
    import pandas

MAX_PRIMES = 100_000


def to_primes(model: Source) -> dict[str, list[list[dict[str, int]]]]:
    """pyboolnet's form: for each node, the prime implicants of its rule's negation and of its rule.

    >>> to_primes({"A": "1", "B": "A & !B"})["B"]
    [[{'B': 1}, {'A': 0}], [{'A': 1, 'B': 0}]]
    """
    primes: dict[str, list[list[dict[str, int]]]] = {}
    for node, rule in read_network(model).items():
        for value in (0, 1):
            if (terms := rule.primes(value, MAX_PRIMES)) is None:
                raise LimitError(f"the rule of {node} has over {MAX_PRIMES:,} prime implicants; use `to_sympy`")
            primes.setdefault(node, []).append([{name: int(sign > 0) for name, sign in sorted(t)} for t in terms])
    return primes


def to_sympy(model: Source) -> dict[str, Any]:
    """Each node's rule as a sympy expression."""
    import sympy

    return {
        node: run_program(rule.program, [*map(sympy.Symbol, rule.names), sympy.true, sympy.false])
        for node, rule in read_network(model).items()
    }


def to_networkx(model: Source) -> "networkx.DiGraph[str]":
    """The signed graph: an edge's `sign` is 1, -1, or 0 if it acts both ways. A node's `rule` is its formula."""
    import networkx

    prior = read_prior(model)
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from((n, {"rule": str(prior.rules[n])} if n in prior.rules else {}) for n in prior.nodes)
    for source, target, sign in prior.edges:
        graph.add_edge(source, target, sign=0 if graph.has_edge(source, target) else sign)
    return graph


def to_pandas(subject: Source | Score | Result | Attractors) -> "pandas.DataFrame":
    """A table of a model's rules, a graph's edges, the rows of a score or result, or the states of attractors."""
    import pandas

    if isinstance(subject, Result):
        if subject.after is None:
            raise InputError("the result has no model, so it has no rows")
        subject = subject.after
    if isinstance(subject, Score):
        return pandas.DataFrame([row[: len(ROW_COLUMNS)] for row in subject.rows], columns=ROW_COLUMNS)
    if isinstance(subject, Attractors):  # the states of one cycle share their number
        states = [(i, s) for i, found in enumerate(subject, 1) for s in ([found] if isinstance(found, str) else found)]
        rows = [[None if value == "*" else int(value) for value in state] for _, state in states]
        index = pandas.Index([number for number, _ in states], name="ID")
        return pandas.DataFrame(rows, index, list(subject.nodes), dtype="Int8")
    prior = read_prior(subject)
    if network := prior.network():
        return pandas.DataFrame(list(network.formulas().items()), columns=["node", "rule"])
    return pandas.DataFrame(list(prior.edges), columns=["source", "target", "sign"])
