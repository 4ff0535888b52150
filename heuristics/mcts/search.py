"""Monte Carlo tree search for dominant-inhibition models: several trees side by side, each restarted when it ends."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.heuristics.mcts.rollout import FINDS, MOST_FLIPS, SCORED, WORK, Chosen, Policy, Walker
from pyinfer.heuristics.mcts.settings import TreeSettings
from pyinfer.heuristics.mcts.tree import ENDED, TIDY, Tactics, Tree, grow, new_tree
from pyinfer.model.interactions import InteractionSpace, Packed
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.rng import new_rng
from pyinfer.runtime.run import Round, Run, Stage
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring.interaction_circuit import Compiled

SEARCH_WORK = 6e9  # at effort 1, in rule applications; a small space gets less
WORK_PER_PAIR = 4e5  # of candidates
SLICE_WORK, SLICES = 10_000_000, 4  # between two looks at the clock, and slices per task
MOST_NODES, NODES_PER_ROUND = 1 << 18, 64
SPARE_MODELS = 8  # kept beyond those asked for, since the study's similarity may rank them otherwise
SEARCHES_PER_ENSEMBLE = 50  # many models come from at least this many searches, so that they differ
DISTANCE_FLOOR = 0.01
TIME_SHARE = 0.95  # the rest is for scoring the best models again
# In units of the temperature. Noisy data may allow no rule that keeps the attractors, and dense models need no thrift.
FIRMNESS, SIZE_COSTS = (0.0, 2.0, 2.0, 5.0, 5.0), (1.0, 0.0, -0.3, -0.3)


class Ranked(NamedTuple):
    """Distinct models, best first. Only a fit has the score 1."""

    packed: Packed
    scores: NDArray[np.float64]


class Growth(NamedTuple):
    tree: Arrays
    models: list[Chosen]
    scores: list[float]
    work: int
    evaluations: int


def _plant(draft: Chosen, settings: TreeSettings, rng: np.random.Generator) -> Arrays:
    """Each search draws a temperature, a firmness and a cost of size, since no one choice suits all studies."""
    tree = new_tree(draft, min(MOST_NODES, NODES_PER_ROUND * settings.rounds))
    climate = [settings.temperature * 2 ** rng.uniform(-1, 1), rng.choice(FIRMNESS), rng.choice(SIZE_COSTS)]
    return tree._asdict() | {"walker": draft.copy(), "climate": np.array(climate)}


def tend(
    compiled: Compiled,
    saved: Arrays,
    draft: Chosen,
    settings: TreeSettings,
    wanted: int,
    room: int,
    seed: int,
    stop: Stop,
) -> Growth:
    """Grow one tree for some slices of work, or until it has given `wanted` fits. A search ends after `room` fits."""
    rng, state = np.random.default_rng(seed), {name: array.copy() for name, array in saved.items()}
    tally, circuit = compiled.worksheet()
    tactics = Tactics(*(getattr(settings, name) for name in Tactics._fields))
    finds, counts, flips = np.zeros((room, len(draft)), bool), np.zeros(3, np.int64), np.zeros(MOST_FLIPS, np.int64)
    models: list[Chosen] = []
    scores: list[float] = []
    stream = new_rng(seed)
    while counts[WORK] < SLICES * SLICE_WORK and scores.count(1.0) < wanted and not stop:
        tree, (temperature, firmness, thrift) = Tree(*(state[name] for name in Tree._fields)), state["climate"].tolist()
        costs = (temperature, firmness * temperature, thrift * temperature)
        policy = Policy(settings.walk, *costs, DISTANCE_FLOOR, settings.least, settings.stop)
        walker = Walker(state["walker"], draft.copy(), draft.copy(), flips, finds, counts, stream)
        grow(compiled.menu, tally, circuit, tree, walker, tactics, policy, int(counts[WORK]) + SLICE_WORK)
        others = finds[1 : counts[FINDS]].copy()  # the first is the record, before it was tidied
        models += [tree.models[TIDY].copy(), *others]
        scores += [float(tree.scores[TIDY]), *[1.0] * len(others)]
        if tree.marks[ENDED]:
            state = _plant(draft, settings, rng)
        counts[FINDS] = 0
    return Growth(state, models, scores, int(counts[WORK]), int(counts[SCORED]))


class TreeSearch:
    def __init__(self, space: InteractionSpace, evidence: Trajectories, draft: Sequence[int], run: Run) -> None:
        self.space, self.run, self.settings = space, run, run.settings(TreeSettings())
        self.compiled, self.draft = Compiled(space, evidence), space.unpack(space.pack(draft))[0]

    def search(self, models: int) -> Ranked:
        """Search until there are that many fits, or the budget is spent. The space must have a candidate."""
        self._models = models
        stage = self.run.stage("tree search", min(SEARCH_WORK, WORK_PER_PAIR * len(self.draft) ** 2), TIME_SHARE)
        state: Arrays = {"packed": self.space.pack(np.flatnonzero(self.draft)), "scores": np.array([-1.0])}
        rng = np.random.default_rng(self.run.seed)
        for t in range(self.settings.trees):
            state |= {f"{t}.{name}": array for name, array in _plant(self.draft, self.settings, rng).items()}
        state = stage.search(state, self._advance)
        return Ranked(state["packed"], state["scores"])

    def _advance(self, state: Arrays, stage: Stage) -> Round:
        count, state = self.settings.trees, dict(state)
        trees = [{k.partition(".")[2]: v for k, v in state.items() if k.startswith(f"{t}.")} for t in range(count)]
        known = dict(zip(map(bytes, state["packed"]), state["scores"].tolist()))
        wanted = self._models - int((state["scores"] == 1).sum())
        room = min(-(-self._models // SEARCHES_PER_ENSEMBLE), 4096)
        shared = map(repeat, (self.draft, self.settings, wanted, room))
        seeds = stage.rng().integers(1 << 62, size=count).tolist()
        work = evaluations = 0
        for t, harvest in enumerate(
            self.run.map(tend, repeat(self.compiled), trees, *shared, seeds, repeat(stage.stop))
        ):
            state |= {f"{t}.{name}": array for name, array in harvest.tree.items()}
            known.update(zip((np.packbits(row, bitorder="little").tobytes() for row in harvest.models), harvest.scores))
            work, evaluations = work + harvest.work, evaluations + harvest.evaluations
            if finished := list(known.values()).count(1.0) >= self._models:
                break
        packed = np.frombuffer(b"".join(known), np.uint8).reshape(len(known), -1)
        scores = np.array(list(known.values()))
        changes = np.bitwise_count(packed ^ np.packbits(self.draft, bitorder="little")).sum(axis=1)
        order = np.lexsort((changes, -scores.round(10)))[: self._models + SPARE_MODELS]
        state |= {"packed": packed[order], "scores": scores[order]}
        return Round(state, work, evaluations, max(float(scores.max()), 0.0), finished)
