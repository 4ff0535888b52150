"""Simulated multi-level studies, after the recipe of MAGELLAN's benchmarks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.specification import Assay, MultilevelStudy, Reading

TOP, STEPS = 2, 100
Weights = NDArray[np.float64]  # (targets, sources), signed


class Simulated(NamedTuple):
    train: MultilevelStudy
    test: MultilevelStudy  # a tenth of the experiments
    spurious: frozenset[Edge]


def simulated(
    seed_graph: MultilevelNetwork,
    size: int = 0,
    experiments: int = 30,
    readings: tuple[int, int] = (1, 4),
    noise: float = 0.0,
    spurious: int = 0,
    seed: int = 42,
) -> Simulated:
    """`noise` is the chance that a training reading is moved to another level."""
    rng = np.random.default_rng(seed)
    weights = _grown(seed_graph, size, rng)
    names = [f"n{i}" for i in range(len(weights))]
    inputs, outputs = (weights != 0).sum(1), (weights != 0).sum(0)
    degree = inputs + outputs
    to_perturb = (outputs > 0) * np.where(inputs, 1, 10) * np.exp(5 * degree / degree.max())
    to_observe = (inputs > 0) * np.where(outputs, 1.0, 100)
    perturbed, observed = np.ones((2, len(names)))
    held, watched = np.full((len(names), experiments), -1), []
    for column in held.T:
        chosen = _draw(to_perturb, perturbed, rng.integers(2, 9), rng)
        column[chosen] = rng.integers(0, TOP + 1, len(chosen))
        watched.append(_draw(to_observe * (column < 0), observed, rng.integers(readings[0], readings[1] + 1), rng))
    levels, tested = _truth(weights, held), set(rng.permutation(experiments)[: max(1, experiments // 10)])
    parts: tuple[list[Assay], list[Assay]] = [], []
    for k, nodes in enumerate(watched):
        wrong = (rng.random(len(nodes)) < noise) * (k not in tested) * rng.integers(1, TOP + 1, len(nodes))
        rows = (Reading(f"{k}.{i}", names[i], int(levels[i, k] + shift) % (TOP + 1)) for i, shift in zip(nodes, wrong))
        clamps = {names[i]: int(held[i, k]) for i in np.flatnonzero(held[:, k] >= 0)}
        parts[k in tested].append(Assay(f"||e{k}", clamps, tuple(rows)))
    edges = [Edge(names[j], names[i], int(np.sign(weights[i, j]))) for i, j in zip(*np.nonzero(weights))]
    free = np.argwhere((weights == 0) & (weights.T == 0) & ~np.eye(len(names), dtype=bool))
    false = [Edge(names[j], names[i], _sign(rng)) for i, j in rng.choice(free, spurious, replace=False)]
    study = MultilevelStudy(MultilevelNetwork.from_graph(names, edges + false, TOP + 1), tuple(parts[0]))
    return Simulated(study, study.subset(parts[1]), frozenset(false))


def _sign(rng: np.random.Generator) -> int:
    return -1 if rng.random() < 0.3 else 1


def _grown(graph: MultilevelNetwork, size: int, rng: np.random.Generator) -> Weights:
    """Each new variable copies another, and inherits, redraws or loses each of its edges."""
    first = len(graph.nodes)
    weights = np.zeros((max(size, first),) * 2)
    for source, target, sign in graph.edges():
        weights[graph.index[target], graph.index[source]] = sign * rng.uniform(0.1, 1)
    for new in range(first, size):
        parent = rng.integers(new)
        for side in (weights, weights.T):
            for other in np.flatnonzero(side[parent, :new]):
                if rng.random() < 0.7:
                    side[new, other] = side[parent, other]
                elif rng.random() >= 0.4:
                    side[new, other] = _sign(rng) * rng.uniform(0.1, 1)
    return weights


def _draw(appeal: NDArray[Any], uses: NDArray[Any], count: Any, rng: np.random.Generator) -> NDArray[np.int64]:
    odds = appeal / uses
    chosen = rng.choice(len(odds), min(count, np.count_nonzero(odds)), replace=False, p=odds / odds.sum())
    uses[chosen] += 1
    return chosen


def _truth(weights: Weights, held: NDArray[Any]) -> NDArray[np.int64]:
    """Weighted sums without the limit of one level a step, so not the dynamics that are fitted."""
    base = TOP * ((weights < 0).any(1) & ~(weights > 0).any(1))[:, None]
    state = previous = np.maximum(held, 0)
    for _ in range(STEPS):
        previous, state = state, np.where(held < 0, np.clip(np.floor(base + weights @ state + 0.5), 0, TOP), held)
    return np.floor((state + previous) / 2 + 0.5).astype(np.int64)
