"""Cells that share their rules, and the signed interactions that act in each of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pyinfer.model.network import Network
from pyinfer.model.rule import Literal, Rule

NEIGHBOUR = "@nb"  # after a species: its value in a neighbouring cell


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

    @property
    def is_plain(self) -> bool:
        """Whether it is just a network."""
        return len(self.cells) == 1 and not self.neighbours and not self.constants

    def node(self, species: str, cell: int) -> str:
        return f"{species}_{self.cells[cell]}" if len(self.cells) > 1 else species

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """Species by species, and within one cell by cell: the order of the characters of a state."""
        return tuple(self.node(species, cell) for species in self.species for cell in range(len(self.cells)))

    @cached_property
    def places(self) -> dict[str, range]:
        """The positions that a name stands for: a node's own, and a species' in all cells."""
        width = len(self.cells)
        spans = {name: range(i * width, (i + 1) * width) for i, name in enumerate(self.species)}
        return {node: range(i, i + 1) for i, node in enumerate(self.nodes)} | spans

    @cached_property
    def constant_nodes(self) -> set[str]:
        return {self.nodes[i] for species in self.constants for i in self.places[species]}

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
        rules = {}
        for cell, seen in enumerate(self.seen_from):
            names = {name: Rule.copy_of(self.node(name, cell)) for name in self.species}
            for name in self.species:
                names[name + NEIGHBOUR] = Rule.from_terms([(self.node(name, other), 1)] for other in seen)
            for name in self.species:
                own = Rule.always(int(self.constants[name][cell])) if name in self.constants else shared[name]
                rules[self.node(name, cell)] = own.substitute(names)
        return Network({node: rules[node] for node in self.nodes})

    def shared_rules(self, network: Network, given: Mapping[str, Rule]) -> Network | None:
        """The rules that `flatten` turns into this network, as read in the cell with the most neighbours; if any."""
        cell = max(range(len(self.cells)), key=lambda c: len(self.seen_from[c]))
        names = {
            self.node(s, other): Rule.copy_of(s + NEIGHBOUR) for s in self.species for other in self.seen_from[cell]
        }
        names |= {self.node(species, cell): Rule.copy_of(species) for species in self.species}
        rules = dict(given)  # of the signals and constants
        rules |= {s: network[self.node(s, cell)].substitute(names) for s in self.species if s not in self.constants}
        return Network(rules) if self.flatten(rules) == network else None
