"""Listing fits where they are very many, so that unlike ones come first."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import SMALL_FIRST, Bits, Guess
from pyinfer.asp.encoding import Encoding, scopes
from pyinfer.asp.refinement import COUNTING_WORK, Refiner
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.stopping import Stopped

# Seeds are subset-minimal fits, which differ far more than a solver's consecutive answers.
FEWEST_SEEDS, SEEDS, MOST_SEEDS = 200, 1000, 10_000
AT_RANDOM = ("--sign-def=rnd", "--save-progress=0", "--forget-on-step=varScores,signs")
MOST_REPEATS = 20  # in a row; a few terms can spell one rule in several orders
WALKERS, WALKER_BITS = 10_000, 20_000_000


def spread_fits(
    encoding: Encoding, engine: Engine, limit: int, diverse: bool, first: Iterable[Network]
) -> tuple[Sequence[Network], bool]:
    """Up to `limit` fits, each confirmed by simulation, and whether there are no others. `diverse` works harder."""
    study, guess, stage = encoding.study, encoding.guess, engine.stage

    def answers(arguments: Sequence[str], most: int, share: float) -> tuple[list[Bits], bool]:
        refiner = Refiner(Encoding(study, encoding.scope), engine, arguments=arguments)
        assumed = refiner.assumptions()
        with engine.share(share) as part:
            most = int(min(most, 2 + part.stage.affordable(per_second=1e6) / (COUNTING_WORK + guess.check_work(study))))
            reply = part.solve(refiner.program, assumed, refiner.facts.size, most, read=guess.bits)
        return reply.models, reply.exhausted

    wanted = max(min(2 * limit, MOST_SEEDS) if diverse else min(limit, SEEDS), FEWEST_SEEDS)
    seeds = answers([*SMALL_FIRST, "--enum-mode=domRec"], wanted, 0.5)[0]
    walkers = _farthest_first(list(dict.fromkeys([*guess.known(first), *seeds])), limit + 1, guess)
    found, rng, complete = dict.fromkeys(walkers), stage.rng(), False
    # Walk on from all of them, since simulating beats solving.
    walkers *= math.ceil(min(limit, WALKERS, WALKER_BITS / max(len(guess.numbers), 1)) / max(len(walkers), 1))
    while walkers and guess.numbers and len(found) <= limit and not engine.exhausted:
        known, walkers = len(found), guess.wander(walkers, study, encoding.scope.horizon or 0, rng, stage.stop)
        found |= dict.fromkeys(walkers)
        stage.spent += (2 + guess.check_work(study)) * len(walkers)
        if len(found) - known <= len(walkers) // 50:
            break
    if len(found) <= limit and encoding.is_affordable(engine):
        others, complete = answers((), limit + 1, 1.0)
        found |= dict.fromkeys(others)
    listed = list(found)[:limit]
    if False in guess.check(listed, study, stage.run.stop):
        raise RuntimeError("the solver and the simulator disagree on a model; please report this with the study")
    return guess.models(listed), complete and len(found) <= limit


def scattered_fits(study: BooleanStudy, engine: Engine, limit: int) -> list[Network]:
    """Up to `limit` fits, each from a search that makes its free choices at random. Short rules are tried first."""
    arguments = [*AT_RANDOM, f"--seed={engine.stage.rng().integers(1 << 31)}"]
    found: dict[tuple[Rule, ...], Network] = {}
    with suppress(Stopped):
        for encoding in (Encoding(study, scope) for scope in scopes(study)):
            if len(found) == limit or not encoding.is_affordable(engine):
                break
            refiner, repeats = Refiner(encoding, engine, arguments=arguments), 0
            while len(found) < limit and repeats < MOST_REPEATS and (models := refiner.solve().models):
                repeats = repeats + 1 if (rules := tuple(models[0].values())) in found else 0
                found[rules] = models[0]
                refiner.program.forbid([refiner.identity(refiner.latest)])
    return list(found.values())


def _farthest_first(models: list[Bits], most: int, guess: Guess) -> list[Bits]:
    """From the first on, each next one has the largest sum of Jaccard distances to those taken."""
    if len(models) <= most:
        return models
    packed, total, taken = guess.packed(models), np.zeros(len(models)), [0]
    while len(taken) < most:
        last = packed[taken[-1]]
        total += np.bitwise_count(packed ^ last).sum(axis=1) / np.bitwise_count(packed | last).sum(axis=1).clip(1)
        total[taken[-1]] = -math.inf
        taken.append(int(total.argmax()))
    return [models[i] for i in taken]
