"""Inferring a Boolean model from steady states by the conflicts strategy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.formats.study.priorities import read_priorities
from pyinfer.heuristics.pathways.launch import RESOLVED, Launch
from pyinfer.heuristics.pathways.search import MAX_NODES, Launching, build_circuitry, play, search
from pyinfer.heuristics.pathways.trace import Trace, read_rules, read_trace
from pyinfer.heuristics.pathways.validation import NUMBER, new_validation
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.model.findings import Claim, Score
from pyinfer.model.network import Edge, Network
from pyinfer.model.results import Finding
from pyinfer.model.space import ModelSpace, RuleStudy
from pyinfer.runtime.errors import InputError, LimitError, listing
from pyinfer.scoring.study import score_evidence

SPARE = 8  # further networks that are read, since launches are ranked by edges and ties go by literals
SHOWN = 12  # edges and conflicts; the details have all
ENDS = ("resolved", "conflict_recurred", "no_term", "needs_given_rule_changed", "endless", "breaks_mechanism")


class _Launched(NamedTuple):
    launch: int | None  # its number; None for the draft
    model: Network
    score: Score
    added: list[Edge]  # those of the pool included


class Search(BaseSearch[ModelSpace, Network]):
    settings, takes, leaves_space = (Launching(),), ("priorities",), True

    def find(self, finding: Finding[Network]) -> Finding[Network]:
        study, request, run, settings = self.study, self.request, self.run, self.run.settings(Launching())
        states = _checked(study)
        priorities = read_priorities(request.priorities, study.space.nodes) if request.priorities else {}
        circuitry, check = build_circuitry(study, priorities, settings), new_validation(study.space, states)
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
        claims = [Claim("sampled", f"{launches:,} launches, of which {resolved:,} gave a network")]
        claims += _story(study, kept[0], traces[0])
        details = {
            "launches": launches,
            "launch_ends": dict(zip(ENDS, harvest.ends.tolist())),
            "traces": list(map(_fields, kept, traces)),
        }
        return replace(finding, models=[x.model for x in kept], method="conflicts").telling(*claims, **details)

    def admitted(self, models: Sequence[Network]) -> Sequence[Network]:
        """Any edges and any form will do, but the mechanisms must hold."""
        loose = [(node, replace(rules, canalising=False)) for node, rules in self.study.space.items()]
        return [m for m in models if all(replace(rules, literals=(*m[n].literals,)).allows(m[n]) for n, rules in loose)]


def _checked(study: RuleStudy) -> SteadyStates:
    shaped = [node for node, rules in study.space.items() if not rules.fixed and (rules.groups or rules.choices)]
    refused = [f"{block.title}, only steady states" for block in study.evidence if not isinstance(block, SteadyStates)]
    refused += [f"groups or partly given rules, as for {listing(shaped)}"] * bool(shaped)
    refused += ["hard rows"] * bool(study.hard)
    if refused or not (states := study.block(SteadyStates)):
        raise InputError(f"--method conflicts does not take {refused[0]}; use --method auto")
    if len(study.space) > MAX_NODES:
        raise LimitError(
            f"--method conflicts works on whole truth tables, so it takes at most {MAX_NODES} nodes, and this study "
            f"has {len(study.space)}; use --method auto"
        )
    return states


def _assess(study: RuleStudy, launch: int | None, model: Network) -> _Launched:
    return _Launched(launch, model, score_evidence(model, study), study.space.beyond_graph(model))


def _rank(study: RuleStudy, candidate: _Launched) -> tuple[float, ...]:
    _, changes, literals = study.space.tie_break(candidate.model, study.draft)
    if candidate.score.fits and candidate.model == study.draft:
        return (-math.inf,)
    return -round(candidate.score.score, 9), not candidate.score.fits, len(candidate.added), changes, literals


def _fields(candidate: _Launched, trace: Trace) -> dict[str, Any]:
    return {
        "score": candidate.score.score,
        "fits": candidate.score.fits,
        "edges_added": [edge._asdict() for edge in candidate.added],
        "prenetwork": trace.prenetwork.formulas(),
        "pathways": list(map(str, trace.pathways)),
        "conflicts": list(map(str, trace.resolutions)),
    }


def _story(study: RuleStudy, best: _Launched, trace: Trace) -> Iterator[Claim]:
    if best.launch is None:
        yield Claim(
            "note", f"No launch did better than {'the draft' if study.draft else 'a plain guess'}, which is returned"
        )
        return
    resolutions = trace.resolutions
    yield Claim("note", f"Edges added to the graph: {listing(best.added, SHOWN) or 'none'}")
    yield Claim("note", f"Conflicts resolved: {len(resolutions)}")
    yield from (Claim("step", f"{number}. {step}") for number, step in enumerate(resolutions[:SHOWN], start=1))
    if len(resolutions) > SHOWN:
        yield Claim("step", f"and {len(resolutions) - SHOWN} more, in result.json")
