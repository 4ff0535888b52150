"""The edit-distance similarity between the attractors that a model reaches and those observed."""

from collections import Counter
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.synchronous import Reached, Simulator
from pyinfer.evidence.trajectories import Similarity, Trajectories
from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.interactions import InteractionModel
from pyinfer.model.network import Network
from pyinfer.model.tissue import Tissue
from pyinfer.model.trajectories import Attractor, Census, Trial, state_matrix

Mean = tuple[float, ...]  # an attractor's mean state
SHOWN_ATTRACTORS = 20  # per condition and side, in the metrics


def mean_state(attractor: Attractor) -> Mean:
    return tuple(state_matrix(attractor).mean(axis=0).tolist())


def similarity(reached: Census, observed: Census, matching: Similarity = "transport") -> float:
    """1 minus the share of values to edit, with each cycle taken as its mean state. The totals must be equal.

    >>> reached, observed = {("11000",): 1, ("11111",): 1}, {("11100",): 1, ("00000",): 1}
    >>> similarity(reached, observed, "greedy"), similarity(reached, observed)
    (0.4, 0.6)
    """
    have, want = _merged(reached), _merged(observed)
    values = have.total() * len(next(iter(have)))
    # Leaving equal states where they are is both optimal and the first thing that greedy matching does.
    have, want = have - want, want - have
    if not have:
        return 1.0
    means = np.array(list(have))
    # Whole multiples of a common fraction, so that rounding never breaks a tie.
    unit = min(lcm(*map(len, reached), *map(len, observed)), 10**9)
    distance = np.rint(np.column_stack([np.abs(means - mean).sum(axis=1) for mean in want]) * unit)
    match = _greedy if matching == "greedy" or 1 in distance.shape else _transport
    return float(1 - Fraction(match(distance, list(have.values()), list(want.values())), unit * values))


def _merged(census: Census) -> Counter[Mean]:
    merged: Counter[Mean] = Counter()
    for attractor, count in census.items():
        merged[mean_state(attractor)] += count
    return merged


def _greedy(distance: NDArray[np.float64], have: list[int], want: list[int]) -> int:
    """Nearest pairs first; ties go to the earlier model attractor, then to the earlier observed one."""
    cost = 0
    for pair in np.argsort(distance, axis=None, kind="stable").tolist():
        i, j = divmod(pair, len(want))
        if moved := min(have[i], want[j]):
            have[i], want[j], cost = have[i] - moved, want[j] - moved, cost + moved * int(distance[i, j])
    return cost


def _transport(distance: NDArray[np.float64], have: list[int], want: list[int]) -> int:
    from scipy import sparse
    from scipy.optimize import linprog

    rows, columns = np.indices(distance.shape).reshape(2, -1)
    pairs = np.tile(np.arange(distance.size), 2)
    sums = sparse.coo_array((np.ones(len(pairs)), (np.concatenate([rows, len(have) + columns]), pairs)))
    costs = distance.ravel()
    # The simplex method ends on a vertex, where the amounts moved are whole numbers.
    plan = linprog(costs / costs.max(initial=1), A_eq=sums, b_eq=have + want, method="highs-ds")  # type: ignore[call-overload]
    return int(np.rint(plan.x) @ costs)


def score(network: Network, block: Trajectories) -> Score:
    """One row per condition. The model fits if its attractors, state by state, and their counts are those observed."""
    simulator = Simulator(network, block.tissue.nodes)
    results = [(trial, simulator.run(trial)) for trial in block.rows]
    rows = tuple(_row(trial, reached, block) for trial, reached in results)
    metrics = {
        "similarity": block.similarity,
        "steps": max(reached.steps for _, reached in results),
        "species": list(block.tissue.species),
        "cells": list(block.tissue.cells),
        "attractors": [
            {
                "condition": trial.id,
                "steps": reached.steps,
                "target": _described(trial.attractors, block.tissue),
                "reached": _described(reached.attractors, block.tissue),
                "reached_total": len(reached.attractors),
            }
            for trial, reached in results
        ],
    }
    if isinstance(network, InteractionModel):
        metrics["interactions"] = [str(interaction) for interaction in network.interactions]
    total = sum(row.agreement for row in rows) / (len(rows) / block.max_score)
    return Score(total, block.max_score, all(row.met for row in rows), rows, metrics)


def _row(trial: Trial, reached: Reached, block: Trajectories) -> RowScore:
    agreement, weight = (
        similarity(reached.attractors, trial.attractors, block.similarity),
        block.max_score / len(block.rows),
    )
    note = f"settles after {reached.steps} steps"
    if agreement == 1 and reached.attractors != trial.attractors:
        note += "; the mean states agree, but the cycles differ"
    return RowScore(
        id=trial.id,
        condition=describe(block.condition(trial)),
        node="",
        observed=_summary(trial.attractors),
        predicted=_summary(reached.attractors),
        weight=weight,
        agreement=agreement,
        score=weight * agreement,
        note=note,
        kind=block.kind,
        met=reached.attractors == trial.attractors,
    )


def _commonest(census: Census) -> list[tuple[Attractor, int]]:
    return sorted(census.items(), key=lambda item: (-item[1], item[0]))[:SHOWN_ATTRACTORS]


def _summary(census: Census) -> str:
    """
    >>> _summary({("01", "10"): 2, ("11",): 1})
    '2 x 01>10; 1 x 11'
    """
    texts = [f"{count} x {'>'.join(cycle[:8])}{'>...' * (len(cycle) > 8)}" for cycle, count in _commonest(census)]
    return "; ".join(texts) + (f"; and {len(census) - len(texts)} more" if len(census) > len(texts) else "")


def _described(census: Census, tissue: Tissue) -> list[dict[str, Any]]:
    """`mean` has a row per species and a column per cell."""
    return [
        {
            "count": count,
            "period": len(cycle),
            "states": list(cycle[:SHOWN_ATTRACTORS]),
            "mean": np.reshape(mean_state(cycle), (len(tissue.species), -1)).tolist(),
        }
        for cycle, count in _commonest(census)
    ]
