"""Writes SBML-qual. Import this module only when needed: libsbml is slow to load."""

from collections.abc import Mapping
from typing import Any

import libsbml

from pyinfer.formats.models.thresholds import Thresholds
from pyinfer.formats.names import identifier, renaming
from pyinfer.model.function import AND, NOT, OR, TRUE
from pyinfer.model.knowledge import Prior
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import LimitError

MAX_WRITTEN_DEPTH = 400  # libsbml indents, so its output grows with the square of the depth
_SIGN_CODES = {1: libsbml.INPUT_SIGN_POSITIVE, -1: libsbml.INPUT_SIGN_NEGATIVE, 0: libsbml.INPUT_SIGN_DUAL}


def format_sbml(model: Prior | Thresholds) -> str:
    """Species keep the nodes' names, and get ids that SBML allows. A node without a rule is a constant species."""
    logic = Thresholds.of_rules(model) if isinstance(model, Prior) else model
    ids = {node: node for node in logic.tops} | renaming(logic.tops, identifier)
    labels = {node: old for node, old in logic.labels.items() if old.isprintable()}
    prefix = "tr_"
    while any(key.startswith(prefix) for key in ids.values()):  # all ids share one namespace
        prefix += "_"
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    core = document.createModel()
    compartment = core.createCompartment()
    compartment.setId(f"{prefix}cell")
    compartment.setConstant(True)
    compartment.setSize(1)
    compartment.setSpatialDimensions(3)
    compartment.setUnits("litre")
    qual = core.getPlugin("qual")
    for number, (node, top) in enumerate(logic.tops.items(), 1):
        species = qual.createQualitativeSpecies()
        species.setId(ids[node])
        species.setName(labels.get(node, node))
        species.setCompartment(compartment.getId())
        species.setMaxLevel(top)
        species.setConstant(node not in logic.targets)
        if node in logic.resting:
            species.setInitialLevel(logic.resting[node])
        if node in logic.targets:
            _write_transition(qual.createTransition(), f"{prefix}{number}", node, logic, ids)
    return str(libsbml.writeSBMLToString(document))


def _write_transition(transition: Any, key: str, node: str, logic: Thresholds, ids: Mapping[str, str]) -> None:
    transition.setId(key)
    for name, signs in logic.regulators(node).items():
        entry = transition.createInput()
        entry.setQualitativeSpecies(ids[name])
        entry.setTransitionEffect(libsbml.INPUT_TRANSITION_EFFECT_NONE)
        entry.setSign(_SIGN_CODES[min(signs.values()) if len(set(signs.values())) == 1 else 0])
    output = transition.createOutput()
    output.setQualitativeSpecies(ids[node])
    output.setTransitionEffect(libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL)
    transition.createDefaultTerm().setResultLevel(logic.targets[node].default)
    for level, rule in logic.targets[node].conditions.items():
        term = transition.createFunctionTerm()
        term.setResultLevel(level)
        term.setMath(_shallow_math(node, rule, logic, ids))


def format_math(node: str, rule: Rule, logic: Thresholds, ids: Mapping[str, str]) -> str:
    return str(libsbml.writeMathMLToString(_shallow_math(node, rule, logic, ids))).partition("?>")[2].strip()


def _shallow_math(node: str, rule: Rule, logic: Thresholds, ids: Mapping[str, str]) -> Any:
    if (math := _math(rule, logic, ids) or _math(rule.simplified(), logic, ids)) is None:
        raise LimitError(f"the rule of {node} is nested over {MAX_WRITTEN_DEPTH} deep; write .bnet or .aeon")
    return math


def _math(rule: Rule, logic: Thresholds, ids: Mapping[str, str]) -> Any:
    """The formula as MathML with chains of AND or OR flattened, or None if it is too deep."""
    kinds = {AND: libsbml.AST_LOGICAL_AND, OR: libsbml.AST_LOGICAL_OR, NOT: libsbml.AST_LOGICAL_NOT}
    stack: list[tuple[Any, int]] = []  # with its depth
    for code in rule.program:
        if code >= 0:
            name, number = libsbml.ASTNode(libsbml.AST_NAME), libsbml.ASTNode(libsbml.AST_INTEGER)
            species, level = logic.tests[rule.names[code]]
            name.setName(ids[species])
            number.setValue(level)
            kind = libsbml.AST_RELATIONAL_EQ if level == logic.tops[species] else libsbml.AST_RELATIONAL_GEQ
            node, depth, children = libsbml.ASTNode(kind), 0, [(name, 0), (number, 0)]
        elif code >= TRUE:
            kind = libsbml.AST_CONSTANT_TRUE if code == TRUE else libsbml.AST_CONSTANT_FALSE
            node, depth, children = libsbml.ASTNode(kind), 0, []
        else:
            children = [stack.pop() for _ in range(1 if code == NOT else 2)][::-1]
            chained = code != NOT and children[0][0].getType() == kinds[code]
            node, depth = children.pop(0) if chained else (libsbml.ASTNode(kinds[code]), 0)
        for child, below in children:
            node.addChild(child)
            depth = max(depth, below + 1)
        if depth > MAX_WRITTEN_DEPTH:
            return None
        stack.append((node, depth))
    return stack[0][0]
