"""A conflict as a sentence."""

from collections.abc import Sequence

from pyinfer.asp.core.waivers import givens
from pyinfer.model.evidence import describe
from pyinfer.model.findings import Conflict
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.errors import listing

TOLD_ROWS, TOLD_VALUES = 8, 10  # a larger conflict is told by its IDs alone; of one state


def in_words(
    study: BooleanStudy, rows: Sequence[str], mechanisms: list[str] | None, minimal: bool, constrained: bool
) -> Conflict:
    """Mechanisms are None if it is not known which are to blame."""
    part = study.only(rows)
    told: dict[str, str] = {}
    seen: dict[str, list[str]] = {}
    values = []
    for block, row in ((own, row) for own in part.evidence for row in own.rows):
        if (origin := block.origin(row)) is None:
            told[row.id] = f"{row.id} ({row})"
            continue
        state, node, value = origin
        values.append(origin)
        seen.setdefault(state, []).append(f"{node}={value:g}")
        clamps = f" under {describe(block.condition(row))}" * bool(block.condition(row))
        told[state] = f"{state} (a steady state with {listing(seen[state], TOLD_VALUES)}{clamps})"
    *others, last = [*told.values()] or [""]
    if len(told) > TOLD_ROWS:
        text = f"Rows {listing(told, most=30)} cannot all hold"
    elif others:
        text = f"Rows {', '.join(others)} and {last} cannot {'both' if len(told) == 2 else 'all'} hold"
    else:
        text = f"Row {last} cannot hold" if told else "No model is allowed"
    text += "".join(f" as {block.exclusive}" for block in part.evidence if block.exclusive)
    assumed = [*(["the mechanisms hold"] if mechanisms is None else mechanisms), *givens(part)]
    assumed += ["your constraints apply"] * constrained
    text += f", given the graph and that {'; '.join(assumed)}." if assumed else " with any rules that the study allows."
    text += "" if minimal else " (Not proved minimal.)"
    return Conflict(tuple(part.rows), tuple(mechanisms or ()), text, minimal, tuple(values))
