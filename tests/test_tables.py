import json
import re
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyinfer import InputError, infer, score
from pyinfer.evidence.steady_states import SteadyStates
from pyinfer.formats.formula import parse_rule
from pyinfer.formats.problem import resolve
from pyinfer.formats.study.rules import read
from pyinfer.formats.text import decode
from pyinfer.model.network import Edge

MODEL = {"In": "In", "A": "In", "Ca2+": "A", "8-nitro": "A | Ca2+"}
ROWS = [
    ["ID", "Score", "Source", "Perturbation", "Observed node", "Categorization"],
    ["r1", "1.5", "In=1", "A KO, Ca2+ CA", "8-nitro", "Some/ON"],
    ["r2", "2", "In=0", "", "Ca2+", "0.25"],
    ["r3", "0", "In=1", "A KO", "8-nitro", "0.2..0.6"],
]
CLEAN = "".join("\t".join(row) + "\n" for row in ROWS)
GRAPH = {"a": "a", "c": "a", "Gl": "a", "Gli": "Gli"}


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(*tables, model=MODEL, **options):
    paths = [Path(f"t{i or ''}.csv") for i in range(len(tables))]
    for path, table in zip(paths, tables):
        path.write_bytes(table if isinstance(table, bytes) else table.replace(" / ", "\n").encode())
    return read(resolve(model, paths, options))


def test_a_clean_table():
    first, second, third = study(CLEAN).experiments
    assert (first.id, first.weight, first.condition) == ("r1", 1.5, {("In", 1), ("A", 0), ("Ca2+", 1)})
    assert [row.outcome[:2] for row in (first, second, third)] == [(0.5, 1), (0.25, 0.25), (0.2, 0.6)]
    assert (first.outcome.measured, second.outcome.measured, third.where.line) == (False, True, 4)


SAVED = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows title": ("Donn\xe9es\n" + CLEAN).encode("cp1252"),
    "semicolons and decimal commas": re.sub(r"(?<=\d)\.(?=\d)", ",", CLEAN).replace("\t", ";"),
    "quoted commas": "".join(", ".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "sep line": "sep=|\n" + CLEAN.replace("\t", "|"),
    "letter case": CLEAN.swapcase().replace("\nR", "\nr"),
    "stray spaces": CLEAN.replace("\t", " \t\xa0").replace("=", " = ").replace(" KO", "  KO"),
    "blank rows and comments": "\n" + CLEAN.replace("\n", "\n\t\t\n# a remark\n\n"),
    "title": "Screen of 2024; A, B\n\n" + CLEAN,
    "title that names a node": "A\n" + CLEAN,
    "a row switched off": CLEAN + "#r4\t1\tIn=1\t\tA\tON\n",
    "reordered": "".join("\t".join(row[::-1]) + "\n" for row in ROWS),
    "blank columns": "".join("\t" + "\t".join(row) + "\t\t\n" for row in ROWS),
    "other titles": CLEAN.replace("Score", "weight").replace("Categorization", "Outcome").replace("Observed n", "N"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it(way):
    assert study(SAVED[way]).evidence == study(CLEAN).evidence


def test_workbooks_and_pandas():
    clean = study(CLEAN).evidence
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], *ROWS]:
        sheet.append([float(cell) if re.fullmatch(r"\d(\.\d+)?", cell) else cell or None for cell in row])
    book.save("t.xlsx")
    frame = pandas.read_csv("t.csv", sep="\t")
    for source in ("t.xlsx", frame, frame.set_index("ID")):
        assert read(resolve(MODEL, source, {})).evidence == clean
    book.copy_worksheet(sheet)
    book.save("t.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read(resolve(MODEL, "t.xlsx", {}))


@pytest.mark.parametrize(
    "text",
    [
        "A KO,In CA",
        "A KO, In OE",
        "A=0;In=1",
        "A=0 In=1",
        "A KO + In OE",
        "a: off and in: on",
        "A-KO & OE In",
        "A-/-, In=1",
    ],
)
def test_spellings_of_a_double_perturbation(text):
    (row,) = study(f"Condition\tNode\tOutcome\n{text}\tCa2+\toff").experiments
    assert (row.id, row.weight, row.condition) == ("1", 1, {("A", 0), ("In", 1)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A KO, A CA;A;ON", "t.csv:2: A is clamped both off and on"),
        ("A knocked;A;ON", "t.csv:2: expected a perturbation"),
        ("A=2;A;ON", "t.csv:2: expected a perturbation"),
        ("A;A;ON", "t.csv:2: expected a perturbation"),
        (";8-nitr;ON / Ca2 KO;A;ON", "t.csv:2: '8-nitr' is not a node of <network> (did you mean '8-nitro'?)\nt.csv:3"),
        (";A;high", "t.csv:2: expected an outcome"),
        (";A;", "t.csv:2: expected an outcome"),
        (";A;12", "t.csv:2: an outcome lies between 0 and 1"),
        (";;ON", "t.csv:2: the row has no observed node"),
        ("A KO;In KO;A;ON", "t.csv:2: 'ON' lies past the last of the 3 columns"),
        ("1;A KO;A;ON", "If the rows begin with names that have no title, as R writes them, use col.names=NA"),
        (';A;"ON / ;A;ON / ;A;ON"', "t.csv:2: a quote opens here"),
        ("", "t.csv:1: the table has no observations"),
    ],
)
def test_bad_rows(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        study(f"Perturbation;Node;Outcome / {text}")


def test_unusual_columns_are_used_refused_or_reported(caplog):
    (row,) = study("In,Node,Value,Paper / 1,A,ON,Li 2006").experiments
    assert row.condition == {("In", 1)}
    assert "columns not used: Paper" in caplog.text
    with pytest.raises(InputError, match="'Knockouts' seems to hold perturbations"):
        study("Knockouts,Node,Value / In KO,A,ON")
    with pytest.raises(InputError, match="found no header row"):
        study("Perturbation,Nod,Value / In KO,A,ON")


def test_steady_states():
    first, second = (
        study("name,Perturbation,Weight,A,In,Ca2+,Paper / wt,,,1.00,on,NaN,Li / mutant,A KO,2,,1,0")
        .block(SteadyStates)
        .rows
    )
    assert (first.id, first.values, first.weight) == ("wt", {("A", 1), ("In", 1)}, 1)
    assert (second.values, second.condition, second.weight) == ({("In", 1), ("Ca2+", 0)}, {("A", 0)}, 2)
    assert read(resolve(MODEL, {"wt": {"A": 1, "In": "ON"}}, {})).block(SteadyStates).rows == (first,)
    for text, message in {",A,Inn / s,1,1": "did you mean 'In'", "A,In / 1,1.5": "t.csv:2: expected 0, 1"}.items():
        with pytest.raises(InputError, match=message):
            study(text)


def test_ids_are_unique_over_all_tables():
    found = study("ID,Node,Value / 1,A,ON / 1,A,OFF", "A,In / 1,1")
    assert [row.id for row in found.experiments] == ["t:1", "t:1#2", "t1:1"]


def test_free_inputs_are_named(caplog):
    study("Node,Value / A,ON", knowledge={"resting": {"In": 0}})
    assert not caplog.text
    study("Node,Value / A,ON")
    assert "inputs left unset by some rows: In" in caplog.text


def test_midas_time_points(caplog):
    table = "TR:x:CellLine,TR:a,DA:c,DV:c / 1,0,10,0 / 1,1,30,1"
    (early,) = study(table, model=GRAPH, time_point=10).experiments
    assert "1 row used, 1 not used (line 3: time 30)" in caplog.text
    (last,) = study(table, model=GRAPH).experiments
    assert (early.condition, last.condition, last.flat) == ({("a", 0)}, {("a", 1)}, True)


def test_midas_controls_and_replicates():
    rows = study("TR:x:CellLine,TR:a,DA:ALL,DV:c / 1,0,0,0 / 1,1,10,0.9 / 1,1,10,0.7 / 1,0,10,NaN", model=GRAPH)
    assert [row.outcome.low for row in rows.experiments] == [0.9, 0.7]


def test_midas_cell_lines():
    table = "TR:x:CellLine,TR:y:CellLine,TR:a,DA:c,DV:c / 1,0,1,10,1 / 0,1,1,10,0"
    with pytest.raises(InputError, match="cell lines x, y; choose one"):
        study(table, model=GRAPH)
    assert [row.outcome.low for row in study(table, model=GRAPH, cell_line="y").experiments] == [0]


def test_midas_columns_are_resolved_against_the_graph():
    first, second = study("TR:Gli;TR:ai;DA:c;DV:c / 1;1;5;0,5 / 0;0;5;1", model=GRAPH).experiments
    assert (first.condition, second.condition) == ({("Gli", 1), ("a", 0)}, {("Gli", 0)})


CELLS = ["", "A", "In", "1", "0", "0,5", "ON", "A KO", "In=1", "x", '"', "1e99", "-", "Node", "DV:A", "\n"]
HEADERS = ["ID;Weight;Condition;Node;Value", "name;A;In;Condition", "TR:c:CellLine;TR:In;TR:Ai;DA:A;DV:A", ""]


@settings(max_examples=300)
@given(
    st.sampled_from(HEADERS), st.lists(st.lists(st.sampled_from(CELLS) | st.text(max_size=2), max_size=5), max_size=3)
)
def test_any_table_is_read_or_gives_a_located_error(header, rows):
    try:
        evidence = study("\n".join([header, *map(";".join, rows)])).evidence
    except InputError as error:
        assert str(error).startswith("t.csv")
    else:
        assert evidence and all(block.rows for block in evidence)


def test_mechanisms():
    Path("s.toml").write_text(
        'fixed = ["A"]\nedge_pool = ["In -| Ca2+", ["In", "8-nitro", "0"]]\npossible_constant = "Ca2+"\n'
        '[necessary]\n8-nitro = ["A"]\n[resting]\nIn = 1\n'
    )
    found = study(knowledge="s.toml", start={"8-nitro": "A", "A": "In"})
    assert (found.draft.nodes, found.draft["Ca2+"], found.resting) == (tuple(MODEL), parse_rule("A"), {"In": 1})
    assert found.space["A"].fixed == parse_rule("In")
    assert found.space["Ca2+"].pool == found.space["8-nitro"].pool == {("In", -1)}
    assert found.space.violations(found.draft) == []
    assert Edge("Ca2+", "8-nitro", 1) not in found.draft.edges()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nfixed = ["Ca2"]', "s.toml:2: 'Ca2' is not a node of <network> (did you mean 'Ca2+'?)"),
        ('[rules]\nA = "In &"', "s.toml:2: expected a name"),
        ('regulate = ["A"]', "s.toml:1: regulate: expected the form"),
        ('[necessary]\nA = ["Ca2+"]', "s.toml:2: necessary: Ca2+ is not a regulator of A"),
        ('fixed = ["8-nitro"]\n[necessary]\n8-nitro = ["A"]', "s.toml:3: no rule for 8-nitro meets its mechanisms"),
        ("[resting]\nIn = 2", "s.toml:2: resting: expected the form"),
        ("fixd = []", "did you mean 'fixed'"),
    ],
)
def test_bad_mechanisms(text, message):
    Path("s.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        study(knowledge="s.toml")


VALUES = st.recursive(
    st.sampled_from([*MODEL, "x", "A -> Ca2+", "+", 0, 1, 1.5, None, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*MODEL, "x"]), inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(["fixed", "rules", "regulate", "necessary", "group", "edge_pool", "resting"]), VALUES)
def test_mechanisms_of_any_shape_give_a_study_or_an_input_error(key, value):
    with suppress(InputError):
        assert study(knowledge={key: value}).space.nodes == tuple(MODEL)


def test_every_unknown_target_of_a_published_study_is_named(data, monkeypatch):
    monkeypatch.chdir(data / "c_elegans")
    with pytest.raises(InputError) as refusal:
        read(resolve("data/config.json", None, {}))
    assert all(f"'{name}'" in str(refusal.value) for name in ("DAF_16_high", "8-nitro-cGMP", "KOUT", "Malate", "ROS"))


def test_bad_input_exits_with_2(cli):
    Path("m.bnet").write_text("A, 1\nB, 1\nC, A | B\n")
    Path("good.tsv").write_text("Perturbation\tNode\tOutcome\nA KO,B KO\tC\tOFF\n")
    Path("bad.tsv").write_text("Perturbation\tNode\tOutcome\nA KO, A CA\tC\tOFF\n")
    assert json.loads(cli("score", "m.bnet", "good.tsv", "--json").stdout)["score"] == 1
    refused = cli("score", "m.bnet", "bad.tsv")
    assert (refused.exit_code, refused.stderr.startswith("error: bad.tsv:2: ")) == (2, True)


def test_a_saved_table_scores_as_the_clean_one():
    study(CLEAN, SAVED["semicolons and decimal commas"])
    clean, saved = (score(MODEL, name) for name in ("t.csv", "t1.csv"))
    assert saved == clean
    assert clean.score == pytest.approx(1.5 * (1 - 0.2**2) + 2 * (1 - 0.25**2))  # r3 stands above r1


def test_wide_and_non_monotone_rules_are_scored_and_inferred():
    inputs = [f"x{i}" for i in range(100)]
    wide = " & ".join(f"({a} | {b})" for a, b in zip(inputs[::2], inputs[1::2]))
    model = {"T": wide, "X": "x0 ^ T", "Y": "X & x2"} | {name: name for name in inputs}
    study("Perturbation;Node;Outcome / ;T;ON / x0 KO, x1 KO;T;OFF / x0 KO;X;ON / ;X;OFF / ;Y;ON", model=model)
    knowledge = {"resting": dict.fromkeys(inputs, 1)}
    assert score(model, "t.csv", knowledge=knowledge).score == 4
    result = infer(model, "t.csv", knowledge=knowledge, jobs=1, effort=0.05)
    assert result.fits
    assert score(result.model, "t.csv", knowledge=knowledge).score == 5
    fixed = infer(model, "t.csv", knowledge=knowledge | {"fixed": ["T"]}, jobs=1, effort=0.05)
    assert (fixed.fits, list(fixed.changes.rules)) == (True, ["Y"])


def test_a_score_needs_no_list_of_all_attractors(caplog):
    model = {f"x{i}": f"x{i}" for i in range(30)} | {"Y": "x1"}
    Path("t.csv").write_text("Condition,Node,Outcome\nx1=1,Y,ON\n")
    assert score(model, "t.csv").fits
    assert "inputs left unset by some rows: x0, x2" in caplog.text


@pytest.mark.parametrize("case", ["caspo_toy", "caspo_livertoy", "caspo_liverdream"])
def test_the_error_of_caspo_is_reached(data, case):
    from benchmarks.caspo import caspo_error

    folder = data / "peers" / case
    result = infer(folder / "pkn.sif", folder / "dataset.csv", allow_constants=True, jobs=1, effort=0.02)
    assert result.after.metrics["mse"] <= caspo_error(folder) + 0.001


@pytest.mark.parametrize("text", ["A KO,\u22120.5\n", "NF\u03baB, 1\n", "x\n" * 5000 + "\u00b5\n", "\u00e9"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_text(text, encoding):
    assert decode(text.encode(encoding), "file") == text
