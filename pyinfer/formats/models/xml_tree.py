"""XML whose elements know their place in the text, for messages and for edits that leave the rest as it is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape

from pyinfer.runtime.errors import InputError, LimitError, Location

MAX_ELEMENTS = 2_000_000
_START_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_UNDECLARED = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);|#)")


@dataclass(eq=False, slots=True)
class Element:
    name: str  # with any prefix
    attributes: dict[str, str]
    where: Location
    start: int  # offsets in the text as UTF-8: of its start tag, its content, its end tag, and what follows
    inside: int
    closing: int = 0
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    @property
    def tag(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def last(self) -> "Element | None":
        return self.children[-1] if self.children else None

    def get(self, key: str, default: str = "") -> str:
        """An attribute, with or without a prefix."""
        return next((value for name, value in self.attributes.items() if name.rpartition(":")[2] == key), default)

    def find(self, *path: str) -> Iterator["Element"]:
        for child in self.children:
            if child.tag == path[0]:
                yield from child.find(*path[1:]) if path[1:] else [child]


def parse_xml(text: str, source: str) -> Element:
    """A DOCTYPE may name a DTD, which is never opened. It may declare nothing, so nothing is ever expanded."""
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise LimitError(f"has more than {MAX_ELEMENTS:,} XML elements", source)
    content, parser = text.encode(), expat.ParserCreate("utf-8")
    skipped = len(content) - len(content.lstrip())
    lines = content.count(b"\n", 0, skipped)
    stack = [Element("", {}, Location(source), 0, 0)]

    def doctype(name: str, system: str | None, public: str | None, internal: int) -> None:
        if internal:
            where = Location(source, lines + parser.CurrentLineNumber)
            raise InputError("its DOCTYPE declares entities or defaults, which are not read; remove them", where)

    def enter(name: str, attributes: dict[str, str]) -> None:
        where, start = Location(source, lines + parser.CurrentLineNumber), skipped + parser.CurrentByteIndex
        tag = next(_START_TAG.finditer(content, start))
        if _UNDECLARED.search(tag[0]):  # expat drops these from attributes if a DTD might declare them
            raise InputError("uses an entity, which is not read; write the character itself", where)
        stack[-1].children.append(element := Element(name, attributes, where, start, tag.end()))
        stack.append(element)

    def leave(name: str) -> None:
        element = stack.pop()
        if content.endswith(b"/>", 0, element.inside):
            element.closing = element.end = element.inside
        else:
            element.closing = skipped + parser.CurrentByteIndex
            element.end = content.index(b">", element.closing) + 1

    parser.StartDoctypeDeclHandler, parser.StartElementHandler, parser.EndElementHandler = doctype, enter, leave
    try:
        parser.Parse(content[skipped:], True)
    except expat.ExpatError as error:
        where = Location(source, lines + error.lineno)
        raise InputError(f"not valid XML: {expat.ErrorString(error.code)}", where) from None
    return stack[0].children[0]


def markup(tag: str, attributes: Mapping[str, object], *children: str) -> str:
    """An element, with each child on lines of its own."""
    pairs = "".join(f' {key}="{escape(str(value), {chr(34): "&quot;"})}"' for key, value in attributes.items())
    inner = "".join(f"\n{child}" for child in children).replace("\n", "\n  ")
    return f"<{tag}{pairs}>{inner}\n</{tag}>" if children else f"<{tag}{pairs}/>"


class Editor:
    """Collects edits of elements. New text is indented as its neighbours are."""

    def __init__(self, text: str, source: str) -> None:
        self.root, self._content = parse_xml(text, source), text.encode()
        self._edits: list[tuple[int, int, bytes]] = []
        self._opened: set[Element] = set()

    def _margin(self, element: Element) -> tuple[int, bytes]:
        """Where the blanks before an element begin, and those of its last line."""
        first = element.start
        while first and self._content[first - 1] in b" \t\n":
            first -= 1
        _, newline, blanks = self._content[first : element.start].rpartition(b"\n")
        return first, newline + blanks

    def remove(self, element: Element) -> None:
        self._edits.append((self._margin(element)[0], element.end, b""))

    def add(self, parent: Element, text: str, after: Element | None = None) -> None:
        """Behind the child `after`, or else as the first."""
        margin = self._margin(after or (parent.children or [parent])[0])[1] + b"  " * (not parent.children)
        at = after.end if after else parent.inside
        self._edits.append((at, at, margin + text.encode().replace(b"\n", margin or b"\n")))
        if parent.end == parent.inside:
            self._opened.add(parent)

    def set(self, element: Element, key: str, value: str) -> None:
        """Of an attribute, given with its prefix, whose value needs no escaping."""
        pairs = re.compile(rb"""\s([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
        found = pairs.finditer(self._content, element.start, element.inside)
        if old := next((pair for pair in found if pair[1] == key.encode()), None):
            self._edits.append((old.start(2) + 1, old.end(2) - 1, value.encode()))
        else:
            at = element.start + 1 + len(element.name.encode())
            self._edits.append((at, at, f' {key}="{value}"'.encode()))

    def text(self) -> str:
        edits = self._edits.copy()
        for empty in self._opened:
            closing = self._margin(empty)[1] + f"</{empty.name}>".encode()
            edits = [(empty.end - 2, empty.end, b">"), *edits, (empty.end, empty.end, closing)]
        pieces, at = [], 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            if start >= at:  # or else it lies in an element that is removed
                pieces += [self._content[at:start], new]
                at = end
        return b"".join([*pieces, self._content[at:]]).decode()
