"""Files that are easy to read wrongly: each is read rightly, or refused with its cause."""

import datetime
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pytest

from pyinfer import InputError, LimitError, convert, graph, score
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel
from pyinfer.formats.models.networks import read_prior
from pyinfer.formats.problem import resolve
from pyinfer.formats.study.reader import read_study
from pyinfer.formats.text import decode

MODEL = {"A": "1", "B": "A", "C": "B"}
HEADER = ["Perturbation", "Node", "Outcome"]


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
    return name


def workbook(*rows, merged=(), other=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.create_sheet("More").append(other)
    book.save("t.xlsx")
    return "t.xlsx"


def evidence(source, model=MODEL):
    return read_study(resolve(model, source, {})).evidence[0]


def rows(source, model=MODEL):
    return [(dict(row.condition), row.node, row.outcome.low) for row in evidence(source, model).rows]


def edges(source):
    return sorted(map(str, read_prior(source).edges))


def test_merged_cells_hold_for_all_that_they_cover():
    table = [["A"], [*HEADER, "Note"], ["A KO", "B", "OFF"], [None, "C"], [], [None, "C", "ON"]]
    found = rows(workbook(*table, merged=["A1:E1", "D2:E2", "A3:A5", "C3:C4"]))
    assert found == [({"A": 0}, "B", 0), ({"A": 0}, "C", 0), ({}, "C", 1)]
    (state,) = evidence(workbook(["name", "A", "B", "C"], ["s", 1, None, 0], merged=["B2:C2"])).rows
    assert dict(state.values) == {"A": 1, "B": 1, "C": 0}


@pytest.mark.parametrize(
    ("cell", "stored", "expected"),
    [('t="str"', "A KO", {"A": 0}), ('t="str"', "", {}), ("", "", None), ("", "0", None)],
)
def test_a_formula_counts_only_with_a_calculated_value(cell, stored, expected):
    with zipfile.ZipFile(workbook(HEADER, ["=Z9", "B", "ON"])) as old, zipfile.ZipFile("u.xlsx", "w") as new:
        formula = f'<c r="A2" {cell}><f>Z9</f><v>{stored}</v></c>'
        for part in old.namelist():
            new.writestr(part, re.sub('<c r="A2"><f>.*?</c>', formula, old.read(part).decode()))
    if expected is None:
        with pytest.raises(InputError, match=r":2: .*formula without a value"):
            rows("u.xlsx")
    else:
        assert rows("u.xlsx") == [(expected, "B", 1)]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (datetime.date(2024, 9, 2), "'2024-09-02' is a date"),
        ("1-Mar", "'1-Mar' is a date"),
        ("#REF!", "the source is #REF!"),
        ("#N/A", "an edge needs both"),
        ("=Z9", "the source is <formula without a value>"),
    ],
)
def test_spoilt_cells_name_no_node(cell, message):
    with pytest.raises(InputError, match=f":3: {message}"):
        read_prior(workbook(["source", "sign", "target"], ["A", 1, "B"], [cell, 1, "B"]))


def test_dates_are_refused_only_where_they_are_read():
    day = datetime.date(2024, 9, 2)
    assert rows(workbook([*HEADER, "Note", "Harvest"], ["", "B", "ON", day, day])) == [({}, "B", 1)]
    with pytest.raises(InputError, match=":1: '2024-09-02' is a date"):
        evidence(workbook(["A", "B", day], [1, 1, 1]))


def test_what_a_table_leaves_out_is_named(caplog):
    table = [["X", 1, "Y", 2], ["source", "sign", "target", "delay"], ["A", 1, "B", 3]]
    assert edges(workbook(*table, other=["C", 1, "D"])) == ["A -> B"]
    for words in ("not used: t.xlsx[More]", "above this header are not used: lines 1", "columns not used: delay"):
        assert caplog.text.count(words) == 1


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "text",
    [
        'Perturbation|Node|Note|Outcome / A KO|B|"see 2|OFF / A OE|B|see 3"|ON',
        'Note|Node|Outcome / "a|B|OFF / b"|B|ON',
        'Node|Outcome|Note / B|OFF|"a / B|ON',
    ],
)
def test_stray_quotes_swallow_no_row(text, separator):
    with pytest.raises(InputError, match=r"t\.csv:2: a quote opens here"):
        rows(saved("t.csv", text.replace("|", separator)))


def test_cells_of_several_lines():
    text = '# a, "remark / Perturbation,Node,Outcome,Note / "A KO, / B OE",C,ON,x / ,C,ON,"one / two, three"'
    assert rows(saved("t.csv", text)) == [({"A": 0, "B": 1}, "C", 1), ({}, "C", 1)]


@pytest.mark.parametrize("formula", ["{A & B} | C", "[A|B]&C", "!{A} & B", "not[A]", "A & B]", "\xacA"])
def test_brackets_invent_no_node(formula):
    for source in (saved("m.bnet", f"A, A / C, {formula}"), saved("m.txt", f"A *= A / C *= {formula}")):
        with pytest.raises(InputError, match=r":2: .*round brackets"):
            read_prior(source)
    with pytest.raises(InputError, match="round brackets"):
        read_prior({"A": "A", "C": formula})
    if "[" in formula or "{" in formula:
        with pytest.raises(InputError, match=r"m\.aeon:3"):
            read_prior(saved("m.aeon", f"A -? C / B -? C / $C: {formula}"))


def test_names_may_hold_brackets_in_pairs():
    assert read_prior(saved("m.bnet", "[Ca2+], Ca[er] & x_{1}")).nodes == ("[Ca2+]", "Ca[er]", "x_{1}")


def test_joined_files_and_repeated_definitions():
    assert read_prior(saved("m.bnet", "targets, factors / A, B / \ufefftargets, factors / B, A")).nodes == ("A", "B")
    with pytest.raises(InputError, match="A is defined twice"):
        read_prior(pandas.DataFrame([["A", "B"], ["A", "C"]]))
    with pytest.raises(InputError, match="'A' is given twice"):
        resolve(saved("s.json", '{"constraints": {"necessary": {"A": ["B"], "A": ["C"]}}}'), None, {})


def test_booleannet_inputs_rest_at_their_initial_value(caplog):
    prior = read_prior(saved("m.txt", "A = C = True / B = False / D = Random / 1: C *= A or B / 2: E *= D"))
    assert prior.knowledge.resting == {"A": 1, "B": 0}
    assert "ranks are not used" in caplog.text


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("A\t1\tB / growth factor", "A B growth_factor"),
        ("A\t1\tB / Interleukin 1 beta", "A B Interleukin_1_beta"),
        ("A\t1\tB / B -1 C", "A B C"),
        ("TF 1 Target / A 1 B#2 # remark", "TF Target A B_2"),
    ],
)
def test_the_nodes_of_a_sif(text, nodes):
    assert read_prior(saved("g.sif", text)).nodes == tuple(nodes.split())


@pytest.mark.parametrize("line", ["A\t1\tB\t0.8", "EGF receptor\t1", "A 1 B -1 C"])
def test_other_sif_cells_are_no_targets(line):
    with pytest.raises(InputError, match=r"g\.sif:1: expected"):
        read_prior(saved("g.sif", line))


def test_kegg_boxes_are_one_node_only_with_the_same_genes():
    def pathway(name, genes, target):
        return saved(
            name,
            f'<pathway><entry id="1" name="{genes}"><graphics name="P, Q"/></entry><entry id="2" name="{target}"/>'
            '<relation entry1="1" entry2="2"><subtype name="activation"/></relation></pathway>',
        )

    files = [pathway("a.xml", "x:1 x:2", "A"), pathway("b.xml", "x:1", "B"), pathway("c.xml", "x:2 x:1", "C")]
    assert sorted(map(str, graph(files).edges)) == ["P -> B", "P_2 -> A", "P_2 -> C"]


def test_an_encoding_is_named_unless_it_is_utf_8(caplog):
    for text in ("", "NF\u03baB, 1\n", "# coding: latin1\n\xb1", '<?xml version="1.0" encoding="latin1"?>\xe9'):
        assert decode(text.encode(), "f") == text
    assert not caplog.text
    Path("m.bnet").write_bytes("prot\xe9ine, 1".encode("cp1252"))
    assert read_prior("m.bnet").nodes == ("prot\xe9ine",)
    assert caplog.text.count("m.bnet: read as windows-1252") == 1


@pytest.mark.parametrize(
    "text",
    ["Perturbation\tNode\tOutcome / A=1\tB\tON", "name,A,B / s,0,1", "TR:A,DA:B,DV:B / 1,10,1", "Node,Value / A,1"],
)
def test_swapped_files(text):
    with pytest.raises(InputError, match=r"e\.csv: holds evidence, not a network"):
        score(saved("e.csv", text), saved("m.bnet", "B, A"))


def test_a_midas_stimulus_at_0_is_off_only_if_it_has_no_regulator():
    table = saved("d.csv", "TR:EGF,TR:TNF,DA:ALL,DV:N / 1,0,10,1 / 0,1,10,1")
    found = rows(table, {"EGF": "EGF", "TNF": "EGF", "N": "TNF"})
    assert [condition for condition, _, _ in found] == [{"EGF": 1}, {"EGF": 0, "TNF": 1}]


def compared(relation, level):
    return f"<apply><{relation}/><ci>A</ci><cn>{level}</cn></apply>"


def sbml(a="", b='qual:maxLevel="1"', terms=None, effects=("none", "assignmentLevel")):
    """B follows A; `terms` gives the condition for each level of B."""
    written = "".join(
        f'<qual:functionTerm qual:resultLevel="{level}"><math xmlns="http://www.w3.org/1998/Math/MathML">{math}</math>'
        "</qual:functionTerm>"
        for level, math in (terms or {1: compared("geq", 1)}).items()
    )
    return saved(
        "m.sbml",
        f"""<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1" qual:required="true"
        xmlns:qual="http://www.sbml.org/sbml/level3/version1/qual/version1"><model><qual:listOfQualitativeSpecies>
        <qual:qualitativeSpecies qual:id="A" qual:name="In" {a}/><qual:qualitativeSpecies qual:id="B" {b}/>
        </qual:listOfQualitativeSpecies><qual:listOfTransitions><qual:transition><qual:listOfInputs>
        <qual:input qual:qualitativeSpecies="A" qual:transitionEffect="{effects[0]}"/></qual:listOfInputs>
        <qual:listOfOutputs><qual:output qual:qualitativeSpecies="B" qual:transitionEffect="{effects[1]}"/>
        </qual:listOfOutputs><qual:listOfFunctionTerms><qual:defaultTerm qual:resultLevel="0"/>{written}
        </qual:listOfFunctionTerms></qual:transition></qual:listOfTransitions></model></sbml>""",
    )


@pytest.mark.parametrize(
    ("a", "relation", "level", "top"),
    [('qual:initialLevel="2"', "geq", 1, 2), ("", "geq", 3, 3), ("", "gt", 1, 2), ("", "gt", 0, 1), ("", "eq", 1, 1)],
)
def test_sbml_without_max_level(a, relation, level, top):
    path = sbml(a, terms={1: compared(relation, level)})
    assert (is_multilevel(path), read_multilevel(path).variable("In").high) == (top > 1, top)


def test_sbml_inputs_rest_at_their_initial_level():
    convert(sbml('qual:initialLevel="1"', 'qual:initialLevel="1"'), "copy.sbml")
    for prior in map(read_prior, ("m.sbml", "copy.sbml")):
        assert (prior.ruleless_inputs(), prior.knowledge.resting) == (["In"], {"In": 1})
    assert read_prior(sbml(b='qual:constant="true"')).ruleless_inputs() == ["In", "B"]


def test_multilevel_inputs_are_free_and_rest_in_experiments():
    convert(sbml('qual:constant="true" qual:initialLevel="1"', "", {2: compared("eq", 1)}), "m.json")
    table = saved("s.csv", "experiment,gene,perturbation,expectation / wt,B,,2 / ko,In,0, / ko,B,,0")
    for path in ("m.sbml", "m.json"):
        assert read_multilevel(path).variable("In").target.text == "var(1)"
        assert score(path, table).fits
    assert score(
        sbml('qual:initialLevel="1"'), saved("s.csv", "experiment,gene,perturbation,expectation / wt,B,,1")
    ).fits


@pytest.mark.parametrize("read", [read_prior, read_multilevel])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"effects": ("none", "production")}, ":6: the transitionEffect is 'production'"),
        ({"effects": ("consumption", "assignmentLevel")}, ":5: the transitionEffect is 'consumption'"),
        ({"a": 'qual:maxLevel="1" qual:initialLevel="2"'}, ":3: A has the initialLevel 2"),
    ],
)
def test_sbml_that_is_no_logical_model(read, changes, message):
    with pytest.raises(InputError, match=message):
        read(sbml(**changes))


def test_sbml_terms_that_overlap():
    with pytest.raises(InputError, match="can hold at once"):
        read_multilevel(sbml(b='qual:maxLevel="3"', terms={1: compared("geq", 1), 2: compared("geq", 2)}))


def test_sbml_needs_little_address_space():
    pytest.importorskip("resource")
    code = "import resource as r; r.setrlimit(r.RLIMIT_AS, (2 << 30,) * 2); import pyinfer.formats.models.networks as n"
    path = sbml(terms={1: "<apply><not/>" * 9_900 + compared("eq", 1) + "</apply>" * 9_900})
    subprocess.run([sys.executable, "-c", f"{code}; n.read_prior({path!r})"], check=True)
    with pytest.raises(LimitError, match="nested"):
        read_prior(sbml(terms={1: f"<apply><plus/>{'<cn>1</cn>' * 20_000}</apply>"}))
