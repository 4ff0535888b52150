"""Inferring a Boolean model from steady states by the conflicts strategy."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyinfer.dynamics import attractors
from pyinfer.formats.study.priorities import read_priorities
from pyinfer.heuristics.pathways.launch import RESOLVED, Launch
from pyinfer.heuristics.pathways.search import MAX_NODES, Launching, build_circuitry, play, search
from pyinfer.heuristics.pathways.trace import Trace, read_rules, read_trace
from pyinfer.heuristics.pathways.validation import NUMBER, new_validation
from pyinfer.kinds import Request
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Finding, Score
from pyinfer.model.study import Study
from pyinfer.runtime.errors import InputError, LimitError, listing
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import score_network

SPARE = 8  # further networks that are read, since launches are ranked by edges and ties go by literals
SHOWN = 12  # edges and conflicts; the details have all
ENDS = ("resolved", "conflict_recurred", "no_term", "needs_given_rule_changed", "endless", "breaks_mechanism")


class _Candidate(NamedTuple):
    launch: int | None  # its number; None for the draft
    model: Network
    score: Score
    added: list[Edge]  # those of the pool included


def infer(study: Study, request: Request, run: Run) -> Finding:
    settings = run.settings(Launching())
    _check(study, request)
    priorities = read_priorities(request.priorities, study.space.nodes) if request.priorities else {}
    circuitry, check = build_circuitry(study, priorities, settings), new_validation(study)
    harvest = search(circuitry, check, settings.launches, request.models + SPARE, run)

    def replay(number: int) -> Launch:
        return play(circuitry, check, [number])[1]

    candidates = [_assess(study, None, study.first_model)] if study.draft or not len(harvest.rows) else []
    for position, (number, score) in enumerate(zip(harvest.rows[:, NUMBER].tolist(), harvest.scores)):
        if (position and run.stop) or (position >= request.models and score < harvest.scores[request.models - 1]):
            break
        model = read_rules(study, circuitry, replay(number).tables)
        if model != study.first_model or not study.draft:
            candidates.append(_assess(study, number, model))
    kept = sorted(candidates, key=lambda candidate: _rank(study, candidate))[: request.models]
    traces = [
        Trace(x.model, (), ()) if x.launch is None else read_trace(study, circuitry, replay(x.launch)) for x in kept
    ]
    launches, resolved = int(harvest.ends.sum()), int(harvest.ends[RESOLVED])
    claims = [f"Sampled, not proved best: {launches:,} launches, of which {resolved:,} gave a network"]
    if len(kept) < request.models:
        claims.append(f"Distinct models kept: {len(kept)} of the {request.models} asked for")
    claims += _story(study, kept[0], traces[0])
    details = {
        "launches": launches,
        "launch_ends": dict(zip(ENDS, harvest.ends.tolist())),
        "traces": list(map(_fields, kept, traces)),
    }
    return Finding([x.model for x in kept], "skipped", "conflicts", claims=tuple(claims), details=details)


def _check(study: Study, request: Request) -> None:
    shaped = [node for node, rules in study.space.items() if not rules.fixed and (rules.groups or rules.choices)]
    for refused, what in (
        (study.evidence.experiments, "perturbation outcomes, only steady states"),
        (shaped, f"groups or partly given rules, as for {listing(shaped)}"),
        (request.constraints, "--constraints"),
        (request.minimise, "--minimise"),
    ):
        if refused:
            raise InputError(f"--method conflicts does not take {what}; use --method auto")
    if len(study.space) > MAX_NODES:
        raise LimitError(
            f"--method conflicts works on whole truth tables, so it takes at most {MAX_NODES} nodes, and this study "
            f"has {len(study.space)}; use --method auto"
        )


def _assess(study: Study, launch: int | None, model: Network) -> _Candidate:
    graph = {Edge(x[0], node, x[1]) for node, rules in study.space.items() for x in set(rules.literals) - rules.pool}
    return _Candidate(launch, model, score_network(model, study, attractors), sorted(set(model.edges()) - graph))


def _rank(study: Study, candidate: _Candidate) -> tuple[float, ...]:
    _, changes, literals = study.space.tie_break(candidate.model, study.draft)
    if candidate.score.fits and candidate.model == study.draft:
        return (-math.inf,)
    return -round(candidate.score.score, 9), not candidate.score.fits, len(candidate.added), changes, literals


def _fields(candidate: _Candidate, trace: Trace) -> dict[str, Any]:
    return {
        "score": candidate.score.score,
        "fits": candidate.score.fits,
        "edges_added": [edge._asdict() for edge in candidate.added],
        "prenetwork": trace.prenetwork.formulas(),
        "pathways": list(map(str, trace.pathways)),
        "conflicts": list(map(str, trace.resolutions)),
    }


def _story(study: Study, best: _Candidate, trace: Trace) -> Iterator[str]:
    if best.launch is None:
        yield f"No launch did better than {'the draft' if study.draft else 'a plain guess'}, which is returned"
        return
    resolutions = trace.resolutions
    yield f"Edges added to the graph: {listing(best.added, SHOWN) or 'none'}"
    yield f"Conflicts resolved: {len(resolutions)}"
    yield from (f"  {number}. {step}" for number, step in enumerate(resolutions[:SHOWN], start=1))
    if len(resolutions) > SHOWN:
        yield f"  and {len(resolutions) - SHOWN} more, in result.json"
