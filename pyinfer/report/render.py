"""The templates, and the pieces that they show. Every text is escaped on its way in."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

# Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
BLUE, VERMILLION = "#0072b2", "#d55e00"
INK, GREY = "#1c2127", "#8b939d"
FONT, LETTER_WIDTH = "Arial, Helvetica, sans-serif", 0.62  # a generous mean, as a share of the font's size
MOST_ROWS = 2000  # of a plain sheet
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Link(NamedTuple):
    """To a place in the page; page.js follows it. Notebooks show only the text."""

    text: str
    href: str


Cell = str | float | Link | list[Link] | None
Cells = Sequence[Cell]


class Figure(NamedTuple):
    name: str  # of its file
    title: str
    caption: str
    svg: Markup  # complete in itself: it needs no style sheet


class SheetRow(NamedTuple):
    cells: Cells
    tags: Sequence[str] = ()  # the views of the table that show it
    node: str = ""


class Sheet(NamedTuple):
    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[SheetRow]
    views: Sequence[tuple[str, str]] = ()  # tag and label


class Section(NamedTuple):
    name: str
    title: str
    notes: Sequence[str | Link] = ()
    figures: Sequence[Figure] = ()
    tables: Sequence[Sheet] = ()
    terms: Sequence[tuple[str, str]] = ()  # that it uses, with their meanings
    tables_first: bool = False


def rows_link(text: str, ids: Iterable[str]) -> Link:
    """Shows just these rows in the table of experiments.

    >>> rows_link("two rows", ["7", "a&b"]).href
    '#experiments?row=7&row=a%26b'
    """
    return Link(text, "#experiments?" + urlencode([("row", legal(name)) for name in ids]))


def node_link(node: str, text: str = "") -> Link:
    """Chooses this node in the network."""
    return Link(text or node, "#network?" + urlencode({"node": legal(node)}))


def plain_sheet(name: str, title: str, caption: str, columns: Sequence[str], rows: Sequence[Cells]) -> Sheet:
    """Of rows that a .tsv file holds too."""
    if len(rows) > MOST_ROWS:
        caption += f" Shown: the first {MOST_ROWS:,} of {len(rows):,}; the .tsv file has all."
    return Sheet(name, title, caption.strip(), columns, list(map(SheetRow, rows[:MOST_ROWS])))


def number(value: float) -> str:
    """Three decimals at most. What is not whole never looks whole, since an agreement of 1 means a fit.

    >>> number(428.12674), number(2520.0), number(0.99996), number(-0.0)
    ('428.127', '2520', '0.99996', '0')
    """
    for digits in (3, 5, 9):
        if "." in (text := f"{value:.{digits}f}".rstrip("0").rstrip(".")) or value == round(value):
            break
    return "0" if text == "-0" else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shortened(text: str, most: int = 30) -> str:
    """Both ends of a long label, since names often differ only in the last letters.

    >>> shortened("Microtubule_Depolymerization", 12)
    'Microt…ation'
    """
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def legal(text: str) -> str:
    """Without the characters that would make an SVG file unreadable."""
    return _NOT_XML.sub("\ufffd", text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "counted": counted}
    environment.tests["link"] = lambda value: isinstance(value, Link)
    environment.globals |= {"FONT": FONT, "INK": INK, "GREY": GREY, "BLUE": BLUE, "VERMILLION": VERMILLION}
    return environment


def render(template: str, **values: Any) -> Markup:
    return Markup(legal(_environment().get_template(template).render(values)))
