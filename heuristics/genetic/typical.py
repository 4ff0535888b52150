"""Among the models that score as well as a given one, a likely one. It predicts better than the smallest does."""

import math
from functools import partial
from itertools import repeat

import numpy as np

from pyinfer.heuristics.genetic.annealing import Climate
from pyinfer.heuristics.genetic.offspring import TASK_WORK, raise_offspring
from pyinfer.heuristics.genetic.prior import MOST_TRUST, NAT, RulePrior, learnt_trust
from pyinfer.heuristics.genetic.search import GeneticSearch
from pyinfer.model.network import Network
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.run import Round, Stage

TYPICAL_WORK = 8e8  # at effort 1
ROUNDS, TRUSTING_ROUNDS, CHAIN_SWEEPS = 6, 2, 50
WORTHS = (0.1, 0.2, 0.3, 0.4)  # for each chain of a round: the rows that a natural logarithm of prior odds is worth
HOT, COLD = 2.0, 0.4  # temperatures, in those logarithms


def typical(search: GeneticSearch, model: Network, ceiling: float, share: float) -> tuple[Network, float]:
    """The model, and the log odds that an edge of the graph has an effect, as far as the study tells."""
    stage = search.run.stage("choosing a typical model", TYPICAL_WORK, share)
    state = {"best": search.codec.encode(model), "trust": np.array(MOST_TRUST), "branching": search.branching}
    state = stage.search(state | {"peers": state["best"][None]}, partial(_round, search=search, ceiling=ceiling))
    return search.codec.decode(state["best"]), float(state["trust"])


def _climates(search: GeneticSearch, worth: float, ceiling: float) -> list[Climate]:
    climates = search.cooling(HOT * worth, COLD * worth, 0.0, worth / NAT, ceiling)
    return [c._replace(pool_cost=2 * MOST_TRUST * worth * search.unit, target=math.inf, grafting=0.1) for c in climates]


def _round(state: Arrays, stage: Stage, search: GeneticSearch, ceiling: float) -> Round:
    """Chains that give up more or less of the score on their way all return the likeliest best model that they met."""
    habitat = search.run.settings(RulePrior()).on(search.habitat, float(state["trust"]))
    circuit = habitat.circuit._replace(feedback=state["branching"])
    habitat = habitat._replace(circuit=circuit, donors=np.array([search.codec.loci.first, *state["peers"]]))
    seeds = stage.rng().integers(1 << 62, size=len(WORTHS)).tolist()
    work = min(CHAIN_SWEEPS * search.sweep, stage.remaining / len(WORTHS) / (ROUNDS - stage.round))
    work = work / 10 if math.isinf(stage.remaining) else work  # under --time, the pace is not known yet
    climates = [_climates(search, worth, ceiling) for worth in WORTHS]
    tasks = repeat(habitat), repeat(state["best"]), climates, repeat(work), seeds, repeat(stage.stop)
    children = list(search.run.map(raise_offspring, *tasks))
    best = min(children, key=lambda child: (-round(child.score / search.unit, 8), child.burden))
    trust = learnt_trust(habitat.loci, best.genome) if stage.round + 1 == TRUSTING_ROUNDS else state["trust"]
    state = {"best": best.genome, "trust": np.array(trust), "branching": best.branching}
    state["peers"] = np.array([child.genome for child in children])
    spent, evaluations = sum(c.work + TASK_WORK for c in children), sum(c.evaluations for c in children)
    return Round(state, spent, evaluations, best.score, stage.round + 1 == ROUNDS or not search.sweep)
