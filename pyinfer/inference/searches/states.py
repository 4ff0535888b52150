"""For steady states alone: choose the states, by MaxSAT or else by annealing, and build the rules afterwards."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat

import numpy as np

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.queries.fitting import suits_pairs
from pyinfer.asp.states.solving import StateSolver, affordable_part
from pyinfer.heuristics.states.search import Board, anneal, board_of, typical_stake
from pyinfer.inference.searches import genetic
from pyinfer.model.findings import Claim, Score
from pyinfer.model.network import Network
from pyinfer.model.results import Finding
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.run import Round, Stage
from pyinfer.scoring.state_table import Cells, StateTable
from pyinfer.scoring.steady_states import nearest

PROVING, MERGING = (1e7, 0.25), 4e6  # in units of `Engine`
SOLVER_UNIT = 60  # the annealer's work in one of those
SEARCH_WORK, FIRST_WORK, SWEEP_WORK = 3e9, 1e7, 80_000  # in all; of the first chains; of the longest, for each cell
MERGED, PATIENCE, MOST_PINNINGS = 4, 4, 8
MOST_NODES = 400  # up to which the genetic search can tidy a model


class Search(genetic.Search):
    @cached_property
    def _table(self) -> StateTable:
        return StateTable(self.study)

    @cached_property
    def _large(self) -> bool:
        return suits_pairs(self.study)

    def glance(self) -> Network | None:
        return None

    def find(self, finding: Finding[Network]) -> Finding[Network]:
        # A small study is settled whole by the general methods, ties and all.
        if not self._large and (settled := self.settle(finding)).settled:
            return settled
        study, table, ceiling = self.study, self._table, self._ceiling(finding)
        solver = model = None
        with self.run.stage("proving the best score", *PROVING) as stage:
            if part := affordable_part(table, engine := Engine(stage)):
                best = (solver := StateSolver(part, engine)).best()
                ceiling = min(ceiling, best.ceiling + (study.ceiling - part.study.ceiling))
                solver, model = (solver, best.model) if part is table else (None, None)
        if self.run.interrupted and not model:  # rules for states that were never searched are of no use
            return replace(finding, ceiling=ceiling)
        finding = replace(finding, ceiling=ceiling, method="exact" if model else "annealing")
        finding = replace(finding, models=self.admitted([model or self._annealed(solver, ceiling)]))
        if self._large or self.run.stop or (finding.models and self.score(finding.models[0]).reaches(ceiling)):
            return finding
        return super().find(finding)

    def _annealed(self, solver: StateSolver | None, ceiling: float) -> Network:
        table, board = self._table, board_of(self._table)
        stage = self.run.stage("annealing", SEARCH_WORK, 0.7 if self.request.models == 1 else 0.4)
        state = {
            "pool": board.first[None],
            "loss": np.array(math.inf),
            "work": np.array(FIRST_WORK),
            "idle": np.array(0),
        }
        state = stage.search(state, partial(self._round, board=board, solver=solver, ceiling=ceiling))
        cells: Cells = state["pool"][0]
        with self.run.stage("building the rules", MERGING, 0.5) as stage:
            if solver and state["loss"] == math.inf:
                solver.engine = Engine(stage)
                cells = cells if (mended := solver.near(cells)) is None else mended
            for number in range(MOST_PINNINGS):
                model, failed = table.build(cells)
                if not failed or stage.stop:
                    break
                table = table.pinned(failed)
                cells = anneal(
                    board_of(table), cells, float(state["work"]) / 4, self.run.seed + number, stage.stop
                ).cells
        return model

    def _round(self, state: Arrays, stage: Stage, board: Board, solver: StateSolver | None, ceiling: float) -> Round:
        """One chain starts afresh and one from the best. Where they differ, MaxSAT then chooses."""
        table, pool, loss = self._table, list(state["pool"]), float(state["loss"])
        work = min(float(state["work"]), stage.remaining / 3)
        seeds = stage.rng().integers(1 << 62, size=2).tolist()
        starts = [None, pool[0] if stage.round else None]
        chains = list(self.run.map(anneal, repeat(board), starts, repeat(work), seeds, repeat(stage.stop)))
        spent, sound = sum(chain.work for chain in chains), [chain.cells for chain in chains if chain.cost < math.inf]
        pool = [*pool[:1], *sound, *pool[1:]][:MERGED] if loss < math.inf else sound or [chains[0].cells]
        if sound:
            pool.sort(key=table.loss)
            if solver and len(pool) > 1:
                solver.engine = Engine(part := Stage(self.run, stage.name, MERGING, 0.3, stage))
                merged = solver.between(pool)
                pool, spent = pool if merged is None else [merged, *pool[1:]], spent + SOLVER_UNIT * part.spent
        least = table.loss(pool[0]) if sound or loss < math.inf else math.inf
        longest = max(FIRST_WORK, min(SEARCH_WORK / 20, SWEEP_WORK * len(board.wires.movable))) * self.run.effort
        idle = 0 if least < loss - 1e-9 * typical_stake(table) or work < longest else int(state["idle"]) + 1
        state = {"pool": np.array(pool), "loss": np.array(least), "idle": np.array(idle)}
        state["work"] = np.array(min(3 * work, longest))
        score = self.study.ceiling - least
        finished = score >= ceiling - 1e-9 * typical_stake(table) or (idle >= PATIENCE and not self.run.timed)
        return Round(state, spent, len(chains), max(0.0, score), finished)

    def simplify(self, finding: Finding[Network], share: float) -> Network:
        """Rules come out short. Only staying near a draft, or off the pool, is worth a search."""
        wanted = self.study.reference or any(rules.pool for rules in self.study.space.values())
        if not self._large or (wanted and len(self.study.space) <= MOST_NODES):
            return super().simplify(finding, share)
        model: Network = finding.models[0]
        return model

    def _along(self, finding: Finding[Network]) -> tuple[list[Network], dict[int, float]]:
        """In a large study: the best models when a change has a price, and then for the numbers that this skips."""
        if not self._large:
            return super()._along(finding)
        draft, table, most = self.study.reference, self._table, self.request.max_changes
        assert draft is not None

        def place(model: Network) -> tuple[int, float]:
            return len(model.changed_from(draft)), self.score(model).score

        models: list[Network] = []
        ceilings: dict[int, float] = {}
        first, last = place(self.study.first_model), place(finding.models[0])
        with self.run.stage("weighing changes", *PROVING) as stage:
            if affordable_part(table, engine := Engine(stage)) is not table:
                return models, ceilings
            solver, gaps = StateSolver(table, engine), [(first, last)] * (most is None)
            while gaps and not engine.exhausted:
                low, high = gaps.pop(0)
                if high[0] - low[0] > 1 and high[1] > low[1]:
                    model = solver.at_price((high[1] - low[1]) / (high[0] - low[0]))
                    if model and low[0] < (middle := place(model))[0] < high[0]:
                        models, gaps = [*models, model], [*gaps, (low, middle), (middle, high)]
            for count in sorted(range(first[0], last[0]), key=lambda count: count != most):
                if not engine.exhausted:
                    ceilings[count], model, _ = solver.within(count - first[0])
                    models += filter(None, [model])
        return models, ceilings

    def others(self, best: Network, first: Score, finding: Finding[Network]) -> Iterator[Network]:
        """In a large study: other short rules for the same states."""
        if not self._large:
            yield from super().others(best, first, finding)
            return
        table = self._table
        cells, rng = table.cells_of([nearest(best, state) for state in table.states]), self.run.stage("rules", 0).rng()
        for _ in range(2 * self.request.models):
            yield table.build(cells, rng).model

    def more(self, finding: Finding[Network]) -> Finding[Network]:
        finding = super().more(finding)
        alike = Claim("note", "These models differ in their rules, but were all built for the same completed states")
        return finding.telling(alike) if self._large else finding
