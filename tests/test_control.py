import json
import os
import signal
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import brute_trap_spaces, clamps_on, networks, rule_from_table

import pyinfer
from pyinfer.dynamics import misses
from pyinfer.formats.results.analyses import read_analysis
from pyinfer.model.analyses import Control
from pyinfer.model.network import Network

EITHER = [{"A": "1", "B": "1", "Growth": rule} for rule in ("A", "B")]


def listed(found):
    sets = {frozenset(each.clamps.items()): each.share for each in found.interventions}
    assert len(sets) == len(found.interventions)
    return sets


def all_sets(nodes, most):
    chosen = (names for size in range(most + 1) for names in combinations(nodes, size))
    return [frozenset(zip(names, values)) for names in chosen for values in product((0, 1), repeat=len(names))]


def minimal(sets):
    return {one for one in sets if not any(other < one for other in sets)}


@pytest.mark.parametrize("solver", [False, True])
@settings(max_examples=40)
@given(st.data())
def test_sets_and_shares_are_those_of_brute_force(solver, data):
    first = data.draw(networks(4).filter(lambda network: len(network) > 2))
    nodes, inputs = (
        first.nodes,
        {name: pyinfer.Rule.copy_of(name) for name in first.nodes[: data.draw(st.integers(0, 2))]},
    )
    changed = {nodes[-1]: rule_from_table(nodes[:2], data.draw(st.integers(0, 15)))}
    models = [Network({**first, **inputs}), Network({**first, **inputs, **changed})][: data.draw(st.integers(1, 2))]
    target, background = data.draw(clamps_on(nodes[-2:])) or {nodes[-1]: 1}, data.draw(clamps_on(nodes, 1))
    anywhere, min_share = data.draw(st.booleans()), data.draw(st.sampled_from([None, 0.5, 1]))

    def works(model, clamps):
        spaces = brute_trap_spaces(model, background | dict(clamps))
        return all(space[nodes.index(node)] == value for space in spaces for node, value in target.items())

    sets = all_sets([node for node in nodes if anywhere or node not in target], 3)
    working = [{each for each in sets if works(model, each)} for model in models]
    shares = {each: sum(each in own for own in working) / len(models) for each in sets}
    expected = (
        minimal([s for s in sets if shares[s] >= min_share]) if min_share else set().union(*map(minimal, working))
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GLANCE", "LOOK", "FULL_LOOK") if solver else ():
            patch.setattr(misses, name, 0)
        text = ", ".join(f"{node}={value}" for node, value in background.items())
        found = pyinfer.control(
            models, target, max_size=3, backgrounds=text, perturb=nodes if anywhere else None, min_share=min_share
        )
    assert found.complete and listed(found) == {each: shares[each] for each in expected}


def test_the_published_count_and_every_set_by_another_tool(data):
    import mpbn

    path, target = data / "corpus/models/070.bnet", {"v_Apoptosis": 1, "v_Proliferation": 0}
    found = pyinfer.control(path, target, max_size=3)
    assert len(found.interventions) == 156 and found.complete
    rules = pyinfer.read_network(path).formulas()
    for each in found.interventions[::26]:
        spaces = mpbn.MPBooleanNetwork(rules | each.clamps).attractors()
        assert all(target.items() <= space.items() for space in spaces)


def test_many_free_inputs_are_not_listed():
    """Growth stops only if all 40 inputs agree, which no guess meets; and each arm has a knock-out of its own."""
    inputs = [f"x{i}" for i in range(40)]
    model = {x: x for x in inputs} | {
        "All": " & ".join(inputs),
        "None": "!" + " & !".join(inputs),
        "Stop": "All | None",
    }
    found = pyinfer.control(model, "Stop=0")
    arms = [[("All", 0), *((x, 0) for x in inputs)], [("None", 0), *((x, 1) for x in inputs)]]
    assert listed(found).keys() == {frozenset(pair) for pair in product(*arms) if pair[0][0] != pair[1][0]}
    assert any("Inputs left unset" in claim for claim in found.claims)


def test_a_share_asks_for_sets_that_no_single_model_needs():
    assert listed(pyinfer.control(EITHER, "Growth=0")) == {frozenset([("A", 0)]): 0.5, frozenset([("B", 0)]): 0.5}
    assert listed(pyinfer.control(EITHER, "Growth=0", min_share=1)) == {frozenset([("A", 0), ("B", 0)]): 1}


def test_a_perturbation_with_two_targets_counts_once():
    found = pyinfer.control({"A": "1", "B": "1", "Growth": "A | B"}, "Growth KO", perturb="A KO + B KO", max_size=1)
    assert [each.clamps for each in found.interventions] == [{"A": 0, "B": 0}]


def test_a_search_ends_when_no_larger_set_can_be_minimal():
    assert pyinfer.control(EITHER, "Growth=0", max_size=10**9).complete


@pytest.mark.parametrize("models", [1, 2])
def test_ctrl_c_keeps_the_smaller_sets(models, monkeypatch):
    works = misses.Misses.works

    def interrupting(self, sets, stop):
        if sets.shape[1] == 2:
            os.kill(os.getpid(), signal.SIGINT)
        return works(self, sets, stop)

    monkeypatch.setattr(misses.Misses, "works", interrupting)
    with pytest.raises(pyinfer.Interrupted) as caught:
        pyinfer.control([{"A": "1", "B": "1", "C": "A | B", "Growth": "C"}] * models, "Growth=0", jobs=1)
    found = caught.value.result
    assert (listed(found), found.complete, found.complete_size) == ({frozenset([("C", 0)]): 1}, False, 1)
    assert found.claims[0].status == "undecided"


def test_the_command_fills_the_folder_and_the_report(cli, tmp_path):
    cli("example", "drought", "plant")
    cli("infer", "plant/study.toml", "--out", "fit", "--effort", 0.1, "--jobs", 1)
    asked = ("control", "fit", "--target", "Closure=1", "--background", "<wet>: Drought=0", "--background", "Drought=1")
    printed = json.loads(cli(*asked, "--json").stdout)
    assert (
        printed["complete"]
        and {"background": "Drought=1", "perturbations": [], "clamps": {}, "share": 1} in printed["interventions"]
    )
    assert len(read_analysis(Control, tmp_path / "fit").interventions) == len(printed["interventions"]) > 1
    assert "Background &lt;wet&gt;: " in (tmp_path / "fit/report.html").read_text()
    late = cli(*asked, "--time", 1e-9)
    assert late.exit_code == 4 and "not complete" in late.stdout and "no set was found so far" in late.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Groth=0"}, "did you mean 'Growth'"),
        ({"target": ""}, "expected values such as"),
        ({"target": "Growth=0", "min_share": 50}, "at most 1"),
        ({"target": "Growth=0", "max_size": -1}, "0 or more"),
    ],
)
def test_bad_questions_are_refused(options, message):
    with pytest.raises(pyinfer.InputError, match=message):
        pyinfer.control(EITHER, **options)
