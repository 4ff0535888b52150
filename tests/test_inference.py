"""`infer`, `explain`, `enumerate`, `encode` and `solve` as users call them."""

import csv
import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Glucose4
from studies import key

import pyinfer
from pyinfer.formats.results.stores import read_stored_models

QUICK = ("--effort", 0.1, "--jobs", 1)


@pytest.fixture
def drought(cli):
    assert cli("example", "drought", ".").exit_code == 0
    return "study.toml"


@pytest.fixture
def consistent(drought):
    """The example without its two contradictory rows."""
    rows = Path("experiments.tsv")
    rows.write_text("".join(line for line in rows.read_text().splitlines(keepends=True) if "at odds" not in line))
    return drought


def fields(result, code=0):
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def test_contradictory_rows_trigger_the_fallback(cli, drought):
    result = fields(cli("infer", drought, "--out", "out", "--json", *QUICK))
    assert (result["exact"], result["method"], result["fits"]) == ("unsatisfiable", "exact", False)
    assert result["score"] == result["ceiling"] == 18 > result["score_before"]
    assert sorted(conflict["rows"] for conflict in result["conflicts"]) == [["19"], ["20"]]
    again = fields(cli("score", "out/model.bnet", drought, "--json"))
    assert (again["score"], again["violations"]) == (18, [])
    rows = list(csv.DictReader(Path("out/experiments.tsv").read_text().splitlines(), delimiter="\t"))
    assert [row["id"] for row in rows if float(row["score"]) < 1] == ["19", "20"]


def test_the_terminal_tells_what_changed(cli, drought):
    text = cli("infer", drought, "--out", "out", *QUICK).stdout
    for part in ("proved that no model", "Score before", "Rules changed", "ROS -| Phosphatase", "newly wrong", "gap 0"):
        assert part in text


def test_an_earlier_result_is_replaced_only_on_request(cli, consistent):
    command = ("infer", consistent, "--out", "out", "--json", *QUICK)
    first = fields(cli(*command))
    assert (first["exact"], first["method"], first["fits"]) == ("satisfiable", "exact", True)
    refused = cli(*command)
    assert refused.exit_code == 2
    assert "--force" in refused.stderr
    assert fields(cli(*command, "--resume")) == first
    assert cli(*command, "--resume", "--seed", 5).exit_code == 2
    assert fields(cli(*command, "--force", "--seed", 5))["seed"] == 5


def test_exit_codes_of_the_exact_method(cli, drought):
    command = ("infer", drought, "--method", "exact", "--json")
    assert fields(cli(*command, "--out", "a"), 3)["exact"] == "unsatisfiable"
    assert fields(cli(*command, "--out", "b", "--effort", 1e-9), 4)["exact"] == "undecided"
    assert not list(Path().glob("*/model.bnet"))


def test_a_draft_that_fits_comes_back_unchanged(consistent):
    padded = pyinfer.infer(consistent, effort=0.1).model.formulas() | {
        "Growth": "Light & (!Closure | !Closure & Light)"
    }
    result = pyinfer.infer(consistent, start=padded)
    assert result.model.formulas() == padded
    assert not result.changes.rules


def test_a_draft_that_breaks_a_mechanism_is_repaired_with_a_notice(consistent, caplog):
    broken = pyinfer.read_network("draft.bnet").formulas() | {"Growth": "!Closure"}
    assert "Light must regulate Growth" in pyinfer.score(broken, consistent).violations
    assert not pyinfer.infer(consistent, start=broken, effort=0.1).after.violations
    assert "repaired" in caplog.text


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (("--param", "populaton=3"), "did you mean 'population'"),
        (("--param", "population=many"), "whole number"),
        (("--jobs", 0), "positive"),
        (("--method", "mcts"), "does not apply"),
    ],
)
def test_bad_options_are_named_and_leave_nothing_behind(cli, drought, option, message):
    result = cli("infer", drought, "--out", "out", *option)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(Path().glob("out/*"))


def test_constraints_bind_the_exact_engine_and_the_fallback(cli, drought):
    Path("mine.lp").write_text(':- uses("Phosphatase","ROS").\n')
    result = pyinfer.infer(drought, constraints=["mine.lp"], effort=0.1)
    assert result.ceiling == result.score == pyinfer.infer(drought, constraints=["mine.lp"], method="genetic").score
    assert "ROS" not in result.model["Phosphatase"].signs
    assert result.score < 18


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (':- uses("Phosphatase","R0S").', "mine.lp:2: unknown node 'R0S' (did you mean 'ROS'?)"),
        (':- use("Phosphatase","ROS").', "mine.lp:2"),
        (":- uses(N,R) uses(R,N).", "mine.lp:2"),
        (':- not uses("ROS",R).', "mine.lp:2"),
        ("#minimize { 1,N,R : uses(N,R) }.", "mine.lp:2"),
        (':- uses("ROS",_).', "obeys the constraints"),
    ],
)
def test_faulty_constraints_are_located(cli, drought, text, message):
    Path("mine.lp").write_text(f"% mine\n{text}\n")
    result = cli("infer", drought, "--constraints", "mine.lp", "--out", "out", *QUICK)
    assert result.exit_code == 2
    assert message in result.stderr


def test_explain_speaks_of_rows_and_mechanisms(cli, drought):
    found = fields(cli("explain", drought, "--json"))
    assert (found["ceiling"], found["drop"], found["details"]["drop_proved"]) == (18, ["19", "20"], True)
    assert "Row 19 (Closure is ON under Channel=0, Drought=1) cannot hold" in cli("explain", drought).stdout


def test_enumerated_models_are_stored_and_solved_alike(cli, consistent):
    Path("experiments.tsv").write_text(Path("experiments.tsv").read_text().replace("Some", "OFF/Some"))
    listed = fields(cli("enumerate", consistent, "--out", "all", "--json"))
    stored = {key(model) for model in read_stored_models(Path("all"))}
    assert listed["complete"]
    assert listed["count"] == len(stored) > 1
    assert fields(cli("enumerate", consistent, "--limit", 1, "--count", "--json")) | {"claims": 0} == {
        "count": 1,
        "complete": False,
        "claims": 0,
    }
    assert "relaxation" in cli("encode", consistent, "--out", "study.lp").stderr
    assert {key(model) for model in pyinfer.solve(["study.lp"]).models} == stored


def plain_clingo(*paths):
    command = [sys.executable, "-m", "clingo", *map(str, paths), "0", "--project", "--outf=2", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "info:" not in done.stderr
    return json.loads(done.stdout)


def test_plain_solvers_read_the_exports(cli, drought):
    for name, kind in (("facts.lp", "facts"), ("all.lp", "lp"), ("a.cnf", "dimacs"), ("a.wcnf", "wcnf")):
        assert cli("encode", drought, "--format", kind, "--out", name).exit_code == 0
    assert plain_clingo(files("pyinfer.encodings") / "study.lp", "facts.lp")["Result"] == "UNSATISFIABLE"
    assert plain_clingo("all.lp")["Result"] == "UNSATISFIABLE"
    assert not Glucose4(bootstrap_with=CNF(from_file="a.cnf").clauses).solve()
    with RC2(WCNF(from_file="a.wcnf")) as maxsat:
        maxsat.compute()
        assert maxsat.cost == 2


@pytest.fixture
def cad(data, tmp_path):
    """The graph, and a function that writes a variant of its table."""

    def table(definite=False, flip=None):
        header, *rows = (line.split("\t") for line in (data / "cad/CAD_data.tsv").read_text().splitlines())
        rows = [row for row in rows if row[5] in ("ON", "OFF") or not definite]
        rows = [[*row[:5], {"ON": "OFF", "OFF": "ON"}[row[5]]] if row[0] == flip else row for row in rows]
        (path := tmp_path / f"{definite}{flip}.tsv").write_text("".join("\t".join(r) + "\n" for r in [header, *rows]))
        return path

    return data / "cad/CAD.bnet", table


def test_cad_counts_and_models(cad, data):
    graph, table = cad
    assert pyinfer.enumerate_models(graph, count=True).count == 812_736
    assert pyinfer.enumerate_models(graph, table(definite=True), count=True).count == 56
    assert pyinfer.enumerate_models(graph, table(definite=True), count=True, allow_constants=True).count == 216
    expected = csv.DictReader((data / "cad/expected_models.tsv").read_text().splitlines(), delimiter="\t")
    found = pyinfer.enumerate_models(graph, table())
    assert sorted(map(hash, map(key, found.models))) == sorted(hash(key(pyinfer.read_network(r))) for r in expected)


def test_cad_minimal_repair(cad, data):
    result = pyinfer.infer(cad[0], cad[1](), start=data / "cad/CAD_start.bnet")
    assert result.details["simplicity"]["changes"] == {"value": 4, "proved": True}
    assert len(result.changes.rules) == 4


@pytest.mark.parametrize("row", ["32", "25", "6", "13"])
def test_cad_planted_rows_are_blamed(cad, row):
    found = pyinfer.explain(cad[0], cad[1](flip=row))
    assert found.drop == (row,)
    assert all(row in conflict.rows for conflict in found.conflicts)
    assert pyinfer.infer(cad[0], cad[1](definite=True, flip=row), method="exact").exact == "unsatisfiable"


def test_cad_through_encode_and_solve(cad, tmp_path):
    assert not pyinfer.encode(cad[0], cad[1](definite=True), out=tmp_path / "cad.lp").gaps
    assert plain_clingo(tmp_path / "cad.lp")["Models"]["Number"] == 56
    models = list(pyinfer.solve([tmp_path / "cad.lp"]).models)
    (tmp_path / "mine.lp").write_text(':- uses("Sp8","Emx2").')
    kept = {key(model) for model in pyinfer.solve([tmp_path / "cad.lp", tmp_path / "mine.lp"]).models}
    assert kept == {key(model) for model in models if "Emx2" not in model["Sp8"].signs}
    assert 0 < len(kept) < len(models) == 56
    flipped = pyinfer.encode(cad[0], cad[1](definite=True, flip="32"), format="dimacs")
    assert not Glucose4(bootstrap_with=CNF(from_string=flipped.text).clauses).solve()


@pytest.mark.parametrize(("case", "count"), [("arabidopsis", 439_296), ("celldivb", 8)])
def test_sketch_counts(data, case, count):
    folder = data / f"peers/sketch_{case}"
    found = pyinfer.enumerate_models(
        folder / "sketch.aeon", folder / "observations.csv", count=True, allow_constants=True
    )
    assert (found.count, found.complete) == (count, True)


def test_a_half_known_rule_has_five_models(tmp_path):
    inputs = "".join(f"{name} -> {name}\n${name}: {name}\n" for name in "ABC")
    (tmp_path / "half.aeon").write_text(inputs + "A -> D\nB ->? D\nC ->? D\n$D: A & f(B,C)\n")
    assert pyinfer.enumerate_models(tmp_path / "half.aeon", count=True).count == 5


def test_missing_edges_are_sought_among_regulators_of_either_sign(tmp_path):
    """Every absent edge joins the pool here, so each table has 3**6 cubes."""
    draft = {"In": "In", "A": "In", "B": "!In", "C": "A & B", "Out": "C", "D": "In"}
    (tmp_path / "rows.csv").write_text('Perturbation,Node,Outcome\n"In=1",D,ON\n"In=1, A KO",D,OFF\n')
    found = pyinfer.explain(draft, tmp_path / "rows.csv")
    assert [{"source": "A", "target": "D", "sign": 1}] in found.details["missing_edges"]["cures"]
    assert found.details["missing_edges"]["minimal"]


def test_a_half_known_rule_is_named_in_conflicts_and_not_overturned_by_the_pool(tmp_path):
    model, rows = tmp_path / "half.aeon", tmp_path / "rows.csv"
    rows.write_text('Perturbation,Node,Outcome\n"A=1, B=0",C,OFF\n')
    model.write_text("A ->? C\nB ->? C\n$C: A | f(B)\n")
    assert "C must have the given form" in pyinfer.explain(model, rows).conflicts[0].text
    model.write_text("A -> C\nB ->? C\n$C: A & f(B)\n")
    with pytest.raises(pyinfer.InputError, match="half-known rule of C"):
        pyinfer.load(model, rows, knowledge={"edge_pool": [["A", "C", "-"]]})


def test_dropping_one_of_the_only_states_is_not_called_a_cure():
    states = {"1": {"A": 1, "C": 1}, "2": {"A": 0, "C": 1}}
    found = pyinfer.explain({"A": "A", "C": "A"}, states, states="only-fixed")
    assert (found.drop, found.details["drop_proved"]) == (("2",), False)
