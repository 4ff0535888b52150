"""How likely a model is before the evidence: its rules have the forms of published ones, and use the graph's edges.

Costs are in whole steps of `NAT`, so that the annealer can count them in place of literals.
"""

import math
from dataclasses import dataclass

import numpy as np

from pyinfer.heuristics.genetic.forms import OTHER
from pyinfer.heuristics.genetic.genome import CHOICES, POOL, SLOTS, Genome, Loci, tidy
from pyinfer.heuristics.genetic.offspring import Habitat
from pyinfer.runtime.errors import InputError

NAT = 16  # steps in a natural logarithm of odds
# From `python -m benchmarks prior`: the share of each of `forms`, for 2 to 6 and more regulators.
SHARES = (
    (0.56, 0.38, 0.05, 0.02, 0.01),
    (0.39, 0.28, 0.03, 0.02, 0.28),
    (0.24, 0.22, 0.02, 0.02, 0.49),
    (0.20, 0.14, 0.02, 0.03, 0.62),
    (0.15, 0.10, 0.01, 0.02, 0.72),
)
# The other rules share their part. About the logarithm of how many short ones there are, from 2 regulators on.
OTHERS = (0.0, 1.6, 3.2, 4.8, 6.2, 7.4, 8.4)
MOST_TRUST, LEAST_TRUST = 4.5, 0.0  # log odds that an edge of the graph has an effect
UNSEEN = 4  # false edges for each that the evidence refutes


@dataclass(frozen=True)
class RulePrior:
    """``--param`` settings, as natural logarithms of odds."""

    edge_reward: float = -1.0  # for each edge of the graph in use; below 0, it is learnt from the study
    size_cost: float = 0.3  # for each repeat of a regulator in a rule of no usual form
    draft_cost: float = 2.0  # for each rule that differs from the draft's

    def __post_init__(self) -> None:
        if not (self.edge_reward < math.inf and 0 <= self.size_cost < math.inf and 0 <= self.draft_cost < math.inf):
            raise InputError("size_cost and draft_cost must be 0 or more, and edge_reward a finite number")

    def on(self, habitat: Habitat, trust: float = MOST_TRUST) -> Habitat:
        """With this prior in place of the count of literals."""
        costs = np.zeros((2 + len(OTHERS), OTHER + 2))
        for width, others in enumerate(OTHERS, 2):
            costs[width] = *-np.log(SHARES[min(width - 2, len(SHARES) - 1)]), self.size_cost
            costs[width, OTHER] += others
        costs[0, 0] = trust if self.edge_reward < 0 else min(self.edge_reward, 50)
        return habitat._replace(
            loci=habitat.loci._replace(rarity=np.rint(NAT * np.minimum(costs, 50)).astype(np.int64))
        )


def learnt_trust(loci: Loci, genome: Genome) -> float:
    """From a model that uses every edge it can."""
    free = (loci.facts[:, SLOTS] > 1) & (loci.facts[:, CHOICES] == loci.facts[:, CHOICES + 1]) & (genome[:, 0] >= 0)
    offered = ((1 << loci.facts[free, SLOTS]) - 1) & ~loci.facts[free, POOL]
    used = np.bitwise_or.reduce(tidy(genome)[free, 1:], axis=1)
    false = UNSEEN * np.bitwise_count(offered & ~used).sum() / (1 + np.bitwise_count(offered).sum())
    return float(np.clip(math.log(max(1 - false, 1e-9) / max(false, 1e-9)), LEAST_TRUST, MOST_TRUST))
