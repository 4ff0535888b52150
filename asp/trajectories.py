"""Exact synthesis from initial states and attractors.

The program unrolls a number of steps, its horizon, and so misses models that settle later. Without any
step it only asks that the attractors exist. That relaxation misses nothing, so where its models are few
enough to simulate, an answer holds for every horizon.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import clingo

from pyinfer.asp.trajectory_families import Family, Row, evidence_facts
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime import driver
from pyinfer.runtime.driver import Answer
from pyinfer.runtime.run import Stage

RELAXED = -1  # as a horizon
HORIZONS = (4, 8, 16, 32, 64)
USUAL_HORIZON = 16  # minimising, listing and explaining start here
MOST_RULES = 1_500_000  # at effort 1; grounding cannot be interrupted
MOST_SIMULATED = 100_000  # models of the relaxation, at effort 1
CHECK_WORK = 2e6
RULE_WORK, MODEL_WORK, ATOM_WORK = 2.5, 12, 2  # work is counted in about microseconds
SMALL_FIRST = ("--heuristic=Domain", "--dom-mod=false,show")  # which also finds fits much sooner


class Solver:
    """The ground program of one horizon."""

    def __init__(self, engine: "Engine", horizon: int, arguments: Sequence[str], sized: bool = False) -> None:
        self.engine, self.size = engine, engine.size(horizon)
        program = driver.encoding("evidence/trajectories", *["queries/lightest"] * sized) + engine.family.program
        options = ["-c", f"horizon={horizon}", "--models=0", f"--seed={engine.stage.run.seed % 2**32}", *arguments]
        self.control = driver.new_control(program, engine.facts, options)
        self.control.ground([("base", [])])
        engine.stage.spent += RULE_WORK * self.size

    def ask(self, conditions: Collection[int]) -> None:
        for k in range(len(self.engine.study.trials)):
            self.control.assign_external(clingo.Function("asked", [clingo.Number(k)]), k in conditions)

    def row(self, model: clingo.Model) -> Row:
        atoms, bits = self.engine.family.atoms, 0
        for symbol in model.symbols(shown=True):
            bits |= 1 << atoms[symbol]
        self.engine.stage.spent += ATOM_WORK * bits.bit_count()
        return bits.to_bytes((len(atoms) + 7) // 8, "little")

    def solve(self, on_model: Callable[[clingo.Model], bool], share: float = 1.0) -> bool:
        """Go on while `on_model` returns true, within a share of the work left. True if no answer set remains."""
        whole, price = self.engine.stage, 20 + (self.size / 3000) ** 1.7  # of a conflict, as measured

        def charged(model: clingo.Model) -> bool:
            whole.spent += MODEL_WORK
            return on_model(model) and whole.spent < limit

        with whole.part(share) as part:
            limit = whole.spent + part.allowance
            result = driver.solve(self.control, part.stop, charged, conflicts=part.allowance / price)
            part.spent += 100 + price * driver.conflicts_spent(self.control)
        whole.show()
        return result.exhausted and not result.interrupted

    def rows(self, most: float, share: float = 1.0) -> tuple[list[Row], bool]:
        """Up to `most` answer sets, and whether there are no others."""
        rows: list[Row] = []

        def keep(model: clingo.Model) -> bool:
            rows.append(self.row(model))
            return len(rows) < most

        return rows, self.solve(keep, share)


class Search(NamedTuple):
    """What the search for one fit gave."""

    answer: Answer  # for every horizon
    row: Row | None = None
    horizon: int | None = None  # at which it was found; None if by simulating the relaxation's models
    ruled_out: int | None = None  # the largest horizon that is proved to have no fit


class Minimum(NamedTuple):
    row: Row
    horizon: int | None  # the largest for which no lighter fit exists, by proof
    always: bool = False  # nor for any other


class Engine:
    def __init__(self, study: TrajectoryStudy, family: Family, stage: Stage) -> None:
        self.study, self.family, self.stage = study, family, stage
        self.facts = [*family.facts, *evidence_facts(study)] if self.affords(RELAXED) else []
        # No path to an attractor is longer than there are other states.
        self.enough = 2 ** min(len(study.tissue.nodes), 30) - 1
        last = min(HORIZONS[-1] if study.horizon is None else study.horizon, self.enough)
        self.horizons = [*(horizon for horizon in HORIZONS if horizon < last), last]

    def size(self, horizon: int) -> int:
        """About how many rules the ground program has."""
        trials, tissue = self.study.trials, self.study.tissue
        points = sum(len(trial.transitions) + len(set(trial.initial)) * max(horizon, 0) for trial in trials)
        pairs = sum(len(set(trial.initial)) * (1 + len(trial.transitions) * (horizon >= 0)) for trial in trials)
        return points * len(tissue.cells) * self.family.size + pairs * len(tissue.nodes)

    def affords(self, horizon: int) -> bool:
        stage, size = self.stage, self.size(horizon)
        left = stage.affordable(per_second=5e5)
        return size <= MOST_RULES * max(1, stage.run.effort) and RULE_WORK * size < left and not stage.stop

    def usual_horizons(self, least: int = 0) -> list[int]:
        """The horizons from the largest affordable one up to the usual on; only the user's, if there is one."""
        wanted = self.horizons[-1] if self.study.horizon is not None else USUAL_HORIZON
        first = max([least, *(h for h in self.horizons if h <= wanted and self.affords(h))])
        return [horizon for horizon in self.horizons if horizon >= first]

    def impossible(self) -> bool:
        """Whether even the relaxation has no model."""
        if not self.family.complete or not self.affords(RELAXED):
            return False
        return Solver(self, RELAXED, SMALL_FIRST).rows(1, 1 / 3) == ([], True)

    def find(self) -> Search:
        if self.impossible():
            return Search("unsatisfiable")
        ruled_out = None
        for horizon in self.horizons:
            if not self.affords(horizon):
                break
            rows, exhausted = Solver(self, horizon, SMALL_FIRST).rows(1, 0.9 if horizon == self.horizons[-1] else 0.4)
            if rows:
                self.stage.run.evaluations += 1
                return Search("satisfiable", rows[0], horizon, ruled_out)
            if exhausted and self.family.complete:
                ruled_out = horizon
        fits = [] if ruled_out == self.enough else self.all_fits()
        if fits and self.study.horizon is None:
            return Search("satisfiable", min(fits, key=self.family.burden), None, ruled_out)
        return Search("unsatisfiable" if fits == [] else "undecided", ruled_out=ruled_out)

    def all_fits(self, below: int | None = None) -> list[Row] | None:
        """Every fit, or every one lighter than `below`, for every horizon; None if that cannot be told."""
        family, stage = self.family, self.stage
        if below == 0:
            return []
        if not family.complete or not self.affords(RELAXED):
            return None
        bound = [] if below is None else [f"--opt-mode=enum,{below - 1}"]
        most = min(MOST_SIMULATED, CHECK_WORK / family.check_work) * stage.run.effort
        solver = Solver(self, RELAXED, bound, sized=bool(bound))
        # Counting is several times cheaper than reading, and mostly shows that there are too many.
        if not solver.solve(lambda model: model.number <= most, 0.5):
            return None
        rows, exhausted = solver.rows(math.inf)
        if not exhausted:
            return None
        rows = list(dict.fromkeys(map(family.canonical, rows)))
        fits, undecided = family.check(rows, stage.stop)
        stage.spent += family.check_work * len(rows)
        stage.run.evaluations += len(rows)
        return None if undecided.any() else [row for row, fit in zip(rows, fits) if fit]

    def minimise(self, row: Row, least: int) -> Minimum:
        """Lighten a fit. The minimum falls as the horizon grows, so go on until it is proved for all, or work ends."""
        family, proved, tried = self.family, None, None
        for horizon in self.usual_horizons(least):
            # Cores prove a minimum soonest, but give no model until then; descent gives ever lighter ones.
            for strategy in (["--opt-strategy=usc"], SMALL_FIRST):
                if (burden := family.burden(row)) and self.affords(horizon):
                    solver = Solver(self, horizon, [*strategy, f"--opt-mode=opt,{burden - 1}"], sized=True)
                    rows, exhausted = solver.rows(math.inf, 0.6)
                    self.stage.run.evaluations += len(rows)
                    row = [row, *rows][-1]
                    if exhausted:
                        proved = horizon if family.complete else None
                        break
            if proved == self.enough:
                return Minimum(row, proved, True)
            if tried != (tried := family.burden(row)) and (lighter := self.all_fits(tried)) is not None:
                if lighter and self.study.horizon is not None:
                    break
                return Minimum(min([row, *lighter], key=family.burden), proved, True)
            if proved != horizon:
                break
        return Minimum(row, proved)
