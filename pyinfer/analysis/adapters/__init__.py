"""One view of many models for every kind of study, so that each analysis is written once.

A kind's adapter is the class `Models` of the module that bears its name.
"""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.names import Names
from pyinfer.kinds import kind_of
from pyinfer.model.evidence import CATEGORIES, Condition
from pyinfer.model.knowledge import Prior
from pyinfer.model.options import Source
from pyinfer.model.results import RowScore, Score
from pyinfer.runtime.errors import InputError, Location
from pyinfer.runtime.run import Run

Floats = NDArray[np.float64]
Where = Location | str | None


class Trait(NamedTuple):
    """An edge, a term or an interaction; see `formats.analyses.Feature`."""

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

    @classmethod
    def of(cls, models: Iterable[Iterable[Trait]], possible: Iterable[Trait] = ()) -> "Traits":
        index = {trait: i for i, trait in enumerate(dict.fromkeys(possible))}
        rows = [np.array([index.setdefault(trait, len(index)) for trait in model], np.int32) for model in models]
        return cls(list(index), np.concatenate(rows), np.cumsum([0, *map(len, rows)]))


class Proofs(NamedTuple):
    verdicts: Mapping[str, str]  # by the name of a trait: "forced", "not forced" or "impossible"
    claims: Sequence[str]


class Adapter(ABC):
    """Models of one kind, with the study that they answer if it is known. The defaults suit Boolean values."""

    UNIT: str  # the kind of trait by which models are compared
    KNOCKOUTS = 400  # how many models `ensemble` can afford to score

    def __init__(self, models: Sequence[Any], study: Any = None) -> None:
        self.models, self.study = models, study

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return tuple(self.models[0].nodes)

    @cached_property
    def names(self) -> Names:
        return Names(Prior(self.nodes, (), source="the model"))

    @property
    def perturbable(self) -> Sequence[str]:
        return self.nodes

    @property
    def inputs(self) -> Collection[str]:
        """The nodes that describe the context of an experiment."""
        return ()

    def levels(self, node: str) -> range:
        return range(2)

    def condition(self, texts: Iterable[str], where: Where) -> Condition:
        condition = parse_condition(texts, self.names, where)
        self.names.check()
        return condition

    def named_conditions(self) -> Mapping[str, Condition]:
        """Backgrounds that the study has names for."""
        return {}

    def in_effect(self, condition: Condition) -> Condition:
        """One spelling for all conditions that mean the same."""
        return condition

    @abstractmethod
    def activities(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        """Model by model, its predictions as (conditions, nodes)."""

    def caution(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        """Tell the user what may surprise them about these predictions."""
        return

    def outcomes(self, values: Floats) -> NDArray[np.int8]:
        """What an experiment would report, as ordered codes for `label`."""
        return (values > 0).astype(np.int8) + (values >= 0.25) + (values > 0.75) + (values >= 1)

    def label(self, outcome: int) -> str:
        return list(CATEGORIES)[outcome]

    @abstractmethod
    def traits(self) -> Traits: ...

    def given(self, trait: Trait) -> bool:
        """Whether the study imposes it."""
        return False

    def prove(self, model: Any, traits: Sequence[Trait], run: Run) -> Proofs:
        """What holds of all models that fit, as `model` does."""
        return Proofs({}, ())

    @abstractmethod
    def knocked_out(self, members: Sequence[int], sets: Sequence[Sequence[Trait]]) -> Floats:
        """For each set of traits, the mean score of these models without it."""

    def score(self, model: Any) -> Score:
        return kind_of(self.study).score(model, self.study)

    @staticmethod
    @abstractmethod
    def row_groups(study: Any) -> Mapping[Any, Sequence[str]]:
        """The IDs of the rows of each condition."""

    @staticmethod
    @abstractmethod
    def without(study: Any, rows: Collection[str]) -> Any:
        """The study without these rows, which make up whole conditions."""

    @abstractmethod
    def measured(self) -> Iterable[tuple[Condition, str]]:
        """Each condition and node that the study has observed."""

    def with_evidence(self, table: Source) -> Any:
        """The study with other evidence."""
        raise InputError("--against is for tables of outcomes; use `score` on a model, or `crossvalidate`")

    def consensus_rows(self) -> list[RowScore]:
        """The study's rows, scored by what the middle model makes of each."""
        by_model = [self.score(model).rows for model in voters(self.models)]
        return [sorted(rows, key=self.row_order)[len(rows) // 2] for rows in zip(*by_model)]

    def row_order(self, row: RowScore) -> float:
        return row.score

    @staticmethod
    def quality(rows: Sequence[RowScore]) -> float:
        """The study's score over these rows, on a scale that ends at 1."""
        return sum(row.score for row in rows) / (sum(row.weight for row in rows) or 1)

    def read_nodes(self, given: str | Iterable[str] | None, where: Where) -> list[str]:
        """Nodes by name, with commas between them; all if there are none."""
        nodes = [self.names.node(name, where) for name in self._pieces(given)]
        self.names.check()
        return list(dict.fromkeys(nodes or self.nodes))

    def read_perturbations(self, given: str | Iterable[str] | None, but: Collection[str] = ()) -> list[Condition]:
        """A bare name stands for both of its extremes. With none given, it is every node `but` these."""
        found: list[Condition] = []
        for piece in self._pieces(given) or [node for node in self.perturbable if node not in but]:
            if piece in self.names or not re.search(r"[\s=:]|(?i:ko|kd|oe|ca)\)?$", piece):
                levels = self.levels(node := self.read_nodes([piece], "--perturb")[0])
                found += [frozenset([(node, level)]) for level in (levels[0], levels[-1])]
            else:
                found.append(self.condition([piece], "--perturb"))
        return list(dict.fromkeys(filter(None, found)))

    def read_backgrounds(self, given: str | Iterable[str] | Mapping[str, str] | None) -> dict[str, Condition]:
        """Each is a condition, ``NAME: condition``, or a name that the study knows."""
        if isinstance(given, Mapping):
            return {name: self.condition([text], "--background") for name, text in given.items()}
        found: dict[str, Condition] = {}
        for text in [given] if isinstance(given, str) else given or ():
            name, condition = self.read_background(text, "--background")
            if found.setdefault(name, condition) != condition:
                raise InputError(f"two backgrounds are called {name!r}; rename one", "--background")
        return found

    def read_background(self, text: str, where: Where) -> tuple[str, Condition]:
        name, colon, rest = (part.strip() for part in text.partition(":"))
        if text in (known := self.named_conditions()):
            return text, known[text]
        if colon and name not in self.names and name.lower() not in ("ko", "kd", "oe", "ca"):
            return name, self.condition([rest], where)
        return text.strip() or "none", self.condition([text], where)

    def _pieces(self, given: str | Iterable[str] | None) -> list[str]:
        texts = [given] if isinstance(given, str) else given or ()
        pieces = (piece for text in texts for piece in ([text] if text in self.names else re.split("[,;]", text)))
        return list(filter(None, map(str.strip, pieces)))


def adapter_of(kind: str) -> type[Adapter]:
    adapter: type[Adapter] = import_module(f"{__name__}.{kind}").Models
    return adapter


def voters(ranked: Any) -> Any:
    """An odd number of models or of their predictions, so that a median is what one of them says."""
    return ranked[: len(ranked) - 1 + len(ranked) % 2]


def overlay(background: Condition, perturbation: Condition) -> Condition:
    """Where both clamp a node, the perturbation wins."""
    return frozenset((dict(background) | dict(perturbation)).items()) if background else perturbation


def combined(one: Condition, other: Condition) -> Condition | None:
    """Both at once; None if they hold a node at two levels."""
    return both if len(dict(both := one | other)) == len(both) else None


def grouped(rows: Iterable[Any], key: Callable[[Any], object]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
