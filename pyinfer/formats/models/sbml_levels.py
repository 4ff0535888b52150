"""Multi-valued SBML-qual. Its logical conditions become arithmetic on 0 and 1 in a target function."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import libsbml

from pyinfer.formats.models import sbml
from pyinfer.formats.models.logical import Cases, level_of, logical_network
from pyinfer.formats.models.target_syntax import MAX_NESTING, balanced
from pyinfer.model.multilevel import MAX_LEVEL, MultilevelNetwork, Variable
from pyinfer.runtime.errors import InputError, LimitError, Location

# Both sides are whole numbers.
RELATIONS = {
    libsbml.AST_RELATIONAL_EQ: "max(0,1-abs({0}-{1}))",
    libsbml.AST_RELATIONAL_NEQ: "min(1,abs({0}-{1}))",
    libsbml.AST_RELATIONAL_GEQ: "min(1,max(0,{0}-{1}+1))",
    libsbml.AST_RELATIONAL_GT: "min(1,max(0,{0}-{1}))",
    libsbml.AST_RELATIONAL_LEQ: "min(1,max(0,{1}-{0}+1))",
    libsbml.AST_RELATIONAL_LT: "min(1,max(0,{1}-{0}))",
}
CONNECTIVES = {  # and the value without operands
    libsbml.AST_LOGICAL_AND: ("min({0},{1})", "1"),
    libsbml.AST_LOGICAL_OR: ("max({0},{1})", "0"),
    libsbml.AST_LOGICAL_XOR: ("abs({0}-{1})", "0"),
}


def parse_levelled_sbml(text: str, source: str = "<string>") -> MultilevelNetwork:
    """Variables bear their species' names where those are distinct, and else their ids."""
    return sbml.read_qual(text, source, lambda qual: _network(qual, source))


def _network(qual: Any, source: str) -> MultilevelNetwork:
    species, transitions = _species(qual, source), sbml.transitions_of(qual, source)
    cases = {key: _cases(own, species[key], species, source) for key, own in transitions.items()}
    aliases = {key: variable.name for key, variable in species.items() if key != variable.name}
    return logical_network(species, cases, sbml.resting_of(qual, transitions), aliases, source)


def _species(qual: Any, source: str) -> dict[str, Variable]:
    entries = list(qual.getListOfQualitativeSpecies())
    tops = sbml.top_levels(qual, source)
    uses = Counter(text for entry in entries for text in {entry.getId(), entry.getName().strip()})
    species: dict[str, Variable] = {}
    for number, entry in enumerate(entries, 1):
        key, label, where = entry.getId(), entry.getName().strip(), Location(source, entry.getLine())
        if (high := tops[key]) > MAX_LEVEL:
            raise LimitError(f"{key} has the maxLevel {high}; use 1 to {MAX_LEVEL}", where)
        species[key] = Variable(number, label if label and uses[label] == 1 else key, 0, high)
    return species


def _cases(transitions: list[Any], owner: Variable, species: Mapping[str, Variable], source: str) -> Cases:
    transition = transitions[0]
    base, terms = sbml.terms_of(transition, owner.high, where := Location(source, transition.getLine()))
    thresholds = sbml.thresholds_of(transition)

    def level(node: Any) -> str:
        if node.isName() and node.getName() not in thresholds:
            sbml.check_species(node.getName(), species, where)
            return level_of(species[node.getName()], owner)
        value = float(thresholds[node.getName()] if node.isName() else node.getValue())
        if not value.is_integer():
            raise InputError(f"expected a species or a level, got {libsbml.formulaToL3String(node)!r}", where)
        return str(int(value))

    def truth(node: Any, depth: int) -> str:
        if node is None or depth > MAX_NESTING // 2:
            raise InputError(f"a functionTerm needs a condition, nested at most {MAX_NESTING // 2} deep", where)
        kind, children = node.getType(), sbml.children_of(node)
        if kind in (libsbml.AST_CONSTANT_TRUE, libsbml.AST_CONSTANT_FALSE):
            return str(int(kind == libsbml.AST_CONSTANT_TRUE))
        if kind in RELATIONS:
            parts = [RELATIONS[kind].format(*pair) for pair in pairwise(map(level, children))]
            return _joined(libsbml.AST_LOGICAL_AND, parts)
        parts = [truth(child, depth + 1) for child in children]
        if kind in CONNECTIVES:
            return _joined(kind, parts)
        if (kind, len(parts)) in ((libsbml.AST_LOGICAL_NOT, 1), (libsbml.AST_LOGICAL_IMPLIES, 2)):
            return _joined(libsbml.AST_LOGICAL_OR, [f"(1-{parts[0]})", *parts[1:]])
        return f"min(1,{level(node)})"

    parts: dict[int, list[str]] = {}
    for term in terms:
        parts.setdefault(term.getResultLevel(), []).append(truth(term.getMath(), 0))
    conditions = {result: _joined(libsbml.AST_LOGICAL_OR, own) for result, own in parts.items()}
    return Cases(base, conditions, sbml.inputs_of(transitions), where)


def _joined(kind: int, parts: list[str]) -> str:
    pattern, empty = CONNECTIVES[kind]
    return balanced(pattern, parts or [empty])
