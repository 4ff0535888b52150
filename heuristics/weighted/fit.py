"""What the searches for weighted rules share: their settings, the readings as arrays, and the plain model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.vectors import WIDTH
from pyinfer.dynamics.weighted import Topology, Weights, new_bench, simulate
from pyinfer.evidence.levels import Held, Levels
from pyinfer.heuristics.weighted.space import Lattice, Style
from pyinfer.model.ordinal import kappa
from pyinfer.runtime.errors import InputError

STYLES = {
    "average": [Style(1, 0.5, 1, 0, 0), Style(1, 1, 1, 0, 0), Style(1, 1, 1, 0, 0.5), Style(1, 1, 1, 0.5, 0.5)],
    "sum": [
        Style(weight, weight, 0, 0, source) for source in (0, 0.5) for weight in (0.5, 0.625, 0.75, 1, 0.375, 0.25)
    ],
}
CONVINCING = 0.6  # the kappa that another plain model needs, unfitted, to displace the first


@dataclass(frozen=True)
class Settings:
    """Costs are in units of log probability. docs/multilevel.md describes each."""

    combine: str = "auto"  # the plain model sums or averages its regulators
    weight_cost: float = 3.0
    bias_cost: float = 4.0
    form_cost: float = 1.0
    change_cost: float = 5.0
    prune_cost: float = 1.0
    cycle_cost: float = 1.0
    min_max: bool = True
    chains: int = 16
    consensus: float = 0.2
    rate: float = 0.02
    decay: float = 0.01
    steps: int = 40
    rounding: bool = True
    noise: float = 0.35

    def __post_init__(self) -> None:
        if self.combine not in ("auto", *STYLES):
            raise InputError(f"parameter combine must be auto, sum or average, got {self.combine!r}")
        for name, value in ((field.name, getattr(self, field.name)) for field in fields(self)):
            least = {"chains": 1, "steps": 1, "prune_cost": -1000}.get(name, 0)
            if not isinstance(value, str) and not least <= value <= 1000:
                raise InputError(f"parameter {name} must be between {least} and 1000, got {value}")


class ReadingArrays(NamedTuple):
    """Each array has an entry per reading, but `held`, which is (nodes, distinct conditions)."""

    held: NDArray[np.int16]
    node: NDArray[np.int64]
    lane: NDArray[np.int64]
    level: NDArray[np.int64]  # as in the table, not counted from `low`
    low: NDArray[np.int64]

    def quality(self, levels: NDArray[Any]) -> tuple[float, float]:
        """Kappa and accuracy, given the levels of all nodes under all conditions."""
        predicted = levels[self.node, self.lane] + self.low
        value = kappa(self.level, predicted)
        return 1.0 if value is None else value, float((predicted == self.level).mean())

    def judge(self, wiring: Topology, rules: Weights) -> tuple[float, float]:
        return self.quality(levels_under(wiring, rules, self.held))


def readings_of(block: Levels, space: Lattice) -> ReadingArrays:
    lanes: dict[tuple[tuple[str, int], ...], int] = {}
    rows = []
    for assay in block.rows:
        lane = lanes.setdefault(block.network.condition(assay.held), len(lanes))
        rows += [(space.rank[block.network.index[node]], lane, level) for _, node, level in assay.readings]
    node, lane_, level = np.array(rows).T
    conditions: Sequence[Held] = [dict(condition) for condition in lanes]
    return ReadingArrays(space.held(conditions), node, lane_, level, space.low[node])


def levels_under(wiring: Topology, rules: Weights, held: NDArray[np.int16]) -> NDArray[np.int16]:
    """The settled levels, shaped like `held`."""
    bench = new_bench(held)
    simulate(wiring, rules, bench)
    return bench.level.reshape(len(held), -1)[:, : held.shape[1]]


class Plain(NamedTuple):
    rules: Weights
    style: Style
    kappa: float


def plain_model(space: Lattice, readings: ReadingArrays, settings: Settings) -> Plain:
    """The model that the search starts from and is drawn back to.

    Averaging, as BioModelAnalyzer does by default, serves best unless some other rule of thumb explains much by itself.
    """
    found = []
    for style in (style for name, styles in STYLES.items() if settings.combine in ("auto", name) for style in styles):
        rules = space.plain(style)
        found.append(Plain(rules, style, readings.judge(space.wiring, rules)[0]))
    best = max(found, key=lambda plain: plain.kappa)
    return best if best.kappa >= CONVINCING else found[0]


def full_pass(space: Lattice, held: NDArray[np.int16]) -> float:
    """The work of moving every weight and bias once, roughly; budgets are multiples of it."""
    return int(space.start[space.relevant] + space.relevant) * (2 + math.ceil(len(held.T) / WIDTH)) * 200
