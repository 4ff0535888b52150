"""Among the fitting models, the simplest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.encoding import UNROLLED, Encoding, wide_encodings
from pyinfer.asp.queries.fitting import is_fit
from pyinfer.asp.refinement import Refiner
from pyinfer.model.network import Network
from pyinfer.model.study import MEASURES, BooleanStudy
from pyinfer.runtime.driver import encoding as program_text
from pyinfer.runtime.driver import fact
from pyinfer.runtime.stopping import Stopped


class Simplest(NamedTuple):
    model: Network
    proved: Sequence[str] = ()  # the measures that are minimal, each given those before it
    horizon: int | None = None  # only among the models that settle within this many steps


def burden(model: Network, study: BooleanStudy, measures: Sequence[str]) -> list[int]:
    values = dict(zip(MEASURES, study.space.tie_break(model, study.reference)))
    return [values[measure] for measure in measures]


def restore_draft(study: BooleanStudy, model: Network, engine: Engine) -> Network:
    """Undo each changed rule that the fit does not need. This also reaches draft rules too wide for the solver."""
    for node in model.changed_from(study.first_model) if study.reference else ():
        if engine.exhausted:
            break
        undone = Network({**model, node: study.first_model[node]})
        engine.stage.spent += 300 + 20 * len(model)
        if burden(undone, study, MEASURES) < burden(model, study, MEASURES) and is_fit(undone, study, engine):
            model = undone
    return model


def minimum(
    study: BooleanStudy, model: Network, engine: Engine, measures: Sequence[str], least: int | None
) -> Simplest:
    """It falls as the horizon grows from `least`, so go on until it is proved for all, or the work ends."""
    found = [Simplest(model)]
    with suppress(Stopped):
        found += _minima(study, model, engine, measures, least)
    return found[-1]


def _minima(
    study: BooleanStudy, model: Network, engine: Engine, measures: Sequence[str], least: int | None
) -> Iterator[Simplest]:
    """Each is at least as good as those before it."""
    best, simulated = Simplest(model), None
    for encoding in wide_encodings(study, engine, least):
        if not (encoding.guess.distinct or study.horizons):
            break
        found = _lightest(encoding, best.model, engine, measures) or descend(
            Refiner(Encoding(study, encoding.scope), engine, compare=True), best.model, measures
        )
        found = found._replace(proved=found.proved if encoding.guess.complete else (), horizon=encoding.cut_off)
        best = found if len(found.proved) >= len(best.proved) else best._replace(model=found.model)
        yield best
        if found.horizon is None or not encoding.guess.complete:
            break
        if simulated != (simulated := burden(best.model, study, measures)):
            always = descend(Refiner(Encoding(study, Scope(UNROLLED)), engine, compare=True), best.model, measures)
            unwanted = always.model is not best.model and study.horizons and study.horizons.given
            if len(always.proved) == len(measures) and not unwanted:
                yield always
                break
        if len(found.proved) < len(measures):
            break


def _lightest(encoding: Encoding, model: Network, engine: Engine, measures: Sequence[str]) -> Simplest | None:
    """Cores prove a minimum of unrolled runs soonest, but give no model until then, and cannot be refined."""
    if encoding.scope.horizon is None or not encoding.exact:
        return None
    facts = [program_text("queries/lightest"), *(fact("priority", m, -place) for place, m in enumerate(measures))]
    refiner = Refiner(encoding, engine, facts, compare=True, arguments=["--opt-strategy=usc,k,0"])
    assumed = refiner.assumptions()
    with engine.share(0.6) as part:
        reply = part.solve(refiner.program, assumed, refiner.facts.size, most=0)
    found = [model, *map(encoding.guess.decode, reply.models[-1:])]
    return (
        Simplest(min(found, key=lambda m: burden(m, encoding.study, measures)), measures) if reply.exhausted else None
    )


def descend(refiner: Refiner, model: Network, measures: Sequence[str]) -> Simplest:
    """Ask for a fitting model that is better by one, until there is none; then go on to the next measure."""
    study = refiner.study
    held: list[int] = []
    for place, measure in enumerate(measures):
        while value := burden(model, study, measures)[place]:
            attempt = refiner.solve(assume=[*held, refiner.bound(measure, value - 1)])
            if attempt.answer == "unsatisfiable":
                break
            # The count of a given rule that is too wide to list is beyond the encoding.
            if not attempt.models or burden(attempt.models[0], study, measures)[place] >= value:
                return Simplest(model, measures[:place])
            model = attempt.models[0]
        held.append(refiner.bound(measure, value))
    return Simplest(model, measures)
