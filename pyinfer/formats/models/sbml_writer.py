"""Writes SBML-qual. Import this module only when needed: libsbml is slow to load."""

from collections.abc import Mapping
from typing import Any

import libsbml

from pyinfer.formats.names import identifier, original_names, renaming
from pyinfer.model.function import AND, NOT, OR, TRUE
from pyinfer.model.knowledge import Prior
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import LimitError

MAX_WRITTEN_DEPTH = 400  # libsbml indents, so its output grows with the square of the depth
_SIGN_CODES = {1: libsbml.INPUT_SIGN_POSITIVE, -1: libsbml.INPUT_SIGN_NEGATIVE, 0: libsbml.INPUT_SIGN_DUAL}


def format_sbml(prior: Prior) -> str:
    """Species keep the nodes' names, and get ids that SBML allows. A node without a rule is a constant species."""
    ids = {node: node for node in prior.nodes} | renaming(prior.nodes, identifier)
    labels = {node: old for node, old in original_names(prior).items() if old.isprintable()}
    prefix = "tr_"
    while any(key.startswith(prefix) for key in ids.values()):  # all ids share one namespace
        prefix += "_"
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    model = document.createModel()
    compartment = model.createCompartment()
    compartment.setId(f"{prefix}cell")
    compartment.setConstant(True)
    compartment.setSize(1)
    compartment.setSpatialDimensions(3)
    compartment.setUnits("litre")
    qual = model.getPlugin("qual")
    for number, node in enumerate(prior.nodes, 1):
        species = qual.createQualitativeSpecies()
        species.setId(ids[node])
        species.setName(labels.get(node, node))
        species.setCompartment(compartment.getId())
        species.setMaxLevel(1)
        species.setConstant(node not in prior.rules)
        if node in prior.knowledge.resting:
            species.setInitialLevel(prior.knowledge.resting[node])
        if node in prior.rules:  # AEON refuses an input that has no effect
            _write_transition(qual.createTransition(), f"{prefix}{number}", node, prior.rules[node].without_idle(), ids)
    return str(libsbml.writeSBMLToString(document))


def _write_transition(transition: Any, key: str, node: str, rule: Rule, ids: Mapping[str, str]) -> None:
    transition.setId(key)
    for name in rule.names:
        entry = transition.createInput()
        entry.setQualitativeSpecies(ids[name])
        entry.setTransitionEffect(libsbml.INPUT_TRANSITION_EFFECT_NONE)
        entry.setSign(_SIGN_CODES[rule.signs[name]])
    output = transition.createOutput()
    output.setQualitativeSpecies(ids[node])
    output.setTransitionEffect(libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL)
    transition.createDefaultTerm().setResultLevel(0 if rule.names else rule.constant)
    if rule.names:
        if (math := _math(rule, ids) or _math(rule.simplified(), ids)) is None:
            raise LimitError(f"the rule of {node} is nested over {MAX_WRITTEN_DEPTH} deep; write .bnet or .aeon")
        term = transition.createFunctionTerm()
        term.setResultLevel(1)
        term.setMath(math)


def _math(rule: Rule, ids: Mapping[str, str]) -> Any:
    """The formula as MathML with chains of AND or OR flattened, or None if it is too deep."""
    kinds = {AND: libsbml.AST_LOGICAL_AND, OR: libsbml.AST_LOGICAL_OR, NOT: libsbml.AST_LOGICAL_NOT}
    stack: list[tuple[Any, int]] = []  # with its depth
    for code in rule.program:
        if code >= 0:
            name, one = libsbml.ASTNode(libsbml.AST_NAME), libsbml.ASTNode(libsbml.AST_INTEGER)
            name.setName(ids[rule.names[code]])
            one.setValue(1)
            node, depth, children = libsbml.ASTNode(libsbml.AST_RELATIONAL_EQ), 0, [(name, 0), (one, 0)]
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
