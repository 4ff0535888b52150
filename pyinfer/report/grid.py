"""A large network in columns, with direct edges."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from pyinfer.report.geometry import HEAD, HEIGHT, PORT, Curve, Link, Position, direct_curves, looped, neighbours

BEND = 26  # the stretch in which an edge turns towards its port
ASPECT = 1.4
DEALS, PULLS = 40, 3


class Port(NamedTuple):
    at: Position  # where an arrowhead begins
    out: complex  # the direction away from the node


def on_grid(widths: Sequence[float], edges: Sequence[Link]) -> tuple[list[Position], list[Curve]]:
    centres = _settled(widths, edges)
    curves = list(direct_curves(centres, widths, edges))
    arriving: list[list[Curve]] = [[] for _ in widths]
    leaving: list[list[Position]] = [[] for _ in widths]
    for (tail, head), curve in zip(edges, curves):
        if tail != head:
            arriving[head].append(curve)
            leaving[tail].append(curve[0])
    loops = looped(edges)
    for node, own in enumerate(arriving):
        ports = [port for port in _ports(centres[node], widths[node]) if port.out != 1 or node not in loops]
        _part_heads(centres[node], ports, own, leaving[node])
    return centres, curves


def _settled(widths: Sequence[float], edges: Sequence[Link]) -> list[Position]:
    """In turns, edges pull neighbours together, and dealing the nodes into columns leaves no label on another."""
    near = [[node, *others] for node, others in enumerate(neighbours(len(widths), edges))]
    centres = _in_columns(widths, [complex(node) for node in range(len(widths))])
    for _ in range(DEALS):
        for _ in range(PULLS):
            for node, group in enumerate(near):
                centres[node] = sum(map(centres.__getitem__, group)) / len(group)
        centres = _in_columns(widths, centres)
    return centres


def _in_columns(widths: Sequence[float], free: Sequence[Position]) -> list[Position]:
    count, pitch = len(widths), 2 * HEIGHT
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
    return centres


def _ports(centre: Position, width: float) -> list[Port]:
    across = int((width - 2) // PORT)
    offsets = [PORT * (i - (across - 1) / 2) for i in range(across)]
    ports = [Port(centre + x + out * (HEIGHT / 2 + HEAD), out) for out in (1j, -1j) for x in offsets]
    return ports + [Port(centre + out * (width / 2 + HEAD) + PORT * y, out) for out in (1, -1) for y in (0.5j, -0.5j)]


def _part_heads(centre: Position, ports: list[Port], curves: list[Curve], tails: list[Position]) -> None:
    """Lead each of a node's incoming curves to a port of its own, while there are ports."""
    busy = {port for port in ports if curves and any(abs(port.at - HEAD * port.out - t) < PORT / 2 for t in tails)}

    def detour(port: Port, curve: Curve) -> float:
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


def _split(a: Position, b: Position, c: Position, d: Position) -> Curve:
    """A cubic as two, the second about `BEND` long; by de Casteljau's construction."""
    t = 1 - BEND / max(abs(d - a), 1.2 * BEND)
    ab, bc, cd = a + t * (b - a), b + t * (c - b), c + t * (d - c)
    abc, bcd = ab + t * (bc - ab), bc + t * (cd - bc)
    return [a, ab, abc, abc + t * (bcd - abc), bcd, cd, d]
