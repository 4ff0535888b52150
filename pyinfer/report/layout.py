"""Where the nodes and edges of a network go."""

from collections.abc import Sequence
from typing import NamedTuple

from pyinfer.report.geometry import HEIGHT, MARGIN, Curve, Link, Position
from pyinfer.report.grid import on_grid
from pyinfer.report.layers import in_layers

LAYERED_NODES, LAYERED_EDGES = 110, 300  # past these, layers are slow and make a thin strip


class Placement(NamedTuple):
    size: Position
    centres: list[Position]
    curves: list[Curve]  # per edge


def lay_out(widths: Sequence[float], edges: Sequence[Link]) -> Placement:
    layered = len(widths) <= LAYERED_NODES and len(edges) <= LAYERED_EDGES
    centres, curves = in_layers(widths, edges) if layered else on_grid(widths, edges)
    corners = [c + side * complex(w, HEIGHT) / 2 for c, w in zip(centres, widths) for side in (1, -1)]
    xs, ys = zip(*((point.real, point.imag) for points in (corners, *curves) for point in points))
    shift = complex(MARGIN - min(xs), MARGIN - min(ys))
    size = complex(max(xs) + MARGIN, max(ys) + MARGIN) + shift
    return Placement(size, [c + shift for c in centres], [[point + shift for point in curve] for curve in curves])
