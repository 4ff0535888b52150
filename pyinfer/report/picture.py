"""Nodes and edges as an SVG that stands alone, key included."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from pyinfer.model.network import Edge
from pyinfer.report.geometry import HEAD, HEIGHT, MARGIN, PORT, Position
from pyinfer.report.layout import lay_out
from pyinfer.report.render import BLUE, INK, LETTER_WIDTH, VERMILLION, render, shortened

FONT_SIZE, LINE = 14, 22  # and the height of a line of the key
ONE_LINE, LEAST_WIDTH, MOST_PORTS = 12, 320, 20  # letters of a label; of a picture; ports that widen a node
CROWDED = 1000  # plain edges, past which they are drawn pale


class EdgeStyle(NamedTuple):
    label: str
    colour: str
    width: float
    dashes: str = "none"


# In the order of drawing. Width and dashes repeat what the colour says.
STYLES = {
    "unused": EdgeStyle("in the graph, but unused", "#cc79a7", 1.5, "2 3"),
    "kept": EdgeStyle("", "#6b747f", 1),
    "changed": EdgeStyle("kept, in a changed rule", INK, 1.5),
    "removed": EdgeStyle("removed", VERMILLION, 2, "6 4"),
    "added": EdgeStyle("added", BLUE, 3),
}


class Node(NamedTuple):
    name: str
    changed: bool = False
    missed: bool = False  # some row that observes it is not met


class KeyItem(NamedTuple):
    """A sample of an edge, or else of a node."""

    label: str
    style: EdgeStyle | None = None
    head: str = ""
    node: Node | None = None


def key_of(nodes: Sequence[Node], edges: Mapping[Edge, str]) -> list[KeyItem]:
    """Only what the picture has."""
    signs = (("activates", 1), ("inhibits", -1))
    key = [KeyItem(label, STYLES["kept"], _head([0j, 20 + 0j], sign)) for label, sign in signs]
    statuses = set(edges.values())
    key += [KeyItem(style.label, style) for status, style in STYLES.items() if style.label and status in statuses]
    key += [KeyItem("changed rule", node=Node("", changed=True))] * any(node.changed for node in nodes)
    return key + [KeyItem("has rows not met", node=Node("", missed=True))] * any(node.missed for node in nodes)


def picture(nodes: Sequence[Node], edges: Mapping[Edge, str], key: Sequence[KeyItem], notes: Sequence[str]) -> Markup:
    index, heads = {node.name: i for i, node in enumerate(nodes)}, Counter(edge.target for edge in edges)
    labels = [_lines(node.name) for node in nodes]
    tails = Counter(edge.source for edge in edges)
    ports = [min(max(2, heads[node.name], tails[node.name] / 2), MOST_PORTS) for node in nodes]
    widths = [round(max(10 + max(map(_width, lines)), PORT * own + 2)) for own, lines in zip(ports, labels)]
    ends = [(index[edge.source], index[edge.target]) for edge in edges]
    layout = lay_out(widths, ends)
    lines: dict[str, list[Any]] = {status: [] for status in STYLES}
    for (edge, status), pair, curve in zip(edges.items(), ends, layout.curves):
        path = f"M{_xy(curve[0])}C{' '.join(map(_xy, curve[1:]))}"
        lines[status].append((edge, *pair, path, _head(curve, edge.sign)))
    width, top = max(round(layout.size.real), LEAST_WIDTH), round(layout.size.imag)
    placed, x, y = [], MARGIN, top + LINE // 2
    for item in key:
        if x + (room := round(_width(item.label)) + 54) > width:
            x, y = MARGIN, y + LINE
        placed.append((item, x, y))
        x += room
    text = textwrap.wrap(" ".join(notes), int((width - 2 * MARGIN) / FONT_SIZE / 0.5))
    return render(
        "network.svg",
        width=width,
        height=y + LINE * (len(text) + 1),
        top=top,
        shift=round((width - layout.size.real) / 2),
        groups=[(status, STYLES[status], found) for status, found in lines.items()],
        boxes=[(n, label, w, _xy(centre)) for n, label, w, centre in zip(nodes, labels, widths, layout.centres)],
        key=placed,
        notes=[(line, y + LINE * number) for number, line in enumerate(text, 1)],
        crowded=CROWDED,
        box_height=HEIGHT,
        font_size=FONT_SIZE,
    )


def _lines(name: str) -> list[str]:
    """A long name takes two lines, which keeps the picture narrow and so its labels large on a page.

    >>> _lines("Microtubule_Depolymerization"), _lines("Depolarization")
    (['Microtubule_', 'Depolymerization'], ['Depolarization'])
    """
    label = shortened(name)
    breaks = [at + 1 for at in range(2, len(label) - 3) if label[at] in "_- "]
    if len(label) <= ONE_LINE or not breaks:
        return [label]
    cut = min(breaks, key=lambda at: abs(2 * at - len(label)))
    return [label[:cut], label[cut:]]


def _width(text: str) -> float:
    """In Arial, and on the generous side."""

    def share(letter: str) -> float:
        if not letter.isascii() or letter in "MWmw@%":
            return 1.0 if letter > "\u052f" or letter.isascii() else LETTER_WIDTH + 0.1
        return 0.3 if letter in "Iijlft.,' " else 0.35 if letter in "r-" else 0.73 if letter.isupper() else 0.56

    return FONT_SIZE * sum(map(share, text))


def _head(curve: Sequence[Position], sign: int) -> str:
    """An arrow for activation, a bar for inhibition."""
    end = curve[-1]
    way = next((end - point for point in reversed(curve) if point != end), 1j)
    way *= HEAD / abs(way)
    if sign > 0:
        return f"M{_xy(end + 0.45j * way)} {_xy(end + 0.9 * way)} {_xy(end - 0.45j * way)}Z"
    corners = (end + way * offset for offset in (0.3 + 0.6j, 0.5 + 0.6j, 0.5 - 0.6j, 0.3 - 0.6j))
    return f"M{_xy(end)} {_xy(end + 0.4 * way)}M{' '.join(map(_xy, corners))}Z"


def _xy(point: Position) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
