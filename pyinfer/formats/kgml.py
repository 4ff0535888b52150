"""KEGG's pathway files (KGML)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from pyinfer.formats.text import read_text
from pyinfer.model.network import Edge
from pyinfer.runtime.errors import InputError, Location, notice

SIGNS = {"activation": 1, "expression": 1, "inhibition": -1, "repression": -1}


def read_kgml(path: Path) -> list[Edge]:
    """The signed relations of a pathway. A box is named by its first symbol; a group stands for its members."""
    source = str(path)
    try:
        root = fromstring(read_text(path).lstrip())
    except ParseError as error:
        raise InputError(f"not valid XML: {error.msg}", Location(source, error.position[0])) from None
    except DefusedXmlException:
        raise InputError("declares entities, which are not read; remove them", source) from None
    if root.tag != "pathway":
        raise InputError(f"expected KGML, which starts with <pathway>, got <{root.tag}>", source)
    entries = {entry.get("id", ""): entry for entry in root.findall("entry")}
    edges: list[Edge] = []
    skipped: Counter[str] = Counter()
    for relation in root.findall("relation"):
        kinds = [subtype.get("name", "") for subtype in relation.findall("subtype")]
        if signs := sorted({SIGNS[kind] for kind in kinds if kind in SIGNS}):
            ends = (_names(relation.get(end, ""), entries, source) for end in ("entry1", "entry2"))
            edges += [Edge(*edge) for edge in product(*ends, signs)]  # type: ignore[arg-type]
        else:
            skipped[" + ".join(kinds) or "no subtype"] += 1
    if skipped:
        notice(f"{source}: relations without a sign are not used: {', '.join(f'{n} {k}' for k, n in skipped.items())}")
    return edges


def _names(key: str, entries: Mapping[str, Element], source: str) -> Iterator[str]:
    pending, seen = [key], {key}
    while pending:
        if (entry := entries.get(key := pending.pop(0))) is None:
            raise InputError(f"refers to the entry {key!r}, which it does not define", source)
        members = [component.get("id", "") for component in entry.findall("component")]
        pending += [member for member in members if member not in seen]
        seen.update(members)
        if not members:
            label = next((graphics.get("name", "") for graphics in entry.findall("graphics")), "")
            label = label.removeprefix("TITLE:") if entry.get("type") == "map" else label.partition(",")[0]
            yield label.strip().removesuffix("...").strip() or entry.get("name", "").partition(" ")[0] or f"entry{key}"
