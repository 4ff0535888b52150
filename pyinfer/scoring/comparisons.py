"""The score of relative outcomes. They stand neither above nor below other rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.comparisons import Comparisons
from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.runtime.jit import kernel
from pyinfer.scoring import outcomes
from pyinfer.scoring.outcomes import Floats


class ComparedPairs(NamedTuple):
    sides: NDArray[np.int64]  # (rows, 2) where its own prediction is, and the other
    sign: Floats  # (rows,)
    weight: Floats  # (rows,)
    agreement: Floats  # (rows,) under the last predictions


def new_pairs(evidence: Comparisons) -> ComparedPairs:
    """For predictions in the order of `Comparisons.sides`."""
    rows = evidence.rows
    return ComparedPairs(
        np.array([evidence.places(row) for row in rows], np.int64).reshape(-1, 2),
        np.array([row.sign for row in rows], np.float64),
        np.array([row.weight for row in rows], np.float64),
        np.zeros(len(rows)),
    )


@kernel
def compare(pairs: ComparedPairs, predicted: Floats) -> tuple[float, float]:
    """Fill in the agreements. Returns the score, and a smoother one in which a tie beats the wrong order."""
    score, smooth = 0.0, 0.0
    for row in range(len(pairs.sign)):
        gap = predicted[pairs.sides[row, 0]] - predicted[pairs.sides[row, 1]]
        lead = gap * pairs.sign[row]
        if pairs.sign[row] == 0:
            agreed = near = 1 - abs(gap)
        elif lead > 0:
            agreed = near = 1.0
        else:
            agreed, near = 0.0, (1 + lead) / 4
        pairs.agreement[row] = agreed
        score += pairs.weight[row] * agreed
        smooth += pairs.weight[row] * near
    return score, smooth


def agreements(pairs: ComparedPairs, predicted: Sequence[float]) -> list[float]:
    compare(pairs, np.array(predicted, np.float64))
    return list(map(float, pairs.agreement))


def score(network: Network, evidence: Comparisons) -> Score:
    predicted, rows = outcomes.predictions(network, evidence.sides), []
    for row, share in zip(evidence.rows, agreements(new_pairs(evidence), predicted)):
        both = " vs ".join(f"{predicted[place]:g}" for place in evidence.places(row))
        labels = (row.id, describe(row.own.condition), row.own.node, row.label, both)
        rows.append(RowScore(*labels, row.weight, share, row.weight * share, (), row.note, evidence.kind, share == 1))
    return Score.of(rows)
