"""Dominant-inhibition models: one set of signed interactions that applies in every cell of a tissue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import overload

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.study import BooleanSpace
from pyinfer.model.tissue import Interaction, Tissue

Packed = NDArray[np.uint8]  # (models, bytes) bit i of a row, lowest first, is set if candidate i is chosen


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
class InteractionSpace(BooleanSpace):
    """A model has all prespecified interactions, and any candidates of which no two share target and term."""

    family = "interactions"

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

    def added(self, model: Network) -> list[Interaction]:
        """The interactions of one of our own models, less the prespecified ones."""
        assert isinstance(model, InteractionModel)
        return [interaction for interaction in model.interactions if interaction not in self.prespecified]

    def violations(self, model: Network) -> list[str]:
        if not isinstance(model, InteractionModel):
            outside = self.express(model)[1]
            return [
                f"no choice of candidates, with the prespecified interactions, gives the rule of {s}" for s in outside
            ]
        have, allowed = set(model.interactions), set(self.interactions)
        added = have - set(self.prespecified)
        return [
            *(f"the prespecified {i} is missing" for i in self.prespecified if i not in have),
            *(f"{i} is not a candidate" for i in model.interactions if i not in allowed),
            *(f"{i} is chosen with both signs" for i in sorted(added) if i.sign > 0 and i._replace(sign=-1) in added),
        ]

    def shared(self, model: Network) -> InteractionModel:
        """As candidates; a species whose rule they cannot give has none."""
        if isinstance(model, InteractionModel) and not self.violations(model):
            return InteractionModels.of(self, [model])[0]
        return self.model(self.express(model)[0])

    def first_model(self, reference: Network | None) -> Network:
        return reference or self.model(())

    def tie_break(self, model: Network, reference: Network | None) -> tuple[int, int, int]:
        added = set(self.added(model))
        changes = added.symmetric_difference(self.added(reference) if reference else ())
        return 0, len(changes), sum(len(interaction.term) for interaction in added)

    def measures(self, drafted: bool, first: str | None) -> dict[str, str]:
        changes = "interactions changed" if drafted else "interactions added"
        return {"literals": "literals added"} if first == "literals" else {"changes": changes}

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
    def of(cls, space: InteractionSpace, models: Iterable[Network]) -> "InteractionModels":
        if isinstance(models, InteractionModels):
            return models
        index = {candidate: i for i, candidate in enumerate(space.candidates)}
        rows = [space.pack(index[i] for i in space.added(model)) for model in models]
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
