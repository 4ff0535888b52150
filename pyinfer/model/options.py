"""The options that say what a study means. Each is a keyword of the API, a flag and a key of a study file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict, cast, runtime_checkable


@runtime_checkable
class Frame(Protocol):
    """A pandas table. pandas is optional, and like networkx too slow to import for a test."""

    def itertuples(self) -> Any: ...


@runtime_checkable
class NetworkxGraph(Protocol):
    """Directed or not."""

    def is_directed(self) -> bool: ...


class Loaded:
    """A model, graph or study of this package, which can stand wherever its file can."""


# A file, or in Python the object itself. A Network and a dict of study keys are mappings.
Source = str | PathLike[str] | Mapping[str, Any] | Loaded | Frame | NetworkxGraph


def several(given: Source | Sequence[Source]) -> Sequence[Source]:
    return given if isinstance(given, list | tuple) else [cast(Source, given)]


Family = Literal["monotone", "canalising", "link", "dominant-inhibition", "weighted"]
Method = Literal["auto", "exact", "genetic", "mcts", "conflicts", "gradient"]
States = Literal["fixed", "only-fixed", "only"]
Update = Literal["trap", "sync"]
Steps = Literal["any", "sync", "async"]


class StudyOptions(TypedDict, total=False):
    knowledge: Source  # a study whose mechanisms apply; its network and evidence are ignored
    start: Source  # the draft, if it is not the network itself
    readouts: Source  # a file of nodes and weights, or a dict of sums by name
    drugs: Source  # the panel whose drugs the conditions of Gitsbe's training data name
    confidence: Source  # a weight for each value of the steady states
    family: Family
    require_edges: bool
    allow_constants: bool
    flip_signs: bool
    flat: bool
    states: States
    update: Update
    steps: Steps  # from one row of a series to the next
    time_point: float | Literal["all"]  # MIDAS; default: the last
    cell_line: str  # MIDAS
    similarity: Literal["transport", "greedy"]  # initial states to attractors
    horizon: int  # initial states to attractors: the most steps the exact engine unrolls
    levels: int  # makes a signed graph a multi-level study


# These shape the model space; the others belong to some kind of evidence.
SPACE_OPTIONS = ("knowledge", "start", "family", "require_edges", "allow_constants", "flip_signs", "levels")
