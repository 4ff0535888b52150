"""Without a draft, models lean to the forms of published rules and to the edges that the study does not refute."""

import random
from itertools import product

import networkx as nx
import numpy as np
import pytest
from numba import njit

import pyinfer
from pyinfer import Rule
from pyinfer.heuristics.genetic import forms
from pyinfer.heuristics.genetic.prior import MOST_TRUST
from pyinfer.heuristics.genetic.search import GeneticSearch
from pyinfer.heuristics.genetic.typical import typical
from pyinfer.heuristics.objectives.total import objective_of
from pyinfer.model.listing import all_rules
from pyinfer.model.space import RuleSpace
from pyinfer.runtime.run import Run

LITERALS = (("A", 1), ("B", 1), ("C", -1), ("D", -1))


def graph(edges):
    return nx.DiGraph((source, target, {"sign": sign}) for source, target, sign in edges)


def test_the_kernel_tells_the_form_of_every_rule():
    form_of = njit(lambda count, size, used, common, singles: forms.form_of(count, size, used, common, singles, 0b1100))
    for rule in all_rules(RuleSpace("X", LITERALS)):
        activators, vetoes = ([x for x in rule.literals if x[1] == sign] for sign in (1, -1))
        some, none = Rule.from_terms([x] for x in activators), Rule.from_terms([vetoes])
        known = [some & none if activators else none, Rule.from_terms([rule.literals]), some | none]
        known.append(Rule.from_terms([x] for x in rule.literals))
        terms = [sum(1 << LITERALS.index(x) for x in term) for term in rule.primes()]
        used, singles = np.bitwise_or.reduce(terms), sum(term for term in terms if term.bit_count() == 1)
        form = form_of(len(terms), rule.size, used, np.bitwise_and.reduce(terms), singles)
        assert form == next((place for place, other in enumerate(known) if other == rule), forms.OTHER)


def test_the_default_is_typical_and_minimise_gives_the_smallest():
    problem = (
        graph((name, "X", sign) for name, sign in LITERALS),
        {"on": {"A": 1, "C": 0, "X": 1}, "off": {"C": 1, "X": 0}},
    )
    assert pyinfer.infer(*problem, jobs=1).model["X"] == pyinfer.read_network({"X": "(A | B) & !C & !D"})["X"]
    assert pyinfer.infer(*problem, minimise="literals", jobs=1).model["X"].size == 1


@pytest.mark.parametrize(("false", "low", "high"), [(0, MOST_TRUST, MOST_TRUST), (1, 0, 1)])
def test_trust_in_the_graph_is_learnt(false, low, high):
    targets = [f"T{n}" for n in range(6)]
    edges = [(name, target, sign) for target in targets for name, sign in [("A", 1), ("C", -1), *[("B", 1)] * false]]
    states = {f"s{a}{b}{c}": {"A": a, "C": c, **({"B": b} if false else {})} for a, b, c in product((0, 1), repeat=3)}
    states = {name: state | dict.fromkeys(targets, state["A"] & (1 - state["C"])) for name, state in states.items()}
    study = pyinfer.load(graph(edges), states)
    search = GeneticSearch(study.space, study.first_model, None, objective_of(study), Run({"jobs": 1}))
    model, trust = typical(search, study.first_model, study.max_score, 1.0)
    assert low <= trust <= high and pyinfer.score(model, study).fits


def test_two_seeds_predict_alike_where_one_state_is_all_that_is_known():
    rng, nodes = random.Random(0), [f"N{n}" for n in range(20)]
    edges = [(x, node, rng.choice([1, 1, -1])) for n, node in enumerate(nodes[3:], 3) for x in rng.sample(nodes[:n], 3)]
    study = pyinfer.load(graph(edges), {"seen": {"N0": 1, "N1": 0, "N2": 1, "N19": 1}})
    conditions = [f"N0=1, N1=0, N2=1, N{n}={value}" for n in range(3, 10) for value in (0, 1)]
    means = [
        np.array(
            [
                row.mean
                for row in pyinfer.predict(pyinfer.infer(study, models=100, seed=seed, effort=0.3), conditions).rows
            ]
        )
        for seed in (0, 1)
    ]
    assert np.mean((means[0] > 0.1) & (means[0] < 0.9)) > 0.3  # the models disagree
    assert np.abs(means[0] - means[1]).mean() < 0.05  # as two samples of 100 would
