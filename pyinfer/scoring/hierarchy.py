"""Which experiments stand above which."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from pyinfer.model.evidence import Condition
from pyinfer.model.study import Study


def rank_experiments(study: Study, inputs: Collection[str]) -> tuple[list[int], list[list[int]]]:
    """The rank of each experiment, and the ranks above each rank.

    A rank is a node's rows with one condition, inputs at rest aside. A node's ranks are consecutive, and
    nodes come in the order of their first rows.
    """
    rows = study.evidence.experiments
    resting = frozenset((study.resting or dict.fromkeys(inputs, 0)).items())
    by_node: dict[str, dict[Condition | None, int]] = defaultdict(dict)  # rows without a hierarchy share one rank
    keys = (None if row.flat or study.evidence.flat else row.condition - resting for row in rows)
    own = [by_node[row.node].setdefault(key, len(by_node[row.node])) for row, key in zip(rows, keys)]
    first: dict[str, int] = {}
    above: list[list[int]] = []
    for node, conditions in by_node.items():
        first[node] = len(above)
        # A clamp that no row has keeps that rank apart from all others.
        subsets = strict_subsets([frozenset([("", -1)]) if key is None else key for key in conditions])
        above += [[first[node] + o for o in others if key is not None] for key, others in zip(conditions, subsets)]
    return [first[row.node] + rank for row, rank in zip(rows, own)], above


def strict_subsets(conditions: Sequence[Condition]) -> list[list[int]]:
    """For each of these distinct conditions, the positions of those that it strictly contains.

    >>> strict_subsets([frozenset(), frozenset([("A", 0)]), frozenset([("A", 0), ("B", 1)])])
    [[], [0], [0, 1]]
    """
    # Filing each condition under its rarest clamp leaves few to compare.
    uses = Counter(clamp for condition in conditions for clamp in condition)
    filed = defaultdict(list)
    for position, condition in enumerate(conditions):
        filed[min(condition, key=uses.__getitem__, default=None)].append(position)
    return [
        sorted(other for clamp in (None, *condition) for other in filed.get(clamp, ()) if conditions[other] < condition)
        for condition in conditions
    ]
