"""One task of a search: a genome, annealed through some climates."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, own_copy
from pyinfer.heuristics.genetic.annealing import Climate, Front, Genomes, anneal, new_chain
from pyinfer.heuristics.genetic.genome import Genome, Loci, Masks
from pyinfer.heuristics.genetic.mutation import new_bench
from pyinfer.heuristics.objectives.protocol import Objective
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.stopping import Stop

# Work is counted in rule applications, each some nanoseconds.
SLICE_WORK = 10_000_000  # between two looks at the clock
CANDIDATE_WORK = 5_000_000  # a candidate that needs more is discarded
TASK_WORK = 20_000


class Habitat(NamedTuple):
    """All that a task needs besides its genome."""

    loci: Loci
    circuit: Circuit
    objective: Objective
    front: Front | None = None  # to improve on
    donors: Genomes | None = None  # of grafts

    def with_fact(self, column: int, values: int | Masks) -> "Habitat":
        facts = self.loci.facts.copy()
        facts[:, column] = values
        return self._replace(loci=self.loci._replace(facts=facts))


class Offspring(NamedTuple):
    genome: Genome
    score: float
    burden: int
    work: int
    evaluations: int
    branching: NDArray[np.int32]  # the order of the feedback nodes that it found cheapest
    front: Front | None = None


def raise_offspring(
    habitat: Habitat, genome: Genome, climates: Sequence[Climate], work: float, seed: int, stop: Stop
) -> Offspring:
    """Anneal a genome through the climates, with an equal share of the work in each, and return its best form."""
    circuit, front = own_copy(habitat.circuit), copy.deepcopy(habitat.front)
    worksheet, bench = habitat.objective.worksheet(), new_bench()
    chain = new_chain(genome, new_rng(seed), front, habitat.donors)
    slices = max(1, math.ceil(work / len(climates) / SLICE_WORK))
    share, spent = int(work / len(climates) / slices), 0
    for climate in (c if part == 0 else c._replace(mutation=0.0) for c in climates for part in range(slices)):
        spent += anneal(habitat.loci, worksheet, circuit, chain, bench, climate.as_floats(), share, CANDIDATE_WORK)
        if stop or chain.record[0] >= climate.target:
            break
    score, (burden, evaluations) = float(chain.record[0]), chain.counts.tolist()
    return Offspring(chain.best, score, burden, spent, evaluations, circuit.feedback, front)
