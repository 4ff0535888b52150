"""Rule lists: .bnet (`A, B & !C`) and BooleanNet (`A *= B and not C`)."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pyinfer.formats.formula import is_name, parse_rule, refuse_disguised
from pyinfer.formats.names import plain_name, rename_rule, renaming
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import MAX_NODES
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice
from pyinfer.runtime.stopping import ticking

_HEADER = re.compile(r'"?targets?"?\s*[,;\t]\s*"?(factors?|functions?|rules?)"?\s*([,;\t]\s*"?probabilit\w*"?)?', re.I)
_UPDATE = re.compile(r"(?:\d+\s*:)?([^=*]*)\*\s*=(.*)")  # with an optional rank
_INITIAL = re.compile(r"(.*=)\s*(true|false|random|0|1)", re.I)
_PLAIN = r'[^\s&|!~^(),;"#=<>]'
_BRACKETED = re.compile(rf"(?<!{_PLAIN})(?:{_PLAIN}*+\({_PLAIN}++\))++{_PLAIN}*+")
_HIDDEN = str.maketrans("()", "\N{MEDIUM LEFT PARENTHESIS ORNAMENT}\N{MEDIUM RIGHT PARENTHESIS ORNAMENT}")


def statements(text: str, source: str, comment: str = "#") -> Iterator[tuple[Location, str]]:
    """The lines that hold more than a comment."""
    for number, line in enumerate(ticking(text.split("\n")), 1):
        if line := (re.split(comment, line, maxsplit=1)[0] if "#" in line else line).strip():
            yield Location(source, number), line


class Definitions(dict[str, Rule]):
    """Rules as a file defines them, one by one."""

    def __init__(self) -> None:
        self.lines: dict[str, Location] = {}

    def claim(self, node: str, where: Location) -> None:
        if not is_name(node):
            raise InputError(f"{excerpt(node)} cannot name a node; a name has no spaces, brackets or operators", where)
        if node in self.lines:
            lines = f"lines {self.lines[node].line} and {where.line}"
            raise InputError(f"{node} is defined twice, on {lines}; keep one rule, or join them with |", where)
        if len(self.lines) >= MAX_NODES:
            raise LimitError(f"the network has more than {MAX_NODES:,} nodes", where)
        self.lines[node] = where

    def define(self, node: str, formula: str, where: Location) -> None:
        self.claim(node, where)
        self[node] = parse_rule(formula, where)

    def prior(self, source: str) -> Prior:
        if not self:
            raise InputError("holds no rules; expected lines such as 'A, B & !C'", source)
        refuse_disguised(self, self.lines.__getitem__)
        return Prior.from_rules(dict(self), source)


def parse_bnet(text: str, source: str = "<string>") -> Prior:
    """Read one `target, rule` a line, with or without a header.

    >>> parse_bnet("targets, functions\\nV-ATPase, true\\n8-nitro, not V-ATPase").network()
    Network({'V-ATPase': '1', '8-nitro': '!V-ATPase'})
    """
    rules = Definitions()
    text, bracketed = _hide_brackets(text)
    headed = ""
    for where, line in statements(text, source):
        if (line == headed or not (rules or headed)) and (header := _HEADER.fullmatch(line.rstrip(",; \t"))):
            headed = line  # it comes again where two files were joined
            if header[2]:
                raise InputError("probabilistic networks are not supported; give each node one rule", where)
            continue
        if not (line := line.rstrip(",; \t")):  # empty cells, quotes and other separators come from spreadsheets
            continue
        node, comma, formula = line.partition(",")
        if not comma:
            node, comma, formula = line.partition(";" if ";" in line else "\t")
        if not comma:
            raise InputError(f"expected 'target, rule', such as 'A, B & !C', got {excerpt(line)}", where)
        if "," in formula and re.fullmatch(r"[\d.\s]+", formula.rpartition(",")[2]):
            raise InputError("a third column of probabilities is not supported; give each node one rule", where)
        if "[" in formula and re.search(r"\w\[-\d+\]", formula):
            raise InputError("time delays are not supported; give each step of a delay a node of its own", where)
        rules.define(node.strip().strip('"'), formula.strip().strip('"'), where)
    prior = rules.prior(source)
    if bracketed:
        named = {bracketed.get(node, node): rename_rule(rule, bracketed) for node, rule in rules.items()}
        return Prior.from_rules(named, source)
    return prior


def _hide_brackets(text: str) -> tuple[str, dict[str, str]]:
    """CaSQ keeps names such as `Kin(K1/2)_active`. One counts if it has a rule, or goes on after its brackets."""
    defined = set(re.findall(r'(?m)^[ \t"]*([^\s,;"(]*+\([^\s,;"]*)', text))
    hidden: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        name = match[0]
        if name not in defined and not (is_name(name.partition("(")[0]) and is_name(name.rpartition(")")[2])):
            return name
        hidden[spelt := name.translate(_HIDDEN)] = name
        return spelt

    if not defined and not re.search(r"\)[^\s&|)]", text):
        return text, {}
    return _BRACKETED.sub(hide, text), hidden


def parse_booleannet(text: str, source: str = "<string>") -> Prior:
    """Read `A *= rule` lines. A node that has only an initial value is an input, which rests at that value."""
    rules = Definitions()
    lines = list(statements(text, source))
    starred = any(_UPDATE.fullmatch(line) for _, line in lines)
    initial: dict[str, str] = {}
    for where, line in lines:
        if update := _UPDATE.fullmatch(line):
            rules.define(update[1].strip(), update[2], where)
        elif not starred and "=" in line:
            node, _, formula = line.partition("=")
            rules.define(node.strip(), formula, where)
        elif (start := _INITIAL.fullmatch(line)) and all(is_name(n.strip()) for n in start[1].split("=")[:-1]):
            initial |= {node.strip(): start[2].lower() for node in start[1].split("=")[:-1]}
        else:
            raise InputError(f"expected 'A *= rule' or 'A = True', got {excerpt(line)}", where)
    prior = rules.prior(source)
    if unused := sorted(initial.keys() - set(prior.nodes)):
        notice(f"{source}: left out {listing(unused)}, which only the initial state names")
    if len({int(rank[1]) for _, line in lines if (rank := re.match(r"(\d{1,9})\s*:", line))}) > 1:
        notice(f"{source}: ranks are not used; no node is updated before another")
    inputs = [node for node in prior.ruleless_inputs() if initial.get(node, "random") != "random"]
    return replace(prior, knowledge=Knowledge(resting={node: int(initial[node] in ("true", "1")) for node in inputs}))


def format_bnet(network: Mapping[str, Rule]) -> str:
    renamed = renaming(network, plain_name)  # only a network built by hand has such names

    def spell(name: str) -> str:
        return renamed.get(name, name)

    return "targets, factors\n" + "".join(f"{spell(node)}, {rule.text(spell)}\n" for node, rule in network.items())


def format_booleannet(network: Mapping[str, Rule]) -> str:
    words = ("False", "True", "not ", " and ", " or ")
    return "".join(f"{node} *= {rule.text(words=words)}\n" for node, rule in network.items())
