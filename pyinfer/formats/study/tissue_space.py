"""The models that a study of trajectories allows: from its keys, its graph and its mechanisms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from pyinfer.formats.evidence.cells import Rows
from pyinfer.formats.names import Species
from pyinfer.formats.problem import Problem
from pyinfer.formats.study.interactions import from_graph, generate, listed_interactions, term_size
from pyinfer.formats.study.knowledge import EXAMPLES
from pyinfer.formats.study.rules import read as read_rules
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule
from pyinfer.model.space import RuleStudy
from pyinfer.model.tissue import NEIGHBOUR, Interaction, Tissue
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

SPACE_KEYS = ("prespecified", "candidates", "generate", "exclude", "term_size")
OWN_KEYS = ("species", "neighbours", *SPACE_KEYS)
MAX_CANDIDATES = 50_000


def is_flat(prior: Prior, tissue: Tissue) -> bool:
    """Whether a network has a node for each cell, and not one for each species."""
    return len(tissue.cells) > 1 and tissue.nodes[0] in prior.nodes


def check_tissue(listed: Iterable[tuple[Interaction, Location]], tissue: Tissue) -> None:
    for interaction, where in listed:
        if interaction.target in tissue.constants:
            raise InputError(f"{interaction} acts on a constant species; remove it, or the constant pattern", where)
        if interaction.crosses_cells and not tissue.neighbours:
            raise InputError(f"{interaction} reads a neighbour, but no cell has one; add a table of neighbours", where)


def graph_of(space: InteractionSpace, source: str) -> Prior:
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


class SpaceBuilder:
    def __init__(self, problem: Problem, tissue: Tissue, species: Species, kinds: dict[str, str]) -> None:
        self.problem, self.document, self.tissue, self.species = problem, problem.document, tissue, species
        self.kinds, keys = kinds, problem.document.keys
        self.everything = keys.get("candidates") == "all"
        self.listed = [] if self.everything else listed_interactions(self.document, "candidates", species)

    def rules(
        self, prior: Prior, start: Network | None, others: Sequence[Source] = (), known: Sequence[Rows] = ()
    ) -> RuleStudy:
        """The study of a graph and its mechanisms, as for any Boolean evidence. Its nodes are those of the graph."""
        options = self.problem.options.copy()
        options.pop("start", None)
        if start and len(self.tissue.cells) == 1:
            options["start"] = dict(start)
        document = replace(self.document, keys={k: v for k, v in self.document.keys.items() if k not in OWN_KEYS})
        problem = replace(self.problem, network=prior, evidence=tuple(others), options=options, document=document)
        study = read_rules(problem, known, self.tissue)
        if "resting" in document.keys and len(study.evidence) < 2:
            raise InputError("initial states set every input, so `resting` has no use here", document.where("resting"))
        if not is_flat(prior, self.tissue) and (free := [s for s in self.tissue.constants if not study.space[s].fixed]):
            raise InputError(f"{listing(free)} has a constant pattern, but edges enter it; remove either", prior.source)
        return study

    def interactions(self, prior: Prior | None, start: Network | None) -> tuple[InteractionSpace, Network | None]:
        """The dominant-inhibition space of the study's keys and of a graph of species, and the draft."""
        document, tissue = self.document, self.tissue
        given = listed_interactions(document, "prespecified", self.species)
        check_tissue([*given, *self.listed], tissue)
        prespecified, offers = [interaction for interaction, _ in given], self._generated(prior is not None)
        if prior:
            study = self.rules(prior, start)
            space, own = study.space, study.draft
            for node in (species for species in tissue.species if species not in tissue.constants):
                rule = own[node] if own else None
                fixed, offered = from_graph(space[node], rule, term_size({}, document), prior.source)
                prespecified += fixed
                offers.append(offered)
            if own and not (start and len(tissue.cells) > 1):
                start = tissue.flatten(own)
        elif (mechanisms := [key for key in EXAMPLES if key in document.keys]) and not self.problem.scoring:
            message = f"`{mechanisms[0]}` needs a `network` of species; or list `prespecified` interactions"
            raise InputError(message, document.where(mechanisms[0]))
        candidates = self._candidates(offers, set(prespecified))
        check_tissue(((i, Location(prior.source if prior else document.source)) for i in candidates), tissue)
        return InteractionSpace(tissue, tuple(dict.fromkeys(prespecified)), candidates), start

    def _generated(self, has_graph: bool) -> list[Iterator[Interaction]]:
        """With no other source of candidates, every species may act on every species."""
        keys = self.document.keys
        blocks = given if isinstance(given := keys.get("generate", []), list) else [given]
        if self.everything or not (has_graph or blocks or self.listed or "candidates" in keys):
            blocks = [*blocks, {}] + [{"neighbour": True}] * bool(self.tissue.neighbours)
        return [generate(block, self.kinds, self.species, self.document) for block in blocks]

    def _candidates(
        self, offers: list[Iterator[Interaction]], prespecified: set[Interaction]
    ) -> tuple[Interaction, ...]:
        document, taken = self.document, set(prespecified)
        for interaction, where in self.listed:
            if interaction in taken:
                notice(f"{where}: {interaction} is already listed or prespecified, and counts once")
            taken.add(interaction)
        offered = list(islice(chain((interaction for interaction, _ in self.listed), *offers), MAX_CANDIDATES + 1))
        if len(offered) > MAX_CANDIDATES:
            message = f"there are over {MAX_CANDIDATES:,} candidates; give a graph, list them, or lower term_size"
            raise LimitError(message, document.source if document.text else None)
        left_out = prespecified.union(i for i, _ in listed_interactions(document, "exclude", self.species))
        kept = tuple(i for i in dict.fromkeys(offered) if i not in left_out and i.target not in self.tissue.constants)
        if not kept and not self.problem.scoring:
            notice("the study has no candidate interactions, so there is only one model")
        return kept
