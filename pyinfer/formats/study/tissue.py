"""Reads a study of initial states and attractors: its tissue, its evidence and the space of its models."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pyinfer.formats.evidence.cells import Context, Rows
from pyinfer.formats.evidence.layout import Layout, Sources, read_json, table_kind
from pyinfer.formats.evidence.tables import blocks_of, find_evidence
from pyinfer.formats.evidence.trajectories import TrialReader
from pyinfer.formats.models.networks import network_of, read_prior
from pyinfer.formats.names import Names, Species, rename_rule
from pyinfer.formats.problem import Document, Problem
from pyinfer.formats.study.interactions import find_interactions, table_interactions
from pyinfer.formats.study.knowledge import EXAMPLES
from pyinfer.formats.study.sketchbook import tell_unsupported
from pyinfer.formats.study.tissue_space import OWN_KEYS, SPACE_KEYS, SpaceBuilder, check_tissue, graph_of, is_flat
from pyinfer.formats.table import find_table, source_name
from pyinfer.model.interactions import InteractionModel
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Network
from pyinfer.model.options import Source
from pyinfer.model.space import ModelSpace, RuleStudy
from pyinfer.model.study import BooleanStudy, Study
from pyinfer.model.tissue import NEIGHBOUR, Tissue
from pyinfer.runtime.errors import InputError, did_you_mean, listing, notice


def recognises(problem: Problem) -> bool:
    if problem.options.get("family") == "dominant-inhibition" or problem.document.keys.keys() & set(OWN_KEYS):
        return True
    return bool(read_json(problem.network)) or has_conditions(problem.evidence)


def has_conditions(evidence: Sequence[Source]) -> bool:
    if any(map(read_json, evidence)):
        return True
    seen: list[bool] = []

    def is_conditions(cells: list[str]) -> bool:
        seen.append(table_kind(cells) == "conditions")
        return seen[-1]

    for source in evidence:
        with suppress(InputError):  # whichever reader the file belongs to reports this
            find_table(source, is_conditions)
    return any(seen)


def read(problem: Problem) -> BooleanStudy:
    document, options = problem.document, problem.options
    document.refuse_other_keys([*OWN_KEYS, *EXAMPLES])
    files = {key: document.path(key, document.keys[key]) for key in OWN_KEYS if _names_file(document, key)}
    listed = bool(document.keys.keys() & set(SPACE_KEYS))
    family = options.get("family", "dominant-inhibition" if listed else None)
    sources, network = Sources(), problem.network
    if network is not None and read_json(network) and sources.add(network):
        network = None
    own = (files[key] for key in ("species", "neighbours") if key in files)
    others = [source for source in (*own, *problem.evidence) if _is_other(source) or not sources.add(source)]
    if family != "dominant-inhibition":
        others += sources.take_steady_states()
    elif others or (problem.evidence and not (sources.documents or has_conditions(problem.evidence))):
        raise _refusal("--rules dominant-inhibition fits only", others, "use --rules monotone or canalising")
    layout = Layout(sources, document)
    table = find_interactions(network) if isinstance(network, Path) else None
    prior = None if network is None or table else read_prior(network)
    origin = document.source if document.text else source_name([*problem.evidence, problem.network][0] or "<study>")
    tissue = layout.tissue(layout.places or (prior.nodes if prior else ()), origin)
    prior = prior and _matched(prior, tissue, layout)
    species = Species(tissue.species, "this study")
    reader = TrialReader(layout, tissue, species)
    trials = reader.read(origin)
    builder = SpaceBuilder(problem, tissue, species, {name: layout.kinds.get(name, "") for name in tissue.species})
    draft = read_model(options["start"], tissue) if "start" in options else None
    if table and problem.scoring and isinstance(network, Path):
        draft = read_model(network, tissue)
    elif table:
        builder.listed += table_interactions(table, species)
    family = family or ("monotone" if others or (prior and prior.rules) else None)
    if family == "weighted":
        raise InputError("weighted rules are for multi-level studies; use dominant-inhibition, monotone or canalising")
    on_graph, flat = family in ("monotone", "canalising", "link"), prior is not None and is_flat(prior, tissue)
    if others and not (flat or tissue.is_plain):
        limit = "cells that share their rules, or have constant patterns, take only"
        raise _refusal(limit, others, "give a flat network")
    if spare := [name for name in reader.named if name not in reader.used]:
        unused = f"no condition starts or ends in these states, so they are not used: {listing(spare)}"
        notice(f"{origin}: {unused}. Steady states need a table of their own")
    elif others and reader.named:
        notice(f"{origin}: {listing(reader.named)} only name the starts and ends of runs, and are no steady states")
    study: BooleanStudy
    if on_graph:
        study = _on_graph(builder, prior, draft, others, [(reader.source, trials)])
    else:
        if options.get("flip_signs"):
            advice = "list both signs, as ? does in a graph, or pass --rules monotone"
            raise InputError(f"--flip-signs does not go with dominant inhibition, which has no pool; {advice}")
        if prior and (problem.scoring or flat):  # a model, and no graph of species
            draft, prior = draft or read_model(prior, tissue), None
        caveats = tell_unsupported(prior) if prior else ()
        space, draft = builder.interactions(prior, draft)
        study = Study(space, blocks_of(trials, Context(species.names, options, tissue)), draft, caveats=caveats)
    return replace(study, files=tuple(files.values()))


def _is_other(source: Source) -> bool:
    """A table of outcomes may have a column such as `species` too."""
    return not read_json(source) and bool(find_evidence(source, Context(Names(Prior((), ())), {}), doubts=1))


def _refusal(limit: str, others: Sequence[Source], advice: str) -> InputError:
    where = source_name(others[0]) if others else None
    return InputError(
        f"{limit} initial states and their attractors, in a table with the columns 'initial' and 'target' or as JSON; "
        f"for steady states or experiments, {advice}",
        where,
    )


def _on_graph(
    builder: SpaceBuilder, prior: Prior | None, start: Network | None, others: Sequence[Source], known: Sequence[Rows]
) -> RuleStudy:
    problem, tissue = builder.problem, builder.tissue
    flat, source = prior is not None and is_flat(prior, tissue), problem.document.source
    if flat and not problem.scoring:  # each cell has rules of its own
        builder.tissue = Tissue(tissue.nodes)
    if prior and not problem.scoring and (idle := [key for key in SPACE_KEYS if key in problem.document.keys]):
        notice(f"{source}: under these --rules the network sets the model space, so {listing(idle)} is not used")
    study = builder.rules(prior or graph_of(builder.interactions(None, None)[0], source), start, others, known)
    if flat or tissue.is_plain:
        return study
    return replace(
        study, space=ModelSpace(study.space, tissue), draft=start or (study.draft and tissue.flatten(study.draft))
    )


def read_model(source: Source, tissue: Tissue) -> Network:
    """A flat network in any format, or a table of all the model's interactions."""
    if isinstance(source, InteractionModel) and source.nodes == tissue.nodes:
        return source
    if isinstance(source, str | Path) and (table := find_interactions(source)):
        listed = table_interactions(table, Species(tissue.species, "this study"))
        check_tissue(listed, tissue)
        return InteractionModel(tissue, dict.fromkeys(interaction for interaction, _ in listed))
    prior = read_prior(source)
    names = Names(Prior(tissue.nodes, (), source="this study"))
    renamed = {node: names.node(node, prior.source) for node in prior.nodes}
    names.check()
    rules = {renamed[node]: rename_rule(rule, renamed) for node, rule in network_of(prior).items()}
    if missing := [node for node in tissue.nodes if node not in rules]:
        raise InputError(f"the model lacks {listing(missing)}; it needs a rule for every node", prior.source)
    return Network({node: rules[node] for node in tissue.nodes})


def _names_file(document: Document, key: str) -> bool:
    value = document.keys.get(key, [])
    if key == "neighbours":
        return key in document.keys
    return key not in ("generate", "term_size") and isinstance(value, str | Path) and value != "all"


def _matched(prior: Prior, tissue: Tissue, layout: Layout) -> Prior:
    """Check that a network, flat or of one cell, has the same species as the evidence."""
    flat = is_flat(prior, tissue)
    if not tissue.neighbours and (remote := [node for node in prior.nodes if node.endswith(NEIGHBOUR)]):
        raise InputError(f"{remote[0]} reads a neighbour, but no cell has one; add a table of neighbours", prior.source)
    present = dict.fromkeys(node.removesuffix(NEIGHBOUR) for node in prior.nodes)
    expected = {tissue.node(s, c) if flat else s: s for s in tissue.species for c in range(len(tissue.cells))}
    for node, species in expected.items():
        if node not in present:
            message = f"unknown species: {node!r} is not a node of {prior.source}{did_you_mean(node, present)}"
            raise InputError(message, layout.places[species]())
    if extra := [node for node in present if node not in expected]:
        raise InputError(f"the states give no value for {listing(extra)}; add them, or remove them here", prior.source)
    # A species that the graph names only in neighbours keeps its value.
    return replace(prior, nodes=tuple(dict.fromkeys([*prior.nodes, *expected])))
