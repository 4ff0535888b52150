"""MaBoSS: a network (.bnd) and its settings (.cfg). A node can change wherever its rate is above 0."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pyinfer.formats.models.bnet import Definitions
from pyinfer.formats.models.maboss_syntax import Cases, Token, any_of, boolean, evaluate, rule_of, tokens_of
from pyinfer.formats.names import identifier
from pyinfer.formats.text import excerpt, read_text
from pyinfer.model.function import FALSE, TRUE
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import Edge
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

MAX_ALIASES = 100  # @attributes within one another
_BITS = {"true": 1.0, "false": 0.0}
_DEFAULTS = {"rate_up": "@logic ? 1 : 0", "rate_down": "@logic ? 0 : 1"}


class Configuration(NamedTuple):
    parameters: dict[str, float]
    initial: dict[str, int]


def read_maboss(text: str, source: str) -> Prior:
    """With the settings of the same name, if they lie beside it."""
    settings = Path(source).with_suffix(".cfg")
    known = parse_cfg(read_text(settings), str(settings)) if settings.is_file() else None
    return parse_bnd(text, source, known)


def parse_cfg(text: str, source: str = "<string>") -> Configuration:
    """Parameters and certain initial values; the rest is about simulation."""
    settings, tokens = Configuration({}, {}), tokens_of(text, source)

    def look_up(token: Token) -> Cases:
        if (value := settings.parameters.get(token.text, _BITS.get(token.text.lower()))) is None:
            raise InputError(f"expected a number or a parameter from above, got {excerpt(token.text)}", token.where)
        return {value: TRUE}

    def number(part: list[Token], where: Location) -> float:
        return float(next(iter(evaluate(part, look_up, where))))

    for first in (token for token in tokens if token.text != ";"):
        rest = list(takewhile(lambda token: token.text != ";", tokens))
        match [token.text for token in (first, *rest)]:
            case [name, "=", *_] if name.startswith("$"):
                settings.parameters[name] = number(rest[1:], first.where)
            case [node, ".", "istate", "=", *_]:
                if (value := number(rest[3:], first.where)) >= 0:  # a negative one means random
                    settings.initial[node] = int(value > 0)
            case ["[", node, "]", ".", "istate", "=", _, "[", "0" | "1" as a, "]", ",", _, "[", "0" | "1" as b, "]"]:
                chances = ((a, rest[5]), (b, rest[10]))
                if len(possible := {int(bit) for bit, chance in chances if number([chance], first.where)}) == 1:
                    settings.initial[node] = possible.pop()
    return settings


def parse_bnd(text: str, source: str = "<string>", settings: Configuration | None = None) -> Prior:
    """A node whose rates are both 0 is an input, which rests at its initial value if that is certain.

    >>> parse_bnd("node A { rate_up = B ? $k : 0; rate_down = 0; } node B { logic = NOT A; }").network()
    Network({'A': 'A | B', 'B': '!A'})
    """
    parameters, initial = settings or Configuration({}, {})
    rules, nodes = Definitions(), {}
    for name, attributes in _blocks(tokens_of(text, source)):
        rules.claim(name.text, name.where)
        nodes[name.text] = _Node(name, attributes, rules.lines, parameters)
    if not nodes:
        raise InputError("holds no nodes; expected blocks such as 'Node A { logic = B & !C; }'", source)
    rules.update({name: rule for name, node in nodes.items() if (rule := node.rule())})
    if graded := [name for name, node in nodes.items() if node.graded]:
        notice(f"{source}: the rates of {listing(graded)} have several speeds; only whether they are 0 is used")
    inputs = (node for node in nodes if node not in rules or rules[node].signs == {node: 1})
    resting = Knowledge(resting={node: initial[node] for node in inputs if node in initial})
    edges = (Edge(name, node, sign) for node, rule in rules.items() for name, sign in rule.literals)
    return Prior(tuple(nodes), tuple(edges), dict(rules), resting, source=source)


def _blocks(tokens: Iterator[Token]) -> Iterator[tuple[Token, dict[str, list[Token]]]]:
    def take(pattern: str, wanted: str, after: Token) -> Token:
        token = next(tokens, Token("", after.where))
        if not re.fullmatch(pattern, token.text, re.ASCII):
            raise InputError(f"expected {wanted}, got {excerpt(token.text) if token.text else 'the end'}", token.where)
        return token

    for word in tokens:
        if word.text.lower() != "node":
            populations = ", and populations of cells are not supported" * (word.text in ("division", "death"))
            raise InputError(f"expected 'Node NAME {{ ... }}', got {excerpt(word.text)}{populations}", word.where)
        name = take(r"[A-Za-z_]\w*", "the name of a node", word)
        last, attributes = take("[{]", f"{{ after {name.text}", name), dict[str, list[Token]]()
        while (last := take(r"[A-Za-z_]\w*|[}]", "an attribute such as logic, or }", last)).text != "}":
            if last.text in attributes:
                raise InputError(f"{name.text} has its {last.text} twice; keep one", last.where)
            take("=", f"= after {last.text}", last)
            attributes[last.text] = list(takewhile(lambda token: token.text != ";", tokens))
            if brace := next((token for token in attributes[last.text] if token.text == "}"), None):
                raise InputError(f"expected ; at the end of the {last.text} of {name.text}", brace.where)
        yield name, attributes


class _Node:
    def __init__(
        self, name: Token, attributes: dict[str, list[Token]], nodes: Mapping[str, object], parameters: dict[str, float]
    ) -> None:
        self.name, self.where, self.attributes = name.text, name.where, attributes
        self.nodes, self.parameters, self.graded = nodes, parameters, False
        self._known: dict[str, Cases] = {}
        self._depth = 0

    def rule(self) -> Rule | None:
        if not self.attributes.keys() & {"logic", *_DEFAULTS}:
            if odd := [key for key in self.attributes if key != "description"]:
                raise InputError(f"{self.name} has {listing(odd)}, but no logic, rate_up or rate_down", self.where)
            return None
        up, down = self._possible("rate_up", 0), self._possible("rate_down", 1)
        if up.constant == down.constant == 0:
            return None
        own = Rule.copy_of(self.name)
        rule = (~own & up) | (own & ~down)
        return up if rule == up else rule.simplified()

    def _possible(self, key: str, level: int) -> Rule:
        """Where this rate is above 0; it counts only while the node is at `level`."""
        if key not in self.attributes and "logic" not in self.attributes:
            return Rule.always(0)
        self.attributes.setdefault(key, [Token(word, self.where) for word in _DEFAULTS[key].split()])
        cases, at = self._look_up(Token(f"@{key}", self.where)), {self.name: Rule.always(level)}
        reached = [number for number, when in cases.items() if rule_of(when, self.where).substitute(at).constant != 0]
        if any(isinstance(number, float) and not number >= 0 for number in reached):
            raise InputError(f"the {key} of {self.name} can be negative or undefined; make it 0 there", self.where)
        if len(reached) > 1 and all(reached):
            message = f"the {key} of {self.name} varies but is never 0, so it is no logic; make its lowest rate 0"
            raise InputError(message, self.where)
        self.graded |= len(reached) > 2
        return rule_of(any_of([when for number, when in cases.items() if number]), self.where)

    def _look_up(self, token: Token) -> Cases:
        text, key = token.text, token.text[1:]
        if text.startswith("$"):
            return {self.parameters.get(text, text): TRUE}
        if text in self.nodes or text.lower() in _BITS:
            return boolean(text if text in self.nodes else TRUE if _BITS[text.lower()] else FALSE)
        if not text.startswith("@"):
            hint = "; functions are not supported" if text in ("log", "exp", "pow") else did_you_mean(text, self.nodes)
            raise InputError(f"{self.name} reads {excerpt(text)}, which is not a node{hint}", token.where)
        if key not in self.attributes:
            raise InputError(f"{self.name} reads {text}, but has no attribute {key}", token.where)
        if key not in self._known:
            if (depth := self._depth) > MAX_ALIASES:
                raise LimitError(f"{text} refers to itself, or to over {MAX_ALIASES} other attributes", token.where)
            self._depth += 1
            self._known[key], self._depth = evaluate(self.attributes[key], self._look_up, token.where), depth
        return self._known[key]


def maboss_name(name: str) -> str:
    """MaBoSS reserves its words in any letter case."""
    reserved = name.lower() in (
        "node",
        "and",
        "or",
        "not",
        "xor",
        "log",
        "exp",
        "pow",
        "death",
        "division",
        "rate",
        *_BITS,
    )
    return f"_{name}" if reserved else identifier(name)


def format_bnd(prior: Prior) -> str:
    blocks = []
    for node in prior.nodes:
        lines = ["rate_up = 0", "rate_down = 0"]
        if rule := prior.rules.get(node):
            lines = [f"logic = {rule}", f"rate_up = @logic ? $u_{node} : 0", f"rate_down = @logic ? 0 : $d_{node}"]
        blocks.append(f"Node {node} {{\n" + "".join(f"  {line};\n" for line in lines) + "}\n")
    return "\n".join(blocks)


def format_cfg(prior: Prior) -> str:
    """All rates are 1, and every node but an input with a resting value starts at random."""
    lines = [f"${way}_{node} = 1" for node in prior.rules for way in "ud"]
    lines += [f"{node}.istate = {value}" for node, value in prior.knowledge.resting.items()]
    lines += ["time_tick = 0.5", "max_time = 50", "sample_count = 10000", "thread_count = 1"]
    return "".join(f"{line};\n" for line in lines)
