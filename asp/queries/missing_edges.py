"""The fewest edges whose addition to the graph would let a model fit."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.program import Program
from pyinfer.asp.core.rules import edge_of
from pyinfer.asp.encoding import Encoding, guess_of, scopes, widest
from pyinfer.asp.queries.fitting import find_fit
from pyinfer.asp.queries.simplest import descend
from pyinfer.asp.refinement import Refiner
from pyinfer.evidence.steady_states import State, SteadyStates
from pyinfer.model.network import Edge, Network
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.driver import encoding, fact, quoted
from pyinfer.runtime.errors import listing
from pyinfer.runtime.stopping import if_stopped

MOST_CURES = 12  # that are listed
MOST_REASONS = 5
MOST_EDGES = 20  # in a cure that the steady states point to
MOST_TRIED = 40  # sets of edges that are checked one by one
MOST_POOLED = 16  # nodes, for the search in which any node may regulate any other
ALTERNATIVES_SHARE = 0.2  # of the budget that is left once a cure is known

Cure = tuple[Edge, ...]


class MissingEdges(NamedTuple):
    cures: tuple[Cure, ...]  # all of one size, each checked to allow a fit; none if no edges would
    minimal: bool  # proved: fewer edges would not do
    complete: bool  # proved: there is no other cure of this size
    reasons: tuple[str, ...] = ()  # why no rule at all would do, for the nodes where two states show it


@if_stopped(None)
def fewest_edges(study: RuleStudy, engine: Engine) -> MissingEdges | None:
    """For a study that is proved to have no model. None if nothing was settled within the engine's budget.

    Given rules gain no edges, and the study's own pool counts as part of the graph.
    """
    found, least = None, 1
    if _states(study):
        with engine.share(0.5 if len(study.space) <= MOST_POOLED else 1.0) as part:
            found, least = _from_steady_states(study, part)
    if not found and len(study.space) <= MOST_POOLED:
        # The engine's prices suit sparse graphs; with every edge allowed, its work takes longer as nodes are added.
        with engine.share(min(1.0, (8 / len(study.space)) ** 2)) as part:
            found = _from_pool(study, part, least)
    return found._replace(reasons=tuple(islice(_reasons(study), MOST_REASONS))) if found else None


def _reasons(study: RuleStudy) -> Iterator[str]:
    states = [(state, dict(state.values) | dict(state.condition)) for state in _states(study)]
    for node, regulators in ((node, rules.regulators) for node, rules in study.space.items()):
        seen: dict[tuple[int, ...], tuple[str, int]] = {}
        for state, values in states:
            if regulators and values.keys() >= {node, *regulators} and node not in dict(state.condition):
                other, value = seen.setdefault(tuple(values[name] for name in regulators), (state.name, values[node]))
                if value != values[node]:
                    yield (
                        f"No rule of any kind would do for {node}: {other} and {state.name} differ in it, "
                        f"yet agree on all its regulators ({listing(regulators)})"
                    )
                    break


def with_edges(study: RuleStudy, edges: Collection[Edge]) -> RuleStudy:
    """The study with these edges as its pool."""
    spaces = {}
    for node, rules in study.space.items():
        spaces[node] = replace(rules, pool=frozenset()).with_pool((a, sign) for a, b, sign in edges if b == node)
    return replace(study, space=study.space.changed(spaces), draft=None)


def _from_steady_states(study: RuleStudy, engine: Engine) -> tuple[MissingEdges | None, int]:
    """Check the smallest sets that missing_edges.lp allows. Also returns a lower bound on the size of a cure."""
    size = len(study.space) ** 2 * (len(_states(study)) ** 2 // 4 + len(_states(study)) + 8)
    if engine.exhausted or size > engine.groundable / 2:
        return None, 1
    program = Program(encoding("queries/missing_edges"), "", _state_facts(study))
    engine.charge_grounding(size)
    for least in range(1, MOST_EDGES + 1):
        reply = engine.solve(program, [program.literal(f"size({least})")], size, MOST_TRIED)
        cures: list[Cure] = []
        settled = reply.exhausted
        for cure in sorted(tuple(sorted(map(edge_of, atoms))) for atoms in reply.models):
            if engine.exhausted or len(cures) == MOST_CURES:
                settled = False
                break
            answer = find_fit(with_edges(study, cure), engine).answer
            cures += [cure] * (answer == "satisfiable")
            settled &= answer != "undecided"
        if cures or not settled:
            return MissingEdges(tuple(cures), True, settled) if cures else None, least
    return None, MOST_EDGES + 1


def _states(study: RuleStudy) -> tuple[State, ...]:
    return tuple(block.states.values()) if (block := study.block(SteadyStates)) else ()


def _state_facts(study: RuleStudy) -> Iterator[str]:
    yield fact("most", MOST_EDGES)
    for node, rules in study.space.items():
        yield fact("node", quoted(node))
        yield from (fact("edge", quoted(source), quoted(node), int(sign > 0)) for source, sign in rules.literals)
        if rules.takes_edges:
            yield fact("open", quoted(node))
            yield from (fact("may_be_constant", quoted(node), value) for value in sorted(rules.constants))
    for number, state in enumerate(_states(study)):
        yield fact("steady", number)
        values = dict(state.values) | dict(state.condition)
        yield from (fact("measured", number, quoted(node), value) for node, value in sorted(values.items()))
        yield from (fact("clamped", number, quoted(node)) for node, _ in sorted(state.condition))


def _from_pool(study: RuleStudy, engine: Engine, least: int) -> MissingEdges | None:
    """Put every absent edge in the pool, and use as few as possible. A wider search may improve on a narrow one."""
    absent = [
        Edge(source, node, sign)
        for (node, rules), source, sign in product(study.space.items(), study.space, (1, -1))
        if rules.takes_edges and (source, sign) not in rules.literals
    ]
    pooled, found, model = with_edges(study, absent), None, None
    for scope in scopes(pooled):
        if not (encoded := Encoding(pooled, scope)).is_affordable(engine):
            break
        refiner, complete = Refiner(encoded, engine), encoded.complete
        if model is None:
            answer, models, _ = refiner.solve()
            if answer == "unsatisfiable" and complete:
                return MissingEdges((), True, True)
            if not models:
                continue
            model = models[0]
        model, proved, _ = descend(refiner, model, ["pool"])
        with engine.share(ALTERNATIVES_SHARE) as refiner.engine:
            cures, no_more = _alternatives(refiner, model, absent)
        minimal = len(cures[0]) <= least or (complete and "pool" in proved)
        found = MissingEdges(cures, minimal, minimal and complete and no_more)
        if minimal and not guess_of(pooled, widest(pooled)).complete:
            break
    return found


def _alternatives(refiner: Refiner, model: Network, absent: Collection[Edge]) -> tuple[tuple[Cure, ...], bool]:
    """The added edges of the model and of others that add no more, and whether the refiner has none besides."""
    uses = {edge_of(atom): literal for atom, literal in refiner.program.atoms(("uses", 3)).items()}
    cures = [tuple(sorted(set(model.edges()).intersection(absent)))]
    bound, answer = refiner.bound("pool", len(cures[0])), "satisfiable"
    while answer == "satisfiable" and len(cures) < MOST_CURES:
        # An edge that the solver knows every model to need has no literal.
        refiner.program.forbid([[uses[edge] for edge in cures[-1] if edge in uses]])
        answer, models, _ = refiner.solve(assume=[bound])
        cures += [tuple(sorted(set(other.edges()).intersection(absent))) for other in models]
    fewest = min(map(len, cures))
    return tuple(sorted(cure for cure in cures if len(cure) == fewest)), answer == "unsatisfiable"
