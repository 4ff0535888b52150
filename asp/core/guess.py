"""How a family of rules enters a logic program, and how its answer sets become models again."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from clingo import Symbol
from numpy.typing import NDArray

from pyinfer.asp.core.program import Program
from pyinfer.model.network import Edge, Network
from pyinfer.model.study import BooleanStudy
from pyinfer.model.tissue import Interaction
from pyinfer.runtime.stopping import Stop

Bits = int  # a model: bit i is set if it has the i-th atom that the guess has numbered
Element = Edge | Interaction  # something that a model has or lacks

SMALL_FIRST = ("--heuristic=Domain", "--dom-mod=false,show")


class Width(NamedTuple):
    """How rules are guessed: as a table if that has at most `table` cubes, else as `terms` terms (0: left open)."""

    table: int
    terms: int = 0


class Scope(NamedTuple):
    """What one ground program covers."""

    width: Width
    horizon: int | None = None  # the steps for which runs are followed; None asks only that their attractors exist


class Guess(ABC):
    programs: tuple[str, ...]
    rule_atoms: tuple[tuple[str, int], ...] = ()  # the shown predicates, if each atom belongs to one node's rule
    stepping: tuple[str, ...] = ()  # these apply the rules to the states of runs
    arguments: tuple[str, ...] = SMALL_FIRST  # with which clingo finds a fit soonest
    complete = True  # it leaves out no model
    distinct = True  # and has one answer set for each
    has_open_rules = False  # an answer set is then no model

    def __init__(self, regulators: Mapping[str, Collection[str]], atoms: Iterable[Symbol] = ()) -> None:
        self.regulators = regulators
        self.numbers = {atom: number for number, atom in enumerate(atoms)}

    @abstractmethod
    def size(self, nodes: Iterable[str]) -> int:
        """About how many ground rules it takes to update these nodes once."""

    @abstractmethod
    def facts(self, reference: Network | None) -> Iterator[str]:
        """With a reference, `departs(X,draft)` tells what has changed."""

    def hints(self, first: Network) -> Iterator[str]:
        """Facts and rules that make the solver try models near the first one first."""
        return iter(())

    @abstractmethod
    def elements(self, program: Program, model: Network) -> dict[Element, int]:
        """Those that the solver decides and that are worth asking about, each with a literal that the model has."""

    @abstractmethod
    def elements_of(self, model: Network) -> Collection[Element]: ...

    def bits(self, atoms: Iterable[Symbol]) -> Bits:
        return sum(1 << self.numbers.setdefault(atom, len(self.numbers)) for atom in atoms)

    def packed(self, models: Sequence[Bits]) -> NDArray[np.uint8]:
        size = (len(self.numbers) + 7) // 8
        return np.frombuffer(b"".join(bits.to_bytes(size, "little") for bits in models), np.uint8).reshape(
            len(models), size
        )

    @abstractmethod
    def decode(self, atoms: Sequence[Symbol]) -> Network: ...

    @abstractmethod
    def models(self, models: Sequence[Bits]) -> Sequence[Network]: ...

    def known(self, models: Iterable[Network]) -> list[Bits]:
        """The bits of these models, if they can be told without the solver."""
        return []

    @abstractmethod
    def check_work(self, study: BooleanStudy) -> float:
        """About how many microseconds `check` takes for one model."""

    @abstractmethod
    def check(self, models: Sequence[Bits], study: BooleanStudy, stop: Stop) -> list[bool | None]:
        """By simulation, whatever the horizon: whether each fits, or None if that was not settled."""

    def wander(
        self, models: Sequence[Bits], study: BooleanStudy, horizon: int, rng: np.random.Generator, stop: Stop
    ) -> list[Bits]:
        """For each fit a random one nearby, or itself; nothing if the family has no quick way to find them."""
        return []
