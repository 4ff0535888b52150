"""Where the nodes and edges of a network go. Graphviz sees only numbers, never a user's names."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pygraphviz import AGraph

Position = complex  # x + yj, in pixels
HEIGHT, MARGIN, HEAD = 26, 30, 7  # of a node, around the picture, and of an arrowhead
LAYERED_NODES, LAYERED_EDGES = 110, 300  # past these, layers take seconds and make a thin strip
INCH, ASPECT = 72, 1.4


class Placement(NamedTuple):
    size: Position
    centres: list[Position]
    curves: list[list[Position]]  # per edge: a line of 2 points or a cubic spline, which stops where the head begins


def lay_out(widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> Placement:
    layered = len(widths) <= LAYERED_NODES and len(edges) <= LAYERED_EDGES
    centres, curves = _in_layers(widths, edges) if layered else _on_grid(widths, edges)
    corners = [c + side * complex(w, HEIGHT) / 2 for c, w in zip(centres, widths) for side in (1, -1)]
    xs, ys = zip(*((point.real, point.imag) for points in (corners, *curves) for point in points))
    shift = complex(MARGIN - min(xs), MARGIN - min(ys))
    size = complex(max(xs) + MARGIN, max(ys) + MARGIN) + shift
    return Placement(size, [c + shift for c in centres], [[point + shift for point in curve] for curve in curves])


def _graphviz(program: str, settings: str, widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> AGraph:
    source = [
        f'digraph {{ {settings} node [shape=box label="" fixedsize=true height={HEIGHT / INCH}]',
        f"edge [arrowsize={HEAD / 10}]",
        *(f"{node} [width={width / INCH}]" for node, width in enumerate(widths)),
        *(f"{tail} -> {head} [id={i}]" for i, (tail, head) in enumerate(edges)),
        "}",
    ]
    graph = AGraph(string="\n".join(source))
    graph.layout(program)
    return graph


def _point(text: str) -> Position:
    x, y = text.split(",")
    return complex(float(x), -float(y))


def _centres(graph: AGraph, count: int) -> list[Position]:
    return [_point(graph.get_node(node).attr["pos"]) for node in range(count)]


def _in_layers(
    widths: Sequence[float], edges: Sequence[tuple[int, int]]
) -> tuple[list[Position], list[list[Position]]]:
    graph = _graphviz("dot", "nodesep=0.14 ranksep=0.3 nslimit=4 mclimit=0.5", widths, edges)
    centres = _centres(graph, len(widths))
    splines = {int(edge.attr["id"]): (edge.attr["pos"] or "").split() for edge in graph.edges_iter()}
    # The first item, "e,x,y", is the tip of the head. Graphviz leaves out an edge that it cannot route.
    return centres, [
        list(map(_point, splines[i][1:])) or _direct(centres, widths, *edge, 0) for i, edge in enumerate(edges)
    ]


def _on_grid(widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> tuple[list[Position], list[list[Position]]]:
    """Forces bring neighbours together; dealing the nodes into columns then leaves no label on another."""
    count, pitch = len(widths), 2 * HEIGHT
    links = sorted({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]})
    free = _centres(_graphviz("neato", "mode=sgd maxiter=8 splines=none", [1] * count, links), count)
    wide = sorted(widths)[count * 19 // 20]  # a column is as wide as its widest node
    rows = math.ceil(math.sqrt(count * (wide + HEIGHT) / pitch / ASPECT))
    order = sorted(range(count), key=lambda node: free[node].real)
    centres, left = [0j] * count, 0.0
    for first in range(0, count, rows):
        column = sorted(order[first : first + rows], key=lambda node: free[node].imag)
        width = max(widths[node] for node in column)
        for row, node in enumerate(column):
            centres[node] = complex(left + width / 2, pitch * (row * rows / len(column) + first // rows % 2 / 2))
        left += width + HEIGHT
    seen: dict[tuple[int, int], int] = {}
    curves = []
    for edge in edges:
        seen[edge] = seen.get(edge, -1) + 1
        curves.append(_direct(centres, widths, *edge, seen[edge]))
    return centres, curves


def _direct(centres: Sequence[Position], widths: Sequence[float], tail: int, head: int, repeat: int) -> list[Position]:
    """A slight bow, so that opposite edges, repeated ones and those along a column stay apart."""
    start, end = centres[tail], centres[head]
    if tail == head:
        side, reach = start + widths[tail] / 2, 22 + 6 * repeat
        return [side - 6j, side + reach - 14j, side + reach + 6j, side + HEAD + 6j]
    middle = (start + end) / 2 + (end - start) * 1j * (0.12 + 0.12 * repeat)

    def border(node: int, gap: float) -> Position:
        way = (middle - centres[node]) / abs(middle - centres[node])
        return centres[node] + way * (gap + 0.5 / max(abs(way.real) / widths[node], abs(way.imag) / HEIGHT))

    start, end = border(tail, 0), border(head, HEAD)
    return [start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end]
