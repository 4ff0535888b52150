"""Sketchbook's data and properties in the `#!` lines of a .aeon file."""

import json

import pytest

import pyinfer
from pyinfer.runtime.errors import InputError

GRAPH = "A ->? A\nB -|? A\nA -|? B\nB ->? B\n"
TOGGLE = {"A": "A & !B", "B": "B & !A"}


def line(kind, name, **fields):
    return f"#!{kind}:{name}:#`{json.dumps({'id': name, **fields})}`#"


def dataset(*values, variables=("A", "B")):
    observations = [{"id": f"o{number}", "values": text} for number, text in enumerate(values, 1)]
    return line("dataset", "d", observations=observations, variables=variables)


def dynamic(variant, name="p", **fields):
    return line("dynamic_property", name, **{"variant": variant, "dataset": "d", "observation": None} | fields)


@pytest.fixture
def sketch(tmp_path):
    def write(*lines, graph=GRAPH):
        (path := tmp_path / "sketch.aeon").write_text("\n".join([*lines, graph]))
        return path

    return write


@pytest.mark.parametrize(("case", "count"), [("tlgl", 486), ("nsp4", 128)])
def test_published_sketches_alone(data, caplog, case, count):
    assert pyinfer.enumerate_models(data / f"dynamics/sketch_{case}/sketch.aeon", count=True).count == count
    assert "HasAttractor is read as in_attractor" in caplog.text and "not supported" not in caplog.text


@pytest.mark.parametrize(
    ("stated", "rows", "told"),
    [
        (dynamic("ExistsFixedPoint"), {"p:o1": "fixed_point", "p:o2": "fixed_point"}, False),
        (dynamic("HasAttractor", observation="o2"), {"p": "in_attractor"}, True),
        (dynamic("ExistsTrajectory"), {"p": "reach"}, True),
        (dynamic("ExistsTrapSpace", observation="o1", minimal=True), {"p": "fixed_point"}, False),
        (dynamic("ExistsTrapSpace", observation="o2", nonpercolable=True), {"p": "trap_space"}, True),
        (
            dynamic("ExistsTrapSpace", observation="o2", minimal=True),
            {"p:o2": "trap_space", "p:o2:minimal": "in_attractor"},
            True,
        ),
    ],
)
def test_each_variant(sketch, caplog, stated, rows, told):
    (block,) = pyinfer.load(sketch(dataset("10", "*1"), stated)).evidence
    assert {row.id: row.kind for row in block.rows} == rows
    assert ("is read as" in caplog.text) == told


def test_each_property_has_its_own_completion(sketch):
    """Only 11 reaches 00, and only 10 is a fixed point."""
    path = sketch(dataset("1*", "00"), dynamic("ExistsFixedPoint", observation="o1"), dynamic("ExistsTrajectory", "q"))
    assert pyinfer.score(TOGGLE, path).fits


def test_a_sketch_is_a_whole_study(sketch, tmp_path):
    path = sketch(dataset("10", "01"), dynamic("ExistsFixedPoint"))
    assert pyinfer.score(pyinfer.infer(path, method="exact").model, path).fits
    found = pyinfer.score({"A": "B", "B": "B"}, path)
    assert found.score == 0 and found.violations
    (table := tmp_path / "more.csv").write_text("name,A,B\noff,0,0\n")
    assert pyinfer.score(TOGGLE, [path, table]).score == 3
    path = sketch(dataset("10", "01"), dynamic("ExistsFixedPoint"), dynamic("ExistsFixedPoint", "q"), graph="A -> B")
    assert pyinfer.explain(path).conflicts


def test_what_is_not_in_force_is_named(sketch, caplog):
    edge = {"input": "B", "target": "A"}
    lines = {
        "count": line("dynamic_property", "count", variant="AttractorCount", minimal=1, maximal=2),
        "hctl": "#!dynamic_property: hctl: #`3{x}: @{x}: AX {x}`#",
        "treated": dynamic("ExistsFixedPoint", "treated", perturbation="ko"),
        "fol": "#! static_property: fol: f(0) & !f(1)",
        "needed": line("static_property", "needed", variant="RegulationEssential", value="True", **edge),
        "dual": line("static_property", "dual", variant="RegulationMonotonic", value="Dual", **edge),
        "f": line("function", "f", arguments=[["Activation", "Unknown"]], expression=""),
        "g": line("function", "g", arguments=[["Unknown", "Unknown"]], expression="!var0"),
    }
    harmless = [
        line("static_property", "arrow", variant="RegulationMonotonic", value="Inhibition", **edge),
        line("function", "plain", arguments=[["Unknown", "Unknown"]], expression=""),
    ]
    assert not pyinfer.load(sketch(*lines.values(), *harmless, dataset("10"))).evidence
    left, idle = caplog.messages
    assert all(f" {name} (" in left for name in lines) and left.count("line ") == len(lines)
    assert "uses the data of d" in idle


@pytest.mark.parametrize(
    ("lines", "number", "message"),
    [
        ([dataset("10")[:-9], dynamic("HasAttractor")], 1, "on one line"),
        (["#!dataset:d:#`{broken`#"], 1, "not valid JSON"),
        (["#!dataset:d:#`[]`#"], 1, "as JSON"),
        ([dataset("1"), dynamic("HasAttractor")], 1, "expected 2 of 0, 1 and"),
        ([dataset("12"), dynamic("HasAttractor")], 1, "expected 2 of 0, 1 and"),
        ([dataset(10), dynamic("HasAttractor")], 1, '"values"'),
        ([dataset(), dynamic("HasAttractor")], 1, "no observations"),
        ([dataset("10", variables=["A", "Z"]), dynamic("HasAttractor")], 1, "'Z' is not a node"),
        ([dataset("10", variables=["A", "A"]), dynamic("HasAttractor")], 1, "twice"),
        ([dataset("10"), dataset("01")], 2, "on line 1 too"),
        ([dataset("10"), dynamic("HasAttractor", dataset="e")], 2, "no dataset 'e'"),
        ([dataset("10"), dynamic("HasAttractor", dataset=None)], 2, '"dataset"'),
        ([dataset("10"), dynamic("HasAttractor", observation="o7")], 2, "no observation 'o7'"),
        ([dataset("10"), dynamic(None)], 2, '"variant"'),
    ],
)
def test_damaged_lines_are_located(sketch, lines, number, message):
    with pytest.raises(InputError, match=rf"sketch\.aeon:{number}: .*{message}"):
        pyinfer.load(sketch(*lines))


def test_renamed_nodes_follow(sketch):
    from pyinfer.formats.models.networks import read_prior
    from pyinfer.formats.names import rename

    prior = rename(read_prior(sketch(dataset("1*"), dynamic("ExistsFixedPoint"))), {"A": "Z"})
    assert pyinfer.load(prior).evidence[0].rows[0].ends[0].values == {("Z", 1)}


def test_convert_names_what_it_loses(sketch, tmp_path, caplog):
    pyinfer.convert(sketch(dataset("10"), dynamic("ExistsFixedPoint")), tmp_path / "bare.aeon")
    assert "#!dataset lines: d" in caplog.text and "#!dynamic_property lines: p" in caplog.text
    assert not pyinfer.load(tmp_path / "bare.aeon").evidence


def test_results_say_what_question_they_answer(sketch):
    lines = dataset("10", "01"), dynamic("ExistsFixedPoint")
    whole = pyinfer.enumerate_models(sketch(*lines), count=True)
    assert whole.complete and not whole.claims
    path = sketch(*lines, dynamic("HasAttractor", "h"), line("dynamic_property", "n", variant="AttractorCount"))
    listed = pyinfer.enumerate_models(path)
    assert listed.count == whole.count
    for found in (listed, pyinfer.explain(path), pyinfer.infer(path, method="exact"), pyinfer.ensemble(listed)):
        told = " ".join(found.claims)
        assert "without n (AttractorCount, line 4)" in told and "h as in_attractor" in told
