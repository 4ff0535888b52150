"""Tables of many genes, confidences and hard rows, as a user meets them."""

import json
from pathlib import Path

import pytest

import pyinfer
from pyinfer import InputError

GRAPH = "A\t1\tB\nB\t1\tC\nA\t-1\tPax6\n"
STATES = "name,A,B,C,Pax6\nwt,1,1,1,0\nodd,0,0,1,\n"


def values(study):
    return {row.id: (row.seen, str(row.weight), row.condition) for row in study.experiments}


def load(tmp_path, states, **options):
    (tmp_path / "g.sif").write_text(GRAPH)
    for name, text in {"s.csv": states, "c.csv": options.get("confidence", "")}.items():
        (tmp_path / name).write_text(text)
    return pyinfer.load(tmp_path / "g.sif", tmp_path / "s.csv", **dict.fromkeys(options, tmp_path / "c.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "gene,wt,odd\nA,1,0\nB,1,0\nC,1,1\nPax6,0,\n",
        "Cell types\n\n;wt;odd;\nActb;1;1\na;1,0;0\nB;ON;OFF\nC;1;1\nPAX6;0;NA\n",
        "symbol\tdescription\twt\todd\nA\tkinase\t1\t0\nB\t\t1\t0\nC\tx\t1\t1\nPax6\t\t0\t\n",
        "name,Actb,A,B,C,Gapdh,Pax6,Xist\nwt,1,1,1,1,1,0,\nodd,1,0,0,1,0,,\n",
    ],
)
def test_a_row_per_gene_or_more_genes_give_the_same_study(tmp_path, text):
    assert values(load(tmp_path, text)) == values(load(tmp_path, STATES))


def test_rows_per_gene_keep_perturbations_lines_and_numbered_states(tmp_path):
    study = load(tmp_path, "gene,0,1\nPerturbation,,A KO\nB,1,0\nC,,\n")
    assert values(study) == {"0": ((("B", 1),), "1.0", frozenset()), "1": ((("B", 0),), "1.0", {("A", 0)})}
    for text, message in {
        "g,x\nA,1\nB,7\n": "s.csv:3: expected 0, 1",
        "g,x\nA,1\nB,1\nA,0\n": "s.csv:4: A has two rows",
    }.items():
        with pytest.raises(InputError, match=message):
            load(tmp_path, text)


def test_other_genes_get_one_notice_and_a_slip_is_refused(tmp_path, caplog):
    others = [f"Gene{n}" for n in range(3000)]
    load(tmp_path, f"name,A,B,Pax-6,2-Sep,{','.join(others)}\nwt,1,1,0,1{',1' * 3000}\n")
    (told,) = (record.message for record in caplog.records if "genes" in record.message)
    assert "3,002 of its genes" in told and "Pax-6 (Pax6?)" in told and "2-Sep (a date" in told and len(told) < 400
    with pytest.raises(InputError, match="did you mean 'Pax6'"):
        load(tmp_path, "name,A,B,Pax66\nwt,1,1,0\n")


@pytest.mark.parametrize(
    "table",
    ["name,A,B,C,Pax6\nwt,must,2,0.5,0\nodd,1,MUST,0.25,\n", "gene;odd;wt\nA;1;must\nB;must;2\nC;0,25;0,5\nPax6;9;0\n"],
)
def test_each_value_with_a_confidence_is_a_row(tmp_path, table):
    result = pyinfer.infer(study := load(tmp_path, STATES, confidence=table), jobs=1)
    assert study.hard == ["wt:A", "odd:B"] and len(study.rows) == 7
    assert (result.score, result.ceiling, result.max_score) == (3.5, 3.5, 3.75)
    assert [row.id for row in result.after.rows if not row.met] == ["odd:C"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,A,B,C,Pax6\nwt,1,1,,1\n", "c.csv:2: there is no confidence for C in wt"),
        ("name,A,B,C,Pax6\nwild,1,1,1,1\n", "c.csv:2: 'wild' is none of the steady states"),
        ("name,A,B,C,Pax6\nwt,1,high,1,1\n", "c.csv:2: expected a number"),
        ("name,A,B,C,Pax6\nwt,1,1,1,1\nwt,1,1,1,1\n", "c.csv:3: several rows"),
        ("nothing,here\n", "found no header row"),
    ],
)
def test_a_wrong_table_of_confidences_is_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, STATES, confidence=table)


def test_a_study_file_names_its_confidences_and_its_result_opens_again(cli, tmp_path):
    Path("g.sif").write_text(GRAPH)
    Path("s.csv").write_text(STATES)
    Path("c.csv").write_text("name,A,B,C,Pax6\nwt,must,2,0.5,0\nodd,1,0.1,0.25,\n")
    Path("study.toml").write_text('network = "g.sif"\nevidence = "s.csv"\nconfidence = "c.csv"\n')
    assert "best possible score" in cli("infer", "study.toml", "--out", "out", "--models", 2).stdout
    assert "wt:A\t\tA\tA=1\tA=1\tmust" in Path("out/experiments.tsv").read_text()
    assert "Values that the model misses" in Path("out/report.html").read_text()
    assert cli("predict", "out").exit_code == 0
    assert "Values to drop (1): odd:C" in cli("explain", "study.toml").stdout


def test_hard_rows_that_cannot_hold_are_named_and_no_model_is_written(cli, tmp_path):
    Path("g.sif").write_text(GRAPH)
    Path("e.tsv").write_text(
        "ID\tPerturbation\tNode\tOutcome\tWeight\nx\tA=1\tB\tON\t5\ny\tA=1\tC\tOFF\tmust\nz\tA=0\tB\tOFF\tMust\n"
    )
    outcome = cli("infer", "g.sif", "e.tsv", "--out", "out", "--json")
    assert outcome.exit_code == 3 and not Path("out/model.bnet").exists()
    assert [conflict["rows"] for conflict in json.loads(outcome.stdout)["conflicts"]] == [["y"]]
    assert "Rows to drop: y" in cli("explain", "g.sif", "e.tsv").stdout
    Path("m.bnet").write_text("B, A\nC, B\n")
    assert "Score: 5 of 5" in (text := cli("score", "m.bnet", "e.tsv").stdout) and "these do not: y" in text
    Path("e.tsv").write_text("Node\tOutcome\tWeight\nB\t0.8\tmust\n")
    assert "e.tsv:2: row 1 must hold" in cli("infer", "g.sif", "e.tsv", "--out", "again").stderr


def test_a_hard_time_point_decides_the_run(tmp_path):
    (tmp_path / "t.csv").write_text("Time,Weight,A,B\n0,9,1,0\n1,must,0,0\n2,1,1,1\n")
    found = pyinfer.score({"A": "A", "B": "A"}, tmp_path / "t.csv")
    assert [row.agreement for row in found.rows] == [0.5, 1, 0] and (found.score, found.max_score) == (4.5, 10)


def test_any_number_of_regulators(tmp_path):
    names = [f"R{n}" for n in range(600)]
    (tmp_path / "g.sif").write_text("".join(f"{name}\t1\tT\n" for name in names))
    states = {
        s: dict.fromkeys(names, 0) | {"R599": on, "T": seen} for s, on, seen in [("x", 1, 1), ("y", 0, 0), ("z", 0, 1)]
    }
    result = pyinfer.infer(tmp_path / "g.sif", states, jobs=1)
    assert result.score == result.ceiling == pytest.approx(3 - 1 / 601) and result.model["T"].size <= 2


def test_published_optima(data):
    folder = data / "noisy_states/neural_308"
    problem = folder / "graph.aeon", folder / "states.csv"
    plain = pyinfer.infer(*problem, allow_constants=True)
    assert plain.score == plain.ceiling == pytest.approx(6.9431, abs=1e-4)
    weighed = pyinfer.infer(*problem, allow_constants=True, confidence=folder / "confidence.csv")
    assert weighed.max_score - weighed.ceiling == pytest.approx(10.7237, abs=1e-4) and weighed.score == weighed.ceiling
    found = pyinfer.explain(*problem, allow_constants=True)
    assert len(found.drop) == 9 and all(c.minimal and len(c.text) < 300 for c in found.conflicts)
    assert all(rule.constant is None for rule in pyinfer.infer(*problem).model.values())


def test_a_turned_table_tells_its_states_and_has_no_statistics_among_them(tmp_path, caplog):
    study = load(tmp_path, "gene,wt,odd,padj,log2FoldChange\nA,1,0,0.01,-2\nB,1,0,0.03,1\nC,1,1,0.5,0\nPax6,0,,1,3\n")
    assert values(study) == values(load(tmp_path, STATES))
    assert "not used: padj, log2FoldChange" in caplog.text and "these states: wt, odd" in caplog.text


def test_a_turned_table_of_times_is_a_series(tmp_path):
    turned, plain = (load(tmp_path, text) for text in ("Time,0,1\nA,1,1\nB,0,1\n", "Time,A,B\n0,1,0\n1,1,1\n"))
    assert turned.evidence[0].kind == plain.evidence[0].kind == "series"
    assert list(turned.rows) == list(plain.rows)


def test_states_named_after_genes_stay_states(tmp_path):
    study = load(tmp_path, "sample,A,B,Actb,Gapdh,Xist\nA,0,0,1,1,0\nB,1,0,1,1,0\nC,1,1,1,1,0\n")
    assert values(study)["B"][0] == (("A", 1), ("B", 0))


@pytest.mark.parametrize(
    ("states", "confidence", "message"),
    [
        ("gene,A,C\nA,1,0\nB,1,0\nC,0,1\n", None, "both the header and the first column"),
        ("gene,state,value\nA,glia,1\nB,neuron,1\n", None, "'state' tells states apart"),
        ("gene,Perturbation,Level\nB,A=1,1\nC,A=0,0\n", None, "'Perturbation' tells states apart"),
        (STATES, "name,A,B,C,Pax6,Weight\nwt,1,1,1,1,must\n", "belongs in the table of states"),
        (STATES, "gene,wt,odd\nA,1,-1\nB,1,-1\nC,1,-2\nPax6,1,-1\n", "c.csv:2"),
    ],
)
def test_tables_that_could_be_misread_are_refused(tmp_path, states, confidence, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, states, **({"confidence": confidence} if confidence else {}))


def test_a_must_is_refused_where_it_would_go_unread(tmp_path):
    with pytest.raises(InputError, match=r"s.csv:3: .*no row can be a must"):
        load(tmp_path, "TR:A,DA:ALL,DV:B,Weight\n1,0,0,1\n1,10,1,must\n")
