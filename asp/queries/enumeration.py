"""Every fitting model once, or their number."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope
from pyinfer.asp.core.rules import RuleGuess, decode
from pyinfer.asp.encoding import UNROLLED, WIDEST, Encoding, wide_encodings
from pyinfer.asp.queries.spreading import scattered_fits, spread_fits
from pyinfer.asp.refinement import COUNTING_WORK as UNROLLED_COUNTING_WORK
from pyinfer.asp.refinement import Refiner
from pyinfer.model.counting import count_nested_models
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.stopping import if_stopped

MOST_LISTED, MOST_UNROLLED = 1_000_000, 100_000  # without a limit from the user; the latter at effort 1
LARGEST_BATCH = 512
SPLIT_NODES = 4
COUNTING_WORK, LISTING_WORK = 2, 150  # per model


class Listing(NamedTuple):
    total: int
    complete: bool  # there is no other fit
    models: Iterable[Network] = ()  # empty if they were only counted
    capped: bool = False  # it ended at a limit, not for want of effort
    horizon: int | None = None  # the largest that was searched
    complete_within: int | None = None  # the largest for which there is no other fit


class Ways(NamedTuple):
    """The ways to fit some nodes, which combine freely with those of the others."""

    size: int
    complete: bool
    ways: Sequence[dict[str, Rule]] = ()


@dataclass(frozen=True)
class _Product:
    """The models of some factors, made one by one as they are read."""

    base: Network
    factors: Sequence[Ways]
    total: int

    def __iter__(self) -> Iterator[Network]:
        for ways in islice(product(*(factor.ways for factor in self.factors)), self.total):
            yield Network({**self.base, **{node: rule for way in ways for node, rule in way.items()}})


def split(study: BooleanStudy) -> list[BooleanStudy]:
    """Studies that have each model of this one exactly once: with and without a regulator, at a few nodes."""
    assert isinstance(study.space, ModelSpace)
    halves: list[tuple[RuleSpace, RuleSpace]] = []
    for space in sorted(study.space.values(), key=lambda space: -len(space.literals)):
        optional = [name for name in space.regulators if name not in space.required | space.necessary]
        if optional and space.choices is None and not space.groups and len(halves) < SPLIT_NODES:
            without = replace(space, literals=tuple(x for x in space.literals if x[0] != optional[0]))
            pair = (replace(space, required=space.required | {optional[0]}), without)
            halves += [pair] * all(half.literals and half.repair() for half in pair)
    return [replace(study, space=study.space.changed({x.node: x for x in chosen})) for chosen in product(*halves)]


@if_stopped(Listing(0, False))
def list_fits(
    study: BooleanStudy,
    engine: Engine,
    limit: int | None,
    keep: bool,
    diverse: bool = False,
    first: Iterable[Network] = (),
) -> Listing:
    """Unless `keep`, the models are only counted. Interactions are listed from the `first` ones on."""
    if study.rounded:
        return Listing(0, True)
    if not (horizons := study.horizons):
        free = not (keep or study.rows or engine.constraints)
        if free and isinstance(study.space, ModelSpace) and (total := count_nested_models(study.space)) is not None:
            return Listing(min(total, limit or total), total <= (limit or total), capped=total > (limit or total))
        scattered: list[Network] = []
        if diverse and keep and limit:
            with engine.share(0.8) as part:
                if len(scattered := scattered_fits(study, part, limit + 1)) > limit:
                    return Listing(limit, False, scattered[:limit], True)
        found = _of_rules(study, engine, limit, keep)
        return found if found.total >= len(scattered) else Listing(len(scattered), False, scattered)
    limit = limit or (math.ceil(MOST_UNROLLED * engine.stage.run.effort) if keep else None)
    best = Listing(0, False)
    for number, encoding in enumerate(wide_encodings(study, engine)):
        found = _within(encoding, engine, limit, keep, diverse, best.models if number else first)
        if not found.complete:
            return max(best, found, key=lambda listed: listed.total) if number else found
        best = found._replace(complete=encoding.complete, complete_within=found.horizon)
        if best.complete:
            break
        if not number and (every := Refiner(Encoding(study, Scope(UNROLLED)), engine).solve()).answer != "undecided":
            fits = every.models
            if horizons.given or len(fits) == best.total:
                return best._replace(complete=len(fits) == best.total)
            total = min(len(fits), limit or len(fits))
            return Listing(total, total == len(fits), fits[:total] if keep else (), total < len(fits), best.horizon)
    return best


@if_stopped(Listing(0, False))
def _of_rules(study: BooleanStudy, engine: Engine, limit: int | None, keep: bool) -> Listing:
    encoding = Encoding(study, Scope(WIDEST))
    if (encoding.eager_size or (study.rows and engine.stage.run.timed)) and not encoding.is_affordable(engine):
        models = scattered_fits(study, engine, limit or MOST_LISTED)
        return Listing(len(models), False, models if keep else (), len(models) == limit)
    return _by_factors(encoding, engine, limit, keep)


@if_stopped(Listing(0, False))
def _within(
    encoding: Encoding, engine: Engine, limit: int | None, keep: bool, diverse: bool, first: Iterable[Network]
) -> Listing:
    """The fits within one horizon."""
    if not (encoding.exact and encoding.guess.distinct):
        found = _by_factors(encoding, engine, limit, keep)
    elif keep and limit:
        models, complete = spread_fits(encoding, engine, limit, diverse, first)
        found = Listing(len(models), complete, models, len(models) == limit)
    else:
        refiner, stage = Refiner(encoding, engine, arguments=()), engine.stage
        assumed, most = refiner.assumptions(), min(stage.allowance / UNROLLED_COUNTING_WORK, limit or 2**31 - 2)
        conflicts = stage.allowance / engine.conflict_price(refiner.facts.size)
        total, complete = refiner.program.count(assumed, stage.stop, int(max(most, 1)) + 1, conflicts)
        stage.spent += UNROLLED_COUNTING_WORK * total
        found = Listing(
            min(total, limit or total), complete and total <= (limit or total), (), total > (limit or total)
        )
    return found._replace(horizon=encoding.scope.horizon)


def _by_factors(encoding: Encoding, engine: Engine, limit: int | None, keep: bool) -> Listing:
    """Nodes that no row ties together are listed apart."""
    study, exact = encoding.study, encoding.guess.distinct
    space, refiner = study.space, Refiner(encoding, engine)
    assert isinstance(space, ModelSpace)
    first = refiner.solve()
    if not first.models:
        return Listing(0, exact and first.answer == "unsatisfiable")
    unchecked = exact and encoding.exact
    pointwise = unchecked and all(encoder.pointwise for encoder in encoding.encoders)
    coupled = set(space if not exact or engine.constraints else () if pointwise else refiner.facts.wiring.nodes)
    groups = [[node] for node, rules in space.items() if node not in coupled and not rules.fixed]
    groups += [[node for node in space if node in coupled]] * bool(coupled)
    factors, atoms = [], refiner.latest
    for number, nodes in enumerate(groups):
        others = refiner.identity(atoms, set(space).difference(nodes))
        with engine.share(1 / (len(groups) - number) if limit is None and number + 1 < len(groups) else 1) as part:
            if unchecked or nodes[0] not in coupled:
                factor = _answer_sets(refiner, part, nodes, others, limit, keep)
            else:
                factor = _checked(refiner, nodes, others, limit, exact)
        factors.append(factor if factor.size else Ways(1, False, [{node: first.models[0][node] for node in nodes}]))
    total = math.prod(factor.size for factor in factors)
    most = cap = limit or (MOST_LISTED if keep else total)
    if keep and engine.stage.run.timed:  # writing them takes time too
        most = min(most, max(100, int(engine.stage.affordable(per_second=1e6) / (10 + 3 * len(space)))))
    listed, complete = min(total, most), total <= most and all(factor.complete for factor in factors)
    return Listing(
        listed,
        complete,
        _Product(study.first_model, factors, listed) if keep else (),
        bool(limit or keep) and listed == cap,
    )


@if_stopped(Ways(0, False))
def _answer_sets(
    refiner: Refiner, engine: Engine, nodes: list[str], others: list[int], limit: int | None, keep: bool
) -> Ways:
    stage, price = engine.stage, LISTING_WORK + 5 * len(refiner.latest) if keep else COUNTING_WORK
    # Models are decoded after the solver stops, so under --time they must be paid for in advance.
    budget = stage.affordable(per_second=5e5) if keep else stage.allowance
    most = int(max(2, min(budget / price, limit + 1 if limit else 2**31 - 1)))
    assumed = [*others, *refiner.assumptions()]
    if not keep:
        factor = Ways(*refiner.program.count(assumed, stage.stop, most))
    else:
        guess = refiner.guess
        assert isinstance(guess, RuleGuess)
        reply = refiner.program.solve(assumed, math.inf, stage.stop, most)
        networks = (decode(atoms, nodes, guess.choices) for atoms in reply.models)
        ways = [{node: network[node] for node in nodes} for network in networks]
        factor = Ways(len(ways), reply.exhausted, ways)
    stage.spent += factor.size * price
    return factor


def _checked(refiner: Refiner, nodes: list[str], others: list[int], limit: int | None, exact: bool) -> Ways:
    ways: dict[tuple[Rule, ...], None] = {}
    batch, answer = 2, "satisfiable"
    while answer == "satisfiable" and len(ways) <= (limit or math.inf):
        answer, models, _ = refiner.solve(assume=others, most=batch)
        ways |= {tuple(model[node] for node in nodes): None for model in models}
        batch = min(LARGEST_BATCH, max(2, 2 * len(models)))
    listed = [dict(zip(nodes, rules)) for rules in ways]
    return Ways(len(listed), exact and answer == "unsatisfiable", listed)
