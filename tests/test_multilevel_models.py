"""BioModelAnalyzer's files, dynamics, attractors and Boolean encoding."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from multilevel_cases import bma, bma_text, random_model, slow_cycle, slow_step

import pyinfer
from pyinfer.analysis.attractors import attractors
from pyinfer.dynamics.multilevel import LevelSimulator, held_levels, settle
from pyinfer.formats.models.bma import format_bma, parse_bma
from pyinfer.formats.models.boolean_encoding import level_nodes, to_boolean
from pyinfer.formats.models.multilevel import RESTING, is_multilevel, read_multilevel, resting_levels
from pyinfer.formats.models.networks import read_network, read_prior
from pyinfer.runtime.errors import InputError


def trace(model, steps):
    simulator, held, states = LevelSimulator(model), held_levels(model, [{}]), [None]
    for _ in range(steps):
        states.append(simulator.step(held, states[-1]))
    return [tuple(state[0].tolist()) for state in states[1:]]


def test_variables_move_one_level_a_step():
    assert trace(bma({"A": (0, 4, "3"), "B": (0, 4, "var(1)")}), 5) == [(1, 0), (2, 1), (3, 2), (3, 3), (3, 3)]
    assert trace(bma({"A": (0, 2, "2-var(1)")}), 3) == [(1,)] * 3


def test_a_cycle_gives_its_mean():
    model = bma({"A": (0, 1, "1-var(2)"), "B": (0, 1, "var(1)")})
    assert trace(model, 4) == [(1, 0), (1, 1), (0, 1), (0, 0)]
    found = settle(model, [{}])
    assert (found.period.tolist(), found.means.tolist(), found.levels.tolist()) == ([4], [[0.5, 0.5]], [[1, 1]])


@pytest.mark.parametrize(
    ("owner", "inputs", "level"),  # an input is its range, level and sign; answers are those of BMA's console
    [
        ((0, 2, ""), [(0, 2, 1, 1), (0, 2, 2, 1)], 2),
        ((0, 2, ""), [(0, 2, 2, 1), (0, 2, 1, -1), (0, 2, 2, -1)], 1),
        ((0, 2, ""), [(0, 2, 0, -1)], 0),
        ((1, 3, ""), [], 1),
        ((0, 4, "var(2)"), [(0, 1, 1, 1)], 4),
        ((0, 4, "var(2)"), [(1, 3, 2, 1)], 2),
        ((0, 4, "var(2)"), [(1, 1, 1, 1)], 1),
        ((0, 2, "var(2)"), [(0, 4, 1, 1)], 1),
        ((0, 1, "var(2)"), [(0, 4, 1, 1)], 0),
        *(((0, 4, text), [], n) for text, n in {"5/2": 3, "1/2+1/2": 1, "floor(3/2)+ceil(1/3)": 2}.items()),
        *(((0, 4, text), [], n) for text, n in {"7": 4, "1-3": 0, "4-2-1": 1, "8/2/2": 2}.items()),
        *(((0, 4, text), [], n) for text, n in {"15/22*11-5": 2, "ceil(7/25*25)-7": 1}.items()),
        ((0, 4, "avg()+const(2)--1"), [], 3),
    ],
)
def test_worked_examples(owner, inputs, level):
    variables = {"T": owner} | {f"x{i}": (low, high, str(at)) for i, (low, high, at, _) in enumerate(inputs)}
    model = bma(variables, [(f"x{i}", "T", given[3]) for i, given in enumerate(inputs)])
    assert settle(model, [{}]).levels[0, 0] == level
    assert model.table(0, [(0, 0), *((at, at) for _, _, at, _ in inputs)]) == level


def test_a_perturbation_is_clamped():
    assert settle(bma({"A": (0, 4, "0")}), [{"A": 9}]).levels.tolist() == [[4]]


@pytest.mark.parametrize("seed", range(40))
def test_simulator_agrees_with_a_slow_one(seed):
    model, rng = random_model(seed), np.random.default_rng(seed)
    conditions = [{name: int(rng.integers(4)) for name in model.nodes if rng.random() < 0.2} for _ in range(70)]
    found = settle(model, conditions)
    for held, means, period in zip(conditions, found.means, found.period):
        cycle = slow_cycle(model, held)
        assert (period, means.tolist()) == (len(cycle), np.mean(cycle, 0).tolist())


@pytest.mark.parametrize("seed", range(40))
def test_attractors_and_boolean_encoding_agree_with_brute_force(seed):
    model = random_model(seed)
    states = list(itertools.product(*(range(v.low, v.high + 1) for v in model.variables)))
    cycles = {frozenset(slow_cycle(model, state=state)) for state in states}
    found = attractors(model)
    assert found.complete and found.count == len(cycles) and set(map(frozenset, found.cycles)) == cycles
    assert set(found.cycles[0]) == set(slow_cycle(model))
    assert attractors(model, kind="fixed").count == sum(len(cycle) == 1 for cycle in cycles)

    def encoded(state):
        parts = zip(model.variables, level_nodes(model), state)
        return {n: int(x > v.low + k if v.high > v.low else x > 0) for v, own, x in parts for k, n in enumerate(own)}

    rules = to_boolean(model)
    for state in states:
        assert {name: rule(encoded(state)) for name, rule in rules.items()} == encoded(slow_step(model, state))
    assert pyinfer.attractors(rules, kind="sync").count == len(cycles)


def test_too_many_states_are_sampled_and_said_to_be():
    found = attractors(bma({f"x{i}": (0, 2, f"var({i})") for i in range(1, 30)}), {"x1": "max"})
    assert not found.complete and found.claims[0].startswith("Sampled") and found.bounds["x1"] == (2, 2)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1)+2", "after the end of the formula"),
        ("1 2", "after the end"),
        ("1/0", "division by zero"),
        ("var(1)/(2-2)", "division by zero"),
        ("var(9)", "no variable has the Id 9"),
        ("var(Mdm)", "no variable 'Mdm'"),
        ("mean(1,2)", "unknown function 'mean'"),
        ("min(1)", "two arguments"),
        ("1+", "found the end"),
        ("var(1", "both brackets"),
        ("(" * 5000, "nested"),
    ],
)
def test_bad_formulas_name_their_line_and_variable(formula, message):
    with pytest.raises(InputError, match=rf"m.json:10: in the formula of 'A'.*{message}"):
        parse_bma(bma_text({"A": (0, 2, formula)}), "m.json")


def test_division_by_a_level_of_zero_is_an_error_where_it_happens():
    model = bma({"A": (0, 2, "1"), "B": (0, 2, "2/var(1)")})
    with pytest.raises(InputError, match=r"'B'.*divides by zero"):
        settle(model, [{}])
    assert settle(model, [{"B": 2}]).levels.tolist() == [[1, 2]]


def test_lenient_reading_gives_a_file_for_the_console():
    variables = [
        {"id": 3, "rangeFrom": 0, "rangeTo": "2", "formula": None},
        {"id": 8, "name": "B", "rangeFrom": 0, "rangeTo": 2, "formula": " MAX(0.5, var(CTLA-4), 0)"},
        {"id": 9, "name": "B", "rangeFrom": 0, "rangeTo": 2, "formula": "avg(pos)-avg(neg)"},
    ]
    links = [{"fromVariableId": 3, "toVariableId": 9, "type": 1}]
    layout = {"variables": [{"id": 3, "name": "CTLA-4", "cellX": "null"}]}
    text = json.dumps({"model": {"variables": variables, "relationships": links}, "layout": layout, "ltl": {"a": [1]}})
    model = parse_bma(text)
    assert model.nodes == ("CTLA-4", "B#8", "B#9") and model.edges() == [("CTLA-4", "B#9", -1)]
    written = json.loads(format_bma(model))
    assert [v["Formula"] for v in written["Model"]["Variables"]] == ["", "max(max((1/2), var(3)), 0)", ""]
    assert [v["Name"] for v in written["Layout"]["Variables"]] == ["CTLA-4", "B", "B"]
    assert written["ltl"] == {"a": [1]} and written["Layout"]["Containers"] == []
    assert parse_bma(format_bma(model)) == model


@pytest.mark.parametrize("case", ["lc", "melanoma", "covid"])
def test_published_models_keep_their_layout(data, case, tmp_path):
    source = data / "qualitative" / case / "expert.json"
    pyinfer.convert(source, tmp_path / "copy.json")
    old, new = (json.loads(path.read_text("utf-8-sig")) for path in (source, tmp_path / "copy.json"))
    assert (new["Layout"], new["ltl"]) == (old["Layout"], old["ltl"])
    assert new["Model"]["Relationships"] == old["Model"]["Relationships"]
    assert read_multilevel(tmp_path / "copy.json") == read_multilevel(source)


SBML = """<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1" qual:required="true"
 xmlns:qual="http://www.sbml.org/sbml/level3/version1/qual/version1"><model id="m"><qual:listOfQualitativeSpecies>
<qual:qualitativeSpecies qual:id="a" qual:name="Input" qual:maxLevel="3" qual:constant="true" qual:compartment="c"/>
<qual:qualitativeSpecies qual:id="b" qual:maxLevel="2" qual:constant="false" qual:compartment="c"/>
</qual:listOfQualitativeSpecies><qual:listOfTransitions><qual:transition><qual:listOfInputs>
<qual:input qual:id="high" qual:qualitativeSpecies="a" qual:thresholdLevel="3" qual:transitionEffect="none"/>
</qual:listOfInputs><qual:listOfOutputs><qual:output qual:qualitativeSpecies="b"
 qual:transitionEffect="assignmentLevel"/></qual:listOfOutputs>
<qual:listOfFunctionTerms><qual:defaultTerm qual:resultLevel="1"/>
<qual:functionTerm qual:resultLevel="2"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><not/><apply><neq/><ci>a</ci><cn>1</cn></apply></apply></math></qual:functionTerm>
<qual:functionTerm qual:resultLevel="0"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><geq/><ci>a</ci><ci>high</ci></apply></math></qual:functionTerm>
</qual:listOfFunctionTerms></qual:transition></qual:listOfTransitions></model></sbml>"""


def test_multi_valued_sbml_through_the_commands(cli, tmp_path):
    (tmp_path / "m.sbml").write_text(SBML)
    assert is_multilevel(tmp_path / "m.sbml")
    assert cli("convert", "m.sbml", "m.json").exit_code == cli("convert", "m.json", "m.bnet").exit_code == 0
    for name in ("m.sbml", "m.json"):
        found = json.loads(cli("attractors", name, "--json").stdout)
        assert found["nodes"] == ["Input", "b"] and found["attractors"] == [["01"], ["12"], ["21"], ["30"]]
    assert json.loads(cli("attractors", "m.json", "--set", "Input=max", "--json").stdout)["attractors"] == [["30"]]
    assert json.loads(cli("attractors", "m.bnet", "--count", "--json").stdout)["count"] == 4


def test_multi_valued_sbml_matches_its_published_boolean_twin(data):
    model = read_multilevel(data / "corpus/formats/189.ginsim-multivalued.sbml")
    ours, theirs = pyinfer.Network(to_boolean(model)), read_network(data / "corpus/models/189.bnet")
    assert ours["holorepressor (active)"].signs == {"tryptophan (internal)_b2": 1}
    assert attractors(model).count == 3
    fixed = [pyinfer.attractors(network, kind="fixed").count for network in (ours, theirs)]
    assert fixed[0] == fixed[1] == 2


def test_a_boolean_model_survives_the_way_through_bma(tmp_path):
    network = read_network({"A": "!B & (C | !A)", "B": "A | B & C | !C", "C": "C", "K": "1"})
    pyinfer.convert(network, tmp_path / "m.json")
    assert to_boolean(read_multilevel(tmp_path / "m.json")) == dict(network)


def test_conversion_carries_resting_values_or_says_that_it_cannot(tmp_path, caplog):
    (tmp_path / "m.booleannet").write_text("A = True\nB *= A\n")
    pyinfer.convert(tmp_path / "m.booleannet", tmp_path / "m.json")
    assert resting_levels(read_multilevel(tmp_path / "m.json")) == {"A": 1}
    pyinfer.convert(tmp_path / "m.json", tmp_path / "m.sbml")
    assert read_prior(tmp_path / "m.sbml").knowledge.resting == {"A": 1} and "resting" not in caplog.text
    assert read_network(tmp_path / "m.sbml") == read_network(tmp_path / "m.booleannet")
    wide = replace(bma({"A": (0, 2, "var(1)")}), extras={RESTING: {"A": 2}})
    for source, name in [(tmp_path / "m.json", "m.bnet"), (tmp_path / "m.json", "m.sif"), (wide, "wide.sbml")]:
        caplog.clear()
        pyinfer.convert(source, tmp_path / name)
        assert caplog.text.count("does not hold the resting values of A") == 1
