"""A model space with each mechanism optional, to find out which are to blame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pyinfer.asp.core.rules import MAX_TABLE, cubes, reference_facts
from pyinfer.dynamics.wiring import wire
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import fact, quoted
from pyinfer.runtime.errors import listing


class Waivers(NamedTuple):
    study: BooleanStudy
    mechanisms: dict[str, str]  # in words, by ASP term
    facts: list[str]


def waivers(study: BooleanStudy, constrained: bool) -> Waivers:
    """Only the user's constraints can make a node matter that no row sees."""
    if not isinstance(whole := study.space, ModelSpace):
        return Waivers(study, {}, [])
    spaces = {node: _unfixed(space) for node, space in whole.items()}
    relevant = wire(whole.changed(spaces).regulators(), None if constrained else study.observed).index
    mechanisms: dict[str, str] = {}
    facts: list[str] = []
    for node, space in whole.items():
        if node not in relevant:
            spaces[node] = replace(space, choices=(study.first_model[node],))
        elif spaces[node].choices is None:
            mechanisms.update(_mechanisms(space))
            if space.fixed:
                facts += [fact("keep", quoted(node)), *reference_facts(node, "given", space.fixed)]
    if any(space.canalising for space in spaces.values()):
        mechanisms["canalising"] = "the rules are nested canalising"
    facts += (fact("optional", name) for name in mechanisms)
    return Waivers(replace(study, space=whole.changed(spaces)), mechanisms, facts)


def _unfixed(space: RuleSpace) -> RuleSpace:
    """What the node could do without its fixed rule. A constant that has no edges could have the other value."""
    if not space.fixed or _is_plain_input(space) or cubes(space) > MAX_TABLE:
        return space
    return replace(space, choices=None, constants=space.constants if space.literals else frozenset((0, 1)))


def _is_plain_input(space: RuleSpace) -> bool:
    """The graph itself makes it one."""
    return space.literals == ((space.node, 1),) and space.fixed == Rule.copy_of(space.node) and not space.constants


def givens(study: BooleanStudy) -> Iterator[str]:
    """What lies upstream of the rows and cannot be waived, and so may be to blame unnoticed."""
    if not isinstance(whole := study.space, ModelSpace):
        return
    graph = {node: space.regulators for node, space in whole.items()}
    spaces = [whole[node] for node in wire(graph, study.observed).nodes]
    if given := [space.node for space in spaces if _unfixed(space).choices and not _is_plain_input(space)]:
        yield f"{listing(given)} must have the given form"
    held = {clamp for block in study.evidence for row in block.rows for clamp in block.condition(row)}
    rests = ((space.node, study.resting.get(space.node)) for space in spaces)
    yield from (f"{node} rests at {value}" for node, value in rests if (node, value) in held)


def _mechanisms(space: RuleSpace) -> Iterator[tuple[str, str]]:
    node, name = space.node, quoted(space.node)
    if space.fixed:
        yield f"keep({name})", f"{node} has the fixed rule {space.fixed}"
    yield from ((f"regulate({name},{quoted(r)})", f"{r} must regulate {node}") for r in sorted(space.required))
    yield from ((f"necessary({name},{quoted(r)})", f"{r} is necessary for {node}") for r in sorted(space.necessary))
    if space.groups:
        groups = " or ".join("(" + " & ".join(sorted(r for r, _ in group)) + ")" for group in space.groups)
        yield f"group({name})", f"the grouped regulators of {node} act only as {groups}"
