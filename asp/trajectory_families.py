"""What the exact engine for trajectories needs from a family of rules. To the engine a model is a row of bits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

import clingo
import numpy as np
from numpy.typing import NDArray

from pyinfer.asp.core.program import SHOWN
from pyinfer.asp.core.rules import Width, choices_of, decode, form, is_complete, rule_facts, rule_size
from pyinfer.model.interactions import NEIGHBOUR, Factor, InteractionModels, InteractionSpace
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.model.trajectories import State, TrajectoryStudy, state_matrix
from pyinfer.runtime.driver import encoding, fact, new_control, quoted
from pyinfer.runtime.run import Stop
from pyinfer.scoring.interaction_fits import check_fits
from pyinfer.scoring.similarity import score_network

Row = bytes  # bit i, lowest first, is set if the model has the family's i-th atom
WIDTH = Width(table=729, terms=4)


class Family(Protocol):
    program: str
    facts: list[str]
    atoms: dict[clingo.Symbol, int]  # all that can be shown, numbered
    size: int  # about how many ground rules it takes to update one cell
    complete: bool  # the program leaves out no model of the space
    distinct: bool  # and has one answer set for each
    check_work: float  # about how many microseconds it takes to check one model

    def canonical(self, row: Row) -> Row:
        """The same row for all answer sets of one model."""

    def burden(self, row: Row) -> int:
        """What trajectory_size.lp minimises."""

    def models(self, rows: Sequence[Row]) -> Sequence[Network]: ...

    def check(self, rows: Sequence[Row], stop: Stop) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """By simulation, whatever the horizon: which models fit, and which could not be decided."""

    def wander(self, rows: Sequence[Row], horizon: int, rng: np.random.Generator, stop: Stop) -> list[Row]:
        """For each fit a random one nearby, or itself; nothing if the family has no quick way to find them."""


def evidence_facts(study: TrajectoryStudy) -> Iterator[str]:
    """For trajectory_goal.lp, with the cells. Conditions, species and cells are known by their numbers."""
    cells = len(study.tissue.cells)
    nodes = [f"({n // cells},{n % cells})" for n in range(len(study.tissue.nodes))]
    yield from (fact("cell", cell) for cell in range(cells))
    yield from (fact("sees", *pair) for pair in study.tissue.neighbours)
    # Conditions with the same clamps have the same dynamics, so they share the numbers of states and attractors.
    states: dict[tuple[bytes, State], int] = {}
    cycles: dict[tuple[int, ...], int] = {}
    for k, (trial, held) in enumerate(zip(study.trials, study.held())):
        yield from (fact("held", k, nodes[n], held[n]) for n in np.flatnonzero(held >= 0))
        clamps = held.tobytes()
        for state, times in Counter(trial.starts).items():
            yield fact("start", k, states.setdefault((clamps, state), len(states)), times)
        for cycle, count in trial.attractors.items():
            phases = tuple(states.setdefault((clamps, state), len(states)) for state in cycle)
            yield fact("reaches", k, number := cycles.setdefault(phases, len(cycles)), count)
            yield from (fact("phase", k, number, *pair) for pair in zip(phases, phases[1:] + phases[:1]))
    on = np.argwhere(state_matrix([state for _, state in states]))
    yield from (fact("given", x, nodes[n]) for x, n in on.tolist())


def packed_rows(rows: Sequence[Row], bits: int) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), (bits + 7) // 8)


def set_bits(row: Row) -> list[int]:
    return np.flatnonzero(np.unpackbits(np.frombuffer(row, np.uint8), bitorder="little")).tolist()


class Interactions:
    """Dominant inhibition. The burden counts the interactions, or their literals, that differ from the draft."""

    complete = distinct = True

    def __init__(self, space: InteractionSpace, study: TrajectoryStudy, draft: Sequence[int], literals: bool) -> None:
        self.space, self.study, self.draft = space, study, set(draft)
        self.weights = [len(candidate.term) if literals else 1 for candidate in space.candidates]
        self.atoms = {clingo.Function("chosen", [clingo.Number(i)]): i for i in range(len(space.candidates))}
        self.program, self.facts = encoding("rules/interactions"), list(self._facts())
        terms = {interaction.term for interaction in space.interactions}
        self.size = len(space.interactions) + 2 * len(terms) + 5 * len(space.tissue.species)
        self.check_work = 1 + study.runs * len(study.tissue.cells) * self.size / 1500

    def _facts(self) -> Iterator[str]:
        index = {species: g for g, species in enumerate(self.space.tissue.species)}
        terms: dict[tuple[Factor, ...], int] = {}
        for i, (target, sign, term) in enumerate(self.space.interactions):
            yield fact("interaction", i, index[target], sign, terms.setdefault(term, len(terms)))
        for term, m in terms.items():
            yield from (fact("remote" if f.neighbour else "local", m, index[f.species], f.sign) for f in term)
        yield from (fact("candidate", i) + fact("weight", i, weight) for i, weight in enumerate(self.weights))
        yield from (fact("drafted", i) for i in sorted(self.draft))

    def canonical(self, row: Row) -> Row:
        return row

    def burden(self, row: Row) -> int:
        return sum(self.weights[i] for i in self.draft.symmetric_difference(set_bits(row)))

    def models(self, rows: Sequence[Row]) -> InteractionModels:
        return InteractionModels(self.space, packed_rows(rows, len(self.atoms)))

    def check(self, rows: Sequence[Row], stop: Stop) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        return check_fits(self.space, self.models(rows).packed, self.study, stop)

    def wander(self, rows: Sequence[Row], horizon: int, rng: np.random.Generator, stop: Stop) -> list[Row]:
        """Drop one interaction, add one, or both; dropping is tried more often, which keeps models small."""
        old, space = self.models(rows), self.space
        matrix, models = old.matrix, np.arange(len(rows))
        dropped = (rng.integers(1, 1 << 15, matrix.shape, np.int16) * matrix).argmax(axis=1)
        added, kind = rng.integers(matrix.shape[1], size=len(rows)), rng.random(len(rows))
        matrix[models, dropped] &= kind > 0.6
        rival = np.array(space.opposites)[added]
        matrix[models, added] |= (kind > 0.3) & ~(matrix[models, rival] & (rival >= 0))
        new = np.packbits(matrix, axis=1, bitorder="little")
        fits = check_fits(space, new, self.study, stop, [horizon])[0]
        return list(map(bytes, np.where(fits[:, None], new, old.packed)))


class Rules:
    """The families on a graph. The burden orders models as ties are broken everywhere, or counts literals alone."""

    def __init__(self, space: ModelSpace, study: TrajectoryStudy, literals: bool) -> None:
        self.space, self.study, tissue = space, study, study.tissue
        self.prices = (0, 0, 1) if literals else (1 << 20, 1 << 11, 1)
        own = ModelSpace({species: space[species] for species in tissue.species})
        self.facts = [
            *rule_facts(own, WIDTH, study.shared_draft),
            *(fact("species", g, quoted(species)) for g, species in enumerate(own)),
            *(fact("signal", quoted(name + NEIGHBOUR), g) for g, name in enumerate(own) if name + NEIGHBOUR in space),
            *(fact("price", *pair) for pair in zip(("pool", "changes", "literals"), self.prices)),
        ]
        guess = encoding("rules/rules", "rules/mechanisms", "rules/show")
        self.program = guess + encoding("dynamics/evaluation", "dynamics/tissue")
        control = new_control(guess, self.facts)
        control.ground([("base", [])])
        self._symbols = sorted(atom.symbol for shown in SHOWN for atom in control.symbolic_atoms.by_signature(*shown))
        self.atoms = {symbol: i for i, symbol in enumerate(self._symbols)}
        self.size = sum(5 + rule_size(rules, WIDTH) for rules in own.values())
        self.complete = is_complete(own, WIDTH)
        self.distinct = all(form(rules, WIDTH) != "terms" for rules in own.values())
        self.check_work = 300.0 * len(study.trials) + 2 * study.runs + 30 * len(tissue.nodes)
        self._choices = choices_of(space)
        self._first: dict[object, Row] = {}

    def _shared(self, row: Row) -> Network:
        return decode((self._symbols[i] for i in set_bits(row)), self.study.tissue.species, self._choices)

    def canonical(self, row: Row) -> Row:
        return row if self.distinct else self._first.setdefault(tuple(self._shared(row).values()), row)

    def burden(self, row: Row) -> int:
        network, draft = self._shared(row), self.study.shared_draft
        species, symbols = self.study.tissue.species, [self._symbols[i] for i in set_bits(row)]
        pool = sum(len(self.space[name].pool.intersection(network[name].literals)) for name in species)
        changes = sum(network[name] != draft[name] for name in species if not self.space[name].fixed) if draft else 0
        counts = pool, changes, sum(symbol.name == "literal" for symbol in symbols)
        return sum(price * count for price, count in zip(self.prices, counts))

    def models(self, rows: Sequence[Row]) -> list[Network]:
        return [self.study.tissue.flatten(self._shared(row)) for row in rows]

    def check(self, rows: Sequence[Row], stop: Stop) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        verdicts = [None if stop else score_network(self.models([row])[0], self.study).fits for row in rows]
        return np.array([bool(v) for v in verdicts], bool), np.array([v is None for v in verdicts], bool)

    def wander(self, rows: Sequence[Row], horizon: int, rng: np.random.Generator, stop: Stop) -> list[Row]:
        return []
