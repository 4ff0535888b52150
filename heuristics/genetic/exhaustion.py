"""Scoring every model of a small space."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, own_copy
from pyinfer.heuristics.genetic.genome import WIDE, Codec, Genome, Loci, express
from pyinfer.heuristics.genetic.offspring import CANDIDATE_WORK, Habitat
from pyinfer.heuristics.objectives.protocol import TOO_COSTLY, Objective, appraise
from pyinfer.model.rule import Rule
from pyinfer.runtime.jit import kernel
from pyinfer.runtime.run import Stage

FIRST_BATCH, BATCH, BATCHES = 200, 20_000, 4
STEP_WORK = 30  # what a model costs besides scoring
Scores = NDArray[np.float64]


class Dials(NamedTuple):
    """Models are numbered with a digit for each node, the last one fastest."""

    nodes: NDArray[np.int64]
    starts: NDArray[np.int64]  # (nodes + 1,) of their rules
    rules: Genome


@kernel
def _score_from(loci: Loci, worksheet: Any, circuit: Circuit, dials: Dials, first: int, scores: Scores) -> int:
    work = 0
    for place in range(len(scores)):
        number = first + place
        for dial in range(len(dials.nodes) - 1, -1, -1):
            number, digit = divmod(number, dials.starts[dial + 1] - dials.starts[dial])
            express(loci, dials.nodes[dial], dials.rules[dials.starts[dial] + digit], circuit)
            if digit and place:
                break
        score, _, used = appraise(worksheet, circuit, CANDIDATE_WORK)
        scores[place] = score if score > TOO_COSTLY else math.inf
        work += used + STEP_WORK
    return work


def _batch(habitat: Habitat, dials: Dials, first: int, last: int) -> tuple[Scores, int]:
    scores, sheet = np.zeros(last - first), habitat.objective.worksheet()
    return scores, _score_from(habitat.loci, sheet, own_copy(habitat.circuit), dials, first, scores)


def score_all(codec: Codec, objective: Objective, rules: Mapping[str, Sequence[Rule]], stage: Stage) -> Scores | None:
    """For each choice of these nodes' rules, in the order of `np.ndindex`; None if the budget will not suffice."""
    nodes = [codec.wiring.index[node] for node in rules]
    rows = [codec.row(n, rule) for n, own in zip(nodes, rules.values()) for rule in own]
    if any(row[0] == WIDE for row in rows):
        return None
    starts = np.cumsum([0, *map(len, rules.values())])
    dials = Dials(np.array(nodes, np.int64), starts, np.array(rows, np.int64).reshape(-1, 1 + codec.primes))
    habitat, count = Habitat(codec.loci, codec.circuit, objective), math.prod(map(len, rules.values()))
    parts, done = [], 0
    while done < count:
        if stage.stop or (done and stage.spent / done * (count - done) > stage.affordable(per_second=1e8)):
            return None
        edges = sorted({min(count, done + i * (BATCH if done else FIRST_BATCH)) for i in range(BATCHES + 1)})
        for scores, work in stage.run.map(_batch, repeat(habitat), repeat(dials), edges[:-1], edges[1:]):
            parts.append(scores)
            stage.spent += work
        stage.run.evaluations += edges[-1] - done
        done = edges[-1]
        stage.show()
    return np.concatenate(parts)


def summed(values: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """In the same order: the sum of one value for each node.

    >>> summed([[0, 10], [1, 2, 3]]).tolist()
    [1, 2, 3, 11, 12, 13]
    """
    return reduce(lambda total, own: np.add.outer(total, own).ravel(), values, np.zeros(1, np.int64))
