"""What perturbation outcomes lose, for optimum.lp. That is exact where the clamps leave no feedback."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import islice, pairwise, product

from pyinfer.asp.core.encoder import Facts
from pyinfer.dynamics.wiring import Wiring, upstream, wire
from pyinfer.evidence.outcomes import Outcome, Outcomes, agreement_of
from pyinfer.model.evidence import Condition
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import quoted

MOST_FREE = 3  # inputs that a condition leaves unset, upstream of one row
MOST_TRIED = 100


def _free_inputs(space: ModelSpace, wiring: Wiring, clamped: Collection[str], node: str) -> list[str] | None:
    """Those over which a node's prediction is a plain mean; None if it depends on feedback."""
    sources = {*clamped, *space.inputs}
    cut: Mapping[str, Collection[str]] = {n: () if n in sources else wiring.regulators[n] for n in wiring.nodes}
    above = upstream(cut, [node])
    free = sorted(sources.intersection(above).difference(clamped))
    # Feedback anywhere can give one setting of the inputs more trap spaces than another.
    looped = Wiring(upstream(cut, cut) if free else above, cut).feedback
    return None if looped or len(free) > MOST_FREE else free


def has_unreachable_number(study: BooleanStudy) -> bool:
    """Whether one of the first measured numbers is a mean that no model has, for want of feedback."""
    if not (block := study.block(Outcomes)) or not block.noisy or not isinstance(space := study.space, ModelSpace):
        return False
    wiring = wire(space.regulators(), study.observed)
    for row in islice((row for row in block.rows if row.outcome.noisy), MOST_TRIED):
        free = _free_inputs(space, wiring, dict(block.condition(row)), row.node)
        if free is not None and max(_agreements(row.outcome, len(free))) < 1:
            return True
    return False


def add_stakes(block: Outcomes, facts: Facts) -> bool:
    """Whether that is all that any model loses."""
    space = facts.study.space
    assert isinstance(space, ModelSpace)
    free_inputs = cache(partial(_free_inputs, space, facts.wiring))
    watched: dict[Condition, list[tuple[str, str]]] = {}
    zeros: dict[str, int] = {}  # for each row, the item that it loses only with all its points
    tight, graded = True, set()
    for row in block.rows:
        clamps = block.condition(row)
        if (free := free_inputs(frozenset(dict(clamps)), row.node)) is None:
            tight = False
            continue
        for values in product((0, 1), repeat=len(free)):
            watched.setdefault(clamps.union(zip(free, values)), []).append((row.id, row.node))
        shares = _agreements(row.outcome, len(free))
        levels = sorted({*shares, Fraction(), Fraction(1)})
        for lower, level in pairwise(levels):
            item = facts.stake(row.id, Fraction(repr(row.weight)) * (level - lower))
            zeros.setdefault(row.id, item)
            for count in (count for count, share in enumerate(shares) if share < level):
                facts.add("spoils", item, count)
        graded |= {row.id} if len(levels) > 2 else set()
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
            tight &= parent not in graded
    return tight


def _agreements(outcome: Outcome, inputs: int) -> list[Fraction]:
    """By the scorer's formula, in fractions: for each number of the inputs' settings that have the node on."""
    low, high = (Fraction(repr(end)) for end in outcome[:2])
    means = (Fraction(count, 1 << inputs) for count in range(1 + (1 << inputs)))
    return [Fraction(agreement_of(mean, low, high, outcome.measured)) for mean in means]  # type: ignore[arg-type]
