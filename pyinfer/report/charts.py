"""Lines, bars, dots and heat maps as SVG."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

import leather
from markupsafe import Markup

from pyinfer.report.render import BLUE, FONT, GREY, INK, LETTER_WIDTH, VERMILLION, legal, number, render, shortened

WIDTH, HEIGHT = 500, 330
LARGEST = 1e15  # value that an axis can show
ORANGE, GREEN, PURPLE, SKY = "#e69f00", "#009e73", "#cc79a7", "#56b4e9"  # more of Okabe and Ito's
COLOURS = (BLUE, ORANGE, GREEN, VERMILLION, PURPLE, SKY, INK, GREY)
XY = tuple[float, float]


class Panel(NamedTuple):
    """A matrix of a heat map. None makes a cell grey."""

    title: str
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    marked: Container[tuple[str, int]] = ()  # the cells that get a cross, by the row's name and the column's number


def steps(points: Sequence[XY], levels: Mapping[str, float], x: str, y: str) -> Markup:
    """A value that holds until the next point, between dashed reference `levels`."""
    chart, end = _chart(x, y), max(points[-1][0], 1e-3)
    heights = [value for _, value in points] + list(levels.values())
    chart.add_x_scale(0, end)
    chart.add_y_scale(*_span(heights))
    for (name, level), colour, dashes in zip(levels.items(), (VERMILLION, GREY), ("8 4", "2 3")):
        chart.add_line([(0, level), (end, level)], name=name, stroke_color=colour, stroke_dasharray=dashes)
    corners = [
        c for (t, value), (later, _) in zip(points, [*points[1:], points[-1]]) for c in ((t, value), (later, value))
    ]
    chart.add_line(corners, name="best so far", stroke_color=BLUE, width=3)
    return _svg(chart, HEIGHT)


def curve(points: Sequence[XY], marked: XY, x: str, y: str) -> Markup:
    """Points at whole numbers, joined, with one place marked."""
    chart, end = leather.Chart(), int(max(points[-1][0], marked[0]))
    chart.add_x_axis(name=x, ticks=list(range(0, end + 1, 1 + end // 12)), tick_formatter=_tick)
    chart.add_y_axis(name=y, tick_formatter=_tick)
    chart.add_x_scale(0, end + 0.5)
    chart.add_y_scale(*_span([value for _, value in points]))
    chart.add_line(list(points), name="curve", stroke_color=GREY, width=2)
    chart.add_dots([marked], name="this model", fill_color=VERMILLION, radius=7)
    chart.add_dots(list(points), name="best found", fill_color=BLUE, radius=3.5)
    return _svg(chart, HEIGHT)


def bars(values: Mapping[str, float], x: str) -> Markup:
    chart = leather.Chart()
    chart.add_x_scale(0, max(values.values()) or 1)
    chart.add_x_axis(name=x, tick_formatter=_tick)
    chart.add_y_axis(tick_formatter=lambda name, *_: shortened(name, 24))
    chart.add_bars([(value, name) for name, value in values.items()], fill_color=BLUE)
    return _svg(chart, 110 + 22 * len(values))


def dots(groups: Mapping[str, Sequence[XY]]) -> Markup:
    """A map, whose axes have no unit. At most one group per colour."""
    chart = leather.Chart()
    xs, ys = zip(*(point for points in groups.values() for point in points))
    chart.add_x_scale(*_span(xs))
    chart.add_y_scale(*_span(ys))
    chart.add_x_axis(tick_formatter=lambda *_: "")
    chart.add_y_axis(tick_formatter=lambda *_: "")
    for (name, points), colour in zip(groups.items(), COLOURS):
        chart.add_dots(list(points), name=name, fill_color=colour, radius=4 if len(xs) < 300 else 2)
    return _svg(chart, 400)


def _span(values: Sequence[float]) -> XY:
    low, high = min(values), max(values)
    size = max(1, abs(low), abs(high))
    return (low, high) if high - low > 1e-6 * size else (low - size / 2, high + size / 2)


def _tick(value: float, *_: int) -> str:
    return f"{float(value):.6g}"


def _chart(x: str, y: str) -> leather.Chart:
    chart = leather.Chart()
    chart.add_x_axis(name=x, tick_formatter=_tick)
    chart.add_y_axis(name=y, tick_formatter=_tick)
    return chart


def _svg(chart: leather.Chart, height: int) -> Markup:
    """Restyled here, since leather's theme is global and other code may use it."""
    size = {"width": str(WIDTH), "height": str(height), "viewBox": f"0 0 {WIDTH} {height}"}
    root = ElementTree.Element("svg", size, xmlns="http://www.w3.org/2000/svg", role="img")
    root.append(group := chart.to_svg_group(WIDTH, height))
    group[0].set("fill", "white")
    for element in root.iter():
        if element.tag == "text":
            element.attrib |= {"font-family": FONT, "fill": INK}
        elif element.tag == "circle":
            element.attrib |= {axis: f"{float(element.attrib[axis]):.1f}" for axis in ("cx", "cy")}
    return Markup(legal(ElementTree.tostring(root, "unicode")))


def heat_map(
    rows: Sequence[str],
    panels: Sequence[Panel],
    *,
    most: float,
    scale: Literal["signed", "positive"] = "positive",
    numbers: bool = False,
    axis: str = "",
) -> Markup:
    """Panels side by side that share their rows. `most` gets the full colour; `axis` says what the rows are."""
    cell, font = (44, 13) if numbers else (18, 12)
    letter = font * LETTER_WIDTH
    longest = max(len(shortened(name, 24)) for panel in panels for name in panel.columns)
    upright = longest * letter > cell
    left = round(letter * max(len(shortened(name, 24)) for name in rows)) + 12 + 22 * bool(axis)
    top = 30 + (round(longest * letter) if upright else font)
    placed, x = [], left
    for panel in panels:
        cells = [
            (i, j, number(value), *_shade(value / (most or 1)))
            for i, line in enumerate(panel.values)
            for j, value in enumerate(line)
            if value is not None
        ]
        placed.append((x, panel, [shortened(name, 24) for name in panel.columns], cells))
        x += max(cell * len(panel.columns), round(letter * len(panel.title))) + 16
    ticks = (-1, -0.5, 0, 0.5, 1) if scale == "signed" else (0, 0.5, 1)
    key = [] if numbers else [(f"{share * (most or 1):.2g}", _shade(share)[0]) for share in ticks]
    return render(
        "heat_map.svg",
        rows=[(name, shortened(name, 24)) for name in rows],
        panels=placed,
        key=key,
        width=max(x, left + 44 * len(key) + 8),
        height=top + cell * len(rows) + (48 if key else 8),
        **{"cell": cell, "font": font, "left": left, "top": top, "upright": upright, "numbers": numbers, "axis": axis},
    )


def _shade(share: float) -> tuple[str, str]:
    """A fill from vermillion (-1) through white to blue (1), and a colour for text on it."""
    full, strength = BLUE if share >= 0 else VERMILLION, min(1.0, abs(share))
    fill = bytes(round(255 + (channel - 255) * strength) for channel in bytes.fromhex(full[1:]))
    return f"#{fill.hex()}", "white" if strength > 0.75 else INK
