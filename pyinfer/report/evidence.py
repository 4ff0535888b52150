"""The tables of a result, and the progress of its search."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pyinfer.model.findings import Conflict, RowScore, Score
from pyinfer.model.results import Result
from pyinfer.report import charts
from pyinfer.report.kinds import presentation, shown_rows
from pyinfer.report.render import Cell, Figure, Sheet, SheetRow, counted, rows_link
from pyinfer.report.standing import has_ceiling, optimal

MOST_ROWS = 20_000
VIEWS = (
    ("missed", "Not met"),
    ("newly-wrong", "Newly wrong"),
    ("newly-right", "Newly right"),
    ("further", "Wrong before, further off now"),
    ("limited", "Lost points to a row above"),
    ("conflict", "In a contradiction"),
)


def experiments(after: Score, before: Score | None = None, conflicts: Sequence[Conflict] = ()) -> Sheet:
    """Columns and views that would be empty are left out."""
    disputed = {name for conflict in conflicts for name in conflict.rows}
    kinds, shown = after.kinds, shown_rows(after)
    pairs = list(zip(shown, shown_rows(before) if before else shown))
    caption = ""
    if len(pairs) > MOST_ROWS:
        caption = f"Shown: the {MOST_ROWS:,} worst of {len(pairs):,} rows; experiments.tsv has all. "
        pairs = sorted(pairs, key=lambda pair: (pair[0].id not in disputed, pair[0].met, pair[0].agreement))[:MOST_ROWS]
    tags = [_tags(row, old, disputed) for row, old in pairs]
    columns: dict[str, list[Any]] = {
        "ID": [row.id for row, _ in pairs],
        "Evidence": [_label(row.kind) for row, _ in pairs] if len(kinds) > 1 else [],
        "Condition": [row.condition for row, _ in pairs],
        "Node": [row.node for row, _ in pairs],
        "Observed": [row.observed for row, _ in pairs],
        "Predicted before": [old.predicted for _, old in pairs] if before else [],
        "Predicted after" if before else "Predicted": [row.predicted for row, _ in pairs],
        "Met before": [_met(old) for _, old in pairs] if before else [],
        "Met": [_met(row) for row, _ in pairs],
        "Weight": ["must" if row.must else row.weight for row, _ in pairs]
        if any(row.weight != 1 for row, _ in pairs)
        else [],
        "Points before": [old.score for _, old in pairs] if before else [],
        "Points": [row.score for row, _ in pairs],
        "Limited by": [_limits(row) for row, _ in pairs],
        "Note": [row.note for row, _ in pairs],
    }
    if not all(presentation(kind).additive for kind in kinds):
        del columns["Points before"], columns["Points"]
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    for kind in kinds:
        if text := presentation(kind).caption:
            caption += f"{_label(kind).capitalize()}: {text} " if len(kinds) > 1 else f"{text} "
    if before:
        caption += "Newly wrong rows were met by the draft and are not now, whatever their points. "
    if "Limited by" in columns:
        caption += "A row loses points if one above it (same node, part of its condition) is not met: see Limited by."
    rows = [SheetRow(cells, found, row.node) for cells, found, (row, _) in zip(zip(*columns.values()), tags, pairs)]
    counts = Counter(tag for found in tags for tag in found)
    views = [(tag, f"{label} ({counts[tag]:,})") for tag, label in VIEWS if counts[tag]]
    return Sheet("experiments", "", caption.strip(), list(columns), rows, views)


def _label(kind: str) -> str:
    return kind.replace("_", " ")


def _met(row: RowScore) -> str:
    return "✓\xa0yes" if row.met else "◐\xa0partly" if row.agreement else "✗\xa0no"


def _limits(row: RowScore) -> Cell:
    return rows_link(", ".join(row.limited_by), (row.id, *row.limited_by)) if row.limited_by else ""


def _tags(row: RowScore, old: RowScore, disputed: set[str]) -> list[str]:
    """By the row's own agreement, since its points also move with the rows above it."""
    further = not old.met and row.agreement < old.agreement - 1e-12
    holds = (not row.met, old.met > row.met, row.met > old.met, further, bool(row.limited_by), row.id in disputed)
    return [tag for (tag, _), applies in zip(VIEWS, holds, strict=True) if applies]


def progress(result: Result) -> Figure | None:
    if not result.history or result.score is None or result.max_score > charts.LARGEST:
        return None
    # Each stage of a search starts its own record, and the final score is the scorer's.
    times, scores = zip(*result.history)
    points = [*zip(times, accumulate((min(score, result.score) for score in scores), max))]
    points.append((max(result.seconds, times[-1]), result.score))
    if result.before and result.before.score <= points[0][1] + 1e-9:
        points.insert(0, (0.0, result.before.score))
    if points[0][1] >= result.score - 1e-9:  # nothing climbed
        return None
    levels = {"ceiling": result.ceiling or 0.0} if has_ceiling(result) else {"full marks": result.max_score}
    levels |= {"draft": result.before.score} if result.before else {}
    caption = f"{counted(result.evaluations, 'candidate')} scored."
    caption += " If the curve climbs to its end, raise the effort." * (not optimal(result))
    return Figure("progress", "Progress of the search", caption, charts.steps(points, levels, "seconds", "score"))
