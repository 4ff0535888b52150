"""Models of trajectories, which predict a node's mean over the attractors that the study's initial states reach."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pyinfer.analysis.adapters import Adapter, Floats, Proofs, Trait, Traits, grouped
from pyinfer.analysis.adapters.boolean import network_traits, without_terms
from pyinfer.formats.models.boolean_encoding import from_boolean
from pyinfer.formats.names import Names
from pyinfer.model.evidence import Condition
from pyinfer.model.interactions import Interaction, InteractionModels, InteractionSpace
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Network
from pyinfer.model.trajectories import TrajectoryStudy, Trial, state_matrix
from pyinfer.runtime.errors import LimitError
from pyinfer.runtime.run import Run

BATCH_CELLS = 1 << 22


def _trait(interaction: Interaction) -> Trait:
    sources = tuple(dict.fromkeys(factor.species for factor in interaction.term))
    return Trait("interaction", str(interaction), interaction.target, sources, interaction.sign)


class Models(Adapter):
    """A species stands for its nodes in all cells: as a clamp it holds them all, and as a readout it is their mean."""

    UNIT = "term"
    study: TrajectoryStudy

    def __init__(self, models: Sequence[Any], study: TrajectoryStudy) -> None:
        super().__init__(models, study)
        tissue = study.tissue
        self.nodes, cells = tissue.nodes, len(tissue.cells)
        self._places = {node: [i] for i, node in enumerate(tissue.nodes)}
        self._places |= {name: list(range(s * cells, s * cells + cells)) for s, name in enumerate(tissue.species)}
        self.names = Names(Prior(tuple(self._places), (), source="the study"))
        if isinstance(models, InteractionModels):
            self.UNIT, self.KNOCKOUTS = "interaction", 100_000

    @property
    def perturbable(self) -> Sequence[str]:
        return [name for name in self.study.tissue.species if name not in self.study.tissue.constants]

    def named_conditions(self) -> Mapping[str, Condition]:
        return {trial.name: self._condition(trial) for trial in self.study.trials}

    def _condition(self, trial: Trial) -> Condition:
        return frozenset((self.nodes[place], value) for place, value in trial.clamps.items())

    def in_effect(self, condition: Condition) -> Condition:
        species_first = sorted(condition, key=lambda clamp: -len(self._places[clamp[0]]))
        return frozenset({self.nodes[i]: value for name, value in species_first for i in self._places[name]}.items())

    @cached_property
    def _initial(self) -> Counter[str]:
        """Those of the least perturbed conditions."""
        fewest = min(len(trial.clamps) for trial in self.study.trials)
        return Counter(state for trial in self.study.trials if len(trial.clamps) == fewest for state in trial.initial)

    def activities(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        # With two levels, the multi-level dynamics is the synchronous update, and it runs many conditions at once.
        from pyinfer.dynamics.multilevel import FREE, MAX_STEPS, LevelSimulator

        starts, counts = state_matrix(list(self._initial)).astype(np.int8), np.array(list(self._initial.values()))
        held = np.full((len(conditions), len(self.nodes)), FREE, np.int8)
        for row, condition in zip(held, conditions):
            for node, value in self.in_effect(condition):
                row[self._places[node]] = value
        step = max(1, BATCH_CELLS // starts.size)
        for model in self.models:
            simulator, parts = LevelSimulator(from_boolean(Network({node: model[node] for node in self.nodes}))), []
            for first in range(0, len(held), step):
                clamps = np.repeat(batch := held[first : first + step], len(starts), 0)
                found = simulator.run(clamps, np.where(clamps == FREE, np.tile(starts, (len(batch), 1)), clamps))
                if not found.period.all():
                    raise LimitError(f"under some condition a model reaches no attractor within {MAX_STEPS:,} steps")
                parts.append(counts @ found.means.reshape(len(batch), len(starts), -1) / counts.sum())
            means = np.concatenate(parts)
            yield np.column_stack([means[:, self._places[node]].mean(1) for node in nodes])

    def traits(self) -> Traits:
        if not isinstance(models := self.models, InteractionModels):
            return network_traits(models, None)
        space, step = models.space, max(1, BATCH_CELLS // (len(models.space.interactions) + 1))
        held, sizes = [], []
        for first in range(0, len(models), step):
            chosen = space.unpack(models.packed[first : first + step])
            present = np.pad(chosen, ((0, 0), (0, len(space.prespecified))), constant_values=True)
            held.append(np.nonzero(present)[1].astype(np.int32))
            sizes += present.sum(1).tolist()
        return Traits(list(map(_trait, space.interactions)), np.concatenate(held), np.cumsum([0, *sizes]))

    def given(self, trait: Trait) -> bool:
        if trait.kind == "interaction":
            assert isinstance(self.study.space, InteractionSpace)
            return trait in map(_trait, self.study.space.prespecified)
        return any(self._places[trait.target][0] in self._places[name] for name in self.study.tissue.constants)

    def prove(self, model: Network, traits: Sequence[Trait], run: Run) -> Proofs:
        from pyinfer.kinds.trajectory_exact import forced_interactions

        if self.UNIT != "interaction":
            return Proofs({}, ())
        found = forced_interactions(self.study, run)
        always = dict.fromkeys(found["always_forced"], "forced")
        if found["forced"] is None:
            return Proofs(always, ["Undecided: whether more interactions are forced. A higher --effort may tell."])
        verdicts = {trait.name: "not forced" for trait in traits} | dict.fromkeys(found["forced"], "forced") | always
        if found["forced_horizon"] is None or set(found["forced"]) <= always.keys():
            return Proofs(verdicts, ())
        bounded = ", ".join(name for name in found["forced"] if name not in always)
        claim = f"Proved only for models that settle within {found['forced_horizon']} steps: {bounded}."
        return Proofs(verdicts, [claim])

    def knocked_out(self, members: Sequence[int], sets: Sequence[Sequence[Trait]]) -> Floats:
        if not isinstance(models := self.models, InteractionModels):
            return np.array([np.mean([self.score(without_terms(models[m], s)).score for m in members]) for s in sets])
        from pyinfer.scoring.interaction_circuit import score_matrix

        column = {name: i for i, name in enumerate(models.names)}
        matrix = np.tile(models.space.unpack(models.packed[list(members)]), (len(sets), 1, 1))
        for rows, traits in zip(matrix, sets):
            rows[:, [column[trait.name] for trait in traits]] = False
        scores = score_matrix(matrix.reshape(-1, len(column)), self.study)
        return np.asarray(scores.reshape(len(sets), -1).mean(1))

    @staticmethod
    def row_groups(study: TrajectoryStudy) -> Mapping[Any, Sequence[str]]:
        groups = grouped(study.trials, lambda trial: (frozenset(trial.clamps.items()), frozenset(trial.starts)))
        return {key: [trial.name for trial in trials] for key, trials in groups.items()}

    @staticmethod
    def without(study: TrajectoryStudy, rows: Collection[str]) -> TrajectoryStudy:
        return replace(study, trials=tuple(trial for trial in study.trials if trial.name not in rows))

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return [(self._condition(trial), node) for trial in self.study.trials for node in self._places]
