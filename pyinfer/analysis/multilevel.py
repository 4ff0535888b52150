"""Attractors and conversion of multi-level models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyinfer.formats.evidence.levels import parse_level
from pyinfer.formats.models.bma import format_bma
from pyinfer.formats.models.boolean_encoding import from_boolean, to_boolean
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel
from pyinfer.formats.models.networks import read_network
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.target import Range, table_size
from pyinfer.runtime.errors import InputError, Location, notice
from pyinfer.runtime.files import refuse_overwrite, write_text

if TYPE_CHECKING:
    from pyinfer.dynamics.multilevel import Levels

State = tuple[int, ...]
MOST_CELLS = 1 << 24  # initial states times variables, if all are to be simulated
SAMPLES = 1024
GRAPHS = (".sif", ".csv")


@dataclass(frozen=True)
class LevelAttractors:
    """Fixed points and cycles of the synchronous dynamics."""

    nodes: tuple[str, ...]
    cycles: tuple[tuple[State, ...], ...]  # a fixed point is a cycle of one state
    count: int  # found; `cycles` may list fewer
    complete: bool  # proved to be all
    settled: Mapping[str, float]  # the mean levels that are reached from the lowest ones, as `score` uses them
    bounds: Mapping[str, Range]  # proved for every attractor
    claims: tuple[str, ...]

    @property
    def attractors(self) -> list[list[str]]:
        """Each state as one digit a variable; spaces separate them if a level may pass 9."""
        gap = " " if any(high > 9 for _, high in self.bounds.values()) else ""
        return [[gap.join(map(str, state)) for state in cycle] for cycle in self.cycles]


def attractors(
    source: Source,
    clamps: Mapping[str, int | str] | None = None,
    *,
    kind: str | None = None,
    count: bool = False,
    limit: int | None = None,
) -> LevelAttractors:
    """The attractors with `clamps` held; the one reached from the lowest levels comes first.

    `kind` is ``"sync"``, the default, or ``"fixed"`` for fixed points alone.
    """
    from pyinfer.dynamics.level_bounds import final_bounds
    from pyinfer.dynamics.multilevel import MAX_STEPS, Simulator, held_levels

    if kind not in (None, "sync", "fixed"):
        raise InputError(f"a multi-level model has --kind sync or fixed; for {kind!r}, `convert` it to .bnet first")
    model = read_multilevel(source)
    condition = {name: _clamp(model, name, level) for name, level in (clamps or {}).items()}
    box, simulator, held = final_bounds(model, condition), Simulator(model), held_levels(model, [condition])
    starts, complete = _initial_states(box)
    starts = np.vstack([simulator.code.low, starts])
    found = simulator.run(np.broadcast_to(held, starts.shape), starts)
    wanted = found.period == 1 if kind == "fixed" else found.period > 0
    ends = dict(zip(map(bytes, found.state[wanted]), found.period[wanted].tolist()))
    cycles = []
    seen: set[bytes] = set()
    for end, period in ends.items():
        if end not in seen:
            path = [np.frombuffer(end, np.int8)[None]]
            path += (simulator.step(held, path[-1]) for _ in range(period - 1))
            seen.update(state.tobytes() for state in path)
            states = [tuple(state[0].tolist()) for state in path]
            first = states.index(min(states))
            cycles.append((*states[first:], *states[:first]))
    claims = list(_claims(box, complete))
    if lost := int((found.period == 0).sum()):
        claims.append(f"From {lost:,} initial states no state recurred within {MAX_STEPS:,} steps.")
    return LevelAttractors(
        model.nodes,
        () if count else tuple(cycles[:limit]),
        len(cycles),
        complete and not lost and (count or limit is None or len(cycles) <= limit),
        dict(zip(model.nodes, found.means[0].tolist())),
        dict(zip(model.nodes, box)),
        tuple(claims),
    )


def _clamp(model: MultilevelNetwork, name: str, given: int | str) -> int:
    variable = model.variable(name)
    level = parse_level(str(given), variable, Location("--set"))
    if level != variable.clamp(level):
        notice(f"{name} ranges from {variable.low} to {variable.high}, so it is held at {variable.clamp(level)}")
    return level


def _initial_states(box: list[Range]) -> tuple["Levels", bool]:
    """All states within the bounds, or else a sample that includes their corners."""
    low, high = np.array(box, np.int8).T
    if (size := table_size(box)) * len(box) > MOST_CELLS:
        sample = np.random.default_rng(0).integers(low, high, (SAMPLES - 2, len(box)), np.int8, endpoint=True)
        return np.vstack([low, high, sample]), False
    states, free = np.tile(low, (size, 1)), np.flatnonzero(high > low)
    states[:, free] += np.indices(((high - low)[free] + 1).tolist(), np.int8).reshape(len(free), size).T
    return states, True


def _claims(box: list[Range], complete: bool) -> Iterator[str]:
    free = sum(low < high for low, high in box)
    if not free:
        yield "Proved: the model stabilises, reaching this fixed point from every initial state."
    elif complete:
        yield f"Proved: all but {free} variables settle, and all {table_size(box):,} states of these were simulated."
    else:
        yield f"Sampled: the bounds leave {free} variables open, and {SAMPLES:,} of their states were simulated."


def convert(
    source: Source, target: str | PathLike[str], force: bool = False, identifiers: bool = False
) -> dict[str, str]:
    """Write any model as BioModelAnalyzer's .json, or a multi-level model as a Boolean one or as its graph.

    Returns the renaming that the format forced.
    """
    from pyinfer.formats.models.convert import convert as convert_boolean

    path = Path(target)
    refuse_overwrite(path, force)
    if path.suffix.lower() == ".json":
        model = read_multilevel(source) if is_multilevel(source) else from_boolean(read_network(source))
        write_text(path, format_bma(model))
        return {}
    model = read_multilevel(source)
    if path.suffix.lower() in GRAPHS:
        prior = Prior(model.nodes, tuple(model.edges()), source=model.source)
    else:
        prior = Prior.from_rules(to_boolean(model), model.source)
    renamed = convert_boolean(prior, path, force=force, identifiers=identifiers)
    if len(prior.nodes) > len(model.nodes):
        notice("each variable X with over two levels became nodes X_b1, X_b2...; X_bK is on when X is K or more")
    return renamed
