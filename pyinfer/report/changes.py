"""What each change of the draft earns, and the curve of scores by number of changes."""

from collections.abc import Sequence

from pyinfer.model.results import Change, Point, Result, share_of_gain, useful_points
from pyinfer.report import charts
from pyinfer.report.network import species_of
from pyinfer.report.render import Cell, Figure, Section, Sheet, SheetRow, counted, node_link, number, rows_link

TERMS = {
    "Points": "What the model loses if this change alone is undone. Changes that need each other share their points, "
    "so the column does not add up to the gain. A must is needed for a hard row.",
    "Rows that need it": "The rows that are no longer met if it is undone.",
    "Works with": "Changes without which this one earns much less.",
    "Rows it made wrong": "Rows that the draft met, and that this change is to blame for.",
    "Support": "The share of the run's other good models that change this rule too.",
}


def section(result: Result) -> Section | None:
    ranked, curve = result.changes.ranked if result.changes else (), result.tradeoff
    tables = [_ranked(ranked, result)] if ranked else []
    if not tables and len(curve) < 2:
        return None
    terms = [(term, meaning) for term, meaning in TERMS.items() if tables and term in tables[0].columns]
    if len(curve) < 2 or result.max_score > charts.LARGEST:
        return Section("changes", "Changes", tables=tables, terms=terms)
    return Section("changes", "Changes", [_shares(curve)], [_figure(curve, result)], [*tables, _points(curve)], terms)


def _shares(curve: Sequence[Point]) -> str:
    first, *middle, last = useful_points(curve)
    gain = last.score - first.score
    shares = [f"{point.changes} give{'s' * (point.changes == 1)} {share_of_gain(curve, point):.0%}" for point in middle]
    text = f"Changing {counted(last.changes, 'rule')} gains {number(gain)} points" if gain else "No change gains points"
    return f"{text}. Of that, {', '.join(shares)}." if shares else f"{text}."


def _figure(curve: Sequence[Point], result: Result) -> Figure:
    own = len(result.changes.ranked) if result.changes else 0
    svg = charts.curve([point[:2] for point in curve], (own, result.score or 0.0), "changed rules", "score")
    caption = "The best score found with at most so many rules of the draft changed. "
    caption += "The large dot is the model on this page; pyinfer report --max-changes K shows another."
    return Figure("tradeoff", "Score by number of changes", caption, svg)


def _ranked(changes: Sequence[Change], result: Result) -> Sheet:
    species = species_of(result)

    def link(node: str) -> Cell:
        return node_link(species.get(node, node), node)

    def rows(ids: Sequence[str]) -> Cell:
        return rows_link(", ".join(ids) if len(ids) < 4 else counted(len(ids), "row"), ids) if ids else ""

    columns: dict[str, list[Cell]] = {
        "Node": [link(change.node) for change in changes],
        "Points": ["must" if c.needed_for else "not weighed" if c.points is None else c.points for c in changes],
        "Change": [c.words + "; the draft's rule breaks a mechanism" * (not c.optional) for c in changes],
        "Rows that need it": [rows(change.rows) for change in changes],
        "Rows it made wrong": [rows(change.breaks) for change in changes],
        "Works with": [[node_link(species.get(node, node), node) for node in c.works_with] or "" for c in changes],
        "Support": ["" if change.support is None else change.support for change in changes],
        "Rule": [change.new for change in changes],
    }
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    lines = [SheetRow(cells, node=species.get(c.node, c.node)) for cells, c in zip(zip(*columns.values()), changes)]
    return Sheet("change-table", "Each change, the most valuable first", "", list(columns), lines)


def _points(curve: Sequence[Point]) -> Sheet:
    rows = [SheetRow([p.changes, p.score, p.rows_met, "proved" if p.proved else "not proved"]) for p in curve]
    caption = "The folder tradeoff has each of these models."
    return Sheet("curve-table", "The curve", caption, ["Changed rules", "Score", "Rows met", "Best possible"], rows)
