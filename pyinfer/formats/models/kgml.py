"""KEGG's pathway files (KGML)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

from pyinfer.formats.models.xml_tree import Element, parse_xml
from pyinfer.formats.text import read_text
from pyinfer.model.network import Edge
from pyinfer.runtime.errors import InputError, listing, notice

SIGNS = {"activation": 1, "expression": 1, "inhibition": -1, "repression": -1}


@dataclass(frozen=True, order=True)
class _Box:
    label: str  # its first symbol
    genes: tuple[str, ...]  # KEGG's ids
    first: str = field(compare=False)  # the one gene whose symbols the file gives
    symbols: frozenset[str] = field(compare=False)


class Pathways(NamedTuple):
    edges: dict[Path, list[Edge]]
    boxes: dict[str, _Box]  # by the name of its node

    def holding(self, gene: str) -> list[str]:
        """The nodes whose boxes hold a gene, given by its id or by a symbol that some box shows for it."""
        word = gene.casefold()
        ids = {box.first for box in self.boxes.values() if word in box.symbols} | {word}
        return [n for n, box in self.boxes.items() if any({key, key.partition(":")[2]} & ids for key in box.genes)]


def read_kgml(paths: Sequence[Path]) -> Pathways:
    """The signed relations of each pathway. Boxes are one node only if they hold the same genes, in any file."""
    relations = {path: _relations(path) for path in paths}
    boxes = {box for found in relations.values() for start, end, _ in found for box in (start, end)}
    labels = {box.label for box in boxes}
    names: dict[_Box, str] = {}
    taken: set[str] = set()
    for box in sorted(boxes, key=lambda box: (len(box.genes), box)):
        spare = (name for number in count(2) if (name := f"{box.label}_{number}") not in labels | taken)
        names[box] = next(spare) if box.label in taken else box.label
        taken.add(names[box])
    if renamed := [f"{name} ({' '.join(box.genes)})" for box, name in names.items() if name != box.label]:
        notice(f"boxes with different genes share a symbol, so some are called {listing(renamed)}")
    edges = {path: [Edge(names[a], names[b], sign) for a, b, sign in found] for path, found in relations.items()}
    return Pathways(edges, {name: box for box, name in names.items()})


def _relations(path: Path) -> list[tuple[_Box, _Box, int]]:
    source = str(path)
    root = parse_xml(read_text(path), source)
    if root.tag != "pathway":
        raise InputError(f"expected KGML, which starts with <pathway>, got <{root.tag}>", source)
    entries = {entry.get("id", ""): entry for entry in root.find("entry")}
    edges: list[tuple[_Box, _Box, int]] = []
    skipped: Counter[str] = Counter()
    for relation in root.find("relation"):
        kinds = [subtype.get("name", "") for subtype in relation.find("subtype")]
        if signs := sorted({SIGNS[kind] for kind in kinds if kind in SIGNS}):
            starts, ends = (_boxes(relation.get(end, ""), entries, source) for end in ("entry1", "entry2"))
            edges += product(starts, ends, signs)
        else:
            skipped[" + ".join(kinds) or "no subtype"] += 1
    skipped += Counter(reaction.tag for reaction in root.find("reaction"))
    if skipped:
        notice(f"{source}: relations without a sign are not used: {', '.join(f'{n} {k}' for k, n in skipped.items())}")
    genes = {box for key, e in entries.items() if e.get("type") == "gene" for box in _boxes(key, entries, source)}
    if lone := sorted(box.label for box in genes.difference(*(edge[:2] for edge in edges))):
        notice(f"{source}: boxes without a signed relation are left out: {listing(lone)}")
    return edges


def _boxes(key: str, entries: Mapping[str, Element], source: str) -> Iterator[_Box]:
    """A group stands for its members."""
    pending, seen = [key], {key}
    while pending:
        if (entry := entries.get(key := pending.pop(0))) is None:
            raise InputError(f"refers to the entry {key!r}, which it does not define", source)
        members = [component.get("id", "") for component in entry.find("component")]
        pending += [member for member in members if member not in seen]
        seen.update(members)
        if not members:
            label = next((graphics.get("name", "") for graphics in entry.find("graphics")), "")
            symbols = frozenset(part.strip().removesuffix("...").casefold() for part in label.split(","))
            label = label.removeprefix("TITLE:") if entry.get("type") == "map" else label.partition(",")[0]
            genes = entry.get("name", "").split()
            label = label.strip().removesuffix("...").strip() or "".join(genes[:1]) or f"entry{key}"
            yield _Box(label, tuple(sorted(set(genes))), "".join(genes[:1]), symbols)
