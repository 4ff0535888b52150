"""The score of steady states: how near each is to a fixed point, less for attractors that nobody saw."""

import math
from collections.abc import Iterator, Sequence

from pyinfer.dynamics.attractors import AttractorKind, count_attractors, iter_attractors, nearest_fixed_point
from pyinfer.evidence.steady_states import State, SteadyStates
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.runtime.errors import LimitError

MAX_LISTED = 1_000_000


def score(network: Network, block: SteadyStates) -> Score:
    """Each state earns its mean agreement with the nearest fixed point, less under surplus attractors."""
    scale = {condition: _share_expected(network, block, condition) for condition in block.by_condition}
    scored = {}
    for state in block.states.values():
        point, clamps = nearest(network, state), describe(state.condition)
        for row in state.rows:
            agreement = row.agreement(point) * scale[state.condition] if point else 0.0
            values = tuple((node, value, point.get(node)) for node, value in row.seen)
            observed = ", ".join(f"{node}={value:g}" for node, value in row.seen)
            predicted = ", ".join(f"{node}={point[node]}" for node, _ in row.seen) if point else "none"
            labels = (
                row.id,
                clamps,
                row.seen[0][0] if row.part_of and row.seen else "(steady state)",
                observed,
                predicted,
            )
            points = (row.weight, agreement, row.weight * agreement)
            scored[row.id] = RowScore(
                *labels, *points, kind=block.kind, met=agreement == 1, values=values, state=row.part_of
            )
    return Score.of([scored[row.id] for row in block.rows])


def nearest(network: Network, state: State) -> dict[str, int]:
    """The fixed point that is nearest to a state; empty if there is none."""
    stakes = {node: math.inf if stake is None else float(stake) for node, stake in state.stakes().items()}
    found = nearest_fixed_point(network, dict(state.condition), dict(state.values), stakes)
    return dict(zip(network.nodes, map(int, found or ())))


def _share_expected(network: Network, block: SteadyStates, condition: Condition) -> float:
    """Under `--states only-fixed` and `only`: states seen, over those plus the attractors that match none."""
    if not block.is_complete(condition):
        return 1.0
    clamps, seen = dict(condition), {state.values for state in block.by_condition[condition]}
    surplus = count_attractors(network, clamps, _exclusive_kind(block))
    if all(len(values) == len(network) for values in seen):
        for state in map(dict, seen):
            surplus -= all(clamps.get(node, rule(state)) == state[node] for node, rule in network.items())
    else:
        points = count_attractors(network, clamps, "fixed")
        if points > MAX_LISTED:
            raise LimitError(f"over {MAX_LISTED:,} fixed points are too many to match with states that have blanks")
        surplus -= points - sum(1 for _ in surplus_attractors(network, block, condition, "fixed"))
    return len(seen) / (len(seen) + surplus)


def _exclusive_kind(block: SteadyStates) -> AttractorKind:
    return "fixed" if block.mode == "only-fixed" else block.update


def surplus_attractors(
    network: Network, block: SteadyStates, condition: Condition, kind: AttractorKind | None = None
) -> Iterator[Sequence[str]]:
    """The attractors that `--states only-fixed` or `only` forbids, each as its cycle of states or its one subspace."""
    for attractor in iter_attractors(network, dict(condition), kind or _exclusive_kind(block)):
        cycle = [attractor] if isinstance(attractor, str) else attractor
        point = set(zip(network.nodes, map(int, cycle[0]))) if len(cycle) == 1 and "*" not in cycle[0] else None
        if point is None or not any(state.values <= point for state in block.by_condition[condition]):
            yield cycle
