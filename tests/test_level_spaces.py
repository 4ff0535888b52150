"""Exact attractors and predictions of multi-level models, and asynchronous attractors, against brute force."""

import json
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multilevel_cases import HEADER, bma, bma_text, random_model, slow_step
from random_networks import clamped_networks, evaluate
from test_multilevel_models import SBML

import pyinfer
from pyinfer import InputError, LimitError, attractors
from pyinfer.formats.models.bma import format_bma, parse_bma
from pyinfer.formats.models.sbml_levels import parse_levelled_sbml


def within(box):
    return product(*(range(low, high + 1) for low, high in box))


def around(states):
    return tuple((min(levels), max(levels)) for levels in zip(*states))


def minimal_traps(steps):
    """Each contains the closure of any of its states."""
    boxes = set()
    for state in steps:
        box = around([state])
        while box != (box := around([*within(box), *map(steps.get, within(box))])):
            pass
        boxes.add(box)
    return sorted(box for box in boxes if not any(set(within(other)) < set(within(box)) for other in boxes))


def terminal_components(steps, starts=None):
    graph = nx.DiGraph((s, (*s[:i], after[i], *s[i + 1 :])) for s, after in steps.items() for i in range(len(s)))
    reached = set().union(*({start, *nx.descendants(graph, start)} for start in starts or steps))
    return sorted(around(states) for states in nx.attracting_components(graph) if states <= reached)


def boxes_of(found, ranges):
    def span(cell, whole):
        return (
            whole if cell == "*" else tuple(map(int, cell[1:-1].split("-"))) if "-" in str(cell) else (int(cell),) * 2
        )

    return sorted(tuple(map(span, state, ranges)) for state in found)


@pytest.mark.parametrize("seed", range(60))
def test_multi_level_attractors_and_predictions(seed):
    model = random_model(seed)
    held, ranges = {"v1": model.variables[1].high} if seed % 3 == 0 else {}, [v.range for v in model.variables]
    steps = {state: slow_step(model, state, held) for state in within(ranges)}
    traps = minimal_traps(steps)
    fixed = sorted(around([state]) for state in steps if steps[state] == state)
    for kind, expected in {"trap": traps, "fixed": fixed, "async": terminal_components(steps)}.items():
        found = attractors(model, held, kind=kind)
        assert boxes_of((state for (state,) in found.cycles), ranges) == expected
        assert found.complete and found.count == len(expected)
    rows = pyinfer.predict(replace(model, logical=True), [held]).rows
    assert [row.mean for row in rows] == pytest.approx(np.mean(traps, (0, 2)), abs=1e-6)


@settings(max_examples=60)
@given(clamped_networks(), st.lists(st.sampled_from([0, 1, None]), min_size=6, max_size=6))
def test_asynchronous_attractors(case, values):
    rules, clamps = case
    states = list(product((0, 1), repeat=len(rules)))
    steps = {s: tuple(clamps.get(n, int(evaluate(r, dict(zip(rules, s))))) for n, r in rules.items()) for s in states}
    for start in ({}, {node: value for node, value in zip(rules, values) if value is not None}):
        starts = [s for s in states if (clamps | start).items() <= dict(zip(rules, s)).items()]
        found, expected = attractors(rules, clamps, start=start, kind="async"), terminal_components(steps, starts)
        assert boxes_of(found, [(0, 1)] * len(rules)) == expected and found.count == len(expected)


def test_asynchronous_attractors_are_counted_limited_and_optional(monkeypatch):
    rules = {f"x{i}": f"x{i}" for i in range(40)} | {"A": "!B & x1", "B": "A"}
    assert attractors(rules, kind="async").count == 2**40
    with pytest.raises(LimitError, match="--effort"):
        list(attractors(rules, kind="async", effort=1e-6))
    monkeypatch.setitem(sys.modules, "biodivine_aeon", None)
    with pytest.raises(InputError, match=r"pyinfer-bn\[aeon\]"):
        list(attractors(rules, kind="async"))


def test_fixed_points_are_counted_without_listing_or_else_simulated(caplog):
    inputs = {f"x{i}": (0, 2, f"var({i})") for i in range(1, 30)}
    assert attractors(bma(inputs), kind="fixed").count == 3**29
    wide = bma(inputs | {"sum": (0, 2, "")}, [(name, "sum", 1) for name in inputs])
    assert not attractors(wide, kind="fixed").complete and "are simulated" in caplog.text
    with pytest.raises(LimitError, match="'sum' has over"):
        attractors(wide, kind="trap")


def test_partly_free_variables_are_printed_as_ranges(cli):
    Path("m.json").write_text(bma_text({"A": (0, 1, "1-var(1)"), "B": (0, 2, "1+var(1)/2"), "C": (0, 2, "2")}))
    assert cli("attractors", "m.json", "--kind", "trap").stdout.startswith("A  *\nB  [1-2]\nC  2\n1 minimal trap")
    assert json.loads(cli("attractors", "m.json", "--kind", "trap", "--json").stdout)["attractors"] == [["*[1-2]2"]]


def test_sbml_means_its_trap_spaces_and_its_json_one_run(cli, caplog):
    Path("m.sbml").write_text(SBML)
    pyinfer.convert("m.sbml", "m.json")
    assert [pyinfer.predict(name, nodes="Input").rows[0].mean for name in ("m.sbml", "m.json")] == [1.5, 0]
    assert "inputs left unset: Input" in caplog.text
    Path("s.csv").write_text(HEADER + "free,a,,2\nheld,a,1,\nheld,b,,2\n")  # a is the id of Input
    assert [row.met for row in pyinfer.score("m.sbml", "s.csv").rows] == [True, True]
    assert pyinfer.predict("m.sbml", "a=1", "b").rows[0].outcome == "2"
    assert attractors("m.sbml", "a=3").attractors == attractors("m.sbml", "input OE").attractors == [["30"]]
    fitted = pyinfer.infer("m.sbml", "s.csv", effort=0.01)
    assert not fitted.before.fits and "judged by one run from the lowest levels" in caplog.text


def test_formulas_for_bma_read_only_what_is_linked():
    idle = SBML.replace("<ci>a</ci><cn>1</cn>", "<ci>b</ci><ci>b</ci>").replace('Level="0"', 'Level="2"')
    model = parse_bma(format_bma(parse_levelled_sbml(idle)))
    assert model.inputs(1) == [] and model.constants == {"b": 2}


def test_a_repeated_name_means_the_regulator_that_bears_it():
    variables = {"L1": (0, 1, "1"), "R1": (0, 1, "var(L)"), "L2": (0, 1, "0"), "R2": (0, 1, "var(L)")}

    def read(*edges):
        return parse_bma(bma_text(variables, edges).replace('"L1"', '"L"').replace('"L2"', '"L"'))

    assert attractors(read(("L1", "R1", 1), ("L2", "R2", 1))).attractors == [["1100"]]
    with pytest.raises(InputError, match="several variables are called 'L'"):
        read(("L1", "R1", 1), ("L2", "R1", 1))
