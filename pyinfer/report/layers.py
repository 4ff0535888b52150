"""A network in layers, packed to suit a page.

In a layer an edge keeps to a lane of its own, and between layers there are no nodes; so no edge runs through one.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

from pyinfer.report.geometry import HEAD, HEIGHT, LOOP, PORT, Curve, Link, Position, direct_curves, looped, neighbours
from pyinfer.report.ordering import Ordering, order

ROOMY_NODES = 30  # so few fit a page without being packed
ROOMY, TIGHT = (20, 14), (8, 8)  # the gap between nodes, and the width of a lane
PAGE, SLACK = 860, 1.1  # a picture may be as wide as a page, or a little wider than its fullest layer
SLANT = 0.6  # the most, sideways per pixel down, with which an edge meets a node
GUTTER, DEEPEST, FLATTEST = 32, 90, 5  # between layers: deeper where an edge would run so many times as far sideways
SWEEPS = 20


def in_layers(widths: Sequence[float], edges: Sequence[Link]) -> tuple[list[Position], list[Curve]]:
    ordering, nodes, loops = order(widths, edges), len(widths), looped(edges)
    gap, lane = ROOMY if nodes <= ROOMY_NODES else TIGHT
    rooms = [LOOP * (node in loops) for node in range(nodes)]
    sizes = [width + room + gap for width, room in zip(widths, rooms)]
    sizes += [lane] * (sum(map(len, ordering.layers)) - nodes)
    xs = _across(ordering, sizes)
    points = list(map(complex, xs, _down(ordering, xs)))
    centres = [point - room / 2 for point, room in zip(points, rooms)]
    points[:nodes] = centres
    clearances: dict[int, float] = {}  # how far each lane is from the nearest node
    for layer in ordering.layers:
        walls = [xs[node] + side * sizes[node] / 2 for node in layer if node < nodes for side in (-1, 1)]
        clearances |= {stop: min(abs(xs[stop] - wall) for wall in walls) for stop in layer}
    curves = list(direct_curves(centres, widths, edges))  # of which only the loops stay
    ports = _ports(ordering, edges, points, widths)
    for number, (top, *between, bottom) in ordering.paths.items():
        way = [ports[number, top], *(points[stop] for stop in between), ports[number, bottom]]
        curve = _through(way, [clearances[stop] for stop in between])
        curves[number] = curve if top == edges[number][0] else curve[::-1]
    return centres, curves


def _packed(wishes: Sequence[float], sizes: Sequence[float], width: float, weights: Sequence[float]) -> list[float]:
    """The middles of things in a row `width` wide around 0, as near their wishes as their order and sizes allow.

    This is isotonic regression by pooling. Importing scipy's would take several times as long as the layout.

    >>> _packed([0, 0, 90], [10, 10, 10], 100, [1, 1, 1])
    [-5.0, 5.0, 45.0]
    """
    offsets = [end - size / 2 for end, size in zip(accumulate(sizes), sizes)]
    blocks: list[tuple[float, float, int]] = []  # of things that touch: their shift, weight and number
    for wish, offset, weight in zip(wishes, offsets, weights):
        shift, members = wish - offset, 1
        while blocks and blocks[-1][0] > shift:
            other, more, others = blocks.pop()
            shift, weight, members = (shift * weight + other * more) / (weight + more), weight + more, members + others
        blocks.append((shift, weight, members))
    most = width / 2 - sum(sizes)
    shifts: list[float] = []
    for shift, _, members in blocks:
        shifts += [max(-width / 2, min(shift, most))] * members
    return [shift + offset for shift, offset in zip(shifts, offsets)]


def _across(ordering: Ordering, sizes: Sequence[float]) -> list[float]:
    """Each stop near the mean of its neighbours. The narrower a picture, the larger its labels on a page."""
    near = neighbours(len(sizes), (step for path in ordering.paths.values() for step in pairwise(path)))
    rows = [(layer, [sizes[stop] for stop in layer], [len(near[stop]) for stop in layer]) for layer in ordering.layers]
    width = max(PAGE, *(SLACK * sum(own) for _, own, _ in rows))
    xs = [0.0] * len(sizes)
    for sweep in range(SWEEPS):
        for layer, own, degrees in rows[:: (-1) ** sweep]:
            wishes = [sum(map(xs.__getitem__, near[stop])) / degree for stop, degree in zip(layer, degrees)]
            for stop, x in zip(layer, _packed(wishes, own, width, degrees)):
                xs[stop] = x
    return xs


def _down(ordering: Ordering, xs: Sequence[float]) -> list[float]:
    runs = [0.0] * len(xs)
    for path in ordering.paths.values():
        for upper, lower in pairwise(path):
            runs[upper] = max(runs[upper], abs(xs[upper] - xs[lower]))
    ys, y = [0.0] * len(xs), 0.0
    for layer in ordering.layers:
        for stop in layer:
            ys[stop] = y
        y += HEIGHT + min(DEEPEST, max(GUTTER, *(runs[stop] / FLATTEST for stop in layer)))
    return ys


def _ports(
    ordering: Ordering, edges: Sequence[Link], points: Sequence[Position], widths: Sequence[float]
) -> dict[tuple[int, int], Position]:
    """For an edge's number and either node, where it ends: above or below the node, in the order of the next stops."""
    sides: defaultdict[tuple[int, complex], list[tuple[float, int]]] = defaultdict(list)
    for number, path in ordering.paths.items():
        for node, out, stop in ((path[0], 1j, path[1]), (path[-1], -1j, path[-2])):
            sides[node, out].append(((points[stop] - points[node]).real, number))
    ports = {}
    for (node, out), ends in sides.items():
        ends.sort()
        heads = [edges[number][1] == node for _, number in ends]
        # Heads get their room first, and tails share what is left.
        head = min(PORT, widths[node] / max(1, sum(heads)))
        tail = min(PORT / 2, (widths[node] - head * sum(heads)) / max(1, heads.count(False)))
        sizes = [head if is_head else tail for is_head in heads]
        xs = _packed([x / 3 for x, _ in ends], sizes, max(sum(sizes), widths[node] - 6), [1] * len(ends))
        for (_, number), x, is_head in zip(ends, xs, heads):
            ports[number, node] = points[node] + x + out * (HEIGHT / 2 + HEAD * is_head)
    return ports


def _through(way: Sequence[Position], clearances: Sequence[float]) -> Curve:
    """Down through the points; it slants in a layer as far as the nodes on either side allow."""

    def slope(a: Position, b: Position) -> float:
        return (b - a).real / (b - a).imag

    def held(value: float, limit: float) -> float:
        return max(-limit, min(value, limit))

    knots = [(way[0], held(slope(*way[:2]), SLANT))]
    for before, at, after, clearance in zip(way, way[1:], way[2:], clearances):
        a, b = slope(before, at), slope(at, after)
        # The harmonic mean, with which an edge does not swing past its lane.
        slant = held(2 * a * b / (a + b) if a * b > 0 else 0, clearance / (HEIGHT / 2))
        knots += [(at + side * (slant + 1j) * HEIGHT / 2, slant) for side in (-1, 1)]
    knots.append((way[-1], held(slope(*way[-2:]), SLANT)))
    curve = [way[0]]
    for (start, leaving), (end, arriving) in pairwise(knots):
        reach = (end - start).imag * 0.4
        curve += [start + (leaving + 1j) * reach, end - (arriving + 1j) * reach, end]
    return curve
