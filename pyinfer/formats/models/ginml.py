"""Reads GINsim's models: GINML, alone or zipped."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from pyinfer.formats.formula import build_rule, is_name, parse_rule
from pyinfer.formats.models.boolean_encoding import arithmetic
from pyinfer.formats.models.logical import Cases, level_of, logical_network, refuse_levels
from pyinfer.formats.models.xml_tree import Element, parse_xml
from pyinfer.formats.names import rename_rule
from pyinfer.formats.text import MAX_BYTES, File, decode, excerpt
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MAX_LEVEL, MultilevelNetwork, Variable
from pyinfer.model.network import MAX_NODES, Edge
from pyinfer.model.rule import Literal, Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

MEMBER = "GINsim-data/regulatoryGraph.ginml"
MAX_MEMBERS = 1000
MAX_LITERALS = 500_000
MULTI_VALUED = re.compile(r"""<node\s[^<]*?\bmaxvalue\s*=\s*["']\s*0*(?:[2-9]|[1-9]\d)""")
_WAYS = {"positive": (1,), "negative": (-1,)}
Postfix = list[str | int]  # over tests "ID:K", which hold when the node is at level K or above


class _Interaction(NamedTuple):
    """It is active from its threshold up to the next of the same edge."""

    id: str
    source: str
    low: int
    beyond: int | None  # the first level at which it is inactive again
    sign: str

    def active(self) -> Postfix:
        reached = f"{self.source}:{self.low}"
        return [reached, f"{self.source}:{self.beyond}", NOT, AND] if self.beyond else [reached]


def unpack(content: bytes, source: str) -> tuple[dict[str, bytes], str]:
    """The files in a .zginml, and the name of the one that holds the model."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        parts = archive.infolist()
        if len(parts) > MAX_MEMBERS or sum(part.file_size for part in parts) > MAX_BYTES:
            raise LimitError(f"unpacks to more than {MAX_BYTES // 10**6} MB or {MAX_MEMBERS:,} files", source)
        if any(part.compress_type > zipfile.ZIP_DEFLATED for part in parts):  # other methods inflate without a bound
            raise ValueError("it is not compressed as GINsim does it")
        files = {part.filename: archive.open(part).read(part.file_size) for part in parts}
    except InputError:
        raise
    except Exception as error:  # zipfile lets through whatever its decompressors raise
        raise InputError(f"is not a readable .zginml ({error}); save it again in GINsim", source) from None
    models = [name for name in files if name.endswith("ginml") and not name.startswith("__MACOSX")]
    if MEMBER not in files and len(models) != 1:
        raise InputError(f"expected a zip file with {MEMBER}, but it holds {listing(files) or 'nothing'}", source)
    return files, MEMBER if MEMBER in files else models[0]


def ginml_text(file: File) -> str:
    if not file.content.startswith(b"PK"):
        return file.text
    files, member = unpack(file.content, file.name)
    return decode(files[member], file.name)


def graph_of(root: Element) -> Element:
    graphs = list(root.find("graph")) if root.tag == "gxl" else []
    if len(graphs) != 1:
        raise InputError(f"expected GINML, which has one <graph> in a <gxl>, got <{root.name}>", root.where)
    if (kind := graphs[0].get("class", "regulatory")) != "regulatory":
        raise InputError(f"holds a graph of the class {kind!r}; save the regulatory graph instead", graphs[0].where)
    return graphs[0]


def nodes_of(graph: Element) -> dict[str, Element]:
    """By id, in the order that GINsim shows."""
    nodes: dict[str, Element] = {}
    for node in graph.find("node"):
        if not (key := node.get("id").strip()) or nodes.setdefault(key, node) is not node:
            raise InputError(f"each node needs an id of its own, got {key!r}", node.where)
        if len(nodes) > MAX_NODES:
            raise LimitError(f"the network has more than {MAX_NODES:,} nodes", node.where)
    if not nodes:
        raise InputError("the graph has no <node>", graph.where)
    return {key: nodes[key] for key in graph.get("nodeorder").split() if key in nodes} | nodes


def is_input(node: Element) -> bool:
    return node.get("input").lower() in ("true", "1")


def _level(text: str, what: str, low: int, high: int, where: Location) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*", text) or not low <= int(text) <= high:
        raise InputError(f"expected {what} from {low} to {high}, got {excerpt(text)}", where)
    return int(text)


class _Model:
    """For each node but the inputs, the condition of each level above 0. A bare graph has none at all."""

    def __init__(self, text: str, source: str) -> None:
        graph = graph_of(parse_xml(text, source))
        self.nodes = nodes = nodes_of(graph)
        self.tops = {k: _level(n.get("maxvalue", "1"), "a maxvalue", 1, MAX_LEVEL, n.where) for k, n in nodes.items()}
        self.entering: dict[str, dict[str, list[_Interaction]]] = {key: {} for key in nodes}
        for edge in graph.find("edge"):
            self._add(edge)
        for own in (own for entering in self.entering.values() for own in entering.values()):
            own.sort(key=lambda interaction: interaction.low)
            own[:-1] = (a._replace(beyond=min(a.beyond or b.low, b.low)) for a, b in pairwise(own))
        self.levels = {key: self._levels(key) for key, node in nodes.items() if not is_input(node)}
        stated = {key for key, n in nodes.items() if self.levels.get(key) or any(n.find("parameter"))}
        blank = [key for key in self.levels if self.entering[key] and key not in stated]
        self.bare = bool(blank) and not stated
        if blank and stated:
            notice(f"{source}: {listing(blank)} has regulators but no function, so its level is 0, as in GINsim")
        self.aliases: dict[str, tuple[str, ...]] = {}
        for key, node in nodes.items():
            if (name := node.get("name").strip()) and name not in nodes:
                self.aliases[name] = (*self.aliases.get(name, ()), key)

    def _add(self, edge: Element) -> None:
        source, target = ends = edge.get("from").strip(), edge.get("to").strip()
        for end in (end for end in ends if end not in self.nodes):
            raise InputError(f"{end!r} is not the id of a node{did_you_mean(end, self.nodes)}", edge.where)
        top, own = self.tops[source], self.entering[target].setdefault(source, [])
        effects = edge.get("effects").split() or [f"{edge.get('minvalue', '1')}:{edge.get('sign')}"]
        for text, _, sign in (effect.partition(":") for effect in effects):
            low, last = _level(text, f"a threshold of {source}", 1, top, edge.where), edge.get("maxvalue", "max")
            high = top if last.startswith(("m", "-")) else _level(last, "a maxvalue", low, MAX_LEVEL, edge.where)
            if any(other.low == low for other in own):
                raise InputError(f"two edges from {source} to {target} have the threshold {low}; keep one", edge.where)
            key = edge.get("id", f"{source}:{target}") + f":{low}" * bool(edge.get("effects"))
            own.append(_Interaction(key, source, low, high + 1 if high < top else None, sign))

    def regulators(self, key: str) -> list[Literal]:
        interactions = (one for own in self.entering[key].values() for one in own)
        return list(dict.fromkeys((one.source, way) for one in interactions for way in _WAYS.get(one.sign, (1, -1))))

    def _levels(self, key: str) -> dict[int, Rule]:
        """As in GINsim, a parameter overrides the expressions in the one context that it names."""
        node, top = self.nodes[key], self.tops[key]
        expressed: dict[int, list[Postfix]] = {}
        for value in node.find("value"):
            level = _level(value.get("val"), "a level", 0, top, value.where)
            expressed.setdefault(level, []).extend(self._expression(key, part) for part in value.find("exp"))
        contexts: dict[int, list[Postfix]] = {}
        for active, level in self._parameters(key).items():
            contexts.setdefault(level, []).append(_joined(AND, list(self._context(key, active))))
        rules = {}
        for level in range(1, top + 1):
            others = [context for other, own in contexts.items() if other != level for context in own]
            parts = expressed.get(level, [])
            parts = [[*_joined(OR, parts), *_joined(OR, others), NOT, AND]] if parts and others else parts
            if parts := parts + contexts.get(level, []):
                index: dict[str, int] = {}
                program = [index.setdefault(x, len(index)) if isinstance(x, str) else x for x in _joined(OR, parts)]
                rule = build_rule(index, program, node.where)
                rules[level] = rule.simplified() if contexts else rule
        return rules

    def _parameters(self, key: str) -> dict[frozenset[_Interaction], int]:
        node, top = self.nodes[key], self.tops[key]
        known = {one.id: one for own in self.entering[key].values() for one in own}
        basal = _level(node.get("basevalue", "0"), "a basevalue", 0, top, node.where)
        levels: dict[frozenset[_Interaction], int] = {frozenset(): basal} if basal else {}
        for parameter in node.find("parameter"):
            active, where = set(), parameter.where
            for name in parameter.get("idActiveInteractions").split():
                if not (one := known.get(name) or known.get(re.sub(r"[:#]\d+$", "", name))):
                    raise InputError(f"{name!r} is not the id of an edge into {key}{did_you_mean(name, known)}", where)
                active.add(one)
            level = _level(parameter.get("val"), "a level", 0, top, where)
            if levels.setdefault(frozenset(active), level) != level:
                raise InputError(f"two parameters give {key} different levels for the same edges; keep one", where)
            if len(levels) * len(known) > MAX_LITERALS:
                raise LimitError(f"the parameters of {key}, times its edges, pass {MAX_LITERALS:,}", where)
        return levels

    def _context(self, key: str, active: frozenset[_Interaction]) -> Iterator[Postfix]:
        for own in self.entering[key].values():
            yield from [one.active() for one in own if one in active] or [[*_any_active(own), NOT]]

    def _expression(self, key: str, part: Element) -> Postfix:
        """`A` holds while any interaction from A is active, `A:2` that with the threshold 2, and `A#2` the second."""
        meanings: dict[str, Postfix] = {}

        def operand(match: re.Match[str]) -> str:
            name, mark, number = match[0], "", ""
            if name not in self.entering[key] and (parts := re.fullmatch(r"(.+)([:#])([0-9]{1,3})", name)):
                name, mark, number = parts.groups()
            own = self.entering[key].get(name, [])
            own = [one for i, one in enumerate(own, 1) if not mark or int(number) == (i if mark == "#" else one.low)]
            if not own:
                wanted = "with that threshold " * bool(mark)
                message = f"the function of {key} reads {excerpt(match[0])}, but no edge {wanted}leads from it; add one"
                raise InputError(message + did_you_mean(name, self.entering[key]) * (not mark), part.where)
            meanings[spelt := match[0] if is_name(match[0]) else f"{len(meanings)}::"] = _any_active(own)
            return spelt

        rule = parse_rule(re.sub(r"[^\s!&|()]+", operand, part.get("str")), part.where)
        return [new for old in rule.postfix() for new in (meanings[old] if isinstance(old, str) else [old])]


def _any_active(interactions: list[_Interaction]) -> Postfix:
    first, last = interactions[0], interactions[-1]
    if all(a.beyond == b.low for a, b in pairwise(interactions)):
        return first._replace(beyond=last.beyond).active()
    return _joined(OR, [one.active() for one in interactions])


def _joined(operator: int, parts: list[Postfix]) -> Postfix:
    items = [item for i, part in enumerate(parts) for item in (*part, *[operator] * (i > 0))]
    return items or [TRUE if operator == AND else FALSE]


def parse_ginml(text: str, source: str = "<string>") -> Prior:
    """A Boolean model or, if no node has a function, a signed graph. Nodes go by their ids, and names are aliases.

    >>> edge, value = '<edge from="A" to="A" sign="negative"/>', '<value val="1"><exp str="!A"/></value>'
    >>> parse_ginml(f'<gxl><graph><node id="A">{value}</node>{edge}</graph></gxl>').network()
    Network({'A': '!A'})
    """
    model = _Model(text, source)
    refuse_levels(model.tops, source)
    if model.bare:
        edges = [Edge(name, key, sign) for key in model.levels for name, sign in model.regulators(key)]
        return Prior(tuple(model.nodes), tuple(edges), aliases=model.aliases, source=source)
    plain = {f"{key}:1": key for key in model.nodes}
    rules = {key: rename_rule(levels[1], plain) if levels else Rule.always(0) for key, levels in model.levels.items()}
    edges = [Edge(name, key, sign) for key, rule in rules.items() for name, sign in rule.literals]
    return Prior(tuple(model.nodes), tuple(edges), rules, aliases=model.aliases, source=source)


def parse_levelled_ginml(text: str, source: str = "<string>") -> MultilevelNetwork:
    model = _Model(text, source)
    variables = {key: Variable(number, key, 0, top) for number, (key, top) in enumerate(model.tops.items(), 1)}

    def cases(key: str, levels: Mapping[int, Rule]) -> Cases:
        def spell(test: str) -> str:
            name, _, level = test.rpartition(":")
            return f"min(1,max(0,{level_of(variables[name], variables[key])}-{int(level) - 1}))"

        conditions = {level: arithmetic(rule, spell) for level, rule in levels.items()}
        return Cases(None if model.bare else 0, conditions, model.regulators(key), model.nodes[key].where)

    aliases = {name: keys[0] for name, keys in model.aliases.items() if len(keys) == 1}
    return logical_network(variables, {key: cases(key, own) for key, own in model.levels.items()}, {}, aliases, source)
