"""A study: a space of models, and blocks of evidence that score them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from operator import is_
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from pyinfer.model.evidence import Evidence, Horizons, Must, Observation
from pyinfer.model.findings import Claim, Model
from pyinfer.model.network import Network
from pyinfer.model.options import Loaded
from pyinfer.model.readouts import Readout

M = TypeVar("M", bound=Model)
Block = TypeVar("Block", bound=Evidence[Any])

MEASURES = ("pool", "changes", "literals")  # as in simplicity.lp


class Space(ABC, Generic[M]):
    """The models that a study allows. Users see them flat; in a tissue, searches see one rule for all cells."""

    family: ClassVar[str]  # its module in `pyinfer.families`

    @abstractmethod
    def violations(self, model: M) -> list[str]:
        """Each sign or mechanism that a flat model breaks, in words."""

    @abstractmethod
    def first_model(self, reference: M | None) -> M:
        """Where searches start: an allowed model near the reference or, without one, a plain guess."""

    def shared(self, model: M) -> M | None:
        """A flat model as searches see it, if they can."""
        return model

    def flatten(self, model: M) -> M:
        return model

    def flatten_all(self, models: Iterable[M]) -> Iterable[M]:
        return models


class BooleanSpace(Space[Network]):
    @abstractmethod
    def tie_break(self, model: Network, reference: Network | None) -> tuple[int, int, int]:
        """Among equal scores the smallest wins; see `MEASURES`."""

    @abstractmethod
    def measures(self, drafted: bool, first: str | None) -> dict[str, str]:
        """The measures to minimise, in their order, each with its name in words."""


S = TypeVar("S", bound=Space[Any], covariant=True)


@dataclass(frozen=True)
class Study(Loaded, Generic[S, M]):
    space: S
    evidence: tuple[Evidence[Any], ...] = ()  # one block of each kind; their scores add up
    draft: M | None = None  # as given; it may break mechanisms
    resting: Mapping[str, int] = field(default_factory=dict)  # an input's level in conditions that leave it out
    files: tuple[Path, ...] = field(default=(), compare=False)  # read through keys other than network and evidence
    caveats: tuple[Claim, ...] = field(default=(), compare=False)  # where its files ask more than it does
    readouts: Mapping[str, Readout] = field(default_factory=dict, compare=False)  # rows have a copy of theirs

    def block(self, kind: type[Block]) -> Block | None:
        return next((block for block in self.evidence if isinstance(block, kind)), None)

    @cached_property
    def experiments(self) -> tuple[Observation, ...]:
        """The rows of all blocks."""
        return tuple(row for block in self.evidence for row in block.rows)

    @cached_property
    def rows(self) -> dict[str, Observation]:
        """The same, by ID."""
        return {row.id: row for row in self.experiments}

    @property
    def max_score(self) -> float:
        return math.fsum(block.max_score for block in self.evidence)

    @property
    def ceiling(self) -> float:
        return math.fsum(block.ceiling for block in self.evidence)

    @cached_property
    def rounded(self) -> Self | None:
        """If no model can fit it: a study whose fits reach the `ceiling` of this one."""
        blocks = [block.rounded() for block in self.evidence]
        return None if all(map(is_, blocks, self.evidence)) else self.with_evidence(blocks)

    @property
    def weights(self) -> dict[str, Fraction]:
        """As they were typed, for proofs that rounding must not touch."""
        return {name: Fraction(repr(row.weight)) for name, row in self.rows.items()}

    @cached_property
    def hard(self) -> list[str]:
        """The rows that must hold."""
        return [row.id for block in self.evidence for row in block.hard]

    @property
    def stiff_points(self) -> float:
        """What `stiffened` makes a hard row lose: several times all that the others can earn."""
        return 4 * math.fsum(row.weight for row in self.experiments if not isinstance(row.weight, Must)) or 1.0

    def stiffened(self) -> Self:
        """For searches, which know only scores."""
        points = self.stiff_points
        return self.with_evidence(block.stiffened(points) for block in self.evidence) if self.hard else self

    def softened(self) -> Self:
        """With its hard rows worth a point each, and free to be missed."""
        rows: Iterable[Any] = self.experiments
        return self.subset(replace(row, weight=1.0) if isinstance(row.weight, Must) else row for row in rows)

    def split(self) -> Self:
        """See `Evidence.split`."""
        blocks = [block.split() for block in self.evidence]
        return self if all(map(is_, blocks, self.evidence)) else self.with_evidence(blocks)

    @property
    def observed(self) -> list[str] | None:
        """See `Evidence.observed`."""
        watched = [block.observed for block in self.evidence]
        return None if None in watched else [node for nodes in watched for node in nodes or ()]

    @property
    def completed(self) -> bool:
        """See `Evidence.completed`."""
        return any(block.completed for block in self.evidence)

    @property
    def horizons(self) -> Horizons | None:
        return next(filter(None, (block.horizons for block in self.evidence)), None)

    @cached_property
    def reference(self) -> M | None:
        """The draft as searches see it."""
        return None if self.draft is None else self.space.shared(self.draft)

    @cached_property
    def first_model(self) -> M:
        model: M = self.space.first_model(self.reference)
        return model

    def with_evidence(self, blocks: Iterable[Evidence[Any]]) -> Self:
        study = replace(self, evidence=tuple(block for block in blocks if block.rows))
        vars(study).update(reference=self.reference, first_model=self.first_model)
        return study

    def subset(self, experiments: Iterable[Observation]) -> Self:
        """The study with only these rows."""
        rows = list(experiments)
        return self.with_evidence(b.subset(row for row in rows if isinstance(row, b.row_type)) for b in self.evidence)

    def without(self, ids: Iterable[str]) -> Self:
        dropped = set(ids)
        return self.subset(row for row in self.experiments if row.id not in dropped)

    def only(self, ids: Iterable[str]) -> Self:
        return self.without(self.rows.keys() - set(ids))

    @property
    def noisy(self) -> Sequence[str]:
        return [name for block in self.evidence for name in block.noisy]


AnyStudy = Study[Space[Any], Any]
BooleanStudy = Study[BooleanSpace, Network]
