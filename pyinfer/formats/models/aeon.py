"""AEON's format: a graph with optional, unsigned and required edges, and known or half-known rules."""

import re

from pyinfer.formats.formula import is_name
from pyinfer.formats.models.bnet import Definitions, statements
from pyinfer.formats.models.sketch import Sketch, parse_sketch
from pyinfer.formats.models.sketchbook import read_annotations
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import MAX_IN_DEGREE, Edge
from pyinfer.model.rule import Literal, Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

_ARROW = re.compile(r"-([>|?])(\??)")
_WAYS = {">": (1,), "|": (-1,), "?": (1, -1)}


class _Regulation:
    """The edges that enter one node."""

    def __init__(self) -> None:
        self.literals: list[Literal] = []
        self.required: list[str] = []
        self.lines: dict[str, Location] = {}

    def add(self, regulator: str, ways: tuple[int, ...], required: bool, where: Location) -> None:
        if regulator in self.lines:
            raise InputError(f"this edge is on line {self.lines[regulator].line} too; keep one (-? is any sign)", where)
        if len(self.lines) >= MAX_IN_DEGREE:
            raise LimitError(f"a node may have {MAX_IN_DEGREE} regulators", where)
        self.lines[regulator] = where
        self.literals += [(regulator, way) for way in ways]
        self.required += [regulator] * required


def parse_aeon(text: str, source: str = "<string>") -> Prior:
    """A file with every rule is a draft; in any other, the rules that it gives must be kept.

    >>> parse_aeon("A -> B\\nC -|? B").knowledge.regulate
    {'B': ('A',)}
    """
    graph, formulas, rules = _read_lines(text, source)
    arrows = {
        (name, node): ([sign for other, sign in edges.literals if other == name], name in edges.required)
        for node, edges in graph.items()
        for name in edges.lines
    }
    annotations = read_annotations(text, source, arrows, formulas)
    sketches = {node: parse_sketch(formula, graph, rules.lines[node]) for node, formula in formulas.items()}
    _refuse_shared_functions(sketches, rules, graph)
    necessary: dict[str, tuple[str, ...]] = {}
    choices: dict[str, tuple[Rule, ...]] = {}
    for node, sketch in sketches.items():
        regulation, where = graph[node], rules.lines[node]
        if strangers := [name for name in sketch.regulators if name not in regulation.lines]:
            raise InputError(f"the rule of {node} uses {strangers[0]}; add the edge '{strangers[0]} -? {node}'", where)
        if not sketch.calls:
            rules[node] = _checked(node, sketch.outer, regulation, where)
        elif (needed := _restrict_edges(sketch, regulation)) is not None:
            necessary |= {node: needed} if needed else {}
        elif found := sketch.choices(regulation.literals, regulation.required, where):
            choices[node] = found
        else:
            raise InputError(f"no rule of this form respects the edges of {node}; loosen one with ?", where)
    # A required self-activation alone leaves one rule: that of an input.
    unknown = frozenset(
        node
        for node, regulation in graph.items()
        if node not in rules
        and (regulation.lines or node in formulas)
        and (regulation.literals, regulation.required) != ([(node, 1)], [node])
    )
    knowledge = Knowledge(
        rules=dict(rules) if unknown else {},
        choices=choices,
        regulate={node: tuple(regulation.required) for node, regulation in graph.items() if regulation.required},
        necessary=necessary,
        possible_constant=tuple(node for node, found in choices.items() if not any(rule.signs for rule in found)),
        locations={("regulate", node): min(edges.lines.values()) for node, edges in graph.items() if edges.lines}
        | {(key, node): where for node, where in rules.lines.items() for key in ("rules", "choices", "necessary")},
    )
    edges = tuple(Edge(name, node, sign) for node, regulation in graph.items() for name, sign in regulation.literals)
    return Prior(tuple(graph), edges, dict(rules), knowledge, unknown, source=source, annotations=annotations)


def _read_lines(text: str, source: str) -> tuple[dict[str, _Regulation], dict[str, str], Definitions]:
    graph: dict[str, _Regulation] = {}
    formulas, rules = {}, Definitions()
    for where, line in statements(text, source):
        if line.startswith("$") and ":" in line:
            node, _, formula = map(str.strip, line[1:].partition(":"))
            rules.claim(node, where)
            formulas[node] = formula
            graph.setdefault(node, _Regulation())
            continue
        parts = [part.strip() for part in _ARROW.split(line)]
        if len(parts) != 4 or not (is_name(parts[0]) and is_name(parts[3])):
            raise InputError(f"expected an edge ('A -> B', -|, -?) or a rule ('$B: A'), got {excerpt(line)}", where)
        regulator, head, optional, node = parts
        graph.setdefault(regulator, _Regulation())
        graph.setdefault(node, _Regulation()).add(regulator, _WAYS[head], not optional, where)
    if not graph:
        raise InputError("holds no edges or rules; expected lines such as 'A -> B' and '$B: A'", source)
    return graph, formulas, rules


def _refuse_shared_functions(sketches: dict[str, Sketch], rules: Definitions, graph: dict[str, _Regulation]) -> None:
    users: dict[str, str] = {}
    for node, sketch in sketches.items():
        for function, arguments in dict(sketch.calls.values()).items():
            if users.setdefault(function, node) != node:
                raise InputError(
                    f"the unknown function {function} is also in the rule of {users[function]}, but rules are inferred "
                    "node by node; give it another name here, or make it a node of its own",
                    rules.lines[node],
                )
            if not arguments:
                hint = did_you_mean(function, graph[node].lines)
                notice(f"{rules.lines[node]}: {function} is not a node{hint}; read as an unknown constant")


def _checked(node: str, rule: Rule, regulation: _Regulation, where: Location) -> Rule:
    for name, sign in rule.literals:
        if (name, sign) not in regulation.literals:
            arrow, acts = ("->", "inhibit") if sign < 0 else ("-|", "activate")
            raise InputError(
                f"the rule lets {name} {acts} {node}, against the edge {name}{arrow}{node} on line "
                f"{regulation.lines[name].line}; change one of them, or write -? for any sign",
                where,
            )
    if idle := [name for name in regulation.required if name not in rule.signs]:
        notice(f"{where}: the rule of {node} does not depend on {listing(idle)}; such an edge is read as optional")
        regulation.required = [name for name in regulation.required if name in rule.signs]
    return rule


def _restrict_edges(sketch: Sketch, regulation: _Regulation) -> tuple[str, ...] | None:
    """Where fewer edges and `necessary` say just what the sketch says: drop those edges, and name the necessary."""
    if (form := sketch.conjunction()) is None:
        return None
    factors, free = form
    kept = [literal for literal in regulation.literals if literal in factors or literal[0] in free]
    # `necessary` rules out the constant 0, so it is exact only where a required edge does so too.
    exact = not factors or bool(regulation.required)
    if not (exact and kept and set(kept) >= set(factors) and dict(kept).keys() >= set(regulation.required)):
        return None
    regulation.literals = kept
    return tuple(name for name, _ in factors)


def format_aeon(prior: Prior) -> str:
    """Names must be identifiers. Edges that a rule uses are required, unless the prior states which are."""
    ways: dict[tuple[str, str], set[int]] = {}
    inputs = dict.fromkeys(prior.ruleless_inputs())
    for source, target, sign in prior.edges:
        if target not in inputs:
            ways.setdefault((source, target), set()).add(sign)
    for node, rule in prior.rules.items():
        ways |= {(name, node): {1, -1} for name in rule.names if (name, node) not in ways}
    required = prior.knowledge.regulate or {node: tuple(rule.signs) for node, rule in prior.rules.items()}
    lines = [
        f"{source} -{'?' if len(signs) > 1 else '>' if 1 in signs else '|'}"
        f"{'' if source in required.get(target, ()) else '?'} {target}"
        for (source, target), signs in ways.items()
    ]
    linked = {name for pair in ways for name in pair}
    lines += [f"{node} -> {node}\n${node}: {node}" for node in inputs if node not in linked]
    words = ("false", "true", "!", " & ", " | ")
    lines += [f"${node}: {rule.text(words=words)}" for node, rule in prior.rules.items()]
    return "".join(f"{line}\n" for line in lines)
