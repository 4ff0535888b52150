"""Finding one fitting model, or proving that there is none."""

from typing import NamedTuple

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.encoding import UNROLLED, WIDEST, Encoding, guess_of, scopes
from pyinfer.asp.evidence.outcome_stakes import has_unreachable_number
from pyinfer.asp.refinement import Refiner
from pyinfer.asp.relaxation import Relaxation
from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import Answer
from pyinfer.runtime.stopping import if_stopped
from pyinfer.scoring.state_table import is_tabular
from pyinfer.scoring.study import fits_candidate

MAX_RELAXATION = 800_000  # ground rules, about 300 MB
MOST_ENCODED = 150_000  # ground rules


class Fit(NamedTuple):
    answer: Answer  # for the whole model space, and every horizon
    model: Network | None = None
    refiner: Refiner | None = None  # the last one tried
    relaxation: Relaxation | None = None  # if that gave the answer
    horizon: int | None = None  # within which the model was found
    ruled_out: int | None = None  # the largest horizon that is proved to have no fit


@if_stopped(False)
def is_fit(model: Network, study: BooleanStudy, engine: Engine) -> bool:
    return bool(fits_candidate(model, study)) and obeys(model, study.space, engine.constraints)


def relax(encoding: Encoding, engine: Engine, share: float) -> Relaxation:
    """As large a relaxation as this share of the budget can ground, led by what the encoding has met so far."""
    rows = [row for encoder in encoding.encoders for row in encoder.suspects()]
    return Relaxation(encoding.study, engine, rows, min(MAX_RELAXATION, share * engine.groundable))


def suits_pairs(study: BooleanStudy) -> bool:
    """Whether it has steady states alone, and its rules are too large to be worth encoding."""
    if not is_tabular(study) or not (block := study.block(SteadyStates)):
        return False
    guess = guess_of(study, WIDEST)
    size = guess.size(guess.regulators) * len(block.states)
    # Pairs grow with the square of the states.
    return not guess.distinct or size > max(MOST_ENCODED, len(block.states) ** 2 * len(guess.regulators))


@if_stopped(Fit("undecided"))
def find_fit(study: BooleanStudy, engine: Engine, relax_first: float = 0.0) -> Fit:
    """Where a contradiction is likely, `relax_first` is the share of the budget for a quick proof of it."""
    if study.rounded or has_unreachable_number(study):
        return Fit("unsatisfiable")
    if not engine.constraints and suits_pairs(study):
        from pyinfer.asp.states.solving import fit_of

        return Fit(*fit_of(study, engine))
    # Where checking takes a solver too, a mere guess is not worth it.
    if (study.draft or not study.completed) and is_fit(study.first_model, study, engine):
        return Fit("satisfiable", study.first_model)
    return _unroll(study, engine) if study.horizons else _widen(study, engine, relax_first)


def _widen(study: BooleanStudy, engine: Engine, relax_first: float) -> Fit:
    for number, scope in enumerate(scopes(study)):
        if (encoding := Encoding(study, scope)).eager_size and not encoding.is_affordable(engine):
            return (None if number else _relaxed_proof(encoding, engine, 0.5)) or Fit("undecided")
        relax_first *= not all(encoder.eager for encoder in encoding.encoders)  # it would be the same program
        refiner = Refiner(encoding, engine, compare=True)
        if number == 0 and relax_first and (proof := _relaxed_proof(encoding, engine, relax_first)):
            return proof._replace(refiner=refiner)
        refiner.refute(study.first_model, None)
        attempt = refiner.solve()
        if attempt.answer != "unsatisfiable" or encoding.complete:
            return Fit(attempt.answer, attempt.models[0] if attempt.models else None, refiner)
        if number == 0 and not engine.exhausted and (proof := _relaxed_proof(encoding, engine, 0.5)):
            return proof._replace(refiner=refiner)
    return Fit("undecided")


def _unroll(study: BooleanStudy, engine: Engine) -> Fit:
    """Try ever longer runs, and in the end all the models that merely have the attractors."""
    loose, ruled_out = Encoding(study, Scope(UNROLLED)), None
    if not loose.is_affordable(engine):
        return Fit("undecided")
    with engine.share(1 / 3) as part:
        if proof := _relaxed_proof(loose, part, 0.1):
            return proof
    for scope in (ladder := list(scopes(study))):
        if not (encoding := Encoding(study, scope)).is_affordable(engine):
            break
        refiner = Refiner(encoding, engine)
        refiner.assumptions()
        with engine.share(0.9 if scope == ladder[-1] else 0.4) as refiner.engine:
            answer, models, _ = refiner.solve()
        ruled_out = scope.horizon if answer == "unsatisfiable" and encoding.guess.complete else ruled_out
        if models or (answer == "unsatisfiable" and encoding.complete):
            return Fit(answer, models[0] if models else None, horizon=scope.horizon, ruled_out=ruled_out)
    if loose.complete and loose.is_affordable(engine):
        answer, models, _ = Refiner(loose, engine).solve()
        if answer == "unsatisfiable" or (models and study.horizons and not study.horizons.given):
            return Fit(answer, models[0] if models else None, ruled_out=ruled_out)
    return Fit("undecided", ruled_out=ruled_out)


def _relaxed_proof(encoding: Encoding, engine: Engine, share: float) -> Fit | None:
    relaxation = relax(encoding, engine, share)
    return None if relaxation.core() is None else Fit("unsatisfiable", relaxation=relaxation)
