"""Reads SBML-qual, through libsbml. Import this module only when needed: libsbml is slow to load."""

import operator
import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, TypeVar
from xml.parsers import expat

import libsbml

from pyinfer.formats.formula import IMPLIES, XOR, build_rule
from pyinfer.formats.models.logical import refuse_levels
from pyinfer.formats.names import rename
from pyinfer.formats.text import notice_once
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import Edge
from pyinfer.model.rule import Literal, Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

T = TypeVar("T")

MAX_DEPTH = 10_000  # of XML elements
_STACK_PER_LEVEL = 20 << 10  # libsbml recurses once per level; Windows refuses a stack of 256 MiB
_JOINS = {libsbml.AST_LOGICAL_AND: AND, libsbml.AST_LOGICAL_OR: OR, libsbml.AST_LOGICAL_XOR: XOR}
_JOINS |= {libsbml.AST_LOGICAL_IMPLIES: IMPLIES}
_RELATIONS = {
    libsbml.AST_RELATIONAL_EQ: operator.eq,
    libsbml.AST_RELATIONAL_NEQ: operator.ne,
    libsbml.AST_RELATIONAL_GEQ: operator.ge,
    libsbml.AST_RELATIONAL_GT: operator.gt,
    libsbml.AST_RELATIONAL_LEQ: operator.le,
    libsbml.AST_RELATIONAL_LT: operator.lt,
}
_WAYS = {libsbml.INPUT_SIGN_POSITIVE: (1,), libsbml.INPUT_SIGN_NEGATIVE: (-1,)}


def read_qual(text: str, source: str, convert: Callable[[Any], T]) -> T:
    """What `convert` makes of the file's qual model (libsbml's QualModelPlugin), which lives only during the call.

    Entities are refused before libsbml sees the text, so none is fetched or expanded.
    """
    body = re.sub(r"\A\s*<\?xml[^>]*\?>", lambda match: "\n" * match[0].count("\n"), text)  # it is decoded already
    depth = _vet(body, source)

    def job() -> T:
        document = libsbml.readSBMLFromString(f'<?xml version="1.0" encoding="UTF-8"?>{body}')
        try:
            qual = document.getModel() and document.getModel().getPlugin("qual")
            if not qual or not qual.getNumQualitativeSpecies():
                raise InputError("is not an SBML-qual model: it has no qualitative species", source)
            _refuse_lost_math(document, source)
            model = document.getModel()
            if model.getNumRules() + model.getNumEvents() + model.getNumReactions() + model.getNumInitialAssignments():
                notice_once(f"{source}: reactions, rules, events and initial assignments are not used", hash(text))
            return convert(qual)
        finally:
            document.setModel(None)  # freeing recurses too

    usual = threading.stack_size((4 << 20) + depth * _STACK_PER_LEVEL)
    try:
        with ThreadPoolExecutor(1) as deep:
            try:
                reading = deep.submit(job)
            except RuntimeError:
                raise LimitError(f"no memory is left to read XML nested {depth:,} deep; allow more", source) from None
            return reading.result()
    finally:
        threading.stack_size(usual)


def _vet(text: str, source: str) -> int:
    """How deep libsbml will nest this text."""
    parser, deepest = expat.ParserCreate(), 0
    frames = [[0, 0]]  # for each open element: the depth so far, and what each further child adds to it

    def refuse(*_: object) -> None:
        where = Location(source, parser.CurrentLineNumber)
        raise InputError("a DOCTYPE can declare entities, which are not read; remove it", where)

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal deepest
        where, parent = Location(source, parser.CurrentLineNumber), frames[-1]
        parent[0] += parent[1]
        parent[1] |= tag.rpartition(":")[2] in ("plus", "times")  # their operands become a chain
        frames.append([parent[0] + 1, 0])
        if (deepest := max(deepest, parent[0] + 1)) > MAX_DEPTH:
            raise LimitError(f"XML is nested over {MAX_DEPTH:,} deep", where)
        for key, effect in attributes.items():
            if key.endswith("transitionEffect") and effect not in ("none", "assignmentLevel"):
                raise InputError(
                    f"the transitionEffect is {effect!r}, as in a Petri net that produces and consumes; "
                    "a logical model has 'none' on inputs and 'assignmentLevel' on outputs",
                    where,
                )

    def leave(_: object) -> None:
        frames.pop()

    parser.StartDoctypeDeclHandler, parser.StartElementHandler, parser.EndElementHandler = refuse, enter, leave
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"not valid XML: {expat.ErrorString(error.code)}", Location(source, error.lineno)) from None
    return deepest


def _refuse_lost_math(document: Any, source: str) -> None:
    """Real files break many of SBML's rules harmlessly; these errors mean that part of a formula was skipped."""
    fatal = (libsbml.InvalidMathElement, libsbml.DisallowedMathMLSymbol, libsbml.BadMathML, libsbml.BadMathMLNodeType)
    for error in map(document.getError, range(document.getNumErrors())):
        if error.getErrorId() in fatal:
            message = f"cannot read this formula: {error.getShortMessage()}"
            raise InputError(message, Location(source, error.getLine()))


def top_levels(qual: Any, source: str) -> dict[str, int]:
    """The highest level of each species, by id: its maxLevel, or else the highest that the file gives or asks of it."""
    given: dict[str, int] = {}
    for transition in qual.getListOfTransitions():
        terms = filter(None, [transition.getDefaultTerm(), *transition.getListOfFunctionTerms()])
        if results := [term.getResultLevel() for term in terms if term.isSetResultLevel()]:
            given |= {output.getQualitativeSpecies(): max(results) for output in transition.getListOfOutputs()}
    entries = list(qual.getListOfQualitativeSpecies())
    if any(not entry.isSetMaxLevel() and entry.getId() not in given for entry in entries):
        given = dict(sorted(_asked_levels(qual))) | given
    tops: dict[str, int] = {}
    for entry in entries:
        key, where = entry.getId(), Location(source, entry.getLine())
        if not key or key in tops:
            raise InputError(f"each species needs an id of its own, got {key!r}", where)
        start = entry.getInitialLevel() if entry.isSetInitialLevel() else 0
        tops[key] = entry.getMaxLevel() if entry.isSetMaxLevel() else max(1, start, given.get(key, 1))
        if not 0 <= start <= tops[key]:
            raise InputError(f"{key} has the initialLevel {start}; use 0 to its maxLevel, {tops[key]}", where)
    return tops


def _asked_levels(qual: Any) -> Iterator[tuple[str, int]]:
    """Each species with a level that it needs for some comparison to go either way."""
    above = (libsbml.AST_RELATIONAL_GT, libsbml.AST_RELATIONAL_LEQ)
    below = (libsbml.AST_RELATIONAL_LT, libsbml.AST_RELATIONAL_GEQ)
    for transition in qual.getListOfTransitions():
        inputs = [part for part in transition.getListOfInputs() if part.isSetThresholdLevel()]
        yield from ((part.getQualitativeSpecies(), part.getThresholdLevel()) for part in inputs)
        thresholds = thresholds_of(transition)
        pending = [term.getMath() for term in transition.getListOfFunctionTerms() if term.isSetMath()]
        while pending:
            node = pending.pop()
            pending += (children := children_of(node))
            for left, right in pairwise(children if node.getType() in _RELATIONS else ()):
                for name, other, strict in ((left, right, above), (right, left, below)):
                    level = other.getValue() if other.isNumber() else thresholds.get(other.getName(), 0)
                    if name.isName() and 0 <= level < 2**31:
                        yield name.getName(), int(level) + (node.getType() in strict)


def transitions_of(qual: Any, source: str) -> dict[str, list[Any]]:
    """By id, the transition that sets each species, or all that only list its inputs. The other species are inputs."""
    constant = {entry.getId(): entry.getConstant() for entry in qual.getListOfQualitativeSpecies()}
    found: dict[str, list[Any]] = {}
    for transition in qual.getListOfTransitions():
        where = Location(source, transition.getLine())
        inputs, outputs = list(transition.getListOfInputs()), list(transition.getListOfOutputs())
        for part in (*inputs, *outputs):
            check_species(part.getQualitativeSpecies(), constant, where)
        if not outputs:
            raise InputError("the transition has no output; name the species that it sets", where)
        if inputs or _has_terms(transition):
            for key in (output.getQualitativeSpecies() for output in outputs):
                if key in found and (_has_terms(transition) or _has_terms(found[key][0])):
                    lines = f"lines {found[key][0].getLine()} and {where.line}"
                    raise InputError(f"{key} is set twice, on {lines}; keep one", where)
                found.setdefault(key, []).append(transition)
    if held := [key for key in found if constant[key]]:
        notice(f'{source}: {listing(held)} is constant, so an input; to use its transition, write constant="false"')
    return {key: own for key, own in found.items() if not constant[key]}


def _has_terms(transition: Any) -> bool:
    return bool(transition.getDefaultTerm() or transition.getNumFunctionTerms())


def resting_of(qual: Any, regulated: Container[str]) -> dict[str, int]:
    entries = (entry for entry in qual.getListOfQualitativeSpecies() if entry.getId() not in regulated)
    return {entry.getId(): entry.getInitialLevel() for entry in entries if entry.isSetInitialLevel()}


def inputs_of(transitions: list[Any]) -> list[Literal]:
    """The species that transitions list, with each sign that they may have."""
    parts = (part for transition in transitions for part in transition.getListOfInputs())
    return [(part.getQualitativeSpecies(), sign) for part in parts for sign in _WAYS.get(part.getSign(), (1, -1))]


def thresholds_of(transition: Any) -> dict[str, int]:
    return {i.getId(): i.getThresholdLevel() for i in transition.getListOfInputs() if i.isSetThresholdLevel()}


def terms_of(transition: Any, top: int, where: Location) -> tuple[int | None, list[Any]]:
    """The default level and the function terms. AEON writes an unknown rule as a transition that has neither."""
    default, terms = transition.getDefaultTerm(), list(transition.getListOfFunctionTerms())
    if default is None and not terms:
        return None, []
    if default is None or any(not 0 <= term.getResultLevel() <= top for term in (default, *terms)):
        raise InputError(f"the transition needs a defaultTerm, and resultLevels from 0 to {top}", where)
    return default.getResultLevel(), terms


def children_of(node: Any) -> list[Any]:
    return [node.getChild(i) for i in range(node.getNumChildren())]


def parse_sbml(text: str, source: str = "<string>") -> Prior:
    """Nodes bear their species' names where those are distinct, and else their ids; either works in data."""
    return read_qual(text, source, lambda qual: _named(_prior(qual, source), qual))


def _prior(qual: Any, source: str) -> Prior:
    refuse_levels(species := top_levels(qual, source), source)
    rules: dict[str, Rule] = {}
    edges: list[Edge] = []
    for node, own in (transitions := transitions_of(qual, source)).items():
        if rule := _rule(own[0], species, source):
            rules[node] = rule
        else:
            edges += [Edge(name, node, sign) for name, sign in inputs_of(own)]
    given = Knowledge(rules=rules if edges else {}, resting=resting_of(qual, transitions))
    edges += [Edge(name, node, sign) for node, rule in rules.items() for name, sign in rule.literals]
    return Prior(tuple(species), tuple(dict.fromkeys(edges)), rules, given, source=source)


def check_species(name: str, species: Collection[str], where: Location) -> None:
    if name not in species:
        raise InputError(f"{name!r} is not the id of a species{did_you_mean(name, species)}", where)


def _named(prior: Prior, qual: Any) -> Prior:
    labels = {s.getId(): s.getName().strip() or s.getId() for s in qual.getListOfQualitativeSpecies()}
    counts = Counter(labels.values())
    taken = {key for key, label in labels.items() if counts[label] > 1}
    while clashing := {key for key, label in labels.items() if label in taken} - taken:
        taken |= clashing
    if repeated := [label for label, count in counts.items() if count > 1]:
        notice(f"{prior.source}: several species are named {listing(repeated)}; these go by their ids")
    bearers: dict[str, tuple[str, ...]] = {}
    for key in sorted(taken):
        bearers[labels[key]] = (*bearers.get(labels[key], ()), key)
    named = {key: label for key, label in labels.items() if key not in taken and key != label}
    return rename(replace(prior, aliases=bearers), named)


def _rule(transition: Any, species: Mapping[str, int], source: str) -> Rule | None:
    """None if the transition lists only its inputs."""
    default, terms = terms_of(transition, 1, where := Location(source, transition.getLine()))
    if default is None:
        return None
    thresholds = thresholds_of(transition)
    index: dict[str, int] = {}
    program: list[int] = []
    for term in terms:
        if term.getResultLevel() != default:
            items = _Math(species, thresholds, Location(source, term.getLine())).postfix(term.getMath())
            codes = [index.setdefault(item, len(index)) if isinstance(item, str) else item for item in items]
            program += codes + [OR] * bool(program)
    return build_rule(index, program + [NOT] * default, where) if program else Rule.always(default)


class _Math:
    """Reads the condition of one function term."""

    def __init__(self, species: Mapping[str, int], thresholds: Mapping[str, int], where: Location) -> None:
        self.species, self.thresholds, self.where = species, thresholds, where

    def postfix(self, math: Any) -> list[str | int]:
        if math is None:
            raise InputError("the functionTerm has no formula; add its <math>, or remove it", self.where)
        items: list[str | int] = []
        pending = [math]
        while pending:
            if isinstance(node := pending.pop(), int):
                items.append(node)
                continue
            kind, children = node.getType(), children_of(node)
            if kind in _JOINS and children:
                for child in reversed(children[1:]):
                    pending += [_JOINS[kind], child]
                pending.append(children[0])
            elif kind in _JOINS or kind in (libsbml.AST_CONSTANT_TRUE, libsbml.AST_CONSTANT_FALSE):
                items.append(TRUE if kind in (libsbml.AST_LOGICAL_AND, libsbml.AST_CONSTANT_TRUE) else FALSE)
            elif kind == libsbml.AST_LOGICAL_NOT and len(children) == 1:
                pending += [NOT, children[0]]
            elif kind in _RELATIONS and len(children) > 1:
                for i, pair in enumerate(pairwise(map(self._operand, children))):
                    items += _compare(_RELATIONS[kind], *pair) + [AND] * (i > 0)
            else:
                items += _compare(operator.ne, self._operand(node), 0)
        return items

    def _operand(self, node: Any) -> str | float:
        if node.isNumber():
            return float(node.getValue())
        if node.getType() in (libsbml.AST_CONSTANT_TRUE, libsbml.AST_CONSTANT_FALSE):
            return int(node.getType() == libsbml.AST_CONSTANT_TRUE)
        if node.getType() != libsbml.AST_NAME:
            found = node.getName() or node.getOperatorName()
            raise InputError(f"expected and, or, not, xor or a comparison of levels, got <{found}>", self.where)
        if (name := str(node.getName())) in self.thresholds and name not in self.species:
            return self.thresholds[name]
        check_species(name, self.species, self.where)
        return name


def _compare(relation: Callable[[Any, Any], bool], left: str | float, right: str | float) -> list[str | int]:
    """A comparison of species and numbers as a formula."""
    names = list(dict.fromkeys(side for side in (left, right) if isinstance(side, str)))
    terms = []
    for levels in product((0, 1), repeat=len(names)):
        level: dict[str | float, float] = dict(zip(names, levels))
        if relation(level.get(left, left), level.get(right, right)):
            terms.append([(name, 2 * on - 1) for name, on in zip(names, levels)])
    return [TRUE] if len(terms) == 2 ** len(names) else Rule.from_terms(terms).postfix()
