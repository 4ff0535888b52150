"""Reads a study of initial states and attractors: its tissue, its evidence and the space of its models."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pyinfer.formats.evidence.trajectories import Layout, Sources, TrialReader, read_json, table_kind
from pyinfer.formats.models.networks import network_of, read_prior
from pyinfer.formats.names import Names, rename_rule
from pyinfer.formats.problem import Document, Problem
from pyinfer.formats.study.interactions import (
    Species,
    find_interactions,
    table_interactions,
)
from pyinfer.formats.study.knowledge import EXAMPLES
from pyinfer.formats.study.tissue_space import OWN_KEYS, SPACE_KEYS, SpaceBuilder, check_tissue, graph_of, is_flat
from pyinfer.formats.table import find_table, source_name
from pyinfer.model.interactions import NEIGHBOUR, InteractionModel, InteractionSpace, Tissue
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Network
from pyinfer.model.options import Source
from pyinfer.model.space import ModelSpace
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime.errors import InputError, did_you_mean, listing, notice

MAX_HORIZON = 10_000


def recognises(problem: Problem) -> bool:
    if problem.options.get("family") == "dominant-inhibition" or problem.document.keys.keys() & set(OWN_KEYS):
        return True
    return _has_conditions(problem)


def _has_conditions(problem: Problem) -> bool:
    if any(read_json(source) for source in (problem.network, *problem.evidence)):
        return True
    seen: list[bool] = []

    def is_conditions(cells: list[str]) -> bool:
        seen.append(table_kind(cells) == "conditions")
        return seen[-1]

    for source in problem.evidence:
        with suppress(InputError):  # whichever reader the file belongs to reports this
            find_table(source, is_conditions)
    return any(seen)


def read(problem: Problem) -> TrajectoryStudy:
    document, options = problem.document, problem.options
    document.refuse_other_keys([*OWN_KEYS, *EXAMPLES])
    if not 0 <= options.get("horizon", 0) <= MAX_HORIZON:
        raise InputError(f"the horizon is a number of steps from 0 to {MAX_HORIZON:,}, got {options['horizon']}")
    files = {key: document.path(key, document.keys[key]) for key in OWN_KEYS if _names_file(document, key)}
    if options.get("family") == "dominant-inhibition" and problem.evidence and not _has_conditions(problem):
        raise InputError(
            "--rules dominant-inhibition fits only initial states and their attractors; for steady states or "
            "experiments, use --rules monotone or canalising"
        )
    sources, network = Sources(), problem.network
    if network is not None and read_json(network):
        sources.add(network)
        network = None
    for source in (*(files[key] for key in ("species", "neighbours") if key in files), *problem.evidence):
        sources.add(source)
    layout = Layout(sources, document)
    table = find_interactions(network) if isinstance(network, Path) else None
    prior = None if network is None or table else read_prior(network)
    origin = document.source if document.text else source_name([*problem.evidence, problem.network][0] or "<study>")
    tissue = layout.tissue(layout.places or (prior.nodes if prior else ()), origin)
    if prior:
        prior = _matched(prior, tissue, layout)
    species = Species(tissue.species, "this study")
    trials = TrialReader(layout, tissue, species).read(origin)

    builder = SpaceBuilder(problem, tissue, species, {name: layout.kinds.get(name, "") for name in tissue.species})
    draft = read_model(options["start"], tissue) if "start" in options else None
    if table and problem.scoring:
        draft = read_model(network, tissue)
    elif table:
        builder.listed += table_interactions(table, species)
    space, draft, shared = _space(builder, prior, draft)
    similarity, horizon = options.get("similarity", "transport"), options.get("horizon")
    return TrajectoryStudy(builder.tissue, trials, space, draft, similarity, horizon, tuple(files.values()), shared)


def _space(
    builder: SpaceBuilder, prior: Prior | None, draft: Network | None
) -> tuple[InteractionSpace | ModelSpace, Network | None, Network | None]:
    """The space of the study's family, the flat draft, and the draft as rules of that space."""
    problem, tissue = builder.problem, builder.tissue
    has_rules = prior is not None and bool(prior.rules) and not problem.document.keys.keys() & set(SPACE_KEYS)
    family = problem.options.get("family", "monotone" if has_rules else "dominant-inhibition")
    if family == "weighted":
        raise InputError("weighted rules are for multi-level studies; use dominant-inhibition, monotone or canalising")
    flat = prior is not None and is_flat(prior, tissue)
    if family == "dominant-inhibition":
        if prior and (problem.scoring or flat):  # a model, and no graph of species
            prior, draft = None, draft or read_model(prior, tissue)
        return *builder.interactions(prior, draft), None
    if flat and not problem.scoring:  # each cell has rules of its own
        builder.tissue = Tissue(tissue.nodes)
    source = problem.document.source
    if prior and not problem.scoring and (idle := [key for key in SPACE_KEYS if key in problem.document.keys]):
        notice(f"{source}: with --rules {family} the network sets the rules, so {listing(idle)} is not used")
    space, shared = builder.rules(prior or graph_of(builder.interactions(None, None)[0], source), draft)
    return space, draft if shared is None else shared if flat else tissue.flatten(shared), shared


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
