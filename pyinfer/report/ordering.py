"""The layer of each node and the order in each layer, from graphlay. It sees only numbers, never a user's names."""

from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

import graphlay

from pyinfer.report.geometry import HEIGHT, Link

FEW_EDGES = 80  # so few take only milliseconds with a longer search for crossings to undo


class Ordering(NamedTuple):
    """A stop is a node, or the place where an edge passes a layer; those are numbered after the nodes."""

    layers: list[list[int]]  # the stops, from the top and from the left
    paths: dict[int, list[int]]  # for the number of each edge that is no loop, its stops from the top


def order(widths: Sequence[float], edges: Sequence[Link]) -> Ordering:
    links = _downwards(len(widths), edges)
    drawn = graphlay.layout(
        {
            "nodes": [{"size": {"width": width, "height": HEIGHT}} for width in widths],
            "edges": [{"source": tail, "target": head} for tail, head in links.values()],
        },
        options={
            "direction": "topbottom",
            "effort": "balanced" if len(links) <= FEW_EDGES else "fast",
            # Only the order is kept, so the quickest placement will do.
            "coords": {"placement": "brandes_koepf", "branch_bands": False},
            "tuning": {"routing": {"port_relax_rounds": 0, "overlap_repair_rounds": 0}},
        },
    )
    # Layers go by height and not by rank, which the nodes without edges lack: those come in rows below the rest.
    ys = [node["center"]["y"] for node in drawn.nodes]
    layers: dict[float, list[tuple[float, int]]] = {y: [] for y in sorted(ys)}
    for stop, node in enumerate(drawn.nodes):
        layers[ys[stop]].append((node["center"]["x"], stop))
    paths, stops = {}, count(len(widths))
    for (number, (top, bottom)), route in zip(links.items(), drawn.edges):
        paths[number] = [top]
        for y in (y for y in layers if ys[top] < y < ys[bottom]):
            # Routes are orthogonal, so they pass a layer upright.
            x = next(a["x"] for a, b in pairwise(route["points"]) if a["y"] < y <= b["y"])
            layers[y].append((x, stop := next(stops)))
            paths[number].append(stop)
        paths[number].append(bottom)
    return Ordering([[stop for _, stop in sorted(layer)] for layer in layers.values()], paths)


def _downwards(nodes: int, edges: Sequence[Link]) -> dict[int, Link]:
    """Turn round the edges that close a cycle on a walk from the inputs, so that signals run down and feedback up."""
    left: dict[int, int] = {}  # when the walk was done with each node
    clock = count()

    def visit(node: int) -> None:
        if node not in left:
            left[node] = -1
            for head in (head for tail, head in edges if tail == node):
                visit(head)
            left[node] = next(clock)

    regulated = {head for tail, head in edges if tail != head}
    for node in sorted(range(nodes), key=regulated.__contains__):
        visit(node)
    return {number: (a, b) if left[a] > left[b] else (b, a) for number, (a, b) in enumerate(edges) if a != b}
