"""Counterexample-guided search for a fitting model.

The solver proposes a model that meets the constraints so far, each encoder checks it, and each refutation becomes
a further constraint. Where runs are not followed, nothing is learnt from one candidate; all are simulated instead,
if they are few enough.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from clingo import Symbol

from pyinfer.asp.core.engine import GROUNDING_SLICE, Engine
from pyinfer.asp.core.guess import SMALL_FIRST
from pyinfer.asp.core.rules import meaning
from pyinfer.asp.encoding import Encoding
from pyinfer.model.network import Network
from pyinfer.runtime.driver import Answer, quoted
from pyinfer.runtime.stopping import if_stopped

MOST_SIMULATED, SIMULATING_WORK = 100_000, 2e6  # at effort 1: whichever is less
COUNTING_WORK = 12  # per answer set of an unrolled program


class Attempt(NamedTuple):
    answer: Answer  # "unsatisfiable" speaks of the refiner's scope only
    models: Sequence[Network] = ()
    core: frozenset[int] = frozenset()


class Refiner:
    def __init__(
        self,
        encoding: Encoding,
        engine: Engine,
        facts: Iterable[str] = (),
        selectable: bool = False,
        compare: bool = False,
        arguments: Sequence[str] | None = None,
    ) -> None:
        """With `selectable`, each call of `solve` says which rows count. `compare` lets `bound` count changes."""
        self.encoding, self.engine = encoding, engine
        self.study, self.guess, self.facts = study, guess, _ = encoding.study, encoding.guess, encoding.facts
        if arguments is None and encoding.exact and encoding.scope.horizon is not None:
            arguments = SMALL_FIRST  # among unrolled runs, hints only slow the solver down
        own = [*encoding.begin(selectable, compare), *facts]
        own += guess.hints(study.first_model) if arguments is None else ()
        # An open rule has no terms for the user's constraints to speak of; leaving them out only relaxes.
        own += [] if guess.has_open_rules else [engine.constraints]
        self.program = encoding.program(
            engine, own, ["queries/simplicity"], guess.arguments if arguments is None else arguments
        )
        self.switches = {row: self.program.literal(f"active({quoted(row)})") for row in study.rows if selectable}
        self.latest: Sequence[Symbol] = ()  # the shown atoms of the last model that fitted
        self.simulates = encoding.loose  # if switched off, models are returned that merely have the attractors
        self._bounds: set[tuple[str, int]] = set()
        self._charged = 0
        engine.charge_grounding(1000 + 4 * self.facts.view_size)
        for encoder in encoding.encoders:
            if encoder.eager:
                encoder.open_all()

    @cached_property
    def atoms(self) -> dict[Symbol, int]:
        """The shown atoms of rules that the solver decides, with their literals."""
        return self.program.atoms(*self.guess.rule_atoms)

    @if_stopped(Attempt("undecided"))
    def solve(self, rows: Collection[str] | None = None, assume: Sequence[int] = (), most: int = 1) -> Attempt:
        """Up to `most` models that fit, or all if it `simulates`. With `most` above 1, none is returned again."""
        assume = [*assume, *(switch for row, switch in self.switches.items() if rows is None or row in rows)]
        if self.simulates:
            return self._simulate(rows, assume)
        engine = self.engine
        while not engine.exhausted:
            reply = engine.solve(self.program, [*assume, *self.assumptions()], self.facts.size, most)
            if reply.answer == "unsatisfiable":
                if not sum(encoder.loosen(reply.core) for encoder in self.encoding.encoders):
                    return Attempt("unsatisfiable", core=reply.core)
            elif self.guess.has_open_rules:
                break
            fits = []
            for atoms, self.facts.watched in zip(reply.models, reply.watched):
                network = self.guess.decode(atoms)
                engine.stage.spent += 300 + 20 * len(network)
                engine.stage.run.evaluations += 1
                if not self.refute(network, rows, atoms):
                    fits.append(network)
                    self.latest = atoms
                    if most > 1:
                        self.program.forbid([self.identity(atoms)])
            if fits:
                return Attempt("satisfiable", fits)
        return Attempt("undecided")

    def _simulate(self, rows: Collection[str] | None, assume: Sequence[int]) -> Attempt:
        engine, stage, guess = self.engine, self.engine.stage, self.guess
        if engine.exhausted:
            return Attempt("undecided")
        self.open_all()
        self.assumptions()  # grounds what is pending; none of them is made
        if not (reply := engine.solve(self.program, assume, self.facts.size)).models:
            return Attempt(reply.answer, core=reply.core)
        study = self.study if rows is None else self.study.without(self.study.rows.keys() - set(rows))
        if not study.evidence:
            return Attempt("satisfiable", [guess.decode(reply.models[0])])
        # Counting is several times cheaper than reading, and mostly shows that there are too many.
        most = int(min(MOST_SIMULATED, SIMULATING_WORK / guess.check_work(study)) * stage.run.effort)
        conflicts = stage.allowance / 2 / engine.conflict_price(self.facts.size)
        count, exhausted = self.program.count(assume, stage.stop, most + 1, conflicts)
        stage.spent += COUNTING_WORK * count
        if not exhausted or not (reply := self.program.solve(assume, conflicts, stage.stop, 0, guess.bits)).exhausted:
            return Attempt("undecided")
        verdicts = guess.check(reply.models, study, stage.stop)
        stage.spent += (COUNTING_WORK + guess.check_work(study)) * count
        stage.run.evaluations += count
        if None in verdicts:
            return Attempt("undecided")
        fits = guess.models([bits for bits, verdict in zip(reply.models, verdicts) if verdict])
        return Attempt("satisfiable", fits) if fits else Attempt("unsatisfiable", core=frozenset(assume))

    def assumptions(self) -> list[int]:
        """Ground what is pending, and return what the encoders assume."""
        if pending := self.facts.take():
            self.program.grow(pending)
        self.engine.charge_grounding(self.facts.size - self._charged + self.facts.checking)
        self._charged, self.facts.checking = self.facts.size, 0
        return [literal for encoder in self.encoding.encoders for literal in encoder.assumptions(self.program)]

    def bound(self, measure: str, most: int) -> int:
        """A literal that keeps a measure of simplicity.lp at or under `most`."""
        if (measure, most) not in self._bounds:
            self._bounds.add((measure, most))
            self.facts.add("at_most", "step", measure, most)
            self.assumptions()
        return self.program.literal(f"bounded({measure},{most})")

    def open_all(self) -> None:
        for encoder in self.encoding.encoders:
            encoder.open_all()

    def identity(self, atoms: Iterable[Symbol], nodes: Collection[str] | None = None) -> list[int]:
        """Literals that hold exactly when these nodes have the rules that they have in `atoms`."""
        true = set(atoms)
        return [
            literal if atom in true else -literal
            for atom, literal in self.atoms.items()
            if nodes is None or meaning(atom)[1] in nodes
        ]

    def refute(self, network: Network, rows: Collection[str] | None, atoms: Sequence[Symbol] = ()) -> bool:
        """Constrain the program against what the network gets wrong. False if the encoders find nothing."""
        room = self.facts.size + min(GROUNDING_SLICE, self.engine.groundable)
        exclude = partial(self._exclude, atoms) if atoms else None
        return bool(sum(encoder.refute(network, rows, exclude, room) for encoder in self.encoding.encoders))

    def _exclude(self, atoms: Sequence[Symbol], nodes: Collection[str], row: str) -> None:
        self.engine.stage.spent += self.facts.size / 10  # clingo goes over the whole program again
        self.program.forbid([[*self.identity(atoms, nodes), *([self.switches[row]] if self.switches else [])]])
