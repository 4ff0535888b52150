"""Evidence made from a known model, to see what inference can recover."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from pyinfer.analysis.committee import Committee, grouped
from pyinfer.analysis.sources import open_models
from pyinfer.dynamics.runs import random_run
from pyinfer.dynamics.synchronous import Simulator
from pyinfer.evidence.outcomes import CATEGORIES
from pyinfer.formats.evidence.series import COLUMNS, MAX_STEPS, MAX_VALUES
from pyinfer.formats.models.multilevel import is_multilevel
from pyinfer.formats.table import format_tsv
from pyinfer.inference.loading import File
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.options import Source, Steps
from pyinfer.model.trajectories import Trial
from pyinfer.runtime.errors import InputError, LimitError, notice
from pyinfer.runtime.files import refuse_overwrite, write_text
from pyinfer.runtime.run import Run

ROWS_PER_NODE, TRAJECTORY_CONDITIONS = 10, 10
MAX_ROWS = 200_000
PERTURBED = (0.1, 0.6, 0.22, 0.08)  # the chance that a condition has 0, 1, 2 or 3 perturbations
FURTHER_READOUTS = (0.3, 0.08, 0.03, 0.0)  # and the share of the other nodes that it observes besides the outputs
PATIENCE = 1000  # conditions drawn in a row that bring nothing new
BATCH = 512
TIMES, TRIES = 6, 4  # of a series: its rows, and the runs of which it is the liveliest
NOTE = "simulated"


@dataclass(frozen=True)
class Simulation:
    text: str = field(repr=False)  # a TSV table or, for trajectories, JSON
    rows: int
    conditions: int
    changed: int  # rows that noise made wrong; of series, the values


class _Row(NamedTuple):
    condition: Condition
    node: str
    outcome: int


def simulate(
    model: Source,
    out: File | None = None,
    *,
    rows: int | None = None,
    noise: float = 0.0,
    perturb: str | Iterable[str] | None = None,
    measure: str | Iterable[str] | None = None,
    initial_states: int | None = None,
    series: int | None = None,
    times: int | None = None,
    steps: Steps | None = None,
    seed: int = 0,
    force: bool = False,
) -> Simulation:
    """Random experiments on a model: every input is set, few other nodes are perturbed, and outputs are observed.

    `noise` is the chance that a row gets another outcome. With `initial_states`, each row is a condition with that
    many random initial states and the attractors that they reach, and `noise` is the chance that a value flips.
    So it is with `series`, which makes that many runs from random states, each seen at `times` time points.

    >>> print(simulate({"A": "1", "B": "!A"}, rows=2, perturb="A KO", measure="B").text.replace("\\t", ";"), end="")
    ID;Perturbation;Observed node;Outcome;Note
    1;;B;OFF;simulated
    2;A=0;B;ON;simulated
    """
    if not 0 <= noise <= 1:
        raise InputError(f"--noise is a chance from 0 to 1, got {noise}")
    sizes = (("rows", rows, 1), ("initial-states", initial_states, 1), ("series", series, 1), ("times", times, 2))
    for name, value, least in (*sizes, ("seed", seed, 0)):
        if value is not None and value < least:
            raise InputError(f"--{name} must be at least {least}, got {value}")
    if steps not in (None, *get_args(Steps)):
        raise InputError(f"steps must be one of {', '.join(get_args(Steps))}, got {steps!r}")
    if (rows or initial_states) if series else (times or steps):
        raise InputError("--times and --steps go with --series N, and --rows and --initial-states do not")
    if out is not None:
        refuse_overwrite(Path(out), force)
    truth, rng = open_models([model], None, None, Run()).committee, np.random.default_rng(seed)
    count = rows or (
        TRAJECTORY_CONDITIONS if initial_states else min(MAX_ROWS, ROWS_PER_NODE * len(truth.dynamics.nodes))
    )
    if series:
        count = series * (times or TIMES)
    if count * (initial_states or 1) > MAX_ROWS:
        raise LimitError(f"at most {MAX_ROWS:,} rows or initial states can be simulated")
    if series:
        found = _series(truth, perturb, measure, series, times or TIMES, steps or "any", noise, rng)
    elif initial_states:
        if measure or is_multilevel(truth.models[0]) or (out is not None and Path(out).suffix.lower() != ".json"):
            raise InputError("--initial-states needs a Boolean model and an --out that ends in .json, and no --measure")
        found = _trajectories(truth, truth.read_perturbations(perturb), count, initial_states, noise, rng)
    else:
        found = _outcomes(truth, perturb, measure, count, noise, rng)
    if found.rows < count:
        notice(f"only {found.rows:,} different experiments were found")
    if out is not None:
        write_text(Path(out), found.text)
    return found


def _conditions(
    truth: Committee, inputs: Sequence[str], perturbations: Sequence[Condition], rng: np.random.Generator
) -> Iterator[tuple[Condition, int]]:
    """Random conditions without end, each with its number of perturbations. The first has none."""
    size = 0
    while True:
        clamps = {node: int(rng.choice(truth.dynamics.levels(node))) for node in inputs}
        for i in rng.choice(len(perturbations), min(size, len(perturbations)), replace=False):
            clamps |= dict(perturbations[i])
        yield frozenset(clamps.items()), size
        size = int(rng.choice(len(PERTURBED), p=PERTURBED))


def _design(
    truth: Committee,
    perturb: str | Iterable[str] | None,
    measure: str | Iterable[str] | None,
    count: int,
    rng: np.random.Generator,
) -> list[tuple[Condition, str]]:
    edges = truth.models[0].edges()
    regulated, regulating = ({edge[end] for edge in edges if edge.source != edge.target} for end in (1, 0))
    inputs = list(truth.dynamics.inputs)
    if is_multilevel(model := truth.models[0]):
        inputs = [node for node in truth.dynamics.nodes if node not in regulated and node not in model.constants]
    watched = [node for node in truth.read_nodes(measure, "--measure") if measure or node not in inputs]
    perturbations = truth.read_perturbations(perturb, but={*inputs, *(set(truth.dynamics.nodes) - regulating)})
    asked: dict[tuple[Condition, str], None] = {}
    idle = 0
    for condition, size in _conditions(truth, inputs, perturbations, rng):
        clamped, before = dict(condition), len(asked)
        free = [node for node in watched if node not in clamped]
        outputs, others = ([node for node in free if (node in regulating) == side] for side in (False, True))
        more = min(len(others), 1 + rng.binomial(len(others), FURTHER_READOUTS[size]))
        asked |= {
            (condition, node): None for node in (*outputs, *(others[i] for i in rng.permutation(len(others))[:more]))
        }
        idle = 0 if len(asked) > before else idle + 1
        if len(asked) >= count or idle > PATIENCE:
            break
    if not asked:
        raise InputError("the model has no node to observe but inputs; name one with --measure")
    return list(asked)[:count]


def _outcomes(
    truth: Committee,
    perturb: str | Iterable[str] | None,
    measure: str | Iterable[str] | None,
    count: int,
    noise: float,
    rng: np.random.Generator,
) -> Simulation:
    watched = grouped(_design(truth, perturb, measure, count, rng), lambda pair: pair[0])
    conditions, column, levelled = (
        list(watched),
        {n: i for i, n in enumerate(truth.dynamics.nodes)},
        is_multilevel(truth.models[0]),
    )
    rows, changed = [], 0
    for first in range(0, len(conditions), BATCH):
        (values,) = truth.predict(batch := conditions[first : first + BATCH], truth.dynamics.nodes)
        for condition, outcomes in zip(batch, truth.dynamics.outcomes(values).tolist()):
            for _, node in watched[condition]:
                outcome = outcomes[column[node]]
                # Of the five categories noise takes OFF, Some or ON, and never one that the truth would still meet.
                wrong = truth.dynamics.levels(node) if levelled else (0, len(CATEGORIES) // 2, len(CATEGORIES) - 1)
                others = [other for other in wrong if abs(other - outcome) > (not levelled)]
                if rng.random() < noise and others:
                    outcome, changed = int(rng.choice(others)), changed + 1
                rows.append(_Row(condition, node, outcome))
    return Simulation(_specification(rows) if levelled else _experiments(truth, rows), len(rows), len(watched), changed)


def _experiments(truth: Committee, rows: list[_Row]) -> str:
    cells = (
        (i, describe(row.condition), row.node, truth.dynamics.label(row.outcome), NOTE) for i, row in enumerate(rows, 1)
    )
    return format_tsv(("ID", "Perturbation", "Observed node", "Outcome", "Note"), cells)


def _specification(rows: list[_Row]) -> str:
    cells: list[tuple[object, ...]] = []
    for number, (condition, readings) in enumerate(grouped(rows, lambda row: row.condition).items(), 1):
        cells += [(NOTE, number, node, level, "") for node, level in sorted(condition)]
        cells += [(NOTE, number, row.node, "", row.outcome) for row in readings]
    return format_tsv(("source", "experiment_particular", "gene", "perturbation", "expectation_bma"), cells)


def _trajectories(
    truth: Committee, perturbations: list[Condition], count: int, states: int, noise: float, rng: np.random.Generator
) -> Simulation:
    nodes = truth.dynamics.nodes
    simulator, conditions, changed = Simulator(truth.models[0], nodes), [], 0
    for number, (condition, _) in zip(range(1, count + 1), _conditions(truth, (), perturbations, rng)):
        initial = tuple("".join(map(str, state)) for state in rng.integers(2, size=(states, len(nodes))).tolist())
        trial = Trial(f"{NOTE} {number}", {nodes.index(node): value for node, value in condition}, initial, {})
        reached, observed = simulator.run(trial).attractors, []
        for cycle, arrivals in reached.items():
            # The same nodes are misread in every state, so that a cycle stays one.
            flips = rng.random(len(nodes)) < noise
            misread = [trial.clamp("".join(str(int(v) ^ flip) for v, flip in zip(s, flips.tolist()))) for s in cycle]
            observed.append({"states": misread, "count": arrivals})
        changed += [tuple(each["states"]) for each in observed] != list(reached)  # type: ignore[arg-type]
        held = {f"held_at_{level}": sorted(node for node, value in condition if value == level) for level in (0, 1)}
        conditions.append({"name": trial.id, **held, "initial_states": initial, "attractors": observed})
    return Simulation(json.dumps({"species": nodes, "conditions": conditions}, indent=1) + "\n", count, count, changed)


def _series(
    truth: Committee,
    perturb: str | Iterable[str] | None,
    measure: str | Iterable[str] | None,
    count: int,
    times: int,
    steps: Steps,
    noise: float,
    rng: np.random.Generator,
) -> Simulation:
    """An input that is not measured is set, as a stimulus would be."""
    if is_multilevel(model := truth.models[0]):
        raise InputError("--series needs a Boolean model; `convert` this one to .bnet first")
    if times > MAX_STEPS or count * times * len(model) > MAX_VALUES:
        raise LimitError(f"series may have {MAX_STEPS:,} times, and {MAX_VALUES:,} values of all nodes together")
    watched, inputs = truth.read_nodes(measure, "--measure"), truth.dynamics.inputs
    outputs = set(model).difference(*(rule.names for rule in model.values()))
    perturbations = truth.read_perturbations(perturb, but={*inputs, *outputs})
    conditions = _conditions(truth, [node for node in inputs if node not in watched], perturbations, rng)
    rows: list[tuple[object, ...]] = []
    used, changed = set(), 0
    for number, (condition, _) in zip(range(1, count + 1), conditions):
        runs = (random_run(model, dict(condition), times, steps, rng) for _ in range(TRIES))
        seen = max(
            ([[state[node] for node in watched] for state in run] for run in runs),
            key=lambda run: sum(before != after for before, after in pairwise(run)),
        )
        # A stream of its own, so that a seed gives the same runs at any noise.
        flips = rng.spawn(1)[0].random((times, len(watched))) < noise
        rows += [(f"{NOTE} {number}", describe(condition), t, *row) for t, row in enumerate((flips ^ seen).tolist())]
        changed += int(flips.sum())
        used.add(condition)
    # A column that bears a node's name is read as that node.
    name, time = (
        next((title for title in COLUMNS[column] if title not in truth.dynamics.names), column).capitalize()
        for column in ("series", "time")
    )
    return Simulation(format_tsv((name, "Perturbation", time, *watched), rows), len(rows), len(used), changed)
