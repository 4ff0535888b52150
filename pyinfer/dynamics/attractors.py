"""Exact answers about the attractors of one network under clamps, by whichever method is fastest.

An attractor is a string over 0, 1 and * in the order of `network.nodes`; a synchronous cycle is a tuple of them.
What cannot be answered within the work allowed raises LimitError: nothing is computed from a cut list.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from pyinfer.dynamics.counting import Allowance, Factored, OutOfWork
from pyinfer.dynamics.cycles import MAX_TABLE_NODES, Synchronous, count_combined
from pyinfer.dynamics.residual import Reduction, Rules, Values, independent_parts
from pyinfer.model.network import Network
from pyinfer.runtime.errors import LimitError, listing

AttractorKind = Literal["trap", "fixed", "sync", "async"]
Attractor = str | tuple[str, ...]
Clamps = Mapping[str, int]

WORK = 12_000_000  # some seconds
LISTING_WORK = 300_000  # spent on a factored form, before clingo lists them one by one


def iter_attractors(network: Network, clamps: Clamps, kind: AttractorKind = "trap") -> Iterator[Attractor]:
    """Every attractor, as it is found.

    >>> from pyinfer.formats.models.networks import read_network
    >>> toggle = read_network({"A": "!B", "B": "!A"})
    >>> sorted(iter_attractors(toggle, {})), sorted(iter_attractors(toggle, {}, "sync"))
    (['01', '10'], [('00', '11'), ('01',), ('10',)])
    """
    reduction, endless = Reduction(network, clamps), Allowance(math.inf)
    if kind == "sync":
        yield from cycle_texts(reduction, *_cycles(reduction, reduction.rules, endless))
        return
    found: Iterable[str]
    try:
        found = Factored(reduction, kind == "fixed", Allowance(LISTING_WORK + 100 * len(network)))
    except OutOfWork:
        found = reduction.texts(_solve(reduction, reduction.rules, kind == "fixed", endless))
    yield from found


def cycle_texts(reduction: Reduction, update: Synchronous, cycles: Iterable[list[int]]) -> Iterator[Attractor]:
    for cycle in cycles:
        states = list(reduction.texts(map(update.values, cycle)))
        first = states.index(min(states))
        yield (*states[first:], *states[:first])


def count_attractors(network: Network, clamps: Clamps, kind: AttractorKind = "trap", effort: float = 1.0) -> int:
    reduction = Reduction(network, clamps)
    with allowance_for(network, clamps, effort) as allowance:
        if kind != "sync":
            return _factored(reduction, kind == "fixed", (), allowance).count
        lengths = []
        for nodes in independent_parts(reduction.regulators(reduction.rules), ()):
            _, cycles = _cycles(reduction, {node: reduction.rules[node] for node in nodes}, allowance)
            lengths.append(Counter(map(len, cycles)))
        return count_combined(lengths)


def mean_activity(network: Network, clamps: Clamps, nodes: Sequence[str]) -> dict[str, float]:
    """The mean of each node over all minimal trap spaces, a free node counting a half."""
    try:
        return _means(network, clamps, nodes)
    except LimitError:
        if len(nodes) == 1:
            raise
    # One node's part of the network may be simple where that of all is not.
    return {node: _means(network, clamps, [node])[node] for node in nodes}


def _means(network: Network, clamps: Clamps, nodes: Sequence[str]) -> dict[str, float]:
    reduction = Reduction(network, clamps)
    wanted = {reduction.index[node]: node for node in nodes}
    # Parts that hold no wanted node multiply every count alike.
    parts = independent_parts(reduction.regulators(reduction.rules), wanted)
    reduction.rules = {n: reduction.rules[n] for part in parts if not wanted.keys().isdisjoint(part) for n in part}
    with allowance_for(network, clamps) as allowance:
        return {wanted[node]: mean for node, mean in _factored(reduction, False, wanted, allowance).means().items()}


def nearest_fixed_point(
    network: Network, clamps: Clamps, values: Mapping[str, int], stakes: Mapping[str, float] | None = None
) -> str | None:
    """A fixed point that misses the fewest `values`, or the least of their stakes; None if there is no fixed point."""
    from pyinfer.dynamics.attractor_solver import nearest_point

    reduction = Reduction(network, clamps)
    observed = {reduction.index[node]: (int(v), stakes[node] if stakes else 1) for node, v in sorted(values.items())}
    with allowance_for(network, clamps) as allowance:
        point = nearest_point(reduction, observed, allowance) if reduction.rules else {}
    return None if point is None else next(iter(reduction.texts([point])))


@contextmanager
def allowance_for(network: Network, clamps: Clamps, effort: float = 1.0) -> Iterator[Allowance]:
    try:
        yield Allowance(WORK * effort)
    except OutOfWork:
        free = [node for node in network.inputs if node not in clamps]
        advice = f"set some of the free inputs ({listing(free)})" if free else "clamp more nodes"
        raise LimitError(f"the attractors are too many or too entangled to count exactly; {advice}") from None


def _factored(reduction: Reduction, fixed: bool, wanted: Collection[int], allowance: Allowance) -> Factored:
    return Factored(reduction, fixed, allowance, wanted, lambda rules: _solve(reduction, rules, fixed, allowance))


def _solve(reduction: Reduction, rules: Rules, fixed: bool, allowance: Allowance) -> Iterator[Values]:
    from pyinfer.dynamics.attractor_solver import trap_spaces

    return trap_spaces(reduction, rules, fixed, allowance)


def _cycles(reduction: Reduction, rules: Rules, allowance: Allowance) -> tuple[Synchronous, Iterator[list[int]]]:
    update = Synchronous(reduction, rules)
    if len(rules) <= MAX_TABLE_NODES:
        return update, update.tabulated_cycles()
    from pyinfer.dynamics.attractor_solver import cycles

    return update, cycles(reduction, rules, update, allowance)
