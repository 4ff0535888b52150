"""Questions about all fits of a study of trajectories: listing them, what they share, and why there are none."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import clingo
import numpy as np

from pyinfer.asp.trajectories import SMALL_FIRST, Engine, Solver
from pyinfer.asp.trajectory_families import Row, packed_rows, set_bits

# Seeds are subset-minimal fits, which differ far more than a solver's consecutive answers.
FEWEST_SEEDS, SEEDS, MOST_SEEDS = 200, 1000, 10_000
WALKERS, WALKER_BITS = 10_000, 20_000_000


class Listing(NamedTuple):
    rows: list[Row]  # empty if only counted
    total: int
    horizon: int | None  # the largest that was searched
    exhausted: int | None  # the largest for which the list is complete
    always: bool = False  # it is complete for every horizon


class Forced(NamedTuple):
    """The numbers of the atoms that all fits within a horizon have."""

    atoms: list[int]
    horizon: int


def list_fits(
    engine: Engine, limit: float, count: bool = False, diverse: bool = False, first: Iterable[Row] = ()
) -> Listing:
    """Up to `limit` fits, beginning with `first`. Unlike ones come first; `diverse` works harder at that."""
    family, found = engine.family, dict.fromkeys(map(engine.family.canonical, first))
    counted, searched, exhausted = 0, None, None
    if engine.impossible():
        return Listing([], 0, None, None, True)

    def keep(model: clingo.Model) -> bool:
        found[family.canonical(solver.row(model))] = None
        engine.stage.spent += family.check_work
        return len(found) <= limit

    def tick(model: clingo.Model) -> bool:
        nonlocal counted
        counted = max(counted, number := model.number)
        return number <= limit

    for horizon in engine.usual_horizons():
        if not engine.affords(horizon):
            break
        searched = horizon
        if not count and family.atoms:
            _spread(engine, horizon, found, int(limit), diverse)
        if len(found) > limit or not engine.affords(horizon):
            break
        solver = Solver(engine, horizon, ())
        finished = solver.solve(tick if count and family.distinct else keep)
        if not finished or not family.complete or max(counted, len(found)) > limit:
            break
        if (exhausted := horizon) == engine.enough:
            break
        if horizon == engine.usual_horizons()[0] and (fits := engine.all_fits()) is not None:
            if engine.study.horizon is None:
                found |= dict.fromkeys(fits)
            exhausted = engine.enough if limit >= len(fits) == max(counted, len(found)) else horizon
            break
    total = int(min(max(counted, len(found)), limit))
    rows, always = [] if count else list(found)[:total], exhausted == engine.enough
    return Listing(rows, total, searched, searched if always else exhausted, always)


def _spread(engine: Engine, horizon: int, found: dict[Row, None], limit: int, diverse: bool) -> None:
    """Add subset-minimal fits that lie far apart. Then walk on from all of them, since simulating beats solving."""
    family, stage = engine.family, engine.stage
    wanted = max(min(2 * limit, MOST_SEEDS) if diverse else min(limit, SEEDS), FEWEST_SEEDS)
    seeds = Solver(engine, horizon, [*SMALL_FIRST, "--enum-mode=domRec"]).rows(wanted, 0.5)[0]
    walkers = _farthest_first(list(dict.fromkeys([*found, *map(family.canonical, seeds)])), limit, len(family.atoms))
    found |= dict.fromkeys(walkers)
    walkers *= math.ceil(min(limit, WALKERS, WALKER_BITS / len(family.atoms)) / max(len(walkers), 1))
    rng = stage.rng()
    while walkers and len(found) <= limit and stage.fraction < 1 and not stage.stop:
        known, walkers = len(found), family.wander(walkers, horizon, rng, stage.stop)
        found |= dict.fromkeys(walkers)
        stage.spent += (2 + family.check_work) * len(walkers)
        if len(found) - known <= len(walkers) // 50:
            break


def _farthest_first(rows: list[Row], most: int, bits: int) -> list[Row]:
    """From the first row on, each next one has the largest sum of Jaccard distances to those taken."""
    if len(rows) <= most:
        return rows
    packed, total, taken = packed_rows(rows, bits), np.zeros(len(rows)), [0]
    while len(taken) < most:
        last = packed[taken[-1]]
        total += np.bitwise_count(packed ^ last).sum(axis=1) / np.bitwise_count(packed | last).sum(axis=1).clip(1)
        total[taken[-1]] = -math.inf
        taken.append(int(total.argmax()))
    return [rows[i] for i in taken]


def forced_atoms(engine: Engine, horizon: int) -> Forced | None:
    """Cautious reasoning. None if it did not finish, or the horizon has no fit."""
    if not engine.affords(horizon):
        return None
    rows, exhausted = Solver(engine, horizon, [*SMALL_FIRST, "--enum-mode=cautious"]).rows(math.inf, 0.7)
    return Forced(set_bits(rows[-1]), horizon) if rows and exhausted else None


def find_conflicts(engine: Engine, horizon: int) -> list[tuple[list[int], bool]]:
    """Disjoint sets of conditions that no model meets within the horizon, each with whether it is proved minimal."""
    if not engine.family.complete or not engine.affords(horizon):
        return []
    solver, left, conflicts = Solver(engine, horizon, SMALL_FIRST), list(range(len(engine.study.trials))), []

    def refuted(conditions: list[int]) -> bool | None:
        if engine.stage.stop or engine.stage.fraction >= 1:
            return None
        solver.ask(set(conditions))
        rows, exhausted = solver.rows(1, 0.3)
        return False if rows else exhausted or None

    while left and refuted(left):
        core, minimal = left, True
        for condition in left:
            verdict = refuted(others := [k for k in core if k != condition])
            core, minimal = others if verdict else core, minimal and verdict is not None
        conflicts.append((core, minimal))
        left = [k for k in left if k not in core]
    return conflicts
