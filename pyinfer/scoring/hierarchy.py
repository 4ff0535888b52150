"""Which experiments stand above which."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pyinfer.model.evidence import Condition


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
