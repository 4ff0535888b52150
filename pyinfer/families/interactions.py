"""Dominant inhibition. Models that were given as bare networks are taken apart into terms, like any rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.families.family import BaseFamily, Remarks, Trait, Traits
from pyinfer.families.rules import network_traits, without_terms
from pyinfer.formats.interaction_store import write_store
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.study.tissue import read_model
from pyinfer.model.findings import Claim
from pyinfer.model.interactions import InteractionModel, InteractionModels, InteractionSpace
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Source
from pyinfer.model.tissue import Interaction
from pyinfer.runtime.errors import listing

BATCH_CELLS = 1 << 22


def _trait(interaction: Interaction) -> Trait:
    sources = tuple(dict.fromkeys(factor.species for factor in interaction.term))
    return Trait("interaction", str(interaction), interaction.target, sources, interaction.sign)


def _edges(interactions: Iterable[Interaction]) -> set[Edge]:
    return {Edge(factor.species, target, sign * factor.sign) for target, sign, term in interactions for factor in term}


class Family(BaseFamily[InteractionSpace, Network]):
    title = "dominant inhibition"
    searches = dict.fromkeys(("auto", "exact", "mcts"), "mcts")

    def read(self, source: Source) -> Network:
        return read_model(source, self.space.tissue)

    def format(self, model: Network) -> str:
        return format_bnet(model)

    def save(self, models: Iterable[Network], folder: Path) -> None:
        if runs := self.study.block(Trajectories):
            write_store(InteractionModels.of(self.space, models), runs, folder)

    def remarks(self, model: Network) -> Remarks:
        added = self.space.added(model)
        claim = Claim("note", f"Interactions added ({len(added)}): {listing(added, 60) or 'none'}")
        return Remarks(
            [claim], {"added": list(map(str, added))}, sorted(_edges(added) - _edges(self.space.prespecified))
        )

    def gather(self, models: Sequence[Network]) -> Sequence[Network]:
        if not (isinstance(models, InteractionModels) and models.space == self.space):
            if not all(isinstance(model, InteractionModel) and not self.space.violations(model) for model in models):
                return list(models)
            models = InteractionModels.of(self.space, iter(models))
        return models

    def knockouts(self, models: Sequence[Network]) -> int:
        return 100_000 if isinstance(models, InteractionModels) else super().knockouts(models)

    def traits(self, models: Sequence[Network]) -> Traits:
        if not isinstance(models, InteractionModels):
            return network_traits(models, None)
        space, step = self.space, max(1, BATCH_CELLS // (len(self.space.interactions) + 1))
        held, sizes = [], []
        for first in range(0, len(models), step):
            present = np.pad(
                models[first : first + step].matrix, ((0, 0), (0, len(space.prespecified))), constant_values=True
            )
            held.append(np.nonzero(present)[1].astype(np.int32))
            sizes += present.sum(1).tolist()
        return Traits(
            list(map(_trait, space.interactions)), np.concatenate(held), np.cumsum([0, *sizes]), "interaction"
        )

    def imposes(self, trait: Trait) -> bool:
        return trait in map(_trait, self.space.prespecified) or trait.target in self.space.tissue.constant_nodes

    def without(self, model: Network, traits: Sequence[Trait]) -> Network:
        return without_terms(model, traits)

    def knocked_out(
        self, models: Sequence[Network], members: Sequence[int], sets: Sequence[Sequence[Trait]]
    ) -> NDArray[Any]:
        if not isinstance(models, InteractionModels):
            return super().knocked_out(models, members, sets)
        from pyinfer.scoring.interaction_circuit import score_matrix

        column = {name: i for i, name in enumerate(models.names)}
        matrix = np.tile(self.space.unpack(models.packed[list(members)]), (len(sets), 1, 1))
        for rows, traits in zip(matrix, sets):
            rows[:, [column[trait.name] for trait in traits]] = False
        return np.asarray(score_matrix(matrix.reshape(-1, len(column)), self.study).reshape(len(sets), -1).mean(1))
