"""A space of interactions as facts for interactions.lp."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import clingo
import numpy as np

from pyinfer.asp.core.guess import Bits, Element, Guess
from pyinfer.asp.core.program import Program
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.interactions import InteractionModels, InteractionSpace, Packed
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.model.tissue import Factor
from pyinfer.runtime.driver import fact
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring.interaction_fits import check_fits


class InteractionGuess(Guess):
    """It serves trajectories alone, so no rule is ever applied in a subspace."""

    programs = ("rules/interactions",)

    def __init__(self, space: InteractionSpace) -> None:
        super().__init__({}, (clingo.Function("chosen", [clingo.Number(i)]) for i in range(len(space.candidates))))
        self.space = space

    def size(self, nodes: Iterable[str]) -> int:
        interactions = self.space.interactions
        return len(interactions) + 2 * len({term for _, _, term in interactions}) + 5 * len(self.space.tissue.species)

    def facts(self, reference: Network | None) -> Iterator[str]:
        index = {species: g for g, species in enumerate(self.space.tissue.species)}
        terms: dict[tuple[Factor, ...], int] = {}
        for i, (target, sign, term) in enumerate(self.space.interactions):
            yield fact("interaction", i, index[target], sign, terms.setdefault(term, len(terms)))
        for term, m in terms.items():
            yield from (fact("remote" if f.neighbour else "local", m, index[f.species], f.sign) for f in term)
        drafted = set(self.space.added(reference) if reference else ())
        for i, candidate in enumerate(self.space.candidates):
            yield fact("candidate", i, len(candidate.term)) + fact("drafted", i) * (candidate in drafted)

    def elements(self, program: Program, model: Network) -> dict[Element, int]:
        """Most candidates are in some fit, and it would take long to show that of each."""
        own = set(self.elements_of(model))
        literals = {self.space.candidates[self.numbers[a]]: x for a, x in program.atoms(("chosen", 1)).items()}
        return {candidate: literal for candidate, literal in literals.items() if candidate in own}

    def elements_of(self, model: Network) -> Collection[Element]:
        return self.space.added(model)

    def decode(self, atoms: Sequence[clingo.Symbol]) -> Network:
        return self.space.model(sorted(map(self.numbers.__getitem__, atoms)))

    def models(self, models: Sequence[Bits]) -> InteractionModels:
        return InteractionModels(self.space, self.packed(models))

    def known(self, models: Iterable[Network]) -> list[Bits]:
        return _bits(InteractionModels.of(self.space, models).packed)

    def check_work(self, study: BooleanStudy) -> float:
        return 1 + _runs(study).runs * len(self.space.tissue.cells) * self.size(()) / 1500

    def check(self, models: Sequence[Bits], study: BooleanStudy, stop: Stop) -> list[bool | None]:
        fits, undecided = check_fits(self.space, self.packed(models), _runs(study), stop)
        return [None if unknown else fit for fit, unknown in zip(fits.tolist(), undecided.tolist())]

    def wander(
        self, models: Sequence[Bits], study: BooleanStudy, horizon: int, rng: np.random.Generator, stop: Stop
    ) -> list[Bits]:
        """Drop one interaction, add one, or both; dropping is tried more often, which keeps models small."""
        old, space = self.models(models), self.space
        matrix, each = old.matrix, np.arange(len(models))
        dropped = (rng.integers(1, 1 << 15, matrix.shape, np.int16) * matrix).argmax(axis=1)
        added, kind = rng.integers(matrix.shape[1], size=len(models)), rng.random(len(models))
        matrix[each, dropped] &= kind > 0.6
        rival = np.array(space.opposites)[added]
        matrix[each, added] |= (kind > 0.3) & ~(matrix[each, rival] & (rival >= 0))
        new = np.packbits(matrix, axis=1, bitorder="little")
        fits = check_fits(space, new, _runs(study), stop, [horizon])[0]
        return _bits(np.where(fits[:, None], new, old.packed))


def _runs(study: BooleanStudy) -> Trajectories:
    evidence = study.block(Trajectories)
    assert evidence
    return evidence


def _bits(packed: Packed) -> list[Bits]:
    return [int.from_bytes(row, "little") for row in map(bytes, packed)]
