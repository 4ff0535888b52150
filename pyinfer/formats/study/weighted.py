"""Recognises and reads a study of a multi-level network."""

from dataclasses import replace
from itertools import filterfalse

from pyinfer.formats.evidence.levels import is_header, read_specification
from pyinfer.formats.models.boolean_encoding import from_boolean
from pyinfer.formats.models.multilevel import RESTING, is_multilevel, read_multilevel, resting_levels
from pyinfer.formats.models.networks import read_prior
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.formats.names import original_names
from pyinfer.formats.problem import SETTINGS, Problem
from pyinfer.formats.study.sketchbook import tell_unsupported
from pyinfer.formats.table import find_table, source_name
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.study import Study
from pyinfer.model.weighted import WeightedSpace, WeightedStudy
from pyinfer.runtime.errors import InputError, listing, notice

OPTIONS = {"knowledge", "start", "family", "levels"}


def recognises(problem: Problem) -> bool:
    if "levels" in problem.options or problem.options.get("family") == "weighted" or is_multilevel(problem.network):
        return True
    return any(map(_is_specification, problem.evidence))


def _is_specification(source: Source) -> bool:
    try:
        return find_table(source, is_header) is not None
    except InputError:  # the reader of its own kind reports this
        return False


def read(problem: Problem) -> WeightedStudy:
    document, options = problem.document, problem.options
    document.refuse_other_keys(["fixed"], unfit={"confidence", *SETTINGS} - OPTIONS)
    if other := [f"--{name.replace('_', '-')}" for name in options if name not in OPTIONS]:
        raise InputError(f"{listing(other)} cannot be used with a multi-level study; leave it out")
    if options.get("family", "weighted") != "weighted":
        raise InputError(f"multi-level models have the rules 'weighted', not {options['family']!r}; leave out --rules")
    if problem.network is None:
        raise InputError('names no network; add network = "FILE"', document.source)
    if not problem.evidence and not problem.scoring:
        raise InputError("a multi-level study needs a specification table as its evidence")
    if len(problem.evidence) > 1 and 0 < len(boolean := [*filterfalse(_is_specification, problem.evidence)]) < len(
        problem.evidence
    ):
        message = (
            "is no specification table, and multi-level evidence cannot be mixed with Boolean evidence; fit them apart"
        )
        raise InputError(message, source_name(boolean[0]))
    network, has_rules = _network(problem.network, options.get("levels"), problem.scoring)
    if network.logical and not problem.scoring:
        _tell_meaning(network, False)
        network = replace(network, logical=False)
    draft = network if has_rules else None
    if "start" in options:
        draft = read_aligned(options["start"], network)
    evidence = (read_specification(problem.evidence, network),) if problem.evidence else ()
    space = WeightedSpace(network, _fixed(problem, network, draft), draft)
    return Study(space, evidence, draft, resting_levels(network))


def _network(source: Source, levels: int | None, scoring: bool) -> tuple[MultilevelNetwork, bool]:
    """The network, and whether it is a model rather than a bare graph."""
    if is_multilevel(source) or source_name(source).lower().endswith(".json"):
        network = read_multilevel(source)
        if levels is not None and any(variable.range != (0, levels - 1) for variable in network.variables):
            raise InputError(
                f"has ranges of its own, which differ from --levels {levels}; leave it out", network.source
            )
        return network, True

    tell_unsupported(prior := read_prior(source))
    spelt = original_names(prior)
    boolean = prior.network() if levels in (None, 2) and prior.rules else None
    if boolean:
        network = from_boolean(boolean)
    elif levels is None and not scoring:
        raise InputError("gives no ranges; pass --levels N, such as --levels 3 for the levels 0 to 2", prior.source)
    else:
        # In a Boolean model an input is written as its own activator.
        inputs = {node for node, rule in prior.rules.items() if rule.signs == {node: 1}} | {*prior.ruleless_inputs()}
        edges = [edge for edge in prior.edges if edge.target not in inputs]
        network = MultilevelNetwork.from_graph(prior.nodes, edges, 2 if levels is None else levels)
        if prior.rules or prior.knowledge.gates:
            notice(f"{prior.source}: only its signed edges are used in a multi-level study, not its logic")
        if required := [node for node in prior.knowledge.regulate if node not in inputs and node not in prior.rules]:
            notice(f"{prior.source}: a multi-level study does not require the edges of {listing(required)}")
    variables = tuple(variable._replace(name=spelt.get(variable.name, variable.name)) for variable in network.variables)
    top = (levels or 2) - 1
    resting = {spelt.get(node, node): on * top for node, on in prior.knowledge.resting.items()}
    extras = {RESTING: resting} if resting else {}
    return replace(network, variables=variables, extras=extras, source=prior.source), bool(boolean)


def read_aligned(source: Source, network: MultilevelNetwork) -> MultilevelNetwork:
    """A model with the network's variables and ranges, given its order, ids and layout too."""
    model = read_multilevel(source)
    if strangers := sorted(set(model.nodes) ^ set(network.nodes)):
        raise InputError(
            f"must have the variables of {network.source}; only one has {listing(strangers)}", model.source
        )
    if other := [v.name for v in model.variables if v.range != network.variable(v.name).range]:
        raise InputError(f"must have the ranges of {network.source}; they differ for {listing(other)}", model.source)
    if model.logical != network.logical:
        _tell_meaning(model, network.logical)
    ids = {variable.id: network.variable(variable.name).id for variable in model.variables}
    targets = {v.name: v.target and parse_target(v.target.text, lambda old: ids[int(old)]) for v in model.variables}
    links = (link._replace(source=ids[link.source], target=ids[link.target]) for link in model.relationships)
    variables = (variable._replace(target=targets[variable.name]) for variable in network.variables)
    return replace(network, variables=tuple(variables), relationships=tuple(links), source=model.source)


def _tell_meaning(model: MultilevelNetwork, logical: bool) -> None:
    meanings = ("one run from the lowest levels, as in BioModelAnalyzer", "its minimal trap spaces")
    notice(f"{model.source}: in this study it is judged by {meanings[logical]}, and not by {meanings[not logical]}")


def _fixed(problem: Problem, network: MultilevelNetwork, draft: MultilevelNetwork | None) -> frozenset[str]:
    names, document = problem.document.keys.get("fixed", []), problem.document
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f'expected a list of variables, such as fixed = ["A"], got {names!r}', document.where("fixed"))
    if names and draft is None:
        raise InputError("a graph has no target functions to keep; give a model as `start`", document.where("fixed"))
    for name in names:
        try:
            network.variable(name)
        except InputError as error:
            raise InputError(str(error), document.where("fixed", name)) from None
    return frozenset(names)
