"""Builds a signed prior graph from an interaction database or from pathway files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise, permutations, product
from os import PathLike
from pathlib import Path

import networkx as nx

from pyinfer.formats.models.bma import format_bma
from pyinfer.formats.models.databases import ROLES, Gene, read_genes, read_interactions
from pyinfer.formats.models.graphs import format_sif
from pyinfer.formats.models.kgml import Pathways, read_kgml
from pyinfer.formats.table import source_name
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.options import Source, several
from pyinfer.runtime.errors import InputError, LimitError, did_you_mean, listing, notice
from pyinfer.runtime.files import refuse_overwrite, write_text

MOST_GENES, MOST_HINTS = 2000, 10
SAME_ROLE_EDGES = 2  # at most, from one mutant or phenotype to another
PATHWAYS, OUTPUTS = (".xml", ".kgml"), (".sif", ".json")
Pair = tuple[str, str]


@dataclass(frozen=True)
class Graph(Prior):
    """A signed graph, which `infer` takes as its network."""

    missing: tuple[str, ...] = ()  # genes of the list that no edge of the graph touches


def graph(
    sources: Source | Sequence[Source],
    genes: Source | list[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    levels: int | None = None,
    max_length: int | None = None,
    min_references: int = 1,
    force: bool = False,
) -> Graph:
    """Merge KGML files and interaction tables and, given `genes`, keep only the cheapest paths between them.

    An edge costs 1 over its number of references. `out` ends in .sif or, with `levels`, .json.
    """
    path = None if out is None else Path(out)
    _check(path, levels, max_length, force)
    sources = several(sources)
    pathways = read_kgml([path for path in map(Path, map(source_name, sources)) if path.suffix.lower() in PATHWAYS])
    support = {edge: count for edge, count in _merged(sources, pathways).items() if count >= min_references}
    if not support:
        raise InputError(f"no signed interaction has {min_references} or more references", source_name(sources[0]))
    edges = list(support)
    missing: list[str] = []
    if genes is not None:
        edges, missing = _connecting(read_genes(genes), support, pathways, max_length)
    elif max_length is not None:
        raise InputError("--max-length limits the paths between genes; name them with --genes")
    nodes = tuple(dict.fromkeys(node for edge in edges for node in edge[:2]))
    found = Graph(nodes, tuple(edges), source="<graph>", missing=tuple(missing))
    if path is not None and levels is not None:
        write_text(path, format_bma(MultilevelNetwork.from_graph(nodes, edges, levels)))
    elif path is not None:
        write_text(path, format_sif(found))
    return found


def _check(path: Path | None, levels: int | None, max_length: int | None, force: bool) -> None:
    if max_length is not None and max_length < 1:
        raise InputError(f"--max-length must be at least 1, got {max_length}")
    if path is not None:
        if path.suffix.lower() not in OUTPUTS:
            raise InputError(f"cannot tell the format from its name; end it in {', '.join(OUTPUTS)}", str(path))
        if (path.suffix.lower() == ".json") != (levels is not None):
            raise InputError("only a .json file holds ranges, and it needs them: use both it and --levels N", str(path))
        refuse_overwrite(path, force)


def _merged(sources: Sequence[Source], pathways: Pathways) -> dict[Edge, int]:
    """The references of each edge; a pathway file counts as one. Of two opposite signs the better supported stays."""
    support: dict[Edge, int] = {}
    for source in sources:
        drawn = pathways.edges.get(Path(source_name(source)))
        found = read_interactions(source) if drawn is None else dict.fromkeys(drawn, 1)
        for edge, count in found.items():
            support[edge] = support.get(edge, 0) + count
    outvoted = {edge for edge, count in support.items() if support.get(edge._replace(sign=-edge.sign), 0) > count}
    if outvoted:
        notice(f"the opposite sign has more references, so these are left out: {listing(sorted(outvoted))}")
    return {edge: count for edge, count in sorted(support.items()) if edge not in outvoted}


def _connecting(
    genes: list[Gene], support: Mapping[Edge, int], pathways: Pathways, max_length: int | None
) -> tuple[list[Edge], list[str]]:
    if len(genes) < 2:
        raise InputError(f"--genes must list at least two genes to join, one a line; found {len(genes)}")
    if len(genes) > MOST_GENES:
        raise LimitError(f"lists {len(genes):,} genes; the limit is {MOST_GENES:,}", genes[0].where.source)
    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_weighted_edges_from((source, target, 1 / count) for (source, target, _), count in support.items())
    known = list(_recognised(genes, network, pathways))
    ends: dict[str, dict[str, int | None]] = {}
    for (source, target), most in _pairs(known):
        limit = min(filter(None, (most, max_length)), default=None)
        ends.setdefault(source, {})[target] = limit
    used = {pair for source, targets in ends.items() for pair in _paths(network, source, targets)}
    if not used:
        raise InputError("no path joins two of these genes; check their names and flags, or raise --max-length")
    joined = {node for pair in used for node in pair}
    for gene in known:
        if gene.symbol not in joined:
            notice(f"{gene.where}: no path joins {gene.symbol!r} to the other genes; it is left out")
    bearers: dict[str, dict[str, None]] = {}
    for gene in known:
        bearers.setdefault(gene.symbol, {})[gene.node] = None
    name = {symbol: "_".join(nodes) for symbol, nodes in bearers.items()}
    if merged := [name[symbol] for symbol, nodes in bearers.items() if len(nodes) > 1]:
        notice(f"genes that are one node of the graph are called {listing(merged)}")
    edges = (Edge(name.get(a, a), name.get(b, b), sign) for a, b, sign in support if (a, b) in used)
    placed = {gene.node for gene in known if gene.symbol in joined}
    return list(dict.fromkeys(edges)), list(dict.fromkeys(gene.node for gene in genes if gene.node not in placed))


def _recognised(genes: list[Gene], network: "nx.DiGraph[str]", pathways: Pathways) -> Iterator[Gene]:
    """The genes that have interactions, spelt as these spell them."""
    folded: dict[str, list[str]] = {}
    for node in network:
        folded.setdefault(node.casefold(), []).append(node)
    hints = iter(range(MOST_HINTS))
    families = {name: box.genes for name, box in pathways.boxes.items() if len(box.genes) > 1 and name in network}
    for gene in genes:
        spellings = [gene.symbol] if gene.symbol in network else folded.get(gene.symbol.casefold(), [])
        if len(spellings) == 1:
            yield gene._replace(symbol=spellings[0])
        elif boxes := [name for name in pathways.holding(gene.symbol) if name in network]:
            notice(f"{gene.where}: {gene.symbol!r} is in the box that is drawn as {listing(boxes)}")
            yield from (gene._replace(symbol=name) for name in boxes)
        else:
            helped = next(hints, None) is not None
            hint = did_you_mean(gene.symbol, network) if helped else ""
            # KGML names only the first gene of a box, and those of one family are mostly spelt alike.
            if helped and (likely := get_close_matches(gene.symbol.upper(), families, 3, 0.5)):
                such = "; ".join(f"{name} stands for {listing(families[name])}" for name in likely)
                problem = f"labels no box, but may be in one: {such}. Until you list that label or its id"
                notice(f"{gene.where}: {gene.symbol!r} {problem}, it is left out")
            else:
                unseen = ", unless it is in a box that shows another gene" * bool(families)
                notice(f"{gene.where}: {gene.symbol!r} has no signed interaction{hint}{unseen}; it is left out")


def _pairs(genes: list[Gene]) -> Iterator[tuple[Pair, int | None]]:
    """The genes to join, and the most edges between them. A later limit replaces an earlier one."""
    if not any(gene.roles for gene in genes):
        yield from ((pair, None) for pair in permutations((gene.symbol for gene in genes), 2))
        return
    mutants, keys, phenotypes = ([gene.symbol for gene in genes if role in gene.roles] for role in ROLES)
    yield from ((pair, SAME_ROLE_EDGES) for group in (mutants, phenotypes) for pair in permutations(group, 2))
    steps = [(mutants, keys), (keys, phenotypes)] if keys else [(mutants, phenotypes)]
    yield from ((pair, None) for starts, ends in steps for pair in product(starts, ends))


def _paths(network: "nx.DiGraph[str]", source: str, targets: Mapping[str, int | None]) -> Iterator[Pair]:
    """The edges of a cheapest path to each target or, if that is too long, of the cheapest with the fewest edges."""
    cheapest = nx.single_source_dijkstra_path(network, source)
    toll = len(network)  # no path costs as much, so an edge fewer always wins
    fewest = None
    for target, most in targets.items():
        path = cheapest.get(target, [])
        if most is not None and len(path) > most + 1:
            reach = (toll + 1) * max(filter(None, targets.values()))
            fewest = fewest or nx.single_source_dijkstra_path(
                network, source, reach, lambda a, b, e: toll + e["weight"]
            )
            path = fewest.get(target, [])
        yield from pairwise(path if most is None or len(path) <= most + 1 else [])
