"""What a multi-level model should do, and the study that asks for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from pyinfer.model.multilevel import MultilevelNetwork

Held = Mapping[str, int]  # a condition: the variables that are perturbed, and their levels


class Reading(NamedTuple):
    """The level at which a variable should settle."""

    id: str  # its line, after the file's name if there are several tables
    node: str
    level: int


class Assay(NamedTuple):
    """One experiment of a specification."""

    name: str  # cell_line|source|experiment_particular
    held: Held
    readings: tuple[Reading, ...]


@dataclass(frozen=True)
class MultilevelStudy:
    kind: ClassVar[str] = "multilevel"
    max_score: ClassVar[float] = 1.0  # the score is kappa

    network: MultilevelNetwork  # its ranges, signs and constants bind every model
    experiments: tuple[Assay, ...]
    draft: MultilevelNetwork | None = None
    fixed: frozenset[str] = frozenset()  # variables that keep the draft's target function
    notes: tuple[str, ...] = ()  # rows that are repeated, contradictory or unusable, with their lines

    def subset(self, experiments: Iterable[Assay]) -> "MultilevelStudy":
        """The same study with other experiments, as for cross-validation."""
        return replace(self, experiments=tuple(experiments), notes=())
