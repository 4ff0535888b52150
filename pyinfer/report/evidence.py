"""Tables and figures of how a model meets the evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from pyinfer.model.results import Conflict, Result, RowScore, Score
from pyinfer.report import charts
from pyinfer.report.charts import Panel
from pyinfer.report.render import Figure, Row, Table, counted
from pyinfer.runtime.errors import listing

MOST_ROWS, MOST_BARS = 20_000, 15
MOST_CONDITIONS, MOST_ATTRACTORS, MOST_CELLS = 12, 3, 2000  # of the pictures of states
LARGEST = 1e15  # score that an axis can show
STEADY_STATE = "(steady state)"  # in place of a row's node
VIEWS = (
    ("missed", "Not met"),
    ("limited", "Lost points to a row above"),
    ("gained", "Better than the draft"),
    ("lost", "Worse than the draft"),
    ("conflict", "In a contradiction"),
)


def experiments(after: Score, before: Score | None = None, conflicts: Sequence[Conflict] = ()) -> Table:
    """Columns and views that would be empty are left out."""
    disputed = {name for conflict in conflicts for name in conflict.rows}
    pairs = list(zip(after.rows, before.rows if before else after.rows))
    caption = ""
    if len(pairs) > MOST_ROWS and "attractors" not in after.metrics:
        caption = f"Shown: the {MOST_ROWS:,} worst of {len(pairs):,} rows; experiments.tsv has all. "
        pairs = sorted(pairs, key=lambda pair: (pair[0].id not in disputed, pair[0].agreement))[:MOST_ROWS]
    tags = [_tags(row, old, disputed) for row, old in pairs]
    columns: dict[str, list[Any]] = {
        "ID": [row.id for row, _ in pairs],
        "Condition": [row.condition for row, _ in pairs],
        "Node": [row.node for row, _ in pairs],
        "Observed": [row.observed for row, _ in pairs],
        "Predicted before": [old.predicted for _, old in pairs] if before else [],
        "Predicted after" if before else "Predicted": [row.predicted for row, _ in pairs],
        "Met": [_met(row) for row, _ in pairs],
        "Weight": [row.weight for row, _ in pairs] if any(row.weight != 1 for row, _ in pairs) else [],
        "Points before": [old.score for _, old in pairs] if before else [],
        "Points": [row.score for row, _ in pairs],
        "Limited by": [", ".join(row.limited_by) for row, _ in pairs],
        "Note": [row.note for row, _ in pairs],
    }
    if "attractors" in after.metrics:  # strings of bits say little, and the figures show them
        columns["Observed"] = _attractors(after, "target")
        columns["Predicted before"] = _attractors(before, "reached") if before else []
        columns["Predicted after" if before else "Predicted"] = _attractors(after, "reached")
    if "qwk" in after.metrics:  # kappa is no sum over rows
        del columns["Points before"], columns["Points"]
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    if not after.metrics.keys() & {"qwk", "similarity"} and any(row.node != STEADY_STATE for row, _ in pairs):
        caption += "A prediction runs from 0 (OFF) to 1 (ON); between, the node oscillates or has several outcomes. "
    if "Limited by" in columns:
        caption += "A row loses points if one above it (same node, part of its condition) is not met: see Limited by."
    rows = [Row(cells, found, row.node) for cells, found, (row, _) in zip(zip(*columns.values()), tags, pairs)]
    counts = Counter(tag for found in tags for tag in found)
    views = [(tag, f"{label} ({counts[tag]:,})") for tag, label in VIEWS if counts[tag]]
    return Table("experiments", "", caption.strip(), list(columns), rows, views)


def _met(row: RowScore) -> str:
    return "✓\xa0yes" if row.agreement == 1 else "◐\xa0partly" if row.agreement else "✗\xa0no"


def _attractors(score: Score, side: str) -> list[str]:
    def summary(trial: Mapping[str, Any]) -> str:
        kinds = Counter("fixed point" if found["period"] == 1 else "cycle" for found in trial[side])
        more = side == "reached" and trial["reached_total"] - len(trial[side])
        return ", ".join(counted(count, kind) for kind, count in kinds.items()) + (
            f" and {more:,} more" if more else ""
        )

    return list(map(summary, score.metrics["attractors"]))


def _tags(row: RowScore, old: RowScore, disputed: set[str]) -> list[str]:
    shift = row.score - old.score
    holds = (
        row.agreement < 1,
        bool(row.limited_by),
        shift > 1e-12 * row.weight,
        shift < -1e-12 * row.weight,
        row.id in disputed,
    )
    return [tag for (tag, _), applies in zip(VIEWS, holds) if applies]


def changed_rules(result: Result) -> Table | None:
    if not (result.changes and result.changes.rules):
        return None
    rows = [Row((node, old, new)) for node, (old, new) in result.changes.rules.items()]
    caption = "" if result.after and "qwk" in result.after.metrics else "Read & as and, | as or, and ! as not."
    return Table("rules", "Changed rules", caption, ("Node", "Rule before", "Rule after"), rows)


def progress(result: Result) -> Figure | None:
    if not result.history or result.score is None or result.max_score > LARGEST:
        return None
    # Each stage of a search starts its own record, and the final score is the scorer's.
    times, scores = zip(*result.history)
    points = [*zip(times, accumulate((min(score, result.score) for score in scores), max))]
    points.append((max(result.seconds, times[-1]), result.score))
    if result.before and result.before.score <= points[0][1] + 1e-9:
        points.insert(0, (0.0, result.before.score))
    if points[0][1] >= result.score - 1e-9:  # nothing climbed
        return None
    levels = {"ceiling": result.max_score if result.ceiling is None else result.ceiling}
    levels |= {"draft": result.before.score} if result.before else {}
    caption = f"{counted(result.evaluations, 'candidate')} scored. If the curve climbs to its end, raise the effort."
    return Figure("progress", "Progress of the search", caption, charts.steps(points, levels, "seconds", "score"))


def fit_figures(score: Score) -> Iterator[Figure]:
    """Those that the kind of evidence calls for."""
    metrics = score.metrics
    if "confusion" in metrics:
        levels, counts = list(map(str, metrics["confusion"]["levels"])), metrics["confusion"]["counts"]
        panels = [Panel("predicted level", levels, counts)]
        svg = charts.heat_map(levels, panels, most=max(map(max, counts)), numbers=True, axis="observed level")
        yield Figure("confusion", "Confusion matrix", "Rows of evidence; those on the diagonal are met.", svg)
    if "node_errors" in metrics:
        errors = {node: error["mae"] for node, error in metrics["node_errors"].items()}
        yield from _worst(errors, "Error per node", "mean absolute error, in levels")
    elif "attractors" in metrics:
        yield from _reached_states(metrics)
    else:
        lost: dict[str, float] = {}
        for row in score.rows:
            if row.node != STEADY_STATE:
                lost[row.node] = lost.get(row.node, 0) + row.weight - row.score
        if score.max_score <= LARGEST:
            yield from _worst(lost, "Points lost per node", "points lost")
        yield from _steady_states([row for row in score.rows if row.node == STEADY_STATE])


def _worst(errors: Mapping[str, float], title: str, unit: str) -> Iterator[Figure]:
    if wrong := sorted((node for node in errors if errors[node] > 1e-9), key=errors.__getitem__, reverse=True):
        caption = f"{len(wrong):,} of {counted(len(errors), 'observed node')} fall short"
        caption += f"; the worst {MOST_BARS} are shown." if len(wrong) > MOST_BARS else "."
        yield Figure("node-errors", title, caption, charts.bars({n: errors[n] for n in wrong[:MOST_BARS]}, unit))


def _reached_states(metrics: Mapping[str, Any]) -> Iterator[Figure]:
    trials = sorted(metrics["attractors"], key=lambda trial: trial["target"] == trial["reached"])
    cells = metrics["cells"][: max(1, MOST_CELLS // len(metrics["species"]))]
    for position, trial in enumerate(trials[:MOST_CONDITIONS], 1):
        panels = [
            Panel(f"{side}: {found['count']}", cells, [line[: len(cells)] for line in found["mean"]])
            for side in ("target", "reached")
            for found in trial[side][:MOST_ATTRACTORS]
        ]
        notes = ["A column per cell. " * (len(cells) > 1) + "Numbers count initial states; a cycle shows as its mean."]
        if max(len(trial["target"]), trial["reached_total"]) > MOST_ATTRACTORS:
            notes.append(f"Only the {MOST_ATTRACTORS} commonest attractors a side are drawn.")
        if len(cells) < len(metrics["cells"]):
            notes.append(f"Only the first {len(cells)} cells are drawn.")
        if position == MOST_CONDITIONS < len(trials):
            notes.append(f"Not drawn: {listing(other['condition'] for other in trials[position:])}.")
        title = f"Target against reached: {trial['condition']}"
        yield Figure(f"states-{position}", title, " ".join(notes), charts.heat_map(metrics["species"], panels, most=1))


def _steady_states(rows: Sequence[RowScore]) -> Iterator[Figure]:
    shown = sorted(rows, key=lambda row: row.agreement)[:MOST_CONDITIONS]
    sides = {"observed": [_values(r.observed) for r in shown], "fixed point": [_values(r.predicted) for r in shown]}
    if nodes := list(dict.fromkeys(node for state in sides["observed"] for node in state)):
        wrong = {n for seen, got in zip(*sides.values()) for n in seen if got.get(n) != seen[n]}
        drawn = sorted(nodes, key=lambda node: node not in wrong)[:60]
        ids = [row.id for row in shown]
        panels = [Panel(side, ids, [[s.get(node) for s in states] for node in drawn]) for side, states in sides.items()]
        caption = (
            "Each steady state beside the model's nearest fixed point; nodes that differ come first. Grey is unknown."
        )
        if len(drawn) < len(nodes) or len(shown) < len(rows):
            caption += f" Shown: {len(drawn)} of {len(nodes):,} nodes, {len(shown)} of {len(rows):,} states."
        yield Figure("steady-states", "Steady states", caption, charts.heat_map(drawn, panels, most=1))


def _values(state: float | str) -> dict[str, float]:
    """
    >>> _values("A=0, B=1"), _values("none")
    ({'A': 0.0, 'B': 1.0}, {})
    """
    return {part[:-2]: float(part[-1]) for part in str(state).split(", ") if part.endswith(("=0", "=1"))}
