"""What can be proved of all fitting models, given some of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from pyinfer.analysis.committee import Committee
from pyinfer.analysis.dynamics import Floats
from pyinfer.families.family import Trait
from pyinfer.families.rules import rule_traits
from pyinfer.inference.workflow import is_encodable
from pyinfer.model.findings import Claim
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import AnyStudy, BooleanStudy
from pyinfer.runtime.errors import listing
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import Stopped, if_stopped, obeying
from pyinfer.scoring.study import fits_flat, score_model

PROVING_WORK = 1e7  # about microseconds; runs get what `explain` gives them
MOST_WITNESSES = 100


class Proofs(NamedTuple):
    verdicts: Mapping[str, str]  # by the name of a trait: "forced", "not forced" or "impossible"
    claims: Sequence[Claim]


def prove_traits(
    found: Committee, traits: list[Trait], matrix: Any, frequency: Floats, complete: bool, run: Run
) -> Proofs:
    if complete:
        exact = {
            t.name: {0.0: "impossible", 1.0: "forced"}.get(f, "not forced") for t, f in zip(traits, frequency.tolist())
        }
        claim = Claim("proved", "these are all the models that fit, so the frequencies are exact.")
        return Proofs(exact, [claim, *found.study.caveats])
    study, models = found.study, found.models
    claims = [Claim("sampled", "frequencies describe these models, and depend on how they were drawn.")]
    if not study.evidence:
        return Proofs({}, claims)
    with obeying(run.stop), suppress(Stopped):
        return _prove(study, models, traits, matrix, frequency, claims, run)
    return Proofs({}, claims)


def _prove(
    study: AnyStudy,
    models: Sequence[Any],
    traits: list[Trait],
    matrix: Any,
    frequency: Floats,
    claims: list[Claim],
    run: Run,
) -> Proofs:
    if not (first := score_model(models[0], study)).fits or first.violations:
        why = (
            f"lies outside the study's space ({listing(first.violations, 3)})"
            if first.fits
            else "does not fit all the evidence"
        )
        return Proofs({}, [*claims, Claim("note", f"The first model {why}, so nothing is proved of them.")])
    solved = (
        _solve(study, study.space.shared(models[0]) or models[0], traits, run)
        if is_encodable(study)
        else Proofs({}, ())
    )
    verdicts = dict(solved.verdicts)
    # One fitting model that lacks a feature proves that it is not forced, whatever a solver's horizon.
    open_ = np.array([f < 1 and verdicts.get(t.name, "forced") == "forced" for t, f in zip(traits, frequency)])
    for model in np.unique(np.linspace(0, len(models) - 1, MOST_WITNESSES).astype(int)).tolist():
        lacking = open_ & (matrix[[model]].toarray()[0] == 0)
        if lacking.any() and (model == 0 or (not run.stop and _is_fit(models[model], study))):
            verdicts |= {traits[i].name: "not forced" for i in np.flatnonzero(lacking)}
            open_ &= ~lacking
    for i in np.flatnonzero(open_):
        verdicts.pop(traits[i].name, None)
    return Proofs(verdicts, [*claims, *solved.claims, *study.caveats])


@if_stopped(False)
def _is_fit(model: Any, study: AnyStudy) -> bool:
    return not study.space.violations(model) and bool(fits_flat(model, study))


def _solve(study: BooleanStudy, model: Network, traits: Sequence[Trait], run: Run) -> Proofs:
    from pyinfer.asp.core.guess import Scope
    from pyinfer.asp.encoding import Encoding, widest
    from pyinfer.asp.queries.shared import always_required, what_fits_share
    from pyinfer.inference.exact import budgets_of, engine_stage, within

    kinds = {trait.kind for trait in traits}
    if "interaction" not in kinds and (not isinstance(study.space, ModelSpace) or study.space.tissue):
        return Proofs({}, ())  # the solver speaks of species, and these traits of cells
    with engine_stage(study, run.stage("proving", max(PROVING_WORK, budgets_of(study).explaining), 0.7)) as engine:
        always = dict.fromkeys(map(str, always_required(study, model, engine) if study.horizons else ()), "forced")
        # Each step of the proof needs a fit of the solver's own, for which it comes to open most conditions.
        within_reach = study.horizons or Encoding(study, Scope(widest(study))).whole_size < engine.groundable / 2
        if not (shared := what_fits_share(study, model, engine) if within_reach else None):
            return Proofs(
                always,
                [Claim("undecided", "what all fitting models share. More --effort may tell, if no rule is wide.")],
            )
    # The solver is not asked about the edges that the space settles, nor about the interactions that the model lacks.
    verdicts = {t.name: "impossible" if t.kind == "edge" else "not forced" for t in traits if t.kind != "term"}
    verdicts |= dict.fromkeys(map(str, model.edges()), "forced")
    for verdict, elements in (
        ("not forced", shared.optional),
        ("forced", shared.required),
        ("impossible", shared.impossible),
    ):
        verdicts |= dict.fromkeys(map(str, elements), verdict)
    verdicts |= {trait.name: "forced" for node in shared.forced for trait in rule_traits(node, model[node])}
    bounded = [name for name in map(str, [*shared.required, *shared.impossible, *shared.forced]) if name not in always]
    if shared.horizon is None or not bounded:
        return Proofs(verdicts | always, ())
    claim = f"only of the models that fit {within(shared.horizon)}: what is said of {', '.join(bounded)}."
    return Proofs(verdicts | always, [Claim("proved", claim, shared.horizon)])
