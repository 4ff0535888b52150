import json
import random
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_networks import brute_attractors, clamped_networks

from pyinfer import InputError, LimitError, attractors
from pyinfer.dynamics import attractors as engine
from pyinfer.dynamics import counting
from pyinfer.formats.models.networks import read_network


def assert_all_answers(rules, clamps):
    network, truth = read_network(rules), brute_attractors(rules, clamps)
    for kind, expected in truth.items():
        assert sorted(engine.iter_attractors(network, clamps, kind)) == expected
        assert engine.count_attractors(network, clamps, kind) == len(expected)
    means = {n: sum("0*1".index(s[i]) for s in truth["trap"]) / 2 / len(truth["trap"]) for i, n in enumerate(rules)}
    assert engine.mean_activity(network, clamps, rules) == means
    assert engine.mean_activity(network, clamps, ["A"]) == {"A": means["A"]}


@settings(max_examples=250)
@given(clamped_networks())
def test_factored_form_equals_brute_force(case):
    assert_all_answers(*case)


@settings(max_examples=100)
@given(clamped_networks())
def test_clingo_equals_brute_force(case):
    with mock.patch.object(counting, "BRANCHING_WORK", 0), mock.patch.object(engine, "MAX_TABLE_NODES", 0):
        assert_all_answers(*case)


@settings(max_examples=80)
@given(clamped_networks(), st.lists(st.sampled_from("01-"), min_size=6, max_size=6))
def test_nearest_fixed_point_equals_brute_force(case, seen):
    rules, clamps = case
    points = brute_attractors(rules, clamps)["fixed"]
    values = {node: int(value) for node, value in zip(rules, seen) if value != "-"}
    matched = {point: sum(a == b for a, b in zip(point, seen)) for point in points}
    nearest = engine.nearest_fixed_point(read_network(rules), clamps, values)
    assert matched.get(nearest) == max(matched.values(), default=None)
    assert (nearest is None) == (not points)


@pytest.mark.parametrize("seed", range(6))
def test_unrolling_finds_the_cycles_of_the_full_table(seed):
    draw, nodes = random.Random(seed), [f"x{i}" for i in range(14)]
    forms = ["{} ^ {}", "{} & !{}", "{} | {} & {}", "!{} | {}"]
    network = read_network({node: draw.choice(forms).format(*draw.sample(nodes, 3)) for node in nodes})
    tabulated = sorted(engine.iter_attractors(network, {}, "sync"))
    with mock.patch.object(engine, "MAX_TABLE_NODES", 0):
        assert sorted(engine.iter_attractors(network, {}, "sync")) == tabulated


def test_a_mean_depends_on_downstream_rules():
    network = read_network({"X": "W", "W": "X", "Y": "X & Y", "Z": "X & Z"})
    assert engine.mean_activity(network, {}, ["X"]) == {"X": 0.8}


def test_free_inputs_are_counted_and_not_listed():
    inputs = {f"x{i}": f"x{i}" for i in range(70)}
    network = read_network(inputs | {"Y": "x1", "any": " | ".join(inputs), "half": "x2 & any"})
    assert engine.mean_activity(network, {"x1": 1}, ["Y", "half"]) == {"Y": 1.0, "half": 0.5}
    assert 0.999 < engine.mean_activity(network, {}, ["any"])["any"] < 1
    assert [engine.count_attractors(network, {}, kind) for kind in ("trap", "fixed", "sync")] == [2**70] * 3
    assert len(next(iter(attractors(network)))) == 73


def test_a_wide_rule_needs_no_prime_implicants():
    off, on = [f"r{i}" for i in range(60)], [f"a{i}" for i in range(60)]
    rule = f"!({'|'.join(off)}) & " + " & ".join(f"({a} | {b})" for a, b in zip(on[::2], on[1::2]))
    (space,) = attractors({"T": rule} | dict.fromkeys(off, 0) | dict.fromkeys(on, 1))
    assert space[0] == "1"


def test_ten_thousand_nodes():
    ring = {f"x{i}": f"x{(i - 1) % 10_000}" for i in range(10_000)}
    assert sorted(attractors(ring)) == ["0" * 10_000, "1" * 10_000]


def test_clamps_do_not_leak_into_the_next_question():
    network = read_network({"A": "1", "B": "A"})
    assert (list(attractors(network, "A KO")), list(attractors(network))) == (["00"], ["11"])


def test_counting_past_the_limit_says_so():
    with pytest.raises(LimitError, match=r"free inputs \(A\)"):
        _ = attractors({"A": "A", "B": "A & B"}, effort=1e-9).count


@pytest.mark.parametrize(
    ("clamps", "message"),
    [("Mdm=1", "did you mean 'Mdm2'"), ("p53=1,p53=0", "both off and on"), ({"p53": 2}, "0 or 1"), ("p53", "X=0")],
)
def test_bad_clamps(clamps, message):
    with pytest.raises(InputError, match=message):
        attractors({"p53": "!Mdm2", "Mdm2": "p53"}, clamps)


def test_a_cut_list_is_marked(cli):
    Path("m.bnet").write_text("".join(f"x{i}, x{i}\n" for i in range(14)))
    whole = json.loads(cli("attractors", "m.bnet", "--json").stdout)
    assert (len(set(whole["attractors"])), whole["count"], whole["complete"]) == (16384, 16384, True)
    cut = cli("attractors", "m.bnet", "--json", "--limit", 10)
    fields = json.loads(cut.stdout)
    assert (len(fields["attractors"]), fields["count"], fields["complete"]) == (10, 16384, False)
    assert "listed 10 of 16,384" in cut.stderr


def test_command_line(cli):
    Path("m.bnet").write_text("A, !B & In\nB, !A\n")
    assert cli("attractors", "m.bnet", "--inputs", 0).stdout == "A   0\nB   1\nIn  0\n1 minimal trap space\n"
    assert cli("attractors", "m.bnet", "--count", "--kind", "fixed").stdout == "3 fixed points\n"
    fields = json.loads(cli("attractors", "m.bnet", "--inputs", 0, "--set", "In=1", "--kind", "sync", "--json").stdout)
    assert sorted(fields["attractors"]) == [["001", "111"], ["011"], ["101"]]


def test_the_published_answer_key(data):
    from benchmarks.corpus import answer_rows, matches, with_pyinfer

    rows = answer_rows(data / "corpus")
    listings = (with_pyinfer(data / f"corpus/models/{row['id']}.bnet", int(row["inputs_fixed_to"])) for row in rows)
    assert [row["id"] for row, found in zip(rows, listings) if not matches(row, found)] == []
    assert len(rows) == 527
    assert attractors(data / "corpus/models/144.bnet", inputs=0).count == 2**39
