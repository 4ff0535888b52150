"""From the draft to a result: which rules changed, and what each change earns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

from pyinfer.model.findings import ROUNDING, Model, Score
from pyinfer.model.network import Network
from pyinfer.model.results import Change, Changes
from pyinfer.model.rewording import in_words, respelt
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import Stopped, if_stopped
from pyinfer.scoring.study import points_of, score_evidence

WEIGHING_WORK = 3e6  # in about microseconds
MOST_PAIRS = 2000
MOST_PARTNERS, PARTNER_SHARE = 3, 0.25  # a partner is needed for at least this share of a change's points


def summarise(draft: Model, before: Score, model: Model, after: Score) -> Changes:
    old, new = draft.formulas(), model.formulas()
    old_edges, new_edges = set(draft.edges()), set(model.edges())
    shifts = [(now.id, (now.score - then.score) / (now.weight or 1)) for then, now in zip(before.rows, after.rows)]
    return Changes(
        rules={node: (old.get(node, ""), new[node]) for node in model.changed_from(draft)},
        edges_added=tuple(sorted(new_edges - old_edges)),
        edges_removed=tuple(sorted(old_edges - new_edges)),
        rows_gained=tuple(row for row, shift in shifts if shift > 1e-12),
        rows_lost=tuple(row for row, shift in shifts if shift < -1e-12),
        newly_right=tuple(after.newly_met(before)),
        newly_wrong=tuple(before.newly_met(after)),
    )


def like_draft(model: Network, draft: Network) -> Network:
    """With the draft's own spelling of the rules that are the same, and one near it for the others."""
    return Network({n: draft[n] if rule == draft[n] else respelt(rule, draft[n]) for n, rule in model.items()})


def weigh(
    model: Network, whole: Score, study: AnyStudy, ensemble: Sequence[Any], wrong: Sequence[str], stage: Stage
) -> list[Change]:
    """Each change of a model as searches see it, the most valuable first.

    `whole` is its score, and `wrong` are its newly wrong rows.
    Single changes come first; pairs are tried as far as the budget goes.
    """
    undoing = _Undoing(model, study, stage)
    draft, score = undoing.draft, undoing.score
    nodes = model.changed_from(draft)
    undone = {node: without for node in nodes if stage.fraction < 1 and (without := score((node,)))}
    points = {node: whole.score - other.score for node, other in undone.items() if not other.broken}
    tolerance = ROUNDING * whole.max_score
    together: dict[str, dict[str, float]] = {node: {} for node in nodes}
    pairs = sorted(combinations(points, 2), key=lambda pair: -min(map(points.__getitem__, pair)))
    for pair, neither in zip(pairs, undoing.points(pairs)):
        # What both earn only together is lost with either, and so counts twice in their sum.
        overlap = sum(map(points.__getitem__, pair)) - (whole.score - neither)
        for node, other in (pair, pair[::-1]):
            if overlap > max(tolerance, PARTNER_SHARE * points[node]):
                together[node][other] = overlap
    breaks = {node: set(other.newly_met(whole)).intersection(wrong) for node, other in undone.items()}
    # A row that no single undoing mends was broken by several changes, each of which would do it alone.
    for node in undone if (unexplained := set(wrong).difference(*breaks.values())) else ():
        if alone := score(tuple(other for other in nodes if other != node)):
            breaks[node] |= unexplained.intersection(row.id for row in alone.rows if not row.met)
    changes = [
        Change(
            node,
            str(draft[node]),
            str(model[node]),
            in_words(node, draft[node], model[node]),
            points.get(node),
            tuple(whole.newly_met(undone[node])) if node in undone else (),
            tuple(row for row in wrong if row in breaks.get(node, ())),
            tuple(sorted(together[node], key=lambda other: -together[node][other])[:MOST_PARTNERS]),
            sum(other[node] != draft[node] for other in ensemble) / len(ensemble) if len(ensemble) > 1 else None,
            study.first_model[node] == draft[node],
            tuple(undone[node].broken) if node in undone else (),
        )
        for node in nodes
    ]
    return sorted(changes, key=lambda change: (not change.needed_for, -round(change.points or 0, 9)))


class _Undoing:
    """Scores the model with the draft's rules at some nodes, while there is time."""

    def __init__(self, model: Network, study: AnyStudy, stage: Stage) -> None:
        assert isinstance(study.reference, Network)
        self.model, self.draft, self.study, self.stage = model, study.reference, study, stage
        solved = sum(block.observed is None for block in study.evidence)
        self.work = 300 + 10 * len(study.rows) + 20 * len(model) * (1 + solved * len(study.rows))

    def _undone(self, nodes: Sequence[str]) -> Any:
        return self.study.space.flatten(Network({**self.model, **{node: self.draft[node] for node in nodes}}))

    @if_stopped(None)
    def score(self, nodes: Sequence[str]) -> Score | None:
        self.stage.spent += self.work
        return None if self.stage.stop else score_evidence(self._undone(nodes), self.study)

    def points(self, sets: Sequence[Sequence[str]]) -> Iterator[float]:
        """For the first sets, as far as the budget goes."""
        most = 0 if self.stage.stop else math.ceil(max(0, self.stage.affordable(per_second=2e6)) / self.work)
        with suppress(Stopped):
            yield from points_of(list(map(self._undone, sets[: min(most, MOST_PAIRS)])), self.study)
