"""A model as a picture, with what the search changed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from pyinfer.model.findings import Model
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Result
from pyinfer.report.layout import HEAD, HEIGHT, Position, lay_out
from pyinfer.report.render import BLUE, GREY, INK, LETTER_WIDTH, VERMILLION, Figure, render, shortened

MOST_NODES, MOST_EDGES = 1000, 5000  # layout takes time in the square of the nodes
FONT_SIZE = 13


class EdgeStyle(NamedTuple):
    label: str
    colour: str
    width: float
    dashes: str = "none"


# In the order of drawing. Width and dashes repeat what the colour says.
STYLES = {
    "kept": EdgeStyle("edge", GREY, 1),
    "changed": EdgeStyle("kept, in a changed rule", INK, 1.3),
    "removed": EdgeStyle("removed", VERMILLION, 2, "6 4"),
    "added": EdgeStyle("added", BLUE, 3),
}


class Node(NamedTuple):
    name: str
    rules: list[tuple[str, str | None, str]]  # per cell: the node there, its old formula if it changed, and the new one
    changed: bool
    missed: int  # rows that observe it and are not met


class Drawing(NamedTuple):
    figure: Figure
    nodes: list[Node]


def draw(model: Model, result: Result | None = None) -> Drawing:
    """In a tissue a species is drawn once, whatever the number of cells."""
    score = result.after if result else None
    species = _species(score.metrics) if score and "trajectories" in score.kinds else {}
    rewritten = result.changes.rules if result and result.changes else {}
    edges = _statuses(model, result, species)
    missed = Counter(species.get(row.node, row.node) for row in score.rows if not row.met) if score else {}
    rules: dict[str, list[tuple[str, str | None, str]]] = {}
    for node, formula in model.formulas().items():
        rules.setdefault(species.get(node, node), []).append((node, rewritten.get(node, [None])[0], formula))
    changed = {species.get(node, node) for node in rewritten} | {e.target for e in edges if edges[e] != "kept"}
    edges |= {edge: "changed" for edge, status in edges.items() if status == "kept" and edge.target in changed}
    names = list(dict.fromkeys([*rules, *(name for edge in edges for name in edge[:2])]))
    nodes = [Node(name, rules.get(name, []), name in changed, missed.get(name, 0)) for name in names]
    caption = "Each species is drawn once; an edge may act within a cell or between neighbours." if species else ""
    if len(nodes) > MOST_NODES or len(edges) > MOST_EDGES:
        total = f"{len(nodes):,} nodes and {len(edges):,} edges"
        nodes, edges = _core(nodes, edges)
        caption += f" Of {total}, {len(nodes):,} and {len(edges):,} are drawn, those near changes and misses first."
    return Drawing(Figure("network", "Network", caption.strip(), _picture(nodes, edges)), nodes)


def _species(metrics: Mapping[str, Any]) -> dict[str, str]:
    cells = metrics["cells"]
    return {f"{name}_{cell}": name for name in metrics["species"] for cell in cells} if len(cells) > 1 else {}


def _statuses(model: Model, result: Result | None, species: Mapping[str, str]) -> dict[Edge, str]:
    def merged(edges: Iterable[Edge]) -> list[Edge]:
        return [Edge(species.get(source, source), species.get(target, target), sign) for source, target, sign in edges]

    present, inputs = model.edges(), set(model.inputs if isinstance(model, Network) else ())
    now = merged(present)
    if result and result.changes:
        added = set(result.changes.edges_added)
        old = merged([*(edge for edge in present if edge not in added), *result.changes.edges_removed])
    else:
        added, pruned = (set(result.added), result.pruned) if result else (set(), ())
        old = [*(edge for edge in now if edge not in added), *pruned]
    before, after = set(old), set(now)
    statuses = {e: "added" if e not in before else "kept" if e in after else "removed" for e in (*now, *old)}
    # An input's loop on itself is notation, not biology.
    return {e: status for e, status in statuses.items() if status != "kept" or e.target not in inputs}


def _core(nodes: Sequence[Node], edges: Mapping[Edge, str]) -> tuple[list[Node], dict[Edge, str]]:
    marked = {node.name for node in nodes if node.changed or node.missed}
    near = {edge.source for edge in edges if edge.target in marked}
    kept = sorted(nodes, key=lambda node: (node.name not in marked, node.name not in near))[:MOST_NODES]
    names = {node.name for node in kept}
    inside = sorted((e for e in edges if e.source in names and e.target in names), key=lambda e: edges[e] == "kept")
    return kept, {edge: edges[edge] for edge in inside[:MOST_EDGES]}


def _picture(nodes: Sequence[Node], edges: Mapping[Edge, str]) -> Markup:
    index = {node.name: i for i, node in enumerate(nodes)}
    labels = [shortened(node.name) for node in nodes]
    widths = [round(16 + FONT_SIZE * LETTER_WIDTH * max(2, len(label))) for label in labels]
    ends = [(index[edge.source], index[edge.target]) for edge in edges]
    layout = lay_out(widths, ends)
    lines: dict[str, list[Any]] = {status: [] for status in STYLES}
    for (edge, status), pair, curve in zip(edges.items(), ends, layout.curves):
        path = f"M{_xy(curve[0])}C{' '.join(map(_xy, curve[1:]))}"
        lines[status].append((edge, *pair, path, _head(curve, edge.sign)))
    return render(
        "network.svg",
        width=round(layout.size.real),
        height=round(layout.size.imag),
        groups=[(status, STYLES[status], found) for status, found in lines.items()],
        boxes=[(n, text, w, _xy(centre)) for n, text, w, centre in zip(nodes, labels, widths, layout.centres)],
        box_height=HEIGHT,
        font_size=FONT_SIZE,
    )


def _head(curve: Sequence[Position], sign: int) -> str:
    """An arrow for activation, a bar for inhibition."""
    end = curve[-1]
    way = next((end - point for point in reversed(curve) if point != end), 1j)
    way *= HEAD / abs(way)
    if sign > 0:
        return f"M{_xy(end + 0.45j * way)} {_xy(end + way)} {_xy(end - 0.45j * way)}Z"
    corners = (end + way * offset for offset in (0.3 + 0.75j, 0.5 + 0.75j, 0.5 - 0.75j, 0.3 - 0.75j))
    return f"M{_xy(end)} {_xy(end + 0.4 * way)}M{' '.join(map(_xy, corners))}Z"


def _xy(point: Position) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
