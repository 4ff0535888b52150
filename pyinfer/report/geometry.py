"""The measures that the layouts of a network share, and the edges that need no routing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

Position = complex  # x + yj, in pixels
Curve = list[Position]  # a cubic spline, which stops where the head begins
Link = tuple[int, int]  # the numbers of an edge's tail and head
HEIGHT, MARGIN, HEAD = 30, 14, 7  # of a node, around the picture, and of an arrowhead
PORT = 13  # from one arrowhead to the next
LOOP = 22  # how far a loop reaches


def looped(edges: Sequence[Link]) -> set[int]:
    """A loop takes the right side of its node."""
    return {tail for tail, head in edges if tail == head}


def neighbours(count: int, links: Iterable[Link]) -> list[list[int]]:
    """Whatever the direction. A node with none is its own, so that each has a mean to move to."""
    near: list[set[int]] = [set() for _ in range(count)]
    for tail, head in links:
        if tail != head:
            near[tail].add(head)
            near[head].add(tail)
    return [sorted(others) or [node] for node, others in enumerate(near)]


def direct_curves(centres: Sequence[Position], widths: Sequence[float], edges: Sequence[Link]) -> Iterator[Curve]:
    seen: Counter[Link] = Counter()
    for edge in edges:
        yield _direct(centres, widths, *edge, seen[edge])
        seen[edge] += 1


def _direct(centres: Sequence[Position], widths: Sequence[float], tail: int, head: int, repeat: int) -> Curve:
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
