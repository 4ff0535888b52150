"""Multi-level models, which predict the level at which a variable settles."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.analysis.adapters import Adapter, Floats, Trait, Traits, Where, grouped
from pyinfer.dynamics.multilevel import MAX_STEPS, LevelSimulator, held_levels
from pyinfer.formats.evidence.levels import parse_level, read_specification
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.model.evidence import Condition
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.ordinal import kappa
from pyinfer.model.results import RowScore
from pyinfer.model.specification import MultilevelStudy
from pyinfer.runtime.errors import InputError, Location, notice

BATCH_CELLS = 1 << 22
_LEVEL = re.compile(r"(.*[^\s=:])[\s=:]+(\d+|min|mid|max)", re.IGNORECASE)


class Models(Adapter):
    UNIT = "edge"
    study: MultilevelStudy | None

    @property
    def _network(self) -> MultilevelNetwork:
        network: MultilevelNetwork = self.study.network if self.study else self.models[0]
        return network

    def levels(self, node: str) -> range:
        variable = self._network.variable(node)
        return range(variable.low, variable.high + 1)

    def condition(self, texts: Iterable[str], where: Where) -> Condition:
        """``A=2`` or ``A=max``; ``A KO`` is the lowest level and ``A OE`` the highest."""
        clamps: set[tuple[str, int]] = set()
        for piece in (piece.strip() for text in texts for piece in re.split(r"[,;&]| \+ ", text)):
            if (match := _LEVEL.fullmatch(piece)) and "=" not in match[1]:
                levels = self.levels(node := self.read_nodes([match[1]], where)[0])
                if (level := parse_level(match[2], self._network.variable(node), Location(str(where)))) not in levels:
                    raise InputError(f"{node} ranges from {levels[0]} to {levels[-1]}, got {level}", where)
                clamps.add((node, level))
            elif re.search(r"[\s=:][01]\s", piece):
                raise InputError(f"put commas between the perturbations in {piece!r}", where)
            else:
                clamps |= {(node, self.levels(node)[-on]) for node, on in super().condition([piece], where)}
        if len(dict(clamps)) < len(clamps):
            raise InputError("a variable is held at two levels; keep one", where)
        return frozenset(clamps)

    def named_conditions(self) -> Mapping[str, Condition]:
        """A cell line is what all its experiments hold alike."""
        lines = grouped(self.study.experiments if self.study else (), lambda assay: assay.name.split("|")[0])
        shared = {name: [frozenset(assay.held.items()) for assay in assays] for name, assays in lines.items() if name}
        return {name: frozenset.intersection(*conditions) for name, conditions in shared.items()}

    def in_effect(self, condition: Condition) -> Condition:
        return frozenset(self._network.condition(dict(condition)))

    def activities(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        held, step = held_levels(self._network, list(map(dict, conditions))), max(1, BATCH_CELLS // len(self.nodes))
        columns, unsettled = [self._network.index[node] for node in nodes], 0
        for model in self.models:
            simulator, parts = LevelSimulator(model), []
            for first in range(0, len(held), step):
                found = simulator.run(held[first : first + step])
                parts.append(found.levels[:, columns])
                unsettled += int((found.period == 0).sum())
            yield np.concatenate(parts).astype(np.float64)
        if unsettled:
            notice(f"in {unsettled:,} runs no state recurred within {MAX_STEPS:,} steps; their levels are estimates")

    def outcomes(self, values: Floats) -> NDArray[np.int8]:
        return values.astype(np.int8)

    def label(self, outcome: int) -> str:
        return str(outcome)

    def traits(self) -> Traits:
        def edges(model: MultilevelNetwork) -> Iterator[Trait]:
            return (Trait("edge", str(edge), edge.target, (edge.source,), edge.sign) for edge in model.edges())

        return Traits.of(map(edges, self.models), edges(self._network))

    def given(self, trait: Trait) -> bool:
        if not self.study or trait.target not in self.study.fixed:
            return False
        return (trait.sources[0], trait.target, trait.sign) in (self.study.draft or self._network).edges()

    def knocked_out(self, members: Sequence[int], sets: Sequence[Sequence[Trait]]) -> Floats:
        return np.array([np.mean([self.score(_cut(self.models[m], s)).score for m in members]) for s in sets])

    @staticmethod
    def row_groups(study: MultilevelStudy) -> Mapping[Any, Sequence[str]]:
        groups = grouped(study.experiments, lambda assay: study.network.condition(assay.held))
        return {key: [row.id for assay in assays for row in assay.readings] for key, assays in groups.items()}

    @staticmethod
    def without(study: MultilevelStudy, rows: Collection[str]) -> MultilevelStudy:
        return study.subset(assay for assay in study.experiments if assay.readings[0].id not in rows)

    def measured(self) -> Iterable[tuple[Condition, str]]:
        assays = self.study.experiments if self.study else ()
        return [(frozenset(assay.held.items()), row.node) for assay in assays for row in assay.readings]

    def with_evidence(self, table: Source) -> MultilevelStudy:
        assays, notes = read_specification([table], self._network)
        for note in notes:
            notice(note)
        return MultilevelStudy(self._network, assays)

    def row_order(self, row: RowScore) -> float:
        return float(row.predicted)

    @staticmethod
    def quality(rows: Sequence[RowScore]) -> float:
        value = kappa([int(row.observed) for row in rows], [int(row.predicted) for row in rows])
        return 1.0 if value is None else value


def _cut(model: MultilevelNetwork, edges: Sequence[Trait]) -> MultilevelNetwork:
    """The target of each edge sees its source at the lowest level."""
    variables = list(model.variables)
    for edge in edges:
        node = model.index[edge.target]
        text = (variables[node].target or model.targets[node]).text
        cut = text.replace(f"var({model.variable(edge.sources[0]).id})", str(variables[node].low))
        variables[node] = variables[node]._replace(target=parse_target(cut))
    return replace(model, variables=tuple(variables))
