"""Tiny random studies, and their answers by brute force."""

from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

from hypothesis import assume
from hypothesis import strategies as st
from networks import brute_trap_spaces, clamps_on, rule_from_table, step

from pyinfer.evidence.outcomes import CATEGORIES, Experiment, Outcomes
from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study


@cache
def all_rules(regulators):
    return [rule_from_table(regulators, table) for table in range(2 ** (2 ** len(regulators)))]


def keeps(space, rule):
    """The definitions, word for word on prime implicants."""
    primes = rule.primes()
    grouped = set().union(*space.groups)
    return (
        set(rule.literals) <= set(space.literals)
        and (rule.constant is None or rule.constant in space.constants)
        and (space.may_be_input or rule != Rule.copy_of(space.node))
        and space.required | space.necessary <= set(rule.signs)
        and all(space.necessary <= {name for name, _ in term} for term in primes)
        and all(term & grouped == set().union(*(g for g in space.groups if g <= term)) for term in primes)
        and (space.choices is None or rule in space.choices)
        and (not space.canalising or is_nested(rule))
    )


def is_nested(rule):
    def under(name, value):
        return rule.substitute({name: Rule.always(value)})

    return not rule.signs or any(
        under(name, value).constant is not None and is_nested(under(name, 1 - value))
        for name in rule.signs
        for value in (0, 1)
    )


@cache
def allowed_rules(space):
    return [rule for rule in all_rules(space.regulators) if keeps(space, rule)]


@st.composite
def rule_spaces(draw, node, nodes, degree):
    names = draw(st.lists(st.sampled_from(nodes), min_size=1, max_size=degree, unique=True))
    ways = st.sampled_from([(1,), (1,), (-1,), (-1,), (1, -1)])
    literals = tuple((name, sign) for name in names for sign in draw(ways))

    def rarely(strategy, otherwise):
        return draw(strategy) if draw(st.integers(0, 3)) == 0 else otherwise

    some_names = st.frozensets(st.sampled_from(names), max_size=2)
    some_literals = st.frozensets(st.sampled_from(literals), min_size=1, max_size=2)
    return RuleSpace(
        node,
        literals,
        pool=rarely(some_literals, frozenset()),
        required=rarely(some_names, frozenset()),
        necessary=rarely(some_names, frozenset()),
        groups=rarely(st.lists(some_literals, max_size=2).map(tuple), ()),
        constants=rarely(st.frozensets(st.integers(0, 1)), frozenset()),
        may_be_input=rarely(st.booleans(), literals == ((node, 1),)),
        canalising=rarely(st.booleans(), False),
    )


@st.composite
def studies(draw, outcomes=tuple(CATEGORIES), states=False):
    nodes = ["a", 'b").', "c"][: draw(st.integers(2, 3))]
    spaces = {}
    for node in nodes:
        space = draw(rule_spaces(node, nodes, 3 if node == "a" else 2).filter(allowed_rules))
        if draw(st.integers(0, 4)) == 0:
            choices = draw(st.lists(st.sampled_from(allowed_rules(space)), min_size=1, max_size=3, unique=True))
            space = replace(space, choices=tuple(choices))
        spaces[node] = space
    assume(prod(len(allowed_rules(space)) for space in spaces.values()) <= 400)
    assume(all(space.repair() for space in spaces.values()))
    conditions = clamps_on(nodes).map(lambda clamps: frozenset(clamps.items()))
    rows = st.tuples(conditions, st.sampled_from(nodes), st.sampled_from(outcomes), st.sampled_from([1.0, 1.0, 2.5]))
    experiments = [
        Experiment(str(i), condition, node, CATEGORIES[outcome], weight)
        for i, (condition, node, outcome, weight) in enumerate(draw(st.lists(rows, min_size=not states, max_size=5)))
    ][: 1 if states else None]
    values = st.dictionaries(st.sampled_from(nodes), st.integers(0, 1), min_size=len(nodes) - 1)
    seen = [
        SteadyState(f"s{i}", frozenset(state.items()), draw(st.just(frozenset()) | conditions))
        for i, state in enumerate(draw(st.lists(values, min_size=1, max_size=2)) if states else ())
    ]
    draft = Network({node: draw(st.sampled_from(allowed_rules(space))) for node, space in spaces.items()})
    mode, update = draw(st.sampled_from(["fixed", "only-fixed", "only"])), draw(st.sampled_from(["trap", "sync"]))
    blocks = Outcomes(tuple(experiments)), SteadyStates(tuple(seen), mode, update)
    return Study(ModelSpace(spaces), tuple(block for block in blocks if block.rows), draft)


def outcomes_of(study):
    return (study.block(Outcomes) or Outcomes(())).rows


def states_of(study):
    return study.block(SteadyStates) or SteadyStates(())


def all_models(study):
    choices = [allowed_rules(space) for space in study.space.values()]
    return [Network(dict(zip(study.space, rules))) for rules in product(*choices)]


def key(model):
    return tuple(sorted(model.items()))


def agreements(model, study):
    found = {}
    for row in outcomes_of(study):
        values = [space[model.nodes.index(row.node)] for space in brute_trap_spaces(model, dict(row.condition))]
        p, (low, high, *_) = sum(0.5 if v == 2 else v for v in values) / len(values), row.outcome
        found[row.id] = p / low if p < low else (1 - p) / (1 - high) if p > high else 1.0
    return found


def brute_score(model, study):
    rows, agreed = outcomes_of(study), agreements(model, study)
    rest = {(node, 0) for node in model.inputs}
    return sum(
        row.weight
        * agreed[row.id]
        * prod(agreed[o.id] for o in rows if o.node == row.node and o.condition - rest < row.condition - rest)
        for row in rows
    )


def brute_fits(model, study):
    states = states_of(study)
    for condition in {state.condition for state in states.rows}:
        clamps, seen = dict(condition), [s.values for s in states.states.values() if s.condition == condition]
        successor = {state: step(model, clamps, state) for state in product((0, 1), repeat=len(model))}
        points = [set(zip(model.nodes, state)) for state, after in successor.items() if state == after]
        if not all(any(values <= point for point in points) for values in seen):
            return False
        if states.mode != "fixed" and not all(any(values <= point for values in seen) for point in points):
            return False
        if states.mode == "only":
            recurrent = set(successor)
            for _ in successor:
                recurrent = {successor[state] for state in recurrent}
            if len(recurrent if states.update == "sync" else brute_trap_spaces(model, clamps)) > len(points):
                return False
    return all(agreed == 1 for agreed in agreements(model, study).values())
