"""Dominant-inhibition models: one set of signed interactions that applies in every cell of a tissue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.network import Network
from pyinfer.model.rule import Literal, Rule
from pyinfer.model.space import ModelSpace

NEIGHBOUR = "@nb"  # after a species: its value in a neighbouring cell
Packed = NDArray[np.uint8]  # (models, bytes) bit i of a row, lowest first, is set if candidate i is chosen


class Factor(NamedTuple):
    """One literal of an AND term."""

    species: str
    sign: int = 1  # +1 needs it on, -1 off
    neighbour: bool = False  # read in a neighbouring cell

    def __str__(self) -> str:
        return f"{'!' * (self.sign < 0)}{self.species}{NEIGHBOUR * self.neighbour}"


class Interaction(NamedTuple):
    """
    >>> print(Interaction.of("PTC", 1, [Factor("HH", -1, True), Factor("PTC")]))
    PTC + PTC&!HH@nb
    """

    target: str
    sign: int  # +1 activates, -1 inhibits
    term: tuple[Factor, ...]

    @classmethod
    def of(cls, target: str, sign: int, factors: Iterable[Factor]) -> "Interaction":
        """With the factors in one order, so that equal terms compare equal."""
        return cls(target, sign, tuple(sorted(set(factors), key=lambda factor: (factor.neighbour, factor))))

    @property
    def crosses_cells(self) -> bool:
        return any(factor.neighbour for factor in self.term)

    def __str__(self) -> str:
        return f"{self.target} {'+' if self.sign > 0 else '-'} {'&'.join(map(str, self.term))}"


@dataclass(frozen=True)
class Tissue:
    """Cells that hold the same species. A node is one species in one cell."""

    species: tuple[str, ...]
    cells: tuple[str, ...] = ("",)
    neighbours: tuple[tuple[int, int], ...] = ()  # (cell, a cell that it sees), by position
    constants: Mapping[str, str] = field(default_factory=dict)  # a species that never changes: its 0/1 per cell

    def node(self, species: str, cell: int) -> str:
        return f"{species}_{self.cells[cell]}" if len(self.cells) > 1 else species

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """Species by species, and within one cell by cell: the order of the characters of a state."""
        return tuple(self.node(species, cell) for species in self.species for cell in range(len(self.cells)))

    @cached_property
    def seen_from(self) -> list[list[int]]:
        seen: list[list[int]] = [[] for _ in self.cells]
        for cell, other in self.neighbours:
            seen[cell].append(other)
        return seen

    def copies(self, interaction: Interaction, cell: int) -> list[list[Literal]]:
        """The term over nodes: once, or once per neighbour. It holds if any copy does."""
        return [
            [(self.node(species, other if neighbour else cell), sign) for species, sign, neighbour in interaction.term]
            for other in (self.seen_from[cell] if interaction.crosses_cells else [cell])
        ]

    def rules(self, species: str, interactions: Sequence[Interaction]) -> list[Rule]:
        """Per cell: on if some activator holds, or there are only inhibitors, and no inhibitor holds."""
        if species in self.constants:
            return [Rule.always(int(value)) for value in self.constants[species]]
        rules = []
        for cell in range(len(self.cells)):
            on, off = ([c for i in interactions if i.sign == sign for c in self.copies(i, cell)] for sign in (1, -1))
            if interactions and all(interaction.sign < 0 for interaction in interactions):
                rules.append(~Rule.from_terms(off))
            else:
                rules.append(Rule.from_terms(on) & ~Rule.from_terms(off) if on and off else Rule.from_terms(on))
        return rules

    def flatten(self, shared: Mapping[str, Rule]) -> Network:
        """Copy a rule per species into every cell. In these rules, ``X@nb`` is on if X is on in some neighbour."""
        if len(self.cells) == 1 and not self.neighbours and not self.constants:
            return Network({node: shared[node] for node in self.nodes})
        rules = {}
        for cell, seen in enumerate(self.seen_from):
            names = {name: Rule.copy_of(self.node(name, cell)) for name in self.species}
            for name in self.species:
                names[name + NEIGHBOUR] = Rule.from_terms([(self.node(name, other), 1)] for other in seen)
            for name in self.species:
                own = Rule.always(int(self.constants[name][cell])) if name in self.constants else shared[name]
                rules[self.node(name, cell)] = own.substitute(names)
        return Network({node: rules[node] for node in self.nodes})

    def shared_rules(self, network: Network, space: ModelSpace) -> Network | None:
        """The rules that `flatten` turns into this network, as read in the cell with the most neighbours; if any."""
        cell = max(range(len(self.cells)), key=lambda c: len(self.seen_from[c]))
        names = {
            self.node(s, other): Rule.copy_of(s + NEIGHBOUR) for s in self.species for other in self.seen_from[cell]
        }
        names |= {self.node(species, cell): Rule.copy_of(species) for species in self.species}
        rules = {name: space[name].fixed or Rule.copy_of(name) for name in space}
        rules |= {s: network[self.node(s, cell)].substitute(names) for s in self.species if s not in self.constants}
        return Network(rules) if self.flatten(rules) == network else None


def by_target(interactions: Iterable[Interaction]) -> defaultdict[str, list[Interaction]]:
    grouped = defaultdict(list)
    for interaction in interactions:
        grouped[interaction.target].append(interaction)
    return grouped


class InteractionModel(Network):
    """A flat network that remembers the interactions it was made from."""

    def __init__(self, tissue: Tissue, interactions: Iterable[Interaction]) -> None:
        self.interactions = tuple(interactions)
        grouped = by_target(self.interactions)
        rules = (rule for species in tissue.species for rule in tissue.rules(species, grouped[species]))
        super().__init__(dict(zip(tissue.nodes, rules)))


@dataclass(frozen=True)
class InteractionSpace:
    """A model has all prespecified interactions, and any candidates of which no two share target and term."""

    tissue: Tissue
    prespecified: tuple[Interaction, ...]
    candidates: tuple[Interaction, ...]

    @cached_property
    def interactions(self) -> tuple[Interaction, ...]:
        """Candidates come first, so a candidate has the same number here."""
        return self.candidates + self.prespecified

    @cached_property
    def opposites(self) -> list[int]:
        """For each candidate the one that differs only in sign, or -1."""
        index = {candidate: i for i, candidate in enumerate(self.candidates)}
        return [index.get(candidate._replace(sign=-candidate.sign), -1) for candidate in self.candidates]

    def pack(self, chosen: Iterable[int]) -> Packed:
        """One model, from the numbers of its candidates."""
        row = np.zeros((1, len(self.candidates)), bool)
        row[0, list(chosen)] = True
        return np.packbits(row, axis=1, bitorder="little")

    def unpack(self, packed: Packed) -> NDArray[np.bool_]:
        return np.unpackbits(packed, axis=-1, count=len(self.candidates), bitorder="little").view(bool)

    def model(self, chosen: Iterable[int]) -> InteractionModel:
        return InteractionModel(self.tissue, [*self.prespecified, *(self.candidates[i] for i in chosen)])

    def express(self, network: Network) -> tuple[list[int], list[str]]:
        """Candidates that give the network's rules, and the species for which there are none."""
        index = {candidate: i for i, candidate in enumerate(self.candidates)}
        given, offered = by_target(self.prespecified), by_target(self.candidates)
        chosen, outside = [], []
        for species in self.tissue.species:
            wanted = [network[self.tissue.node(species, cell)] for cell in range(len(self.tissue.cells))]
            if (found := _express(self.tissue, species, wanted, given[species], offered[species])) is None:
                outside.append(species)
            chosen += [index[interaction] for interaction in found or ()]
        return sorted(chosen), outside


def _express(
    tissue: Tissue, species: str, wanted: list[Rule], given: list[Interaction], offered: list[Interaction]
) -> list[Interaction] | None:
    """Take every inhibitor and then every activator that does no harm; if that gives the rules, thin it out."""

    def avoids(interaction: Interaction, rules: list[Rule]) -> bool:
        terms = (Rule.from_terms(tissue.copies(interaction, cell)) for cell in range(len(rules)))
        return all((term & rule).constant == 0 for term, rule in zip(terms, rules))

    def gives(chosen: list[Interaction]) -> bool:
        return tissue.rules(species, given + chosen) == wanted

    if gives([]):
        return []
    inhibitors = [i for i in offered if i.sign < 0 and avoids(i, wanted)]
    blocking = inhibitors + [i for i in given if i.sign < 0]
    free = tissue.rules(species, blocking) if blocking else [Rule.always(1)] * len(wanted)
    wrong = [unblocked & ~rule for unblocked, rule in zip(free, wanted)]
    harmless = [i for i in offered if i.sign > 0 and avoids(i, wrong)]
    activators = [i for i in harmless if i._replace(sign=-1) not in inhibitors]
    # An activator that never has an effect still keeps the species from being on by default.
    idle = ([i, *(j for j in inhibitors if j != i._replace(sign=-1))] for i in harmless)
    chosen = next(filter(gives, chain([inhibitors, inhibitors + activators], idle)), None)
    for interaction in sorted(chosen or (), key=lambda i: -len(i.term)):
        if gives(fewer := [i for i in chosen or () if i != interaction]):
            chosen = fewer
    return chosen


class InteractionModels(Sequence[InteractionModel]):
    """Many models of one space, as a bit matrix. A network is built only when one is asked for."""

    def __init__(self, space: InteractionSpace, packed: Packed) -> None:
        self.space, self.packed = space, packed

    @classmethod
    def of(cls, space: InteractionSpace, models: Iterable[InteractionModel]) -> "InteractionModels":
        if isinstance(models, InteractionModels):
            return models
        index = {candidate: i for i, candidate in enumerate(space.candidates)}
        rows = [space.pack(index[i] for i in model.interactions if i in index) for model in models]
        return cls(space, np.concatenate([space.pack(())[:0], *rows]))

    @property
    def names(self) -> list[str]:
        """The columns of `matrix`, such as ``ci - EN``."""
        return [str(candidate) for candidate in self.space.candidates]

    @property
    def matrix(self) -> NDArray[np.bool_]:
        """(models, candidates); the prespecified interactions are in every model and have no column."""
        return self.space.unpack(self.packed)

    def __len__(self) -> int:
        return len(self.packed)

    def __iter__(self) -> Iterator[InteractionModel]:
        return (self[i] for i in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> InteractionModel: ...

    @overload
    def __getitem__(self, index: slice) -> "InteractionModels": ...

    def __getitem__(self, index: int | slice) -> "InteractionModel | InteractionModels":
        if isinstance(index, slice):
            return InteractionModels(self.space, self.packed[index])
        return self.space.model(np.flatnonzero(self.space.unpack(self.packed[index])).tolist())
