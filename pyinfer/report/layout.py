"""Where the nodes and edges of a network go. Graphviz sees only numbers, never a user's names."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from pygraphviz import AGraph

Position = complex  # x + yj, in pixels
HEIGHT, MARGIN, HEAD = 30, 14, 7  # of a node, around the picture, and of an arrowhead
PORT, BEND = 13, 26  # from one arrowhead to the next, and the stretch in which an edge turns towards its own
LOOP = 22  # how far a loop reaches
LAYERED_NODES, LAYERED_EDGES = 110, 300  # past these, layers take seconds and make a thin strip
ROOMY_NODES = 30  # so few fit a page without being packed
INCH, ASPECT = 72, 1.4


class Placement(NamedTuple):
    size: Position
    centres: list[Position]
    curves: list[list[Position]]  # per edge: a cubic spline, which stops where the head begins


class Port(NamedTuple):
    at: Position  # where an arrowhead begins
    out: complex  # the direction away from the node


def lay_out(widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> Placement:
    layered = len(widths) <= LAYERED_NODES and len(edges) <= LAYERED_EDGES
    centres, curves = _in_layers(widths, edges) if layered else _on_grid(widths, edges)
    arriving: list[list[list[Position]]] = [[] for _ in widths]
    leaving: list[list[Position]] = [[] for _ in widths]
    for (tail, head), curve in zip(edges, curves):
        if tail != head:
            arriving[head].append(curve)
            leaving[tail].append(curve[0])
    boxes, looped = list(zip(centres, widths)), _looped(edges)
    for node, own in enumerate(arriving):
        ports = [p for p in _ports(*boxes[node], boxes if layered else ()) if p.out != 1 or node not in looped]
        _part_heads(centres[node], ports, own, leaving[node])
    corners = [c + side * complex(w, HEIGHT) / 2 for c, w in zip(centres, widths) for side in (1, -1)]
    xs, ys = zip(*((point.real, point.imag) for points in (corners, *curves) for point in points))
    shift = complex(MARGIN - min(xs), MARGIN - min(ys))
    size = complex(max(xs) + MARGIN, max(ys) + MARGIN) + shift
    return Placement(size, [c + shift for c in centres], [[point + shift for point in curve] for curve in curves])


def _looped(edges: Sequence[tuple[int, int]]) -> set[int]:
    """A loop takes the right side of its node."""
    return {tail for tail, head in edges if tail == head}


def _ports(centre: Position, width: float, boxes: Sequence[tuple[Position, float]]) -> list[Port]:
    """None on a side with one of `boxes` close by, from which an edge would seem to come."""
    across = int((width - 2) // PORT)
    offsets = [PORT * (i - (across - 1) / 2) for i in range(across)]
    ports = [Port(centre + x + out * (HEIGHT / 2 + HEAD), out) for out in (1j, -1j) for x in offsets]
    for out in (1, -1):
        gaps = (out * (c - centre).real - (w + width) / 2 for c, w in boxes if abs((c - centre).imag) < HEIGHT)
        if not any(0 <= gap < BEND for gap in gaps):
            ports += [Port(centre + out * (width / 2 + HEAD) + PORT * y, out) for y in (0.5j, -0.5j)]
    return ports


def _part_heads(centre: Position, ports: list[Port], curves: list[list[Position]], tails: list[Position]) -> None:
    """Lead each of a node's incoming curves to a port of its own, while there are ports."""
    busy = {port for port in ports if curves and any(abs(port.at - HEAD * port.out - t) < PORT / 2 for t in tails)}

    def detour(port: Port, curve: list[Position]) -> float:
        behind = max(0.0, ((port.at - curve[-4]) / port.out).real)
        return abs(port.at - curve[-1]) + 3 * behind + BEND * (port in busy)

    free: list[Port] = []
    taken = []
    for curve in curves:
        curve[-4:] = _split(*curve[-4:])
        free = free or list(ports)
        taken.append(min(free, key=lambda port: detour(port, curve)))
        free.remove(taken[-1])
    # Dealt in order round the node, the edges do not cross on their way in.
    facing = sum(curve[-1] - centre for curve in curves) or 1

    def angle(point: Position) -> float:
        return cmath.phase((point - centre) / facing)

    in_order = sorted(curves, key=lambda curve: angle(curve[-4]))
    for curve, (end, out) in zip(in_order, sorted(taken, key=lambda port: angle(port.at))):
        curve[-2:] = end + out * min(HEAD, 1 + abs(end - curve[-4]) / 3), end


def _split(a: Position, b: Position, c: Position, d: Position) -> list[Position]:
    """A cubic as two, the second about `BEND` long; by de Casteljau's construction."""
    t = 1 - BEND / max(abs(d - a), 1.2 * BEND)
    ab, bc, cd = a + t * (b - a), b + t * (c - b), c + t * (d - c)
    abc, bcd = ab + t * (bc - ab), bc + t * (cd - bc)
    return [a, ab, abc, abc + t * (bcd - abc), bcd, cd, d]


def _graphviz(program: str, settings: str, widths: Sequence[float], edges: Sequence[tuple[int, int]]) -> AGraph:
    source = [
        f'digraph {{ {settings} node [shape=box label="" fixedsize=true height={HEIGHT / INCH}]',
        f"edge [arrowsize={HEAD / 10}]",
        *(f"{node} [width={width / INCH}]" for node, width in enumerate(widths)),
        *(f"{tail} -> {head} [id={i}]" for i, (tail, head) in enumerate(edges) if tail != head),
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
    # Tall and narrow, like a page: the less a picture has to shrink there, the larger its labels.
    gap = 0.25 if len(widths) <= ROOMY_NODES else 0.08
    settings = f'nodesep={gap} ranksep=0.45 ratio=compress size="12,1000" nslimit=4 mclimit=0.5'
    looped = _looped(edges)
    rooms = [LOOP * (node in looped) for node in range(len(widths))]
    graph = _graphviz("dot", settings, [width + room for width, room in zip(widths, rooms)], edges)
    centres = [centre - room / 2 for centre, room in zip(_centres(graph, len(widths)), rooms)]
    splines = {int(edge.attr["id"]): (edge.attr["pos"] or "").split() for edge in graph.edges_iter()}
    curves = _all_direct(centres, widths, edges)
    for i, (tail, _) in enumerate(edges):
        # The first item, "e,x,y", is the tip of the head. Graphviz leaves out an edge that it cannot route.
        if curve := list(map(_point, splines.get(i, [])[1:])):
            curves[i] = [curve[0] - max(0.0, (curve[0] - centres[tail]).real - widths[tail] / 2), *curve[1:]]
    return centres, curves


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
    return centres, _all_direct(centres, widths, edges)


def _all_direct(
    centres: Sequence[Position], widths: Sequence[float], edges: Sequence[tuple[int, int]]
) -> list[list[Position]]:
    seen: dict[tuple[int, int], int] = {}
    curves = []
    for edge in edges:
        seen[edge] = seen.get(edge, -1) + 1
        curves.append(_direct(centres, widths, *edge, seen[edge]))
    return curves


def _direct(centres: Sequence[Position], widths: Sequence[float], tail: int, head: int, repeat: int) -> list[Position]:
    """A slight bow, so that opposite edges, repeated ones and those along a column stay apart."""
    start, end = centres[tail], centres[head]
    if tail == head:
        side, reach, down = start + widths[tail] / 2, LOOP + 6 * repeat, (-1) ** repeat * 0.5j * PORT
        return [side - down, side + reach - 2 * down, side + reach + down, side + HEAD + down]
    middle = (start + end) / 2 + (end - start) * 1j * (0.12 + 0.12 * repeat)

    def border(node: int, gap: float) -> Position:
        way = (middle - centres[node]) / abs(middle - centres[node])
        return centres[node] + way * (gap + 0.5 / max(abs(way.real) / widths[node], abs(way.imag) / HEIGHT))

    start, end = border(tail, 0), border(head, HEAD)
    return [start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end]
