"""Canalising layers, and the counts of nested canalising functions and networks."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import rule_from_table
from studies import all_rules, allowed_rules, is_nested, rule_spaces

import pyinfer
from pyinfer.analysis.rules import rules
from pyinfer.model.canalising import canalising_layers
from pyinfer.model.counting import count_nested_models
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace

MEANINGS = ({}, {"states": "only-fixed"}, {"states": "only", "update": "sync"}, {"states": "only"})


def test_depths_of_all_functions_of_three_inputs():
    full = [rule for rule in all_rules(("a", "b", "c")) if len(rule.signs) == 3]
    depths = [canalising_layers(rule).depth for rule in full]
    assert [depths.count(depth) for depth in range(4)] == [130, 24, 0, 64]
    assert all(canalising_layers(rule).nested == is_nested(rule) for rule in full)


@given(st.integers(0, 2**8 - 1), st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), max_size=3))
def test_layers_decide_the_rule(table, wrappers):
    rule = rule_from_table(("a", "b", "c"), table)
    for number, (value, output) in enumerate(wrappers):
        trigger = Rule.from_terms([[(f"x{number}", 2 * value - 1)]])
        rule = trigger | rule if output else ~trigger & rule
    found = canalising_layers(rule)
    for inputs, output in found.layers:
        assert all(rule.substitute({name: Rule.always(value)}).constant == output for name, value in inputs)
        rule = rule.substitute({name: Rule.always(1 - value) for name, value in inputs})
    assert set(found.core) == set(rule.signs)
    assert all(rule.substitute({name: Rule.always(v)}).constant is None for name in found.core for v in (0, 1))
    assert all(outer.output != inner.output for outer, inner in zip(found.layers, found.layers[1:]))


@pytest.mark.parametrize(
    ("signs", "counts"), [("+-", [2, 8, 64, 736, 10_624, 183_936]), ("+", [1, 2, 8, 46, 332, 2874])]
)
def test_function_counts(tmp_path, signs, counts):
    for inputs, expected in enumerate(counts, start=1):
        edges = "".join(f"x{i},{sign},y\n" for i in range(inputs) for sign in signs)
        (graph := tmp_path / "star.csv").write_text(f"source,sign,target\n{edges}")
        study = pyinfer.load(graph, family="canalising", require_edges=True)
        assert count_nested_models(study.space) == expected
        if expected < 400:  # the solver, which lists them, agrees
            assert len({model["y"] for model in pyinfer.enumerate_models(study).models}) == expected


@settings(max_examples=30)
@given(rule_spaces("a", ["a", "b", "c"], 3))
def test_the_formula_counts_optional_edges_and_constants(space):
    space = replace(space, canalising=True)
    expected = None if space.groups or space.necessary else len(allowed_rules(space))
    assert count_nested_models(ModelSpace({"a": space})) == expected


@pytest.mark.parametrize(
    ("graph", "left_out", "required", "counts"),
    [
        ("example", [], True, [2, 2, 2, 0, 2]),
        ("emt", [], True, [256, 0, 0, 0, 0]),
        ("emt", ["hybrid"], True, [256, 128, 20, 2, 8]),
        ("emt_selfloop", [], True, [1024, 96, 11, 2, 4]),
        ("lac", [], True, [64, 0, 0, 0, 0]),
        ("lac", [], False, [480, 8, 3, 1, 3]),
    ],
)
def test_network_counts(data, tmp_path, graph, left_out, required, counts):
    lines = (data / "canalising" / f"{graph.split('_')[0]}_targets.csv").read_text().splitlines()
    (states := tmp_path / "states.csv").write_text("\n".join(x for x in lines if x.split(",")[0] not in left_out))
    options = {"family": "canalising", "require_edges": required, "count": True}
    edges = data / "canalising" / f"{graph}_edges.csv"
    found = [pyinfer.enumerate_models(edges, **options)]
    found += [pyinfer.enumerate_models(edges, states, **options, **meaning) for meaning in MEANINGS]
    assert [(each.count, each.complete) for each in found] == [(count, True) for count in counts]


def test_lac_operon_has_one_exact_network(tmp_path):
    found = pyinfer.enumerate_models(pyinfer.example("lac-operon", tmp_path))
    assert found.complete
    assert [model.formulas() for model in found.models] == [{"L": "L", "A": "L", "B": "M", "M": "A"}]


def test_rules_command(cli, tmp_path):
    (tmp_path / "m.bnet").write_text("A, A\nK, 1\nB, A | B & !C\nC, K & (A & !B | !A & B)\nD, A & B | !A & C\n")
    text = cli("rules", "m.bnet").stdout
    assert "A = A\n  input\nK = 1\n  constant 1\n" in text
    assert "activators: A, B; inhibitors: C\n  nested canalising, depth 3: A=1 gives 1; else B=0 or C=1 gives 0" in text
    assert "both ways: A, B\n  canalising, depth 1 of 3: K=0 gives 0; else it depends on A, B" in text
    assert "not canalising, depth 0\nNested canalising: 1 of 3 rules" in text
    fields = json.loads(cli("rules", "m.bnet", "--json").stdout)["rules"]
    assert fields["B"]["layers"] == [{"inputs": {"A": 1}, "output": 1}, {"inputs": {"B": 0, "C": 1}, "output": 0}]
    assert [rule.depth for rule in rules(tmp_path / "m.bnet").values()] == [1, 0, 3, 1, 0]
