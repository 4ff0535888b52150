"""What the workflow asks of a search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, cast

from pyinfer.families.family import S
from pyinfer.inference.request import Request
from pyinfer.model.findings import Model, Score
from pyinfer.model.results import Finding
from pyinfer.model.study import M, Study
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import obeying
from pyinfer.scoring.study import score_candidate, score_evidence

if TYPE_CHECKING:  # clingo takes a while to import, and not every study needs it
    from pyinfer.inference.exact import Prover
REMEMBERED = 100  # scores


def wants_typical(study: Study[Any, Any], request: Request) -> bool:
    """Without a draft to stay near, a model pared to the last literal predicts worse than a likely one."""
    return study.draft is None and request.minimise is None and request.method != "exact"


class BaseSearch(ABC, Generic[S, M]):
    """Its models are as searches see them; see `Space.flatten`."""

    settings: ClassVar[tuple[Any, ...]]  # the dataclasses of its --param
    takes: ClassVar[tuple[str, ...]] = ()  # those of minimise, constraints, priorities and max_changes that apply
    leaves_space: ClassVar[bool] = False  # it may add edges, so a draft that fits does not end the run
    simplifies: ClassVar[bool] = False

    def __init__(self, study: Study[S, M], request: Request, run: Run, prover: "Prover | None") -> None:
        self.study, self.request, self.run, self.prover = study, request, run, prover
        self._scores: dict[int, tuple[M, Score]] = {}

    def score(self, model: M) -> Score:
        """Several stages ask about one model, and scoring a large one takes a while.

        What a stage has found, it could score; so only the first model may take longer than the run has.
        """
        if model is self.study.reference:
            return self.before
        if id(model) not in self._scores:
            first, patient = model == self.study.first_model, obeying(self.run.stop, grace=math.inf, final=True)
            with self.run.needing("one model was scored") if first else patient:
                score = score_candidate(model, self.study)
            self._scores = dict([*self._scores.items()][-REMEMBERED:]) | {id(model): (model, score)}
        return self._scores[id(model)][1]

    @cached_property
    def before(self) -> Score:
        """Of the draft."""
        with self.run.needing("the draft was scored"):
            return score_evidence(cast(Model, self.study.draft), self.study)

    @abstractmethod
    def find(self, finding: Finding[M]) -> Finding[M]:
        """With the best model, or as many as were asked for, soon after `run.stop` turns true at the latest."""

    def glance(self) -> M | None:
        """A model at the study's ceiling, where a brief search is likely to find one before the exact engine."""
        return None

    def simplify(self, finding: Finding[M], share: float) -> M:
        """A model that is likely to score as well as the best, and to win a tie; called if it `simplifies`."""
        raise NotImplementedError

    def trace(self, finding: Finding[M]) -> Finding[M]:
        """With the curve of scores by number of changed rules, and perhaps a better model."""
        return finding

    def more(self, finding: Finding[M]) -> Finding[M]:
        """With other good models behind its one."""
        return finding

    def admitted(self, models: Sequence[M]) -> Sequence[M]:
        """Those that break no mechanism or constraint, but for any that the user asked to keep as it is."""
        excused = set(self.study.space.violations(self.study.first_model))
        return [model for model in models if excused.issuperset(self.study.space.violations(model))]
