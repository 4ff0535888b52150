from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from studies import all_models, allowed_rules, brute_fits, brute_score, keeps, rule_spaces, states_of, studies

import pyinfer
from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.genetic import bitstring, mutation
from pyinfer.heuristics.genetic.genome import Codec, same_rule
from pyinfer.heuristics.genetic.search import cross
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.runtime.jit import kernel
from pyinfer.runtime.rng import new_rng


@kernel
def forms(string, slots, which):
    bitstring.to_max_form(string, slots)
    if which == 2:
        bitstring.negate(string, slots)
    if which:
        bitstring.to_min_form(string, slots)


@kernel
def walk(loci, node, rows, rate, bench, rng):
    for step in range(1, len(rows)):
        if not mutation.mutate(loci, node, rows[step - 1], rows[step], rate, bench, rng):
            for column in range(rows.shape[1]):
                rows[step, column] = rows[step - 1, column]
        elif same_rule(rows[step - 1], rows[step]):
            return False
    return True


def digits(terms, slots, which):
    string = np.zeros(bitstring.BITSTRING_WORDS, np.uint64)
    for term in terms:
        string[term >> 6] |= np.uint64(1 << term % 64)
    forms(string.view(np.int64), slots, which)
    return set(np.flatnonzero(np.unpackbits(string.view(np.uint8), bitorder="little")).tolist())


def test_the_papers_example():
    """B & C | A & B is 00010010 in min form and 00010011 in max form; its negation is B' | A' & C'."""
    assert digits({3, 6}, 3, which=0) == {3, 6, 7}
    assert digits({3, 6, 7}, 3, which=1) == {3, 6}
    assert digits({3, 6}, 3, which=2) == {2, 5}


@given(st.integers(1, 9), st.data())
def test_forms_equal_their_definitions(slots, data):
    terms, every = data.draw(st.sets(st.integers(0, 2**slots - 1), max_size=6)), range(2**slots)

    def minimal(masks):
        return {m for m in masks if not any(m >> i & 1 and m ^ 1 << i in masks for i in range(slots))}

    implicants = {mask for mask in every if any(term & ~mask == 0 for term in terms)}
    assert digits(terms, slots, which=0) == implicants
    assert digits(terms, slots, which=1) == minimal(implicants)
    assert digits(terms, slots, which=2) == minimal({m for m in every if m ^ 2**slots - 1 not in implicants})


def mutants(space, steps, rate, seed=0):
    inputs = {n: RuleSpace(n, ((n, 1),), may_be_input=True, choices=(Rule.copy_of(n),)) for n in space.regulators}
    whole = ModelSpace(inputs | {space.node: space})
    codec = Codec(
        whole, Network({n: rules.repair() for n, rules in whole.items()}), None, wiring := wire(whole.regulators())
    )
    node = wiring.index[space.node]
    rows = np.repeat(codec.loci.first[node][None], steps, axis=0)
    assert walk(codec.loci, node, rows, rate, mutation.new_bench(), new_rng(seed))
    for row in {tuple(row[: max(row[0], 0) + 1]): row for row in rows}.values():
        genome = codec.loci.first.copy()
        genome[node] = row
        yield codec.decode(genome)[space.node], row


@settings(max_examples=120)
@given(rule_spaces("a", list("abcdefg"), 7), st.sampled_from([0.0, 0.05, 0.5]), st.integers(0, 99))
def test_mutation_keeps_signs_and_mechanisms(space, rate, seed):
    assume(space.repair())
    for rule, row in mutants(space, 60, rate, seed):
        assert keeps(space, rule)
        assert row[0] in (len(rule.primes()), -1)


@settings(max_examples=60)
@given(rule_spaces("a", list("abc"), 3))
def test_repair_finds_a_rule_if_there_is_one(space):
    assert (space.repair() is None) == (not allowed_rules(space))


@pytest.mark.parametrize("canalising", [False, True])
@pytest.mark.parametrize("signs", [[(1,), (-1,), (1,)], [(1, -1), (1, -1)]])
def test_mutation_reaches_every_rule(signs, canalising):
    literals = tuple((name, sign) for name, ways in zip("xyz", signs) for sign in ways)
    space = RuleSpace("a", literals, constants=frozenset([0, 1]), canalising=canalising)
    assert {rule for rule, _ in mutants(space, 20_000, 0.0)} == set(allowed_rules(space))


@settings(max_examples=40)
@given(studies(), st.data())
def test_crossover_takes_whole_rules_from_the_parents(study, data):
    parents = [data.draw(st.sampled_from(all_models(study))) for _ in range(2)]
    codec = Codec(study.space, study.first_model, study.draft, wire(study.space.regulators()))
    child = codec.decode(cross(*map(codec.encode, parents), np.random.default_rng(0)))
    assert all(child[node] in (parents[0][node], parents[1][node]) for node in child)
    assert not study.space.violations(child)


@settings(max_examples=40)
@given(studies())
def test_the_search_finds_the_optimum_of_tiny_studies(study):
    assume(not any(space.may_be_input and not space.fixed for space in study.space.values()))
    result = pyinfer.infer(study, method="genetic", effort=0.002, jobs=1)
    scores = [(round(brute_score(model, study), 9), model) for model in all_models(study)]
    best = max(score for score, _ in scores)
    assert result.score == pytest.approx(best)
    assert not result.after.violations
    ties = [study.space.tie_break(model, study.draft) for score, model in scores if score == best]
    assert result.model == study.draft or study.space.tie_break(result.model, study.draft) == min(ties)


@settings(max_examples=30)
@given(studies(states=True))
def test_the_search_fits_steady_states_where_that_is_possible(study):
    study = study.with_evidence([states_of(study)])
    result = pyinfer.infer(study, method="genetic", effort=0.002, jobs=1)
    assert result.fits == any(brute_fits(model, study) for model in all_models(study))


def test_the_published_algorithm_is_one_setting(tmp_path):
    study = pyinfer.example("drought", tmp_path)
    plain = {"refine": False, "population": 20, "offspring": 100, "crossover": 0.2, "mutation": 0.05}
    result = pyinfer.infer(study, method="genetic", effort=0.02, parameters=plain, jobs=1)
    assert result.score > result.before.score
    assert not result.after.violations


@pytest.mark.parametrize("method", ["genetic", "exact"])
def test_a_draft_rule_too_wide_for_a_genome_is_kept(tmp_path, method):
    names = [f"r{i}" for i in range(100)]
    wide = " & ".join(f"({a} | {b})" for a, b in zip(names[::2], names[1::2]))
    draft = dict.fromkeys(names, "1") | {"T": wide, "Out": "T & r0"}
    rows = "".join(f"r0={a} ,{node},{outcome}\n" for a, (node, outcome) in product("01", [("Out", "ON"), ("T", "ON")]))
    (tmp_path / "rows.csv").write_text("Perturbation,Node,Outcome\n" + rows)
    result = pyinfer.infer(draft, tmp_path / "rows.csv", method=method, effort=0.1, jobs=1)
    assert result.fits
    assert list(result.changes.rules) == ["Out"]
