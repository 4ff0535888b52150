"""Reads a study of initial states and attractors: its tissue, its evidence and the space of its models."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from pyinfer.formats import boolean_study
from pyinfer.formats.interactions import (
    Species,
    find_interactions,
    from_graph,
    generate,
    listed_interactions,
    table_interactions,
    term_size,
)
from pyinfer.formats.knowledge import EXAMPLES
from pyinfer.formats.names import Names, rename_rule
from pyinfer.formats.networks import network_of, read_prior
from pyinfer.formats.problem import Document, Problem
from pyinfer.formats.table import find_table, source_name
from pyinfer.formats.trajectory_evidence import Layout, Sources, TrialReader, read_json, table_kind
from pyinfer.model.interactions import NEIGHBOUR, Interaction, InteractionModel, InteractionSpace, Tissue
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

SPACE_KEYS = ("prespecified", "candidates", "generate", "exclude", "term_size")
OWN_KEYS = ("species", "neighbours", *SPACE_KEYS)
MAX_CANDIDATES = 50_000
MAX_HORIZON = 10_000


def recognises(problem: Problem) -> bool:
    if problem.options.get("family") == "dominant-inhibition" or problem.document.keys.keys() & set(OWN_KEYS):
        return True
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

    builder = _SpaceBuilder(problem, tissue, species, {name: layout.kinds.get(name, "") for name in tissue.species})
    draft = read_model(options["start"], tissue) if "start" in options else None
    if network is not None and table and problem.scoring:
        draft = read_model(network, tissue)
    elif table:
        builder.listed += table_interactions(table, species)
    has_rules = prior is not None and bool(prior.rules) and not document.keys.keys() & set(SPACE_KEYS)
    family = options.get("family", "monotone" if has_rules else "dominant-inhibition")
    if family == "weighted":
        raise InputError("weighted rules are for multi-level studies; use dominant-inhibition, monotone or canalising")
    study = partial(
        TrajectoryStudy,
        trials=trials,
        similarity=options.get("similarity", "transport"),
        horizon=options.get("horizon"),
        files=tuple(files.values()),
    )
    if family == "dominant-inhibition":
        interactions, draft = builder.interactions(prior, draft)
        return study(tissue, space=interactions, draft=draft)
    if prior and _is_flat(prior, tissue) and not problem.scoring:  # each cell has rules of its own
        tissue = builder.tissue = Tissue(tissue.nodes)
    space, shared = builder.rules(prior or _graph_of(builder.interactions(None, None)[0], origin), draft)
    if shared:
        draft = shared if prior and _is_flat(prior, tissue) else tissue.flatten(shared)
    return study(tissue, space=space, draft=draft, shared_draft=shared)


def read_model(source: Source, tissue: Tissue) -> Network:
    """A flat network in any format, or a table of all the model's interactions."""
    if isinstance(source, InteractionModel) and source.nodes == tissue.nodes:
        return source
    if isinstance(source, str | Path) and (table := find_interactions(source)):
        listed = table_interactions(table, Species(tissue.species, "this study"))
        _check_tissue(listed, tissue)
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


def _is_flat(prior: Prior, tissue: Tissue) -> bool:
    """Whether a network has a node for each cell, and not one for each species."""
    return len(tissue.cells) > 1 and tissue.nodes[0] in prior.nodes


def _matched(prior: Prior, tissue: Tissue, layout: Layout) -> Prior:
    """Check that a network, flat or of one cell, has the same species as the evidence."""
    flat = _is_flat(prior, tissue)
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


def _check_tissue(listed: Iterable[tuple[Interaction, Location]], tissue: Tissue) -> None:
    for interaction, where in listed:
        if interaction.target in tissue.constants:
            raise InputError(f"{interaction} acts on a constant species; remove it, or the constant pattern", where)
        if interaction.crosses_cells and not tissue.neighbours:
            raise InputError(f"{interaction} reads a neighbour, but no cell has one; add a table of neighbours", where)


def _graph_of(space: InteractionSpace, source: str) -> Prior:
    """The signed graph that the interactions span, for the families that work on a graph."""
    tissue = space.tissue
    edges = (
        Edge(f.species + NEIGHBOUR * f.neighbour, i.target, i.sign * f.sign) for i in space.interactions for f in i.term
    )
    unique = tuple(dict.fromkeys(edges))
    regulated = frozenset(edge.target for edge in unique)
    if space.prespecified:
        notice("outside dominant inhibition, prespecified interactions only add their edges to the graph")
    rules = {
        name: Rule.always(int(tissue.constants.get(name, "0")[0])) for name in tissue.species if name not in regulated
    }
    signals = {edge.source: Rule.copy_of(edge.source) for edge in unique if edge.source.endswith(NEIGHBOUR)}
    return Prior((*tissue.species, *signals), unique, rules | signals, unknown=regulated, source=source)


class _SpaceBuilder:
    def __init__(self, problem: Problem, tissue: Tissue, species: Species, kinds: dict[str, str]) -> None:
        self.problem, self.document, self.tissue, self.species = problem, problem.document, tissue, species
        self.kinds, keys = kinds, problem.document.keys
        self.everything = keys.get("candidates") == "all"
        self.listed = [] if self.everything else listed_interactions(self.document, "candidates", species)

    def rules(self, prior: Prior, start: Network | None) -> tuple[ModelSpace, Network | None]:
        """The rules that a graph and its mechanisms allow, and its draft, as in any Boolean study."""
        options = self.problem.options.copy()
        options.pop("start", None)
        if start and len(self.tissue.cells) == 1:
            options["start"] = dict(start)
        keys = {key: value for key, value in self.document.keys.items() if key not in OWN_KEYS}
        document = replace(self.document, keys=keys)
        study = boolean_study.read(
            replace(self.problem, network=prior, evidence=(), options=options, document=document)
        )
        if study.resting:
            raise InputError("initial states set every input, so `resting` has no use here", document.where("resting"))
        if not _is_flat(prior, self.tissue) and (
            free := [s for s in self.tissue.constants if not study.space[s].fixed]
        ):
            raise InputError(f"{listing(free)} has a constant pattern, but edges enter it; remove either", prior.source)
        return study.space, study.draft

    def interactions(self, prior: Prior | None, draft: Network | None) -> tuple[InteractionSpace, Network | None]:
        document, tissue, keys = self.document, self.tissue, self.document.keys
        given = listed_interactions(document, "prespecified", self.species)
        _check_tissue([*given, *self.listed], tissue)
        prespecified = [interaction for interaction, _ in given]
        blocks = keys.get("generate", [])
        blocks = [*(blocks if isinstance(blocks, list) else [blocks])]
        offers: list[Iterator[Interaction]] = []
        if prior and (self.problem.scoring or _is_flat(prior, tissue)):
            prior, draft = None, draft or read_model(prior, tissue)
        if prior:
            space, own = self.rules(prior, draft)
            draft = draft if own is None or (draft and len(tissue.cells) > 1) else tissue.flatten(own)
            for node in tissue.species:
                if node not in tissue.constants:
                    fixed, offered = from_graph(
                        space[node], own[node] if own else None, term_size({}, document), prior.source
                    )
                    prespecified += fixed
                    offers.append(offered)
        elif (mechanisms := [key for key in EXAMPLES if key in keys]) and not self.problem.scoring:
            message = f"`{mechanisms[0]}` needs a `network`; without one, list `prespecified` interactions"
            raise InputError(message, document.where(mechanisms[0]))
        if self.everything or not (prior or blocks or self.listed or "candidates" in keys):
            blocks += [{}, {"neighbour": True}] if tissue.neighbours else [{}]
        offers += [generate(block, self.kinds, self.species, document) for block in blocks]
        taken = set(prespecified)
        for interaction, where in self.listed:
            if interaction in taken:
                notice(f"{where}: {interaction} is already listed or prespecified, and counts once")
            taken.add(interaction)
        offered = chain((interaction for interaction, _ in self.listed), *offers)
        if len(candidates := list(islice(offered, MAX_CANDIDATES + 1))) > MAX_CANDIDATES:
            message = f"there are over {MAX_CANDIDATES:,} candidates; give a graph, list them, or lower term_size"
            raise LimitError(message, document.source if document.text else None)
        left_out = {*prespecified, *(i for i, _ in listed_interactions(document, "exclude", self.species))}
        kept = [i for i in dict.fromkeys(candidates) if i not in left_out and i.target not in tissue.constants]
        _check_tissue(((i, Location(prior.source if prior else document.source)) for i in kept), tissue)
        if not kept and not self.problem.scoring:
            notice("the study has no candidate interactions, so there is only one model")
        return InteractionSpace(tissue, tuple(dict.fromkeys(prespecified)), tuple(kept)), draft
