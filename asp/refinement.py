"""Counterexample-guided search for a fitting model.

"In every minimal trap space" is a universal statement. So the solver proposes a model that meets the
constraints so far, the evaluator checks it, and each refutation becomes a further constraint. All of
these are necessary for a fit, except the claim that a condition has only a few minimal trap spaces,
which is an assumption, and is loosened whenever it is to blame.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from clingo import Symbol

from pyinfer.asp.core.checking import Checker, Failure, Subspace
from pyinfer.asp.core.engine import GROUNDING_SLICE, Engine
from pyinfer.asp.core.facts import BASE, STEPWISE, EvidenceFacts, is_definite
from pyinfer.asp.core.program import SHOWN
from pyinfer.asp.core.rules import Width, choices_of, decode, form, hint_facts, meaning, rule_facts
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.model.study import Study
from pyinfer.runtime.driver import Answer, encoding, fact, quoted
from pyinfer.scoring.boolean import surplus_attractors

CENSUS_SIZES = (2, 3, 4, 6)
REFUTATIONS = 8  # conditions refined per candidate
ARGUMENTS = ("--configuration=jumpy", "--heuristic=Domain", "--save-progress=1")


class Attempt(NamedTuple):
    answer: Answer  # "unsatisfiable" speaks of the refiner's width only
    models: Sequence[Network] = ()
    core: frozenset[int] = frozenset()


@dataclass
class _Trial:
    """What the program holds about one condition."""

    number: int
    witnesses: list[int] = field(default_factory=list)
    probes: dict[tuple[int, ...], int] = field(default_factory=dict)  # by seed
    census: int | None = None
    switch: int = 0  # the literal of complete(census), once it is ground


class Refiner:
    def __init__(
        self,
        study: Study,
        width: Width,
        engine: Engine,
        facts: Iterable[str] = (),
        selectable: bool = False,
        compare: bool = False,
    ) -> None:
        """With `selectable`, each call of `solve` says which rows count. `compare` lets `bound` count changes."""
        self.study, self.width, self.engine = study, width, engine
        self.facts = EvidenceFacts(study, width)
        self.checker = Checker(study, self.facts.wiring, engine.attractors)
        rows = (fact("selectable" if selectable else "active", quoted(row)) for row in study.rows)
        own = [*rule_facts(study.space, width, study.draft if compare else None), *rows, *facts]
        own += hint_facts(study.first_model)
        self._has_open_rules = any(form(rules, width) == "open" for rules in study.space.values())
        # An open rule has no terms for the user's constraints to speak of; leaving them out only relaxes.
        base = f"{encoding(*BASE, 'rules/preference')}\n{'' if self._has_open_rules else engine.constraints}"
        self.program = engine.program(base, encoding(*STEPWISE), own, ARGUMENTS)
        self.switches = {row: self.program.literal(f"active({quoted(row)})") for row in study.rows if selectable}
        self.latest: Sequence[Symbol] = ()  # the shown atoms of the last model that fitted
        self.trials: dict[Condition, _Trial] = {}
        self._settled = {clamps: self.facts.state_condition(clamps) for clamps in self.facts.states}
        self._choices = choices_of(study.space)
        self._bounds: set[tuple[str, int]] = set()
        self._charged = 0
        engine.charge_grounding(1000 + 4 * self.facts.view_size)

    @cached_property
    def atoms(self) -> dict[Symbol, int]:
        """The shown atoms that the solver decides, with their literals."""
        return self.program.atoms(*SHOWN)

    def solve(self, rows: Collection[str] | None = None, assume: Sequence[int] = (), most: int = 1) -> Attempt:
        """Up to `most` models that fit. With `most` above 1, they are never returned again."""
        assume = [*assume, *(switch for row, switch in self.switches.items() if rows is None or row in rows)]
        engine = self.engine
        while not engine.exhausted:
            reply = engine.solve(self.program, [*assume, *self.assumptions()], self.facts.size, most)
            if reply.answer == "unsatisfiable":
                if not (blamed := [clamps for clamps, trial in self.trials.items() if trial.switch in reply.core]):
                    return Attempt("unsatisfiable", core=reply.core)
                for clamps in blamed:
                    self._widen(clamps)
            elif self._has_open_rules:
                break
            fits = []
            for atoms in reply.models:
                network = decode(atoms, self.study.space, self._choices)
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

    def assumptions(self) -> list[int]:
        """Ground what is pending, and return the claims that conditions have few minimal trap spaces."""
        if pending := self.facts.take():
            self.program.grow(pending)
        self.engine.charge_grounding(self.facts.size - self._charged + self.checker.work / 400)
        self._charged, self.checker.work = self.facts.size, 0
        for trial in self.trials.values():
            if trial.census is not None and not trial.switch:
                trial.switch = self.program.literal(f"complete({trial.census})")
        return [trial.switch for trial in self.trials.values() if trial.switch]

    def bound(self, measure: str, most: int) -> int:
        """A literal that keeps a measure of simplicity.lp at or under `most`."""
        if (measure, most) not in self._bounds:
            self._bounds.add((measure, most))
            self.facts.add("at_most", "step", measure, most)
            self.assumptions()
        return self.program.literal(f"bounded({measure},{most})")

    def open_all(self) -> None:
        """Constrain every condition now, and not only once a candidate fails it."""
        for clamps in self.facts.experiments:
            if clamps not in self.trials:
                self._open(clamps)

    def identity(self, atoms: Iterable[Symbol], nodes: Collection[str] | None = None) -> list[int]:
        """Literals that hold exactly when these nodes have the rules that they have in `atoms`."""
        true = set(atoms)
        return [
            literal if atom in true else -literal
            for atom, literal in self.atoms.items()
            if nodes is None or meaning(atom)[1] in nodes
        ]

    def refute(self, network: Network, rows: Collection[str] | None, atoms: Sequence[Symbol] = ()) -> bool:
        """Constrain the program against what the network gets wrong. False if it fits."""
        failures = self.checker.failures(network, rows)
        failures.sort(key=lambda failure: failure.condition in self.trials)
        largest = self.facts.size + min(GROUNDING_SLICE, self.engine.groundable)
        for failure in failures[:REFUTATIONS]:
            if self.facts.size > largest:
                break
            if failure.condition not in self.trials:
                self._open(failure.condition)
            elif not self._probe(failure) and atoms:
                # A mean depends on rules downstream too, so only clamped nodes can be left out.
                nodes = set(self.facts.wiring.nodes).difference(node for node, _ in failure.condition)
                switch = [self.switches[failure.rows[0].id]] if self.switches else []
                self.program.forbid([[*self.identity(atoms, nodes), *switch]])
        return self._refute_surplus(network, rows) or bool(failures)

    def _open(self, clamps: Condition) -> None:
        definite = all(map(is_definite, self.facts.experiments[clamps]))
        trial = self.trials[clamps] = _Trial(self.facts.experiment_condition(clamps, whole=not definite))
        if definite:
            trial.witnesses.append(self.facts.witness(trial.number))
        else:
            self._widen(clamps)

    def _widen(self, clamps: Condition) -> None:
        """Allow a condition more minimal trap spaces, and in the end any number."""
        trial, facts = self.trials[clamps], self.facts
        if trial.switch:
            self.program.forbid([[trial.switch]])
        size = next((size for size in CENSUS_SIZES if size > len(trial.witnesses)), None)
        # One witness shows each in-between row from at least one side, so each row needs at most one more.
        enough = 1 + sum(not is_definite(row) for row in facts.experiments[clamps])
        while len(trial.witnesses) < (size or enough):
            trial.witnesses.append(witness := facts.witness(trial.number))
            facts.add("within", "step", facts.probe(trial.number, [0] * len(facts.feedback)), witness)
        if len(trial.witnesses) >= enough:
            facts.team("panel", trial.number, trial.witnesses)
        trial.census, trial.switch = facts.team("census", trial.number, trial.witnesses) if size else None, 0
        if trial.census is None:
            trial.probes.clear()
        for probe in trial.probes.values():
            facts.add("listed", "step", probe, trial.census)

    def _probe(self, failure: Failure) -> bool:
        """Add a state of a minimal trap space that the program has overlooked. False if there is none."""
        trial, facts, columns = self.trials[failure.condition], self.facts, self.checker.columns
        wanted = [(columns[row.node], row.outcome.low) for row in failure.rows if is_definite(row)]

        def is_wrong(space: Subspace) -> bool:
            return any(space[column] != value for column, value in wanted)

        spaces = list(self.checker.trap_spaces(failure.condition))
        for space in filter(is_wrong, spaces) if wanted or trial.census is None else spaces:
            corner = space[: len(facts.feedback)].tolist()
            if any(all(free in (2, value) for free, value in zip(corner, seed)) for seed in trial.probes):
                continue
            seed = tuple(value if value < 2 else len(trial.probes) & 1 for value in corner)
            probe = trial.probes[seed] = facts.probe(trial.number, seed)
            if trial.census is None:
                facts.add("inside", "step", facts.witness(trial.number), probe)
            else:
                facts.add("listed", "step", probe, trial.census)
            return True
        return False

    def _refute_surplus(self, network: Network, rows: Collection[str] | None) -> bool:
        study, facts, refuted = self.study, self.facts, False
        for clamps, states in facts.states.items() if study.states != "fixed" else ():
            if rows is not None and not all(state.id in rows for state in states):
                continue
            for cycle in surplus_attractors(network, study, clamps, self.engine.attractors):
                values = [dict(zip(network.nodes, (int(c == "1") for c in state))) for state in cycle]
                if "*" in cycle[0]:
                    probe = facts.probe(self._settled[clamps], [values[0][node] for node in facts.feedback])
                    facts.add("inside", "step", witness := facts.new("witness", self._settled[clamps]), probe)
                    facts.add("settles", "step", witness, self._settled[clamps])
                else:
                    facts.orbit(self._settled[clamps], values)
                refuted = True
                break
        return refuted
