"""What a family of rules offers. Each has a class `Family` in the module that its space names."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.findings import Claim
from pyinfer.model.network import Edge
from pyinfer.model.options import Source
from pyinfer.model.study import M, Space, Study
from pyinfer.scoring.study import points_of

S = TypeVar("S", bound=Space[Any])


class Trait(NamedTuple):
    """An edge, a term or an interaction; see `model.analyses.Feature`."""

    kind: str
    name: str
    target: str
    sources: tuple[str, ...]
    sign: int


class Traits(NamedTuple):
    """Model m has the traits at positions `held[start[m]:start[m + 1]]`."""

    listed: list[Trait]
    held: NDArray[np.int32]
    start: NDArray[np.int64]
    unit: str = "term"  # the kind by which models are compared

    @classmethod
    def of(cls, models: Iterable[Iterable[Trait]], possible: Iterable[Trait] = ()) -> "Traits":
        index = {trait: i for i, trait in enumerate(dict.fromkeys(possible))}
        rows = [np.array([index.setdefault(trait, len(index)) for trait in model], np.int32) for model in models]
        return cls(list(index), np.concatenate(rows), np.cumsum([0, *map(len, rows)]))


class Remarks(NamedTuple):
    """How a model stands to the prior knowledge."""

    claims: Sequence[Claim] = ()
    details: Mapping[str, Any] = {}  # as JSON values
    added: Sequence[Edge] = ()  # its edges that were only on offer, or not even that
    pruned: Sequence[Edge] = ()


def edge_trait(edge: Edge) -> Trait:
    return Trait("edge", str(edge), edge.target, (edge.source,), edge.sign)


class BaseFamily(ABC, Generic[S, M]):
    """All models here are flat."""

    title: ClassVar[str]  # for messages
    searches: ClassVar[Mapping[str, str]]  # for each --method, its module in `pyinfer.inference.searches`
    model_file: ClassVar[str] = "model.bnet"

    def __init__(self, study: Study[S, M]) -> None:
        self.study, self.space = study, study.space

    @abstractmethod
    def read(self, source: Source) -> M:
        """A model with the study's nodes."""

    @abstractmethod
    def format(self, model: M) -> str: ...

    @abstractmethod
    def save(self, models: Iterable[M], folder: Path) -> None:
        """In one of the stores of `formats.results.stores`."""

    @abstractmethod
    def remarks(self, model: M) -> Remarks: ...

    def gather(self, models: Sequence[M]) -> Sequence[M]:
        """In the form that suits the methods below."""
        return models

    def knockouts(self, models: Sequence[M]) -> int:
        """How many such models `ensemble` can afford to score."""
        return 400

    @abstractmethod
    def traits(self, models: Sequence[M]) -> Traits: ...

    @abstractmethod
    def imposes(self, trait: Trait) -> bool:
        """Whether every model of the space has it."""

    @abstractmethod
    def without(self, model: M, traits: Sequence[Trait]) -> M: ...

    def knocked_out(self, models: Sequence[M], members: Sequence[int], sets: Sequence[Sequence[Trait]]) -> NDArray[Any]:
        """For each set of traits, the mean score of these members without it."""
        scores = [list(points_of([self.without(models[m], s) for s in sets], self.study)) for m in members]
        return np.asarray(np.mean(scores, axis=0))


AnyFamily = BaseFamily[Any, Any]
