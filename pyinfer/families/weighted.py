"""Weighted sums, minima and maxima of levels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pyinfer.families.family import BaseFamily, Remarks, Trait, Traits, edge_trait
from pyinfer.formats.models.bma import format_bma
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.formats.results.multilevel_ensemble import write_ensemble
from pyinfer.formats.study.weighted import read_aligned
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.weighted import WeightedSpace


class Family(BaseFamily[WeightedSpace, MultilevelNetwork]):
    title, model_file = "multi-level models", "model.json"
    searches = dict.fromkeys(("auto", "gradient"), "weighted")

    def read(self, source: Source) -> MultilevelNetwork:
        return read_aligned(source, self.space.network)

    def format(self, model: MultilevelNetwork) -> str:
        return format_bma(model)

    def save(self, models: Iterable[MultilevelNetwork], folder: Path) -> None:
        write_ensemble(models, self.space.network, folder)

    def remarks(self, model: MultilevelNetwork) -> Remarks:
        kept = set(model.edges())
        pruned = [edge for edge in self.space.network.edges() if edge not in kept]
        return Remarks(details={"pruned": list(map(str, pruned))}, pruned=pruned)

    def traits(self, models: Sequence[MultilevelNetwork]) -> Traits:
        possible = map(edge_trait, self.space.network.edges())
        return Traits.of((map(edge_trait, m.edges()) for m in models), possible)._replace(unit="edge")

    def imposes(self, trait: Trait) -> bool:
        return trait.target in self.space.fixed and trait in map(edge_trait, self.study.first_model.edges())

    def without(self, model: MultilevelNetwork, traits: Sequence[Trait]) -> MultilevelNetwork:
        """The target of each edge sees its source at the lowest level."""
        variables = list(model.variables)
        for edge in traits:
            node = model.index[edge.target]
            text = (variables[node].target or model.targets[node]).text
            cut = text.replace(f"var({model.variable(edge.sources[0]).id})", str(variables[node].low))
            variables[node] = variables[node]._replace(target=parse_target(cut))
        return replace(model, variables=tuple(variables))
