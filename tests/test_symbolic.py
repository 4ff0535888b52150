"""Means over minimal trap spaces from one decision diagram."""

from fractions import Fraction
from itertools import pairwise

from hypothesis import given, settings
from random_networks import brute_attractors, clamped_networks

import pyinfer
from pyinfer.dynamics import means, symbolic
from pyinfer.dynamics.symbolic import Symbolic


@settings(max_examples=300)
@given(clamped_networks())
def test_means_equal_brute_force_under_one_condition_after_another(case):
    rules, clamps = case
    network = pyinfer.read_network(rules)
    whole, one = Symbolic(network, list(rules)), Symbolic(network, ["A"])
    for held in (clamps, {}, {"A": 1}, clamps):
        spaces = brute_attractors(rules, held)["trap"]
        expected = [sum("0*1".index(space[i]) for space in spaces) / 2 / len(spaces) for i in range(len(rules))]
        assert whole.means(held) == expected
        assert one.means(held) == [expected[list(rules).index("A")]]


def neighbours_on(count):
    """Y is on if two inputs in a row are, and Z may then be on too; so those inputs count twice."""
    inputs = [f"x{i}" for i in range(count)]
    rules = {x: x for x in inputs} | {"Y": " | ".join(map(" & ".join, pairwise(inputs))), "Z": "Y & Z"}
    without, more = 1, 2  # the settings without such a pair are Fibonacci's numbers
    for _ in range(count):
        without, more = more, without + more
    on = 2**count - without
    return rules, float(Fraction(2 * on, 2 * on + without)), float(Fraction(on, 2 * on + without))


def test_many_free_inputs_need_no_counting_by_parts(monkeypatch):
    monkeypatch.delattr(means, "mean_activity")
    rules, y, z = neighbours_on(40)
    assert Symbolic(pyinfer.read_network(rules), ["Y", "Z"]).means({}) == [y, z]
    assert [row.mean for row in pyinfer.predict([rules], nodes="Y, Z").rows] == [round(y, 6), round(z, 6)]


def test_a_diagram_that_grows_too_large_leaves_it_to_counting(monkeypatch):
    monkeypatch.setattr(symbolic, "LARGEST", 10)
    rules, y, z = neighbours_on(24)
    assert Symbolic(pyinfer.read_network(rules), ["Y", "Z"]).means({}) is None
    assert [row.mean for row in pyinfer.predict([rules], nodes="Y, Z").rows] == [round(y, 6), round(z, 6)]
