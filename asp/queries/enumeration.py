"""Every fitting model once, or their number."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.rules import choices_of, decode
from pyinfer.asp.queries.fitting import WIDEST, is_exact
from pyinfer.asp.refinement import Refiner
from pyinfer.model.counting import count_nested_models
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study

MOST_LISTED = 1_000_000  # without a limit from the user
LARGEST_BATCH = 512
SPLIT_NODES = 4
COUNTING_WORK, LISTING_WORK = 2, 150  # per model


class Factor(NamedTuple):
    """The ways to fit some nodes, which combine freely with those of the others."""

    size: int
    complete: bool
    ways: Sequence[dict[str, Rule]] = ()


class FittingModels:
    """The product of the factors, made one by one as they are read."""

    def __init__(self, study: Study, factors: Sequence[Factor], limit: int | None = None) -> None:
        self._base, self._factors = dict(study.first_model), factors
        total = math.prod(factor.size for factor in factors)
        self.count = min(total, limit or total)
        self.complete = self.count == total and all(factor.complete for factor in factors)

    def __iter__(self) -> Iterator[Network]:
        for _, ways in zip(range(self.count), product(*(factor.ways for factor in self._factors))):
            yield Network(self._base | {node: rule for way in ways for node, rule in way.items()})


def split(study: Study) -> list[Study]:
    """Studies that have each model of this one exactly once: with and without a regulator, at a few nodes."""
    halves: list[tuple[RuleSpace, RuleSpace]] = []
    for space in sorted(study.space.values(), key=lambda space: -len(space.literals)):
        optional = [name for name in space.regulators if name not in space.required | space.necessary]
        if optional and space.choices is None and not space.groups and len(halves) < SPLIT_NODES:
            without = replace(space, literals=tuple(x for x in space.literals if x[0] != optional[0]))
            pair = (replace(space, required=space.required | {optional[0]}), without)
            halves += [pair] * all(half.literals and half.repair() for half in pair)
    spaces = ({**study.space, **{half.node: half for half in chosen}} for chosen in product(*halves))
    return [replace(study, space=ModelSpace(space)) for space in spaces]


def fitting_models(study: Study, engine: Engine, limit: int | None, keep: bool) -> FittingModels:
    """Unless `keep`, the models are only counted."""
    if not (keep or study.rows or engine.constraints) and (total := count_nested_models(study.space)) is not None:
        return FittingModels(study, [Factor(total, True)], limit)
    refiner, evidence = Refiner(study, WIDEST, engine), study.evidence
    exact = is_exact(study.space, WIDEST)
    first = refiner.solve()
    if not first.models:
        return FittingModels(study, [Factor(0, exact and first.answer == "unsatisfiable")], limit)
    # Without experiments and surplus attractors to check, every answer set fits.
    unchecked = exact and not evidence.experiments and (study.states == "fixed" or not evidence.states)
    pointwise = unchecked and all(len(state.values) == len(study.space) for state in evidence.states)
    coupled = (
        set(study.space) if not exact or engine.constraints else set() if pointwise else set(refiner.facts.wiring.nodes)
    )
    groups = [[node] for node, rules in study.space.items() if node not in coupled and not rules.fixed]
    groups += [[node for node in study.space if node in coupled]] * bool(coupled)
    factors, atoms = [], refiner.latest
    for number, nodes in enumerate(groups):
        others = refiner.identity(atoms, set(study.space).difference(nodes))
        with engine.share(1 / (len(groups) - number) if limit is None and number + 1 < len(groups) else 1) as part:
            if unchecked or nodes[0] not in coupled:
                factor = _answer_sets(refiner, part, nodes, others, limit, keep)
            else:
                factor = _checked(refiner, nodes, others, limit, exact)
        factors.append(factor if factor.size else Factor(1, False, [{node: first.models[0][node] for node in nodes}]))
    most = limit or (MOST_LISTED if keep else None)
    if keep and most and engine.stage.run.timed:  # writing them takes time too
        most = min(most, max(100, int(engine.stage.affordable(per_second=1e6) / (10 + 3 * len(study.space)))))
    return FittingModels(study, factors, most)


def _answer_sets(
    refiner: Refiner, engine: Engine, nodes: list[str], others: list[int], limit: int | None, keep: bool
) -> Factor:
    stage, price = engine.stage, LISTING_WORK + 5 * len(refiner.latest) if keep else COUNTING_WORK
    # Models are decoded after the solver stops, so under --time they must be paid for in advance.
    budget = stage.affordable(per_second=5e5) if keep else stage.allowance
    most = int(max(2, min(budget / price, limit + 1 if limit else 2**31 - 1)))
    assumed = [*others, *refiner.assumptions()]
    if not keep:
        factor = Factor(*refiner.program.count(assumed, stage.stop, most))
    else:
        reply, choices = refiner.program.solve(assumed, math.inf, stage.stop, most), choices_of(refiner.study.space)
        networks = (decode(atoms, nodes, choices) for atoms in reply.models)
        ways = [{node: network[node] for node in nodes} for network in networks]
        factor = Factor(len(ways), reply.exhausted, ways)
    stage.spent += factor.size * price
    return factor


def _checked(refiner: Refiner, nodes: list[str], others: list[int], limit: int | None, exact: bool) -> Factor:
    ways: dict[tuple[Rule, ...], None] = {}
    batch, answer = 2, "satisfiable"
    while answer == "satisfiable" and len(ways) <= (limit or math.inf):
        answer, models, _ = refiner.solve(assume=others, most=batch)
        ways |= {tuple(model[node] for node in nodes): None for model in models}
        batch = min(LARGEST_BATCH, max(2, 2 * len(models)))
    listed = [dict(zip(nodes, rules)) for rules in ways]
    return Factor(len(listed), exact and answer == "unsatisfiable", listed)
