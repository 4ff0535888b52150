"""The score of one Boolean model, row by row. Every reported score comes from here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

from pyinfer.dynamics.circuit import build_circuit
from pyinfer.dynamics.lanes import unpack
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.network import Network
from pyinfer.model.results import RowScore, Score
from pyinfer.model.study import Study
from pyinfer.runtime.errors import LimitError
from pyinfer.scoring.outcomes import Scoresheet, add_up, build_outcomes, new_scoresheet, predict_block

KERNEL_WORK = 20_000_000  # per block: about a tenth of a second, after which the solver counts instead
MAX_LISTED = 1_000_000

AttractorKind = Literal["trap", "fixed", "sync"]


class Solver(Protocol):
    """Exact answers for the conditions that are too hard for the kernel."""

    def mean_activity(self, network: Network, clamps: Mapping[str, int], nodes: Iterable[str]) -> dict[str, float]: ...

    def count_attractors(self, network: Network, clamps: Mapping[str, int], kind: AttractorKind) -> int: ...

    def iter_attractors(self, network: Network, clamps: Mapping[str, int], kind: AttractorKind) -> Iterator[Any]: ...

    def nearest_fixed_point(
        self, network: Network, clamps: Mapping[str, int], values: Mapping[str, int]
    ) -> str | None: ...


def score_network(network: Network, study: Study, solver: Solver) -> Score:
    experiments = study.evidence.experiments
    rows = [*score_experiments(network, study, solver), *score_states(network, study, solver)]
    errors = [(row.weight, 1 - scored.agreement) for row, scored in zip(experiments, rows) if row.outcome.measured]
    weight = sum(weight for weight, _ in errors)
    return Score(
        score=math.fsum(row.score for row in rows),
        max_score=study.max_score,
        fits=all(row.agreement == 1 for row in rows),
        rows=tuple(rows),
        metrics={"mse": math.fsum(w * error for w, error in errors) / weight} if weight else {},
    )


def score_experiments(network: Network, study: Study, solver: Solver) -> list[RowScore]:
    experiments = study.evidence.experiments
    if not experiments:
        return []
    sheet = _filled_sheet(network, study, solver)
    outcomes, agreed = sheet.outcomes, sheet.agreement.tolist()
    positions, ranks, above, starts = (
        array.tolist() for array in (outcomes.position, outcomes.rank, outcomes.above, outcomes.above_start)
    )
    short = defaultdict(list)
    for position, rank, agreement in zip(positions, ranks, agreed):
        if agreement < 1:
            short[rank].append(experiments[position].id)
    scored = {}
    for position, rank, agreement, predicted in zip(positions, ranks, agreed, sheet.predicted.tolist()):
        row = experiments[position]
        limits = tuple(name for other in above[starts[rank] : starts[rank + 1]] for name in short.get(other, ()))
        points = row.weight * agreement * float(sheet.ranks[rank, 2])
        labels = (row.id, describe(row.condition), row.node, row.outcome.label)
        scored[position] = RowScore(
            *labels, predicted, row.weight, agreement, points, limits, row.note, "outcomes", agreement == 1
        )
    return [scored[position] for position in range(len(experiments))]


def _filled_sheet(network: Network, study: Study, solver: Solver) -> Scoresheet:
    experiments = study.evidence.experiments
    wiring = wire({node: rule.signs for node, rule in network.items()}, (row.node for row in experiments))
    sheet = new_scoresheet(outcomes := build_outcomes(study, wiring, network.inputs), wiring)
    circuit, blocks = build_circuit(network, wiring), len(sheet.planes)
    hard: dict[Condition, dict[int, str]] = defaultdict(dict)
    for block in range(blocks):
        predict_block(sheet, circuit, block, KERNEL_WORK)
        if (unfinished := unpack(sheet.memory.unfinished[0])).any():
            for first, last in zip(outcomes.row_start[block::blocks], outcomes.row_start[block + 1 :: blocks]):
                for row in range(first, last):
                    if unfinished[outcomes.lane[row]]:
                        experiment = experiments[outcomes.position[row]]
                        hard[study.clamps(experiment.condition)][row] = experiment.node
    for condition, nodes in hard.items():
        means = solver.mean_activity(network, dict(condition), list(dict.fromkeys(nodes.values())))
        sheet.predicted[list(nodes)] = [means[node] for node in nodes.values()]
    add_up(sheet)
    return sheet


def score_states(network: Network, study: Study, solver: Solver) -> Iterator[RowScore]:
    """Each state earns the share of its values that the nearest fixed point has, less under surplus attractors."""
    states = study.evidence.states
    nearest = []
    for state in states:
        found = solver.nearest_fixed_point(network, dict(state.condition), dict(state.values))
        nearest.append(frozenset(zip(network.nodes, map(int, found))) if found else frozenset())
    scale = {}
    for condition in dict.fromkeys(state.condition for state in states):
        seen = {state.values for state in states if state.condition == condition}
        scale[condition] = _share_expected(network, study, condition, seen, solver)
    for state, point in zip(states, nearest):
        share = len(state.values & point) / len(state.values) if state.values else float(bool(point))
        agreement = share * scale[state.condition]
        predicted = describe(frozenset(pair for pair in point if pair[0] in dict(state.values))) if point else "none"
        reached = dict(point)
        labels = (state.id, describe(state.condition), "(steady state)", describe(state.values))
        yield RowScore(
            *labels,
            predicted,
            state.weight,
            agreement,
            state.weight * agreement,
            kind="steady_states",
            met=agreement == 1,
            values=tuple((node, value, reached.get(node)) for node, value in sorted(state.values)),
        )


def _share_expected(
    network: Network, study: Study, condition: Condition, seen: set[Condition], solver: Solver
) -> float:
    """Under `--states only-fixed` and `only`: states seen, over those plus the attractors that match none."""
    if study.states == "fixed":
        return 1.0
    clamps = dict(condition)
    surplus = solver.count_attractors(network, clamps, _exclusive_kind(study))
    if all(len(values) == len(network) for values in seen):
        for state in map(dict, seen):
            surplus -= all(clamps.get(node, rule(state)) == state[node] for node, rule in network.items())
    else:
        points = solver.count_attractors(network, clamps, "fixed")
        if points > MAX_LISTED:
            raise LimitError(f"over {MAX_LISTED:,} fixed points are too many to match with states that have blanks")
        surplus -= points - sum(1 for _ in _unseen(network, study, condition, "fixed", solver))
    return len(seen) / (len(seen) + surplus)


def surplus_attractors(network: Network, study: Study, condition: Condition, solver: Solver) -> Iterator[Sequence[str]]:
    """The attractors that `--states only-fixed` or `only` forbids, each as its cycle of states or its one subspace."""
    return _unseen(network, study, condition, _exclusive_kind(study), solver)


def _exclusive_kind(study: Study) -> AttractorKind:
    return "fixed" if study.states == "only-fixed" else study.update


def _unseen(
    network: Network, study: Study, condition: Condition, kind: AttractorKind, solver: Solver
) -> Iterator[Sequence[str]]:
    seen = [state.values for state in study.evidence.states if state.condition == condition]
    for attractor in solver.iter_attractors(network, dict(condition), kind):
        cycle = [attractor] if isinstance(attractor, str) else attractor
        point = set(zip(network.nodes, map(int, cycle[0]))) if len(cycle) == 1 and "*" not in cycle[0] else None
        if point is None or not any(values <= point for values in seen):
            yield cycle
