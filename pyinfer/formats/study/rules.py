"""Reads a study of rules on a graph: the network, its mechanisms and any Boolean evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyinfer.formats.evidence.cells import Context, Rows
from pyinfer.formats.evidence.drugs import read_panel
from pyinfer.formats.evidence.gitsbe import split_training
from pyinfer.formats.evidence.tables import blocks_of, is_sketch, read_rows
from pyinfer.formats.models.networks import network_of, read_network, read_prior, tell_odd_regulators, tell_undefined
from pyinfer.formats.names import Names, rename_rule
from pyinfer.formats.problem import Problem
from pyinfer.formats.readouts import read_readouts
from pyinfer.formats.study.knowledge import read_knowledge
from pyinfer.formats.study.sketchbook import read_properties
from pyinfer.model.evidence import Evidence
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.mechanisms import build_space
from pyinfer.model.network import Network
from pyinfer.model.options import Source, StudyOptions
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleStudy
from pyinfer.model.study import Study
from pyinfer.model.tissue import Tissue
from pyinfer.runtime.errors import InputError, listing, notice


def read(problem: Problem, known: Sequence[Rows] = (), tissue: Tissue | None = None) -> RuleStudy:
    """Trajectories are read beforehand, and come as `known` rows with their tissue."""
    if problem.network is None:
        raise InputError('names no network; add a line such as network = "draft.bnet"', problem.document.source)
    if problem.scoring and problem.evidence and is_sketch(sketch := problem.evidence[0]):
        sketched = replace(problem, network=sketch, evidence=problem.evidence[1:], scoring=False)
        return replace(read(sketched, known, tissue), draft=read_network(problem.network))
    options = problem.options
    prior = read_prior(problem.network)
    names = Names(prior)
    knowledge = read_knowledge(problem.document, names, prior.knowledge)
    # A model is scored on what it is given.
    stated, caveats = ([], ()) if problem.scoring else read_properties(prior, names)
    context = Context(names, options, tissue)
    if isinstance(named := problem.document.keys.get("readouts"), Mapping):
        names.readouts |= read_readouts(named, names, problem.document.where("readouts"))
    if (weights := context.option("readouts")) is not None:
        names.readouts |= read_readouts(weights, names)
    drugs = {} if (panel := context.option("drugs")) is None else read_panel(panel, names)
    tables, trained = split_training(problem.evidence, names, drugs)
    rows = read_rows(tables, context, [*trained, *known, *stated])
    start = _read_start(options["start"], names) if "start" in options and not problem.scoring else None
    names.check()
    tell_undefined(prior)
    tell_odd_regulators(prior)
    if options.get("allow_constants") and not prior.rules:
        blocks = blocks_of(rows, replace(context, options={}, asked=set()))
        prior, knowledge = _with_inputs(prior, knowledge, blocks), _with_switches(prior, knowledge, blocks)
    draft: Network | None
    if start is not None:
        space, draft = _space_with_start(prior, knowledge, start, options)
    else:
        draft = network_of(prior) if problem.scoring else prior.network() if prior.rules else None
        space = build_space(prior, knowledge, draft, options, scoring=problem.scoring)
    context.resting, context.inputs = knowledge.resting, space.inputs
    study = Study(space, blocks_of(rows, context), draft, knowledge.resting, caveats=caveats, readouts=names.readouts)
    _tell_inputs(study, knowledge)
    return study


def _with_inputs(prior: Prior, knowledge: Knowledge, blocks: Sequence[Evidence[Any]]) -> Prior:
    """Without the loops of inputs that rest or that every row sets. No row could tell them from constants."""
    conditions = {block.condition(row) for block in blocks for row in block.rows}
    conditions.update(condition for block in blocks if block.observed for condition, _ in block.measured())
    always = set(prior.nodes if conditions else ()).intersection(*map(dict, conditions))
    inputs = always.union(knowledge.resting).difference(prior.undetermined())
    return replace(prior, edges=tuple(edge for edge in prior.edges if edge.target not in inputs))


def _with_switches(prior: Prior, knowledge: Knowledge, blocks: Sequence[Evidence[Any]]) -> Knowledge:
    """Over time, a constant differs from an input in that it may start at the other value, and so acts as a switch."""
    if not any(block.completed for block in blocks):
        return knowledge
    set_by_hand = {node for block in blocks for row in block.rows for node, _ in block.condition(row)}
    others = {*set_by_hand, *knowledge.resting, *(edge.target for edge in prior.edges)}
    return replace(
        knowledge, possible_constant=(*knowledge.possible_constant, *(n for n in prior.nodes if n not in others))
    )


def _read_start(source: Source, names: Names) -> dict[str, Rule]:
    start = read_prior(source)
    if not start.rules:
        raise InputError("holds no rules, so it cannot be the draft to start from", start.source)
    nodes = {name: names.node(name, start.source) for name in start.nodes}
    return {nodes[name]: rename_rule(rule, nodes) for name, rule in start.rules.items()}


def _space_with_start(
    prior: Prior, knowledge: Knowledge, start: dict[str, Rule], options: StudyOptions
) -> tuple[ModelSpace, Network]:
    """A node that the draft leaves out has the network's rule, or else a plain guess."""
    given = {**prior.rules, **start}
    guessed = [node for node in prior.undetermined() if node not in given]
    if lacking := [node for node in knowledge.fixed if node in guessed and node not in knowledge.rules]:
        message = f"{listing(lacking)} is fixed, but the draft has no rule for it; give one under [rules]"
        raise InputError(message, knowledge.where("fixed"))
    rules = {node: given.get(node) or Rule.copy_of(node) for node in prior.nodes}
    space = build_space(prior, knowledge, Network(rules), options)
    if missing := [node for node in prior.nodes if node not in start and node not in space.inputs]:
        notice(f"the draft has no rule for {listing(missing)}; these start from the network")
    return space, Network(rules | {node: space[node].repair() or rules[node] for node in guessed})


def _tell_inputs(study: RuleStudy, knowledge: Knowledge) -> None:
    inputs = [
        node
        for node, rules in study.space.items()
        if rules.may_be_input and set(rules.literals) - rules.pool == {(node, 1)}
    ]
    if regulated := [node for node in study.resting if node not in study.space.inputs]:
        notice(
            f"{knowledge.where('resting')}: {listing(regulated)} has or may gain regulators, "
            "yet its resting value clamps it in every row that leaves it out"
        )
    conditions = {condition for block in study.evidence if block.observed for condition, _ in block.measured()}
    always = set(inputs).intersection(*(dict(condition) for condition in conditions))
    if free := [node for node in inputs if node not in always and node not in study.resting]:
        notice(
            f"inputs left unset by some rows: {listing(free, most=40)}. Predictions there average over both "
            "values; to avoid that, set them in the rows or give `resting` values in the study"
        )
