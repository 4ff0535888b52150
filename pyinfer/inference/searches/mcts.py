"""Tree search for dominant inhibition."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.heuristics.mcts.settings import TreeSettings
from pyinfer.inference.request import Solving
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.model.findings import Claim
from pyinfer.model.interactions import InteractionModels, InteractionSpace, Packed
from pyinfer.model.network import Network
from pyinfer.model.results import Finding
from pyinfer.scoring.study import score_evidence

RESCORED = 32  # partial fits whose rank the study's own similarity decides


class Search(BaseSearch[InteractionSpace, Network]):
    settings, takes = (TreeSettings(), Solving()), ("minimise",)

    def find(self, finding: Finding[Network]) -> Finding[Network]:
        space = self.study.space
        packed = start = InteractionModels.of(space, [self.study.first_model]).packed
        if space.candidates and not self.run.stop:
            packed = self._grow(start)
        claim = Claim("sampled", "the tree search proves nothing about smaller models.")
        return replace(finding, models=InteractionModels(space, packed[: self.request.models]), method="mcts").telling(
            claim
        )

    def _grow(self, start: Packed) -> Packed:
        from pyinfer.heuristics.mcts.search import TreeSearch

        space, runs = self.study.space, self.study.block(Trajectories)
        assert runs
        packed, scores = TreeSearch(space, runs, np.flatnonzero(space.unpack(start)).tolist(), self.run).search(
            self.request.models
        )
        if scores[0] == 1:
            return np.compress(scores == 1, packed, axis=0)
        # The search matches greedily and cuts long runs short, so the one scorer ranks its leaders and the draft.
        leaders = np.concatenate([start, packed[:RESCORED]])
        rescored: list[float] = []
        for model in InteractionModels(space, leaders):
            late = self.run.stop and len(rescored) > 1
            rescored.append(-1.0 if late else round(score_evidence(model, self.study).score, 10))
        packed = np.concatenate([leaders[np.argsort(np.negative(rescored), kind="stable")], packed[RESCORED:]])
        return packed[np.sort(np.unique(packed, axis=0, return_index=True)[1])]

    def more(self, finding: Finding[Network]) -> Finding[Network]:
        if finding.method != "exact" or not self.prover:  # the trees have given all that they found
            return finding
        listed = InteractionModels.of(self.study.space, self.prover.more_fits(self.study, finding.models[0]))
        return replace(finding, models=listed or finding.models)

    def admitted(self, models: Sequence[Network]) -> InteractionModels:
        """All at once, since there may be a million. Only a candidate with both signs is outside the space."""
        listed, rivals = InteractionModels.of(self.study.space, models), np.array(self.study.space.opposites, int)
        matrix = listed.matrix
        return InteractionModels(
            listed.space, listed.packed[~(matrix[:, rivals >= 0] & matrix[:, rivals[rivals >= 0]]).any(1)]
        )
