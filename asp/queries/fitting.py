"""Finding one fitting model, or proving that there is none."""

from collections.abc import Iterator
from typing import NamedTuple

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.rules import MAX_TABLE, Width, form, is_complete
from pyinfer.asp.refinement import Refiner
from pyinfer.asp.relaxation import Relaxation
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import Study
from pyinfer.runtime.driver import Answer
from pyinfer.scoring.boolean import score_network

NARROW = (Width(64, 3), Width(64, 6))
WIDEST = Width(MAX_TABLE, 12)
MAX_RELAXATION = 800_000  # ground rules, about 300 MB


class Fit(NamedTuple):
    answer: Answer  # for the whole model space
    model: Network | None
    refiner: Refiner  # the last one tried
    relaxation: Relaxation | None = None  # if that gave the answer


def widths(space: ModelSpace) -> Iterator[Width]:
    """Real rules have few terms, and are found sooner among such; but only a complete width proves anything."""
    for width in (*NARROW, WIDEST):
        yield width
        if is_complete(space, width):
            return


def proving_width(space: ModelSpace) -> Width:
    """It rules out no model, at the price of leaving the widest rules open."""
    return WIDEST if is_complete(space, WIDEST) else Width(MAX_TABLE)


def is_exact(space: ModelSpace, width: Width) -> bool:
    """Whether answer sets and models correspond one to one."""
    return all(form(rules, width) in ("table", "listed") for rules in space.values())


def relax(study: Study, refiner: Refiner, engine: Engine, share: float) -> Relaxation:
    """As large a relaxation as this share of the budget can ground.

    Conditions that the refinement needed come first, then those that the first model fails, simplest first.
    """
    failed = sorted((failure.condition for failure in refiner.checker.failures(study.first_model, None)), key=len)
    conditions = list(dict.fromkeys([*reversed(refiner.trials), *failed, *refiner.facts.experiments]))
    return Relaxation(study, engine, conditions, min(MAX_RELAXATION, share * engine.groundable))


def find_fit(study: Study, engine: Engine, relax_first: float = 0.0) -> Fit:
    """Where a contradiction is likely, `relax_first` is the share of the budget for a quick proof of it."""
    first = study.first_model
    fits = score_network(first, study, engine.attractors).fits and obeys(first, study.space, engine.constraints)
    for number, width in enumerate(widths(study.space)):
        refiner = Refiner(study, width, engine, compare=True)
        if fits:
            return Fit("satisfiable", first, refiner)
        if number == 0 and relax_first and (proof := _relaxed_proof(study, refiner, engine, relax_first)):
            return proof
        refiner.refute(first, None)
        attempt = refiner.solve()
        if attempt.answer != "unsatisfiable" or is_complete(study.space, width):
            return Fit(attempt.answer, attempt.models[0] if attempt.models else None, refiner)
        if number == 0 and not engine.exhausted and (proof := _relaxed_proof(study, refiner, engine, 0.5)):
            return proof
    return Fit("undecided", None, refiner)


def _relaxed_proof(study: Study, refiner: Refiner, engine: Engine, share: float) -> Fit | None:
    relaxation = relax(study, refiner, engine, share)
    return None if relaxation.core() is None else Fit("unsatisfiable", None, refiner, relaxation)
