"""The exact engine against brute force on tiny studies."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import all_models, allowed_rules, brute_fits, brute_score, key, rule_spaces, states_of, studies

import pyinfer
from pyinfer.asp import encoding
from pyinfer.asp.core.rules import Width
from pyinfer.inference import enumerating
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study

any_study = studies() | studies(states=True)
solvers = pytest.mark.parametrize("solver", ["clingo", "sat"])


def fitting_models(study):
    return [model for model in all_models(study) if brute_fits(model, study)]


@settings(max_examples=60)
@given(rule_spaces("a", ["a", "b", "c"], 3).filter(lambda space: space.repair()))
def test_the_encoding_admits_exactly_the_allowed_rules(space):
    inputs = {n: RuleSpace(n, ((n, 1),), may_be_input=True, choices=(Rule.copy_of(n),)) for n in "bc"}
    found = pyinfer.enumerate_models(Study(ModelSpace({"a": space, **inputs})), jobs=1)
    rules = [model["a"] for model in found.models]
    assert found.complete
    assert len(rules) == len(set(rules))
    assert set(rules) == set(allowed_rules(space))


@solvers
@settings(max_examples=70)
@given(any_study)
def test_the_set_of_models_equals_brute_force(solver, study):
    expected = fitting_models(study)
    found = pyinfer.enumerate_models(study, jobs=1, parameters={"solver": solver})
    assert found.complete
    assert found.count == len(expected)
    assert set(map(key, found.models)) == set(map(key, expected))
    assert pyinfer.enumerate_models(study, count=True, jobs=1, parameters={"solver": solver}).count == len(expected)


@settings(max_examples=25)
@given(any_study)
def test_enumerating_in_parts_gives_each_model_once(study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(enumerating, "UNSPLIT_WORK", 0)
        found = pyinfer.enumerate_models(study, jobs=2)
    assert found.complete
    assert Counter(map(key, found.models)) == Counter(map(key, fitting_models(study)))


@settings(max_examples=60)
@given(any_study, st.booleans())
def test_the_verdict_and_the_simplest_fit_equal_brute_force(study, start_narrow):
    expected = fitting_models(study)
    with pytest.MonkeyPatch.context() as patch:
        if start_narrow:  # so that tiny rules go through term slots, and too few of them
            patch.setattr(encoding, "NARROW", (Width(2, 1), Width(2, 3)))
        result = pyinfer.infer(study, method="exact", jobs=1)
    assert result.exact == ("satisfiable" if expected else "unsatisfiable")
    if study.draft in expected:
        assert result.model == study.draft
    elif expected:
        assert result.model in expected
        ties = [study.space.tie_break(model, study.draft) for model in expected]
        assert study.space.tie_break(result.model, study.draft) == min(ties)
        assert all(measure["proved"] for measure in result.details["simplicity"].values())


def waive_all_but(study, kept):
    """The study with only those mechanisms that `kept` mentions."""

    def loosen(space):
        n, fixed = space.node, space.fixed
        if space.choices and (not fixed or (space.literals == ((n, 1),) and fixed.signs and not space.constants)):
            return space
        return replace(
            space,
            required=frozenset(r for r in space.required if f"{r} must regulate {n}" in kept),
            necessary=frozenset(r for r in space.necessary if f"{r} is necessary for {n}" in kept),
            groups=space.groups if any(f"regulators of {n} act" in text for text in kept) else (),
            canalising=space.canalising and "the rules are nested canalising" in kept,
            choices=space.choices if f"{n} has the fixed rule {fixed}" in kept else None,
        )

    return replace(study, space=ModelSpace({node: loosen(space) for node, space in study.space.items()}))


@solvers
@settings(max_examples=60)
@given(any_study)
def test_explanations_equal_brute_force(solver, study):
    found, fits = pyinfer.explain(study, jobs=1, parameters={"solver": solver}), fitting_models(study)
    assert found.exact == ("satisfiable" if fits else "unsatisfiable")
    if fits:
        used = [set(model.edges()) for model in fits]
        listed = {
            name: {tuple(e.values()) for e in found.details[name]} for name in ("required_edges", "impossible_edges")
        }
        free = {node: space for node, space in study.space.items() if not space.fixed}
        possible = {(source, node, sign) for node, space in free.items() for source, sign in space.literals}
        assert listed["required_edges"] == set.intersection(*used) & possible
        assert listed["impossible_edges"] == possible - set.union(*used)
        assert set(found.details["forced_rules"]) == {n for n in free if len({model[n] for model in fits}) == 1}
        return
    if not states_of(study).rows:
        assert found.ceiling >= max(brute_score(model, study) for model in all_models(study)) - 1e-9
    assert found.conflicts
    study = study.split()
    for conflict in found.conflicts:
        part = study.only([*conflict.rows, *(f"{state}:{node}" for state, node, _ in conflict.values)])
        assert conflict.minimal
        assert not fitting_models(waive_all_but(part, conflict.mechanisms))
        for mechanism in conflict.mechanisms:
            assert fitting_models(waive_all_but(part, set(conflict.mechanisms) - {mechanism}))
        if states_of(study).mode == "fixed":
            assert all(fitting_models(part.without([row])) for row in part.rows)
    if states_of(study).mode == "fixed":
        drops = (rows for size in range(len(study.rows) + 1) for rows in combinations(study.rows, size))
        weight = {rows: sum(study.rows[row].weight for row in rows) for rows in drops}
        cheapest = next(rows for rows in sorted(weight, key=weight.get) if fitting_models(study.without(rows)))
        assert fitting_models(study.without(found.drop))
        assert weight[found.drop] == weight[cheapest]
