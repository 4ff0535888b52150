"""A model space as facts for rules.lp and mechanisms.lp, and answer sets as networks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import comb, prod

import numpy as np
from clingo import Symbol

from pyinfer.asp.core.guess import Bits, Element, Guess, Width
from pyinfer.asp.core.program import SHOWN, Program
from pyinfer.model.network import Edge, Network
from pyinfer.model.rule import Literal, Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import encoding, fact, quoted
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring.study import fits_candidate

MAX_TABLE = 1 << 12  # cubes; past it the exact engine cannot cover every function of a node
HINTED_TERMS = 12
LISTED_TERMS = 200  # a given rule with more prime implicants shows none of them to constraints


def cubes(space: RuleSpace) -> int:
    return prod(2 if sign else 3 for sign in space.signs.values())


def form(space: RuleSpace, width: Width) -> str:
    if space.choices is not None:
        return "listed"
    return "table" if cubes(space) <= max(width.table, 2) else "terms" if width.terms else "open"


def _is_complete(space: RuleSpace, width: Width) -> bool:
    count = len(space.literals)
    return form(space, width) != "terms" or (width.terms >= comb(count, count // 2) and count == len(space.regulators))


def rule_size(space: RuleSpace, width: Width) -> int:
    """About how many ground rules it takes to apply a node's rule once."""
    match form(space, width):
        case "listed":
            return 2 + sum(3 * len(rule.function.diagram) for rule in space.choices or ())
        case "table":
            return 4 << len(space.regulators)
        case "terms":
            return 3 * width.terms * len(space.literals)
    return 2 * len(space.literals)


def rule_facts(space: ModelSpace, width: Width, draft: Network | None = None) -> Iterator[str]:
    """With a draft, `departs(N,draft)` tells which rules changed."""
    for node, rules in space.items():
        name = quoted(node)
        yield fact("node", name)
        for source, sign in rules.fixed.literals if rules.fixed else rules.literals:
            yield fact("edge", quoted(source), name, int(sign > 0))
        yield from (fact("pool", quoted(source), name, int(sign > 0)) for source, sign in sorted(rules.pool))
        if draft and not rules.fixed and draft[node].primes() is not None:
            yield from reference_facts(node, "draft", draft[node])
        elif draft and (not rules.fixed or draft[node] != rules.fixed):
            yield fact("departs", name, "draft")
        if rules.choices is not None:
            yield from _option_facts(name, rules.choices)
            continue
        yield fact("terms", name, width.terms) if (kind := form(rules, width)) == "terms" else fact(kind, name)
        yield from (fact("regulator", name, level, quoted(r)) for level, r in enumerate(rules.regulators, start=1))
        yield from (fact("may_be_constant", name, value) for value in sorted(rules.constants))
        yield from (fact("regulate", name, quoted(source)) for source in sorted(rules.required))
        yield from (fact("necessary", name, quoted(source)) for source in sorted(rules.necessary))
        for number, group in enumerate(rules.groups):
            yield from (fact("group", name, number, quoted(source), int(sign > 0)) for source, sign in sorted(group))
        yield from (fact(flag, name) for flag in ("may_be_input", "canalising") if getattr(rules, flag))


def reference_facts(node: str, label: str, rule: Rule) -> Iterator[str]:
    if (primes := rule.primes()) is not None:
        yield fact("reference", quoted(node), label)
        yield from _term_facts("reference", quoted(node), label, primes)


def _term_facts(kind: str, name: str, label: object, terms: Iterable[Iterable[Literal]]) -> Iterator[str]:
    for number, term in enumerate(terms):
        yield fact(f"{kind}_term", name, label, number)
        for source, sign in sorted(term):
            yield fact(f"{kind}_literal", name, label, number, quoted(source), int(sign > 0))


def _option_facts(name: str, choices: Iterable[Rule]) -> Iterator[str]:
    vertices: dict[tuple[str, int, int], int] = {}  # shared between the options
    for number, rule in enumerate(choices):
        own = [0, 1]
        for variable, low, high in rule.function.diagram:
            own.append(vertices.setdefault((rule.names[variable], own[low], own[high]), len(vertices) + 2))
        yield fact("option", name, number, own[-1] if rule.constant is None else rule.constant)
        yield from _term_facts("option", name, number, rule.primes(limit=LISTED_TERMS) or ())
    for (source, *children), vertex in vertices.items():
        yield from (fact("decision", name, vertex, quoted(source), value, to) for value, to in enumerate(children))


@lru_cache(maxsize=1 << 16)
def meaning(atom: Symbol) -> tuple[str, str, int, Literal | None]:
    """The predicate, node, term or option, and literal of an atom of show.lp."""
    node, number, *rest = atom.arguments
    return atom.name, node.string, number.number, (rest[0].string, 2 * rest[1].number - 1) if rest else None


@lru_cache(maxsize=1 << 14)
def _rule(terms: frozenset[frozenset[Literal]]) -> Rule:
    return Rule.from_terms(terms)


def decode(atoms: Iterable[Symbol], nodes: Iterable[str], choices: Mapping[str, tuple[Rule, ...]]) -> Network:
    """The network in the shown atoms of an answer set; `choices` has the options of the listed nodes."""
    terms: dict[str, dict[int, list[Literal]]] = defaultdict(lambda: defaultdict(list))
    chosen = {}
    for predicate, node, number, literal in map(meaning, atoms):
        if predicate == "chosen":
            chosen[node] = number
        else:
            terms[node][number] += [literal] if literal else []
    return Network(
        {
            node: choices[node][chosen[node]]
            if node in choices
            else _rule(frozenset(map(frozenset, terms[node].values())))
            for node in nodes
        }
    )


def edge_of(atom: Symbol) -> Edge:
    """Of an atom uses(N,R,V) or added(N,R,V)."""
    node, source, value = atom.arguments
    return Edge(source.string, node.string, 2 * value.number - 1)


class RuleGuess(Guess):
    programs = ("rules/rules", "rules/mechanisms", "rules/show")
    rule_atoms = SHOWN
    stepping = ("dynamics/evaluation", "dynamics/tissue")
    arguments = ("--configuration=jumpy", "--heuristic=Domain", "--save-progress=1")

    def __init__(self, space: ModelSpace, width: Width) -> None:
        super().__init__(space.regulators())
        self.space, self.width = space, width
        forms = {form(rules, width) for rules in space.values()}
        self.complete = all(_is_complete(rules, width) for rules in space.values())
        self.distinct, self.has_open_rules = forms <= {"table", "listed"}, "open" in forms
        self.choices = {node: rules.choices for node, rules in space.items() if rules.choices is not None}

    def size(self, nodes: Iterable[str]) -> int:
        return sum(rule_size(self.space[node], self.width) for node in nodes)

    def facts(self, reference: Network | None) -> Iterator[str]:
        return rule_facts(self.space, self.width, reference)

    def hints(self, first: Network) -> Iterator[str]:
        for node, rule in first.items():
            yield from _term_facts("hint", quoted(node), "first", rule.primes(limit=HINTED_TERMS) or ())
        yield encoding("rules/preference")

    def elements(self, program: Program, model: Network) -> dict[Element, int]:
        present, uses = set(model.edges()), program.atoms(("uses", 3))
        return {edge: x if edge in present else -x for edge, x in zip(map(edge_of, uses), uses.values())}

    def elements_of(self, model: Network) -> Collection[Element]:
        return model.edges()

    def decode(self, atoms: Sequence[Symbol]) -> Network:
        return decode(atoms, self.space, self.choices)

    def models(self, models: Sequence[Bits]) -> list[Network]:
        atoms = list(self.numbers)
        rows = np.unpackbits(self.packed(models), axis=1, bitorder="little")
        return [self.decode([atoms[i] for i in np.flatnonzero(row)]) for row in rows]

    def check_work(self, study: BooleanStudy) -> float:
        return 300.0 * len(study.rows) + 30 * len(self.space)

    def check(self, models: Sequence[Bits], study: BooleanStudy, stop: Stop) -> list[bool | None]:
        return [None if stop else fits_candidate(model, study) for model in self.models(models)]
