"""The score of time series: for each, that of the model's run which agrees with it best."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pyinfer.dynamics.subspaces import GivenModel, costs_of
from pyinfer.evidence.series import Course, Series
from pyinfer.formats.text import notice_once
from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.model.options import Steps
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.series_facts import add_course

SMALL = 3000  # ticks times nodes, up to which the solver alone is sooner than loading the kernel
CONFLICTS, LEAST_CONFLICTS = 100_000, 2000  # for all series, and for each


class FittedRun(NamedTuple):
    states: Sequence[Mapping[str, int]]  # at each moment, for at least the nodes that were seen
    restless: frozenset[int]  # the moments that should be fixed points, and are not
    best: bool = False  # proved to be so

    def points(self, course: Course) -> list[float]:
        """The agreement of each row."""
        moments = enumerate(zip(course.moments, self.states))
        return [p.agreement(state) * (not p.fixed or n not in self.restless) for n, (ps, state) in moments for p in ps]

    def merit(self, course: Course) -> tuple[int, float]:
        return -len(self.restless), math.fsum(p.weight * a for p, a in zip(course.points, self.points(course)))


def score(network: Network, block: Series) -> Score:
    runs, scored = dict(_best_runs(network, block)), {}
    for name, course in block.courses.items():
        states = [state for moment, state in zip(course.moments, runs[name].states) for _ in moment]
        for point, state, agreement in zip(course.points, states, runs[name].points(course)):
            values = tuple((node, value, state[node]) for node, value in point.values)
            seen, fitted = (", ".join(f"{row[0]}={row[side]:.3g}" for row in values) for side in (1, 2))
            note = "no fixed point" if agreement < point.agreement(state) else ""
            labels = (point.id, describe(point.condition), "(time point)", seen, fitted)
            points = (point.weight, agreement, point.weight * agreement)
            scored[point.id] = RowScore(*labels, *points, (), note, block.kind, agreement == 1, values)
    rows, proved = [scored[row.id] for row in block.rows], all(run.best for run in runs.values())
    if not proved:
        notice_once("some series are scored by the best run found, which is not proved to be the best there is", 0)
    drawn = [
        {"name": name, "times": [point.time for point in course.points], "rows": [point.id for point in course.points]}
        for name, course in block.courses.items()
    ]
    metrics: dict[str, Any] = {"series": drawn, "best_runs_proved": proved}
    if block.noisy and block.max_score:
        metrics["mse"] = math.fsum(row.weight - row.score for row in rows) / block.max_score
    return Score.of(rows, metrics)


def fits(network: Network, block: Series) -> bool:
    """Much sooner than `score` where the answer is no."""
    if block.noisy:
        return False
    found, solver = _decoded(network, block) if _is_large(network, block) else {}, None
    for name, course in block.courses.items():
        if name not in found or min(found[name].points(course)) < 1:
            solver = solver or GivenModel(network, "evidence/series")
            if not _solved(solver, course, block.steps, None):
                return False
    return True


def _is_large(network: Network, block: Series) -> bool:
    return len(network) * sum(course.ticks[-1] + 1 for course in block.courses.values()) > SMALL


def _best_runs(network: Network, block: Series) -> Iterator[tuple[str, FittedRun]]:
    found, solver = _decoded(network, block) if _is_large(network, block) else {}, None
    for name, course in block.courses.items():
        if not ((run := found.get(name)) and run.best):
            solver = solver or GivenModel(network, "evidence/series")
            run = _solved(solver, course, block.steps, max(LEAST_CONFLICTS, CONFLICTS / len(block.courses)))
        # A run that meets every row must never be missed for want of effort.
        if solver and not (run and run.best) and not any(point.noisy for point in course.points):
            run = _solved(solver, course, block.steps, None) or run
        if not (run and run.best):
            found = found or _decoded(network, block)
            run = max(filter(None, (found[name], run)), key=lambda run: run.merit(course))
        yield name, run


def _decoded(network: Network, block: Series) -> dict[str, FittedRun]:
    from pyinfer.scoring.series_lanes import decode_runs  # numba is slow to load

    runs = {}
    for (name, course), (states, restless) in zip(block.courses.items(), decode_runs(network, block)):
        nearest = all(course.nearest(number).items() <= state.items() for number, state in enumerate(states))
        runs[name] = FittedRun(states, restless, nearest and not restless)
    return runs


def _solved(solver: GivenModel, course: Course, steps: Steps, conflicts: float | None) -> FittedRun | None:
    """The best run found within so many conflicts or, for None, one that meets every row."""
    solver.restart()
    facts, number = solver.facts, add_course(solver.facts, course, steps)
    for point in course.points:
        facts.add("active", quoted(point.id))
        if conflicts is not None:
            facts.add("lenient", quoted(point.id))
    pulls = [(tick, node, pull) for tick, own in zip(course.ticks, course.pulls) for node, pull in own.items() if pull]
    for (tick, node, pull), cost in zip(pulls, costs_of([abs(pull) for *_, pull in pulls])):
        facts.add("wanted", "step", f"({number},{tick})", quoted(node), int(pull > 0), cost)
    atoms, best = solver.solve(math.inf if conflicts is None else conflicts)
    if atoms is None:
        return None
    states: dict[int, Counter[str]] = {tick: Counter() for tick in course.ticks}
    restless = set()
    for atom in atoms:
        if atom.name == "restless":
            restless.add(atom.arguments[0].string)
        elif atom.name == "on" and (tick := (parts := atom.arguments)[0].arguments[1].number) in states:
            states[tick][parts[1].string] = 1
    moved = (n for n, moment in enumerate(course.moments) if any(point.id in restless for point in moment))
    return FittedRun(list(states.values()), frozenset(moved), best)
