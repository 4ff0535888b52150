"""The mechanisms in a study file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyinfer.formats.evidence.conditions import LEVELS
from pyinfer.formats.models.graphs import parse_sign, split_sif
from pyinfer.formats.models.objects import rule_of
from pyinfer.formats.names import Names, rename_rule
from pyinfer.formats.problem import Document
from pyinfer.model.knowledge import Knowledge
from pyinfer.model.network import Edge
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, Location

EXAMPLES = {
    "fixed": 'fixed = ["A", "B"]',
    "rules": 'rules = { A = "B & !C" }',
    "regulate": 'regulate = { A = ["B"] }',
    "necessary": 'necessary = { A = ["B"] }',
    "group": 'group = { A = [["B", "C"]] }',
    "possible_constant": 'possible_constant = ["A"]',
    "edge_pool": 'edge_pool = ["B -> A", "C -| A"]',
    "resting": "resting = { A = 0 }",
}


def read_knowledge(document: Document, names: Names, base: Knowledge) -> Knowledge:
    """The document's mechanisms added to `base`, those of the network file. Call `names.check` afterwards."""
    document.refuse_other_keys([*EXAMPLES, "readouts", "drugs"])
    reader = _Reader(document, names)

    def regulators(key: str, known: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        merged = dict(known)
        for node, name, value in reader.entries(key):
            merged[node] = tuple(dict.fromkeys(merged.get(node, ()) + reader.nodes(value, key, name)))
        return merged

    return replace(
        base,
        fixed=reader.nodes(document.keys.get("fixed", []), "fixed"),
        rules={**base.rules, **{node: reader.rule(value, name) for node, name, value in reader.entries("rules")}},
        regulate=regulators("regulate", base.regulate),
        necessary=regulators("necessary", base.necessary),
        group={node: reader.groups(value, name) for node, name, value in reader.entries("group")},
        possible_constant=base.possible_constant
        + reader.nodes(document.keys.get("possible_constant", []), "possible_constant"),
        edge_pool=reader.pool(),
        resting={
            **base.resting,
            **{node: reader.level(value, name) for node, name, value in reader.entries("resting")},
        },
        locations={**base.locations, **reader.locations},
    )


class _Reader:
    def __init__(self, document: Document, names: Names) -> None:
        self.document, self.names = document, names
        self.locations = {(key, ""): self.where(key) for key in EXAMPLES if key in document.keys}

    def where(self, key: str, *inner: str) -> Location:
        boolmore = key == "resting" and '"default_sources"' in self.document.text
        return self.document.where("default_sources" if boolmore else key, *inner)

    def malformed(self, value: object, key: str, *inner: str) -> InputError:
        return InputError(f"{key}: expected the form {EXAMPLES[key]}, got {value!r:.60}", self.where(key, *inner))

    def node(self, name: object, key: str, *inner: str) -> str:
        if not isinstance(name, str):
            raise self.malformed(name, key, *inner)
        known = len(self.names.candidates(name.strip())) == 1  # finding a line is slow, and needed only for an error
        return self.names.node(name.strip(), None if known else self.where(key, *inner, name))

    def nodes(self, value: object, key: str, *inner: str) -> tuple[str, ...]:
        listed = value if isinstance(value, list | tuple | set | frozenset) else [value]
        return tuple(self.node(name, key, *inner) for name in listed)

    def entries(self, key: str) -> list[tuple[str, str, Any]]:
        """Each node of a table, with its name as written and its value."""
        if not isinstance(table := self.document.keys.get(key) or {}, Mapping):
            raise self.malformed(table, key)
        entries = [(self.node(name, key), name, value) for name, value in table.items()]
        for node, name, _ in entries:
            if (key, node) in self.locations:
                raise InputError(f"{key}: {node} is given twice; keep one", self.where(key, name))
            self.locations[key, node] = self.where(key, name)
        return entries

    def rule(self, value: object, name: str) -> Rule:
        rule = rule_of(value, self.where("rules", name))
        return rename_rule(rule, {regulator: self.node(regulator, "rules", name) for regulator in rule.names})

    def groups(self, value: object, name: str) -> tuple[tuple[str, ...], ...]:
        if not isinstance(value, list | tuple):
            raise self.malformed(value, "group", name)
        groups = [value] if all(isinstance(member, str) for member in value) else value
        return tuple(self.nodes(group, "group", name) for group in groups if group)

    def level(self, value: object, name: str) -> int:
        if (level := LEVELS.get(str(value).lower())) is None:
            raise self.malformed(value, "resting", name)
        return level

    def pool(self) -> tuple[Edge, ...]:
        if not isinstance(listed := self.document.keys.get("edge_pool", []), list | tuple):
            raise self.malformed(listed, "edge_pool")
        edges: list[Edge] = []
        for entry in listed:
            match entry:
                case str() if len(cells := split_sif(entry.replace("->", " -> ").replace("-|", " -| "))) == 3:
                    source, sign, target = cells
                case [source, target, sign] | {"source": source, "target": target, "sign": sign}:
                    if sign in self.names.candidates(str(sign)) and str(target) not in self.names:
                        sign, target = target, sign  # in the order of SIF
                case _:
                    raise self.malformed(entry, "edge_pool")
            ends = self.node(source, "edge_pool"), self.node(target, "edge_pool")
            # boolmore writes 0 for inhibition.
            ways = (-1,) if str(sign) == "0" else parse_sign(str(sign), self.where("edge_pool", *ends))
            edges += [Edge(*ends, way) for way in ways]
        return tuple(dict.fromkeys(edges))
