"""What the picture of a model shows: what the search changed, left unused and missed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pyinfer.model.findings import Model
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Result
from pyinfer.report.picture import KeyItem, Node, key_of, picture
from pyinfer.report.render import Figure, counted

MOST_NODES, MOST_EDGES = 1000, 5000  # layout takes time in the square of the nodes
FEW_UNUSED = 60  # more than this are drawn only if they are at most twice the other edges


class Drawing(NamedTuple):
    figure: Figure
    key: list[KeyItem]  # which the page keeps in view while the picture moves


def draw(model: Model, result: Result | None = None) -> Drawing:
    """In a tissue a species is drawn once, whatever the number of cells."""
    species, score = species_of(result), result.after if result else None
    edges = _statuses(model, result, species)
    missed = {species.get(row.node, row.node) for row in score.rows if not row.met} if score else set()
    changed = {species.get(node, node) for node in result.changes.rules} if result and result.changes else set()
    edges |= {edge: "changed" for edge, status in edges.items() if status == "kept" and edge.target in changed}
    notes = []
    if (unused := Counter(edges.values())["unused"]) > max(FEW_UNUSED, 2 * (len(edges) - unused)):
        edges = {edge: status for edge, status in edges.items() if status != "unused"}
        notes.append(f"The graph's {unused:,} unused edges would hide the model; the table of rules lists them.")
    nodes = [Node(name, name in changed, name in missed) for name in _names(model, edges, species)]
    return _drawing("network", nodes, edges, [*notes, *_about_tissue(species)])


def draw_alone(model: Model, result: Result) -> Figure:
    """The model as it ended, with no trace of the draft, the graph or the evidence."""
    species = species_of(result)
    edges = _statuses(model, None, species)
    nodes = [Node(name) for name in _names(model, edges, species)]
    return _drawing("model", nodes, edges, _about_tissue(species)).figure


def species_of(result: Result | None) -> dict[str, str]:
    """For each node of a tissue."""
    if not (result and result.after and "trajectories" in result.after.kinds):
        return {}
    cells, names = result.after.metrics["cells"], result.after.metrics["species"]
    return {f"{name}_{cell}": name for name in names for cell in cells} if len(cells) > 1 else {}


def unused_edges(result: Result) -> list[Edge]:
    """Those of the graph that neither the model nor the draft has."""
    species = species_of(result)
    edges = _statuses(result.model, result, species) if result.model else {}
    return [edge for edge, status in edges.items() if status == "unused"]


def _about_tissue(species: Mapping[str, str]) -> list[str]:
    return ["Each species is drawn once; an edge may act within a cell or between neighbours."] * bool(species)


def _names(model: Model, edges: Iterable[Edge], species: Mapping[str, str]) -> Iterable[str]:
    return dict.fromkeys([*(species.get(node, node) for node in model.nodes), *(n for edge in edges for n in edge[:2])])


def _merged(edges: Iterable[Edge], species: Mapping[str, str]) -> list[Edge]:
    return [Edge(species.get(a, a), species.get(b, b), sign) for a, b, sign in edges]


def _statuses(model: Model, result: Result | None, species: Mapping[str, str]) -> dict[Edge, str]:
    present, inputs = model.edges(), set(model.inputs if isinstance(model, Network) else ())
    now = _merged(present, species)
    if result and result.changes:
        added = set(result.changes.edges_added)
        old = _merged([*(edge for edge in present if edge not in added), *result.changes.edges_removed], species)
    else:
        added = set(result.added if result else ())
        old = [edge for edge in now if edge not in added]
    before, after = set(old), set(now)
    statuses = {e: "added" if e not in before else "kept" if e in after else "removed" for e in (*now, *old)}
    for edge in _merged(result.pruned if result else (), species):
        statuses.setdefault(edge, "unused")
    # An input's loop on itself is notation, not biology.
    return {e: status for e, status in statuses.items() if status != "kept" or e.target not in inputs}


def _drawing(name: str, nodes: list[Node], edges: Mapping[Edge, str], notes: list[str]) -> Drawing:
    if len(nodes) > MOST_NODES or len(edges) > MOST_EDGES:
        total = f"{counted(len(nodes), 'node')} and {counted(len(edges), 'edge')}"
        first = ", those near changes and misses first" * any(node.changed or node.missed for node in nodes)
        nodes, edges = _core(nodes, edges)
        notes = [*notes, f"Of {total}, {len(nodes):,} and {len(edges):,} are drawn{first}."]
    key = key_of(nodes, edges)
    return Drawing(Figure(name, name.capitalize(), " ".join(notes), picture(nodes, edges, key, notes)), key)


def _core(nodes: list[Node], edges: Mapping[Edge, str]) -> tuple[list[Node], dict[Edge, str]]:
    """Changes, misses and their regulators; then the nodes with most edges."""
    marked = {node.name for node in nodes if node.changed or node.missed}
    marked |= {edge.target for edge, status in edges.items() if status == "added"}
    near = {edge.source for edge in edges if edge.target in marked}
    degree = Counter(name for edge, status in edges.items() if status != "unused" for name in edge[:2])
    kept = sorted(nodes, key=lambda n: (n.name not in marked, n.name not in near, -degree[n.name]))[:MOST_NODES]
    names = {node.name for node in kept}
    inside = [edge for edge in edges if edge.source in names and edge.target in names]
    inside.sort(key=lambda edge: (edges[edge] == "unused", edges[edge] == "kept"))
    return kept, {edge: edges[edge] for edge in inside[:MOST_EDGES]}
