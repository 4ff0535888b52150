"""`explain`: why no model fits, or what all fits share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.queries.conflicts import Diagnosis, diagnose
from pyinfer.asp.queries.fitting import Fit, find_fit, suits_pairs
from pyinfer.asp.queries.missing_edges import MissingEdges, fewest_edges
from pyinfer.asp.queries.shared import always_required, what_fits_share
from pyinfer.inference.exact import (
    HARD_ROWS_FAIL,
    PAIRS,
    budgets_of,
    engine_stage,
    horizon_details,
    least_error,
    verdict_claims,
    within,
)
from pyinfer.model.findings import Claim, Explanation
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import BooleanStudy, Study
from pyinfer.runtime.errors import listing
from pyinfer.runtime.run import Run

Told = tuple[list[Claim], dict[str, Any]]  # and the same as JSON values


def explain_study(study: BooleanStudy, run: Run) -> Explanation:
    work = 2 * PAIRS if suits_pairs(study) else budgets_of(study).explaining
    with engine_stage(study, run.stage("explaining", work)) as engine:
        if study.hard and (refusal := _hard_rows(study, engine)):
            return refusal
        with engine.share(0.8) as part:
            least = [least_error(study)] if study.rounded and find_fit(study.rounded, part).model else []
            fit = find_fit(study, part, relax_first=0.65)
        found = Explanation(fit.answer, study.max_score, study.max_score)
        if fit.model is not None:
            claims, details = _what_fits_share(study, fit.model, fit, engine)
        elif fit.answer == "undecided":
            advice = "Neither a fit nor a contradiction was found; a higher --effort or --time may settle it"
            claims, details = [Claim("note", advice)], {}
        else:
            diagnosis = diagnose(study, fit, engine)
            found = replace(
                found, ceiling=diagnosis.ceiling, conflicts=tuple(diagnosis.conflicts), drop=tuple(diagnosis.drop)
            )
            claims, details = _cures(study, diagnosis, engine)
    return replace(
        found,
        claims=(*verdict_claims(study, fit), *least, *claims, *study.caveats),
        details=horizon_details(study, fit) | details,
    )


def _hard_rows(study: BooleanStudy, engine: Engine) -> Explanation | None:
    """If they contradict each other, the other rows do not matter."""
    hard = study.only(study.hard)
    with engine.share(0.5) as part:
        if (fit := find_fit(hard, part)).answer != "unsatisfiable":
            return None
    found = diagnose(hard, fit, engine)
    claims, details = _cures(hard, found, engine)
    claims = [HARD_ROWS_FAIL, Claim("note", "What follows is about the hard rows alone"), *claims]
    conflicts, details = tuple(found.conflicts), details | {"hard_rows": fit.answer}
    return Explanation(
        fit.answer, study.max_score, study.max_score, conflicts, tuple(found.drop), tuple(claims), details
    )


def _cures(study: BooleanStudy, found: Diagnosis, engine: Engine) -> Told:
    """By dropping rows, or by adding edges."""
    study = study if study.rows.keys() >= set(found.drop) and not study.noisy else study.split()
    firm, rest = study.without(study.noisy), study.without(found.drop)
    loosened = {block.lapsed for block in rest.evidence} - {""}
    others = "a model fits all other rows" + " but those numbers" * bool(study.noisy and found.conflicts)
    if not found.conflicts:
        claims = [Claim("proved", others) if found.cured else Claim("undecided", f"whether {others}")]
    elif found.cured and loosened:
        claims = [
            Claim("note", f"Without these rows a model has the other states, though perhaps not as {min(loosened)}")
        ]
    elif found.cured:
        claims = [Claim("proved", f"{others}, and no rows of less weight would do")]
    else:
        claims = [Claim("note", "Dropping these rows ends the conflicts found; the rest may hold more")] * bool(
            found.drop
        )
    details: dict[str, Any] = {"drop_proved": found.cured and not loosened}
    dropped = study.only(found.drop).evidence
    if values := [origin for block in dropped for row in block.rows if (origin := block.origin(row))]:
        details["drop_values"] = [dict(zip(("state", "node", "value"), origin)) for origin in values]
    if found.conflicts and isinstance(space := study.space, ModelSpace) and not (space.tissue or suits_pairs(study)):
        # Edges are cheap to find for steady states; for other rows the search seldom ends, so it gets little.
        with engine.share(
            0.02 if firm.horizons else 0.15 if firm.completed or any(b.observed for b in firm.evidence) else 1.0
        ) as part:
            missing = fewest_edges(Study(space, firm.evidence, study.draft, study.resting), part)
        if missing:
            cures = [[edge._asdict() for edge in cure] for cure in missing.cures]
            details["missing_edges"] = {"cures": cures, "minimal": missing.minimal, "complete": missing.complete}
            claims += _edge_claims(missing)
    return claims, details


def _edge_claims(found: MissingEdges) -> Iterator[Claim]:
    yield from (Claim("note", reason) for reason in found.reasons)
    if not found.cures:
        yield Claim("proved", "adding edges to the graph would not allow a model")
        return
    first, *others = (", ".join(map(str, cure)) for cure in found.cures)
    edges = "1 edge" if len(found.cures[0]) == 1 else f"{len(found.cures[0])} edges"
    proof = "proved minimal" if found.minimal else "not proved minimal"
    yield Claim("note", f"Adding {edges} to the graph would allow a model ({proof}): {first}")
    yield from (Claim("step", f"or: {other}") for other in others)
    yield (
        Claim("proved", f"no other choice of {edges} would")
        if found.complete
        else Claim("note", "Other choices may exist")
    )


def _what_fits_share(study: BooleanStudy, model: Network, fit: Fit, engine: Engine) -> Told:
    always = always_required(study, model, engine) if study.horizons else []
    shared = what_fits_share(study, model, engine, fit.horizon)
    on_graph = isinstance(study.space, ModelSpace)
    details: dict[str, Any] = {"proved": shared is not None}
    if study.horizons:
        details |= {"forced": None, "forced_horizon": None, "always_forced": list(map(str, always))}
    if shared is None:
        claims = [
            Claim("undecided", "what all fitting models share; a higher --effort may tell, unless rules are very wide")
        ]
    else:
        model_that = "fitting model" if shared.horizon is None else f"model that fits {within(shared.horizon)}"
        rules = {node: str(model[node].simplified()) for node in shared.forced}
        noun = "edges" if on_graph else "interactions"
        texts = [f"every {model_that} has the {noun} {listing(shared.required, 100) or '(none)'}"]
        if on_graph:
            texts.append(f"no {model_that} has the edges {listing(shared.impossible, 100) or '(none)'}")
            texts += (f"every {model_that} has the rule {node} = {rule}" for node, rule in rules.items())
            edges = {"required_edges": shared.required, "impossible_edges": shared.impossible}
            details |= {name: [edge._asdict() for edge in listed] for name, listed in edges.items()}
            details["forced_rules"] = rules
        if horizons := study.horizons:
            steps = horizons.enough if shared.horizon is None else shared.horizon
            details |= {"forced": list(map(str, shared.required)), "forced_horizon": steps}
        claims = [Claim("proved", text, shared.horizon) for text in texts]
    if always and (shared is None or shared.horizon is not None):
        claims.append(Claim("proved", f"every model that fits {within(None)} has {listing(always, 60)}"))
    return claims, details
