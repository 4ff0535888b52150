"""The score of rows that observe readouts. A value scores as a node's does, and an order as a relative outcome."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.comparisons import Side
from pyinfer.evidence.readouts import Form, Readings
from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.model.readouts import DIGITS
from pyinfer.runtime.jit import kernel
from pyinfer.scoring import outcomes
from pyinfer.scoring.comparisons import ComparedPairs, compare
from pyinfer.scoring.outcomes import Floats, agreement

VALUE, ORDER, HSA, BLISS = range(4)  # as in `Form`
PRECISION = 10.0**DIGITS
Indices = NDArray[np.int64]


class ReadoutTally(NamedTuple):
    term_start: Indices  # (levels + 1,)
    term_side: Indices  # (terms,) where the node's prediction is
    term_weight: Floats  # (terms,)
    span: Floats  # (levels, 2)
    form: Indices  # (rows,)
    reads: Indices  # (rows, 3) its levels
    bounds: Floats  # (rows, 4) low, high, 1 if measured, weight
    above_start: Indices  # (rows + 1,)
    above: Indices
    orders: ComparedPairs  # the rows of that form, in their order
    level: Floats  # (levels,) under the last predictions
    rows: Floats  # (rows, 3) likewise: the prediction, its agreement, and the product of the agreements above


def new_tally(evidence: Readings, inputs: Collection[str]) -> ReadoutTally:
    """For predictions in the order of `Readings.sides`."""
    levels, rows, above = evidence.levels, evidence.rows, evidence.above(inputs)
    terms = [(evidence.places[Side(x.condition, node)], w) for x in levels for node, w in x.readout.weights]
    form = np.array([get_args(Form).index(row.form) for row in rows], np.int64)
    reads = np.array([[levels[x] for x in (row.levels * 3)[:3]] for row in rows], np.int64)
    bounds = np.array([(*row.outcome[:2], row.outcome.measured, row.weight) for row in rows], np.float64)
    signs, ordered = np.array([row.sign for row in rows], np.float64), np.flatnonzero(form == ORDER)
    return ReadoutTally(
        np.cumsum([0, *(len(x.readout.weights) for x in levels)], dtype=np.int64),
        np.array([side for side, _ in terms], np.int64),
        np.array([weight for _, weight in terms], np.float64),
        np.array([x.readout.span() for x in levels], np.float64),
        form,
        reads,
        bounds,
        np.cumsum([0, *map(len, above)], dtype=np.int64),
        np.array([other for others in above for other in others], np.int64),
        ComparedPairs(reads[ordered, :2].copy(), signs[ordered], bounds[ordered, 3].copy(), np.zeros(len(ordered))),
        np.zeros(len(levels)),
        np.zeros((len(rows), 3)),
    )


@kernel
def weigh(tally: ReadoutTally, predicted: Floats) -> tuple[float, float]:
    """Fill in the tally. Returns the score, and a smoother one without the hierarchy."""
    level, rows, bounds = tally.level, tally.rows, tally.bounds
    for i in range(len(level)):
        total = -tally.span[i, 0]
        for t in range(tally.term_start[i], tally.term_start[i + 1]):
            total += tally.term_weight[t] * predicted[tally.term_side[t]]
        level[i] = np.rint(total / (tally.span[i, 1] - tally.span[i, 0]) * PRECISION) / PRECISION
    score, smooth, ordered = 0.0, compare(tally.orders, level)[1], 0
    for row in range(len(rows)):
        own, one, other = level[tally.reads[row, 0]], level[tally.reads[row, 1]], level[tally.reads[row, 2]]
        if tally.form[row] == ORDER:
            rows[row, 0], rows[row, 1] = own, tally.orders.agreement[ordered]
            ordered += 1
            continue
        if tally.form[row] == VALUE:
            agreed = agreement(own, bounds[row, 0], bounds[row, 1], bounds[row, 2])
        else:  # an excess runs from -1 to 1, so its error counts half
            own -= min(one, other) if tally.form[row] == HSA else one * other
            agreed = agreement(own / 2, bounds[row, 0] / 2, bounds[row, 1] / 2, 1.0)
        rows[row, 0], rows[row, 1] = own, agreed
        smooth += bounds[row, 3] * agreed
    for row in range(len(rows)):
        rows[row, 2] = 1.0
        for i in range(tally.above_start[row], tally.above_start[row + 1]):
            rows[row, 2] *= rows[tally.above[i], 1]
        score += bounds[row, 3] * rows[row, 1] * rows[row, 2]
    return score, smooth


def agreements(tally: ReadoutTally, predicted: Sequence[float]) -> list[float]:
    weigh(tally, np.array(predicted, np.float64))
    return list(map(float, tally.rows[:, 1]))


def score(network: Network, evidence: Readings) -> Score:
    shares = agreements(tally := new_tally(evidence, network.inputs), outcomes.predictions(network, evidence.sides))
    scored = []
    for i, (row, (predicted, share, support)) in enumerate(zip(evidence.rows, tally.rows.tolist())):
        above = tally.above[tally.above_start[i] : tally.above_start[i + 1]]
        limits = tuple(evidence.rows[other].id for other in above if shares[other] < 1)
        shown = " vs ".join(f"{tally.level[x]:g}" for x in tally.reads[i, :2]) if row.form == "order" else predicted
        labels = (row.id, describe(row.levels[0].condition), row.levels[0].readout.name, row.outcome.label, shown)
        points = row.weight * share * support
        scored.append(RowScore(*labels, row.weight, share, points, limits, row.note, evidence.kind, share == 1))
    return Score.of(scored)
