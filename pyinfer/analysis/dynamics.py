"""What models predict under a condition: the one way in which analyses ask them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.means import TrapMeans
from pyinfer.dynamics.multilevel import FREE, MAX_STEPS, LevelSimulator, held_levels
from pyinfer.dynamics.wiring import shared_wiring, wire
from pyinfer.evidence.outcomes import CATEGORIES
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.evidence.levels import parse_levels
from pyinfer.formats.models.boolean_encoding import LevelEncoding, from_boolean
from pyinfer.formats.names import Names
from pyinfer.model.evidence import Condition, overlay
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Network
from pyinfer.model.study import AnyStudy, M
from pyinfer.model.trajectories import state_matrix
from pyinfer.model.weighted import WeightedSpace
from pyinfer.runtime.errors import LimitError, Location, listing, notice
from pyinfer.runtime.stopping import tick

Floats = NDArray[np.float64]
Where = Location | str | None

BATCH_CELLS = 1 << 22


class Dynamics(ABC, Generic[M]):
    """The defaults suit Boolean values."""

    inputs: Collection[str] = ()  # the nodes that describe the context of an experiment

    def __init__(self, study: AnyStudy, nodes: Sequence[str], names: Iterable[str] = ()) -> None:
        self.nodes, self.perturbable, self.resting = nodes, nodes, study.resting
        self.names = Names(Prior((*dict.fromkeys([*nodes, *names]),), (), source="the model"))

    def levels(self, node: str) -> range:
        return range(2)

    def condition(self, texts: Iterable[str], where: Where) -> Condition:
        condition = parse_condition(texts, self.names, where)
        self.names.check()
        return condition

    def in_effect(self, condition: Condition) -> Condition:
        """One spelling for all conditions that mean the same, with the inputs at rest."""
        return overlay(self.resting, condition)

    @abstractmethod
    def predict(self, models: Sequence[M], conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        """Model by model, as (conditions, nodes)."""

    def caution(self, models: Sequence[M], conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        """Tell the user what may surprise them about these predictions."""
        return

    def outcomes(self, values: Floats) -> NDArray[np.int8]:
        """What an experiment would report, as ordered codes for `label`."""
        return (values > 0).astype(np.int8) + (values >= 0.25) + (values > 0.75) + (values >= 1)

    def label(self, outcome: int) -> str:
        return list(CATEGORIES)[outcome]


def _tell_unset(inputs: Iterable[str], conditions: Sequence[Condition], values: str) -> None:
    held = [dict(condition) for condition in conditions]
    if free := [node for node in inputs if any(node not in clamps for clamps in held)]:
        notice(f"inputs left unset: {listing(free)}. Predictions there average over {values}")


class TrapSpaces(Dynamics[Network]):
    """A node's mean over the minimal trap spaces."""

    def __init__(self, study: AnyStudy) -> None:
        first: Network = study.space.flatten(study.first_model)
        super().__init__(study, first.nodes)
        self.inputs = first.inputs

    def predict(
        self, models: Sequence[Network], conditions: Sequence[Condition], nodes: Sequence[str]
    ) -> Iterator[Floats]:
        held = [self.in_effect(condition) for condition in conditions]
        return map(TrapMeans(shared_wiring(models, self.nodes, nodes), held, nodes), models)

    def caution(self, models: Sequence[Network], conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        relevant = shared_wiring(models, self.nodes, nodes).index
        _tell_unset((x for x in self.inputs if x in relevant and x not in self.resting), conditions, "both values")


class Runs(Dynamics[Network]):
    """A node's mean over the attractors that the initial states of the least perturbed conditions reach.

    A species stands for its nodes in all cells: as a clamp it holds them all, and as a readout it is their mean.
    """

    def __init__(self, study: AnyStudy, runs: Trajectories) -> None:
        super().__init__(study, runs.tissue.nodes, runs.tissue.species)
        self.perturbable = [name for name in runs.tissue.species if name not in runs.tissue.constants]
        fewest, self._places = min(len(trial.clamps) for trial in runs.rows), runs.tissue.places
        self._initial = Counter(state for trial in runs.rows if len(trial.clamps) == fewest for state in trial.initial)

    def in_effect(self, condition: Condition) -> Condition:
        species_first = sorted(condition, key=lambda clamp: -len(self._places[clamp[0]]))
        return frozenset({self.nodes[i]: value for name, value in species_first for i in self._places[name]}.items())

    def predict(
        self, models: Sequence[Network], conditions: Sequence[Condition], nodes: Sequence[str]
    ) -> Iterator[Floats]:
        """With two levels, the multi-level dynamics is the synchronous update, and it runs many conditions at once."""
        starts, counts = state_matrix(list(self._initial)).astype(np.int8), np.array(list(self._initial.values()))
        held = np.full((len(conditions), len(self.nodes)), FREE, np.int8)
        for row, condition in zip(held, conditions):
            for node, value in self.in_effect(condition):
                row[self._places[node]] = value
        step = max(1, BATCH_CELLS // starts.size)
        for model in models:
            simulator, parts = LevelSimulator(from_boolean(Network({node: model[node] for node in self.nodes}))), []
            for first in range(0, len(held), step):
                tick()
                clamps = np.repeat(batch := held[first : first + step], len(starts), 0)
                found = simulator.run(clamps, np.where(clamps == FREE, np.tile(starts, (len(batch), 1)), clamps))
                if not found.period.all():
                    raise LimitError(f"under some condition a model reaches no attractor within {MAX_STEPS:,} steps")
                parts.append(counts @ found.means.reshape(len(batch), len(starts), -1) / counts.sum())
            means = np.concatenate(parts)
            yield np.column_stack([means[:, self._places[node]].mean(1) for node in nodes])


class Settling(Dynamics[MultilevelNetwork]):
    """The level at which a variable settles."""

    def __init__(self, study: AnyStudy, network: MultilevelNetwork) -> None:
        super().__init__(study, network.nodes)
        self._network = network
        self.names = Names(
            Prior(network.nodes, (), aliases={k: (v,) for k, v in network.aliases.items()}, source="the model")
        )

    def levels(self, node: str) -> range:
        variable = self._network.variable(node)
        return range(variable.low, variable.high + 1)

    def condition(self, texts: Iterable[str], where: Where) -> Condition:
        return parse_levels(texts, self.names, self._network, where)

    def in_effect(self, condition: Condition) -> Condition:
        return frozenset(self._network.condition(dict(super().in_effect(condition))))

    def predict(
        self, models: Sequence[MultilevelNetwork], conditions: Sequence[Condition], nodes: Sequence[str]
    ) -> Iterator[Floats]:
        held, step = (
            held_levels(self._network, [{**self.resting, **dict(c)} for c in conditions]),
            max(1, BATCH_CELLS // len(self.nodes)),
        )
        columns, unsettled = [self._network.index[node] for node in nodes], 0
        for model in models:
            simulator, parts = LevelSimulator(model), []
            for first in range(0, len(held), step):
                tick()
                found = simulator.run(held[first : first + step])
                parts.append(found.levels[:, columns])
                unsettled += int((found.period == 0).sum())
            yield np.concatenate(parts).astype(np.float64)
        if unsettled:
            notice(f"in {unsettled:,} runs no state recurred within {MAX_STEPS:,} steps; their levels are estimates")

    def outcomes(self, values: Floats) -> NDArray[np.int8]:
        return np.floor(values + 0.5).astype(np.int8)

    def label(self, outcome: int) -> str:
        return str(outcome)


class LevelMeans(Settling):
    """A variable's mean level over the minimal trap spaces; one that stays free counts the middle of its levels."""

    def predict(
        self, models: Sequence[MultilevelNetwork], conditions: Sequence[Condition], nodes: Sequence[str]
    ) -> Iterator[Floats]:
        code, networks = LevelEncoding(self._network), [LevelEncoding(model).network for model in models]
        clamps = [frozenset(code.clamps({**self.resting, **dict(c)}).items()) for c in conditions]
        watched = code.nodes_of(nodes) or networks[0].nodes[:1]
        for means in map(TrapMeans(shared_wiring(networks, networks[0].nodes, watched), clamps, watched), networks):
            activity = dict(zip(watched, means.T))
            yield np.column_stack([np.zeros(len(means)) + code.level(node, activity) for node in nodes])

    def caution(
        self, models: Sequence[MultilevelNetwork], conditions: Sequence[Condition], nodes: Sequence[str]
    ) -> None:
        model = self._network
        relevant = wire({x: [model.nodes[i] for i, _ in own] for x, own in zip(model.nodes, model.regulators)}, nodes)
        loose = (x for x in model.free_inputs if x in relevant.index and x not in self.resting)
        _tell_unset(loose, conditions, "all their levels")


def dynamics_of(study: AnyStudy) -> Dynamics[Any]:
    if isinstance(study.space, WeightedSpace):
        return (LevelMeans if study.space.network.logical else Settling)(study, study.space.network)
    runs = study.block(Trajectories)
    return Runs(study, runs) if runs and runs.averaged else TrapSpaces(study)
