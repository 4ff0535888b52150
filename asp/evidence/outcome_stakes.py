"""What perturbation outcomes lose, for optimum.lp. That is exact where the clamps leave no feedback."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import cache
from itertools import pairwise, product

from pyinfer.asp.core.encoder import Facts
from pyinfer.dynamics.wiring import upstream, wire
from pyinfer.evidence.outcomes import Outcome, Outcomes
from pyinfer.model.evidence import Condition
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.outcomes import agreement

MOST_FREE = 3  # inputs that a condition leaves unset, upstream of one row


def add_stakes(block: Outcomes, facts: Facts) -> bool:
    """Whether that is all that any model loses."""
    space = facts.study.space
    assert isinstance(space, ModelSpace)
    graph, inputs = facts.wiring.regulators, set(space.inputs)

    @cache
    def free_inputs(clamped: frozenset[str], node: str) -> list[str] | None:
        """Those over which its prediction is a plain mean; None if it depends on feedback."""
        cut: Mapping[str, Collection[str]] = {n: () if n in clamped or n in inputs else graph[n] for n in graph}
        above = upstream(cut, [node])
        free = sorted(inputs.intersection(above) - clamped)
        # Feedback anywhere can give one setting of the inputs more trap spaces than another.
        looped = wire({n: cut[n] for n in (facts.wiring.nodes if free else above)}).feedback
        return None if looped or len(free) > MOST_FREE else free

    watched: dict[Condition, list[tuple[str, str]]] = {}
    zeros: dict[str, int] = {}  # for each row, the item that it loses only with all its points
    tight, partial = True, set()
    for row in block.rows:
        clamps = block.condition(row)
        if (free := free_inputs(frozenset(dict(clamps)), row.node)) is None:
            tight = False
            continue
        for values in product((0, 1), repeat=len(free)):
            watched.setdefault(clamps.union(zip(free, values)), []).append((row.id, row.node))
        shares = [_agreement(row.outcome, count, 1 << len(free)) for count in range(1 + (1 << len(free)))]
        levels = sorted({*shares, Fraction(), Fraction(1)})
        for lower, level in pairwise(levels):
            item = facts.stake(row.id, Fraction(repr(row.weight)) * (level - lower))
            zeros.setdefault(row.id, item)
            for count in (count for count, share in enumerate(shares) if share < level):
                facts.add("spoils", item, count)
        partial |= {row.id} if len(levels) > 2 else set()
    for clamps, rows in watched.items():
        witness = facts.new("witness", facts.condition(clamps, (node for _, node in rows)))
        for name, node in rows:
            facts.add("sample", "step", quoted(name), witness, quoted(node))
    if not block.has_fixed_ranks(space):
        return False
    ranks, above = block.ranks(space.inputs)
    members: dict[int, list[str]] = {}
    for row, rank in zip(block.rows, ranks):
        members.setdefault(rank, []).append(row.id)
    for row, rank in zip(block.rows, ranks):
        for parent in (name for other in above[rank] for name in members[other] if name in zeros):
            facts.add("voids", "step", zeros[parent], quoted(row.id))
            tight &= parent not in partial
    return tight


def _agreement(outcome: Outcome, count: int, samples: int) -> Fraction:
    """The scorer's formula, in fractions."""
    low, high = (Fraction(repr(end)) for end in outcome[:2])
    return Fraction(agreement.py_func(Fraction(count, samples), low, high, outcome.measured))  # type: ignore[attr-defined]
