"""The table of a model's rules."""

from collections.abc import Sequence

from pyinfer.model.findings import Model
from pyinfer.model.network import Network
from pyinfer.model.results import Result
from pyinfer.report.network import species_of, unused_edges
from pyinfer.report.render import Cell, Sheet, SheetRow, node_link

MOST_RULES = 20_000


def rule_sheet(model: Model, result: Result) -> Sheet:
    """Changed rules come first. The panel of a chosen node reads its rules from here."""
    species, rewritten = species_of(result), result.changes.rules if result.changes else {}
    unused: dict[str, list[str]] = {}
    for edge in unused_edges(result):
        unused.setdefault(edge.target, []).append(str(edge))
    formulas = model.formulas()
    nodes = sorted(formulas, key=lambda node: node not in rewritten)[:MOST_RULES]
    drawn = [species.get(node, node) for node in nodes]
    columns: dict[str, Sequence[Cell]] = {"Node": list(map(node_link, drawn, nodes))}
    if rewritten:
        columns["Rule before"] = [rewritten[node][0] if node in rewritten else "" for node in nodes]
    columns["Rule"] = [formulas[node] for node in nodes]
    if unused:
        columns["Unused edges"] = [", ".join(unused.get(name, ())) for name in drawn]
    rows = [
        SheetRow(cells, ("rewritten",) * (node in rewritten), name)
        for cells, node, name in zip(zip(*columns.values()), nodes, drawn)
    ]
    caption = "Read & as and, | as or, and ! as not. " * isinstance(model, Network)
    caption += "Changed rules come first. " * bool(rewritten)
    caption += "An unused edge is in the graph, but has no effect in this model. " * bool(unused)
    if len(nodes) < len(formulas):
        caption += f"Shown: {len(nodes):,} of {len(formulas):,} rules; the model's file has all."
    views = [("rewritten", f"Changed ({len(rewritten):,})")] if rewritten else []
    return Sheet("rule-table", "", caption.strip(), list(columns), rows, views)
