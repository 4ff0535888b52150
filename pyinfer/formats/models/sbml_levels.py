"""Multi-valued SBML-qual. Its logical conditions become arithmetic on 0 and 1 in a target function."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import libsbml

from pyinfer.formats.models import sbml
from pyinfer.formats.models.bma import RESTING
from pyinfer.formats.models.target_syntax import MAX_NESTING, balanced, parse_target
from pyinfer.model.multilevel import MAX_LEVEL, MultilevelNetwork, Relationship, Variable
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
    species = _species(qual, source)
    formulas = {key: f"var({variable.id})" for key, variable in species.items()}  # inputs keep their level
    transitions = sbml.transitions_of(qual, source)
    declared: dict[str, set[tuple[int, int]]] = {}
    overlaps = dict.fromkeys(species, "0")
    for key, transition in transitions.items():
        where = Location(source, transition.getLine())
        formulas[key], overlaps[key] = _formula(transition, species[key], species, where)
        declared[key] = {(species[name].id - 1, sign) for name, sign in sbml.inputs_of(transition)}
    clashes = MultilevelNetwork(tuple(v._replace(target=parse_target(overlaps[k])) for k, v in species.items()), ())
    for node, key in enumerate(species):
        if overlaps[key] != "0" and (table := clashes.table(node)) is not None and table.any():
            message = f"terms with different resultLevels for {key} can hold at once; make their conditions exclusive"
            raise InputError(message, Location(source, transitions[key].getLine()))
    variables = (v._replace(target=parse_target(formulas[k]) if formulas[k] else None) for k, v in species.items())
    resting = {species[key].name: level for key, level in sbml.resting_of(qual, transitions).items()}
    bare = MultilevelNetwork(tuple(variables), (), extras={RESTING: resting} if resting else {}, source=source)
    links = []
    for node, key in enumerate(species):
        effects = bare.effects(node) if formulas[key] else None
        links += [(i + 1, node + 1, sign) for i, sign in sorted(declared.get(key, ()) if effects is None else effects)]
    return replace(bare, relationships=tuple(Relationship(i, *link) for i, link in enumerate(links, len(species) + 1)))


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


def _formula(transition: Any, owner: Variable, species: Mapping[str, Variable], where: Location) -> tuple[str, str]:
    """The target, empty if the transition lists only its inputs; and one above 0 where its terms disagree."""
    base, terms = sbml.terms_of(transition, owner.high, where)
    if base is None:
        return "", "0"
    thresholds = sbml.thresholds_of(transition)

    def level(node: Any) -> str:
        if node.isName() and node.getName() not in thresholds:
            sbml.check_species(node.getName(), species, where)
            other = species[node.getName()]
            plain = other.high == owner.high
            return f"var({other.id})" if plain else f"floor(var({other.id})*{other.high}/{owner.high}+1/2)"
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

    text, cases = str(base), []
    for result in sorted({term.getResultLevel() for term in terms}):
        conditions = [truth(term.getMath(), 0) for term in terms if term.getResultLevel() == result]
        cases.append(_joined(libsbml.AST_LOGICAL_OR, conditions))
        text += f"{result - base:+}*{cases[-1]}" * (result != base)
    return text.removeprefix("0+"), "+".join(cases) + "-1" if len(cases) > 1 else "0"


def _joined(kind: int, parts: list[str]) -> str:
    pattern, empty = CONNECTIVES[kind]
    return balanced(pattern, parts or [empty])
