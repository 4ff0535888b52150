"""The score of time series: for each, that of the model's run which agrees with it best."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

from pyinfer.dynamics.subspaces import GivenModel, costs_of
from pyinfer.evidence.series import Course, Series
from pyinfer.formats.text import notice_once
from pyinfer.model.evidence import Must, describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.model.options import Steps
from pyinfer.model.rule import Rule
from pyinfer.runtime.driver import quoted
from pyinfer.runtime.stopping import optional
from pyinfer.scoring.series_facts import add_course

# Sizes are ticks times nodes.
SMALL = 3000  # up to here the solver alone is sooner than loading the kernel
LARGEST, BUDGET = 40_000, 150_000  # of one program, which takes 5 kB for each; and of all that one score solves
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
    runs, scored = None, {}
    with optional():
        runs = _best_runs(tuple(network.items()), block)
    runs = runs or _decoded(network, block)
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
    soft = [row for row in rows if not isinstance(row.weight, Must)]
    if block.noisy and (weight := math.fsum(row.weight for row in soft)):
        metrics["mse"] = math.fsum(row.weight - row.score for row in soft) / weight
    return Score.of(rows, metrics)


def fits(network: Network, block: Series) -> bool | None:
    """Much sooner than `score` where the answer is no. None if the series are too long to tell."""
    if block.noisy:
        return False
    found = _decoded(network, block) if _size(network, block.courses.values()) > SMALL else {}
    missed = [c for name, c in block.courses.items() if name not in found or min(found[name].points(c)) < 1]
    if not missed or _size(network, missed) > BUDGET:
        return None if missed else True
    return bool(_solved(GivenModel(network, "evidence/series"), missed, block.steps, math.inf, strictly=True))


def _size(network: Network, courses: Iterable[Course]) -> int:
    return len(network) * sum(course.ticks[-1] + 1 for course in courses)


@lru_cache(maxsize=4)  # `infer` scores its best model at several stages
def _best_runs(rules: tuple[tuple[str, Rule], ...], block: Series) -> dict[str, FittedRun]:
    """The kernel's, where they cannot be bettered; then any that miss nothing; and else the solver's optimum."""
    network, steps, budget = Network(dict(rules)), block.steps, BUDGET
    runs = _decoded(network, block) if _size(network, block.courses.values()) > SMALL else {}
    left = {name: course for name, course in block.courses.items() if name not in runs or not runs[name].best}
    solver, ideal = GivenModel(network, "evidence/series"), block.rounded().courses
    if 0 < _size(network, left.values()) <= LARGEST and (
        perfect := _solved(solver, [ideal[name] for name in left], steps, CONFLICTS, strictly=True)
    ):
        return runs | dict(zip(left, perfect))
    for name, course in left.items():
        if (size := _size(network, [course])) <= min(LARGEST, budget):
            budget, conflicts = budget - size, max(LEAST_CONFLICTS, CONFLICTS / len(left))
            found = _solved(solver, [course], steps, conflicts, strictly=False)
            if not (found and found[0].best):
                runs = runs if name in runs else _decoded(network, block) | runs
                found = [*_solved(solver, [ideal[name]], steps, conflicts, strictly=True), runs[name], *found]
            runs[name] = max(found, key=partial(FittedRun.merit, course=course))
    return runs


def _decoded(network: Network, block: Series) -> dict[str, FittedRun]:
    return dict(_kernel_runs(tuple(network.items()), block))


@lru_cache(maxsize=4)  # they are what is left to report when the time ends the solver
def _kernel_runs(rules: tuple[tuple[str, Rule], ...], block: Series) -> dict[str, FittedRun]:
    from pyinfer.scoring.series_lanes import decode_runs  # slow to load

    network, runs = Network(dict(rules)), {}
    for (name, course), (states, restless) in zip(block.courses.items(), decode_runs(network, block)):
        nearest = all(course.nearest(number).items() <= state.items() for number, state in enumerate(states))
        runs[name] = FittedRun(states, restless, nearest and not restless)
    return runs


def _solved(
    solver: GivenModel, courses: Sequence[Course], steps: Steps, conflicts: float, strictly: bool
) -> list[FittedRun]:
    """The best runs found within so many conflicts, which `strictly` must meet every row; or none."""
    solver.restart()
    facts, numbers = solver.facts, [add_course(solver.facts, course, steps) for course in courses]
    for course, number in zip(courses, numbers):
        for point, flag in product(course.points, ["active"] if strictly else ["active", "lenient"]):
            facts.add(flag, quoted(point.id))
        stakes = [] if strictly else list(_stakes(course, number))
        for (predicate, _, arguments), cost in zip(stakes, costs_of([stake[1] for stake in stakes])):
            facts.add(predicate, "step", *arguments, cost)
        for tick in course.ticks:
            facts.add("asked", "step", f"({number},{tick})")
    atoms, best = solver.solve(conflicts)
    states: dict[str, Counter[str]] = defaultdict(Counter)
    restless = set()
    for atom in atoms or ():
        if (name := atom.name) == "restless":
            restless.add(atom.arguments[0].string)
        elif name == "on":
            state, node = atom.arguments
            states[str(state)][node.string] = 1
    return [
        FittedRun(
            [states[f"({number},{tick})"] for tick in course.ticks],
            frozenset(n for n, moment in enumerate(course.moments) if any(point.id in restless for point in moment)),
            best,
        )
        for course, number in zip(courses, numbers)
        if atoms is not None
    ]


def _stakes(course: Course, number: int) -> Iterator[tuple[str, float, tuple[object, ...]]]:
    """The costs of completion.lp: each one's predicate, points and arguments."""
    for tick, moment, pulls in zip(course.ticks, course.moments, course.pulls):
        state, ideal = f"({number},{tick})", Counter(node for node, pull in pulls.items() if pull > 0)
        yield from (("wanted", abs(pull), (state, quoted(node), ideal[node])) for node, pull in pulls.items() if pull)
        yield from (("forfeit", p.weight * p.agreement(ideal), (state, quoted(p.id))) for p in moment if p.fixed)
