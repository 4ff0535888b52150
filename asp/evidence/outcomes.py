"""Perturbation outcomes as facts for outcomes.lp and ceiling.lp.

"In every minimal trap space" is a universal statement. So a condition is constrained only once a candidate fails it,
and further with each refutation. All of that is necessary for a fit, except the claim that a condition has only
a few minimal trap spaces, which is an assumption, and is loosened whenever it is to blame.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from pyinfer.asp.core import encoder
from pyinfer.asp.core.encoder import Exclude, Facts
from pyinfer.asp.core.program import Program
from pyinfer.asp.evidence.outcome_checks import Checker, Failure, Subspace
from pyinfer.asp.evidence.outcome_stakes import add_stakes
from pyinfer.dynamics.subspaces import SUBSPACES
from pyinfer.evidence.outcomes import Experiment, Outcomes
from pyinfer.model.evidence import Condition
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.driver import quoted

CENSUS_SIZES = (2, 3, 4, 6)
REFUTATIONS = 8  # conditions refined per candidate
MAX_EXACT = 500_000  # ground rules that an export spends on probing every state


def is_definite(row: Experiment) -> bool:
    """ON and OFF hold in each minimal trap space; other outcomes only on average."""
    return row.outcome.low == 1 or row.outcome.high == 0


def thousandths(row: Experiment) -> tuple[int, int]:
    """Its range, rounded outwards."""
    return math.floor(1000 * row.outcome.low), math.ceil(1000 * row.outcome.high)


@dataclass
class _Held:
    """What the program holds about one condition."""

    number: int
    witnesses: list[int] = field(default_factory=list)
    probes: dict[tuple[int, ...], int] = field(default_factory=dict)  # by seed
    census: int | None = None
    switch: int = 0  # the literal of complete(census), once it is ground


class Encoder(encoder.Encoder[Outcomes]):
    stepwise, limits_score, exact = (*SUBSPACES, "evidence/outcomes"), True, False

    def __init__(self, block: Outcomes, facts: Facts) -> None:
        super().__init__(block, facts)
        self.clamps = {row.id: block.condition(row) for row in block.rows}
        self.experiments: dict[Condition, list[Experiment]] = defaultdict(list)
        for row in block.rows:
            self.experiments[self.clamps[row.id]].append(row)
        self.trials: dict[Condition, _Held] = {}

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.block, self.facts)

    def open_all(self) -> None:
        for clamps in self.experiments:
            self.open(clamps)

    def refute(self, candidate: Network, rows: Collection[str] | None, exclude: Exclude | None, room: float) -> bool:
        failures = self.checker.failures(candidate, rows)
        failures.sort(key=lambda failure: failure.condition in self.trials)
        for failure in failures[:REFUTATIONS]:
            if self.facts.size > room:
                break
            if failure.condition not in self.trials:
                self.open(failure.condition)
            elif not self.probe(failure) and exclude:
                # A mean depends on rules downstream too, so only clamped nodes can be left out.
                exclude(set(self.facts.wiring.nodes).difference(dict(failure.condition)), failure.rows[0].id)
        return bool(failures)

    def assumptions(self, program: Program) -> list[int]:
        self._program = program
        for trial in self.trials.values():
            if trial.census is not None and not trial.switch:
                trial.switch = program.literal(f"complete({trial.census})")
        return [trial.switch for trial in self.trials.values() if trial.switch]

    def loosen(self, core: Collection[int]) -> bool:
        for clamps in (blamed := [clamps for clamps, trial in self.trials.items() if trial.switch in core]):
            self._widen(clamps)
        return bool(blamed)

    def tried(self) -> list[str]:
        return self._ids(self.trials)

    def suspects(self) -> list[str]:
        """Conditions that the refinement needed come first, then those that the first model fails, simplest first."""
        failed = (failure.condition for failure in self.checker.failures(self.facts.study.first_model, None))
        return self._ids(dict.fromkeys([*reversed(self.trials), *sorted(failed, key=len), *self.experiments]))

    def _ids(self, conditions: Iterable[Condition]) -> list[str]:
        return [row.id for clamps in conditions for row in self.experiments[clamps]]

    def _conditions(self, rows: Sequence[str]) -> list[Condition]:
        return list(dict.fromkeys(self.clamps[row] for row in rows if row in self.clamps))

    def views(self, rows: Sequence[str]) -> int:
        return len(self._ids(self._conditions(rows)))

    def relax(self, rows: Sequence[str], size: float) -> Iterator[Sequence[str]]:
        block, facts, space = self.block, self.facts, self.facts.study.space
        assert isinstance(space, ModelSpace)
        ranks, above = block.ranks(space.inputs)
        above = above if block.has_fixed_ranks(space) else []
        upper = {rank for others in above for rank in others}
        parents = {row.id for row, rank in zip(block.rows, ranks) if rank in upper}
        for clamps in self._conditions(rows):
            if facts.size >= size:
                break
            self._ask_witnesses(clamps, parents)
            yield self._ids([clamps])
        for row, rank in zip(block.rows, ranks):
            facts.add("rank", quoted(row.id), rank)
        for rank, others in enumerate(above):
            for other in others:
                facts.add("above", other, rank)

    def stake(self) -> bool:
        return isinstance(self.facts.study.space, ModelSpace) and add_stakes(self.block, self.facts)

    def export(self, exhaustive: bool) -> list[str]:
        facts, gaps = self.facts, []
        if not all(map(is_definite, self.block.rows)):
            gaps.append("outcomes between ON and OFF are only bounded, not averaged")
        exhaustive &= (2 * facts.view_size * len(self.experiments)) << len(facts.feedback) <= MAX_EXACT
        if facts.feedback and not exhaustive:
            gaps.append("ON and OFF are required of some trap space, not of every minimal one")
        for clamps in self.experiments:
            condition, held = self._ask_witnesses(clamps, judged=False), dict(clamps)
            for seed in product(*([held[n]] if n in held else [0, 1] for n in facts.feedback)) if exhaustive else ():
                facts.add("inside", "step", self._witness(condition), facts.probe(condition, seed))
        for row in self.block.rows:
            facts.add("range", quoted(row.id), quoted(repr(row.outcome.low)), quoted(repr(row.outcome.high)))
        return gaps

    def _condition(self, clamps: Condition, whole: bool) -> int:
        """Whether a node is ON or OFF depends on what is upstream of it; its mean depends on the `whole` network."""
        rows = self.experiments[clamps]
        number = self.facts.condition(clamps, self.facts.wiring.nodes if whole else (row.node for row in rows))
        for row in rows:
            self.facts.add("observed", quoted(row.id), number, quoted(row.node), *thousandths(row))
        return number

    def _witness(self, condition: int) -> int:
        """A minimal trap space that shows the ON and OFF rows."""
        self.facts.add("shows", "step", number := self.facts.new("witness", condition), condition)
        return number

    def _team(self, predicate: str, condition: int, witnesses: Iterable[int]) -> int:
        number = self.facts.new(predicate, condition)
        for witness in witnesses:
            self.facts.add("member", number, witness)
        return number

    def _ask_witnesses(self, clamps: Condition, parents: Collection[str] = (), judged: bool = True) -> int:
        """Add one condition and return its number. `parents` have rows below them; `judged` is for ceiling.lp."""
        facts, rows, condition = self.facts, self.experiments[clamps], self._condition(clamps, whole=False)
        definite = [row for row in rows if is_definite(row)]
        sharing = [row for row in definite if row.id not in parents]
        shared = self._witness(condition) if sharing else None
        for row in definite:
            witness = shared if row.id not in parents else self._witness(condition)
            if judged and not row.outcome.measured:
                facts.add("holds", "step", quoted(row.id), witness, quoted(row.node), int(row.outcome.low))
        panel = []
        for row in (row for row in rows if not is_definite(row)):
            for value in [1] * (row.outcome.low > 0) + [0] * (row.outcome.high < 1):
                panel.append(witness := self._witness(condition))
                if judged and not row.outcome.measured:
                    facts.add("allows", "step", quoted(row.id), witness, quoted(row.node), value)
        if panel:
            self._team("panel", condition, panel)
        return condition

    def open(self, clamps: Condition) -> None:
        if clamps in self.trials:
            return
        definite = all(map(is_definite, self.experiments[clamps]))
        trial = self.trials[clamps] = _Held(self._condition(clamps, whole=not definite))
        if definite:
            trial.witnesses.append(self._witness(trial.number))
        else:
            self._widen(clamps)

    def _widen(self, clamps: Condition) -> None:
        """Allow a condition more minimal trap spaces, and in the end any number."""
        trial, facts = self.trials[clamps], self.facts
        if trial.switch:
            self._program.forbid([[trial.switch]])
        size = next((size for size in CENSUS_SIZES if size > len(trial.witnesses)), None)
        # One witness shows each in-between row from at least one side, so each row needs at most one more.
        enough = 1 + sum(not is_definite(row) for row in self.experiments[clamps])
        while len(trial.witnesses) < (size or enough):
            trial.witnesses.append(witness := self._witness(trial.number))
            facts.add("within", "step", facts.probe(trial.number, [0] * len(facts.feedback)), witness)
        if len(trial.witnesses) >= enough:
            self._team("panel", trial.number, trial.witnesses)
        trial.census, trial.switch = self._team("census", trial.number, trial.witnesses) if size else None, 0
        if trial.census is None:
            trial.probes.clear()
        for probe in trial.probes.values():
            facts.add("listed", "step", probe, trial.census)

    def probe(self, failure: Failure) -> bool:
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
                facts.add("inside", "step", self._witness(trial.number), probe)
            else:
                facts.add("listed", "step", probe, trial.census)
            return True
        return False
